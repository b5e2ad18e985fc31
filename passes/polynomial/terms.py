"""Builds integer arithmetic with Python's operators."""

from __future__ import annotations

from collections.abc import Callable

from pyopt.dialects import arith, build
from pyopt.ir import Builder, IntegerType, IntegralType, Op, Type, Value, index


def machine_width(bits: int) -> int:
    """The least of 8, 16, 32, ... that is at least `bits`."""
    return max(8, 1 << max(bits - 1, 0).bit_length())


class Term:
    """An integer, or a vector of them, unsigned unless a method says otherwise. A Python int becomes a constant."""

    __slots__ = ("builder", "value")

    def __init__(self, builder: Builder, value: Value) -> None:
        self.builder = builder
        self.value = value

    @staticmethod
    def constant(builder: Builder, number: int, type: Type = index) -> Term:
        return Term(builder, build.constant(builder, number, type))

    @property
    def width(self) -> int:
        return self.value.type.scalar.expect(IntegralType).width

    def like(self, other: Term | int) -> Term:
        """A number as a constant of this term's type."""
        return other if isinstance(other, Term) else Term.constant(self.builder, other, self.value.type)

    def _built(self, op: Op) -> Term:
        return Term(self.builder, self.builder.insert(op).results[-1])

    def apply(self, kind: Callable[[Value, Value], Op], other: Term | int) -> Term:
        return self._built(kind(self.value, self.like(other).value))

    def __add__(self, other: Term | int) -> Term:
        return self if other == 0 else self.apply(arith.AddI, other)

    def __sub__(self, other: Term | int) -> Term:
        return self if other == 0 else self.apply(arith.SubI, other)

    def __mul__(self, other: Term | int) -> Term:
        return self if other == 1 else self.apply(arith.MulI, other)

    def __and__(self, other: Term | int) -> Term:
        return self.apply(arith.AndI, other)

    def __or__(self, other: Term | int) -> Term:
        return self.apply(arith.OrI, other)

    def __rshift__(self, other: Term | int) -> Term:
        return self if other == 0 else self.apply(arith.ShRUI, other)

    def high_product(self, other: Term | int) -> Term:
        """The upper half of the double-width product."""
        return self.apply(arith.MulUIExtended, other)

    def compare(self, predicate: str, other: Term | int) -> Term:
        return self._built(arith.CmpI(self.value, self.like(other).value, predicate=predicate))

    def choose(self, if_true: Term, if_false: Term) -> Term:
        return self._built(arith.Select(self.value, if_true.value, if_false.value))

    def minus_if_at_least(self, other: Term | int) -> Term:
        return self.compare("uge", other).choose(self - other, self)

    def resized(self, width: int, signed: bool = False) -> Term:
        if width == self.width:
            return self
        return Term(self.builder, build.convert(self.builder, self.value, IntegerType(width), unsigned=not signed))
