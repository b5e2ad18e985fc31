"""Affine expressions. The operators fold as MLIR's do, since the folded form is what gets printed."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal

from pyopt.diagnostics import MAX_NESTING, require

AffineKind = Literal["+", "*", "floordiv", "ceildiv", "mod"]
INT64 = range(-(1 << 63), 1 << 63)
_interned: dict[tuple[Any, ...], Any] = {}


class AffineExpr:
    """Interned, so compared by identity. Build with `+ - * // %` and `ceildiv`; ints are welcome on either side."""

    __slots__ = ("constant", "depth", "divisor", "is_pure_affine", "is_symbolic", "size")
    constant: int | None
    depth: int
    # How many operators and operands its text has.
    size: int
    # False if it multiplies or divides by something other than a constant.
    is_pure_affine: bool
    # The largest integer known to divide it.
    divisor: int
    # Whether it is free of dimensions.
    is_symbolic: bool

    def __add__(self, other: AffineExpr | int) -> AffineExpr:
        right = affine(other)
        return _fold_sum(self, right) or _commutative("+", self, right)

    def __mul__(self, other: AffineExpr | int) -> AffineExpr:
        right = affine(other)
        return _fold_product(self, right) or _commutative("*", self, right)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> AffineExpr:
        return self * -1

    def __sub__(self, other: AffineExpr | int) -> AffineExpr:
        return self + -affine(other)

    def __rsub__(self, other: int) -> AffineExpr:
        return affine(other) - self

    def __floordiv__(self, other: AffineExpr | int) -> AffineExpr:
        right = affine(other)
        return _fold_quotient("floordiv", self, right.constant) or AffineBinary("floordiv", self, right)

    def ceildiv(self, other: AffineExpr | int) -> AffineExpr:
        right = affine(other)
        return _fold_quotient("ceildiv", self, right.constant) or AffineBinary("ceildiv", self, right)

    def __mod__(self, other: AffineExpr | int) -> AffineExpr:
        right = affine(other)
        return _fold_remainder(self, right.constant) or AffineBinary("mod", self, right)

    def walk(self) -> Iterator[AffineExpr]:
        """Every subexpression, operands before their operator."""
        found, pending = [], [self]
        while pending:
            expr = pending.pop()
            found.append(expr)
            if isinstance(expr, AffineBinary):
                pending += [expr.left, expr.right]
        return reversed(found)

    def uses(self, leaf: AffineExpr) -> bool:
        return leaf in self.walk()

    @property
    def is_always_defined(self) -> bool:
        """False if it might divide by a number that is not positive."""
        divisors = (each.right for each in self.walk() if isinstance(each, AffineBinary) and each.is_division)
        return all((divisor.constant or 0) > 0 for divisor in divisors)

    def replace(self, replacements: Mapping[Any, AffineExpr]) -> AffineExpr:
        """Substitutes subexpressions, folding again where something changed."""
        if self in replacements:
            return replacements[self]
        if isinstance(self, AffineBinary):
            left, right = self.left.replace(replacements), self.right.replace(replacements)
            if left is not self.left or right is not self.right:
                return OPERATORS[self.kind](left, right)
        return self

    def substitute(self, dims: Sequence[AffineExpr | int], symbols: Sequence[AffineExpr | int] = ()) -> AffineExpr:
        """Replaces the first dimensions and symbols by position."""
        return self.replace(substitution(dims, symbols))

    def evaluate(self, dims: Sequence[Any], symbols: Sequence[Any] = ()) -> Any:
        """The value on ints, or on anything with their operators, such as numpy arrays."""
        if isinstance(self, AffineBinary):
            left, right = self.left.evaluate(dims, symbols), self.right.evaluate(dims, symbols)
            return -(-left // right) if self.kind == "ceildiv" else OPERATORS[self.kind](left, right)
        if isinstance(self, AffineVariable):
            return (dims if isinstance(self, AffineDim) else symbols)[self.position]
        return self.constant

    def format(self, name: Callable[[AffineVariable], str] = str, tight: bool = False) -> str:
        """MLIR's text, with `name` spelling the dimensions and symbols. `tight` puts an operator in parentheses."""
        if isinstance(self, AffineBinary):
            text = self._format_operator(name)
            return f"({text})" if tight else text
        if self.constant == INT64.start:  # read as the negation of a number that is too large
            return f"({INT64.start + 1} - 1)"
        return name(self) if isinstance(self, AffineVariable) else str(self.constant)

    def __repr__(self) -> str:
        return self.format()


