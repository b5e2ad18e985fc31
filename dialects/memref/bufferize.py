"""An allocation scope may yield tensors."""

from pyopt.dialects import memref
from pyopt.dialects.bufferization.interface import bufferizable
from pyopt.dialects.bufferization.models import RegionHolder, Yielding

bufferizable.add(memref.AllocaScope, RegionHolder)
bufferizable.add(memref.AllocaScopeReturn, Yielding)
