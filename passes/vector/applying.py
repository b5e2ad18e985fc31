"""Applies vector lowerings as mlir-opt's passes do."""

from __future__ import annotations

from functools import partial

from pyopt.ir import Op
from pyopt.rewrite import Patterns, apply_patterns
from pyopt.rewrite.regions import simplify_region


def apply_lowerings(op: Op, *pattern_sets: Patterns) -> None:
    """All other ops are folded along the way, and blocks that do the same are merged."""
    apply_patterns(op, *pattern_sets, simplify_region=partial(simplify_region, merge_blocks=True))
