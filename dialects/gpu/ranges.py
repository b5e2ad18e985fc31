"""Positions start at 0 and counts at 1. Both fit in 32 bits, but for a position in the whole grid."""

from __future__ import annotations

from pyopt.algebra.on_intervals import Interval
from pyopt.analysis.ranges import Range, ranges
from pyopt.dialects.gpu import threads
from pyopt.ir import index


@ranges(threads.IdOp)
def _bounded(op: threads.IdOp) -> list[Range]:
    bound = op.upper_bound or 0
    if bound <= 0:
        bound = index.highest if isinstance(op, threads.GlobalId) else 2**32 - 1
    is_count = isinstance(op, threads.BlockDim | threads.GridDim | threads.SubgroupSize | threads.NumSubgroups)
    return [Range.of(index.width, Interval(1, bound) if is_count else Interval(0, bound - 1))]
