"""The ops that only move elements, which may be poison."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data, bits_of, with_bits
from pyopt.dialects import vector
from pyopt.execute import Array, CannotRun, Machine, UndefinedBehaviour, as_array, check_shape, dtype_of, evaluate
from pyopt.execute.rules import in_lanes, moves_elements
from pyopt.ir import Attribute, DenseArrayAttr, NumberType, Op, Type, VectorType
from pyopt.memo import cache


def as_value(array: Array, type: Type) -> Any:
    """The elements in the shape of a vector type; for a scalar type, the only one."""
    if isinstance(type, VectorType):
        return array.map(lambda data: data.reshape(type.shape))
    return array.items()[0]


def poison_vector(op: Op, machine: Machine, type: Type, why: str) -> Array:
    shape = type.shape if isinstance(type, VectorType) else ()
    return Array.splat(machine.poison(op, f"this gave poison: {why}"), shape, type.scalar)


@evaluate(vector.Broadcast)
@moves_elements
def _broadcast(op: vector.Broadcast, machine: Machine, source: Any) -> Array:
    type = op.results[0].type.expect(VectorType)
    if not isinstance(source, Array):
        return Array.splat(source, type.shape, type.element)
    check_shape(type.shape)
    return source.map(partial(np.broadcast_to, shape=type.shape))


@evaluate(vector.Step)
def _step(op: vector.Step, machine: Machine) -> Array:
    check_shape(op.result.type.shape)
    return Array(np.arange(op.result.type.element_count, dtype=np.int64))


@evaluate(vector.Vscale)
def _vscale(op: vector.Vscale, machine: Machine) -> int:
    raise CannotRun("cannot be run: the length of a scalable vector depends on the hardware")


@evaluate(vector.FromElements)
@moves_elements
def _from_elements(op: vector.FromElements, machine: Machine, elements: list[Any]) -> Array:
    return Array.of(elements, op.result.type.shape, op.result.type.element)


@evaluate(vector.ToElements)
@moves_elements
def _to_elements(op: vector.ToElements, machine: Machine, source: Array) -> list[Any]:
    return source.items()


@cache
def _picks(mask: Attribute) -> tuple[Data, Data | None]:
    """The mask as an array, and where it asks for poison, if anywhere."""
    picks = np.array(mask.expect(DenseArrayAttr).values)
    return picks, picks == vector.POISON_INDEX if vector.POISON_INDEX in picks else None


@evaluate(vector.Shuffle)
@moves_elements
def _shuffle(op: vector.Shuffle, machine: Machine, first: Array, second: Array) -> Array:
    (picks, is_poison), join = _picks(op.attrs["mask"]), np.concatenate if first.data.ndim else np.stack
    picked = Array.combine(lambda *both: join(both)[picks], first, second)
    if is_poison is None:
        return picked
    return picked.updated(is_poison, poison_vector(op, machine, op.result.type.element, "the shuffle index is -1"))


@evaluate(vector.Interleave)
@moves_elements
def _interleave(op: vector.Interleave, machine: Machine, lhs: Array, rhs: Array) -> Array:
    return Array.combine(lambda *halves: np.stack(halves, axis=-1).reshape(op.result.type.shape), lhs, rhs)


@evaluate(vector.Deinterleave)
@moves_elements
def _deinterleave(op: vector.Deinterleave, machine: Machine, source: Array) -> Sequence[Array]:
    return source.map(lambda data: data[..., ::2]), source.map(lambda data: data[..., 1::2])


@evaluate(vector.ShapeCast)
@moves_elements
def _shape_cast(op: vector.ShapeCast, machine: Machine, source: Array) -> Any:
    return as_value(source, op.result.type)


@evaluate(vector.Transpose)
@moves_elements
def _transpose(op: vector.Transpose, machine: Machine, source: Array) -> Array:
    return source.map(lambda data: data.transpose(op.permutation))


def _is_inside(position: Sequence[int], whole: Array) -> bool:
    return all(0 <= at < size for at, size in zip(position, whole.shape, strict=False))


def _out_of_range(op: Op, machine: Machine) -> Any:
    type = op.results[0].type
    return as_value(poison_vector(op, machine, type, "the position is out of range"), type)


@evaluate(vector.Extract)
@moves_elements
def _extract(op: vector.Extract, machine: Machine, source: Array, position: list[int]) -> Any:
    if not _is_inside(position, source):
        return _out_of_range(op, machine)
    place: Any = (*position, ...)
    return as_value(source.map(lambda data: data[place]), op.result.type)


@evaluate(vector.Insert)
@moves_elements
def _insert(op: vector.Insert, machine: Machine, value: Any, dest: Array, position: list[int]) -> Any:
    if not _is_inside(position, dest):
        return _out_of_range(op, machine)
    part = as_array(value, op.dest.type.element)
    if part.shape != dest.shape[len(position) :]:
        raise UndefinedBehaviour(f"puts a '{op.value.type}' where a '{op.dest.type}' has a part of another shape")
    return dest.updated((*position, ...), part)


def _box(offsets: Sequence[int], sizes: Sequence[int]) -> tuple[slice, ...]:
    return tuple([slice(offset, offset + size) for offset, size in zip(offsets, sizes, strict=True)])


@evaluate(vector.ExtractStridedSlice)
@moves_elements
def _extract_slice(op: vector.ExtractStridedSlice, machine: Machine, source: Array) -> Array:
    box = _box(op.offsets, op.sizes)
    return source.map(lambda data: data[box])


@evaluate(vector.InsertStridedSlice)
@moves_elements
def _insert_slice(op: vector.InsertStridedSlice, machine: Machine, value: Array, dest: Array) -> Array:
    return dest.updated(_box(op.offsets, op.box.shape), value)


def _regrouped_bits(row: Data, old: NumberType, new: NumberType) -> Data:
    """A flat array of `old` elements as one of `new` elements, least significant bits first."""
    dtypes = row.dtype, dtype_of(new)
    if object not in dtypes and [old.width, new.width] == [8 * dtype.itemsize for dtype in dtypes]:
        return np.ascontiguousarray(row).view(dtypes[1])
    word = object if max(old.width, new.width) > 64 else np.uint64
    bits = bits_of(row, old).astype(word)[:, None] >> np.arange(old.width).astype(word) & 1
    return with_bits((bits.reshape(-1, new.width) << np.arange(new.width).astype(word)).sum(axis=1), new)


@evaluate(vector.Bitcast)
@in_lanes
def _bitcast(op: vector.Bitcast, machine: Machine, source: Array) -> Array:
    shape = machine.lanes + op.result.type.shape
    old, new = (value.type.element.expect(NumberType) for value in (op.source, op.result))
    if not old.width or not new.width:
        raise CannotRun("cannot be run on elements of no bits")
    data = _regrouped_bits(source.data.reshape(-1), old, new).reshape(shape)
    if source.marks is None:
        return Array(data)
    # An element with any bit from poison is poison.
    return Array(
        data, np.repeat(source.marks, old.width).reshape(*shape, new.width).max(axis=-1, keepdims=True)[..., 0]
    )
