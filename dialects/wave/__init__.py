"""GPU kernels on tensors with symbolic shapes, each spread over the threads as its `index` attribute says."""

import pyopt.dialects.wave.legacy  # noqa: F401
from pyopt.dialects.wave.arithmetic import *  # noqa: F403
from pyopt.dialects.wave.base import *  # noqa: F403
from pyopt.dialects.wave.constraints import *  # noqa: F403
from pyopt.dialects.wave.expressions import *  # noqa: F403
from pyopt.dialects.wave.loops import *  # noqa: F403
from pyopt.dialects.wave.mappings import *  # noqa: F403
from pyopt.dialects.wave.memory import *  # noqa: F403
from pyopt.dialects.wave.mma import *  # noqa: F403
from pyopt.dialects.wave.mma_kinds import *  # noqa: F403
from pyopt.dialects.wave.normal_forms import *  # noqa: F403
from pyopt.dialects.wave.scopes import *  # noqa: F403
from pyopt.dialects.wave.shapes import *  # noqa: F403
from pyopt.dialects.wave.types import *  # noqa: F403
from pyopt.dialects.wave.whole import *  # noqa: F403
