"""Modules, and the cast that stands between two stages of a conversion."""

from __future__ import annotations

from typing import ClassVar

from pyopt.ir import STRING, SYMBOL_NAME, AffineScope, ModuleLike, Operands, OptionalAttr, Results
from pyopt.ir.interfaces.traits import ConversionCast, TopLevel


class Module(TopLevel, ModuleLike, AffineScope, name="builtin.module"):
    """A container of functions, globals and other modules."""

    sym_name = OptionalAttr(SYMBOL_NAME)
    sym_visibility = OptionalAttr(STRING)
    syntax = "($sym_name^)? attr-dict-with-keyword $body"
    default_dialect: ClassVar[str] = "builtin"

    def verify(self) -> None:
        for name in self.discardable_attrs:
            self.check("." in name, f"can only contain attributes with dialect-prefixed names, found: '{name}'")


class UnrealizedConversionCast(ConversionCast, name="builtin.unrealized_conversion_cast"):
    """Stands for values as other types, until both sides are converted."""

    inputs = Operands()
    outputs = Results()
    syntax = "($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict"

    def verify_types(self) -> None:
        self.check(self.results, "expected at least one result for cast operation")
