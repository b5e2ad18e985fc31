"""A memref in LLVM is a descriptor: the allocated and the aligned pointer, the offset, the sizes and the strides.

An unranked one is its rank and a pointer to such a descriptor.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from pyopt.analysis.stack import frame_entry, may_repeat
from pyopt.dialects import llvm
from pyopt.integers import ceil_div
from pyopt.ir import MemRefType, Mixed, Op, Size, Type, Value, i8
from pyopt.memo import cache
from pyopt.passes.llvm.base import address_space, call_external, index_constant, member, option, packed, types_of
from pyopt.rewrite import Converter

ALLOCATED, ALIGNED, OFFSET, SIZES, STRIDES = range(5)
POINTER_BYTES = 8


def field_positions(type: Type) -> list[tuple[int, ...]]:
    """Where each scalar of a memref's descriptor lies, in the order in which a function takes them."""
    if not isinstance(type, MemRefType):
        return [(0,), (1,)]
    return [
        (ALLOCATED,),
        (ALIGNED,),
        (OFFSET,),
        *((part, dim) for part in (SIZES, STRIDES) for dim in range(type.rank)),
    ]


def from_fields(b: Converter, type: Type, fields: Sequence[Value]) -> Value[Any]:
    """The descriptor of a memref type from its scalars. Each size goes in just before its stride, as upstream."""
    whole = b(llvm.Poison(result=b.types(type)))
    pairs = sorted(zip(field_positions(type), fields, strict=True), key=lambda pair: (pair[0][1:], pair[0][0]))
    for position, field in pairs:
        whole = b(llvm.InsertValue(whole, field, position=position))
    return whole


def field_of(b: Converter, descriptor: Value, position: tuple[int, ...]) -> Value[Any]:
    """One of `field_positions`. A compact conversion takes the value that was put there, where it can see that."""
    while types_of(b).is_compact and isinstance(insert := descriptor.op, llvm.InsertValue):
        if (place := insert.position) == position:
            return insert.value
        if place[0] == position[0] and len(place) != len(position):
            break
        descriptor = insert.container
    return member(b, descriptor, *position)


