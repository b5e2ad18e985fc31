"""Vector ops on constants and on poison."""

from __future__ import annotations

from collections.abc import Iterable

from pyopt.dialects import vector
from pyopt.dialects.ub import POISON
from pyopt.dialects.vector.canonicalize.facts import box_elements, dense_of, is_poison, linearize, static_position
from pyopt.ir import (
    DenseAttr,
    FloatAttr,
    IntegerAttr,
    IntegerType,
    Op,
    Type,
    Value,
    VectorType,
    constant_int,
    constant_of,
    f16,
    f32,
    uniform_number,
)
from pyopt.ir.builtin.elements import storage_size
from pyopt.rewrite import Folded, fold

# A constant of more elements is not copied to change a part of it, unless the original then dies.
_LARGEST_COPIED = 256
# Nor is a splat of more elements ever written out.
_LARGEST_EXPANDED = 1 << 16


def _constant(type: Type, elements: list[IntegerAttr | FloatAttr]) -> Folded:
    """From all the elements, or from one for a splat."""
    return DenseAttr.of_attrs(type, elements) if isinstance(type, VectorType) else elements[0]


def _bytes_of(value: Value) -> bytes | None:
    """Those of all the elements of a constant."""
    constant = constant_of(value)
    if isinstance(constant, IntegerAttr | FloatAttr):
        constant = DenseAttr.of_attrs(VectorType((), constant.type), [constant])
    if not isinstance(constant, DenseAttr):
        return None
    return constant.data * constant.type.element_count if constant.is_splat else constant.data


@fold(vector.Extract, vector.Insert)
def fold_constant_position(op: vector.Extract | vector.Insert) -> Folded:
    """An index that is a constant in range goes into the position itself; index -1 gives poison."""
    whole = op.source if isinstance(op, vector.Extract) else op.dest
    position = [
        number if (number := constant_int(entry)) is not None and vector.POISON_INDEX <= number < size else entry
        for entry, size in zip(op.position, whole.type.shape, strict=False)
    ]
    if vector.POISON_INDEX in position:
        return POISON
    changed = position != op.position
    if changed:
        op.position = position
    return changed


@fold(vector.Broadcast, vector.Extract, vector.ExtractStridedSlice, vector.ShapeCast, vector.Transpose)
def fold_uniform_source(op: Op) -> Folded:
    """Any choice among the elements of a splat is that splat, and among those of poison, poison."""
    source = op.operands[0]
    if (number := uniform_number(constant_of(source))) is not None:
        return _constant(op.results[0].type, [number])
    return POISON if is_poison(source) else None


@fold(vector.ShapeCast)
def fold_reshaped_constant(op: vector.ShapeCast) -> Folded:
    source = dense_of(op.source)
    return source and source.with_type(op.result.type)


@fold(vector.Extract)
def fold_part_of_constant(op: vector.Extract) -> Folded:
    source, position, type = dense_of(op.source), static_position(op), op.result.type
    if source is None or position is None:
        return None
    first, count = linearize(position, op.source.type.shape), type.element_count if isinstance(type, VectorType) else 1
    return _constant(type, [source.element(first + at) for at in range(count)])


@fold(vector.ExtractStridedSlice)
def fold_slice_of_constant(op: vector.ExtractStridedSlice) -> Folded:
    source, type = dense_of(op.source), op.result.type
    return source and DenseAttr.of_attrs(
        type, map(source.element, box_elements(op.source.type.shape, op.all_offsets, type.shape))
    )


def _overwritten(dest: Value[VectorType], value: Value, places: Iterable[int]) -> Folded:
    old, new, size = _bytes_of(dest), _bytes_of(value), storage_size(dest.type.element)
    if old is None or new is None:
        return None
    data = bytearray(old)
    for start, place in zip(range(0, len(new), size or 1), places, strict=False):
        data[place * size : (place + 1) * size] = new[start : start + size]
    return DenseAttr(dest.type, bytes(data))


def _is_worth_copying(op: vector.Insert | vector.InsertStridedSlice) -> bool:
    limit = _LARGEST_EXPANDED if op.dest.has_one_use else _LARGEST_COPIED
    are_constants = dense_of(op.dest) is not None and constant_of(op.value) is not None
    return are_constants and not op.dest.type.is_scalable and op.dest.type.element_count <= limit


@fold(vector.Insert)
def fold_insert_into_constant(op: vector.Insert) -> Folded:
    position, dest = static_position(op), op.dest.type
    if position is None or not _is_worth_copying(op):
        return None
    return _overwritten(op.dest, op.value, range(linearize(position, dest.shape), dest.element_count))


@fold(vector.InsertStridedSlice)
def fold_slice_into_constant(op: vector.InsertStridedSlice) -> Folded:
    if not _is_worth_copying(op):
        return None
    return _overwritten(op.dest, op.value, box_elements(op.dest.type.shape, op.offsets, op.box.shape))


@fold(vector.FromElements)
def fold_constant_elements(op: vector.FromElements) -> Folded:
    numbers = [each for each in map(constant_of, op.operands) if isinstance(each, IntegerAttr | FloatAttr)]
    return DenseAttr.of_attrs(op.result.type, numbers) if len(numbers) == len(op.operands) else None


@fold(vector.Shuffle)
def fold_shuffled_constants(op: vector.Shuffle) -> Folded:
    """A lane that would be poison may hold anything, and gets the first element of the first constant."""
    sources = [dense_of(operand) for operand in op.operands]
    if not all(source or is_poison(operand) for source, operand in zip(sources, op.operands, strict=True)):
        return None
    filler = sources[0] or sources[1]
    if filler is None:
        return POISON
    if op.v1.type.rank != 1:
        return None

    def picked(number: int) -> IntegerAttr | FloatAttr:
        is_second = number >= op.row_counts[0]
        source = None if number == vector.POISON_INDEX else sources[is_second]
        return source.element(number - is_second * op.row_counts[0]) if source else filler.element()

    return DenseAttr.of_attrs(op.result.type, map(picked, op.mask))


@fold(vector.Bitcast)
def fold_widened_splat(op: vector.Bitcast) -> Folded:
    """Wider elements made of a splat's are a splat of its repeated bits."""
    number, result = uniform_number(constant_of(op.source)), op.result.type
    wide = result.element
    if isinstance(number, FloatAttr) and number.type is f16 and wide is f32:
        return DenseAttr.of_attrs(result, [FloatAttr(number.bits * 0x10001, f32)])
    if not isinstance(number, IntegerAttr) or not isinstance(wide, IntegerType) or not number.type.width:
        return None
    shifts = range(0, wide.width, number.type.width)
    return None if wide.width % shifts.step else DenseAttr.of(result, [sum(number.unsigned << at for at in shifts)])
