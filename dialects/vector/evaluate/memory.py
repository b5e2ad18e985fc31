"""Loads, stores and transfers. Each says which index every lane has, and which lanes are on; the rest is shared."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.dialects import vector
from pyopt.dialects.vector.evaluate.masks import lanes_on, per_lane
from pyopt.dialects.vector.evaluate.moving import poison_vector
from pyopt.execute import (
    Array,
    Buffer,
    CannotRun,
    Machine,
    MemRef,
    Poison,
    UndefinedBehaviour,
    as_array,
    check_shape,
    evaluate,
)
from pyopt.execute.memory import row_major
from pyopt.execute.rules import in_lanes
from pyopt.execute.values import check_all_indices
from pyopt.ir import MemRefType, ShapedType, Type, VectorType
from pyopt.memo import cache

Base = Array | MemRef

# Working out the lanes of a transfer takes about as long as this many trips of a scalar loop.
_STEPS_PER_TRANSFER = 20


def _check_width(element: Type) -> None:
    if not vector.is_stored_unpacked(element):
        raise CannotRun(
            f"cannot be run on a buffer of {element}: LLVM packs such a vector but not the buffer; "
            "widen the elements to 8, 16, 32, 64 or 128 bits"
        )


@cache
def _check_elements(base: ShapedType, type: VectorType, is_packed: bool) -> None:
    inner = vector.dims_of(base.element)
    if base.element.scalar is not type.element or vector.dims_of(type)[type.rank - len(inner) :] != inner:
        raise CannotRun(f"cannot be run: it regroups the bits of {base.element} elements as a '{type}'")
    if isinstance(base, MemRefType) and not inner and not is_packed:
        _check_width(base.element)


class _Lanes:
    """The places in a buffer or tensor of those lanes of an access that are on."""

    def __init__(self, op: vector.AccessOp, machine: Machine, base: Base, indices: Sequence[Any], on: Data) -> None:
        """`indices` has, for each dimension of the base, a number or an array that broadcasts to `on`."""
        _check_elements(op.base.type, op.vector_type, machine.packs_buffers)
        self._op, self._base, self._on, self._count = op, base, on, int(on.sum())
        self._shape = machine.lanes + op.vector_type.shape
        # The thread of a kernel that each place belongs to.
        self._threads = np.flatnonzero(on) // (on.size // len(on)) if machine.lanes else None
        shape = base.shape
        indices = [np.asarray(each, np.int64) for each in indices]
        if not all(0 <= each.min() <= each.max() < size for each, size in zip(indices, shape, strict=True)):
            used = [np.broadcast_to(each, on.shape)[on] for each in indices]
            base.check_indices(used) if isinstance(base, MemRef) else check_all_indices(used, shape)
        if isinstance(base, MemRef):
            positions = base.positions_of(indices)
        else:
            positions = sum(along * stride for along, stride in zip(indices, row_major(shape), strict=True))
        self._positions = np.broadcast_to(positions, on.shape)[on]

    def read(self, otherwise: Array) -> Array:
        """`otherwise` has what the lanes that are off hold."""
        base, type = self._base, self._op.vector_type
        if isinstance(base, MemRef):
            found = base.gather(self._positions, self._threads)
        else:
            found = base.map(lambda data: data.reshape(-1)[self._positions])
        if self._count == math.prod(self._shape) and not isinstance(self._op.base.type.element, VectorType):
            return found.map(lambda data: data.reshape(self._shape))
        whole = otherwise.map(lambda data: np.broadcast_to(data, self._shape))
        if isinstance(self._op.base.type.element, VectorType) and self._count:
            found = _stacked(found.items(), self._shape[self._on.ndim :], type.element)
        return whole.updated(self._on, found) if self._count else whole

    def write(self, value: Array) -> Sequence[Array]:
        """The new tensor, if the op has that result."""
        base, lanes = self._base, value.map(lambda data: data[self._on])
        if isinstance(element := self._op.base.type.element, VectorType):
            lanes = Array.of(lanes.rows(), [self._count], element)
        if isinstance(base, MemRef):
            base.scatter(self._positions, lanes, self._threads)
            if self._op.results:
                raise CannotRun("cannot be run: it writes to a buffer, yet has a result")
            return ()
        updated = base.map(np.ravel).updated(self._positions, lanes).map(lambda data: data.reshape(base.shape))
        return [updated] * len(self._op.results)


def _stacked(vectors: Sequence[Array | Poison], shape: Sequence[int], element: Type) -> Array:
    parts = [each if isinstance(each, Array) else Array.splat(each, shape, element) for each in vectors]
    return Array.combine(lambda *data: np.stack(data), *parts)


def _box_lanes(op: vector.AccessOp, machine: Machine, base: Base, indices: list[Any], on: Data | None = None) -> _Lanes:
    """A box that lies along the last dimensions."""
    shape = () if isinstance(op.base.type.element, VectorType) else op.vector_type.shape
    check_shape(shape)
    if len(shape) > len(indices):
        raise CannotRun("cannot be run: the vector has a higher rank than the buffer")
    steps = [0] * (len(indices) - len(shape)) + [*np.indices(shape, sparse=True)]
    points = [step + per_lane(start, len(shape)) for start, step in zip(indices, steps, strict=True)]
    return _Lanes(op, machine, base, points, np.ones(machine.lanes + shape, bool) if on is None else on)


@cache
def _row_length(base: Any, type: Any, is_packed: bool) -> int:
    """How many elements an access moves, if they are one run of scalars; else 0."""
    _check_elements(base, type, is_packed)
    return int(type.element_count) if type.rank == 1 and base.rank and base.element is type.element else 0


@evaluate(vector.Load)
@in_lanes
def _load(op: vector.Load, machine: Machine, base: MemRef, indices: list[Any]) -> Array:
    buffer, length = base.buffer, _row_length(op.operands[0].type, op.results[0].type, machine.packs_buffers)
    if length and (row := base.row(indices, length)) and not any(buffer.flags[row]):
        return Array(buffer.data[row].copy())
    return _box_lanes(op, machine, base, indices).read(Array.splat(0, (), op.result.type.element))


@evaluate(vector.Store)
@in_lanes
def _store(op: vector.Store, machine: Machine, value: Array, base: MemRef, indices: list[Any]) -> None:
    buffer, length = base.buffer, _row_length(op.operands[1].type, op.operands[0].type, machine.packs_buffers)
    if length and (row := base.row(indices, length)) and value.marks is None and not buffer.is_constant:
        buffer.data[row], buffer.marks[row] = value.data, 0
    else:
        _box_lanes(op, machine, base, indices).write(value)


@evaluate(vector.MaskedLoad)
@in_lanes
def _masked_load(op: vector.MaskedLoad, machine: Machine, base: MemRef, indices: list[Any], *vectors: Array) -> Array:
    mask, pass_thru = vectors
    return _box_lanes(op, machine, base, indices, lanes_on(mask)).read(pass_thru)


@evaluate(vector.MaskedStore)
@in_lanes
def _masked_store(op: vector.MaskedStore, machine: Machine, base: MemRef, indices: list[Any], *vectors: Array) -> None:
    mask, value = vectors
    _box_lanes(op, machine, base, indices, lanes_on(mask)).write(value)


def _along_last(indices: list[int], offsets: Data, on: Data) -> list[Any]:
    """The indices of lanes at offsets along the last dimension."""
    if not indices and offsets[on].any():
        raise UndefinedBehaviour("is out of bounds: it has an offset into a single element")
    return [*map(int, indices[:-1]), offsets + int(indices[-1])] if indices else []


def _packed_lanes(op: vector.AccessOp, machine: Machine, base: MemRef, indices: list[int], mask: Array) -> _Lanes:
    if op.vector_type.rank != 1 or len(mask.shape) != 1:
        raise CannotRun("cannot be run on a vector of rank 2 or more")
    on = lanes_on(mask)
    return _Lanes(op, machine, base, _along_last(indices, np.cumsum(on) - 1, on), on)


@evaluate(vector.ExpandLoad)
def _expand_load(op: vector.ExpandLoad, machine: Machine, base: MemRef, indices: list[int], *vectors: Array) -> Array:
    mask, pass_thru = vectors
    return _packed_lanes(op, machine, base, indices, mask).read(pass_thru)


@evaluate(vector.CompressStore)
def _compress_store(op: vector.CompressStore, machine: Machine, base: MemRef, at: list[int], *vectors: Array) -> None:
    mask, value = vectors
    _packed_lanes(op, machine, base, at, mask).write(value)


def _scattered_lanes(
    op: vector.AccessOp, machine: Machine, base: Base, indices: list[int], offsets: Array, on: Data
) -> _Lanes:
    """Where the rows of the base follow one another, an offset may run on into other rows."""
    used = Array.choose(on, offsets, Array(np.zeros((), offsets.data.dtype))).defined()
    if used.dtype == object:
        raise CannotRun("cannot be run with offsets of more than 64 bits")
    points, shape, type = _along_last(indices, used.astype(np.int64), on), base.shape, op.base.type
    if 0 not in shape and (not isinstance(type, MemRefType) or type.has_identity_layout):
        for at in reversed(range(1, len(shape))):
            carry, points[at] = divmod(points[at], shape[at])
            points[at - 1] = carry + points[at - 1]
    return _Lanes(op, machine, base, points, on)


@evaluate(vector.Gather)
def _gather(
    op: vector.Gather,
    machine: Machine,
    base: Base,
    indices: list[int],
    offsets: Array,
    mask: Array,
    pass_thru: Array,
    active: Data | None = None,
) -> Array:
    if active is None:
        return _scattered_lanes(op, machine, base, indices, offsets, lanes_on(mask)).read(pass_thru)
    otherwise = Array.choose(active, pass_thru, poison_vector(op, machine, op.result.type, "the lane is masked off"))
    return _scattered_lanes(op, machine, base, indices, offsets, lanes_on(mask) & active).read(otherwise)


@evaluate(vector.Scatter)
def _scatter(op: vector.Scatter, machine: Machine, base: Base, indices: list[int], *vectors: Array) -> Sequence[Array]:
    offsets, mask, value = vectors
    return _scattered_lanes(op, machine, base, indices, offsets, lanes_on(mask)).write(value)


def _transfer_lanes(
    op: vector.TransferOp, machine: Machine, base: Base, indices: list[Any], mask: Array | None, active: Data | None
) -> _Lanes:
    machine.spend(_STEPS_PER_TRANSFER)
    positions, lanes = op.permutation_map.positions, machine.lanes
    shape = op.vector_type.shape[: len(positions)]
    check_shape(op.vector_type.shape)
    on, points = np.ones(lanes + shape, bool), [per_lane(each, len(shape)) for each in indices]
    # A mask has the dimensions that are not broadcast, in the base's order.
    along = [at for at in positions if at is not None]
    order = [*range(len(lanes)), *(len(lanes) + sorted(along).index(at) for at in along)]
    spread = [*lanes, *(1 if at is None else size for at, size in zip(positions, shape, strict=True))]
    for given in (None if mask is None else lanes_on(mask), active):
        if given is not None:
            on = on & (given.transpose(order) if along else given).reshape(spread)
    for at, steps, is_in_bounds in zip(positions, np.indices(shape, sparse=True), op.in_bounds, strict=True):
        if at is not None:
            on = on if is_in_bounds else on & (steps < base.shape[at] - points[at])
            points[at] = steps + points[at]
    return _Lanes(op, machine, base, points, np.asarray(on))


@evaluate(vector.TransferRead)
@in_lanes
def _transfer_read(
    op: vector.TransferRead,
    machine: Machine,
    base: Base,
    indices: list[int],
    padding: Any,
    mask: Array | None,
    active: Data | None = None,
) -> Array:
    otherwise, type = as_array(padding, op.result.type.element), op.result.type
    if machine.lanes:
        otherwise = otherwise.map(lambda data: data.reshape(-1, *[1] * type.rank))
    return _transfer_lanes(op, machine, base, indices, mask, active).read(otherwise)


@evaluate(vector.TransferWrite)
@in_lanes
def _transfer_write(
    op: vector.TransferWrite,
    machine: Machine,
    value: Array,
    base: Base,
    indices: list[int],
    mask: Array | None,
    active: Data | None = None,
) -> Sequence[Array]:
    return _transfer_lanes(op, machine, base, indices, mask, active).write(value)


class _VectorsOver:
    """Stands for the data of a buffer of vectors, whose lanes are the elements of a buffer of scalars."""

    dtype = np.dtype(object)

    def __init__(self, source: MemRef, type: VectorType, count: int) -> None:
        self._source, self._type, self.shape = source, type, (count,)

    def _positions(self, at: int) -> Data:
        count = self._type.element_count
        return np.arange(count).reshape(self._type.shape) + (self._source.offset + at * count)

    def _read(self, at: int) -> Array:
        return self._source.gather(self._positions(at))

    def _write(self, at: int, value: Array) -> None:
        self._source.scatter(self._positions(at), value)

    def __getitem__(self, at: int | Data) -> Any:
        if isinstance(at, np.ndarray):
            return Array.of([self._read(int(each)) for each in at], at.shape, self._type).data
        return self._read(at)

    def __setitem__(self, at: int | Data, value: Any) -> None:
        for position, each in zip(at, value, strict=True) if isinstance(at, np.ndarray) else [(at, value)]:
            if isinstance(each, Array):
                self._write(position, each)


class _RowsOver(_VectorsOver):
    """The same, where they are the rows of a buffer's vectors of the shape `whole`."""

    def __init__(self, source: MemRef, type: VectorType, count: int, whole: tuple[int, ...]) -> None:
        super().__init__(source.view(source.offset, [math.prod(source.sizes)]), type, count)
        self._whole = whole

    def _locate(self, at: int) -> tuple[int, Array, Any]:
        """The index of the vector that has a row, that vector, and the row's position in it."""
        leading = self._whole[: -self._type.rank]
        outer, inner = divmod(int(at), math.prod(leading))
        found = self._source.load([outer])
        whole = found if isinstance(found, Array) else Array.splat(found, self._whole, self._type.element)
        return outer, whole, np.unravel_index(inner, leading)

    def _read(self, at: int) -> Array:
        _, whole, position = self._locate(at)
        return whole.map(lambda data: data[position])

    def _write(self, at: int, value: Array) -> None:
        outer, whole, position = self._locate(at)
        self._source.store([outer], whole.updated(position, value))


def _vectors_over(source: MemRef, old: Type, new: MemRefType) -> Any:
    type = new.element
    if not isinstance(type, VectorType) or (isinstance(old, VectorType) and not 0 < type.rank < old.rank):
        raise CannotRun("cannot be run: a buffer can only be viewed as one of vectors, or of their rows")
    if isinstance(old, VectorType):
        return _RowsOver(source, type, new.element_count, old.shape)
    _check_width(old)
    if type.is_scalable or any(size & (size - 1) for size in type.shape[-1:]):
        raise CannotRun("cannot be run: LLVM pads a vector whose length is no power of two, but not a buffer")
    return _VectorsOver(source, type, new.element_count)


@evaluate(vector.TypeCast)
def _type_cast(op: vector.TypeCast, machine: Machine, source: MemRef) -> MemRef:
    old, new = op.memref.type, op.result.type
    if old.element is new.element:
        return source
    data, owner = _vectors_over(source, old.element, new), source.buffer
    view = Buffer(data, np.zeros(data.shape, np.uint8), owner.kind, owner.made_by, owner.base)
    owner.base.views.append(view)
    return MemRef(view, 0, new.static_shape)
