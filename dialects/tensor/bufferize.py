"""Tensor ops on buffers: views stay views, and the rest write into their destination or into a new buffer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from typing import TypeVar

from pyopt.analysis import is_speculatable
from pyopt.dialects import arith, build, builtin, memref, tensor
from pyopt.dialects.bufferization.buffers import BufferRewriter, BufferTypes, plain_type, reshaped_type, strided_type
from pyopt.dialects.bufferization.interface import Bufferizable, Contents, OpT, Subset, Use, bufferizable
from pyopt.dialects.linalg.bufferize import PerElement, load_or, map_over_indices
from pyopt.ir import BaseMemRefType, Builder, IntegerType, MemRefType, Mixed, Op, RankedType, Type, Value, index
from pyopt.ir.interfaces.slices import Slice, dropped_dims, with_dims, without_dims

BodyOpT = TypeVar("BodyOpT", bound=tensor.ElementBodyOp)

# Reading.


@bufferizable(tensor.Dim, tensor.Rank)
class ShapeQuery(Bufferizable[Op]):
    def use(self, at: int) -> Use:
        return Use(reads=False)

    def rewrite(self, rewriter: BufferRewriter) -> None:
        query = memref.Dim if isinstance(self.op, tensor.Dim) else memref.Rank
        rewriter.replace(self.op, query(*map(rewriter.buffer, self.op.operands)))


@bufferizable(tensor.Extract)
class Extract(Bufferizable[tensor.Extract]):
    def rewrite(self, rewriter: BufferRewriter) -> None:
        rewriter.replace(self.op, memref.Load(rewriter.buffer(self.op.tensor), self.op.indices))


# Views.


class _View(Bufferizable[OpT]):
    """The result lies in the buffer of the first operand, or in a copy where the layout rules the view out."""

    def use(self, at: int) -> Use:
        return Use(reads=False, aliases=self.op.results)

    def viewed_type(self, source: BaseMemRefType) -> BaseMemRefType:
        return strided_type(source)

    def view_type(self, viewed: BaseMemRefType) -> BaseMemRefType:
        raise NotImplementedError

    def view(self, rewriter: BufferRewriter, viewed: Value, type: BaseMemRefType) -> Value:
        raise NotImplementedError

    def buffer_type(self, value: Value, types: BufferTypes) -> BaseMemRefType:
        return self.view_type(self.viewed_type(types.of(self.op.operands[0])))

    def rewrite(self, rewriter: BufferRewriter) -> None:
        source = rewriter.buffer(self.op.operands[0])
        viewed = rewriter.convert(source, self.viewed_type(source.type))
        rewriter.replace_with_buffers(self.op, [self.view(rewriter, viewed, self.view_type(viewed.type))])


@bufferizable(tensor.Cast)
class Cast(_View[tensor.Cast]):
    def viewed_type(self, source: BaseMemRefType) -> BaseMemRefType:
        # An unranked buffer is taken to be strided.
        return (
            source
            if isinstance(self.op.result.type, RankedType) or not isinstance(source, MemRefType)
            else strided_type(source)
        )

    def view_type(self, viewed: BaseMemRefType) -> BaseMemRefType:
        return reshaped_type(viewed, self.op.result.type)

    def view(self, rewriter: BufferRewriter, viewed: Value, type: BaseMemRefType) -> Value:
        return build.cast(rewriter, viewed, type)


@bufferizable(tensor.ExtractSlice)
class ExtractSlice(_View[tensor.ExtractSlice]):
    def use(self, at: int) -> Use:
        return Use(reads=False, aliases=self.op.results, whole=False)

    def subset(self) -> Subset:
        return Subset(0, self.op.slice, self.op.result)

    def view_type(self, viewed: BaseMemRefType) -> BaseMemRefType:
        return _part(self.op, viewed)

    def view(self, rewriter: BufferRewriter, viewed: Value, type: BaseMemRefType) -> Value:
        return rewriter(memref.SubView(viewed, *self.op.slice, result=type))


def _part(op: tensor.TensorSliceOp, whole: Type) -> MemRefType:
    return memref.subview_type(whole, op.slice, dropped_dims(op.slice.shape, op.part_type.shape) or ())


@bufferizable(tensor.ExpandShape)
class ExpandShape(_View[tensor.ExpandShape]):
    def view_type(self, viewed: BaseMemRefType) -> BaseMemRefType:
        return memref.expanded_type(viewed, self.op.reassociation, self.op.result.type.shape)

    def view(self, rewriter: BufferRewriter, viewed: Value, type: BaseMemRefType) -> Value:
        op = self.op
        if not op.reassociation and not op.result.type.is_static:
            # A buffer of rank 0 expands only to static ones.
            ones = rewriter(memref.ExpandShape.of(viewed, (), [1] * op.result.type.rank))
            return rewriter(memref.Cast(ones, result=type))
        # Unlike a buffer's, a tensor's `output_shape` need not repeat the static sizes of its type.
        pairs = zip(op.result.type.shape, op.output_shape, strict=True)
        sizes = [given if size is None else size for size, given in pairs]
        return rewriter(memref.ExpandShape(viewed, sizes, reassociation=op.reassociation, result=type))


@bufferizable(tensor.CollapseShape)
class CollapseShape(_View[tensor.CollapseShape]):
    def viewed_type(self, source: BaseMemRefType) -> BaseMemRefType:
        strided = strided_type(source)
        return strided if memref.is_surely_collapsible(strided, self.op.reassociation) else strided.replace(layout=None)

    def view_type(self, viewed: BaseMemRefType) -> BaseMemRefType:
        collapsed = memref.collapsed_type(viewed, self.op.reassociation)
        assert collapsed is not None
        return collapsed

    def view(self, rewriter: BufferRewriter, viewed: Value, type: BaseMemRefType) -> Value:
        return rewriter(memref.CollapseShape(viewed, reassociation=self.op.reassociation, result=type))


@bufferizable(tensor.Reshape)
class Reshape(_View[tensor.Reshape]):
    def use(self, at: int) -> Use:
        return Use() if at else super().use(at)

    def viewed_type(self, source: BaseMemRefType) -> BaseMemRefType:
        return plain_type(source, source.memory_space)

    def view_type(self, viewed: BaseMemRefType) -> BaseMemRefType:
        return plain_type(self.op.result.type, viewed.memory_space)

    def view(self, rewriter: BufferRewriter, viewed: Value, type: BaseMemRefType) -> Value:
        # An unranked type says nothing of the layout, and memref.reshape needs a row-major one.
        if not isinstance(viewed.type, MemRefType) and isinstance(viewed.op, memref.Cast):
            viewed = viewed.op.source
        if not isinstance(viewed.type, MemRefType):
            raise self.op.error("cannot be bufferized: its unranked source may be strided; cast it to its rank first")
        viewed = rewriter.convert(viewed, self.viewed_type(viewed.type))
        return rewriter(memref.Reshape(viewed, rewriter.buffer(self.op.shape), result=type))


# Writing into a destination.


@bufferizable(tensor.Insert)
class Insert(Bufferizable[tensor.Insert]):
    def use(self, at: int) -> Use:
        return Use(writes=True, aliases=self.op.results)

    def rewrite(self, rewriter: BufferRewriter) -> None:
        op, dest = self.op, rewriter.buffer(self.op.dest)
        rewriter.insert(memref.Store(op.scalar, dest, op.indices))
        rewriter.replace_with_buffers(op, [dest])


@bufferizable(tensor.InsertSliceOp)
class InsertSlice(Bufferizable[tensor.InsertSliceOp]):
    """The parallel form has no result: its destination is the loop's."""

    def use(self, at: int) -> Use:
        op = self.op
        return Use(not op.slice.covers(op.dest.type.shape), True, op.results, pinned=not op.results) if at else Use()

    def subset(self) -> Subset:
        return Subset(1, self.op.slice, self.op.source)

    def buffer_type(self, value: Value, types: BufferTypes) -> BaseMemRefType:
        return strided_type(types.of(self.op.dest))

    def rewrite(self, rewriter: BufferRewriter) -> None:
        op = self.op
        dest, source = rewriter.buffer(op.dest), rewriter.buffer(op.source)
        if op.results:
            dest = rewriter.convert(dest, strided_type(dest.type))
        else:
            rewriter.before(next(op.ancestors()))
        rewriter.copy(source, rewriter(memref.SubView(dest, *op.slice, result=_part(op, dest.type))))
        rewriter.before(op).replace_with_buffers(op, [dest] * len(op.results))


