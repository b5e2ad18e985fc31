"""Ops that compute indices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from pyopt.dialects.affine.operands import Applied, IndexArithmetic, Role, inputs_text, parse_inputs, verified_roles
from pyopt.ir import (
    AFFINE_MAP,
    FALSE,
    TRUE,
    UNIT,
    AffineMap,
    Attr,
    Attribute,
    AttrKind,
    IRError,
    Mixed,
    MixedIndices,
    Op,
    Operand,
    Operands,
    Pure,
    Result,
    Results,
    SymbolTables,
    Value,
    index,
)
from pyopt.syntax import Directive

if TYPE_CHECKING:
    from pyopt.syntax import Parser, Printer

__all__ = ["Apply", "BasisOp", "DelinearizeIndex", "ExtremumOp", "LinearizeIndex", "MapOp", "Max", "Min"]


class MapOp(Pure):
    """Gives one index from a map and its operands."""

    map = Attr(AFFINE_MAP)
    map_operands = Operands(index)
    result = Result(index)

    @classmethod
    def of(cls, map: AffineMap, operands: Sequence[Value] = ()) -> Self:
        return cls.create(operands, (index,), {"map": map})

    @property
    def applied(self) -> Applied:
        return Applied(self.map, self.operands)

    def can_speculate(self) -> bool:
        return all(expr.is_always_defined for expr in self.map.results)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        map = p.parse_attribute_of(AffineMap, "an affine map")
        operands = parse_inputs(p, map, strict=cls is Apply)
        return cls.create(operands, (index,), p.parse_attr_dict({"map": map}))

    def print(self, p: Printer) -> str:
        return f" {inputs_text(p, self.map, self.operands)}{p.attr_dict(self, ('map',))}"

    def verify_types(self) -> None:
        matches = len(self.operands) == self.map.inputs
        self.check(matches, "operand count and affine map dimension and symbol count must match")


class Apply(MapOp, IndexArithmetic, name="affine.apply"):
    """The value of an affine expression."""

    def verify_types(self) -> None:
        self.check(len(self.map.results) == 1, "mapping must produce one value")

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        if Role.DIMENSION in verified_roles(self, self.operands[self.map.dims :], symbols):
            raise IRError("dimensional operand cannot be used as a symbol", self.loc)


class ExtremumOp(MapOp):
    def verify_types(self) -> None:
        self.check(self.map.results, "affine map expect at least one result")


class Min(ExtremumOp, name="affine.min"):
    """The least of a map's results."""


class Max(ExtremumOp, name="affine.max"):
    """The greatest of a map's results."""


class BasisOp(Pure, IndexArithmetic):
    """Converts between one index and its digits in a mixed radix. The first digit's bound may be left out."""

    basis = MixedIndices("static_basis", "()")

    @property
    def digits(self) -> Sequence[Value]:
        raise NotImplementedError

    @property
    def has_outer_bound(self) -> bool:
        return len(self.digits) == len(self.basis)

    @property
    def bounds(self) -> list[Mixed | None]:
        """One for each digit; None where it is left out."""
        return [*self.basis] if self.has_outer_bound else [None, *self.basis]


class DelinearizeIndex(BasisOp, name="affine.delinearize_index", order=["linear_index"]):
    """Splits an index into its digits in a basis, the slowest first."""

    linear_index = Operand(index)
    multi_index = Results(index)
    syntax = "$linear_index `into` $basis attr-dict `:` type($multi_index)"

    @classmethod
    def of(cls, linear_index: Value, bounds: Sequence[Mixed | None]) -> Self:
        """One result for each bound, of which the first may be None."""
        return cls(linear_index, [each for each in bounds if each is not None], multi_index=[index] * len(bounds))

    @property
    def digits(self) -> Sequence[Value]:
        return self.results

    def can_speculate(self) -> bool:
        return not any(isinstance(bound, Value) for bound in self.bounds[1:])

    def verify_types(self) -> None:
        fits = len(self.results) - len(self.basis) in (0, 1)
        self.check(fits, "should return an index for each basis element and up to one extra index")
        positive = all(not isinstance(size, int) or size > 0 for size in self.basis)
        self.check(positive, "no basis element may be statically non-positive")


class _UnitProperty(AttrKind[bool]):
    """A flag that the generic form spells out as `false` when it is not set."""

    description = "unit or bool attribute"

    def matches(self, attr: Attribute) -> bool:
        return attr in (UNIT, TRUE, FALSE)

    def wrap(self, value: bool) -> Attribute:
        return UNIT if value else FALSE

    def unwrap(self, attr: Attribute) -> bool:
        return attr is not FALSE


class Disjoint(Directive):
    @staticmethod
    def parse(p: Parser) -> bool:
        return p.accept("disjoint")

    @staticmethod
    def print(p: Printer, disjoint: bool) -> str:
        return " disjoint " if disjoint else " "


class LinearizeIndex(BasisOp, name="affine.linearize_index", order=["multi_index"]):
    """Joins digits in a basis into one index. With `disjoint`, a digit outside its bound gives poison."""

    multi_index = Operands(index)
    disjoint = Attr(_UnitProperty(), default=False)
    result = Result(index)
    syntax = "`` custom<Disjoint>($disjoint) `[` $multi_index `]` `by` $basis attr-dict `:` type($result)"

    @classmethod
    def of(cls, digits: Sequence[Value], bounds: Sequence[Mixed | None], disjoint: bool = False) -> Self:
        return cls(digits, [each for each in bounds if each is not None], disjoint=disjoint)

    @property
    def digits(self) -> Sequence[Value]:
        return self.multi_index

    def verify_types(self) -> None:
        fits = len(self.multi_index) - len(self.basis) in (0, 1)
        self.check(fits, "should be passed a basis element for each index except possibly the first")
