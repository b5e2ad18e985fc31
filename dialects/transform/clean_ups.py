"""Ops that run patterns and passes on a part of the payload."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.transform.base import FUNCTIONAL, TARGET_TYPE, InPlace, PatternSet, Replacing
from pyopt.dialects.transform.types import Param
from pyopt.ir import (
    DICTIONARY,
    I64,
    STRING,
    ArrayAttr,
    Attr,
    Attribute,
    Body,
    DictAttr,
    Flag,
    GraphRegions,
    IntegerAttr,
    NoTerminator,
    Operands,
    Value,
    i64,
)
from pyopt.ir.builtin.attributes import quote
from pyopt.ir.builtin.printer import AttrPrinter
from pyopt.syntax import Directive, Parser, Printer
from pyopt.syntax.parser import OperandRef


class _AppliedInside(InPlace):
    syntax = f"`to` $target {TARGET_TYPE}"


class ApplyCSE(_AppliedInside, name="transform.apply_cse"):
    """Merges equal ops inside each target."""


class ApplyDCE(_AppliedInside, name="transform.apply_dce"):
    """Erases the dead ops inside each target."""


class ApplyLICM(_AppliedInside, name="transform.apply_licm"):
    """Moves out of each loop the ops that compute the same on every trip."""


class Verify(InPlace, name="transform.verify"):
    """Fails unless each target is valid."""

    only_looks = True


class ApplyPatterns(InPlace, NoTerminator, GraphRegions, name="transform.apply_patterns"):
    """Applies folds, and the sets of patterns that it holds, inside each target until nothing changes."""

    apply_cse = Flag()
    max_iterations = Attr(I64, default=-1)
    max_num_rewrites = Attr(I64, default=-1)
    patterns = Body()
    syntax = f"`to` $target $patterns {TARGET_TYPE}"

    def verify(self) -> None:
        for op in self.child_ops:
            if not isinstance(op, PatternSet):
                raise self.error("expected children ops to name sets of patterns").note("op without interface", op.loc)


class Canonicalization(PatternSet, name="transform.apply_patterns.canonicalization"):
    """The patterns of `canonicalize`."""


class ParamOperandAttr(Attribute, name="transform.param_operand"):
    """Stands, among a pass's options, for one of the op's parameters."""

    position: IntegerAttr

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        p.expect("<", "index", "=")
        position = p.parse_attribute_of(IntegerAttr, "an integer")
        p.expect(">")
        return cls(position)

    def body(self, p: AttrPrinter) -> str:
        return f"<index = {p.attr(self.position)}>"


class PassOptions(Directive):
    """`{"name" = attribute, "other" = %param, "list" = [1, %param]}`"""

    @staticmethod
    def parse(p: Parser) -> tuple[DictAttr, list[OperandRef]]:
        operands = []

        def value() -> Attribute:
            if p.token == "[":
                return ArrayAttr(tuple(p.parse_list("[", "]", value)))
            if not p.at_operand():
                return p.parse_attribute()
            operands.append(p.parse_operand())
            return ParamOperandAttr(IntegerAttr(len(operands) - 1, i64))

        def entry() -> tuple[str, Attribute]:
            name = p.parse_name()
            p.expect("=")
            return name, value()

        return DictAttr.of(dict(p.parse_list("{", "}", entry))), operands

    @staticmethod
    def print(p: Printer, options: DictAttr, operands: Sequence[Value]) -> str:
        def text(value: Attribute) -> str:
            if isinstance(value, ArrayAttr):
                return f"[{', '.join(map(text, value.elements))}]"
            return p.value(operands[value.position.value]) if isinstance(value, ParamOperandAttr) else p.attr(value)

        return f"{{{', '.join(f'{quote(name)} = {text(value)}' for name, value in options.entries)}}}"


class ApplyRegisteredPass(Replacing, name="transform.apply_registered_pass"):
    """Runs a pass or a named pipeline on each target."""

    pass_name = Attr(STRING)
    options = Attr(DICTIONARY, default=DictAttr(()))
    params = Operands(Param)
    syntax = f"$pass_name (`with` `options` `=` custom<PassOptions>($options, $params)^)? `to` $target {FUNCTIONAL}"

    def verify_types(self) -> None:
        positions = {each.position.value for each in self.options.walk() if isinstance(each, ParamOperandAttr)}
        self.check(positions == set(range(len(self.params))), "expected its options to refer to each of its parameters")