def _addressed(builder: Builder, coordinates: Value, dims: Sequence[int], whole: Value, at: list[Value]) -> list[Value]:
    """The indices into `whole` of the element that a gather or scatter has at `at` in its tensor of slices."""
    batch = coordinates.type.expect(RankedType).rank - 1
    rest = at[batch:]
    indices = rest if len(rest) == whole.type.expect(RankedType).rank else with_dims(rest, dims, coordinates)
    for number, dim in enumerate(dims):
        indices[dim] = build.convert(builder, build.load(builder, coordinates, [*at[:batch], number]), index)
    return indices


@bufferizable(tensor.Scatter)
class Scatter(Bufferizable[tensor.Scatter]):
    def use(self, at: int) -> Use:
        return Use(writes=True, aliases=self.op.results) if at == 1 else Use()

    def buffer_type(self, value: Value, types: BufferTypes) -> BaseMemRefType:
        return reshaped_type(types.of(self.op.dest), value.type)

    def rewrite(self, rewriter: BufferRewriter) -> None:
        op = self.op
        source, dest, coordinates = map(rewriter.buffer, op.operands)
        zero, one = build.index_values(rewriter, (0, 1))
        sizes = build.index_values(rewriter, build.sizes(rewriter, source))
        with build.loop_nest(rewriter, [build.Range(zero, size, one) for size in sizes]) as nest:
            at = nest.counters
            element = build.load(rewriter, source, at)
            build.store(rewriter, element, dest, _addressed(rewriter, coordinates, op.scatter_dims, dest, at))
        rewriter.replace_with_buffers(op, [rewriter.convert(dest, rewriter.types.of(op.result))])


