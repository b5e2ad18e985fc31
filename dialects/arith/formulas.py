"""Builds arithmetic with Python's operators. Each operator inserts one op, in the order that Python evaluates them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pyopt.dialects import arith
from pyopt.ir import BaseTensorType, Builder, FloatType, IRError, Op, TensorType, Type, Value


class Formula:
    """Where the ops go, and the fastmath flags of those that take some."""

    def __init__(self, builder: Builder, fastmath: Iterable[str] | None = None) -> None:
        self.builder, self.fastmath = builder, frozenset(fastmath or ())

    def __call__(self, value: Value) -> Number:
        return Number(self, value)

    def insert(self, op: Op) -> Value:
        return self.builder(op)

    def build(self, kind: type[Op], *operands: Value, **fields: Any) -> Number:
        if issubclass(kind, arith.FastMath):
            fields.setdefault("fastmath", self.fastmath)
        return self(self.insert(kind(*operands, **fields)))

    def constant(self, number: float, type: Type) -> Number:
        if isinstance(type, BaseTensorType) and not (isinstance(type, TensorType) and type.is_static):
            raise IRError(f"there is no constant of '{type}'; --convert-elementwise-to-linalg would help")
        return self(self.insert(arith.Constant.of(number, type)))

    @contextmanager
    def without(self, *flags: str) -> Iterator[None]:
        """For steps that may meet what the flags rule out."""
        before, self.fastmath = self.fastmath, self.fastmath.difference(flags)
        yield
        self.fastmath = before


def _operator(on_integers: type[Op], on_floats: type[Op] | None = None) -> Callable[[Number, Number], Number]:
    return lambda a, b: a.apply(on_floats if on_floats and a.is_float else on_integers, b)


class Number:
    """An integer, a float or a condition, or a vector or tensor of them. `/` is signed, and `>>` is not."""

    __slots__ = ("formula", "value")

    def __init__(self, formula: Formula, value: Value) -> None:
        self.formula, self.value = formula, value

    __add__, __sub__ = _operator(arith.AddI, arith.AddF), _operator(arith.SubI, arith.SubF)
    __mul__, __truediv__ = _operator(arith.MulI, arith.MulF), _operator(arith.DivSI, arith.DivF)
    __and__, __or__, __xor__ = _operator(arith.AndI), _operator(arith.OrI), _operator(arith.XOrI)
    __lshift__, __rshift__ = _operator(arith.ShLI), _operator(arith.ShRUI)

    @property
    def is_float(self) -> bool:
        return isinstance(self.value.type.scalar, FloatType)

    def like(self, number: float, element: Type | None = None) -> Number:
        """A constant of this one's type, or of its shape with other elements."""
        return self.formula.constant(number, self.value.type.with_scalar(element) if element else self.value.type)

    def apply(self, kind: type[Op], *others: Number, **fields: Any) -> Number:
        return self.formula.build(kind, self.value, *[each.value for each in others], **fields)

    def cast(self, kind: type[Op], element: Type, **fields: Any) -> Number:
        return self.apply(kind, result=self.value.type.with_scalar(element), **fields)

    def compare(self, predicate: str, other: Number, **fields: Any) -> Number:
        return self.apply(arith.CmpF if self.is_float else arith.CmpI, other, predicate=predicate, **fields)

    def choose(self, if_true: Number, if_false: Number) -> Number:
        return self.apply(arith.Select, if_true, if_false)
