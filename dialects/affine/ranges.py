"""What the results of maps, and the counters of affine loops, can be."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyopt.algebra.on_intervals import Interval, Intervals, at_corners
from pyopt.analysis.ranges import Range, counted, ranges
from pyopt.dialects import affine
from pyopt.dialects.affine.semantics import exact_results
from pyopt.ir import AffineMap, index

_ANY_INDEX = Interval(index.lowest, index.highest)


def result_bounds(map: AffineMap, inputs: Sequence[Interval]) -> list[Interval]:
    """Any index, for a result that may not fit in one."""
    intervals = Intervals(exact_results(map), inputs)
    found = [intervals.of(result) for result in exact_results(map).results]
    return [each if each and each == each.within(*_ANY_INDEX) else _ANY_INDEX for each in found]


@ranges(affine.For, affine.Parallel)
def _counters(op: affine.For | affine.Parallel, *operands: Range) -> list[Range]:
    known = dict(zip(op.operands, operands, strict=True))

    def bound(applied: affine.Applied, choose: Callable[..., int]) -> Interval:
        first, *others = result_bounds(applied.map, [known[each].signed for each in applied.operands])
        for other in others:
            first = at_corners(choose, first, other)
        return first

    loops = (
        [(op.lower, op.upper, op.step)]
        if isinstance(op, affine.For)
        else zip(op.lowers, op.uppers, op.steps, strict=True)
    )
    return [counted(index.width, bound(lower, max), bound(upper, min), step) for lower, upper, step in loops]
