"""Ordered mappings from symbols to attributes, and the hyperparameters."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

from pyopt.dialects.wave.expressions import ExprList, IndexMapping, MentionsSymbols, PlainSymbol, check_symbol_name
from pyopt.ir import AffineBinary, AffineSymbol, Attribute, AttrKind, IntegerAttr, IRError, require
from pyopt.ir.builtin.attributes import name_text
from pyopt.syntax import AttrPrinter, Parser

V = TypeVar("V")


class _SymbolTable(MentionsSymbols):
    entries: tuple[tuple[str, Attribute], ...]

    @classmethod
    def of(cls, entries: Mapping[str, Attribute]) -> Self:
        return cls(tuple(entries.items()))

    @cached_property
    def mapping(self) -> Mapping[str, Attribute]:
        return dict(self.entries)

    @property
    def mentioned(self) -> Sequence[str]:
        return tuple(self.mapping)

    def verify(self) -> None:
        seen = set()
        for key, _ in self.entries:
            check_symbol_name(key)
            require(key not in seen, f"duplicate key @{name_text(key)}")
            seen.add(key)

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        def entry() -> tuple[str, Attribute]:
            key = p.parse_symbol_name()
            p.expect("=")
            return key, p.parse_attribute()

        if p.token != "{" and p.peek() != "{":
            return cls(tuple(p.parse_list("<", ">", entry)))
        from pyopt.dialects.wave.legacy import parse_dictionary

        return cls(parse_dictionary(p))

    def body(self, p: AttrPrinter) -> str:
        return f"<{', '.join(f'@{name_text(key)} = {p.attr(value)}' for key, value in self.entries)}>"


class SymbolMapping(_SymbolTable, name="wave.symbol_mapping"):
    """An attribute for each of some symbols. Unlike a dictionary, it keeps their order."""


class MappingOf(AttrKind[dict[str, V]], Generic[V]):
    """A symbol mapping whose values are all of one kind; in Python, a dict."""

    def __init__(self, values: AttrKind[V]) -> None:
        self._values = values
        self.description = f"symbol mapping to {values.description}"

    def matches(self, attr: Attribute) -> bool:
        return isinstance(attr, SymbolMapping) and all(map(self._values.accepts, attr.mapping.values()))

    def wrap(self, value: Mapping[str, V]) -> Attribute:
        return SymbolMapping.of({key: self._values.wrap(each) for key, each in value.items()})

    def unwrap(self, attr: SymbolMapping) -> dict[str, V]:
        return {key: self._values.unwrap(value) for key, value in attr.entries}


class Hyperparameters(_SymbolTable, name="wave.hyperparameters"):
    """The value of each symbol: an integer, or an exact fraction of another, `K ceildiv 2`."""

    def verify(self) -> None:
        super().verify()
        for name in self.mapping:
            self.size(name)

    def _fraction(self, name: str) -> tuple[str, int]:
        """The symbol that a derived one comes from, and the divisor."""
        value = self.mapping[name]
        if isinstance(value, ExprList) and value.has_only(PlainSymbol):
            match value.results:
                case (AffineBinary(kind="ceildiv", left=AffineSymbol(position=at), right=right),) if right.constant:
                    return value.symbols[at].spelling, right.constant
        raise IRError(f"the hyperparameter {name} must be an integer, or one expression 'SYMBOL ceildiv constant'")

    def is_derived(self, name: str) -> bool:
        return isinstance(self.mapping.get(name), ExprList)

    def size(self, name: str) -> int:
        chain: dict[str, int] = {}
        while not isinstance(value := self.mapping.get(name), IntegerAttr):
            require(value, f"the symbol {name} is not among the hyperparameters")
            require(name not in chain, f"the hyperparameter {name} depends on itself")
            source, chain[name] = self._fraction(name)
            name = source
        size = value.value
        for derived, divisor in reversed(chain.items()):
            require(size % divisor == 0, f"the hyperparameter {derived} is inexact: {divisor} does not divide {size}")
            size //= divisor
        return size

    @cached_property
    def values(self) -> Mapping[Any, int]:
        """By symbol, as expressions take them."""
        return {PlainSymbol(name): self.size(name) for name in self.mapping}


NO_HYPERPARAMETERS = Hyperparameters(())
# Which elements of a tensor a thread holds: a mapping for each dimension.
Index = dict[str, IndexMapping]


def steps_of(index: Index, hyperparameters: Hyperparameters) -> dict[str, int | None]:
    """Each dimension's step, where it is known and can be evaluated."""
    return {dim: each.step.value(hyperparameters.values) if each.step else None for dim, each in index.items()}


def map_index(index: Index, change: Callable[[IndexMapping], IndexMapping]) -> Index:
    return {dim: change(mapping) for dim, mapping in index.items()}
