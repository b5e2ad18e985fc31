"""Buffers: allocating them, reading and writing their elements, and viewing them in other shapes."""

from pyopt.dialects.memref.access import *  # noqa: F403
from pyopt.dialects.memref.allocation import *  # noqa: F403
from pyopt.dialects.memref.casts import *  # noqa: F403
from pyopt.dialects.memref.dma import *  # noqa: F403
from pyopt.dialects.memref.globals import *  # noqa: F403
from pyopt.dialects.memref.metadata import *  # noqa: F403
from pyopt.dialects.memref.reshapes import *  # noqa: F403
from pyopt.dialects.memref.views import *  # noqa: F403
