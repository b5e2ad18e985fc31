"""Affine maps and integer sets, as mathematics. `AffineMap` and `IntegerSet` add what makes them attributes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Self

from pyopt.affine.expressions import AffineBinary, AffineDim, AffineExpr, AffineSymbol, affine, substitution
from pyopt.memo import cache


def affine_dims(count: int, first: int = 0) -> list[AffineExpr]:
    return [AffineDim(first + at) for at in range(count)]


def affine_symbols(count: int, first: int = 0) -> list[AffineExpr]:
    return [AffineSymbol(first + at) for at in range(count)]


def _inputs_text(dims: int, symbols: int) -> str:
    text = f"({', '.join(map(str, affine_dims(dims)))})"
    return f"{text}[{', '.join(map(str, affine_symbols(symbols)))}]" if symbols else text


class Map:
    """`(d0, d1)[s0] -> (d0 + s0, d1)`"""

    dims: int
    symbols: int
    results: tuple[AffineExpr, ...]

    @classmethod
    def of(cls, dims: int, results: Iterable[AffineExpr | int], symbols: int = 0) -> Self:
        return cls(dims, symbols, tuple(map(affine, results)))  # type: ignore[call-arg]

    @classmethod
    @cache
    def identity(cls, rank: int) -> Self:
        return cls.of(rank, affine_dims(rank))

    @classmethod
    def selecting(cls, dims: int, positions: Iterable[int]) -> Self:
        """The map whose results are the dimensions at `positions`: a permutation or a projection."""
        return cls.of(dims, map(AffineDim, positions))

    @property
    def inputs(self) -> int:
        return self.dims + self.symbols

    @cached_property
    def is_identity(self) -> bool:
        return list(self.results) == affine_dims(self.dims)

    @cached_property
    def positions(self) -> tuple[int | None, ...]:
        """For each result, the dimension that it is; None where it is anything else."""
        return tuple([expr.position if isinstance(expr, AffineDim) else None for expr in self.results])

    def is_projected_permutation(self, allow_zeros: bool = False) -> bool:
        """Whether the results are distinct dimensions; with `allow_zeros`, or the constant 0."""
        kept = [
            at for at, expr in zip(self.positions, self.results, strict=True) if not allow_zeros or expr.constant != 0
        ]
        return not self.symbols and len(self.results) <= self.dims and None not in kept and len(set(kept)) == len(kept)

    @property
    def is_permutation(self) -> bool:
        return len(self.results) == self.dims and self.is_projected_permutation()

    @cached_property
    def variables(self) -> frozenset[AffineExpr]:
        """The dimensions and symbols that the results use."""
        leaves = (leaf for expr in self.results for leaf in expr.walk())
        return frozenset(leaf for leaf in leaves if isinstance(leaf, AffineDim | AffineSymbol))

    @cached_property
    def has_division(self) -> bool:
        """Whether a result has a `floordiv`, `ceildiv` or `mod`."""
        return any(isinstance(part, AffineBinary) and part.is_division for expr in self.results for part in expr.walk())

    def with_results(self, results: Iterable[AffineExpr | int]) -> Self:
        return self.of(self.dims, results, self.symbols)

    def substitute(
        self, dims: Sequence[AffineExpr | int], symbols: Sequence[AffineExpr | int], new_dims: int, new_symbols: int
    ) -> Self:
        table = substitution(dims, symbols)
        return self.of(new_dims, [expr.replace(table) for expr in self.results], new_symbols)

    def compose(self, inner: Map) -> Self:
        """`self(inner(...))`; the symbols of `inner` come after this map's."""
        symbols = self.symbols + inner.symbols
        shifted = inner.substitute((), affine_symbols(inner.symbols, self.symbols), inner.dims, symbols)
        return self.substitute(shifted.results, (), inner.dims, symbols)

    def inverse(self) -> Self | None:
        """Maps the results back to the dimensions, each from the first result that is it; None if one is missing."""
        if not set(range(self.dims)) <= set(self.positions):
            return None
        return self.selecting(len(self.results), map(self.positions.index, range(self.dims)))

    def evaluate(self, inputs: Sequence[Any]) -> list[Any]:
        """The results for the dimensions' values followed by the symbols'."""
        return [expr.evaluate(inputs, inputs[self.dims :]) for expr in self.results]

    @cached_property
    def text(self) -> str:
        """Without `affine_map<>` around it."""
        return f"{_inputs_text(self.dims, self.symbols)} -> ({', '.join(map(repr, self.results))})"


class Set:
    """The points where each constraint is at least zero, or exactly zero where its `equalities` flag is set."""

    dims: int
    symbols: int
    constraints: tuple[AffineExpr, ...]
    equalities: tuple[bool, ...]

    @property
    def inputs(self) -> int:
        return self.dims + self.symbols

    @property
    def text(self) -> str:
        """Without `affine_set<>` around it."""
        pairs = zip(self.constraints, self.equalities, strict=True)
        constraints = ", ".join(f"{expr} {'==' if equal else '>='} 0" for expr, equal in pairs)
        return f"{_inputs_text(self.dims, self.symbols)} : ({constraints})"
