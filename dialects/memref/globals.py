"""Buffers that have a name and live as long as the program."""

from __future__ import annotations

from pyopt.ir import (
    ALIGNMENT,
    ANY_ATTR,
    FLAT_SYMBOL_REF,
    STRING,
    SYMBOL_NAME,
    UNIT,
    Attr,
    Attribute,
    ElementsAttr,
    Flag,
    InstanceOf,
    MemRefType,
    OptionalAttr,
    Pure,
    RankedMemRef,
    Result,
    Symbol,
    SymbolTables,
    TensorType,
)
from pyopt.syntax import Directive, Parser, Printer


class GlobalTypeAndValue(Directive):
    """`memref<2xi8>`, then perhaps `= uninitialized` or `= dense<[1, 2]>`, whose type is implied."""

    @staticmethod
    def parse(p: Parser) -> tuple[MemRefType, Attribute | None]:
        at, type = p.pos, p.parse_type()
        if not isinstance(type, MemRefType) or not type.is_static:
            raise p.error(f"type should be static shaped memref, but got '{type}'", at)
        if not p.accept("="):
            return type, None
        if p.accept("uninitialized"):
            return type, UNIT
        at, value = p.pos, p.parse_attribute(TensorType(type.shape, type.element))
        if not isinstance(value, ElementsAttr):
            raise p.error("initial value should be a unit or elements attribute", at)
        return type, value

    @staticmethod
    def print(p: Printer, type: MemRefType, value: Attribute | None) -> str:
        text = p.attr(type)
        if isinstance(value, ElementsAttr):
            return f"{text} = {value.format(p)}".removesuffix(f" : {p.attr(value.type)}")
        return text if value is None else f"{text} = uninitialized"


class Global(Symbol, name="memref.global"):
    """Defines a named buffer, or with no initial value, declares one. A unit initial value is "uninitialized"."""

    sym_name = Attr(SYMBOL_NAME)
    sym_visibility = OptionalAttr(STRING)
    type = Attr(InstanceOf(MemRefType, "memref type attribute"))
    initial_value = OptionalAttr(ANY_ATTR)
    constant = Flag()
    alignment = OptionalAttr(ALIGNMENT)
    syntax = (
        "($sym_visibility^)? (`constant` $constant^)? $sym_name `:` "
        "custom<GlobalTypeAndValue>($type, $initial_value) attr-dict"
    )

    def verify_types(self) -> None:
        type, value = self.type, self.initial_value
        self.check(type.is_static, f"type should be static shaped memref, but got '{type}'")
        if value is None or value is UNIT:
            return
        if not isinstance(value, ElementsAttr):
            raise self.error(f"initial value should be a unit or elements attribute, but got {value}")
        if value.type.element is not type.element:
            raise self.error(
                f"initial value element expected to be of type '{type.element}', but was of type '{value.type.element}'"
            )
        if value.type.shape != type.shape:
            raise self.error(f"initial value shape expected to be that of '{type}', but was that of '{value.type}'")


class GetGlobal(Pure, name="memref.get_global"):
    """The buffer of a `memref.global`."""

    symbol = Attr(FLAT_SYMBOL_REF, "name")
    result = Result(RankedMemRef.where("statically shaped memref of any type values", lambda type: type.is_static))
    syntax = "$symbol `:` type($result) attr-dict"

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        definition = symbols.lookup(self, self.symbol)
        if not isinstance(definition, Global):
            raise self.error(f"'{self.symbol}' does not reference a valid global memref")
        if definition.type is not self.result.type:
            raise self.error(
                f"result type '{self.result.type}' does not match type '{definition.type}' "
                f"of the global memref @{self.symbol}"
            )
