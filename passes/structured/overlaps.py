"""Whether a structured op on buffers may work on copies of its operands."""

from __future__ import annotations

from pyopt.dialects import linalg, memref
from pyopt.dialects.linalg.tile.structured import OVERLAP, StructuredTiling
from pyopt.passes.loops.bounds import Bounds
from pyopt.passes.loops.footprints import Box
from pyopt.rewrite.changes import require


def require_separate_outputs(op: linalg.Structured) -> None:
    """Declines if an output and another operand are parts of one buffer, unless they are known to lie apart.

    Two `memref.view`s stand for two allocations from a pool, and are taken to.
    """
    for pair in StructuredTiling(op).overlaps():
        one, other = (Box.of(op, each, lambda view: True) for each in pair)
        if one.whole is other.whole:
            require(op, one.is_apart(other, Bounds()), OVERLAP)
        else:
            require(op, all(isinstance(each.whole.op, memref.View) for each in (one, other)), OVERLAP)
