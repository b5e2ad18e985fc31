"""A structured op as vector ops: each loop is a dimension, and each op of the body works on all points at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from pyopt.analysis import is_speculatable
from pyopt.dialects import affine, arith, build, linalg, tensor, ub, vector
from pyopt.dialects.affine.expand import expand
from pyopt.dialects.linalg.roles import combiner_of, contraction_loops, sums_products
from pyopt.dialects.linalg.tile.structured import StructuredTiling
from pyopt.dialects.vector.common import Dim
from pyopt.ir import AffineDim, AffineMap, Elementwise, Op, Value, VectorType, i1, index
from pyopt.passes.loops import bounds
from pyopt.passes.structured.vectors.lanes import Lanes, fitting_dims
from pyopt.passes.structured.vectors.windows import unroll_windows, windows_of
from pyopt.rewrite import Rewriter
from pyopt.rewrite.changes import require


class Options(NamedTuple):
    contractions: bool
    assume_full: bool


def vectorize_structured(op: linalg.Structured, wanted: Sequence[Dim], options: Options) -> None:
    tiling = StructuredTiling(op)
    sources = zip(op.loop_ranges, op.loop_sources, strict=True)
    dims = fitting_dims(op, wanted, [bounds.Size(op.operands[at], dim) if n is None else n for n, (at, dim) in sources])
    _check_body(op)
    tiling.check_reordering(within_reductions=False)
    for at, output in enumerate(op.outputs):
        loops = _loops_of(op.indexing_maps[len(op.inputs) + at])
        is_whole = len(loops) == op.loop_count and not tiling.reductions
        require(op, is_whole or combiner_of(op, at), "has a reduction that is not by one known operation")
        require(op, output.type.scalar.is_vector_element, f"has elements of '{output.type.scalar}'")
    if all(map.is_projected_permutation(allow_zeros=True) for map in op.indexing_maps):
        _Vectorizer(op, dims, options).run()
        return
    windows = windows_of(op)
    for each in windows:
        dims[each.offset] = Dim(1)
    for step in unroll_windows(op, windows):
        _Vectorizer(step, dims, options).run()


def _check_body(op: linalg.Structured) -> None:
    for inner in op.body.block.ops[:-1]:
        is_known = isinstance(inner, Elementwise | linalg.Index | tensor.Extract) or inner.is_constant
        is_known |= isinstance(inner, affine.Apply) and inner.map.results[0].is_always_defined
        require(op, is_known, f"has '{inner.name}' in its body, which has no form on vectors")
        lanes = [*inner.results, *inner.operands[isinstance(inner, tensor.Extract) :]]
        require(op, all(each.type.is_vector_element for each in lanes), "computes with what a vector cannot hold")
    require(op, all(each.type.is_vector_element for each in op.body.args), "has elements that a vector cannot hold")


def _loops_of(map: AffineMap) -> list[int]:
    return [loop for loop in map.positions if loop is not None]


class _Vectorizer:
    """A value of the body stays a scalar if it is the same at all points. An output's vector lacks the reductions."""

    def __init__(self, op: linalg.Structured, dims: Sequence[Dim], options: Options) -> None:
        self.op, self.b, self.options = op, Rewriter().at(op), options
        sizes = [build.size(self.b, op.operands[position], dim) for position, dim in op.loop_sources]
        self.lanes = Lanes(self.b, dims, sizes, options.assume_full)
        self.values: dict[Value, Value] = {}

    def run(self) -> None:
        self.b.replace(
            self.op, self._contraction() if self.options.contractions and self._contracts() else self._body()
        )

    # Transfers. `along` has the loop for each dimension of the vector.

    def _layout(self, position: int, along: Sequence[int]) -> tuple[list[Value], AffineMap]:
        loops = self.op.indexing_maps[position].positions
        results = [AffineDim(loops.index(loop)) if loop in loops else 0 for loop in along]
        return [build.index_value(self.b, 0)] * len(loops), AffineMap.of(len(loops), results)

    def _read(self, position: int, along: Sequence[int]) -> Value:
        operand = self.op.operands[position]
        if not linalg.is_indexed(operand.type):
            return operand
        (indices, map), element = self._layout(position, along), operand.type.scalar
        padding, type = self.b(ub.Poison(result=element)), self.lanes.type(element, along)
        read = vector.TransferRead(operand, indices, padding, result=type, permutation_map=map)
        (value,) = self.lanes.masked(read, _loops_of(self.op.indexing_maps[position]))
        return value if along else self.b(vector.Extract(value, [], result=element))

    def _write(self, position: int, along: Sequence[int], value: Value) -> Sequence[Value]:
        indices, map = self._layout(position, along)
        write = vector.TransferWrite(
            self.lanes.spread(value, along), self.op.operands[position], indices, permutation_map=map
        )
        return self.lanes.masked(write, _loops_of(self.op.indexing_maps[position]))

    # A sum of products.

    def _contracts(self) -> bool:
        op, roles = self.op, contraction_loops(self.op)
        if not (roles and roles.k and sums_products(op) and sum(map(len, roles)) == op.loop_count):
            return False
        total = op.outputs[0].type.scalar
        others = [each for each in op.body.block.ops[:-1] if len(each.operands) == 1]
        widens = all(
            isinstance(each, arith.ExtF | arith.ExtSI) and each.operands[0] in op.body.args[:2] for each in others
        )
        is_plain = all(map.is_projected_permutation() for map in op.indexing_maps)
        return is_plain and widens and total is not i1 and op.inputs[0].type.scalar is op.inputs[1].type.scalar

    def _contraction(self) -> Sequence[Value]:
        op, orders = self.op, [_loops_of(map) for map in self.op.indexing_maps]
        operands = [self._read(at, along) for at, along in enumerate(orders)]
        kinds = [kind.value for kind in op.iterator_types]
        contract = vector.Contract(*operands, indexing_maps=op.indexing_maps, iterator_types=kinds)
        return self._write(2, orders[2], *self.lanes.masked(contract, self.lanes.all))

    # Any body.

    def _body(self) -> list[Value]:
        op, lanes, inits = self.op, self.lanes, self.op.init_positions()
        kept = {at: sorted(_loops_of(op.indexing_maps[at])) for at in inits}
        for at, arg in enumerate(op.body.args):
            if arg.users:
                self.values[arg] = self._read(at, kept.get(at, lanes.all))
        reducing = {at: combiner_of(op, at - inits.start) for at in inits if len(kept[at]) < op.loop_count}
        combining = {combiner.op: (at, combiner) for at, combiner in reducing.items() if combiner}
        for inner in op.body.block.ops[:-1]:
            if inner in combining:
                at, combiner = combining[inner]
                dims = [loop for loop in lanes.all if loop not in kept[at]]
                terms, total = lanes.spread(self._value(combiner.term)), self.values[op.body.args[at]]
                reduction = vector.MultiReduction(terms, total, kind=combiner.kind, reduction_dims=dims)
                (self.values[inner.result],) = lanes.masked(reduction, lanes.all)
            else:
                self.values.update(zip(inner.results, self._compute(inner), strict=True))
        return [
            each
            for at, value in zip(inits, op.yielded, strict=True)
            for each in self._write(at, kept[at], self._value(value))
        ]

    def _value(self, value: Value) -> Value:
        return self.values.get(value, value)

    def _compute(self, op: Op) -> Sequence[Value]:
        if isinstance(op, linalg.Index):
            return [self._counter(op.dim)]
        if isinstance(op, tensor.Extract):
            return [self._gather(op)]
        if isinstance(op, affine.Apply):
            first = op.prev
            value = expand(Rewriter().at(op), op.applied)[0]
            while (first := first.next if first else op.block.first) is not op:
                assert first is not None
                self.values.update(zip(first.results, self._compute(first), strict=True))
            return [self._value(value)]
        operands, mask = (
            [*map(self._value, op.operands)],
            None if is_speculatable(op) else self.lanes.mask(self.lanes.all),
        )
        if mask is None and not any(isinstance(each.type, VectorType) for each in operands):
            return self.b.insert(op.remade(operands)).results
        operands = [*map(self.lanes.spread, operands)]
        if mask is not None:
            # A spare lane must not divide by zero.
            operands = [self.b(arith.Select(mask, each, build.constant(self.b, 1, each.type))) for each in operands]
        return self.b.insert(op.remade(operands, [*map(self.lanes.type, op.result_types)])).results

    def _counter(self, loop: int) -> Value:
        b, lanes, last = self.b, self.lanes, len(self.lanes.dims) - 1
        order = [last if at == loop else loop if at == last else at for at in lanes.all]
        steps = b(vector.Step(result=lanes.type(index, [loop])))
        spread = b.folded(vector.Broadcast(steps, result=lanes.type(index, order)))
        return spread if loop == last else b(vector.Transpose(spread, permutation=order, result=lanes.type(index)))

    def _gather(self, op: tensor.Extract) -> Value[Any]:
        b, lanes, indices = self.b, self.lanes, [*map(self._value, op.indices)]
        mask, type = lanes.mask(lanes.all), lanes.type(op.result.type)
        if not indices or (mask is None and not any(isinstance(each.type, VectorType) for each in indices)):
            return b(tensor.Extract(op.tensor, indices))
        offsets = lanes.spread(indices[0])
        for dim, each in enumerate(indices[1:], 1):
            size = lanes.spread(build.index_value(b, build.size(b, op.tensor, dim)))
            offsets = b(arith.AddI(lanes.spread(each), b(arith.MulI(offsets, size))))
        origin, mask = build.index_values(b, [0] * len(indices)), mask or build.constant(b, 1, lanes.type(i1))
        return b(vector.Gather(op.tensor, origin, offsets, mask, build.constant(b, 0, type)))
