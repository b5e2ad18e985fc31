"""Functions, and calls to them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from pyopt.ir import (
    FLAT_SYMBOL_REF,
    STRING,
    Attr,
    Attribute,
    CallLike,
    ConstantLike,
    Derived,
    Flag,
    FunctionLike,
    FunctionType,
    Op,
    Operand,
    Operands,
    OptionalAttr,
    Region,
    Result,
    Results,
    SymbolRefAttr,
    SymbolTables,
    Type,
    TypeAgnostic,
    Value,
    YieldLike,
    dialect,
    instance_of,
)
from pyopt.ir.interfaces.control import types_text
from pyopt.ir.interfaces.functions import DICTIONARIES
from pyopt.syntax import Parser, Printer
from pyopt.syntax.signatures import function_text, parse_function


class Func(FunctionLike, name="func.func"):
    """A function; with no body, the declaration of an external one."""

    sym_visibility = OptionalAttr(STRING)
    no_inline = Flag()
    default_dialect: ClassVar[str] = "func"

    @classmethod
    def define(cls, name: str, inputs: Sequence[Type], results: Sequence[Type], **fields: Any) -> Func:
        """A function with an empty entry block."""
        signature = FunctionType(tuple(inputs), tuple(results))
        return cls(sym_name=name, function_type=signature, body=Region.of(inputs), **fields)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        return parse_function(cls, p)

    def print(self, p: Printer) -> str:
        return function_text(p, self)


class Return(YieldLike, name="func.return"):
    """Leaves the function with these results."""

    parents = ("func.func",)

    def verify(self) -> None:
        function = self.parent_op
        assert isinstance(function, Func)
        expected, name = function.function_type.results, function.sym_name
        if len(self.operands) != len(expected):
            raise self.error(
                f"has {len(self.operands)} operands, but enclosing function (@{name}) returns {len(expected)}"
            )
        for at, (given, wanted) in enumerate(zip(self.operand_types, expected, strict=True)):
            if given is not wanted:
                raise self.error(
                    f"type of return operand {at} ('{given}') doesn't match function result type ('{wanted}') "
                    f"in function @{name}"
                )


class _Call(CallLike):
    arg_attrs = OptionalAttr(DICTIONARIES)
    res_attrs = OptionalAttr(DICTIONARIES)


class Call(_Call, name="func.call"):
    """Calls a function by name."""

    arguments = Operands()
    outputs = Results()
    callee = Attr(FLAT_SYMBOL_REF)
    no_inline = Flag()
    syntax = "$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, results)"

    @classmethod
    def to(cls, function: FunctionLike, arguments: Sequence[Value]) -> Call:
        return cls(arguments, callee=function.sym_name, outputs=function.function_type.results)

    @property
    def called(self) -> str:
        return self.callee

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        function = symbols.lookup(self, self.callee)
        if not isinstance(function, Func):
            raise self.error(f"'{self.callee}' does not reference a valid function")
        signature = function.function_type
        for what, given, wanted in (
            ("operand", self.operand_types, signature.inputs),
            ("result", self.result_types, signature.results),
        ):
            self.check(len(given) == len(wanted), f"incorrect number of {what}s for callee")
            if tuple(given) != wanted:
                raise self.error(
                    f"{what} type mismatch: expected {types_text(wanted)}, but provided {types_text(given)}"
                )


class CallIndirect(_Call, name="func.call_indirect"):
    """Calls the function that a value holds."""

    callee = Operand(instance_of(FunctionType, "function type"))
    arguments = Operands(Derived(lambda callee: list(callee.inputs), callee))
    outputs = Results(Derived(lambda callee: list(callee.results), callee))
    syntax = "$callee `(` $arguments `)` attr-dict `:` type($callee)"

    @property
    def called(self) -> Value:
        return self.callee

    @property
    def call_arguments(self) -> Sequence[Value]:
        return self.arguments


class Constant(ConstantLike, TypeAgnostic, name="func.constant"):
    """A function as a value."""

    value = Attr(FLAT_SYMBOL_REF)
    result = Result()
    result_name = "f"
    syntax = "attr-dict $value `:` type($result)"

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        function = symbols.lookup(self, self.value)
        if not isinstance(function, Func):
            raise self.error(f"reference to undefined function '{self.value}'")
        self.check(function.function_type is self.result.type, "reference to function with mismatched type")


def _make_constant(attr: Attribute, type: Type) -> Op | None:
    return Constant(value=attr, result=type) if isinstance(attr, SymbolRefAttr) else None


dialect("func").make_constant = _make_constant
