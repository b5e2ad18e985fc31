"""The seams between tensors and buffers, and the ownership of buffers."""

from pyopt.dialects.bufferization import legacy  # noqa: F401
from pyopt.dialects.bufferization.ops import *  # noqa: F403
