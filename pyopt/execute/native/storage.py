"""How LLVM lays out an element in memory, for those that numpy holds in another way."""

from __future__ import annotations

from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data, bits_of, dtype_of, fit_array, with_bits
from pyopt.execute.boundary import cell_shape
from pyopt.integers import ceil_div
from pyopt.ir import IntegralType, NumberType, Type, VectorType


def _power_of_two(least: int) -> int:
    return 1 << max(least - 1, 0).bit_length()


class Storage:
    """Converts between arrays of numbers and arrays of `dtype`, whose items are whole elements as LLVM stores them."""

    def __init__(self, element: Type) -> None:
        self.number, self.cell = element.scalar, cell_shape(element)
        # Whether the numbers are stored as they are.
        self.is_plain = not isinstance(element, VectorType)
        self.dtype: np.dtype[Any] = dtype_of(self.number)
        if not isinstance(self.number, NumberType):
            return
        # A row is a scalar or a vector of one dimension, whose numbers are packed bit by bit and then padded.
        self._width, self._lanes = self.number.width, self.cell[-1] if self.cell else 1
        size = ceil_div(self._width * self._lanes, 8)
        self._row_size = _power_of_two(size) if size <= 16 or not self.is_plain else ceil_div(size, 16) * 16
        self._is_packed = not self.is_plain or self.dtype.kind == "O"
        if self._is_packed:
            self.is_plain, self.dtype = False, np.dtype(f"V{self._row_size * int(np.prod(self.cell[:-1]))}")
        elif isinstance(self.number, IntegralType) and self._width == 1:
            self.dtype = np.dtype(bool)
        else:
            self.is_plain = self._width == 8 * self.dtype.itemsize

    def stored(self, numbers: Data) -> Data:
        """A view, where that can be."""
        if self.is_plain and numbers.dtype == self.dtype:
            return numbers
        differs_in_sign = {numbers.dtype.kind, self.dtype.kind} == {"i", "u"} and numbers.dtype.isnative
        if self.is_plain and differs_in_sign and numbers.itemsize == self.dtype.itemsize:
            return numbers.view(self.dtype)
        numbers = fit_array(numbers, self.number)
        if self.is_plain or not isinstance(self.number, NumberType):
            return numbers.astype(self.dtype, copy=False)
        bits, mask = bits_of(numbers, self.number), (1 << self._width) - 1
        if not self._is_packed:
            return np.asarray(bits & mask).view(self.dtype)
        rows = bits.reshape(-1, self._lanes).tolist()
        packed = [sum((number & mask) << lane * self._width for lane, number in enumerate(row)) for row in rows]
        data = bytearray().join(row.to_bytes(self._row_size, "little") for row in packed)
        return np.frombuffer(data, self.dtype).reshape(numbers.shape[: numbers.ndim - len(self.cell)])

    def numbers(self, stored: Data) -> Data:
        if self.is_plain or not isinstance(self.number, NumberType):
            return stored
        if not self._is_packed:
            return with_bits(stored.view(f"u{stored.itemsize}"), self.number)
        data, size = stored.tobytes(), self._row_size
        rows = [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]
        bits = np.array([row >> lane * self._width for row in rows for lane in range(self._lanes)], object)
        return with_bits(bits, self.number).reshape((*stored.shape, *self.cell))
