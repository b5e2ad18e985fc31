"""Buffers, and the views of them that memrefs are."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.lib.stride_tricks import as_strided

from pyopt.algebra.dtypes import Data, dtype_of, numpy_scalar, python_scalar
from pyopt.algebra.meanings import CannotRun, UndefinedBehaviour
from pyopt.execute.values import Array, Poison, check_all_indices, check_indices, check_shape, integers
from pyopt.ir import MemRefType, Op, Type, compatible_shapes

# How a buffer came to be. The program may free only one of the first two kinds.
Kind = Literal["heap", "argument", "stack", "global"]


def has_fast_access(dtype: np.dtype[Any]) -> bool:
    """Whether a memoryview reads such elements as Python numbers."""
    return dtype.kind in "iu" or dtype in (np.float32, np.float64)


class Watcher:
    """Sees each access to a buffer, as flat `positions`. `lanes` has the lane of each, unless they are in order."""

    def start_atomic(self) -> None:
        """Before an atomic update. It may refuse."""

    def index(self, view: MemRef, positions: Data, lanes: Data | None, values: Data | None = None) -> Any:
        """Where in the buffer's data a read, or a write of `values`, goes. It may refuse."""
        return positions

    def written(self, view: MemRef, positions: Data, lanes: Data | None, values: Data, stored: Data) -> None:
        """After a write of `values`, the positions hold `stored`."""


