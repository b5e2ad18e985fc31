"""The vector ops that kernels use, for threads that run in lockstep. Axis 0 of every array is the thread."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import itemgetter

import numpy as np

from pyopt.dialects import vector
from pyopt.dialects.vector.combining import combiner_name
from pyopt.execute import Array, CannotRun, dtype_of, fit_array
from pyopt.execute.grid import Threads, simulate
from pyopt.execute.grid_memory import View
from pyopt.execute.values import Data
from pyopt.ir import AffineMap, IntegerType, Mixed, NumberType, Op, Value, VectorType

_Access = (
    vector.Load | vector.Store | vector.MaskedLoad | vector.MaskedStore | vector.TransferRead | vector.TransferWrite
)


def _shape(t: Threads, value: Value) -> tuple[int, ...]:
    return (t.count, *(value.type.shape if isinstance(value.type, VectorType) else ()))


def _places(op: _Access, t: Threads) -> tuple[View, list[Data], Data]:
    """The buffer, the coordinates of each element of each thread's vector, and which elements are accessed."""
    view, type = t[op.base], op.vector_type
    if not isinstance(view, View) or view.element is not type.element or type.rank > max(len(view.shape), 1):
        raise CannotRun(f"cannot be run in a kernel on '{op.base.type}'")
    rank = len(view.shape)
    layout = AffineMap.selecting(rank, range(max(rank - type.rank, 0), rank))
    may_overrun: Sequence[bool] = ()
    if isinstance(op, vector.TransferOp):
        layout, may_overrun = op.permutation_map, [not flag for flag in op.in_bounds]
    mask = None if isinstance(op, vector.Load | vector.Store) else op.mask
    if mask is not None and isinstance(op, vector.TransferOp) and type.rank > 1:
        raise CannotRun("cannot be run in a kernel with a mask of several dimensions")
    enabled = np.broadcast_to(True if mask is None else t.defined(mask) != 0, (t.count, *type.shape))
    coordinates = [t.defined(each).reshape(-1, *[1] * type.rank) for each in op.indices]
    for at, (dim, steps) in enumerate(zip(layout.positions, np.indices(type.shape, sparse=True), strict=False)):
        if dim is not None:
            coordinates[dim] = coordinates[dim] + steps
            if may_overrun and may_overrun[at]:
                enabled = enabled & (coordinates[dim] < view.shape[dim])
    return view, coordinates, enabled


@simulate(vector.Load, vector.MaskedLoad, vector.TransferRead)
def _load(op: vector.Load | vector.MaskedLoad | vector.TransferRead, t: Threads) -> list[Array]:
    view, coordinates, enabled = _places(op, t)
    if isinstance(op, vector.TransferRead):
        otherwise = t[op.padding].map(lambda data: data.reshape(-1, *[1] * op.vector_type.rank))
    else:
        otherwise = t[op.pass_thru] if isinstance(op, vector.MaskedLoad) else Array.splat(0, (), view.element)
    return [view.load(op, t, coordinates, enabled, otherwise)]


@simulate(vector.Store, vector.MaskedStore, vector.TransferWrite)
def _store(op: vector.Store | vector.MaskedStore | vector.TransferWrite, t: Threads) -> list[Array]:
    view, coordinates, enabled = _places(op, t)
    view.store(op, t, coordinates, enabled, t[op.value])
    return []


@simulate(vector.Step)
def _step(op: vector.Step, t: Threads) -> list[Array]:
    return [t.spread(Array(np.arange(op.result.type.element_count)))]


@simulate(vector.ConstantMask, vector.CreateMask)
def _mask(op: vector.ConstantMask | vector.CreateMask, t: Threads) -> list[Array]:
    shape = _shape(t, op.result)
    sizes = [*map(np.asarray, op.sizes)] if isinstance(op, vector.ConstantMask) else [*map(t.defined, op.operands)]
    inside = np.ones(shape, bool)
    for size, steps in zip(sizes, np.indices(shape[1:], sparse=True) or (0,), strict=True):
        inside &= steps < size.reshape(-1, *[1] * (len(shape) - 1))
    return [Array(-inside.astype(np.int8))]


@simulate(vector.Broadcast)
def _broadcast(op: vector.Broadcast, t: Threads) -> list[Array]:
    shape, source = _shape(t, op.result), _shape(t, op.source)
    padded = (t.count, *[1] * (len(shape) - len(source)), *source[1:])
    return [t[op.source].map(lambda data: np.broadcast_to(data.reshape(padded), shape))]


@simulate(vector.ShapeCast)
def _shape_cast(op: vector.ShapeCast, t: Threads) -> list[Array]:
    return [t[op.source].map(lambda data: data.reshape(_shape(t, op.result)))]


