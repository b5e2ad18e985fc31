"""The element of a tensor as an expression in its axes. Equal expressions are one object."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast
from weakref import WeakValueDictionary

from pyopt.dialects.arith.reductions import combining_op
from pyopt.ir import Attribute, FloatAttr, IntegerAttr, Location, Op, Type, Value, index
from pyopt.passes.cpu.graph.numbers import Axis, Number, Positions, stride, substituted, symbols_of

if TYPE_CHECKING:
    from pyopt.algebra.dtypes import Data

NumberAttr = IntegerAttr | FloatAttr


@dataclass(eq=False)
class Buffer:
    """Elements one after another: those of a tensor of the program, or constant `data`, or else some that jobs make."""

    element: Type
    size: Number
    tensor: Value | None = None
    data: Data | None = field(default=None, repr=False)


class _Shared(type):
    _made: ClassVar[WeakValueDictionary[tuple[Any, ...], Any]] = WeakValueDictionary()

    def __call__(cls, *fields: Any) -> Any:
        if (found := cls._made.get((cls, *fields))) is None:
            found = cls._made[cls, *fields] = super().__call__(*fields)
        return found


@dataclass(frozen=True, eq=False)
class Expr(metaclass=_Shared):
    type: Type
    operands: tuple[Expr, ...]

    @cached_property
    def axes(self) -> frozenset[Any]:
        """The symbols that its value depends on."""
        own = symbols_of(self.number) if isinstance(self, Numbered) else frozenset()
        return own.union(*(each.axes for each in self.operands)).difference(getattr(self, "over", ()))

    def but(self: E, **changes: Any) -> E:
        fields = self.__dataclass_fields__
        return type(self)(*(changes[name] if name in changes else getattr(self, name) for name in fields))


E = TypeVar("E", bound=Expr)


@dataclass(frozen=True, eq=False)
class Constant(Expr):
    value: NumberAttr


@dataclass(frozen=True, eq=False)
class Scalar(Expr):
    """A value of the program that is the same for all elements."""

    value: Value


@dataclass(frozen=True, eq=False)
class Apply(Expr):
    """An elementwise op."""

    kind: type[Op]
    attrs: tuple[tuple[str, Attribute], ...]


@dataclass(frozen=True, eq=False)
class Reduce(Expr):
    """Combines the values of its one operand at all points of `over`, in any order. `start` may be taken in again."""

    kind: str
    over: tuple[Axis, ...]
    start: NumberAttr

    @property
    def term(self) -> Expr:
        return self.operands[0]

    @property
    def is_sum_of_products(self) -> bool:
        return self.kind == "add" and isinstance(self.term, Apply) and self.term.kind is combining_op("mul", self.type)


@dataclass(frozen=True, eq=False)
class Check(Expr):
    """Asserts its one operand."""

    message: str
    loc: Location


@dataclass(frozen=True, eq=False)
class Numbered(Expr):
    number: Number


@dataclass(frozen=True, eq=False)
class Index(Numbered):
    """The number itself."""


@dataclass(frozen=True, eq=False)
class Access(Numbered):
    """To the element of that number."""

    buffer: Buffer

    def stride(self, axis: Axis) -> Number:
        return stride(self.number, axis)


@dataclass(frozen=True, eq=False)
class Load(Access):
    """If it has an operand, that is an index which is added to the number."""

    def shifted(self, offset: Number) -> Load:
        return self.but(number=self.number + offset)


@dataclass(frozen=True, eq=False)
class Store(Access):
    """Writes its one operand."""


def constant(value: NumberAttr) -> Constant:
    return Constant(value.type, (), value)


def counter(number: Number) -> Index:
    return Index(index, (), number)


def load(buffer: Buffer, number: Number) -> Load:
    return Load(buffer.element, (), number, buffer)


def store(value: Expr, place: Load) -> Store:
    return Store(place.type, (value,), place.number, place.buffer)


def combined(kind: str, left: Expr, right: Expr) -> Apply:
    """By a kind of reduction, such as "add" or "mul"."""
    op = combining_op(kind, left.type)
    assert op is not None
    return Apply(left.type, (left, right), op, ())


def nodes(*roots: Expr) -> list[Expr]:
    """Each subexpression once, after its operands."""
    found: dict[Expr, None] = {}

    def visit(expr: Expr) -> None:
        if expr not in found:
            for each in expr.operands:
                visit(each)
            found[expr] = None

    for root in roots:
        visit(root)
    return [*found]


def find(kind: type[E], *roots: Expr) -> list[E]:
    return [each for each in nodes(*roots) if isinstance(each, kind)]


def reduction_in(*roots: Expr) -> Reduce | None:
    return next(iter(find(Reduce, *roots)), None)


def first_store(roots: Iterable[Expr]) -> Store | None:
    return next((each for each in roots if isinstance(each, Store)), None)


def rewritten(roots: Sequence[Expr], change: Callable[[Expr], Expr]) -> list[Expr]:
    """`change` gets each subexpression once its operands have been changed."""
    new: dict[Expr, Expr] = {}
    for each in nodes(*roots):
        operands = tuple(new[operand] for operand in each.operands)
        new[each] = change(each if operands == each.operands else each.but(operands=operands))
    return [new[root] for root in roots]


def replaced(roots: Sequence[Expr], old: Expr, new: Expr) -> list[Expr]:
    return rewritten(roots, lambda each: new if each is old else each)


def placed(roots: Sequence[E], positions: Positions) -> list[E]:
    """With other numbers for some axes."""

    def change(each: Expr) -> Expr:
        return each.but(number=substituted(each.number, positions)) if isinstance(each, Numbered) else each

    return cast("list[E]", rewritten(roots, change))


def merged(roots: Sequence[Expr], axes: Iterable[Axis]) -> tuple[list[Expr], list[Axis]]:
    """With one axis for each run of `axes` along which every number counts on evenly."""
    kept: list[Axis] = []
    for inner in axes:
        numbers = [each.number for each in find(Numbered, *roots)]
        if kept and all(stride(each, kept[-1]) == stride(each, inner) * inner.size for each in numbers):
            both = Axis(kept[-1].size * inner.size)
            roots, kept[-1] = placed(roots, {kept[-1]: 0, inner: both}), both
        else:
            kept.append(inner)
    return [*roots], kept
