"""Adds and subtracts tensors of RNS values as they lie, in vectors whose lanes have different moduli.

Left to itself, LLVM vectorizes a loop over limbs across the coefficients, with gathers.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

from pyopt.dialects import arith, build, mod_arith, rns, tensor, vector
from pyopt.ir import Builder, DenseAttr, IntegerType, Op, TensorType, Type, Value, VectorType
from pyopt.passes.polynomial.coefficients import from_storage, storage_of, stored_type
from pyopt.passes.polynomial.modular import AnyModular, Formula
from pyopt.passes.polynomial.runs import Run, blocks_with, runs
from pyopt.passes.polynomial.terms import Term

_VECTOR_BITS = 512


def _lanes(type: Type) -> int:
    """1 where the type is not one for vectors."""
    if not (isinstance(type, TensorType) and type.is_static and isinstance(type.element, rns.RNSType)):
        return 1
    width = type.element.storage.width
    return math.gcd(type.element_count or 1, _VECTOR_BITS // width) if width in (8, 16, 32, 64) else 1


class _Sums(Run):
    """They become one loop, and so one pass over memory."""

    def takes(self, op: Op) -> bool:
        is_sum = isinstance(op, mod_arith.Add | mod_arith.Sub) and _lanes(op.result.type) > 1
        return is_sum and op.results[0].type is next(iter(self.ops), op).results[0].type


def vectorize_sums(root: Op) -> None:
    for block in blocks_with(root, "mod_arith"):
        for run in runs(block, _Sums):
            run.replace(partial(_in_one_loop, [*run.ops]))


def _in_one_loop(ops: Sequence[Op], b: Builder, wanted: Sequence[Value]) -> list[Value]:
    type = wanted[0].type
    moduli, stored, lanes = type.scalar.expect(rns.RNSType).moduli, stored_type(type), _lanes(type)
    dims, period, made = [range(stored.rank)], lanes * len(moduli), {op.results[0] for op in ops}
    inputs = dict.fromkeys(each for op in ops for each in op.operands if each not in made)
    flat = {each: b(tensor.CollapseShape.of(storage_of(b, each), dims)) for each in inputs}
    outputs = [b(tensor.Empty.of([stored.element_count], stored.element)) for _ in wanted]
    padding, ranges = build.constant(b, 0, stored.element), [(stored.element_count, period), (period, lanes)]

    def read(source: Value, at: Value) -> Term:
        row = VectorType((lanes,), stored.element)
        return Term(b, b(vector.TransferRead(source, [at], padding, result=row, in_bounds=[True])))

    with build.loop_nest(b, [build.Range(0, *each) for each in ranges], outputs) as nest:
        start, offset = (Term(b, each) for each in nest.counters)

        def look_up(formula: Formula, _: Type) -> Term:
            numbers = DenseAttr.of(TensorType((period,), stored.element), [*map(formula, moduli)] * lanes)
            return read(Builder(b.loc).before(nest.loops[0])(arith.Constant(value=numbers)), offset.value)

        ring, at = AnyModular(moduli, stored.element.expect(IntegerType).width, look_up), (start + offset).value
        terms = {each: read(source, at) for each, source in flat.items()}
        for op in ops:
            combine = ring.add if isinstance(op, mod_arith.Add) else ring.sub
            terms[op.results[0]] = combine(terms[op.operands[0]], terms[op.operands[1]])
        nest.carried = [
            b.insert(vector.TransferWrite(terms[each].value, output, [at], in_bounds=[True])).results[0]
            for each, output in zip(wanted, nest.carried, strict=True)
        ]
    return [from_storage(b, b(tensor.ExpandShape.of(each, dims, stored.static_shape)), type) for each in nest.results]
