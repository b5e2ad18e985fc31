"""Linalg's ops on buffers, and the loop nests that other dialects' ops become."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, reduce

from pyopt.dialects import arith, build, linalg, memref
from pyopt.dialects.bufferization.buffers import BufferRewriter
from pyopt.dialects.bufferization.interface import Bufferizable, OpT, Use, bufferizable
from pyopt.dialects.bufferization.models import Destination
from pyopt.ir import AffineMap, Block, Builder, RankedType, Region, TensorType, Value


def map_over_indices(builder: Builder, output: Value, element: Callable[[list[Value]], Value]) -> linalg.Map:
    """An op, in no block yet, that sets each element of `output` to what `element` builds from its indices."""
    type = output.type.expect(RankedType)
    block = Block([type.element], builder.loc)
    with builder.inside(block):
        indices = [builder.insert(linalg.Index(dim=dim)) for dim in range(type.rank)]
        builder.insert(linalg.Yield([element([each.result for each in indices])]))
    for unused in [each for each in indices if not each.is_used]:
        unused.erase()
    return linalg.Map((), output, body=Region([block]))


def load_or(
    builder: Builder, buffer: Value, indices: list[Value], dims: Sequence[int], otherwise: Callable[[], list[Value]]
) -> Value:
    """An element of a buffer, or what `otherwise` builds where an index is outside along one of the dimensions."""
    if not dims:
        return build.load(builder, buffer, indices)
    sizes = {dim: build.index_value(builder, build.size(builder, buffer, dim)) for dim in dims}
    inside = [builder(arith.CmpI(indices[dim], size, predicate="ult")) for dim, size in sizes.items()]
    condition = reduce(lambda left, right: builder(arith.AndI(left, right)), inside)
    return build.if_else(builder, condition, lambda: [build.load(builder, buffer, indices)], otherwise)[0]


class PerElement(Bufferizable[OpT]):
    """An op that computes new tensors from the elements at the same place in its operands."""

    def compute(self, builder: Builder, elements: Sequence[Value]) -> Sequence[Value]:
        return builder.insert(self.op.remade(elements, [type.scalar for type in self.op.result_types])).results

    def rewrite(self, rewriter: BufferRewriter) -> None:
        op = self.op
        ranked = all(
            isinstance(value.type, TensorType)
            for value in (*op.results, *map(op.operands.__getitem__, self.context.uses(op)))
        )
        op.check(ranked, "cannot be bufferized on unranked tensors")
        inputs = [*map(rewriter.buffer, op.operands)]
        model = next(each for each in inputs if isinstance(each.type, RankedType))
        outputs = [rewriter.allocate_like(rewriter.types.of(result), model) for result in op.results]
        body = rewriter.insert(linalg.Generic.elementwise(inputs, outputs)).body.block
        with rewriter.inside(body):
            rewriter.insert(linalg.Yield(self.compute(rewriter, body.args[: len(inputs)])))
        rewriter.replace_with_buffers(op, outputs)


@bufferizable(linalg.Structured)
class Structured(Destination[linalg.Structured]):
    @cached_property
    def maps(self) -> Sequence[AffineMap]:
        return self.op.indexing_maps

    def reads(self, at: int) -> bool:
        return self.op.body_reads(at) or (at in self.op.init_positions() and not self.op.overwrites(at))

    def is_elementwise(self, read: int, written: int) -> bool:
        return self.maps[read] is self.maps[written] and self.maps[read].is_permutation and self.op.is_all_parallel


@bufferizable(linalg.Softmax)
class Softmax(Destination[linalg.Softmax]):
    def reads(self, at: int) -> bool:
        return at == 0


class _Relayout(Bufferizable[OpT]):
    """These ops exist only on tensors, so they become a loop nest that loads each element of the destination."""

    def use(self, at: int) -> Use:
        return Use(reads=False, writes=True, aliases=self.op.results) if at else Use()

    def element(self, builder: Builder, source: Value, indices: list[Value]) -> Value:
        raise NotImplementedError

    def rewrite(self, rewriter: BufferRewriter) -> None:
        source, dest = map(rewriter.buffer, self.op.operands[:2])
        rewriter.insert(map_over_indices(rewriter, dest, lambda indices: self.element(rewriter, source, indices)))
        rewriter.replace_with_buffers(self.op, [dest])


@bufferizable(linalg.Pack)
class Pack(_Relayout[linalg.Pack]):
    def element(self, builder: Builder, source: Value, indices: list[Value]) -> Value:
        op, rank = self.op, self.op.plain_type.rank
        plain = [indices[op.outer_order.index(dim)] for dim in range(rank)]
        for dim, tile, inner in zip(op.inner_dims_pos, op.inner_tiles, indices[rank:], strict=True):
            plain[dim] = builder(arith.AddI(builder(arith.MulI(plain[dim], build.index_value(builder, tile))), inner))
        padding = [op.padding_value] if op.padding_value else []
        return load_or(builder, source, plain, op.inner_dims_pos if padding else (), lambda: padding)


@bufferizable(linalg.Unpack)
class Unpack(_Relayout[linalg.Unpack]):
    def element(self, builder: Builder, source: Value, indices: list[Value]) -> Value:
        op, outer, inner = self.op, indices.copy(), []
        for dim, tile in zip(op.inner_dims_pos, op.inner_tiles, strict=True):
            size = build.index_value(builder, tile)
            outer[dim] = builder(arith.DivUI(indices[dim], size))
            inner.append(builder(arith.RemUI(indices[dim], size)))
        return builder(memref.Load(source, [*(outer[dim] for dim in op.outer_order), *inner]))
