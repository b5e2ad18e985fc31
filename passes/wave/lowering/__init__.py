"""The rules of `lower-wave-to-mlir`."""

from pyopt.passes.wave.lowering import accesses, arithmetic, collectives, loops, vectors
from pyopt.passes.wave.lowering.preparation import prepare
from pyopt.passes.wave.lowering.rules import LOOP_DIM, SIZE_PLACES, lowerings

__all__ = [
    "LOOP_DIM",
    "SIZE_PLACES",
    "accesses",
    "arithmetic",
    "collectives",
    "loops",
    "lowerings",
    "prepare",
    "vectors",
]
