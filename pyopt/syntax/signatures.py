"""The custom form that functions of any dialect share: `private @name(%a: t {attrs}) -> u`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from pyopt.ir.blocks import Region
from pyopt.ir.builtin.attribute import Type
from pyopt.ir.builtin.attributes import DictAttr, name_text
from pyopt.ir.builtin.types import FunctionType
from pyopt.ir.core import Op
from pyopt.ir.interfaces.functions import FunctionLike, dictionaries_or_none
from pyopt.ir.interfaces.symbols import VISIBILITIES
from pyopt.syntax.parser import Argument, Parser
from pyopt.syntax.printer import Printer

# The attributes that the signature spells out.
SIGNATURE_ATTRS = frozenset({"sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs"})


def parse_visibility(p: Parser) -> str | None:
    return p.parse_keyword() if p.token in VISIBILITIES else None


class Parameters(NamedTuple):
    # If they are named.
    arguments: list[Argument]
    # `function_type`, `arg_attrs` and `res_attrs`.
    fields: dict[str, Any]
    is_variadic: bool


def parse_parameters(p: Parser, may_be_variadic: bool = False) -> Parameters:
    """`(...) -> ...`, where each type may have attributes."""
    arguments, are_named = [], p.peek()[0] == "%"

    def attributed_type() -> tuple[Type, DictAttr]:
        return p.parse_type(), DictAttr.of(p.parse_attr_dict())

    def parameter() -> tuple[Type, DictAttr] | None:
        if may_be_variadic and p.peek() == ")" and p.accept("..."):
            return None
        if not are_named:
            return attributed_type()
        arguments.append(p.parse_argument(with_attrs=True))
        return arguments[-1].type, arguments[-1].attrs

    parameters = p.parse_list("(", ")", parameter)
    inputs, results = [*filter(None, parameters)], []
    if p.accept("->"):
        results = p.parse_list("(", ")", attributed_type) if p.token == "(" else [(p.parse_type(), DictAttr(()))]
    fields = {
        "function_type": FunctionType(tuple(type for type, _ in inputs), tuple(type for type, _ in results)),
        "arg_attrs": dictionaries_or_none(attrs for _, attrs in inputs),
        "res_attrs": dictionaries_or_none(attrs for _, attrs in results),
    }
    return Parameters(arguments, fields, None in parameters)


def parse_signature(p: Parser) -> tuple[list[Argument], dict[str, Any]]:
    """`@name(...) -> ...`: the arguments, if they are named, and the fields of a `FunctionLike`."""
    name, parameters = p.parse_symbol_name(), parse_parameters(p)
    return parameters.arguments, {"sym_name": name, **parameters.fields}


def parse_function_body(p: Parser, arguments: Sequence[Argument]) -> Region:
    """The body if there is one, else an empty region."""
    if p.token != "{":
        return Region()
    at, body = p.pos, p.parse_region(arguments)
    if not body.blocks:
        raise p.error("expected non-empty function body", at)
    return body


def attributed_types_text(p: Printer, types: Sequence[Type], dictionaries: Sequence[DictAttr] | None) -> str:
    pairs = zip(types, dictionaries or [DictAttr(())] * len(types), strict=True)
    return ", ".join([f"{p.attr(type)} {p.attr(attrs)}" if attrs.entries else p.attr(type) for type, attrs in pairs])


def signature_text(p: Printer, function: FunctionLike, is_variadic: bool = False) -> str:
    signature = function.function_type
    if function.is_declaration:
        inputs = attributed_types_text(p, signature.inputs, function.arg_attrs)
    else:
        args, attrs = function.body.args[: len(signature.inputs)], function.arg_attrs
        inputs = ", ".join([p.argument(arg, attrs[arg.index].mapping if attrs else None) for arg in args])
    if is_variadic:
        inputs += ", ..." if inputs else "..."
    if dictionaries_or_none(function.res_attrs or ()):
        results = f" -> ({attributed_types_text(p, signature.results, function.res_attrs)})"
    else:
        results = p.arrow_types(signature.results)
    return f"@{name_text(function.sym_name)}({inputs}){results}"


def parse_function(cls: type[FunctionLike], p: Parser) -> Op:
    """The whole form of a function that has a `sym_visibility`."""
    visibility = parse_visibility(p)
    arguments, fields = parse_signature(p)
    at, attrs = p.pos, p.parse_keyword_attr_dict()
    for name in attrs.keys() & {"sym_name", "sym_visibility", "function_type"}:
        raise p.error(f"'{name}' is an inferred attribute and should not be in the attribute dictionary", at)
    fields = {name: value for name, value in fields.items() if value is not None}
    return cls(**fields, sym_visibility=visibility, attrs=attrs, body=parse_function_body(p, arguments))


def function_text(p: Printer, function: FunctionLike) -> str:
    visibility = f" {function.visibility}" if "sym_visibility" in function.attrs else ""
    head = f"{visibility} {signature_text(p, function)}{p.attr_dict(function, SIGNATURE_ATTRS, 'attributes')}"
    return head if function.is_declaration else f"{head} {p.region(function.body, entry_args=False)}"
