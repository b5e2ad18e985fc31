"""Calls that may unwind, and where they land."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects.cf import SwitchLike, destination_text
from pyopt.dialects.llvm.attributes import CALLING_CONVENTION
from pyopt.dialects.llvm.constants import Linked
from pyopt.dialects.llvm.functions import Func, Targeted
from pyopt.dialects.llvm.types import AnyValue, ArrayType
from pyopt.ir import (
    DENSE_I32S,
    Attr,
    Branch,
    Flag,
    Op,
    Operand,
    Operands,
    OptionalAttr,
    OptionalResult,
    Result,
    Successor,
    Terminator,
    Value,
)
from pyopt.syntax import Parser, Printer


class Invoke(Targeted, Branch, name="llvm.invoke"):
    """Calls a function, and goes to the first block if that returns, and to the second if it unwinds."""

    arguments = Operands(AnyValue)
    normal_arguments = Operands(AnyValue)
    unwind_arguments = Operands(AnyValue)
    bundle_operands = Operands(AnyValue)
    weights = OptionalAttr(DENSE_I32S, "branch_weights")
    convention = Attr(CALLING_CONVENTION, "CConv", default="ccc")
    output = OptionalResult(AnyValue)
    normal_target = Successor()
    unwind_target = Successor()

    def successor_operands(self, at: int) -> list[Value]:
        return self.unwind_arguments if at else self.normal_arguments

    def set_successor_operands(self, at: int, values: Sequence[Value]) -> None:
        setattr(self, "unwind_arguments" if at else "normal_arguments", values)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        def destinations() -> dict[str, Any]:
            found: dict[str, Any] = {}
            for keyword, side in (("to", "normal"), ("unwind", "unwind")):
                p.expect(keyword)
                found[f"{side}_target"], found[f"{side}_arguments"] = SwitchLike.parse_destination(p)
            return found

        fields: dict[str, Any] = Linked.parse_keywords(p, convention=CALLING_CONVENTION.cases)
        return cls(**fields, **cls.parse_call(p, destinations))

    def print(self, p: Printer) -> str:
        normal, unwind = (destination_text(self, p, at) for at in range(2))
        return f" {self.convention}" * (self.convention != "ccc") + self.call_text(p, f" to {normal} unwind {unwind}")

    def verify(self) -> None:
        is_pad = isinstance(self.unwind_target.first, LandingPad)
        self.check(is_pad, "first operation in unwind destination should be a llvm.landingpad operation")


class LandingPad(Op, name="llvm.landingpad"):
    """The exception that is unwinding. A clause that is an array filters, and any other catches."""

    cleanup = Flag()
    clauses = Operands(AnyValue)
    result = Result(AnyValue)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        cleanup, clauses = p.accept("cleanup"), []
        while p.accept("("):
            p.parse_choice(("catch", "filter"))
            clauses += p.parse_typed_operands()
            p.expect(")")
        attrs = p.parse_attr_dict()
        p.expect(":")
        return cls(clauses, cleanup=cleanup, result=p.parse_type(), attrs=attrs)

    def print(self, p: Printer) -> str:
        clauses = [
            f" ({'filter' if isinstance(each.type, ArrayType) else 'catch'} {p.typed_values([each])})"
            for each in self.clauses
        ]
        attrs = p.attr_dict(self, ("cleanup",))
        return f"{' cleanup' * self.cleanup}{''.join(clauses)}{attrs} : {p.attr(self.result.type)}"

    def verify(self) -> None:
        owner = self.parent_op
        self.check(not isinstance(owner, Func) or owner.personality, "needs to be in a function with a personality")
        self.check(self.cleanup or self.clauses, "expects at least one clause or cleanup attribute")


class Resume(Terminator, name="llvm.resume"):
    """Goes on unwinding."""

    value = Operand(AnyValue)
    syntax = "$value attr-dict `:` type($value)"
