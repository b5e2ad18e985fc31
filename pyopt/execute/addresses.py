"""Made-up addresses for buffers, and the bytes behind them. A pointer at run time is such an address, as an int."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pyopt.algebra.dtypes import dtype_of
from pyopt.algebra.meanings import CannotRun, UndefinedBehaviour
from pyopt.execute.memory import Buffer, MemRef
from pyopt.execute.values import Array
from pyopt.integers import ceil_div
from pyopt.ir import Type

# The bits of an address above these number its allocation, so a pointer that leaves one lands in no other.
OFFSET_BITS = 36


class Encoding(NamedTuple):
    """How elements that a buffer holds as objects look as bytes."""

    size: int
    encode: Callable[[Any], Array]
    decode: Callable[[Array], Any]
    element: Type


class AddressSpace:
    """Of one run. Bytes are an Array of uint8, with a mark for each."""

    def __init__(self) -> None:
        self._allocations: list[Buffer] = []
        self._starts: dict[Buffer, int] = {}
        self._views: dict[tuple[int, np.dtype[Any]], Buffer] = {}
        self.encodings: dict[Buffer, Encoding] = {}
        # For quick access: by element type and number, the whole of each allocation that has been seen as that type.
        self.typed: defaultdict[Type, dict[int, Buffer]] = defaultdict(dict)

    def of(self, buffer: Buffer) -> int:
        """Given out in the order of asking, so that it is the same on every run."""
        if buffer.base not in self._starts:
            self._allocations.append(buffer.base)
            self._starts[buffer.base] = len(self._allocations) << OFFSET_BITS
        return self._starts[buffer.base] + buffer.start

    def find(self, address: int) -> tuple[Buffer, int]:
        """The nearest allocation, and how many bytes into it the address is; that may be out of its bounds."""
        number = address + (1 << OFFSET_BITS - 1) >> OFFSET_BITS
        if not 1 <= number <= len(self._allocations):
            pointer = f"the pointer {address % (1 << 64):#x}, which is in no allocation"
            raise UndefinedBehaviour(f"uses {pointer if address else 'a null pointer'}")
        return self._allocations[number - 1], address - (number << OFFSET_BITS)

    def holds(self, value: object) -> bool:
        """Whether it is an address within an allocation, or at its end."""
        if not isinstance(value, int) or not 1 <= value >> OFFSET_BITS <= len(self._allocations):
            return False
        buffer, offset = self.find(value)
        return 0 <= offset <= buffer.length * buffer.data.itemsize

    def view(self, address: int, element: Type) -> Buffer | None:
        """The rest of an allocation as elements of a type; None if its marks cannot be shared that way."""
        key = address, dtype_of(element)
        if key not in self._views:
            buffer, offset = self.find(address)
            found = buffer.tail(offset, key[1])
            if found is None:
                return None
            self._views[key] = found
        return self._views[key]

    def _span(self, address: int, count: int, writes: bool) -> tuple[Buffer, slice, slice]:
        """The elements that the bytes touch, and where the bytes are within those."""
        buffer, offset = self.find(address)
        buffer.check_access(writes)
        if buffer.watcher:
            raise CannotRun("cannot be run: a kernel's buffer cannot be reached through a pointer")
        if buffer.data.dtype == object and buffer not in self.encodings:
            raise CannotRun("cannot be run: the buffer's elements cannot be seen as bytes")
        size = self.encodings[buffer].size if buffer in self.encodings else buffer.data.itemsize
        if not 0 <= offset <= offset + count <= buffer.length * size:
            span = f"bytes {offset} to {offset + count} of a buffer of {buffer.length * size}"
            raise UndefinedBehaviour(f"is out of bounds: {span}")
        first, skipped = divmod(offset, size)
        return buffer, slice(first, ceil_div(offset + count, size)), slice(skipped, skipped + count)

    def _bytes_of(self, buffer: Buffer, elements: slice) -> Array:
        if encoding := self.encodings.get(buffer):
            items = MemRef(buffer, elements.start, [elements.stop - elements.start]).read().items()
            return Array.combine(lambda *parts: np.concatenate(parts), *map(encoding.encode, items))
        marks = buffer.marks[elements]
        data = buffer.data[elements].view(np.uint8).copy()
        return Array(data, np.repeat(marks, buffer.data.itemsize) if marks.any() else None)

    def read(self, address: int, count: int) -> Array:
        if not count:
            return Array(np.zeros(0, np.uint8))
        buffer, elements, within = self._span(address, count, writes=False)
        found = self._bytes_of(buffer, elements)
        return Array(found.data[within], None if found.marks is None else found.marks[within])

    def write(self, address: int, values: Array) -> None:
        if not values.data.size:
            return
        buffer, elements, within = self._span(address, values.data.size, writes=True)
        encoding, size = self.encodings.get(buffer), buffer.data.itemsize
        if encoding or within.start or within.stop % size:
            old = self._bytes_of(buffer, elements)
            # An element has one mark, so one that is written in parts counts as defined from the first part on.
            values = (old if encoding else Array(old.data)).updated(within, values)
        if encoding:
            whole = MemRef(buffer, 0, [buffer.length])
            for at, row in enumerate(values.map(lambda data: data.reshape(-1, encoding.size)).rows(), elements.start):
                whole.store([at], encoding.decode(row))
            return
        buffer.data[elements].view(np.uint8)[:] = values.data
        buffer.marks[elements] = 0 if values.marks is None else values.marks.reshape(-1, size).max(axis=1)
