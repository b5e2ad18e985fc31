"""The ops that read a descriptor, or make one for the same buffer."""

from __future__ import annotations

from typing import Any

from pyopt.dialects import arith, llvm, memref
from pyopt.ir import (
    CallLike,
    IntegerType,
    MemRefType,
    Mixed,
    Op,
    Terminator,
    UnrankedMemRefType,
    Value,
    constant_int,
    i8,
    index,
)
from pyopt.ir.interfaces.traits import ConversionCast
from pyopt.passes.llvm.base import address_space, index_constant, may_have_blocks, member, packed, types_of
from pyopt.passes.llvm.descriptors import (
    ALIGNED,
    ALLOCATED,
    OFFSET,
    POINTER_BYTES,
    SIZES,
    STRIDES,
    Descriptor,
    Unranked,
    field_positions,
    from_fields,
    new_unranked,
    on_stack,
    stack_slot,
)
from pyopt.passes.llvm.memrefs.allocation import in_space, lowerings
from pyopt.rewrite import Converter


def _pointers(b: Converter, source: Value) -> list[Value]:
    """The allocated and the aligned one."""
    descriptor = b.converted(source)
    if isinstance(source.type, MemRefType):
        return [member(b, descriptor, at) for at in (ALLOCATED, ALIGNED)]
    inner = Unranked(b, source.type, member(b, descriptor, 1))
    return [inner.get(at) for at in (ALLOCATED, ALIGNED)]


@lowerings(memref.Dim)
def dim(op: memref.Dim, b: Converter) -> Value[Any]:
    type, descriptor, which = op.source.type, b.converted(op.source), constant_int(op.dimension)
    index_type = types_of(b).index
    if not isinstance(type, MemRefType):
        header = b.types(MemRefType((), type.element, None, type.memory_space))
        offset = b(llvm.GetElementPtr.of(member(b, descriptor, 1), header, [0, OFFSET]))
        position = b(llvm.Add(index_constant(b, 1), b.converted(op.dimension)))
        return b(llvm.Load(b(llvm.GetElementPtr.of(offset, index_type, [position])), result=index_type))
    if which is not None and 0 <= which < type.rank:
        return Descriptor.of(b, op.source).known(type.shape[which], SIZES, which)
    # An array can be indexed by a value only in memory.
    sizes_type = llvm.ArrayType(type.rank, index_type)
    place = stack_slot(b, sizes_type, reused_by=op)
    if type.rank:
        b.insert(llvm.Store(member(b, descriptor, SIZES), place))
    return b(llvm.Load(b(llvm.GetElementPtr.of(place, sizes_type, [0, b.converted(op.dimension)])), result=index_type))


@lowerings(memref.Rank)
def rank(op: memref.Rank, b: Converter) -> Value:
    type = op.memref.type
    return index_constant(b, type.rank) if isinstance(type, MemRefType) else member(b, b.converted(op.memref), 0)


@lowerings(memref.ExtractAlignedPointerAsIndex)
def address(op: memref.ExtractAlignedPointerAsIndex, b: Converter) -> Op:
    is_ranked = isinstance(op.source.type, MemRefType)
    pointer = member(b, b.converted(op.source), ALIGNED) if is_ranked else _pointers(b, op.source)[1]
    return llvm.PtrToInt(pointer, result=types_of(b).index)


@lowerings(memref.ExtractStridedMetadata)
def metadata(op: memref.ExtractStridedMetadata, b: Converter) -> list[Value]:
    source = Descriptor.of(b, op.source)
    stated = zip(op.results[1:], (source.layout.offset, *source.type.shape, *source.layout.strides), strict=True)
    constants = [
        None if number is None or not result.users else b(arith.Constant.of(number, index)) for result, number in stated
    ]
    pointers = _pointers(b, op.source)
    base = Descriptor(b, op.base_buffer.type.expect(MemRefType))
    for at, field in enumerate([*pointers, 0]):
        base.set(field, at)  # type: ignore[arg-type]
    fields = [source.get(*position) for position in field_positions(source.type)[OFFSET:]]
    return [base.value, *(constant or field for constant, field in zip(constants, fields, strict=True))]


