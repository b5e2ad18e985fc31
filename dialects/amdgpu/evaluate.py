"""A matrix instruction adds its products in an order of its own."""

from pyopt.dialects import amdgpu
from pyopt.execute.rules import reorders

reorders(amdgpu.MatrixOp, amdgpu.Wmma)(lambda op: True)
