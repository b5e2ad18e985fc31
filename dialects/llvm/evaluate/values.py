"""Run-time values of the dialect's types, and the bytes that hold them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import with_bits
from pyopt.dialects import llvm
from pyopt.dialects.llvm.layout import bit_width, member_offsets, size_of, stored_size
from pyopt.execute import Array, Poison, as_array, check_shape, dtype_of, fit_array
from pyopt.integers import ceil_div
from pyopt.ir import FloatType, IntegerType, NumberType, Type, VectorType, i64


def is_aggregate(type: Type) -> bool:
    return isinstance(type, llvm.ArrayType | llvm.StructType)


def number_of(type: Type) -> NumberType:
    """The type of the numbers in a scalar or a vector."""
    bit_width(type)
    return i64 if isinstance(type.scalar, llvm.PointerType) else type.scalar.expect(NumberType)


def member_types(type: Type) -> Sequence[Type]:
    if isinstance(type, llvm.ArrayType):
        check_shape([type.count])
        return [type.element] * type.count
    return type.expect(llvm.StructType).elements


def _offsets(type: Type) -> Sequence[int]:
    if isinstance(type, llvm.ArrayType):
        return [at * size_of(type.element) for at in range(type.count)]
    return member_offsets(type.expect(llvm.StructType))[:-1]


def filled(type: Type, scalar: Any) -> Any:
    """With poison, or with 0, everywhere."""
    if is_aggregate(type):
        each = {member: filled(member, scalar) for member in set(member_types(type))}
        return tuple([each[member] for member in member_types(type)])
    number = number_of(type)
    scalar = 0.0 if isinstance(number, FloatType) and not isinstance(scalar, Poison) else scalar
    return Array.splat(scalar, type.static_shape, number) if isinstance(type, VectorType) else scalar


def members(value: Any, type: Type) -> tuple[Any, ...]:
    return filled(type, value) if isinstance(value, Poison) else value  # type: ignore[no-any-return]


def _is_plain(number: NumberType) -> bool:
    """Whether numpy holds it in just its bits."""
    return dtype_of(number).kind != "O" and 8 * dtype_of(number).itemsize == number.width


def _numbers_to_bytes(numbers: Array, number: NumberType) -> Array:
    """One after another, in as many bits as each has."""
    flat = numbers.map(lambda data: np.ascontiguousarray(data).reshape(-1))
    if _is_plain(number):
        return Array(flat.data.view(np.uint8), None if flat.marks is None else flat.marks.repeat(number.width // 8))
    count = ceil_div(flat.data.size * number.width, 8)
    whole = sum(int(item) % (1 << number.width) << at * number.width for at, item in enumerate(flat.data))
    marks = np.pad(flat.all_marks.repeat(number.width), (0, -flat.data.size * number.width % 8))
    return Array(np.frombuffer(whole.to_bytes(count, "little"), np.uint8), marks.reshape(count, 8).max(axis=1))


def _bytes_to_numbers(stored: Array, number: NumberType, count: int) -> Array:
    marks = stored.marks
    if _is_plain(number):
        data = np.ascontiguousarray(stored.data).view(dtype_of(number))
    else:
        whole = int.from_bytes(stored.data.tobytes(), "little")
        data = with_bits(np.array([whole >> at * number.width for at in range(count)], object), number)
        marks = None if marks is None else marks.repeat(8)[: count * number.width]
    return Array(data, None if marks is None or not marks.any() else marks.reshape(count, -1).max(axis=1))


def to_bytes(value: Any, type: Type) -> Array:
    """Its `stored_size`. The spare bits of a narrow integer repeat its sign, as in a memref."""
    if not is_aggregate(type):
        number = number_of(type)
        numbers = as_array(filled(type, value) if isinstance(value, Poison) else value, number)
        if type is number and not _is_plain(number):
            number = IntegerType(8 * stored_size(type))
            numbers = Array(fit_array(numbers.data, number), numbers.marks)
        return _numbers_to_bytes(numbers, number)
    data, marks = np.zeros((2, size_of(type)), np.uint8)
    for member, member_type, offset in zip(members(value, type), member_types(type), _offsets(type), strict=True):
        part = to_bytes(member, member_type)
        span = slice(offset, offset + part.data.size)
        data[span], marks[span] = part.data, part.all_marks
    return Array(data, marks if marks.any() else None)


def part_of(stored: Array, start: int, count: int) -> Array:
    span = slice(start, start + count)
    return Array(stored.data[span], None if stored.marks is None else stored.marks[span])


def from_bytes(stored: Array, type: Type) -> Any:
    if is_aggregate(type):
        pairs = zip(member_types(type), _offsets(type), strict=True)
        return tuple([from_bytes(part_of(stored, offset, stored_size(member)), member) for member, offset in pairs])
    if isinstance(type, VectorType):
        return _bytes_to_numbers(stored, number_of(type), type.static_shape[0])
    return _bytes_to_numbers(stored, number_of(type), 1).item([0])
