"""What the rules ask about vectors and positions."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import dropwhile, product

from pyopt.analysis import LONGEST_SEARCH
from pyopt.dialects import vector
from pyopt.dialects.ub import POISON
from pyopt.dialects.vector import UNIT_DIM, Dim, dims_of
from pyopt.ir import DenseAttr, Mixed, Type, Value, VectorType, constant_int, constant_of


def slice_inserts(value: Value) -> Iterator[vector.InsertStridedSlice]:
    """The chain of insert_strided_slice ops that made `value`, from the latest back."""
    for _ in range(LONGEST_SEARCH):
        if not isinstance(value.op, vector.InsertStridedSlice):
            return
        yield value.op
        value = value.op.dest


def is_poison(value: Value) -> bool:
    return constant_of(value) is POISON


def dense_of(value: Value) -> DenseAttr | None:
    constant = constant_of(value)
    return constant if isinstance(constant, DenseAttr) else None


def uniform_mask(mask: Value) -> bool | None:
    """The value that every lane of a mask is known to have."""
    if (constant := constant_int(mask)) is not None:
        return bool(constant)
    sizes, type = known_mask_sizes(mask), mask.type.expect(VectorType)
    if any(size is not None and size <= 0 for size in sizes):
        return False
    return True if type.rank and not type.is_scalable and sizes == [*type.shape] else None


def mask_sizes(mask: Value) -> Sequence[Mixed]:
    """The sizes of the box in which a mask is true; empty if it is not known to be one."""
    return mask.op.sizes if isinstance(mask.op, vector.ConstantMask | vector.CreateMask) else ()


def known_mask_sizes(mask: Value) -> list[int | None]:
    return [constant_int(size) for size in mask_sizes(mask)]


def significant_dims(type: Type) -> list[Dim]:
    """Without the leading dimensions of size 1."""
    return list(dropwhile(UNIT_DIM.__eq__, dims_of(type)))


def broadcast_source(value: Value) -> Value | None:
    """What `value` is a broadcast of. A shape cast that only adds leading dimensions of size 1 is one too."""
    op = value.op
    if isinstance(op, vector.ShapeCast):
        source, result = op.source.type, op.result.type
        only_prepends = source.rank <= result.rank and significant_dims(source) == significant_dims(result)
        return op.source if only_prepends else None
    return op.source if isinstance(op, vector.Broadcast) else None


def splat_source(value: Value) -> Value | None:
    """The scalar that is in every lane."""
    source = broadcast_source(value)
    return None if source is None or isinstance(source.type, VectorType) else source


def same_size(first: Type, second: Type) -> bool:
    """Whether the two are vectors that a shape cast could convert between."""
    if not isinstance(first, VectorType) or not isinstance(second, VectorType):
        return False
    return (first.element_count, sum(first.scalable)) == (second.element_count, sum(second.scalable))


def static_position(op: vector.Extract | vector.Insert) -> list[int] | None:
    """The position, if it is all numbers, none is poison, and the part has the type that the position implies."""
    whole, part = (op.source, op.result) if isinstance(op, vector.Extract) else (op.dest, op.value)
    position = [entry for entry in op.position if isinstance(entry, int) and entry >= 0]
    return position if len(position) == len(op.position) and is_part(part.type, whole.type, len(position)) else None


def is_part(part: Type, whole: Type, depth: int) -> bool:
    """Whether a position of `depth` indices in `whole` names a `part`."""
    return isinstance(whole, VectorType) and 0 <= depth <= whole.rank and vector.part_type(whole, depth) is part


def linearize(position: Sequence[int], shape: Sequence[int]) -> int:
    """The row-major number of the first element at a position, which may be shorter than the shape."""
    return sum(entry * math.prod(shape[at + 1 :]) for at, entry in enumerate(position))


def delinearize(number: int, shape: Sequence[int]) -> list[int]:
    return [number // math.prod(shape[at + 1 :]) % size for at, size in enumerate(shape)]


def box_elements(shape: Sequence[int], offsets: Sequence[int], sizes: Sequence[int]) -> list[int]:
    """The row-major numbers of the elements in a box."""
    steps = [math.prod(shape[at + 1 :]) for at in range(len(shape))]
    spans = zip(offsets, sizes, steps, strict=True)
    return list(map(sum, product(*(range(first * step, (first + size) * step, step) for first, size, step in spans))))
