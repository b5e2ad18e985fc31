"""Buffers on the heap, on the stack and in globals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects import llvm, memref
from pyopt.ir import (
    ArrayAttr,
    Attribute,
    ComplexType,
    DenseAttr,
    ElementsAttr,
    MemRefType,
    NumberType,
    Op,
    Region,
    TensorType,
    Type,
    Value,
    i8,
)
from pyopt.passes.llvm.base import (
    address_space,
    call_external,
    index_constant,
    may_have_blocks,
    member,
    natural_alignment,
    option,
    size_in_bytes,
    types_of,
)
from pyopt.passes.llvm.descriptors import ALIGNED, ALLOCATED, OFFSET, SIZES, STRIDES, Descriptor, Unranked
from pyopt.pipeline.lowering import GLOBAL_ALLOCATION
from pyopt.rewrite import Converter, Lowerings

lowerings = Lowerings()

_LEAST_ALIGNMENT = 16


class _Shape:
    """The sizes and row-major strides of a new buffer, and its number of elements, as values."""

    def __init__(self, b: Converter, type: MemRefType, dynamic: Sequence[Value] = ()) -> None:
        remaining = iter(b.all_converted(dynamic))
        self._b, self._type = b, type
        self.sizes = [next(remaining) if size is None else index_constant(b, size) for size in type.shape]
        self.strides: list[Value] = []
        self.count, known = index_constant(b, 1), 1
        for size, value in zip(type.shape[::-1], self.sizes[::-1], strict=True):
            self.strides.insert(0, self.count)
            is_first, known = known == 1, None if known is None or size is None else known * size  # type: ignore[assignment]
            self.count = (
                value if is_first else b(llvm.Mul(self.count, value)) if known is None else index_constant(b, known)
            )

    def descriptor(self, allocated: Value, aligned: Value) -> Value:
        descriptor = Descriptor(self._b, self._type)
        for at, field in ((ALLOCATED, allocated), (ALIGNED, aligned), (OFFSET, 0)):
            descriptor.set(field, at)
        for part, values in ((SIZES, self.sizes), (STRIDES, self.strides)):
            for dim, value in enumerate(values):
                descriptor.set(value, part, dim)
        return descriptor.value


def _library(b: Converter, name: str) -> str:
    return f"_mlir_memref_to_llvm_{name.removeprefix('m')}" if option(b, "use_generic_functions") else name


def in_space(b: Converter, pointer: Value, space: int | None) -> Value[Any]:
    type = llvm.PointerType(space or 0)
    return pointer if pointer.type is type else b(llvm.AddrSpaceCast(pointer, result=type))


def _rounded_up(b: Converter, number: Value, multiple: Value) -> Value[Any]:
    bumped = b(llvm.Add(number, b(llvm.Sub(multiple, index_constant(b, 1)))))
    return b(llvm.Sub(bumped, b(llvm.URem(bumped, multiple))))


@lowerings(memref.Alloc)
def allocate(op: memref.Alloc, b: Converter) -> Value | None:
    type = op.result.type
    if not type.has_identity_layout:
        return None
    shape, element, space = _Shape(b, type, op.dynamic_sizes), b.types(type.element), address_space(type)
    size = size_in_bytes(b, element, shape.count)
    if option(b, "use_aligned_alloc"):
        alignment = index_constant(b, op.alignment or max(natural_alignment(element), _LEAST_ALIGNMENT))
        pointer = call_external(b, _library(b, "aligned_alloc"), [alignment, _rounded_up(b, size, alignment)], llvm.ptr)
        pointer = in_space(b, pointer, space)
        return shape.descriptor(pointer, pointer)
    # malloc suits any number, but perhaps not a vector.
    if op.alignment is None and isinstance(type.element, NumberType):
        pointer = in_space(b, call_external(b, _library(b, "malloc"), [size], llvm.ptr), space)
        return shape.descriptor(pointer, pointer)
    alignment = index_constant(b, op.alignment) if op.alignment else size_in_bytes(b, element)
    pointer = in_space(b, call_external(b, _library(b, "malloc"), [b(llvm.Add(size, alignment))], llvm.ptr), space)
    start = b(llvm.PtrToInt(pointer, result=alignment.type))
    address = _rounded_up(b, start, alignment)
    if types_of(b).is_compact:  # LLVM then knows that it aliases no other buffer
        return shape.descriptor(pointer, b(llvm.GetElementPtr.of(pointer, i8, [b(llvm.Sub(address, start))])))
    return shape.descriptor(pointer, b(llvm.IntToPtr(address, result=pointer.type)))


@lowerings(memref.Alloca)
def allocate_on_stack(op: memref.Alloca, b: Converter) -> Value | None:
    type = op.result.type
    if not type.has_identity_layout:
        return None
    shape, pointer_type = _Shape(b, type, op.dynamic_sizes), llvm.PointerType(address_space(type) or 0)
    pointer = b(llvm.Alloca(shape.count, element=b.types(type.element), alignment=op.alignment, result=pointer_type))
    return shape.descriptor(pointer, pointer)


@lowerings(memref.Dealloc)
def free(op: memref.Dealloc, b: Converter) -> list[Value]:
    type, value = op.memref.type, b.converted(op.memref)
    fields = Descriptor(b, type, value) if isinstance(type, MemRefType) else Unranked(b, type, member(b, value, 1))
    call_external(b, _library(b, "free"), [in_space(b, fields.get(ALLOCATED), 0)])
    return []


@lowerings(memref.AllocaScope)
def scope(op: memref.AllocaScope, b: Converter) -> list[Value] | None:
    if not may_have_blocks(op):
        return None
    end, rest = op.body.blocks[-1].terminator, b.split_block()
    meeting = b.add_block(rest, b.types.flat(op.result_types)) if op.results else rest
    mark = b(llvm.intrinsic("stacksave")(result=llvm.ptr))
    b.insert(llvm.Br(target=b.move_blocks(op.body, meeting)))
    b.at(end).insert(llvm.intrinsic("stackrestore")(mark))
    b.replace(end, llvm.Br(b.all_converted(end.operands), target=meeting))
    if op.results:
        b.at_end(meeting).insert(llvm.Br(target=rest))
    return meeting.args


def _storage_type(b: Converter, type: MemRefType) -> Type:
    storage = b.types(type.element)
    for size in reversed(type.static_shape):
        storage = llvm.ArrayType(size, storage)
    return storage


def _only_element(value: DenseAttr) -> Attribute:
    element = value.type.element
    if not isinstance(element, ComplexType):
        return value.element()
    parts = value.with_type(TensorType((2,), element.element))
    return ArrayAttr((parts.element(0), parts.element(1)))


@lowerings(memref.Global)
def define_global(op: memref.Global, b: Converter) -> Op | None:
    type, value = op.type, op.initial_value
    if not type.has_identity_layout or not types_of(b).holds(type):
        return None
    storage, initializer = _storage_type(b, type), Region()
    if value is not None and not isinstance(value, ElementsAttr):
        initializer, value = Region.of([]), None
        with b.inside(initializer.block):
            b.insert(llvm.Return(b(llvm.Undef(result=storage))))
    elif isinstance(value, DenseAttr) and not type.rank:
        value = _only_element(value)
    return llvm.Global(
        sym_name=op.sym_name,
        type=storage,
        value=value,
        constant=op.constant,
        linkage="external" if op.visibility == "public" else "private",
        alignment=op.alignment,
        space=address_space(type),
        initializer=initializer,
    )


@lowerings(memref.GetGlobal)
def get_global(op: memref.GetGlobal, b: Converter) -> Value | None:
    type = op.result.type
    if not type.has_identity_layout:
        return None
    shape, pointer_type = _Shape(b, type), llvm.PointerType(address_space(type) or 0)
    size_in_bytes(b, b.types(type.element), shape.count)  # unused, but upstream's text has it
    whole = b(llvm.AddressOf(symbol=op.symbol, result=pointer_type))
    first = b(llvm.GetElementPtr.of(whole, _storage_type(b, type), [0] * (type.rank + 1)))
    return shape.descriptor(b(llvm.IntToPtr(index_constant(b, GLOBAL_ALLOCATION), result=pointer_type)), first)
