"""How tensor ops run. Elements are only moved, so they may be of any type, and may be poison."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data, bits_of, with_bits
from pyopt.dialects import tensor
from pyopt.execute import Array, Closure, Machine, UndefinedBehaviour, check_indices, check_shape, evaluate
from pyopt.execute.rules import in_lanes
from pyopt.execute.values import check_all_indices, check_slice, integers
from pyopt.ir import NumberType, Op, TensorType, compatible_shapes
from pyopt.ir.interfaces.slices import with_values, without_dims


def _as_result(op: Op, array: Array) -> Array:
    """The array, once it is seen to have the sizes that the result's type claims."""
    type = op.results[0].type
    if isinstance(type, TensorType) and not compatible_shapes(array.shape, type.shape):
        raise UndefinedBehaviour(f"gives the shape {list(array.shape)}, which is not that of '{type}'")
    return array


@evaluate(tensor.Empty)
def _empty(op: tensor.Empty, machine: Machine, sizes: list[int]) -> Array:
    return Array.splat(machine.poison(op), with_values(op.result.type.shape, sizes), op.result.type.element)


@evaluate(tensor.Splat)
def _splat(op: tensor.Splat, machine: Machine, value: Any, sizes: list[int]) -> Array:
    return Array.splat(value, with_values(op.result.type.shape, sizes), op.result.type.element)


@evaluate(tensor.FromElements)
def _from_elements(op: tensor.FromElements, machine: Machine, elements: list[Any]) -> Array:
    return Array.of(elements, op.result.type.static_shape, op.result.type.element)


@evaluate(tensor.Generate)
def _generate(op: tensor.Generate, machine: Machine, sizes: list[int], body: Closure) -> Array:
    shape = with_values(op.result.type.shape, sizes)
    check_shape(shape)
    machine.spend(math.prod(shape))
    return Array.of([body(*point)[0] for point in product(*map(range, shape))], shape, op.result.type.element)


@evaluate(tensor.Rank)
def _rank(op: tensor.Rank, machine: Machine, source: Array) -> int:
    return len(source.shape)


@evaluate(tensor.Dim)
def _dim(op: tensor.Dim, machine: Machine, source: Array, dim: int) -> int:
    if not 0 <= dim < len(source.shape):
        raise UndefinedBehaviour(f"asks for dimension {dim} of a tensor of rank {len(source.shape)}")
    return source.shape[dim]


@evaluate(tensor.Extract)
@in_lanes
def _extract(op: tensor.Extract, machine: Machine, source: Array, indices: list[Any]) -> Any:
    if Array not in map(type, indices):
        return source.item(indices)
    along = tuple(np.broadcast_arrays(*map(integers, indices)))
    check_all_indices(along, source.shape)
    return source.map(lambda data: data[along])


@evaluate(tensor.Insert)
def _insert(op: tensor.Insert, machine: Machine, scalar: Any, dest: Array, indices: list[int]) -> Array:
    check_indices(indices, dest.shape)
    return dest.updated((*indices, ...), Array.splat(scalar, (), op.scalar.type))


@evaluate(tensor.Cast)
def _cast(op: tensor.Cast, machine: Machine, source: Array) -> Array:
    return _as_result(op, source)


@evaluate(tensor.Bitcast)
def _bitcast(op: tensor.Bitcast, machine: Machine, source: Array) -> Array:
    before, after = (value.type.element.expect(NumberType) for value in (op.source, op.result))
    return _as_result(op, Array(with_bits(bits_of(source.data, before), after), source.marks))


def _reshaped(op: Op, source: Array, shape: Sequence[int]) -> Array:
    check_shape(shape)
    if math.prod(shape) != math.prod(source.shape):
        raise UndefinedBehaviour(
            f"changes the number of elements, from the shape {list(source.shape)} to {list(shape)}"
        )
    return _as_result(op, source.map(lambda data: data.reshape(shape)))


@evaluate(tensor.Reshape)
def _reshape(op: tensor.Reshape, machine: Machine, source: Array, shape: Array) -> Array:
    return _reshaped(op, source, shape.defined().tolist())


def _collapsed(op: tensor.TensorReassociatingOp, shape: Sequence[int]) -> tuple[int, ...]:
    return tuple([math.prod([shape[dim] for dim in group]) for group in op.reassociation])


@evaluate(tensor.CollapseShape)
def _collapse(op: tensor.CollapseShape, machine: Machine, source: Array) -> Array:
    return _reshaped(op, source, _collapsed(op, source.shape))


@evaluate(tensor.ExpandShape)
def _expand(op: tensor.ExpandShape, machine: Machine, source: Array, shape: list[int]) -> Array:
    if _collapsed(op, shape) != source.shape:
        raise UndefinedBehaviour(f"cannot split the shape {list(source.shape)} into {shape}")
    return _reshaped(op, source, shape)


def _window(shape: Sequence[int], *lists: Sequence[int]) -> tuple[Any, ...]:
    """The numpy index of a slice. Along a dimension with a stride of zero it takes just one element."""
    check_shape(lists[1])
    check_slice(shape, *lists)
    window = []
    for offset, size, stride in zip(*lists, strict=True):
        last = offset + (size - 1) * stride
        stop = last + 1 if stride >= 0 else last - 1 if last else None
        window.append(slice(offset, stop, stride or 1) if size else slice(0))
    return (*window, ...)


