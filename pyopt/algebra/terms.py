"""Terms: expressions over an op's operands, made of the few primitives that each implementation must provide."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import count
from typing import Any, Literal

from pyopt.ir import ComplexType, FloatType, IntegerType, IntegralType, NumberType, Type, f64
from pyopt.ir.builtin.floats import Rounding

Primitive = Literal[
    # The leaves: an operand by its position, and a number.
    "input", "number",
    # Exact on integers, and in f64 on floats.
    "+", "-", "*", "/", "neg", "abs",
    # On integers, as in Python. `&`, `|` and `not` join conditions.
    "//", "%", "<<", ">>", "&", "|", "^", "not",
    "==", "!=", "<", "<=", "select",
    # Into the term's type: an integer modulo its width, a number to a float, and a float to an integer.
    "wrap", "round", "integer",
    "to bits", "from bits", "real", "imag", "complex",
    # A Python function, about which an implementation knows nothing more.
    "apply",
]  # fmt: skip
COMPARISONS: tuple[Primitive, ...] = ("==", "!=", "<", "<=")


class ConditionType(Type):
    """That of a comparison. An `i1` is an integer like any other, whose true is -1."""


CONDITION = ConditionType()
_serials = count()


def _operator(kind: Primitive, swapped: bool = False) -> Callable[[Term, Operand], Term]:
    return lambda a, b: _binary(kind, b, a) if swapped else _binary(kind, a, b)


class Term:
    """An integer, a float, a complex number or a condition, with Python's operators.

    Arithmetic on integers is exact, and an operand is signed unless its type is not. Arithmetic on floats rounds to
    their type. `type` is one that holds the value; None for an integer that has not been wrapped.
    """

    __slots__ = ("detail", "kind", "operands", "serial", "type")

    def __init__(self, kind: Primitive, type: Type | None, *operands: Term, detail: Any = None) -> None:
        self.kind, self.type, self.operands, self.detail = kind, type, operands, detail
        # Higher than those of its operands.
        self.serial = next(_serials)

    __add__, __radd__ = _operator("+"), _operator("+", swapped=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", swapped=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", swapped=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", swapped=True)
    __floordiv__, __rfloordiv__ = _operator("//"), _operator("//", swapped=True)
    __mod__, __rmod__ = _operator("%"), _operator("%", swapped=True)
    __lshift__, __rlshift__ = _operator("<<"), _operator("<<", swapped=True)
    __rshift__, __rrshift__ = _operator(">>"), _operator(">>", swapped=True)
    __and__ = __rand__ = _operator("&")
    __or__ = __ror__ = _operator("|")
    __xor__ = __rxor__ = _operator("^")
    __lt__, __gt__ = _operator("<"), _operator("<", swapped=True)
    __le__, __ge__ = _operator("<="), _operator("<=", swapped=True)
    __eq__ = _operator("==")  # type: ignore[assignment]
    __ne__ = _operator("!=")  # type: ignore[assignment]
    __hash__ = object.__hash__

    def __neg__(self) -> Term:
        return self._with_sign("neg")

    def __abs__(self) -> Term:
        return self._with_sign("abs")

    def _with_sign(self, kind: Primitive) -> Term:
        if not isinstance(self.type, FloatType):
            return Term(kind, None, self)
        # Only the IEEE formats have both signs of every value.
        return Term(kind, self.type if self.type.encoding.special == "ieee" else f64, self).rounded(self.type)

    def __invert__(self) -> Term:
        return Term("not", CONDITION, self) if self.type is CONDITION else self ^ -1

    def __bool__(self) -> bool:
        raise TypeError("a term has no value yet: choose with select(), and join conditions with & and |")

    @property
    def width(self) -> int:
        assert isinstance(self.type, NumberType), "an integer has a width only once it is wrapped"
        return self.type.width

    @property
    def unsigned(self) -> Term:
        """The same bits, read as an unsigned integer."""
        return Term("wrap", IntegerType(self.width, "u"), self)

    def wrapped(self, type: Type) -> Term:
        """This integer modulo the type's range. A condition is all ones where it holds."""
        if self.type is type:
            return self
        return Term("wrap", type, select(self, -1, 0) if self.type is CONDITION else self)

    def rounded(self, type: Type, mode: Rounding = "to_nearest_even") -> Term:
        """This float or integer as a float of the type."""
        return self if self.type is type else Term("round", type, self, detail=mode)

    def as_integer(self, type: Type) -> Term:
        """This float without its fraction, which is known to leave a number in the range of the type."""
        return Term("integer", type, self)

    @property
    def bits(self) -> Term:
        """The bit pattern of a float or an integer, as an integer."""
        return Term("to bits", IntegerType(self.width), self) if isinstance(self.type, FloatType) else self

    @property
    def is_nan(self) -> Term:
        return _binary("!=", self, self)

    @property
    def real(self) -> Term:
        return self._part("real")

    @property
    def imag(self) -> Term:
        return self._part("imag")

    def _part(self, kind: Primitive) -> Term:
        assert isinstance(self.type, ComplexType)
        return Term(kind, self.type.element, self)


