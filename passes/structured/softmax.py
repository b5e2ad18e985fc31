"""Softmax as structured ops."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyopt.dialects import arith, build, linalg, math
from pyopt.dialects.linalg import decompose
from pyopt.ir import AffineMap, Builder, FloatType, Value
from pyopt.ir.interfaces.slices import without_dims
from pyopt.passes.structured.pieces import add_body, scratch
from pyopt.rewrite import Rewriter, transformation
from pyopt.rewrite.changes import require, require_kind


@transformation
def decompose_softmax(op: linalg.Softmax) -> linalg.Structured:
    """Spells out the maximum, the exponentials, their sum and the division; gives the last."""
    require_kind(op, linalg.Softmax)
    b, element = Rewriter().at(op), op.input.type.scalar
    require(op, isinstance(element, FloatType), f"needs floats, but got '{element}'")
    require(op, op.is_on_tensors or op.is_on_buffers, "mixes tensors and buffers")
    if not op.results:
        return decompose.decompose_softmax(op, b)[-1]
    sizes = build.sizes(b, op.input)
    loops, empty = range(len(sizes)), scratch(b, without_dims(sizes, [op.dimension]), element)
    whole, rows = AffineMap.identity(len(loops)), AffineMap.selecting(len(loops), without_dims(loops, [op.dimension]))

    def sweep(operands: Sequence[Value], maps: Sequence[AffineMap], compute: Callable[..., Value]) -> linalg.Generic:
        kinds = [linalg.PARALLEL if loop in maps[-1].positions else linalg.REDUCTION for loop in loops]
        return b.insert(add_body(linalg.Generic(operands[:-1], operands[-1:], maps=maps, iterators=kinds), compute))

    def reduced(input: Value, kind: str) -> Value:
        start = b.insert(linalg.Fill.of(b(arith.Constant(value=build.neutral_value(kind, element))), empty))
        return sweep([input, *start.results], [whole, rows], lambda b, x, y: build.combine(b, kind, x, y)).results[0]

    def exponential(b: Builder, x: Value, largest: Value, old: Value) -> Value:
        return b(math.Exp(b(arith.SubF(x, largest))))

    (powers,) = sweep([op.input, reduced(op.input, "maxnumf"), op.output], [whole, rows, whole], exponential).results
    last = sweep(
        [powers, reduced(powers, "add"), op.output], [whole, rows, whole], lambda b, x, y, _: b(arith.DivF(x, y))
    )
    b.replace(op, build.cast(b, last.results[0], op.results[0].type))
    return last
