"""Ops that only move elements about keep their range."""

from __future__ import annotations

from functools import reduce

from pyopt.algebra.on_intervals import Interval
from pyopt.analysis.ranges import Range, ranges, width_of
from pyopt.dialects import vector
from pyopt.ir import Op

# How many of the first operands the elements come from; None is all.
_SOURCES: dict[type[Op], int | None] = {
    **dict.fromkeys([vector.Broadcast, vector.ShapeCast, vector.Transpose, vector.Deinterleave], 1),
    **dict.fromkeys([vector.Extract, vector.ExtractStridedSlice, vector.ToElements], 1),
    **dict.fromkeys([vector.Insert, vector.InsertStridedSlice, vector.Interleave, vector.Shuffle], 2),
    vector.FromElements: None,
}


@ranges(*_SOURCES)
def _moved(op: Op, *operands: Range) -> list[Range]:
    return [reduce(Range.union, operands[: _SOURCES[type(op)]])] * len(op.results)


@ranges(vector.Step)
def _step(op: vector.Step) -> list[Range] | None:
    type = op.result.type
    return None if any(type.scalable) else [Range.of(width_of(type), Interval(0, type.element_count - 1))]
