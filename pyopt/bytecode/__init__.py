"""MLIR's bytecode: the other way in and out. The reader and the writer are imported only when they are needed."""

from __future__ import annotations

from pyopt.ir.core import Op
from pyopt.syntax import Source, parse_source

__all__ = ["VERSION", "read_source"]

VERSION = 6


def read_source(
    source: Source, allow_unregistered: bool = False, keep_names: bool = False, implicit_module: bool = True
) -> Op:
    """As `parse_source`, for text and for bytecode."""
    if source.bytecode is None:
        return parse_source(source, allow_unregistered, keep_names, implicit_module)
    from pyopt.bytecode.reader import read_bytecode

    return read_bytecode(source.bytecode, source.name, allow_unregistered, implicit_module)