# New buffers.


class _Maker(Bufferizable[OpT]):
    """Fills a new buffer, which lies in the memory space of the first operand if that is a tensor."""

    def buffer_type(self, value: Value, types: BufferTypes) -> BaseMemRefType:
        return types.new_like(value, self.op.operands[0]) if 0 in self.context.uses(self.op) else types.new(value.type)

    def size(self, rewriter: BufferRewriter, dim: int) -> Mixed:
        """One of the result's dynamic sizes."""
        assert isinstance(self.op, tensor.SizedOp)
        return self.op.sizes[dim]

    def fill(self, rewriter: BufferRewriter, buffer: Value[MemRefType]) -> Value:
        """Gives the buffer back, or a tensor if the op that fills it is filtered out."""
        raise NotImplementedError

    def rewrite(self, rewriter: BufferRewriter) -> None:
        type = rewriter.types.of(self.op.results[0]).expect(MemRefType)
        buffer = rewriter.allocate(
            type, [build.index_value(rewriter, self.size(rewriter, dim)) for dim in type.dynamic_dims]
        )
        rewriter.replace_with_buffers(self.op, [self.fill(rewriter, buffer)])

    def mapped(self, rewriter: BufferRewriter, buffer: Value, element: Callable[[list[Value]], Value]) -> Value:
        """Fills the buffer through a `linalg.map`."""
        output = rewriter.tensor(buffer, self.op.results[0].type)
        return rewriter.build_on_buffers(map_over_indices(rewriter, output, element))[0]


@bufferizable(tensor.Empty)
class Empty(_Maker[tensor.Empty]):
    def contents(self, value: Value) -> Contents:
        return "undefined"

    def fill(self, rewriter: BufferRewriter, buffer: Value[MemRefType]) -> Value:
        return buffer

    def rewrite(self, rewriter: BufferRewriter) -> None:
        if self.op.is_used:
            super().rewrite(rewriter)
        else:
            rewriter.erase(self.op)


@bufferizable(tensor.FromElements)
class FromElements(_Maker[tensor.FromElements]):
    def fill(self, rewriter: BufferRewriter, buffer: Value[MemRefType]) -> Value:
        shape = buffer.type.static_shape
        numbers = build.index_values(rewriter, range(max(shape, default=0))) if self.op.operands else []
        for element, indices in zip(self.op.operands, product(*(numbers[:size] for size in shape)), strict=True):
            rewriter.insert(memref.Store(element, buffer, indices))
        return buffer


@bufferizable(tensor.Splat)
class Splat(_Maker[tensor.Splat]):
    def fill(self, rewriter: BufferRewriter, buffer: Value[MemRefType]) -> Value:
        return self.mapped(rewriter, buffer, lambda indices: self.op.input)


