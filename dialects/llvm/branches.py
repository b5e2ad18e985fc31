"""Terminators. The branches are cf's, under other names."""

from __future__ import annotations

from pyopt.dialects.cf import BrLike, CondBrLike, Destination, SwitchLike, destination_text
from pyopt.ir import ANY_ATTR, DENSE_I32S, IntegerType, Op, OptionalAttr, Terminator
from pyopt.syntax import Parser, Printer


class Br(BrLike, name="llvm.br"):
    """Goes to a block."""

    loop_annotation = OptionalAttr(ANY_ATTR)


class CondBr(CondBrLike, name="llvm.cond_br"):
    """Goes to the first block if the condition is true, and else to the second."""

    loop_annotation = OptionalAttr(ANY_ATTR)


class Switch(SwitchLike, name="llvm.switch"):
    """Goes to the block of the case that equals `flag`, or else to the default one."""

    weights = OptionalAttr(DENSE_I32S, "branch_weights")

    @classmethod
    def parse(cls, p: Parser) -> Op:
        def case() -> tuple[int, Destination]:
            number = p.parse_integer(bits=None)
            p.expect(":")
            return number, cls.parse_destination(p)

        name = p.parse_operand()
        p.expect(":")
        flag = p.resolve(name, p.parse_type_of(IntegerType, "an integer type"))
        p.expect(",")
        op = cls.on(flag, cls.parse_destination(p), p.parse_list("[", "]", case))
        p.parse_attr_dict(op.attrs)
        return op

    def print(self, p: Printer) -> str:
        lines = [f"  {case}: {destination_text(self, p, at)}" for at, case in enumerate(self.cases, 1)]
        listed = f",{p.newline}".join(lines) + p.newline * bool(lines)
        attrs = p.attr_dict(self, ("case_values", "case_operand_segments"))
        return f" {p.typed_values([self.flag])}, {destination_text(self, p, 0)} [{p.newline}{listed}]{attrs}"


class Unreachable(Terminator, name="llvm.unreachable"):
    """Getting here is undefined."""

    syntax = "attr-dict"
