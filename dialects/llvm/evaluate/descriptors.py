"""Values of the builtin types as upstream's lowering holds them, and back: memrefs, n-D vectors, complex numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyopt.dialects import llvm
from pyopt.dialects.llvm.evaluate.constants import address_of
from pyopt.dialects.llvm.evaluate.memory import allocate, load, store
from pyopt.dialects.llvm.evaluate.values import filled, from_bytes, members, part_of, to_bytes
from pyopt.dialects.llvm.layout import size_of, stored_size
from pyopt.execute import Array, Buffer, CannotRun, Machine, MemRef, Poison, UndefinedBehaviour
from pyopt.execute.addresses import Encoding
from pyopt.execute.conventions import NO_MEANING, cast_rule, converted
from pyopt.execute.memory import extent
from pyopt.ir import (
    BaseMemRefType,
    ComplexType,
    FloatType,
    FunctionType,
    IntegerType,
    MemRefType,
    NumberType,
    Op,
    Type,
    VectorType,
    i64,
    index,
)


def storage_type(type: Type, index_type: Type = i64) -> Type:
    """What a lowering makes of a type, leaving address spaces aside."""
    if isinstance(type, MemRefType):
        return llvm.descriptor_type(type.rank, index_type)
    if isinstance(type, BaseMemRefType):
        return llvm.StructType((index_type, llvm.ptr))
    if isinstance(type, ComplexType):
        return llvm.StructType((storage_type(type.element),) * 2)
    if isinstance(type, VectorType) and not type.is_scalable:
        *outer, last = type.static_shape or (1,)
        stored: Type = VectorType((last,), storage_type(type.element, index_type))
        for count in reversed(outer):
            stored = llvm.ArrayType(count, stored)
        return stored
    if isinstance(type, NumberType) and not llvm.is_compatible(type):
        return index_type if type is index else IntegerType(type.width)
    if not llvm.is_compatible(type):
        raise CannotRun(f"cannot be run: how '{type}' is stored is not known")
    return type


def _element_encoding(op: Op, machine: Machine, element: Type) -> Encoding:
    stored = storage_type(element)

    def encode(item: Any) -> Array:
        found = to_bytes(converted(op, machine, item, element, stored), stored)
        return found.map(lambda data: np.pad(data, (0, size_of(stored) - data.size)))

    def decode(found: Array) -> Any:
        return converted(op, machine, from_bytes(part_of(found, 0, stored_size(stored)), stored), stored, element)

    return Encoding(size_of(stored), encode, decode, element)


def _index_type(type: BaseMemRefType, stored: Type) -> Type:
    """That of a descriptor, which must be one for the memref."""
    if isinstance(stored, llvm.PointerType) and isinstance(type, MemRefType):
        return i64
    fields = stored.elements if isinstance(stored, llvm.StructType) else ()
    found = next((each for each in fields if isinstance(each, IntegerType)), i64)
    plain = [llvm.ptr if isinstance(each, llvm.PointerType) else each for each in fields]
    if llvm.StructType(tuple(plain)) is not storage_type(type, found):
        raise CannotRun(NO_MEANING)
    if found is not i64 and type.element.scalar is index:
        raise CannotRun(f"cannot be run: a buffer of indices is not held as '{found}'")
    return found


def _lower_memref(op: Op, machine: Machine, view: MemRef, type: BaseMemRefType, stored: Type) -> Any:
    index_type, base = _index_type(type, stored), view.buffer.base
    if view.place:
        raise CannotRun("cannot be run: a layout that is not strided has no descriptor")
    if base.data.dtype == object and base not in machine.addresses.encodings:
        machine.addresses.encodings[base] = _element_encoding(op, machine, type.element)
    if isinstance(stored, llvm.PointerType):
        return machine.address(view.buffer)
    rank = len(view.sizes)
    fields = machine.address(base), machine.address(view.buffer), view.offset, *[view.sizes, view.strides] * bool(rank)
    if isinstance(type, MemRefType):
        return fields
    ranked = llvm.descriptor_type(rank, index_type)
    address = allocate(op, machine, size_of(ranked), "argument")
    store(machine, address, fields, ranked)
    return rank, address


def load_descriptor(machine: Machine, rank: int, address: int, index_type: Type = i64) -> Any:
    if not 0 <= rank <= 64:
        raise UndefinedBehaviour(f"has a descriptor of the rank {rank}")
    return load(machine, address, llvm.descriptor_type(rank, index_type))


def described(op: Op, machine: Machine, fields: Sequence[Any], element: Type, may_copy: bool = False) -> MemRef:
    """The view that a ranked descriptor stands for. With `may_copy`, a copy will do where memory cannot be shared."""
    _, aligned, offset, *rows = fields
    sizes, strides = [[*map(int, row)] for row in rows] or ([], [])
    buffer = machine.addresses.view(+aligned, element)
    # Objects of one type are no objects of another, such as the rows of a vector.
    held = machine.addresses.encodings.get(buffer.base) if buffer and buffer.data.dtype == object else None
    if buffer and (held is None or storage_type(held.element) is storage_type(element)):
        return MemRef(buffer, +offset, sizes, strides)
    if not may_copy:
        raise CannotRun(f"cannot be run: bytes cannot be viewed as '{element}'")
    (size, _, decode, _), (low, high) = _element_encoding(op, machine, element), extent(offset, sizes, strides)
    count = high - low + 1 if math.prod(sizes) else 0
    found = machine.addresses.read(aligned + low * size, count * size)
    items = Array.of([decode(part_of(found, at * size, size)) for at in range(count)], [count], element)
    return MemRef(Buffer(items.data, items.all_marks.copy(), "argument"), offset - low, sizes, strides)


def lift_memref(op: Op, machine: Machine, value: Any, stored: Type, type: BaseMemRefType, may_copy: bool) -> MemRef:
    index_type = _index_type(type, stored)
    if not isinstance(type, MemRefType):
        value = load_descriptor(machine, value[0], value[1], index_type)
    elif isinstance(stored, llvm.PointerType):
        layout = type.strides_and_offset()
        if layout is None or None in (*type.shape, *layout.strides, layout.offset):
            raise CannotRun("cannot be run: only a static memref can be a bare pointer")
        value = value, value, layout.offset, type.shape, layout.strides
    view = described(op, machine, value, type.element, may_copy)
    return view if may_copy else view.check_type(type)


def _parts(type: Type, stored: Type) -> tuple[Type, Type]:
    """For an n-D vector or a complex number: the type of a part before and after."""
    if isinstance(type, ComplexType) and stored is storage_type(type) and isinstance(type.element, FloatType):
        return type.element, type.element
    if isinstance(type, VectorType) and isinstance(stored, llvm.ArrayType) and type.shape[:-1][:1] == (stored.count,):
        return VectorType(type.static_shape[1:], type.element), stored.element
    raise CannotRun(NO_MEANING)


def _lower(op: Op, machine: Machine, value: Any, type: Type, stored: Type) -> Any:
    if isinstance(value, Poison):
        return filled(stored, value)
    if isinstance(type, BaseMemRefType):
        return _lower_memref(op, machine, value, type, stored)
    if isinstance(type, FunctionType) and isinstance(stored, llvm.PointerType):
        return address_of(value, machine)
    part, stored_part = _parts(type, stored)
    parts = value.rows() if isinstance(type, VectorType) else (value.real, value.imag)
    return tuple([converted(op, machine, each, part, stored_part) for each in parts])


def _lift(op: Op, machine: Machine, value: Any, stored: Type, type: Type) -> Any:
    if isinstance(type, BaseMemRefType):
        try:
            return lift_memref(op, machine, value, stored, type, may_copy=False)
        except UndefinedBehaviour as error:  # a cast is pure, so only a use of its result is an error
            return machine.poison(op, f"this cast {error.message}")
    if isinstance(type, FunctionType) and isinstance(stored, llvm.PointerType):
        return machine.addresses.find(value)[0].made_by
    part, stored_part = _parts(type, stored)
    parts = [converted(op, machine, each, stored_part, part) for each in members(value, stored)]
    if isinstance(type, VectorType):
        return Array.combine(lambda *rows: np.stack(rows), *parts)
    poisons = [each for each in parts if isinstance(each, Poison)]
    return poisons[0] if poisons else complex(*parts)


@cast_rule(llvm.StructType, llvm.ArrayType, llvm.PointerType)
def _cast(op: Op, machine: Machine, value: Any, source: Type, target: Type) -> Any:
    return (_lift if isinstance(source, llvm.LLVMType) else _lower)(op, machine, value, source, target)
