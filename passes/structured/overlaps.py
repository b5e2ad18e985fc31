"""Whether a structured op on buffers may work on copies of its operands."""

from __future__ import annotations

from pyopt.dialects import linalg
from pyopt.dialects.linalg.tile.structured import OVERLAP, StructuredTiling
from pyopt.passes.loops.bounds import Bounds
from pyopt.passes.loops.footprints import Box
from pyopt.rewrite.changes import require


def require_separate_outputs(op: linalg.Structured) -> None:
    """Declines if an output and another operand are parts of one buffer, unless they are known to lie apart."""
    for pair in StructuredTiling(op).overlaps():
        one, other = (Box.of(op, each, lambda view: True) for each in pair)
        require(op, one.whole is other.whole and one.is_apart(other, Bounds()), OVERLAP)