def _may_keep(user: Op) -> bool:
    """Whether an unranked operand may still be reached when the op that made it has run again."""
    passes_on = any(isinstance(type, UnrankedMemRefType) for type in user.result_types) and not isinstance(
        user, CallLike
    )
    return passes_on or isinstance(user, Terminator | memref.Store | ConversionCast) or not user.is_registered


@lowerings(memref.Cast)
def cast(op: memref.Cast, b: Converter) -> Value | None:
    old, new, descriptor = op.source.type, op.result.type, b.converted(op.source)
    if isinstance(old, MemRefType) == isinstance(new, MemRefType):
        return descriptor
    if not isinstance(old, MemRefType):
        return b(llvm.Load(member(b, descriptor, 1), result=b.types(new)))
    pointer = on_stack(b, descriptor, reused_by=None if any(map(_may_keep, op.result.users)) else op)
    return packed(b, [index_constant(b, old.rank), pointer])


@lowerings(memref.MemorySpaceCast)
def cast_space(op: memref.MemorySpaceCast, b: Converter) -> Value:
    type, source = op.result.type, b.converted(op.source)

    def moved(pointers: list[Value]) -> list[Value]:
        return [in_space(b, each, address_space(type)) for each in pointers]

    if isinstance(type, MemRefType):
        fields = [member(b, source, *position) for position in field_positions(type)]
        return from_fields(b, type, [*moved(fields[:OFFSET]), *fields[OFFSET:]])
    rank, old = member(b, source, 0), Unranked(b, op.source.type, member(b, source, 1))
    result, new, size = new_unranked(b, type, rank)
    for at, pointer in enumerate(moved([old.get(ALLOCATED), old.get(ALIGNED)])):
        new.set(pointer, at)
    start, end = old.pointer_field(OFFSET), new.pointer_field(OFFSET)
    numbers = b(llvm.Sub(size, index_constant(b, 2 * POINTER_BYTES)))
    b.insert(llvm.intrinsic("memcpy")(end, start, numbers, is_volatile=False))
    return result


def _view_of(b: Converter, op: Op) -> Descriptor:
    """A descriptor of the result's type, so far with only the pointers of the first operand."""
    view = Descriptor(b, op.result.type.expect(MemRefType))
    for at, pointer in enumerate(_pointers(b, op.operands[0])):
        view.set(pointer, at)
    return view


@lowerings(memref.ReinterpretCast)
def reinterpret(op: memref.ReinterpretCast, b: Converter) -> Value:
    def converted(entry: Mixed) -> Mixed:
        return entry if isinstance(entry, int) else b.converted(entry)

    view = _view_of(b, op)
    view.set(converted(op.offset), OFFSET)
    for at, (size, stride) in enumerate(zip(op.sizes, op.strides, strict=True)):
        view.set(converted(size), SIZES, at)
        view.set(converted(stride), STRIDES, at)
    return view.value


@lowerings(memref.Transpose)
def transpose(op: memref.Transpose, b: Converter) -> Value:
    source = Descriptor.of(b, op.source)
    if op.permutation.is_identity:
        return source.value
    view = Descriptor(b, op.result.type)
    for at in (ALLOCATED, ALIGNED, OFFSET):
        view.set(source.get(at), at)
    for at, old in enumerate(op.source_dims):
        view.set(source.get(SIZES, old), SIZES, at)
        view.set(source.get(STRIDES, old), STRIDES, at)
    return view.value