@evaluate(tensor.ExtractSlice)
def _extract_slice(
    op: tensor.ExtractSlice, machine: Machine, source: Array, offsets: list[int], sizes: list[int], strides: list[int]
) -> Array:
    window, shape = _window(source.shape, offsets, sizes, strides), without_dims(sizes, op.dropped_dims)
    return source.map(lambda data: np.broadcast_to(data[window], sizes).reshape(shape))


@evaluate(tensor.InsertSliceOp)
def _insert_slice(op: tensor.InsertSliceOp, machine: Machine, source: Array, dest: Array, *lists: list[int]) -> Array:
    window, (_, sizes, strides) = _window(dest.shape, *lists), lists
    if list(source.shape) != without_dims(sizes, op.dropped_dims):
        raise UndefinedBehaviour(f"puts a tensor of the shape {list(source.shape)} into a slice of the sizes {sizes}")
    if any(size > 1 and stride == 0 for size, stride in zip(sizes, strides, strict=True)):
        raise UndefinedBehaviour(f"writes an element twice, with the sizes {sizes} and the strides {strides}")
    return dest.updated(window, source.map(lambda data: data.reshape(sizes)))


@evaluate(tensor.Pad)
def _pad(op: tensor.Pad, machine: Machine, source: Array, low: list[int], high: list[int], body: Closure) -> Array:
    if min(low + high, default=0) < 0:
        raise UndefinedBehaviour(f"has negative padding: low {low} and high {high}")
    shape, element = [sum(each) for each in zip(low, source.shape, high, strict=True)], op.result.type.element
    check_shape(shape)
    window = _window(shape, low, source.shape, [1] * len(shape))
    is_padding = np.ones(shape, bool)
    is_padding[window] = False
    padded = Array.splat(machine.poison(op), shape, element)
    if op.uniform_padding is None:
        machine.spend(int(is_padding.sum()))
        values = [body(*point)[0] for point in np.argwhere(is_padding).tolist()]
        padded = padded.updated(is_padding, Array.of(values, [len(values)], element))
    elif is_padding.any():
        padded = Array.splat(body(*[0] * len(shape))[0], shape, element)
    return _as_result(op, padded.updated(window, source))


@evaluate(tensor.Concat)
def _concat(op: tensor.Concat, machine: Machine, inputs: list[Array]) -> Array:
    if len({tuple(without_dims(each.shape, [op.dim])) for each in inputs}) > 1:
        shapes = " and ".join(str(list(each.shape)) for each in inputs)
        raise UndefinedBehaviour(f"cannot join the shapes {shapes} along dimension {op.dim}")
    first = inputs[0].shape
    check_shape([*first[: op.dim], sum(each.shape[op.dim] for each in inputs), *first[op.dim + 1 :]])
    return _as_result(op, Array.combine(lambda *parts: np.concatenate(parts, op.dim), *inputs))


def _coordinates(indices: Array, dims: Sequence[int], shape: Sequence[int], unique: bool) -> tuple[Data, ...]:
    """For each of `dims`, a flat list of positions along it."""
    rows, extents = indices.defined().reshape(-1, len(dims)), [shape[dim] for dim in dims]
    for row in rows[((rows < 0) | (rows >= extents)).any(axis=1)][:1]:
        check_indices(row.tolist(), extents)
    rows = rows.astype(np.int64)
    if unique:
        distinct, counts = np.unique(rows, axis=0, return_counts=True)
        if len(distinct) < len(rows):
            raise UndefinedBehaviour(
                f"is marked unique, but has the coordinates {distinct[counts.argmax()].tolist()} twice"
            )
    return tuple(rows.T)


def _slices_shape(indices: Array, dims: Sequence[int], shape: Sequence[int], type: TensorType) -> list[int]:
    """The shape of all the slices together, with or without the unit dimensions as `type` has it."""
    full = [*indices.shape[:-1], *(1 if dim in dims else size for dim, size in enumerate(shape))]
    check_shape(full)
    return full if len(full) == type.rank else [*indices.shape[:-1], *without_dims(shape, dims)]


@evaluate(tensor.Gather)
def _gather(op: tensor.Gather, machine: Machine, source: Array, indices: Array) -> Array:
    dims = op.gather_dims
    at = _coordinates(indices, dims, source.shape, op.unique)
    shape = _slices_shape(indices, dims, source.shape, op.result.type)
    return source.map(lambda data: np.moveaxis(data, dims, range(len(dims)))[at].reshape(shape))


@evaluate(tensor.Scatter)
def _scatter(op: tensor.Scatter, machine: Machine, source: Array, dest: Array, indices: Array) -> Array:
    dims, front = op.scatter_dims, range(len(op.scatter_dims))
    at, shape = _coordinates(indices, dims, dest.shape, True), _slices_shape(indices, dims, dest.shape, op.source.type)
    if list(source.shape) != shape:
        raise UndefinedBehaviour(f"has a source of the shape {list(source.shape)}, where {shape} is needed")
    slices = source.map(lambda data: data.reshape(len(at[0]), *without_dims(dest.shape, dims)))
    updated = dest.map(lambda data: np.moveaxis(data, dims, front)).updated(at, slices)
    return _as_result(op, updated.map(lambda data: np.moveaxis(data, front, dims)))