class AffineConstant(AffineExpr):
    __slots__ = ()
    constant: int

    def __new__(cls, value: int) -> AffineConstant:
        self: AffineConstant | None = _interned.get((cls, value))
        if self is None:
            self = _interned[cls, value] = object.__new__(cls)
            self.constant, self.depth, self.divisor, self.is_symbolic = int(value), 0, abs(value), True
            self.size, self.is_pure_affine = 1, True
        return self


class AffineVariable(AffineExpr):
    __slots__ = ("position",)
    position: int

    def __new__(cls, position: int) -> AffineVariable:
        self: AffineVariable | None = _interned.get((cls, position))
        if self is None:
            self = _interned[cls, position] = object.__new__(cls)
            self.position, self.size, self.is_pure_affine = position, 1, True
            self.constant, self.depth, self.divisor, self.is_symbolic = None, 0, 1, cls is AffineSymbol
        return self

    @property
    def order(self) -> tuple[bool, int]:
        """Sorts dimensions before symbols, and each by position."""
        return self.is_symbolic, self.position

    def __repr__(self) -> str:
        return f"{'s' if self.is_symbolic else 'd'}{self.position}"


class AffineDim(AffineVariable):
    __slots__ = ()


class AffineSymbol(AffineVariable):
    __slots__ = ()


class AffineBinary(AffineExpr):
    """An operator exactly as given; nothing is folded."""

    __slots__ = ("kind", "left", "right")
    kind: AffineKind
    left: AffineExpr
    right: AffineExpr

    def __new__(cls, kind: AffineKind, left: AffineExpr, right: AffineExpr) -> AffineBinary:
        self: AffineBinary | None = _interned.get((kind, left, right))
        if self is None:
            depth = max(left.depth, right.depth) + 1
            require(depth <= MAX_NESTING, f"affine expression is nested more than {MAX_NESTING} deep")
            self = _interned[kind, left, right] = object.__new__(cls)
            self.kind, self.left, self.right = kind, left, right
            self.constant, self.depth, self.is_symbolic = None, depth, left.is_symbolic and right.is_symbolic
            self.size = left.size + right.size + 1
            self.is_pure_affine = left.is_pure_affine and (
                right.is_pure_affine if kind == "+" else right.constant is not None
            )
            if kind == "*":
                self.divisor = left.divisor * right.divisor
            elif kind in ("+", "mod"):
                self.divisor = math.gcd(left.divisor, right.divisor)
            else:
                exact = right.constant and left.divisor % right.constant == 0
                self.divisor = left.divisor // right.divisor if exact else 1
        return self

    @property
    def is_division(self) -> bool:
        """Whether it is a `floordiv`, `ceildiv` or `mod`."""
        return self.kind not in ("+", "*")

    def _format_operator(self, name: Callable[[AffineVariable], str]) -> str:
        left, right = self.left, self.right
        if self.kind == "*" and right.constant == -1:
            return "-" + left.format(name, tight=True)
        if self.kind != "+":
            return f"{left.format(name, tight=True)} {self.kind} {right.format(name, tight=True)}"
        term, factor = split_constant("*", right) or (right, 1)
        if factor == -1:
            return f"{left.format(name)} - {term.format(name, tight=_operator('+', term) is not None)}"
        if INT64.start < factor < -1:
            return f"{left.format(name)} - {term.format(name, tight=True)} * {-factor}"
        if right.constant is not None and INT64.start < right.constant < 0:
            return f"{left.format(name)} - {-right.constant}"
        return f"{left.format(name)} + {right.format(name)}"


OPERATORS: dict[str, Callable[[Any, Any], AffineExpr]] = {
    "+": lambda left, right: left + right,
    "*": lambda left, right: left * right,
    "floordiv": lambda left, right: left // right,
    "ceildiv": lambda left, right: left.ceildiv(right),
    "mod": lambda left, right: left % right,
}


def affine(value: AffineExpr | int) -> AffineExpr:
    return AffineConstant(value) if isinstance(value, int) else value


def substitution(
    dims: Sequence[AffineExpr | int], symbols: Sequence[AffineExpr | int] = ()
) -> dict[AffineExpr, AffineExpr]:
    table: dict[AffineExpr, AffineExpr] = {AffineDim(at): affine(expr) for at, expr in enumerate(dims)}
    table.update({AffineSymbol(at): affine(expr) for at, expr in enumerate(symbols)})
    return table


