"""The part of IREE's stream dialect in which Wave's front end wraps a kernel."""

from __future__ import annotations

from typing import ClassVar

from pyopt.ir import (
    FLAT_SYMBOL_REF,
    STRING,
    SYMBOL_NAME,
    AffineScope,
    Attr,
    Body,
    FunctionLike,
    IsolatedFromAbove,
    ModuleLike,
    Op,
    Operand,
    Operands,
    OptionalAttr,
    Pure,
    RankedMemRef,
    Region,
    Result,
    Symbol,
    Type,
    YieldLike,
    dialect,
    index,
)
from pyopt.ir.builtin.attributes import name_text, quote
from pyopt.syntax import Parser, Printer
from pyopt.syntax.signatures import parse_visibility

dialect("stream").partial = True

_SPELLED = ("sym_name", "sym_visibility", "function_ref")


class Binding(Type, name="stream.binding"):
    """A buffer that the host passes to a kernel, with no element type or shape yet."""


class Executable(ModuleLike, name="stream.executable"):
    """A module of kernels, and the exports that say how to launch them."""

    holds_kernels: ClassVar[bool] = True
    sym_name = Attr(SYMBOL_NAME)
    sym_visibility = OptionalAttr(STRING)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        visibility, name, attrs = parse_visibility(p), p.parse_symbol_name(), p.parse_keyword_attr_dict()
        body = p.parse_region()
        return cls(sym_name=name, sym_visibility=visibility, attrs=attrs, body=body if body.blocks else Region.of())

    def print(self, p: Printer) -> str:
        attrs = p.attr_dict(self, _SPELLED, "attributes")
        return f" {self.visibility} @{name_text(self.sym_name)}{attrs} {p.region(self.body)}"


class Export(Symbol, IsolatedFromAbove, AffineScope, name="stream.executable.export"):
    """Names a kernel of the executable. Its body gives the size of the grid from the sizes of the work."""

    sym_name = Attr(SYMBOL_NAME)
    sym_visibility = OptionalAttr(STRING)
    function_ref = Attr(FLAT_SYMBOL_REF)
    workgroups = Body(blocks="any")
    parents = ("stream.executable",)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        visibility, function, body = parse_visibility(p), p.parse_symbol_name(), Region()
        name = p.parse_enclosed("()", p.parse_string) if p.accept("as") else function
        if p.accept("workgroups"):
            arguments = p.parse_list("(", ")", p.parse_argument)
            if p.parse_arrow_types() != [index] * 3:
                raise p.error("expected the results (index, index, index)")
            body = p.parse_region(arguments)
        attrs = p.parse_keyword_attr_dict()
        return cls(sym_name=name, sym_visibility=visibility, function_ref=function, workgroups=body, attrs=attrs)

    def print(self, p: Printer) -> str:
        text = f" {self.visibility} @{name_text(self.function_ref)}"
        text += f" as({quote(self.sym_name)})" * (self.sym_name != self.function_ref)
        if self.workgroups.blocks:
            arguments = ", ".join(map(p.argument, self.workgroups.args))
            text += f" workgroups({arguments}) -> (index, index, index) {p.region(self.workgroups, entry_args=False)}"
        return text + p.attr_dict(self, _SPELLED, "attributes")

    def verify_regions(self) -> None:
        for block in self.workgroups.blocks:
            self.check(set(block.arg_types) <= {index}, "expects arguments of the type 'index'")
            ends_well = isinstance(block.last, Return) and block.last.operand_types == [index] * 3
            self.check(ends_well, "expects its body to end in a stream.return of three indices")


def export_of(function: FunctionLike) -> Export | None:
    executable = function.enclosing(Executable)
    exports = executable.find(Export) if executable else ()
    return next((each for each in exports if each.function_ref == function.sym_name), None)


class Return(YieldLike, name="stream.return"):
    """Gives the number of workgroups along each axis."""

    parents = ("stream.executable.export",)


class BindingSubspan(Pure, name="stream.binding.subspan"):
    """A binding as a memref, from a byte offset on."""

    binding = Operand(Binding())
    byte_offset = Operand(index)
    dynamic_dims = Operands(index)
    result = Result(RankedMemRef)
    syntax = (
        "$binding `[` $byte_offset `]` attr-dict `:` qualified(type($binding)) `->` type($result) "
        "(`` `{` $dynamic_dims^ `}`)?"
    )

    def verify(self) -> None:
        fits = len(self.dynamic_dims) == len(self.result.type.dynamic_dims)
        self.check(fits, "expects a size for each dynamic dimension of its result")
