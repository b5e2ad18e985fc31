"""Applies vector lowerings as mlir-opt's passes do."""

from __future__ import annotations

from functools import partial

from pyopt.dialects.vector import lower
from pyopt.ir import Op
from pyopt.rewrite import Patterns, apply_patterns
from pyopt.rewrite.regions import simplify_region

# These bring the ops that need no choice and no loop down to one row.
TO_ROWS = (
    lower.row_transfer_patterns,
    lower.gather_patterns,
    lower.product_patterns,
    lower.mask_patterns,
    lower.broadcast_patterns,
    lower.shape_cast_patterns,
    lower.transpose_patterns,
    lower.row_patterns,
    lower.element_patterns,
    lower.slice_patterns,
)


def apply_lowerings(op: Op, *pattern_sets: Patterns) -> None:
    """All other ops are folded along the way, and blocks that do the same are merged."""
    apply_patterns(op, *pattern_sets, simplify_region=partial(simplify_region, merge_blocks=True))
