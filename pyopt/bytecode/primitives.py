"""Numbers, blobs and sections as bytes, in both directions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from pyopt.bytecode.layout import PADDING, Section
from pyopt.diagnostics import IRError
from pyopt.input_files import Contents
from pyopt.ir.builtin.blobs import CHUNK, LARGE, Blob

T = TypeVar("T")


class Cursor:
    """Reads a span of the file, which `what` names in errors. Nothing is allocated for more than the span can hold."""

    def __init__(self, contents: Contents, start: int, end: int, what: str) -> None:
        self._contents, self._end, self.what = contents, end, what
        # The bytes at hand, where in the file they begin, and how many of them have been read.
        self._window, self._base, self._at = b"", start, 0

    @property
    def offset(self) -> int:
        return self._base + self._at

    @property
    def left(self) -> int:
        return self._end - self._base - self._at

    def error(self, problem: str) -> IRError:
        return IRError(f"malformed bytecode at byte {self.offset}, in {self.what}: {problem}")

    def require(self, condition: object, problem: str) -> None:
        if not condition:
            raise self.error(problem)

    def expect_end(self) -> None:
        if self.left:
            raise self.error(f"{self.left} bytes are left over")

    def _require_bytes(self, size: int) -> None:
        if size > self.left:
            raise self.error(f"it ends too early, with {self.left} bytes left where {size} are needed")

    def take(self, size: int) -> bytes:
        if self._at + size > len(self._window):
            self._require_bytes(size)
            start = self.offset
            self._window = self._contents[start : min(start + max(size, CHUNK), self._end)]
            self._base, self._at = start, 0
        self._at += size
        return self._window[self._at - size : self._at]

    def skip(self, size: int) -> int:
        """Returns where the bytes start."""
        self._require_bytes(size)
        self._at += size
        return self.offset - size

    def part(self, size: int, what: str) -> Cursor:
        start = self.skip(size)
        return Cursor(self._contents, start, start + size, what)

    def copy(self, what: str) -> Cursor:
        return Cursor(self._contents, self.offset, self._end, what)

    def blob(self, size: int) -> bytes | Blob:
        return self.take(size) if size < LARGE else Blob(self._contents, self.skip(size), size)

    def byte(self) -> int:
        if self._at >= len(self._window):
            return self.take(1)[0]
        self._at += 1
        return self._window[self._at - 1]

    def number(self) -> int:
        """The zeros at the low end of the first byte count the bytes that follow."""
        window, at = self._window, self._at
        if at + 2 < len(window):  # most numbers
            first = window[at]
            if first & 1:
                self._at = at + 1
                return first >> 1
            if first & 2:
                self._at = at + 2
                return (first | window[at + 1] << 8) >> 2
        first = self.byte()
        if not first:
            return int.from_bytes(self.take(8), "little")
        size = (first & -first).bit_length()
        return (int.from_bytes(self.take(size - 1), "little") << 8 | first) >> size if size > 1 else first >> 1

    def signed(self) -> int:
        number = self.number()
        return (number >> 1) ^ -(number & 1)

    def flagged(self) -> tuple[int, int]:
        return divmod(self.number(), 2)

    def times(self, count: int, item: Callable[[], T]) -> list[T]:
        """Each item takes at least a byte."""
        self._require_bytes(count)
        return [item() for _ in range(count)]

    def listed(self, item: Callable[[], T]) -> list[T]:
        return self.times(self.number(), item)

    def pick(self, table: Sequence[T], what: str, at: int | None = None) -> T:
        at = self.number() if at is None else at
        if at >= len(table):
            raise self.error(f"there is no {what} {at}, only {len(table)} of them")
        return table[at]

    def align(self, alignment: int) -> None:
        self.require(0 < alignment < 1 << 32 and not alignment & (alignment - 1), "an alignment is no power of two")
        self.require(not self.take(-self.offset % alignment).strip(PADDING), "the padding holds other bytes than 0xCB")

    def section(self) -> tuple[Section, Cursor]:
        is_aligned, number = divmod(self.byte(), 128)
        kind, size = self.pick([*Section], "section", number), self.number()
        if is_aligned:
            self.align(self.number())
        if size > self.left:
            raise self.error(f"{kind.title} ends too early, with {self.left} of its {size} bytes")
        return kind, self.part(size, kind.title)

    def section_of(self, wanted: Section) -> Cursor:
        kind, cursor = self.section()
        self.require(kind is wanted, f"expected {wanted.title}")
        return cursor


class Buffer:
    """Collects output. Large data is only referred to."""

    def __init__(self) -> None:
        self._done: list[bytes | Blob] = []
        self._done_size = 0
        self._open = bytearray()
        self.byte = self._open.append

    def __len__(self) -> int:
        return self._done_size + len(self._open)

    @property
    def parts(self) -> list[bytes | Blob]:
        return [*self._done, bytes(self._open)]

    def raw(self, data: bytes | Blob) -> None:
        if len(data) < LARGE:
            self._open += data[:]
        else:
            self._done_size = len(self) + len(data)
            self._done += [bytes(self._open), data]
            self._open.clear()

    def extend(self, other: Buffer) -> None:
        for part in other.parts:
            self.raw(part)

    def number(self, number: int) -> None:
        if number < 128:
            self._open.append(number << 1 | 1)
        elif (size := (number.bit_length() + 6) // 7) <= 8:
            self._open += ((number << 1 | 1) << size - 1).to_bytes(size, "little")
        else:
            self._open += b"\0" + number.to_bytes(8, "little")

    def signed(self, number: int) -> None:
        self.number(number << 1 ^ number >> 63)

    def flagged(self, number: int, flag: object) -> None:
        self.number(number << 1 | bool(flag))

    def listed(self, numbers: Sequence[int]) -> None:
        self.number(len(numbers))
        for number in numbers:
            self.number(number)

    def align(self, alignment: int) -> None:
        self.raw(PADDING * (-len(self) % alignment))

    def section(self, kind: Section, contents: Buffer, alignment: int = 1) -> None:
        self.byte(kind | 128 * (alignment > 1))
        self.number(len(contents))
        if alignment > 1:
            self.number(alignment)
            self.align(alignment)
        self.extend(contents)
