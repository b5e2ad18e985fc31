"""Branches between the blocks of a region, and assertions."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Self

from pyopt.ir import (
    DENSE_I32S,
    STRING,
    AnyInteger,
    Attr,
    Attribute,
    Block,
    Branch,
    DenseArrayAttr,
    DenseAttr,
    Effect,
    IntegerType,
    Op,
    Operand,
    Operands,
    OptionalAttr,
    Pure,
    Selecting,
    Successor,
    Successors,
    Value,
    VectorType,
    i1,
)
from pyopt.ir.effects import OUTPUT
from pyopt.memo import cache
from pyopt.syntax import Parser, Printer

# Where a branch goes, and what it passes.
Destination = tuple[Block, Sequence[Value]]


class Assert(Op, name="cf.assert"):
    """Stops the program, with a message, if the condition is false."""

    condition = Operand(i1)
    message = Attr(STRING, "msg")
    syntax = "$condition `,` $message attr-dict"

    def effects(self) -> Sequence[Effect]:
        return [Effect("write", OUTPUT)]


class BrLike(Branch, Pure):
    arguments = Operands()
    target = Successor()
    syntax = "$target (`(` $arguments^ `:` type($arguments) `)`)? attr-dict"

    def successor_operands(self, at: int) -> list[Value]:
        return self.arguments

    def set_successor_operands(self, at: int, values: Sequence[Value]) -> None:
        self.set_operands(values)


class Br(BrLike, name="cf.br"):
    """Goes to a block."""


class CondBrLike(Branch, Selecting, Pure):
    condition = Operand(i1)
    true_arguments = Operands()
    false_arguments = Operands()
    weights = OptionalAttr(DENSE_I32S, "branch_weights")
    true_target = Successor()
    false_target = Successor()
    syntax = (
        "$condition (`weights` `(` $weights^ `)`)? `,` "
        "$true_target (`(` $true_arguments^ `:` type($true_arguments) `)`)? `,` "
        "$false_target (`(` $false_arguments^ `:` type($false_arguments) `)`)? attr-dict"
    )

    def successor_operands(self, at: int) -> list[Value]:
        return self.false_arguments if at else self.true_arguments

    def set_successor_operands(self, at: int, values: Sequence[Value]) -> None:
        setattr(self, "false_arguments" if at else "true_arguments", values)

    def set_destinations(self, destinations: Sequence[Destination]) -> None:
        (_, self.true_arguments), (_, self.false_arguments) = destinations
        self.set_successors(block for block, _ in destinations)


class CondBr(CondBrLike, name="cf.cond_br"):
    """Goes to the first block if the condition is true, and else to the second."""

    def verify_types(self) -> None:
        if self.weights:
            self.check(len(self.weights) == 2, "expects number of branch weights to match number of successors")
            self.check(any(self.weights), "branch weights cannot all be zero")


def destination_text(op: Branch, p: Printer, at: int) -> str:
    values = op.successor_operands(at)
    return p.successor(op.successors[at]) + (f"({p.typed_values(values)})" if values else "")


@cache
def _segment_ends(sizes: Attribute) -> list[int]:
    return [0, *accumulate(sizes.expect(DenseArrayAttr).values)]


class _CountsCases(Op):
    """Comes before `Branch` among the checks, which relies on one segment for each case."""

    def verify(self) -> None:
        cases = len(self.attrs["case_operand_segments"].expect(DenseArrayAttr).values)
        self.check(len(self.successors) == cases + 1, "number of case values should match number of case destinations")


class SwitchLike(Branch, Selecting, Pure, _CountsCases):
    flag = Operand(AnyInteger)
    default_arguments = Operands()
    case_arguments = Operands()
    case_values = OptionalAttr(DenseAttr)
    case_sizes = Attr(DENSE_I32S, "case_operand_segments")
    default_target = Successor()
    case_targets = Successors()

    @classmethod
    def on(cls, flag: Value, default: Destination, cases: Sequence[tuple[int, Destination]]) -> Self:
        numbers = DenseAttr.of(VectorType((len(cases),), flag.type), [case for case, _ in cases]) if cases else None
        return cls(
            flag,
            default[1],
            [value for _, (_, values) in cases for value in values],
            case_values=numbers,
            case_sizes=[len(values) for _, (_, values) in cases],
            default_target=default[0],
            case_targets=[block for _, (block, _) in cases],
        )

    @property
    def cases(self) -> list[int]:
        """The value of each case; successor 0 is the default, and the cases follow."""
        return self.case_values.values() if self.case_values else []

    def selected(self, number: int) -> int:
        return self.cases.index(number) + 1 if number in self.cases else 0

    def _case_span(self, at: int) -> slice:
        """Counted from the first of the `case_arguments`."""
        ends = _segment_ends(self.attrs["case_operand_segments"])
        return slice(ends[at - 1], ends[at])

    def successor_operands(self, at: int) -> list[Value]:
        if not at:
            return self.default_arguments
        first, span = 1 + len(self.default_arguments), self._case_span(at)
        return self.operands[first + span.start : first + span.stop]

    def set_successor_operands(self, at: int, values: Sequence[Value]) -> None:
        if not at:
            self.default_arguments = values
            return
        arguments, sizes = self.case_arguments, list(self.case_sizes)
        arguments[self._case_span(at)], sizes[at - 1] = values, len(values)
        self.case_arguments, self.case_sizes = arguments, sizes

    def set_destinations(self, destinations: Sequence[Destination]) -> None:
        """Those of all the successors, in the time that setting one takes."""
        self.default_arguments, *cases = (values for _, values in destinations)
        self.case_arguments, self.case_sizes = [value for values in cases for value in values], [*map(len, cases)]
        self.set_successors(block for block, _ in destinations)

    @staticmethod
    def parse_destination(p: Parser) -> Destination:
        return p.parse_successor(), p.parse_enclosed("()", p.parse_typed_operands) if p.token == "(" else []

    def verify_types(self) -> None:
        values, sizes = self.case_values, self.case_sizes
        self.check(not values or values.type.element is self.flag.type, "'flag' type should match case value type")
        self.check(
            len(sizes) == (values.type.element_count if values else 0), "needs one operand segment for each case value"
        )
        self.check(
            min(sizes, default=0) >= 0 and sum(sizes) == len(self.case_arguments), "has wrong case operand segments"
        )


class Switch(SwitchLike, name="cf.switch"):
    """Goes to the block of the case that equals `flag`, or else to the default one."""

    @classmethod
    def parse(cls, p: Parser) -> Op:
        def destination() -> Destination:
            p.expect(":")
            return cls.parse_destination(p)

        name = p.parse_operand()
        p.expect(":")
        flag = p.resolve(name, p.parse_type_of(IntegerType, "an integer type"))
        p.expect(",", "[", "default")
        default, cases = destination(), []
        while p.accept(","):
            cases.append((p.parse_integer(bits=None), destination()))
        p.expect("]")
        op = cls.on(flag, default, cases)
        p.parse_attr_dict(op.attrs)
        return op

    def print(self, p: Printer) -> str:
        # mlir-opt prints cases as unsigned numbers, but reads only what fits in a signed 64-bit one.
        signed = IntegerType(self.flag.type.width).wrap
        labels = [signed(bits) if bits >> 63 else bits for bits in map(self.flag.type.unsigned, self.cases)]
        lines = [f"  {label}: {destination_text(self, p, at)}" for at, label in enumerate(["default", *labels])]
        listed = f",{p.newline}".join(lines) + (p.newline if self.case_values else "")
        return f" {p.typed_values([self.flag])}, [{p.newline}{listed}]{p.attr_dict(self, self.spec.inherent)}"