@lowerings(memref.View)
def view_bytes(op: memref.View, b: Converter) -> Value:
    source, shift, *dynamic = b.all_converted(op.operands)
    type = op.result.type
    view, strides = Descriptor(b, type), type.strides_and_offset().strides  # type: ignore[union-attr]
    view.set(member(b, source, ALLOCATED), ALLOCATED)
    view.set(b(llvm.GetElementPtr.of(member(b, source, ALIGNED), i8, [shift])), ALIGNED)
    view.set(0, OFFSET)
    inner: list[Value] = []
    for at, known in reversed([*enumerate(type.shape)]):
        size = dynamic.pop() if known is None else index_constant(b, known)
        view.set(size, SIZES, at)
        stride = b(llvm.Mul(*inner)) if strides[at] is None else index_constant(b, strides[at] or 0)
        view.set(stride, STRIDES, at)
        inner = [stride, size]
    return view.value


def _load_size(b: Converter, op: memref.Reshape, address: Value) -> Value[Any]:
    """An element of the shape, as an index."""
    size, index_type = b(llvm.Load(address, result=b.types(op.shape.type.element))), types_of(b).index
    if size.type is index_type:
        return size
    resize = llvm.Trunc if size.type.expect(IntegerType).width > index_type.width else llvm.SExt
    return b(resize(size, result=index_type))


@lowerings(memref.Reshape)
def reshape(op: memref.Reshape, b: Converter) -> Value | None:
    type = op.result.type
    if not isinstance(type, MemRefType):
        return _reshape_to_any_rank(op, b) if may_have_blocks(op) else None
    view, shape, stride = _view_of(b, op), Descriptor.of(b, op.shape), None
    view.set(0, OFFSET)
    for at, known in reversed([*enumerate(type.shape)]):
        if (static := view.layout.strides[at]) is not None:
            stride = index_constant(b, static)
        if known is None:
            size = _load_size(b, op, shape.address([index_constant(b, at)], in_bounds=True))
        else:
            size = index_constant(b, known)
        assert stride is not None
        view.set(size, SIZES, at)
        view.set(stride, STRIDES, at)
        stride = b(llvm.Mul(stride, size))
    return view.value


def _reshape_to_any_rank(op: memref.Reshape, b: Converter) -> Value:
    """A loop writes the sizes and strides, from the last dimension to the first."""
    source, shape, index_type = b.converted(op.source), Descriptor.of(b, op.shape), types_of(b).index
    rank = shape.get(SIZES, 0)
    result, view, _ = new_unranked(b, op.result.type, rank)
    if isinstance(op.source.type, MemRefType):
        fields = [member(b, source, at) for at in (ALLOCATED, ALIGNED, OFFSET)]
    else:
        fields = [*map(Unranked(b, op.source.type, member(b, source, 1)).get, (ALLOCATED, ALIGNED, OFFSET))]
    for at, field in enumerate(fields):
        view.set(field, at)
    sizes = view.sizes()
    strides = b(llvm.GetElementPtr.of(sizes, index_type, [rank]))
    row, one = shape.get(ALIGNED) if shape.type.has_identity_layout else None, index_constant(b, 1)
    last, rest = b(llvm.Sub(rank, one)), b.split_block()
    test, trip = b.add_block(rest, [index_type] * 2), b.add_block(rest, [])
    b.insert(llvm.Br([last, one], target=test))
    dim, stride = test.args
    b.at_end(test)
    goes_on = b(llvm.ICmp(dim, index_constant(b, 0), predicate="sge"))
    b.insert(llvm.CondBr(goes_on, true_target=trip, false_target=rest))
    b.at_end(trip)
    size = _load_size(b, op, b(llvm.GetElementPtr.of(row, shape.element, [dim])) if row else shape.address([dim]))
    for value, array in ((size, sizes), (stride, strides)):
        b.insert(llvm.Store(value, b(llvm.GetElementPtr.of(array, index_type, [dim]))))
    outer_stride = b(llvm.Mul(stride, size))
    b.insert(llvm.Br([b(llvm.Sub(dim, one)), outer_stride], target=test))
    return result