class Buffer:
    """An allocation, as flat `data` with a mark for each element.

    Generated code goes through the memoryviews `readable`, `writable` and `flags`. They are None wherever an access
    needs a closer look, which makes that code fall back on `MemRef.load` and `MemRef.store`.
    """

    __slots__ = (
        "base",
        "data",
        "flags",
        "freed_by",
        "is_constant",
        "kind",
        "length",
        "made_by",
        "marks",
        "readable",
        "start",
        "views",
        "watcher",
        "writable",
    )

    def __init__(
        self, data: Data, marks: Data, kind: Kind, made_by: Op | None = None, base: Buffer | None = None
    ) -> None:
        self.data, self.marks, self.kind, self.made_by = data, marks, kind, made_by
        self.base = base or self
        # How many elements it has, and how many bytes into its base it starts.
        self.length, self.start = data.shape[-1], 0
        self.watcher: Watcher | None = None
        # The same bytes as other types.
        self.views: list[Buffer] = []
        self.freed_by: Op | None = None
        self.is_constant = False
        self.flags = memoryview(marks)  # type: ignore[arg-type]
        self.readable = self.writable = memoryview(data) if has_fast_access(data.dtype) else None  # type: ignore[arg-type]

    def watch(self, watcher: Watcher, copies: int | None = None) -> None:
        """Sends every access through `watcher`. With `copies`, the data gets a first axis for it to choose along."""
        self.watcher, self.readable, self.writable = watcher, None, None
        if copies is not None:
            check_shape((copies, self.length))
            self.data, self.marks = np.tile(self.data, (copies, 1)), np.tile(self.marks, (copies, 1))

    def mark(self, origins: Any) -> Any:
        """Origins of poison as this buffer's marks, each of which lies over those of its bytes."""
        return origins * self.marks.dtype.type(int.from_bytes(b"\1" * self.marks.itemsize))

    def make_constant(self) -> None:
        self.is_constant, self.writable = True, None

    def release(self, by: Op) -> None:
        for buffer in (self.base, *self.base.views):
            buffer.freed_by, buffer.readable, buffer.writable = by, None, None

    def discard(self) -> None:
        """Gives back the memory of a freed allocation, which its address would keep for the whole run."""
        for buffer in (self, *self.views):
            buffer.data, buffer.marks = buffer.data[:0].copy(), buffer.marks[:0].copy()
            buffer.flags = memoryview(buffer.marks)  # type: ignore[arg-type]

    def check_access(self, writes: bool = False) -> None:
        if self.freed_by is not None:
            raise UndefinedBehaviour("is a use after free").note("the buffer was freed here", self.freed_by.loc)
        if writes and self.is_constant:
            error = UndefinedBehaviour("is a write to a constant buffer")
            raise error.note("the buffer comes from here", self.made_by.loc) if self.made_by else error

    def reinterpreted(self, element: Type, start: int, count: int) -> Buffer:
        """`count` elements of another type over the bytes of an i8 buffer, from the byte `start`."""
        self.check_access()
        dtype = dtype_of(element)
        if dtype.kind == "O" or dtype.itemsize > 8:
            raise CannotRun(f"cannot be run: bytes cannot be viewed as {element}")
        span = slice(start, start + count * dtype.itemsize)
        if not 0 <= start <= span.stop <= self.length:
            raise UndefinedBehaviour(f"is out of bounds: bytes {start} to {span.stop} of a buffer of {self.length}")
        # An element's mark lies over those of its bytes, so it is zero only if they all are.
        data, marks = self.data[..., span].view(dtype), self.marks[..., span].view(f"u{dtype.itemsize}")
        return self._view(data, marks, start)

    def tail(self, start: int, dtype: np.dtype[Any]) -> Buffer | None:
        """All from the byte `start` on, as another dtype; None where the two could not share their marks."""
        size, own = dtype.itemsize, self.data.dtype
        if not start and dtype == own:
            return self
        is_split = own.itemsize == 1 and size <= 8
        if "O" in (dtype.kind, own.kind) or start < 0 or not (is_split or (size == own.itemsize and not start % size)):
            return None
        first, count = start // own.itemsize, max(self.length * own.itemsize - start, 0) // size
        span = slice(first, first + count * size // own.itemsize)
        data, marks = self.data[..., span].view(dtype), self.marks[..., span]
        view = self._view(data, marks.view(f"u{size}") if is_split else marks, start)
        if self.freed_by:
            view.release(self.freed_by)
        return view

    def part(self, first: int, count: int) -> Buffer:
        """Some of its elements, as a buffer that ends where they do."""
        span = slice(first, first + count)
        return self._view(self.data[span], self.marks[span], first * self.data.itemsize)

    def _view(self, data: Data, marks: Data, start: int) -> Buffer:
        view = Buffer(data, marks, self.kind, self.made_by, self.base)
        view.start = self.start + start
        if self.watcher:
            view.watch(self.watcher)
        if self.is_constant:
            view.make_constant()
        self.base.views.append(view)
        return view


def _origins(marks: Data) -> Data:
    """Marks of any width as bytes."""
    if marks.dtype == np.uint8:
        return marks
    return np.asarray(np.ascontiguousarray(marks).reshape(*marks.shape, 1).view(np.uint8).max(axis=-1, initial=0))


def row_major(sizes: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(sizes[dim + 1 :]) for dim in range(len(sizes)))


class MemRef:
    """A view of a buffer. With a layout that is not strided, `place` maps indices to positions instead."""

    __slots__ = ("buffer", "is_inside", "offset", "place", "sizes", "strides")

    def __init__(
        self,
        buffer: Buffer,
        offset: int,
        sizes: Sequence[int],
        strides: Sequence[int] | None = None,
        place: Callable[[Sequence[Any]], Any] | None = None,
    ) -> None:
        self.buffer, self.offset, self.sizes, self.place = buffer, offset, tuple(sizes), place
        self.strides = row_major(sizes) if strides is None else tuple(strides)
        if min(sizes, default=0) < 0:
            raise UndefinedBehaviour(f"has a negative size in the shape {list(sizes)}")
        low, high = extent(offset, self.sizes, self.strides)
        # Whether indices within the sizes are all that an access needs.
        self.is_inside = place is None and (0 in self.sizes or (low >= 0 and high < buffer.length))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.sizes

    def view(self, offset: int, sizes: Sequence[int], strides: Sequence[int] | None = None) -> MemRef:
        """Another view of the same buffer."""
        return MemRef(self.buffer, offset, sizes, strides)

    def position(self, indices: Sequence[int]) -> int:
        check_indices(indices, self.sizes)
        position = int(self.positions_of(indices))
        if not 0 <= position < self.buffer.length:
            raise UndefinedBehaviour(
                f"is out of bounds: index {list(indices)} is position {position} "
                f"of a buffer of {self.buffer.length} elements"
            )
        return position

    def positions_of(self, indices: Sequence[Any]) -> Any:
        """For ints, or arrays of them; nothing is checked."""
        if self.place:
            return self.place(indices)
        return sum([at * stride for at, stride in zip(indices, self.strides, strict=True)], self.offset)

    def load(self, indices: Sequence[int]) -> Any:
        buffer = self.buffer
        buffer.check_access()
        position = self.position(indices)
        if buffer.watcher:
            return self.gather(np.array(position)).item()
        mark = buffer.flags[position]
        return Poison(max(mark.to_bytes(8, "little"))) if mark else python_scalar(buffer.data[position])

    def store(self, indices: Sequence[int], value: Any) -> None:
        buffer = self.buffer
        buffer.check_access(writes=True)
        position = self.position(indices)
        is_poison = isinstance(value, Poison)
        if buffer.watcher:
            data = np.zeros((), buffer.data.dtype)
            data[()] = 0 if is_poison else numpy_scalar(value, data.dtype)
            self.scatter(np.array(position), Array(data, np.array(value.origin, np.uint8) if is_poison else None))
        elif is_poison:
            buffer.marks[position] = buffer.mark(value.origin)
        else:
            buffer.data[position], buffer.flags[position] = numpy_scalar(value, buffer.data.dtype), 0

    def update(self, indices: Sequence[int], change: Callable[[Any], Any]) -> Any:
        """Changes an element atomically, and returns what it was."""
        if self.buffer.watcher:
            self.buffer.watcher.start_atomic()
        old = self.load(indices)
        self.store(indices, change(old))
        return old

    def check_indices(self, indices: Sequence[Data]) -> None:
        """For arrays of one shape."""
        check_all_indices(indices, self.sizes)

    def locate(self, indices: Sequence[Any], shape: tuple[int, ...] = ()) -> Data:
        """The positions for indices that are numbers or Arrays, broadcast together and with `shape`."""
        *along, everywhere = np.broadcast_arrays(*map(integers, indices), np.broadcast_to(0, shape))
        self.check_indices(along)
        return np.broadcast_to(self.positions_of(along), everywhere.shape)

    def _checked(self, positions: Data) -> Data:
        if positions.size and not 0 <= positions.min() <= positions.max() < self.buffer.length:
            span = f"positions {positions.min()} to {positions.max()}"
            raise UndefinedBehaviour(f"is out of bounds: {span} of a buffer of {self.buffer.length} elements")
        return positions

    def positions(self) -> Data:
        """Where each element lies in the buffer."""
        check_shape(self.sizes)
        return np.broadcast_to(self.positions_of(np.indices(self.sizes, sparse=True)), self.sizes)

    def gather(self, positions: Data, lanes: Data | None = None) -> Array:
        """The elements at positions of the buffer. `lanes` is for its watcher."""
        buffer = self.buffer
        buffer.check_access()
        flat = self._checked(positions).reshape(-1)
        at = buffer.watcher.index(self, flat, lanes) if buffer.watcher else flat
        return _array(buffer.data[at].reshape(positions.shape), buffer.marks[at].reshape(positions.shape))

    def scatter(self, positions: Data, values: Array, lanes: Data | None = None) -> None:
        buffer = self.buffer
        buffer.check_access(writes=True)
        flat, values = self._checked(positions).ravel(), values.map(lambda data: np.broadcast_to(data, positions.shape))
        data = values.data.ravel()
        at = buffer.watcher.index(self, flat, lanes, data) if buffer.watcher else flat
        buffer.data[at], buffer.marks[at] = data, 0 if values.marks is None else buffer.mark(values.marks.ravel())
        if buffer.watcher:
            buffer.watcher.written(self, flat, lanes, data, buffer.data[at])

    def row(self, indices: Sequence[int], length: int) -> slice | None:
        """Where a run along the last dimension lies in the buffer's data; None if that needs a closer look."""
        if not self.is_inside or self.buffer.watcher or self.buffer.freed_by:
            return None
        first = self.offset
        for at, size, stride in zip(indices, self.sizes, self.strides, strict=True):
            if not 0 <= at < size:
                return None
            first += at * stride
        is_one_run = self.strides[-1] == 1 and indices[-1] + length <= self.sizes[-1]
        return slice(first, first + length) if is_one_run else None

    def is_same_view(self, other: object) -> bool:
        return isinstance(other, MemRef) and all(getattr(self, name) == getattr(other, name) for name in self.__slots__)

    def _window(self, flat: Data) -> Data:
        # As plain bytes, since `as_strided` cannot describe every small float.
        items, strides = flat[self.offset :].view(f"V{flat.itemsize}"), [each * flat.itemsize for each in self.strides]
        return as_strided(items, self.sizes, strides).view(flat.dtype)

    def _has_window(self) -> bool:
        return (
            self.is_inside
            and not self.buffer.watcher
            and self.buffer.data.dtype != object
            and 0 not in self.sizes
            and max(map(abs, self.strides), default=0) < 1 << 40
        )

    def read(self) -> Array:
        """A copy of all the elements."""
        if not self._has_window():
            return self.gather(self.positions())
        self.buffer.check_access()
        check_shape(self.sizes)
        return _array(self._window(self.buffer.data).copy(), self._window(self.buffer.marks).copy())

    def write(self, values: Array) -> None:
        if values.shape != self.sizes:
            raise UndefinedBehaviour(
                f"writes the shape {list(values.shape)} to a buffer of the shape {list(self.sizes)}"
            )
        if not self._has_window():
            self.scatter(self.positions(), values)
            return
        self.buffer.check_access(writes=True)
        self._window(self.buffer.data)[...] = values.data
        self._window(self.buffer.marks)[...] = 0 if values.marks is None else self.buffer.mark(values.marks)

    def check_type(self, type: Type) -> MemRef:
        """Raises unless each static size, stride and offset of the type is this view's: generated code trusts it."""
        if not isinstance(type, MemRefType):
            return self
        strided = type.strides_and_offset()
        fits = compatible_shapes(type.shape, self.sizes)
        if fits and strided and 0 not in self.sizes:
            # The stride of a dimension of one element is never used.
            strides = row_major(self.sizes) if type.has_identity_layout else strided.strides
            pairs = zip(strides, self.strides, self.sizes, strict=True)
            fits = all(stated in (None, actual) or size == 1 for stated, actual, size in pairs)
            fits = fits and not self.place and strided.offset in (None, self.offset)
        if not fits:
            actual = f"sizes {list(self.sizes)}, strides {list(self.strides)} and offset {self.offset}"
            raise UndefinedBehaviour(f"gives the type '{type}' to a view with {actual}")
        return self


def _array(data: Data, marks: Data) -> Array:
    return Array(data, _origins(marks) if marks.any() else None)


def extent(offset: int, sizes: Sequence[int], strides: Sequence[int]) -> tuple[int, int]:
    """The lowest and highest position of a strided view that is not empty."""
    reaches = [(size - 1) * stride for size, stride in zip(sizes, strides, strict=True)]
    return offset + sum(min(reach, 0) for reach in reaches), offset + sum(max(reach, 0) for reach in reaches)


def new_memref(
    type: MemRefType, sizes: Sequence[int], symbols: Sequence[int], origin: int, kind: Kind, made_by: Op | None
) -> MemRef:
    """A view of a new buffer that just holds it, with every element marked `origin`. `symbols` are the layout's."""
    check_shape(sizes)
    layout = type.layout_map()
    place: Callable[[Sequence[Any]], Any] | None = None
    if type.has_identity_layout:
        offset, strides = 0, row_major(sizes)
    elif type.strides_and_offset() is not None:
        corners = [[int(dim == at) for dim in range(len(sizes))] for at in range(-1, len(sizes))]
        offset, *steps = [layout.evaluate([*corner, *symbols])[0] for corner in corners]
        strides = tuple(step - offset for step in steps)
    else:
        # Several results index a row-major array that is as large as they get.
        grid = layout.evaluate([*np.indices(sizes, sparse=True), *symbols])
        weights = row_major([int(np.max(each, initial=0)) + 1 for each in grid])
        offset, strides = 0, row_major(sizes)

        def place(indices: Sequence[Any]) -> Any:
            return sum(at * weight for at, weight in zip(layout.evaluate([*indices, *symbols]), weights, strict=True))

    last = int(np.max(place(np.indices(sizes, sparse=True)), initial=0)) if place else extent(offset, sizes, strides)[1]
    length = 0 if 0 in sizes else max(last + 1, 0)
    check_shape([length])
    buffer = Buffer(np.zeros(length, dtype_of(type.element)), np.full(length, origin, np.uint8), kind, made_by)
    return MemRef(buffer, offset, sizes, strides, place)
