"""Text to IR and back: what a dialect needs to define its syntax."""

from pyopt.ir.builtin.printer import AttrPrinter, PrintOptions
from pyopt.syntax.format_elements import Directive
from pyopt.syntax.parse_file import parse_source
from pyopt.syntax.parser import Argument, OperandRef, Parser
from pyopt.syntax.printer import Printer, print_op
from pyopt.syntax.source import Source

__all__ = [
    "Argument",
    "AttrPrinter",
    "Directive",
    "OperandRef",
    "Parser",
    "PrintOptions",
    "Printer",
    "Source",
    "parse_source",
    "print_op",
]
