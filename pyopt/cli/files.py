"""Splits the input and writes the output."""

from __future__ import annotations

import os
import stat
import sys

from pyopt.diagnostics import IRError
from pyopt.syntax import Source

SPLIT_MARKER = "// -----"


def split_source(source: Source, marker: str) -> list[Source]:
    chunks, line = list[Source](), 1
    for text in source.text.split(marker):
        chunks.append(Source(text, source.name, line, len(marker) + 1 if chunks else 1))
        line += text.count("\n")
    return chunks


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def write_output(path: str, data: bytes) -> None:
    """A regular file is replaced in one step, so it is never seen half written. A device or pipe is written to."""
    try:
        if path == "-" or _is_stream(path):
            sys.stdout.flush()
            with open(1 if path == "-" else path, "wb" if path == "-" else "ab", closefd=path != "-") as stream:
                stream.write(data)
        else:
            _replace(os.path.realpath(path), data)
    except OSError as error:
        raise IRError(
            f"cannot write {'the output' if path == '-' else f'output file {path!r}'}: {error.strerror}"
        ) from None


def _is_stream(path: str) -> bool:
    """A device or pipe, or a name for a file that the shell has already opened."""
    return os.path.exists(path) and (not os.path.isfile(path) or path.startswith(("/dev/std", "/dev/fd/", "/proc/")))


def _replace(path: str, data: bytes) -> None:
    folder, name = os.path.split(path)
    temporary = os.path.join(folder, f".{name[:100]}.{os.urandom(4).hex()}.tmp")
    stream = open(temporary, "xb")  # noqa: SIM115 (it is removed below only if this made it)
    try:
        with stream:
            stream.write(data)
        if os.path.exists(path):
            os.chmod(temporary, stat.S_IMODE(os.stat(path).st_mode))
        os.replace(temporary, path)
    except BaseException:
        os.unlink(temporary)
        raise
