"""Symbols, and affine expressions that refer to them by name."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

from pyopt.affine.expressions import OPERATORS, AffineVariable
from pyopt.ir import AffineConstant, AffineDim, AffineExpr, AffineSymbol, Attribute, IRError, require
from pyopt.ir.builtin.attributes import quote
from pyopt.syntax import AttrPrinter, Parser
from pyopt.syntax.parse_affine import named_leaf, parse_affine_expr

INDEX_SYMBOL_NAMES = ("DD0", "DD1", "DD2", "WG0", "WG1", "WG2", "T0", "T1", "T2", "GPR_NUM")


def check_symbol_name(name: str) -> None:
    require(not name.startswith("_"), f"the symbol name '{name}' is reserved: it starts with '_'")
    require(name not in INDEX_SYMBOL_NAMES, f"the symbol name '{name}' is reserved for an index symbol")


class MentionsSymbols(Attribute):
    """An attribute or type that refers to plain symbols, which the hyperparameters must then define."""

    @property
    def mentioned(self) -> Sequence[str]:
        raise NotImplementedError


class ExprSymbol(Attribute):
    """What a name in an expression can stand for. It has one parameter, which is spelled after `prefix`."""

    prefix: ClassVar[str] = ""
    # Where its kind comes in the canonical order.
    level: ClassVar[int] = 0

    @cached_property
    def spelling(self) -> str:
        return f"{self.prefix}{self.params[0]}"

    @cached_property
    def sort_key(self) -> tuple[int, Any]:
        return self.level, self.params[0]


class _QuotedSymbol(ExprSymbol):
    name: str

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        return cls(p.parse_enclosed("<>", p.parse_string))

    def body(self, p: AttrPrinter) -> str:
        return f"<{quote(self.name)}>"


class PlainSymbol(_QuotedSymbol, MentionsSymbols, name="wave.symbol"):
    """A dimension, or any other hyperparameter."""

    level = 2

    def verify(self) -> None:
        check_symbol_name(self.name)

    @property
    def mentioned(self) -> Sequence[str]:
        return (self.name,)


class IterSymbol(_QuotedSymbol, name="wave.iter"):
    """The counter of the enclosing loop over a dimension."""

    prefix, level = "_Iter_", 1


class IndexSymbol(ExprSymbol, name="wave.index_symbol"):
    """The id of a device, workgroup or thread along an axis, or the position in a thread's vector."""

    name: str

    @cached_property
    def sort_key(self) -> tuple[int, Any]:
        return self.level, INDEX_SYMBOL_NAMES.index(self.name)

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        return cls(p.parse_enclosed("<>", lambda: p.parse_choice(INDEX_SYMBOL_NAMES)))

    def body(self, p: AttrPrinter) -> str:
        return f"<{self.name}>"


class OperandSymbol(ExprSymbol, name="wave.operand"):
    """An operand of `wave.apply_expr`."""

    number: int
    prefix, level = "_Operand_", 3

    def verify(self) -> None:
        require(self.number >= 0, "an operand number cannot be negative")

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        return cls(p.parse_enclosed("<>", p.parse_integer))

    def body(self, p: AttrPrinter) -> str:
        return f"<{self.number}>"


DEVICE_IDS, WORKGROUP_IDS, THREAD_IDS = (
    tuple(IndexSymbol(f"{stem}{axis}") for axis in range(3)) for stem in ("DD", "WG", "T")
)
GPR_NUM = IndexSymbol("GPR_NUM")


def _in_order(symbols: Iterable[ExprSymbol]) -> tuple[ExprSymbol, ...]:
    return tuple(sorted(set(symbols), key=lambda symbol: symbol.sort_key))


class Expr(Attribute):
    """An affine expression whose symbol n is `symbols[n]`. Those are in canonical order, and all are used."""

    symbols: tuple[ExprSymbol, ...]
    affine: AffineExpr

    @classmethod
    def normalize(cls, *params: Any) -> tuple[Any, ...]:
        symbols, affine = params
        used = {leaf: symbols[leaf.position] for leaf in affine.walk() if isinstance(leaf, AffineSymbol)}
        kept = _in_order(used.values())
        renumbered = affine.replace({leaf: AffineSymbol(kept.index(symbol)) for leaf, symbol in used.items()})
        # Folding may have cancelled a symbol.
        return (kept, affine) if kept == symbols else cls.normalize(kept, renumbered)

    @staticmethod
    def of(term: Expr | ExprSymbol | int) -> Expr:
        if isinstance(term, ExprSymbol):
            return Expr((term,), AffineSymbol(0))
        return term if isinstance(term, Expr) else Expr((), AffineConstant(term))

    def over(self, symbols: Sequence[ExprSymbol]) -> AffineExpr:
        """The expression with its symbols numbered as in a longer list."""
        return self.affine.substitute((), [AffineSymbol(symbols.index(symbol)) for symbol in self.symbols])

    def _combine(self, operator: str, term: Expr | ExprSymbol | int) -> Expr:
        other = Expr.of(term)
        symbols = _in_order((*self.symbols, *other.symbols))
        return Expr(symbols, OPERATORS[operator](self.over(symbols), other.over(symbols)))

    def __add__(self, other: Expr | ExprSymbol | int) -> Expr:
        return self._combine("+", other)

    def __sub__(self, other: Expr | ExprSymbol | int) -> Expr:
        return self + Expr.of(other) * -1

    def __mul__(self, other: Expr | ExprSymbol | int) -> Expr:
        return self._combine("*", other)

    def __floordiv__(self, other: Expr | ExprSymbol | int) -> Expr:
        return self._combine("floordiv", other)

    def __mod__(self, other: Expr | ExprSymbol | int) -> Expr:
        return self._combine("mod", other)

    def ceildiv(self, other: Expr | ExprSymbol | int) -> Expr:
        return self._combine("ceildiv", other)

    def substitute(self, values: Mapping[Any, int]) -> Expr:
        """With numbers in place of the symbols that `values` has."""
        numbers = [values.get(symbol, AffineSymbol(at)) for at, symbol in enumerate(self.symbols)]
        return Expr(self.symbols, self.affine.substitute((), numbers))

    def value(self, values: Mapping[Any, int]) -> int | None:
        """None if `values` lacks one of the symbols."""
        return self.evaluate(values) if all(symbol in values for symbol in self.symbols) else None

    def evaluate(self, values: Mapping[Any, int]) -> int:
        try:
            return int(self.affine.evaluate((), [values[symbol] for symbol in self.symbols]))
        except ZeroDivisionError:
            raise IRError(f"the expression '{self}' divides by zero") from None
        except KeyError as missing:
            raise IRError(f"cannot evaluate '{self}': {missing.args[0].spelling} has no value here") from None

    def format(self, p: AttrPrinter) -> str:
        return _spelled(self.affine, self.symbols)