@simulate(vector.Transpose)
def _transpose(op: vector.Transpose, t: Threads) -> list[Array]:
    return [t[op.source].map(lambda data: data.transpose(0, *(dim + 1 for dim in op.permutation)))]


def _position(t: Threads, position: Sequence[Mixed], whole: Value) -> tuple[Data, ...]:
    places = [np.full(t.count, each) if isinstance(each, int) else t.defined(each) for each in position]
    for place, size in zip(places, _shape(t, whole)[1:], strict=False):
        if (wrong := (place < 0) | (place >= size)).any():
            at = int(np.argmax(wrong))
            raise t.fault(at, f"is out of bounds: position {place[at]} of {size}")
    return (np.arange(t.count), *places)


@simulate(vector.Extract)
def _extract(op: vector.Extract, t: Threads) -> list[Array]:
    return [t[op.source].map(itemgetter(_position(t, op.position, op.source)))]


@simulate(vector.Insert)
def _insert(op: vector.Insert, t: Threads) -> list[Array]:
    return [t[op.dest].updated(_position(t, op.position, op.dest), t[op.value])]


@simulate(vector.ExtractStridedSlice)
def _extract_slice(op: vector.ExtractStridedSlice, t: Threads) -> list[Array]:
    window = [slice(offset, offset + size) for offset, size in zip(op.offsets, op.sizes, strict=True)]
    return [t[op.source].map(itemgetter((slice(None), *window)))]


@simulate(vector.InsertStridedSlice)
def _insert_slice(op: vector.InsertStridedSlice, t: Threads) -> list[Array]:
    sizes = (*[1] * (op.dest.type.rank - op.value.type.rank), *op.value.type.shape)
    window = [slice(offset, offset + size) for offset, size in zip(op.offsets, sizes, strict=True)]
    return [t[op.dest].updated((slice(None), *window), t[op.value].map(lambda data: data.reshape(-1, *sizes)))]


@simulate(vector.FromElements)
def _from_elements(op: vector.FromElements, t: Threads) -> list[Array]:
    elements = [t[each] for each in op.operands]
    return [Array.combine(lambda *data: np.stack(data, axis=1).reshape(_shape(t, op.result)), *elements)]


@simulate(vector.ToElements)
def _to_elements(op: vector.ToElements, t: Threads) -> list[Array]:
    rows = t[op.source].map(lambda data: data.reshape(t.count, -1).T)
    return [rows.map(itemgetter(at)) for at in range(len(op.results))]


@simulate(vector.Shuffle)
def _shuffle(op: vector.Shuffle, t: Threads) -> list[Array]:
    rows = [t[each].map(lambda data: data if data.ndim > 1 else data[:, None]) for each in op.operands]
    # The position -1 picks this last row.
    poison = Array.splat(t.batch.machine.poison(op), (t.count, 1, *rows[0].shape[2:]), op.result.type.element)
    return [Array.combine(lambda *data: np.concatenate(data, axis=1)[:, list(op.mask)], *rows, poison)]


@simulate(vector.Interleave)
def _interleave(op: Op, t: Threads) -> list[Array]:
    halves = [t[each] for each in op.operands]
    return [Array.combine(lambda *data: np.stack(data, axis=-1).reshape(_shape(t, op.result)), *halves)]


@simulate(vector.Reduction)
def _reduction(op: vector.Reduction, t: Threads) -> list[Array]:
    rows = t[op.source].map(lambda data: data.reshape(t.count, -1).T)
    parts = [*([t[op.acc]] if op.acc else []), *(rows.map(itemgetter(at)) for at in range(rows.shape[0]))]
    return [reduce(t.combiner(combiner_name(op.kind, op.result.type) or "", op.result.type), parts)]


@simulate(vector.Bitcast)
def _bitcast(op: vector.Bitcast, t: Threads) -> list[Array]:
    """Through the single bits, least significant first, since elements may be narrower than a byte."""
    old, new = (value.type.element.expect(NumberType) for value in (op.source, op.result))
    dtype, data = dtype_of(new), np.ascontiguousarray(t[op.source].defined())
    if np.dtype(object) in (dtype, data.dtype):
        raise CannotRun(f"cannot be run in a kernel from '{old}' to '{new}'")
    bits = np.unpackbits(data.reshape(-1, 1).view(np.uint8), axis=1, count=old.width, bitorder="little")
    padded = np.pad(bits.reshape(-1, new.width), ((0, 0), (0, 8 * dtype.itemsize - new.width)))
    result = np.packbits(padded, axis=1, bitorder="little").view(dtype).reshape(_shape(t, op.result))
    return [Array(fit_array(result, new) if isinstance(new, IntegerType) else result)]