Operand = Term | int | float


def term(value: Operand) -> Term:
    if isinstance(value, Term):
        return value
    return Term("number", f64 if isinstance(value, float) else None, detail=value)


def _common_type(*terms: Term) -> Type | None:
    """The one type of those that are not plain numbers; else f64 if any is a float."""
    types = {each.type for each in terms if each.kind != "number"}
    if len(types) == 1 and isinstance(only := types.pop(), FloatType):
        return only
    return f64 if any(isinstance(each.type, FloatType) for each in terms) else None


def _binary(kind: Primitive, left: Operand, right: Operand) -> Term:
    a, b = term(left), term(right)
    if kind in COMPARISONS:
        return Term(kind, CONDITION, a, b)
    if float_type := _common_type(a, b):
        return Term(kind, f64, a, b).rounded(float_type)
    return Term(kind, a.type if kind in ("&", "|", "^") and a.type is b.type else None, a, b)


def select(condition: Term, if_true: Operand, if_false: Operand) -> Term:
    """Both sides may be computed, so neither may rely on the condition."""
    sides = [term(if_true), term(if_false)]
    if float_type := _common_type(*sides):
        sides = [side.rounded(float_type) for side in sides]
    return Term("select", sides[0].type if sides[0].type is sides[1].type else None, condition, *sides)


def larger(a: Operand, b: Operand) -> Term:
    return select(term(a) > b, a, b)


def smaller(a: Operand, b: Operand) -> Term:
    return select(term(a) < b, a, b)


def from_bits(bits: Term, type: Type) -> Term:
    """The float or integer whose bit pattern is the low bits of an integer."""
    return Term("from bits", type, bits) if isinstance(type, FloatType) else bits.wrapped(type)


def complex_number(real: Term, imag: Term) -> Term:
    assert real.type is not None and real.type is imag.type
    return Term("complex", ComplexType(real.type), real, imag)


# The functions for `applied` that a solver has too, by the names that `on_formulas` knows.
STANDARD_FUNCTIONS: dict[Callable[..., Any], str] = {}


def standard(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    STANDARD_FUNCTIONS[function] = name
    return function


def applied(function: Callable[..., Any], type: Type, *operands: Term) -> Term:
    """What a Python function gives for the operands' values, as the type. It must give something for all of them."""
    return fitted(Term("apply", f64 if isinstance(type, FloatType) else None, *operands, detail=function), type)


def fitted(value: Term, type: Type) -> Term:
    if isinstance(type, FloatType):
        return value.rounded(type)
    return value.wrapped(type) if isinstance(type, IntegralType) else value


def in_order(roots: Iterable[Term], through: Callable[[Term], Iterable[Term]] = lambda t: t.operands) -> list[Term]:
    """The terms and all that they are made of, each after its operands."""
    found = dict.fromkeys(roots)
    pending = [*found]
    for each in pending:
        new = [operand for operand in through(each) if operand not in found]
        found.update(dict.fromkeys(new))
        pending += new
    return sorted(found, key=lambda each: each.serial)
