"""The ops that only move elements, which may be poison."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pyopt.dialects import vector
from pyopt.execute import (
    Array,
    CannotRun,
    Machine,
    Translator,
    UndefinedBehaviour,
    as_array,
    check_shape,
    dtype_of,
    evaluate,
    fit_array,
    translate,
)
from pyopt.execute.values import Data
from pyopt.ir import FloatType, IntegralType, NumberType, Op, Type, VectorType


def as_value(array: Array, type: Type) -> Any:
    """The elements in the shape of a vector type; for a scalar type, the only one."""
    if isinstance(type, VectorType):
        return array.map(lambda data: data.reshape(type.shape))
    return array.items()[0]


def poison_vector(op: Op, machine: Machine, type: Type, why: str) -> Array:
    shape = type.shape if isinstance(type, VectorType) else ()
    return Array.splat(machine.poison(op, f"this gave poison: {why}"), shape, type.scalar)


@evaluate(vector.Broadcast)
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
def _from_elements(op: vector.FromElements, machine: Machine, elements: list[Any]) -> Array:
    return Array.of(elements, op.result.type.shape, op.result.type.element)


@evaluate(vector.ToElements)
def _to_elements(op: vector.ToElements, machine: Machine, source: Array) -> list[Any]:
    return source.items()


@translate(vector.Shuffle)
def _shuffle(op: vector.Shuffle, t: Translator) -> None:
    picks, machine, type = np.array(op.mask), t.machine, op.result.type
    is_poison = picks == vector.POISON_INDEX
    has_poison, join = bool(is_poison.any()), np.concatenate if op.v1.type.rank else np.stack

    def pick(first: Data, second: Data) -> Data:
        return np.asarray(join((first, second))[picks])

    def shuffle(first: Array, second: Array) -> Array:
        picked = Array.combine(pick, first, second)
        if not has_poison:
            return picked
        return picked.updated(is_poison, poison_vector(op, machine, type.element, "the shuffle index is -1"))

    t.line(f"{t.name(op.result)} = {t.constant(shuffle)}({t.names(op.operands)})")


@evaluate(vector.Interleave)
def _interleave(op: vector.Interleave, machine: Machine, lhs: Array, rhs: Array) -> Array:
    return Array.combine(lambda *halves: np.stack(halves, axis=-1).reshape(op.result.type.shape), lhs, rhs)


@evaluate(vector.Deinterleave)
def _deinterleave(op: vector.Deinterleave, machine: Machine, source: Array) -> Sequence[Array]:
    return source.map(lambda data: data[..., ::2]), source.map(lambda data: data[..., 1::2])


@evaluate(vector.ShapeCast)
def _shape_cast(op: vector.ShapeCast, machine: Machine, source: Array) -> Any:
    return as_value(source, op.result.type)


@evaluate(vector.Transpose)
def _transpose(op: vector.Transpose, machine: Machine, source: Array) -> Array:
    return source.map(lambda data: data.transpose(op.permutation))


def _is_inside(position: Sequence[int], whole: Array) -> bool:
    return all(0 <= at < size for at, size in zip(position, whole.shape, strict=False))


def _out_of_range(op: Op, machine: Machine) -> Any:
    type = op.results[0].type
    return as_value(poison_vector(op, machine, type, "the position is out of range"), type)


@evaluate(vector.Extract)
def _extract(op: vector.Extract, machine: Machine, source: Array, position: list[int]) -> Any:
    if not _is_inside(position, source):
        return _out_of_range(op, machine)
    place: Any = (*position, ...)
    return as_value(source.map(lambda data: data[place]), op.result.type)


@evaluate(vector.Insert)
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
def _extract_slice(op: vector.ExtractStridedSlice, machine: Machine, source: Array) -> Array:
    box = _box(op.offsets, op.sizes)
    return source.map(lambda data: data[box])


@evaluate(vector.InsertStridedSlice)
def _insert_slice(op: vector.InsertStridedSlice, machine: Machine, value: Array, dest: Array) -> Array:
    return dest.updated(_box(op.offsets, op.box.shape), value)


def _fills_its_dtype(element: NumberType) -> bool:
    dtype = dtype_of(element)
    return dtype.kind != "O" and element.width == 8 * dtype.itemsize


def _regrouped_bits(row: Data, old: NumberType, new: NumberType) -> Data:
    """A flat array of `old` elements as one of `new` elements."""
    if _fills_its_dtype(old) and _fills_its_dtype(new):
        return np.ascontiguousarray(row).view(dtype_of(new))
    numbers = [old.encoding.encode(float(each)) for each in row] if isinstance(old, FloatType) else row.tolist()
    # One string of bits, with the first element at its end.
    bits = "".join([f"{number % (1 << old.width):0{old.width}b}" for number in reversed(numbers)])
    regrouped = [int(bits[end - new.width : end], 2) for end in range(len(bits), 0, -new.width)]
    if isinstance(new, IntegralType):
        return fit_array(np.array(regrouped, object), new)
    return np.array(list(map(new.expect(FloatType).encoding.decode, regrouped)), dtype_of(new))


@evaluate(vector.Bitcast)
def _bitcast(op: vector.Bitcast, machine: Machine, source: Array) -> Array:
    shape = op.result.type.shape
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
