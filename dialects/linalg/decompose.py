"""Softmax on buffers, as structured ops."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pyopt.dialects import build, memref
from pyopt.dialects.linalg.aggregates import Softmax
from pyopt.dialects.linalg.bodies import BodyBuilder, BodyRule
from pyopt.dialects.linalg.generic import Generic
from pyopt.dialects.linalg.named import Fill
from pyopt.dialects.linalg.structured import PARALLEL, REDUCTION, Structured, Yield
from pyopt.ir import AffineMap, FloatType, MemRefType, Value
from pyopt.rewrite import Rewriter


def decompose_softmax(op: Softmax, rewriter: Rewriter) -> list[Structured]:
    """Replaces the op, and returns the structured ops that do its work, with one scratch element for each row."""
    input, output, type = op.input, op.output, op.output.type.expect(MemRefType)
    op.check(isinstance(type.element, FloatType), f"needs floats, but got '{type.element}'")
    kept = [dim for dim in range(type.rank) if dim != op.dimension]
    row_type = MemRefType(tuple(type.shape[dim] for dim in kept), type.element)
    rows = build.empty(
        rewriter, row_type, [build.size(rewriter, output, dim) for dim in kept if type.shape[dim] is None]
    )

    def start_rows(number: float) -> Structured:
        return rewriter.insert(Fill.of(build.constant(rewriter, number, type.element), rows))

    def sweep(inputs: Sequence[Value], target: Value, rule: BodyRule) -> Structured:
        maps = [
            AffineMap.selecting(type.rank, kept if each is rows else range(type.rank)) for each in (*inputs, target)
        ]
        iterators = [REDUCTION if target is rows and dim not in kept else PARALLEL for dim in range(type.rank)]
        generic = Generic(inputs, [target], maps=maps, iterators=iterators)
        block = generic.body.block
        block.insert(Yield([rule(BodyBuilder(block, op.loc), *block.args)]))
        return rewriter.insert(generic)

    steps = [
        start_rows(-math.inf),
        sweep([input], rows, lambda b, x, largest: b.emit("arith.maxnumf", x.type, x, largest)),
        sweep([input, rows], output, lambda b, x, largest, _: b.apply("exp", b.apply("sub", x, largest))),
        start_rows(0),
        sweep([output], rows, lambda b, x, total: b.apply("add", x, total)),
        sweep([rows], output, lambda b, total, x: b.apply("div", x, total)),
    ]
    rewriter.insert(memref.Dealloc(rows))
    rewriter.erase(op)
    return steps
