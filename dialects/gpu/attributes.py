"""Address spaces, axes, and the other enumerations."""

from __future__ import annotations

from pyopt.dialects.arith.reductions import REDUCTION_KINDS
from pyopt.ir import Enum, IntegerAttr, MemRefType, Type

AXES = ("x", "y", "z")
DIMENSION = Enum("gpu.dim", AXES, bracketed=False)
ADDRESS_SPACE = Enum("gpu.address_space", ["global", "workgroup", "private"])
GLOBAL, WORKGROUP, PRIVATE = map(ADDRESS_SPACE.wrap, ADDRESS_SPACE.cases)
# The numbers that LLVM has for the first two, on AMD's and NVIDIA's GPUs alike.
GLOBAL_SPACE, SHARED_SPACE = 1, 3

SHUFFLE_MODES = ("xor", "up", "down", "idx")
SHUFFLE_MODE = Enum("gpu.shuffle_mode", SHUFFLE_MODES, bracketed=False)
REDUCTION = Enum("gpu.all_reduce_op", REDUCTION_KINDS, bracketed=False)

# What the iterations of a parallel loop can be mapped to: `#gpu.thread<x>`.
MAPPINGS = {
    unit: Enum(f"gpu.{unit}", [*AXES, *(f"linear_dim_{at}" for at in range(10))])
    for unit in ("block", "warpgroup", "warp", "thread", "lane")
}


def is_shared(type: Type) -> bool:
    """Whether it is a buffer that the threads of a workgroup share."""
    return isinstance(type, MemRefType) and type.memory_space in (WORKGROUP, IntegerAttr(SHARED_SPACE))