@cache
def _row_type(element: Type, strides: tuple[Size, ...]) -> Type | None:
    """Nested arrays in which LLVM's own indexing has these strides, if there are any."""
    for inner, outer in pairwise(reversed(strides)):
        if not inner or not outer or outer < inner or outer % inner:
            return None
        element = llvm.ArrayType(outer // inner, element)
    return element if strides[-1:] == (1,) else None


class Descriptor:
    """Reads and replaces the fields of a ranked memref's descriptor, which is `value`."""

    def __init__(self, b: Converter, type: MemRefType, value: Value | None = None) -> None:
        self._b, self.type = b, type
        self.value = value or b(llvm.Poison(result=b.types(type)))
        self.element = b.types(type.element)
        layout = type.strides_and_offset()
        assert layout is not None
        self.layout = layout

    @staticmethod
    def of(b: Converter, memref: Value) -> Descriptor:
        return Descriptor(b, memref.type.expect(MemRefType), b.converted(memref))

    def get(self, *position: int) -> Value[Any]:
        return field_of(self._b, self.value, position)

    def known(self, static: Size, *position: int) -> Value[Any]:
        """As `get`, but a constant if the type states the field as `static`."""
        return self.get(*position) if static is None else index_constant(self._b, static)

    def set(self, value: Mixed, *position: int) -> None:
        field = index_constant(self._b, value) if isinstance(value, int) else value
        self.value = self._b(llvm.InsertValue(self.value, field, position=position))

    def first_element(self) -> Value[Any]:
        aligned, offset = self.get(ALIGNED), self.layout.offset
        return (
            aligned
            if offset == 0
            else self._b(llvm.GetElementPtr.of(aligned, self.element, [self.known(offset, OFFSET)]))
        )

    def address(self, indices: Sequence[Value], in_bounds: bool = False) -> Value[Any]:
        """Of an element, by converted indices. `in_bounds` promises LLVM that it is one of the buffer's."""
        b, strides = self._b, self.layout.strides
        may_go_back = option(b, "negative_strides")
        goes_forward = all(not may_go_back if stride is None else stride >= 0 for stride in strides)
        overflow = ["nsw", *["nuw"] * goes_forward] if in_bounds else []
        no_wrap = ["inbounds", *["nuw"] * goes_forward] if in_bounds else []
        base, total = self.first_element(), None
        if types_of(b).is_compact and (row := _row_type(self.element, tuple(strides))):
            return b(llvm.GetElementPtr.of(base, row, indices, no_wrap=no_wrap))
        for dim, (index, stride) in enumerate(zip(indices, strides, strict=True)):
            step = index if stride == 1 else b(llvm.Mul(index, self.known(stride, STRIDES, dim), overflow=overflow))
            total = step if total is None else b(llvm.Add(total, step, overflow=overflow))
        return base if total is None else b(llvm.GetElementPtr.of(base, self.element, [total], no_wrap=no_wrap))


def stack_slot(b: Converter, type: Type, reused_by: Op | None = None) -> Value[Any]:
    """Room for one value. All the runs of the op `reused_by` share it, so that a loop takes no more on each trip."""
    with b.excursion():
        if reused_by and may_repeat(reused_by) and (entry := frame_entry(reused_by)) is not None:
            b.at_start(entry)
        return b(llvm.Alloca(index_constant(b, 1), element=type, result=llvm.ptr))


def on_stack(b: Converter, value: Value, reused_by: Op | None = None) -> Value[Any]:
    """A pointer to a copy of the value."""
    place = stack_slot(b, value.type, reused_by)
    b.insert(llvm.Store(value, place))
    return place


class Unranked:
    """Reads and writes the descriptor that an unranked memref points to."""

    def __init__(self, b: Converter, type: Any, pointer: Value) -> None:
        self._b, self.pointer, self._index = b, pointer, types_of(b).index
        self.pointer_type = llvm.PointerType(address_space(type) or 0)

    def pointer_field(self, at: int) -> Value[Any]:
        """The address of the allocated or the aligned pointer, or of the offset."""
        return self._b(llvm.GetElementPtr.of(self.pointer, self.pointer_type, [at])) if at else self.pointer

    def get(self, at: int) -> Value[Any]:
        return self._b(llvm.Load(self.pointer_field(at), result=self._index if at == OFFSET else self.pointer_type))

    def set(self, value: Value, at: int) -> None:
        self._b.insert(llvm.Store(value, self.pointer_field(at)))

    def sizes(self) -> Value[Any]:
        """The address of the first size. The strides follow the last."""
        header = llvm.StructType((self.pointer_type, self.pointer_type, self._index, self._index))
        return self._b(llvm.GetElementPtr.of(self.pointer, header, [0, SIZES]))


def descriptor_bytes(b: Converter, unranked: Value) -> Value[Any]:
    """The size of the descriptor that an unranked one points to."""
    one, two, index_size = (index_constant(b, each) for each in (1, 2, ceil_div(types_of(b).index.width, 8)))
    pointers = b(llvm.Mul(two, index_constant(b, POINTER_BYTES)))
    numbers = b(llvm.Add(b(llvm.Mul(two, member(b, unranked, 0))), one))
    return b(llvm.Add(pointers, b(llvm.Mul(numbers, index_size))))


def with_moved_descriptor(b: Converter, unranked: Value, to_heap: bool) -> Value[Any]:
    """What crosses a return is on the heap: the callee copies it there, and the caller back to its stack."""
    size = descriptor_bytes(b, unranked)
    place = (
        call_external(b, "malloc", [size], llvm.ptr) if to_heap else b(llvm.Alloca(size, element=i8, result=llvm.ptr))
    )
    source = member(b, unranked, 1)
    b.insert(llvm.intrinsic("memcpy")(place, source, size, is_volatile=False))
    if not to_heap:
        call_external(b, "free", [source])
    empty = b(llvm.Poison(result=unranked.type))
    ranked = b(llvm.InsertValue(empty, member(b, unranked, 0), position=[0]))
    return b(llvm.InsertValue(ranked, place, position=[1]))


def new_unranked(b: Converter, type: Type, rank: Value) -> tuple[Value, Unranked, Value]:
    """An unranked memref, the descriptor on the stack that it points to, which is yet to be filled, and its bytes."""
    partial = packed(b, [rank], b.types(type))
    size = descriptor_bytes(b, partial)
    place = b(llvm.Alloca(size, element=i8, result=llvm.ptr))
    return b(llvm.InsertValue(partial, place, position=[1])), Unranked(b, type, place), size
