"""Schedules: ops that say how to transform other IR, the payload. `transform-interpreter` runs them."""

from pyopt.dialects.transform.base import *  # noqa: F403
from pyopt.dialects.transform.buffers import *  # noqa: F403
from pyopt.dialects.transform.clean_ups import *  # noqa: F403
from pyopt.dialects.transform.control import *  # noqa: F403
from pyopt.dialects.transform.handles import *  # noqa: F403
from pyopt.dialects.transform.layouts import *  # noqa: F403
from pyopt.dialects.transform.loops import *  # noqa: F403
from pyopt.dialects.transform.memrefs import *  # noqa: F403
from pyopt.dialects.transform.tensors import *  # noqa: F403
from pyopt.dialects.transform.tiling import *  # noqa: F403
from pyopt.dialects.transform.types import *  # noqa: F403
from pyopt.dialects.transform.vectors import *  # noqa: F403
