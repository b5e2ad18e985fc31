"""Where values lie in memory, as on a 64-bit CPU: each type has its natural alignment."""

from __future__ import annotations

from pyopt.algebra.meanings import CannotRun
from pyopt.dialects.llvm.types import ArrayType, PointerType, StructType
from pyopt.integers import ceil_div
from pyopt.ir import NumberType, Type, VectorType
from pyopt.memo import cache

_WIDEST_ALIGNMENT = 16


def bit_width(type: Type) -> int:
    """Of a number, a pointer or a vector, whose elements are packed."""
    if isinstance(type, VectorType) and not type.is_scalable:
        return type.static_shape[0] * bit_width(type.element)
    if not isinstance(type, NumberType | PointerType):
        raise CannotRun(f"cannot be run: the size of '{type}' is not known")
    return type.width if isinstance(type, NumberType) else 64


def _rounded_up(size: int, alignment: int) -> int:
    return size + -size % alignment


@cache
def alignment_of(type: Type) -> int:
    if isinstance(type, ArrayType):
        return alignment_of(type.element)
    if isinstance(type, StructType) and not type.is_opaque:
        return 1 if type.is_packed else max(map(alignment_of, type.elements), default=1)
    natural = 1 << (max(bit_width(type) - 1, 0) // 8).bit_length()
    return natural if isinstance(type, VectorType) else min(natural, _WIDEST_ALIGNMENT)


@cache
def member_offsets(type: StructType) -> list[int]:
    """In bytes; the last entry is where the last member ends."""
    offsets, end = [], 0
    for member in type.elements:
        offsets.append(end if type.is_packed else _rounded_up(end, alignment_of(member)))
        end = offsets[-1] + size_of(member)
    return [*offsets, end]


@cache
def stored_size(type: Type) -> int:
    """How many bytes a load or a store touches."""
    return size_of(type) if isinstance(type, ArrayType | StructType) else ceil_div(bit_width(type), 8)


@cache
def size_of(type: Type) -> int:
    """How many bytes lie between two in an array."""
    if isinstance(type, ArrayType):
        return type.count * size_of(type.element)
    return _rounded_up(
        member_offsets(type)[-1] if isinstance(type, StructType) else stored_size(type), alignment_of(type)
    )
