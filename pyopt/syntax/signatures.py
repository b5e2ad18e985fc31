"""The custom form that functions of any dialect share: `private @name(%a: t {attrs}) -> u`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.ir.blocks import Region
from pyopt.ir.builtin.attribute import Type
from pyopt.ir.builtin.attributes import DictAttr, name_text
from pyopt.ir.builtin.types import FunctionType
from pyopt.ir.interfaces.functions import FunctionLike, dictionaries_or_none
from pyopt.ir.interfaces.symbols import VISIBILITIES
from pyopt.syntax.parser import Argument, Parser
from pyopt.syntax.printer import Printer

# The attributes that the signature spells out.
SIGNATURE_ATTRS = frozenset({"sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs"})


def parse_visibility(p: Parser) -> str | None:
    return p.parse_keyword() if p.token in VISIBILITIES else None


def parse_signature(p: Parser) -> tuple[list[Argument], dict[str, Any]]:
    """`@name(...) -> ...`: the arguments, if they are named, and the fields of a `FunctionLike`."""
    name, arguments = p.parse_symbol_name(), []

    def attributed_type() -> tuple[Type, DictAttr]:
        return p.parse_type(), DictAttr.of(p.parse_attr_dict())

    if p.peek()[0] == "%":
        arguments = p.parse_list("(", ")", lambda: p.parse_argument(with_attrs=True))
        inputs = [(argument.type, argument.attrs) for argument in arguments]
    else:
        inputs = p.parse_list("(", ")", attributed_type)
    results: list[tuple[Type, DictAttr]] = []
    if p.accept("->"):
        results = p.parse_list("(", ")", attributed_type) if p.token == "(" else [(p.parse_type(), DictAttr(()))]
    return arguments, {
        "sym_name": name,
        "function_type": FunctionType(tuple(type for type, _ in inputs), tuple(type for type, _ in results)),
        "arg_attrs": dictionaries_or_none(attrs for _, attrs in inputs),
        "res_attrs": dictionaries_or_none(attrs for _, attrs in results),
    }


def parse_function_body(p: Parser, arguments: Sequence[Argument]) -> Region:
    """The body if there is one, else an empty region."""
    if p.token != "{":
        return Region()
    at, body = p.pos, p.parse_region(arguments)
    if not body.blocks:
        raise p.error("expected non-empty function body", at)
    return body


def signature_text(p: Printer, function: FunctionLike) -> str:
    signature = function.function_type

    def attributed(types: Sequence[Type], dictionaries: Sequence[DictAttr] | None) -> str:
        pairs = zip(types, dictionaries or [DictAttr(())] * len(types), strict=True)
        return ", ".join(
            [f"{p.attr(type)} {p.attr(attrs)}" if attrs.entries else p.attr(type) for type, attrs in pairs]
        )

    if function.is_declaration:
        inputs = attributed(signature.inputs, function.arg_attrs)
    else:
        args, attrs = function.body.args[: len(signature.inputs)], function.arg_attrs
        inputs = ", ".join([p.argument(arg, attrs[arg.index].mapping if attrs else None) for arg in args])
    if dictionaries_or_none(function.res_attrs or ()):
        results = f" -> ({attributed(signature.results, function.res_attrs)})"
    else:
        results = p.arrow_types(signature.results)
    return f"@{name_text(function.sym_name)}({inputs}){results}"