@bufferizable(tensor.Generate)
class Generate(_Maker[BodyOpT]):
    def fill(self, rewriter: BufferRewriter, buffer: Value[MemRefType]) -> Value:
        return self.mapped(rewriter, buffer, lambda indices: rewriter.inline(self.op.body.block, indices)[0])


@bufferizable(tensor.Pad)
class Pad(Generate[tensor.Pad]):
    def size(self, rewriter: BufferRewriter, dim: int) -> Mixed:
        inner = build.size(rewriter, rewriter.buffer(self.op.source), dim)
        return build.add(rewriter, [inner, self.op.low[dim], self.op.high[dim]])

    def fill(self, rewriter: BufferRewriter, buffer: Value[MemRefType]) -> Value:
        op, source = self.op, rewriter.buffer(self.op.source)
        if all(map(is_speculatable, op.body.block.ops)):
            padded = rewriter.buffer(super().fill(rewriter, buffer))
            return build.insert_slice(rewriter, source, padded, Slice.of(build.sizes(rewriter, source), op.low))

        def element(indices: list[Value]) -> Value:
            """This body may run only for the padding."""
            inner = [
                rewriter(arith.SubI(at, build.index_value(rewriter, low)))
                for at, low in zip(indices, op.low, strict=True)
            ]
            return load_or(rewriter, source, inner, range(len(inner)), lambda: rewriter.inline(op.body.block, indices))

        return self.mapped(rewriter, buffer, element)


@bufferizable(tensor.Concat)
class Concat(_Maker[tensor.Concat]):
    def buffer_type(self, value: Value, types: BufferTypes) -> BaseMemRefType:
        return types.new(value.type)

    def size(self, rewriter: BufferRewriter, dim: int) -> Mixed:
        inputs = self.op.inputs
        if dim != self.op.dim:
            inputs = [min(inputs, key=lambda each: each.type.shape[dim] is None)]
        return build.add(rewriter, [build.size(rewriter, rewriter.buffer(each), dim) for each in inputs])

    def fill(self, rewriter: BufferRewriter, buffer: Value[MemRefType]) -> Value:
        along, rank = self.op.dim, buffer.type.rank
        sizes = [0 if dim == along else build.size(rewriter, buffer, dim) for dim in range(rank)]
        offsets: list[Mixed] = [0] * rank
        for source in map(rewriter.buffer, self.op.inputs):
            offsets[along] = build.add(rewriter, [offsets[along], sizes[along]])
            sizes[along] = build.size(rewriter, source, along)
            rewriter.copy(source, build.extract_slice(rewriter, buffer, Slice.of(sizes, offsets)))
        return buffer


@bufferizable(tensor.Gather)
class Gather(_Maker[tensor.Gather]):
    def size(self, rewriter: BufferRewriter, dim: int) -> Mixed:
        op, batch = self.op, self.op.indices.type.rank - 1
        if dim < batch:
            return build.size(rewriter, rewriter.buffer(op.indices), dim)
        dropped = op.gather_dims if op.result.type.rank < batch + op.source.type.rank else ()
        kept = without_dims(range(op.source.type.rank), dropped)
        return build.size(rewriter, rewriter.buffer(op.source), kept[dim - batch])

    def fill(self, rewriter: BufferRewriter, buffer: Value[MemRefType]) -> Value:
        source, coordinates = map(rewriter.buffer, self.op.operands)

        def element(at: list[Value]) -> Value:
            return rewriter(memref.Load(source, _addressed(rewriter, coordinates, self.op.gather_dims, source, at)))

        return self.mapped(rewriter, buffer, element)


@bufferizable(tensor.Bitcast)
class Bitcast(PerElement[tensor.Bitcast]):
    def compute(self, builder: Builder, elements: Sequence[Value]) -> Sequence[Value]:
        """`arith.bitcast` takes no signed or unsigned integers."""

        def signless(type: Type) -> Type:
            return IntegerType(type.width) if isinstance(type, IntegerType) else type

        def relabelled(value: Value, type: Type) -> Value:
            return value if value.type is type else builder(builtin.UnrealizedConversionCast.create([value], [type]))

        wanted = self.op.result.type.element
        bits = relabelled(elements[0], signless(elements[0].type))
        return [relabelled(builder(arith.Bitcast(bits, result=signless(wanted))), wanted)]
