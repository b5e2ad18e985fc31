"""The printing of a vector, as loops that print its elements."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from pyopt.dialects import arith, build, vector
from pyopt.dialects.vector.lower.rows import extract, reshaped
from pyopt.ir import IntegerType, Value, VectorType
from pyopt.rewrite import Patterns, Rewriter

print_patterns = Patterns()


def _in_whole_bytes(b: Rewriter, value: Value[Any]) -> Value:
    """LLVM's targets are not reliable on lanes of odd widths."""
    element = value.type.element
    if not isinstance(element, IntegerType) or vector.is_stored_unpacked(element):
        return value
    width = max(1 << (element.width - 1).bit_length(), 8)
    value = b.folded(vector.Bitcast(value, result=value.type.with_scalar(IntegerType(element.width))))
    value = build.convert(b, value, IntegerType(width), unsigned=element.is_unsigned or element.width == 1)
    return b.folded(vector.Bitcast(value, result=value.type.with_scalar(IntegerType(width, element.sign))))


@print_patterns(vector.Print)
def print_by_elements(op: vector.Print, b: Rewriter) -> bool:
    if op.source is None or not isinstance(type := op.source.type, VectorType) or (type.rank > 1 and type.is_scalable):
        return False
    shape, flat = type.shape or (1,), _in_whole_bytes(b, op.source)
    if type.rank > 1:
        flat = reshaped(b, flat, [type.element_count])

    def element(counters: Sequence[Value]) -> Value:
        place = counters[-1]
        for dim in reversed(range(len(counters) - 1)):
            place = b(arith.AddI(place, b(arith.MulI(build.constant(b, math.prod(shape[dim + 1 :])), counters[dim]))))
        return extract(b, flat, *[place][: type.rank])

    def print_part(counters: Sequence[Value]) -> None:
        if len(counters) == len(shape):
            b.insert(vector.Print(element(counters), punctuation="no_punctuation"))
            return
        zero, count, one = build.index_values(b, [0, shape[len(counters)], 1])
        if type.is_scalable:
            count = b(arith.MulI(count, b(vector.Vscale())))
        last = b(arith.SubI(count, one))
        b.insert(vector.Print(punctuation="open"))
        with build.loop_nest(b, [build.Range(zero, count, one)]) as loop:
            print_part([*counters, *loop.counters])
            with build.if_then(b, b(arith.CmpI(loop.counters[0], last, predicate="ult"))):
                b.insert(vector.Print(punctuation="comma"))
        b.insert(vector.Print(punctuation="close"))

    print_part([])
    return b.replace(op, vector.Print(punctuation=op.punctuation))
