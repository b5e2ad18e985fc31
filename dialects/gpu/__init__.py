"""The part of the GPU dialect that kernels are made of: ids, exchanges between threads, and kernel functions."""

from pyopt.dialects.gpu.attributes import *  # noqa: F403
from pyopt.dialects.gpu.kernels import *  # noqa: F403
from pyopt.dialects.gpu.launches import *  # noqa: F403
from pyopt.dialects.gpu.threads import *  # noqa: F403
from pyopt.ir import dialect

dialect("gpu").partial = True