def _operator(kind: AffineKind, expr: AffineExpr) -> AffineBinary | None:
    return expr if isinstance(expr, AffineBinary) and expr.kind == kind else None


def split_constant(kind: AffineKind, expr: AffineExpr) -> tuple[AffineExpr, int] | None:
    """`(e, c)` if the expression is `e <kind> c`."""
    if isinstance(expr, AffineBinary) and expr.kind == kind and expr.right.constant is not None:
        return expr.left, expr.right.constant
    return None


def _if_it_fits(value: int) -> AffineExpr | None:
    return AffineConstant(value) if value in INT64 else None


def _commutative(kind: AffineKind, left: AffineExpr, right: AffineExpr) -> AffineExpr:
    if isinstance(left, AffineVariable) and isinstance(right, AffineVariable) and left.order > right.order:
        left, right = right, left
    return AffineBinary(kind, left, right)


def _fold_sum(left: AffineExpr, right: AffineExpr) -> AffineExpr | None:
    if left.constant is not None and right.constant is not None:
        return _if_it_fits(left.constant + right.constant)
    if left.constant is not None or (left.is_symbolic and not right.is_symbolic):
        return right + left
    if right.constant == 0:
        return left
    shifted = split_constant("+", left)
    if shifted and right.constant is not None:
        return shifted[0] + (shifted[1] + right.constant) if shifted[1] + right.constant in INT64 else None
    left_term, left_factor = split_constant("*", left) or (left, 1)
    right_term, right_factor = split_constant("*", right) or (right, 1)
    if left_term is right_term and left_factor + right_factor in INT64:
        return left_term * (left_factor + right_factor)
    if shifted:
        return shifted[0] + right + shifted[1]
    return _fold_sum_to_remainder(left, right)


def _fold_sum_to_remainder(left: AffineExpr, right: AffineExpr) -> AffineExpr | None:
    """e - (e floordiv q) * q is e mod q."""
    product = _operator("*", right)
    if product is None:
        return None
    scaled = _operator("*", product.left)
    if scaled and product.right.constant == -1:
        quotient = _operator("floordiv", scaled.left)
        return left % scaled.right if quotient and quotient.left is left and quotient.right is scaled.right else None
    quotient = _operator("floordiv", product.left)
    if quotient is None:
        return None
    divisor = quotient.right.constant or 0
    if quotient.left is left and divisor > 0 and product.right.constant == -divisor:
        return left % divisor
    total = _operator("+", left)
    last_term = _fold_sum(total.right, right) if total else None
    return total.left + last_term if total and last_term else None


def _fold_product(left: AffineExpr, right: AffineExpr) -> AffineExpr | None:
    if left.constant is not None and right.constant is not None:
        return _if_it_fits(left.constant * right.constant)
    if not left.is_symbolic and not right.is_symbolic:
        return None
    if not right.is_symbolic or left.constant is not None:
        return right * left
    if right.constant in (0, 1):
        return left if right.constant else right
    scaled = split_constant("*", left)
    if scaled and right.constant is not None:
        return scaled[0] * (scaled[1] * right.constant) if scaled[1] * right.constant in INT64 else None
    return scaled[0] * right * scaled[1] if scaled else None


def _fold_quotient(kind: AffineKind, left: AffineExpr, divisor: int | None) -> AffineExpr | None:
    if not divisor:
        return None
    if left.constant is not None:
        return _if_it_fits(left.constant // divisor if kind == "floordiv" else -(-left.constant // divisor))
    if divisor == 1:
        return left
    scaled = split_constant("*", left)
    if scaled and scaled[1] % divisor == 0:
        return scaled[0] * (scaled[1] // divisor)
    total = _operator("+", left) if kind == "floordiv" else None
    if total and (total.left.divisor % divisor == 0 or total.right.divisor % divisor == 0):
        return total.left // divisor + total.right // divisor
    return None


def _fold_remainder(left: AffineExpr, divisor: int | None) -> AffineExpr | None:
    if divisor is None or divisor < 1:
        return None
    if left.constant is not None:
        return AffineConstant(left.constant % divisor)
    if left.divisor % divisor == 0:
        return AffineConstant(0)
    if total := _operator("+", left):
        if total.left.divisor % divisor == 0:
            return total.right % divisor
        if total.right.divisor % divisor == 0:
            return total.left % divisor
    reduced = split_constant("mod", left)
    return reduced[0] % divisor if reduced and reduced[1] >= 1 and reduced[1] % divisor == 0 else None
