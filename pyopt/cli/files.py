"""Reads a command's input, and writes its output."""

from __future__ import annotations

import errno
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress

from pyopt.bytecode import read_source
from pyopt.cli.signals import uninterrupted
from pyopt.diagnostics import IRError
from pyopt.ir import Op, verify
from pyopt.ir.builtin.blobs import Part, chunks_of
from pyopt.syntax import Source

SPLIT_MARKER = "// -----"


def verified_module(source: Source, allow_unregistered: bool) -> Op:
    module = read_source(source, allow_unregistered)
    verify(module)
    return module


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def write_line(text: str) -> None:
    write_output("-", f"{text}\n")


def _chunks(parts: Sequence[Part]) -> Iterator[bytes]:
    return (chunk for part in parts for chunk in chunks_of(part))


def joined(parts: Sequence[Part]) -> bytes:
    return b"".join(_chunks(parts))


def write_output(path: str, *data: Part) -> None:
    """Writes where the shell's `>` would, but a file keeps its old content unless it gets all of the new."""
    try:
        sys.stdout.flush()
        try:
            old = None if path == "-" else os.stat(path)
        except FileNotFoundError:
            if not os.path.basename(path):
                raise
            old = None
        descriptor = 1 if path == "-" else _descriptor_named(path)
        if descriptor is not None or (old and not stat.S_ISREG(old.st_mode)):
            with open(path if descriptor is None else descriptor, "wb", closefd=descriptor is None) as stream:
                stream.writelines(_chunks(data))
            return
        with uninterrupted():
            _write_file(os.path.realpath(path), data, old)
    except OSError as error:
        name = "the output" if path == "-" else f"output file {path!r}"
        raise IRError(f"cannot write {name}: {error.strerror}") from None


def _descriptor_named(path: str) -> int | None:
    """For /dev/stdout and the like. Opening it anew would lose the place that the shell has reached in it."""
    folder, name = os.path.split(path)
    if name.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd") and os.path.exists(path):
        return int(name)
    return _descriptor_named(os.path.join(folder, os.readlink(path))) if os.path.islink(path) else None


def _write_file(path: str, data: Sequence[Part], old: os.stat_result | None) -> None:
    """In one step, unless a new file could not take the old one's place: its other names, its owner, its mount."""
    if old is None:
        return _replace(path, data, old)
    os.close(os.open(path, os.O_WRONLY))  # renaming would not ask whether the file may be written
    if old.st_nlink == 1:
        try:
            return _replace(path, data, old)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO):  # overwriting would risk more
                raise
    _overwrite(path, joined(data))  # the weights may still be in this very file


def _replace(path: str, data: Sequence[Part], old: os.stat_result | None) -> None:
    temporary = os.path.join(os.path.dirname(path), f".pyopt-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as stream:
            if old:
                import shutil

                os.chown(temporary, old.st_uid, old.st_gid)
                shutil.copystat(path, temporary)
                os.utime(temporary)
            stream.writelines(_chunks(data))
        os.replace(temporary, path)
    finally:
        with suppress(OSError):
            os.unlink(temporary)


def _overwrite(path: str, data: bytes) -> None:
    with open(path, "r+b", buffering=0) as stream:
        old, written = stream.readall(), 0
        stream.seek(0)
        try:
            while written < len(data):
                written += stream.write(data[written:])
        except OSError:
            stream.truncate(len(old))
            stream.seek(0)
            stream.write(old[:written])
            raise
        stream.truncate()
