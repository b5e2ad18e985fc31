"""Large data, such as a network's weights, which stays in the input until someone needs its values."""

from __future__ import annotations

from binascii import crc32, hexlify, unhexlify
from collections.abc import Iterator
from functools import cached_property

from pyopt.input_files import Contents

# Data of fewer bytes is kept as `bytes`.
LARGE = 2048
# How many bytes are worked on at once: few enough for the processor's cache.
CHUNK = 1 << 17


class Blob:
    """`size` bytes that lie in `contents` from `start` on, as they are or as hex digits. Equal if the bytes are."""

    def __init__(self, contents: Contents, start: int = 0, size: int | None = None, is_hex: bool = False) -> None:
        self._contents, self._start, self._width = contents, start, 1 + is_hex
        self._size = len(contents) if size is None else size

    def __len__(self) -> int:
        return self._size

    def after(self, skipped: int) -> Blob:
        return Blob(self._contents, self._start + skipped * self._width, self._size - skipped, self._width == 2)

    def as_written(self, start: int = 0, stop: int | None = None) -> bytes:
        stop = self._size if stop is None else min(stop, self._size)
        return self._contents[self._start + start * self._width : self._start + stop * self._width]

    def __getitem__(self, span: slice) -> bytes:
        written = self.as_written(*span.indices(self._size)[:2])
        return unhexlify(written) if self._width == 2 else written

    def chunks(self) -> Iterator[bytes]:
        return (self[at : at + CHUNK] for at in range(0, self._size, CHUNK))

    def hex_chunks(self) -> Iterator[bytes]:
        """In upper case."""
        for at in range(0, self._size, CHUNK):
            digits = self.as_written(at, at + CHUNK)
            if self._width == 1:
                yield hexlify(digits).upper()
            else:
                yield digits.upper() if any(letter in digits for letter in b"abcdef") else digits

    @cached_property
    def data(self) -> bytes:
        """All of it, in memory from now on."""
        data = self[:] if self._width == 1 else b"".join(self.chunks())
        self._contents, self._start, self._width = data, 0, 1
        return data

    def repeats_every(self, period: int) -> bool:
        head = self[: 2 * period]
        return head[:period] == head[period:] and all(
            self[at + period : at + period + CHUNK] == self[at : min(at + CHUNK, self._size - period)]
            for at in range(0, self._size - period, CHUNK)
        )

    @cached_property
    def checksum(self) -> int:
        """Raises ValueError if what should be hex digits is not."""
        total = 0
        for chunk in self.chunks():
            total = crc32(chunk, total)
        return total

    def __hash__(self) -> int:
        return self.checksum

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Blob) or (self._size, self.checksum) != (other._size, other.checksum):
            return False
        return self is other or all(map(bytes.__eq__, self.chunks(), other.chunks()))

    def __reduce__(self) -> tuple[type[Blob], tuple[bytes]]:
        return Blob, (self.data,)


def as_blob(data: bytes | Blob) -> Blob:
    return data if isinstance(data, Blob) else Blob(data)


class HexDigits:
    """A part of some output: a blob that is to be written in hex."""

    def __init__(self, blob: Blob) -> None:
        self.blob = blob

    def __str__(self) -> str:
        return b"".join(self.blob.hex_chunks()).decode()


# Output is a list of these, so that weights go from file to file without being in memory.
Part = str | bytes | Blob | HexDigits


def chunks_of(part: Part) -> Iterator[bytes]:
    if isinstance(part, str | bytes):
        return iter([part.encode("utf-8", "surrogateescape") if isinstance(part, str) else part])
    return part.chunks() if isinstance(part, Blob) else part.blob.hex_chunks()
