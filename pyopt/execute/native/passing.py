"""Arguments and results as the bytes that compiled code reads and writes: scalars, and memref descriptors."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data, dtype_of
from pyopt.execute.boundary import argument_layout, from_numbers, number_type, numbers_shape, to_numbers
from pyopt.execute.calling import checked_numbers, exported
from pyopt.execute.memory import extent, row_major
from pyopt.execute.models import model_of
from pyopt.execute.native.loading import C_LIBRARY
from pyopt.execute.native.storage import Storage
from pyopt.execute.values import Array
from pyopt.ir import BaseMemRefType, IRError, MemRefType, RankedType, ShapedType, Type, VectorType, compatible_shapes
from pyopt.pipeline.lowering import GLOBAL_ALLOCATION

WORD = 8
# In place of the pointer to free, a global has the first of these, and an argument the second.
_NOT_ALLOCATED = (GLOBAL_ALLOCATION, 0)
_ALIGNMENT = 64


def _words(*numbers: int) -> bytes:
    return struct.pack(f"{len(numbers)}q", *numbers)


def _address(array: Data) -> int:
    return int(array.ctypes.data)


class Allocation:
    """Memory from `malloc`, which is freed when the last array that lies in it goes."""

    def __init__(self, address: int) -> None:
        self.address, self._free = address, C_LIBRARY.free

    def __del__(self) -> None:
        self._free(self.address)


class _Bytes:
    def __init__(self, address: int, count: int, owner: Allocation | None) -> None:
        self.__array_interface__ = {"version": 3, "typestr": "|u1", "shape": (count,), "data": (address, False)}
        self.owner = owner


class Passage:
    """How one argument or result crosses: `declared` is its type in the source, and `type` that of its storage."""

    def __init__(self, declared: Type, type: Type) -> None:
        self.declared, self.type, self.is_buffer = declared, type, isinstance(type, BaseMemRefType)
        self.has_descriptor = isinstance(type, ShapedType) and not isinstance(type, VectorType)
        self._shape, self._model = numbers_shape(declared), model_of(declared.scalar)
        self.storage = Storage(type.scalar if self.has_descriptor else type)
        words = 3 + 2 * type.rank if isinstance(type, RankedType) else 2
        # The bytes of each parameter that it becomes.
        self.parts = [WORD] * words if self.has_descriptor else [self.storage.dtype.itemsize]
        self._strided = None
        if isinstance(type, MemRefType) and not type.has_identity_layout:
            self._strided = type.strides_and_offset()

    def checked(self, given: Any) -> Data:
        """What the caller gave, as stored elements."""
        is_ready = isinstance(given, np.ndarray) and self.storage.is_plain and given.dtype == self.storage.dtype
        numbers = given if is_ready else checked_numbers(given, self.declared)
        if self._shape is not None and not compatible_shapes(self._shape, numbers.shape):
            raise IRError(f"the shape {list(numbers.shape)} does not fit the type '{self.declared}'")
        if self._model and not (numbers.size and self._model.keeps(numbers)):
            numbers = to_numbers(from_numbers(Array(numbers), self.declared), self.declared).data
        return self.storage.stored(numbers)

    def fits(self, stored: Data) -> bool:
        """Whether the code can use the array where it lies."""
        if not stored.size or not stored.flags.aligned or stored.dtype.type is np.void:
            return not stored.size
        if self._strided is None:
            return stored.flags.c_contiguous
        steps = zip(stored.shape, stored.strides, self._strided.strides, strict=True)
        return all(
            size == 1 or (step % stored.itemsize == 0 and wanted in (None, step // stored.itemsize))
            for size, step, wanted in steps
        )

    def copied(self, stored: Data) -> Data:
        """In new memory, and in the type's layout."""
        shape, size = stored.shape, stored.itemsize
        offset, strides = argument_layout(self._strided, shape) if self._strided else (0, row_major(shape))
        low, high = extent(offset, [each or 1 for each in shape], strides)
        memory = np.zeros((max(high, 0) - min(low, 0) + 1) * size + _ALIGNMENT, np.uint8)
        start = -_address(memory) % _ALIGNMENT + (offset - min(low, 0)) * size
        copy: Data = np.ndarray(shape, stored.dtype, memory, start, [stride * size for stride in strides])
        copy[...] = stored
        return copy

    def argument(self, stored: Data, kept: list[object]) -> bytes:
        """For an array that `fits`. `kept` learns what must outlive the call."""
        if not self.has_descriptor:
            return stored.tobytes()
        offset, strides = 0, row_major(stored.shape)
        if self._strided:
            steps = zip(stored.strides, self._strided.strides, strict=True)
            strides = tuple(step // stored.itemsize if wanted is None else wanted for step, wanted in steps)
            # No element may lie before the buffer's start.
            lowest, _ = extent(0, [size or 1 for size in stored.shape], strides)
            offset = -lowest if self._strided.offset is None else self._strided.offset
        descriptor = _words(0, _address(stored) - offset * stored.itemsize, offset, *stored.shape, *strides)
        if isinstance(self.type, RankedType):
            return descriptor
        kept.append(outside := ctypes.create_string_buffer(descriptor))
        return _words(stored.ndim, ctypes.addressof(outside))

    def result(self, data: bytes, allocations: dict[int, Allocation]) -> Data:
        """The numbers of a result. Results that lie in one allocation share it."""
        if not self.has_descriptor:
            return self.numbers(np.frombuffer(bytearray(data), self.storage.dtype).reshape(()))
        if not isinstance(self.type, RankedType):
            rank, outside = struct.unpack("2q", data)
            data = ctypes.string_at(outside, (3 + 2 * rank) * WORD)
            C_LIBRARY.free(outside)
        allocated, aligned, offset, *rest = struct.unpack(f"{len(data) // WORD}q", data)
        if allocated not in (*_NOT_ALLOCATED, *allocations):
            allocations[allocated] = Allocation(allocated)
        owner, rank = allocations.get(allocated), len(rest) // 2
        view = self._view(aligned, offset, rest[:rank], rest[rank:], owner)
        return self.numbers(view if owner else view.copy())

    def _view(self, base: int, offset: int, shape: Sequence[int], strides: Sequence[int], owner: Any) -> Data:
        dtype, size = self.storage.dtype, self.storage.dtype.itemsize
        if min(shape, default=0) < 0:
            raise IRError(f"a result has a negative size in the shape {list(shape)}")
        if 0 in shape:
            return np.empty(shape, dtype)
        low, high = extent(offset, shape, strides)
        memory = np.asarray(_Bytes(base + low * size, (high - low + 1) * size, owner))
        return np.ndarray(shape, dtype, memory, (offset - low) * size, [stride * size for stride in strides])

    def numbers(self, stored: Data) -> Data:
        """As the interpreter gives them."""
        if stored.dtype == bool:
            return np.asarray(stored.view(np.uint8) & 1).view(bool)
        numbers = self.storage.numbers(stored)
        if self._model:
            return numbers.astype(dtype_of(number_type(self.declared)))
        return numbers if self.storage.is_plain else exported(numbers, self.declared)
