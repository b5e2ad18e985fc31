"""Math on tensors becomes a loop nest over buffers."""

from pyopt.dialects.bufferization.interface import bufferizable
from pyopt.dialects.linalg.bufferize import PerElement
from pyopt.ir import dialect

bufferizable(*dialect("math").ops.values())(PerElement)