def _spelled(affine: AffineExpr, symbols: Sequence[ExprSymbol]) -> str:
    def name(leaf: AffineVariable) -> str:
        return symbols[leaf.position].spelling if leaf.is_symbolic else str(leaf)

    return affine.format(name)


def _parse_symbols(p: Parser) -> tuple[tuple[ExprSymbol, ...], dict[str, AffineExpr]]:
    """`[#wave.symbol<"M">, ...]`, and what each of their names stands for."""
    symbols = p.parse_list("[", "]", lambda: p.parse_attribute_of(ExprSymbol, "a symbol attribute"))
    return tuple(symbols), {symbol.spelling: AffineSymbol(symbols.index(symbol)) for symbol in symbols}


class ExprList(Attribute, name="wave.expr_list"):
    """Expressions over a list of symbols, which is kept as written, and perhaps over dimensions."""

    symbols: tuple[ExprSymbol, ...]
    dims: int
    results: tuple[AffineExpr, ...]

    @cached_property
    def exprs(self) -> tuple[Expr, ...]:
        require(not self.dims, f"expected expressions over symbols only, but {self} has dimensions")
        return tuple(Expr(self.symbols, result) for result in self.results)

    def has_only(self, *kinds: type[ExprSymbol]) -> bool:
        """Whether it has no dimensions, and no symbols but of these kinds."""
        return not self.dims and all(isinstance(symbol, kinds) for symbol in self.symbols)

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        def declare_dim() -> None:
            if p.token in names or re.match("_[A-Z]", p.token):
                raise p.error(f"the dimension name '{p.token}' is {'already used' if p.token in names else 'reserved'}")
            names[p.parse_keyword()] = AffineDim(len(names) - named_symbols)

        p.expect("<")
        symbols, names = _parse_symbols(p)
        named_symbols = len(names)
        dims = len(p.parse_list("(", ")", declare_dim)) if p.token == "(" else 0
        p.expect("->")
        results = p.parse_list("(", ")", lambda: parse_affine_expr(p, named_leaf(p, names)))
        p.expect(">")
        return cls(symbols, dims, tuple(results))

    def body(self, p: AttrPrinter) -> str:
        dims = f"({', '.join(f'd{at}' for at in range(self.dims))})" if self.dims else ""
        results = ", ".join(_spelled(result, self.symbols) for result in self.results)
        return f"<[{p.attrs(self.symbols)}]{dims} -> ({results})>"


class IndexMapping(Attribute, name="wave.index_mapping"):
    """Along one dimension: a thread's first coordinate, how many elements it holds, and a stride. None is unknown."""

    start: Expr | None
    step: Expr | None
    stride: Expr | None

    @staticmethod
    def of(*parts: Expr | int | None) -> IndexMapping:
        start, step, stride = (None if part is None else Expr.of(part) for part in parts)
        return IndexMapping(start, step, stride)

    @property
    def parts(self) -> tuple[Expr | None, ...]:
        return self.start, self.step, self.stride

    @cached_property
    def symbols(self) -> tuple[ExprSymbol, ...]:
        return _in_order(symbol for part in self.parts if part for symbol in part.symbols)

    def substitute(self, values: Mapping[Any, int]) -> IndexMapping:
        return IndexMapping.of(*(part and part.substitute(values) for part in self.parts))

    def alias(self) -> str:
        return "idxmap"

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        return p.parse_enclosed("<>", lambda: cls.parse_parts(p))

    @staticmethod
    def parse_parts(p: Parser) -> IndexMapping:
        """`[symbols] -> (start, step, stride)`"""

        def part(closer: str) -> Expr | None:
            expr = None
            if p.accept("<"):
                p.expect("NULL", ">")
            else:
                expr = Expr(symbols, parse_affine_expr(p, named_leaf(p, names)))
            p.expect(closer)
            return expr

        symbols, names = _parse_symbols(p)
        require(not any(isinstance(each, OperandSymbol) for each in symbols), "an index cannot use operand symbols")
        p.expect("->", "(")
        return IndexMapping(part(","), part(","), part(")"))

    def body(self, p: AttrPrinter) -> str:
        return f"<[{p.attrs(self.symbols)}] -> ({', '.join(str(part or '<NULL>') for part in self.parts)})>"
