"""Finds the functions that read and print an op's custom form, compiling its format on first use."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pyopt.diagnostics import IRError
from pyopt.ir.core import Op
from pyopt.memo import cache
from pyopt.syntax.format_elements import read_format
from pyopt.syntax.format_parser import ParserCompiler
from pyopt.syntax.format_printer import PrinterCompiler

if TYPE_CHECKING:
    from pyopt.syntax.parser import Parser
    from pyopt.syntax.printer import Printer


@cache
def _elements(cls: type[Op]) -> list[Any]:
    if cls.syntax is None:
        raise IRError(f"custom op '{cls.name}' has no custom assembly form")
    return read_format(cls.syntax, cls.spec)


@cache
def compiled_parser(cls: type[Op]) -> Callable[[Parser], Op]:
    return ParserCompiler(cls, _elements(cls)).build()


@cache
def compiled_printer(cls: type[Op]) -> Callable[[Op, Printer], str]:
    return PrinterCompiler(cls, _elements(cls)).build()


def parser_of(cls: type[Op]) -> Callable[[Parser], Op]:
    is_handwritten = any("parse" in vars(base) for base in cls.__mro__ if base is not Op)
    return cls.parse if is_handwritten or cls.syntax is None else compiled_parser(cls)


def printer_of(cls: type[Op]) -> Callable[[Op, Printer], str] | None:
    """None for an op that has only the generic form."""
    if cls.print is not Op.print:
        return cls.print
    return None if cls.syntax is None else compiled_printer(cls)
