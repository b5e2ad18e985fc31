"""Ranges that hold whether an index has 32 bits or 64, as these ops' folds do."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.algebra.on_intervals import Interval
from pyopt.analysis.ranges import Range, from_meaning, ranges
from pyopt.dialects import index
from pyopt.dialects.index.semantics import counterpart
from pyopt.ir import IndexType, Type, i32


def _on(type: Type, op: index.BinaryOp | index.Cmp, *operands: Range) -> Range:
    twin = counterpart(op, type)
    (found,) = (ranges.get(twin.__class__) or from_meaning)(twin, *operands) or ()
    return found


def _narrowed(wide: Range) -> Range:
    return Range.of_all(i32.width, wide.parts)


@ranges(index.BinaryOp, index.Cmp)
def _at_both_widths(op: index.BinaryOp | index.Cmp, a: Range, b: Range) -> list[Range]:
    wide, narrow = _on(op.lhs.type, op, a, b), _on(i32, op, _narrowed(a), _narrowed(b))
    if isinstance(op, index.Cmp):
        return [wide.union(narrow)]
    agrees = _narrowed(wide).union(narrow) == _narrowed(wide)
    return [wide if agrees else wide.union(Range.of_all(wide.width, narrow.parts))]


@ranges(index.CastOp)
def _cast(op: index.CastOp, source: Range | None) -> Sequence[Range] | None:
    wide = from_meaning(op, source) if source else None
    if wide is None or source is None or not isinstance(op.operands[0].type, IndexType):
        return wide
    narrow = _narrowed(source)
    return [
        wide[0].union(
            Range.of_all(wide[0].width, narrow.parts if isinstance(op, index.CastS) else narrow.unsigned_parts)
        )
    ]


ranges(index.SizeOf)(lambda op: [Range.of(IndexType().width, Interval(i32.width, IndexType().width))])
