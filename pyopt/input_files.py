"""The bytes of an input. Those of a large file stay in it, and are read a part at a time."""

from __future__ import annotations

import os
import stat

from pyopt.diagnostics import IRError

# A smaller file is read at once.
_LARGE = 1 << 20


class OpenFile:
    """Is sliced like `bytes`. It is not mapped: pages once touched would count as memory, and a cut file would crash.

    Replacing the file by another does no harm, since it stays open.
    """

    def __init__(self, descriptor: int, name: str) -> None:
        self._descriptor, self._name = descriptor, name
        self._first_state = self._state()

    def _state(self) -> tuple[int, int]:
        found = os.fstat(self._descriptor)
        return found.st_size, found.st_mtime_ns

    def __len__(self) -> int:
        return self._first_state[0]

    def __getitem__(self, span: slice) -> bytes:
        start, stop, _ = span.indices(len(self))
        parts = []
        try:
            while start < stop and (part := os.pread(self._descriptor, stop - start, start)):
                parts.append(part)
                start += len(part)
            if self._state() != self._first_state:
                raise IRError(f"the input file '{self._name}' has changed while pyopt was working on it")
        except OSError as error:
            raise IRError(f"cannot read input file '{self._name}': {error.strerror}") from None
        return b"".join(parts)

    def __del__(self, close: object = os.close) -> None:  # `os` may be gone at exit
        close(self._descriptor)  # type: ignore[operator]


Contents = bytes | OpenFile


def _is_standard_output(file: os.stat_result) -> bool:
    try:
        return os.path.samestat(file, os.fstat(1))
    except OSError:  # it is closed
        return False


def read_input(path: str, lazily: bool = False) -> Contents:
    """The file at `path`, or standard input for "-". With `lazily`, it must not be overwritten while it is in use."""
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as stream:
            found = os.fstat(stream.fileno())
            is_large = stat.S_ISREG(found.st_mode) and found.st_size >= _LARGE
            if lazily and is_large and not stream.tell() and not _is_standard_output(found):
                return OpenFile(os.dup(stream.fileno()), path)
            return stream.read()
    except OSError as error:
        raise IRError(f"cannot open input file '{path}': {error.strerror}") from None
