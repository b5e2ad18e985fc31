"""Runs `polynomial` with exact integers, sharing none of the lowering's algorithms."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import wraps
from random import Random
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.dialects import polynomial
from pyopt.dialects.mod_arith import ModularType, first_negative
from pyopt.dialects.mod_arith.evaluate import are_reduced, integer_of, modular_value, residues_of, sample_residue
from pyopt.dialects.polynomial import PolynomialType, Ring, polynomial_of
from pyopt.dialects.polynomial.exact import Quotient, constant_rows, float_coefficients, quotients
from pyopt.execute import (
    Array,
    CannotRun,
    Closure,
    Machine,
    TypeModel,
    UndefinedBehaviour,
    elementwise,
    evaluate,
    type_model,
)
from pyopt.execute.rules import reorders
from pyopt.ir import FloatType, IntegerType, IntegralType, IRError, Type, require


@dataclass(frozen=True)
class Polynomial:
    """A row of coefficients for each limb: integers in [0, q), or floats."""

    rows: tuple[tuple[Any, ...], ...]

    @staticmethod
    def of(rows: Iterable[Iterable[Any]]) -> Polynomial:
        return Polynomial(tuple(map(tuple, rows)))


def refusing(rule: Callable[..., Any]) -> Callable[..., Any]:
    """What a ring does not have is no fault of the run."""

    @wraps(rule)
    def guarded(*arguments: Any) -> Any:
        try:
            return rule(*arguments)
        except (CannotRun, UndefinedBehaviour):
            raise
        except IRError as error:
            raise CannotRun(f"cannot be run: {error.message}") from None

    return guarded


def _check_coefficients(ring: Ring) -> None:
    require(ring.moduli or isinstance(ring.coefficient, FloatType), f"'{ring.coefficient}' is no type for coefficients")


def _column(scalar: Any, ring: Ring) -> Sequence[Any]:
    """A coefficient as the program gives it, as its number in each row."""
    if isinstance(ring.coefficient, ModularType):
        return residues_of(scalar)
    _check_coefficients(ring)
    return (scalar % ring.moduli[0],) if ring.moduli else (scalar + 0.0,)


def _scalar(column: Sequence[Any], ring: Ring, type: Type) -> Any:
    """The reverse, as a value of `type`."""
    if isinstance(type, ModularType):
        return modular_value(column, type)
    if isinstance(type, IntegerType):
        return type.wrap(integer_of(column, ring.moduli, first_negative(ring.moduli[0])))
    return column[0]


def _from_scalars(scalars: Sequence[Any], ring: Ring) -> Polynomial:
    if len(scalars) > ring.degree:
        raise UndefinedBehaviour(f"is given {len(scalars)} coefficients for a ring of degree {ring.degree}")
    zero = (0,) * len(ring.moduli) or (0.0,)
    columns = [*(_column(each, ring) for each in scalars), *[zero] * (ring.degree - len(scalars))]
    return Polynomial.of(zip(*columns, strict=True))


def _to_scalars(value: Polynomial, ring: Ring, type: Type) -> list[Any]:
    return [_scalar(column, ring, type) for column in zip(*value.rows, strict=True)]


@type_model(PolynomialType)
class PolynomialModel(TypeModel[PolynomialType]):
    """Plain integer coefficients are shown signed, and residues in [0, q)."""

    @property
    @refusing
    def shape(self) -> tuple[int, ...]:
        ring = self.type.ring
        _check_coefficients(ring)
        return (ring.degree, *(ring.coefficient.storage_shape if isinstance(ring.coefficient, ModularType) else ()))

    def to_numbers(self, value: Polynomial) -> Any:
        ring = self.type.ring
        if isinstance(ring.coefficient, IntegerType) and not ring.cmod:
            return list(map(ring.coefficient.wrap, value.rows[0]))
        return list(zip(*value.rows, strict=True)) if len(self.shape) > 1 else value.rows[0]

    def from_numbers(self, numbers: Data) -> Polynomial:
        ring = self.type.ring
        rows = numbers.reshape(ring.degree, -1).T.tolist()
        if isinstance(ring.coefficient, FloatType):
            return Polynomial.of([[_rounded(float(each), ring.coefficient) for each in rows[0]]])
        if isinstance(ring.coefficient, IntegerType):
            rows = [list(map(ring.coefficient.unsigned, rows[0]))]
        for row, modulus in zip(rows, ring.moduli, strict=True):
            for each in row:
                require(0 <= each < modulus, f"the coefficient {each} is not in [0, {modulus})")
        return Polynomial.of(rows)

    def keeps(self, numbers: Data) -> bool:
        ring, coefficient = self.type.ring, self.type.ring.coefficient
        if isinstance(coefficient, IntegerType):
            fits = coefficient.lowest <= int(numbers.min()) and int(numbers.max()) <= coefficient.highest
            return fits and (not ring.cmod or are_reduced(numbers, ring.moduli))
        return isinstance(coefficient, ModularType) and are_reduced(numbers, ring.moduli)

    def sample(self, random: Random, at_edges: bool) -> Polynomial:
        ring, count = self.type.ring, self.shape[0]
        if isinstance(ring.coefficient, FloatType):
            return Polynomial.of([[_rounded(random.uniform(-2, 2), ring.coefficient) for _ in range(count)]])
        return Polynomial.of(
            [sample_residue(random, modulus, at_edges) for _ in range(count)] for modulus in ring.moduli
        )


def _rounded(number: float, type: Type) -> float:
    return type.expect(FloatType).encoding.round(number)


def _on_floats(operation: Callable[[float, float], float], type: Type, *rows: Iterable[float]) -> Polynomial:
    return Polynomial.of([[_rounded(each, type) for each in map(operation, *rows)]])


@elementwise(polynomial.BinaryOp)
@refusing
def combine(op: polynomial.BinaryOp, left: Polynomial, right: Polynomial) -> Polynomial:
    type, name = polynomial_of(op.result.type), op.name.partition(".")[2]
    is_convolution = name == "mul" and type.form == "coeff"
    if isinstance(type.ring.coefficient, FloatType) and not is_convolution:
        return _on_floats(getattr(operator, name), type.ring.coefficient, *left.rows, *right.rows)
    operation = Quotient.pointwise if name == "mul" and not is_convolution else getattr(Quotient, name)
    return Polynomial.of(map(operation, quotients(type.ring), left.rows, right.rows))


@elementwise(polynomial.MulScalar)
@refusing
def mul_scalar(op: polynomial.MulScalar, value: Polynomial, scalar: Any) -> Polynomial:
    ring = polynomial_of(op.result.type).ring
    if isinstance(ring.coefficient, FloatType):
        return _on_floats(operator.mul, ring.coefficient, *value.rows, [scalar] * ring.degree)
    return Polynomial.of(map(Quotient.scale, quotients(ring), value.rows, _column(scalar, ring)))


def _shifted(value: Polynomial, degree: int, ring: Ring) -> Polynomial:
    if isinstance(ring.coefficient, FloatType) and not any(value.rows[0][1:]) and 0 <= degree < ring.degree:
        return _from_scalars([*[0.0] * degree, value.rows[0][0]], ring)
    return Polynomial.of(
        limb.shift(row, degree % (1 << 64)) for limb, row in zip(quotients(ring), value.rows, strict=True)
    )


@elementwise(polynomial.Monomial)
@refusing
def monomial(op: polynomial.Monomial, coefficient: Any, degree: int) -> Polynomial:
    require(op.result.type.form == "coeff", "a monomial in evaluation form depends on a root")
    return _shifted(_from_scalars([coefficient], op.result.type.ring), degree, op.result.type.ring)


@elementwise(polynomial.MonicMonomialMul)
@refusing
def monic_monomial_mul(op: polynomial.MonicMonomialMul, value: Polynomial, degree: int) -> Polynomial:
    return _shifted(value, degree, polynomial_of(op.result.type).ring)


@elementwise(polynomial.LeadingTerm)
def leading_term(op: polynomial.LeadingTerm, value: Polynomial) -> tuple[int, Any]:
    columns = list(zip(*value.rows, strict=True))
    degree = max([at for at, column in enumerate(columns) if any(column)], default=0)
    return degree, _scalar(columns[degree], op.input.type.ring, op.coefficient.type)


@evaluate(polynomial.Constant)
@refusing
def constant(op: polynomial.Constant, machine: Machine) -> Polynomial:
    coefficient = op.result.type.ring.coefficient
    if isinstance(coefficient, FloatType):
        return Polynomial.of([[_rounded(each, coefficient) for each in float_coefficients(op.value)]])
    return Polynomial.of(constant_rows(op.value))


@evaluate(polynomial.FromTensor)
@refusing
def from_tensor(op: polynomial.FromTensor, machine: Machine, coefficients: Array) -> Polynomial:
    coefficients.defined()
    return _from_scalars(coefficients.items(), op.result.type.ring)


@evaluate(polynomial.ToTensor)
def to_tensor(op: polynomial.ToTensor, machine: Machine, value: Polynomial) -> Array:
    scalars = _to_scalars(value, op.input.type.ring, op.result.type.element)
    return Array.of(scalars, [len(scalars)], op.result.type.element)


@elementwise(polynomial.ModSwitch)
@refusing
def mod_switch(op: polynomial.ModSwitch, value: Polynomial) -> Polynomial:
    first, moduli = op.first_negative(), op.input.type.ring.moduli
    numbers = [integer_of(column, moduli, first) for column in zip(*value.rows, strict=True)]
    return Polynomial.of([number % modulus for number in numbers] for modulus in op.result.type.ring.moduli)


@elementwise(polynomial.ExtractSlice)
def extract_slice(op: polynomial.ExtractSlice, value: Polynomial) -> Polynomial:
    return Polynomial(value.rows[op.start : op.start + op.size])


@elementwise(polynomial.TransformOp)
@refusing
def transform(op: polynomial.TransformOp, value: Polynomial) -> Polynomial:
    return Polynomial.of(
        map(Quotient.intt if op.is_inverse else Quotient.ntt, quotients(op.ring), value.rows, op.roots())
    )


@evaluate(polynomial.ApplyCoefficientwise)
def apply_coefficientwise(
    op: polynomial.ApplyCoefficientwise, machine: Machine, value: Polynomial, body: Closure
) -> Polynomial:
    ring = op.input.type.ring
    scalars = zip(_to_scalars(value, ring, ring.coefficient), range(refusing(op.degree)()), strict=True)
    return _from_scalars([body(*each)[0] for each in scalars], op.result.type.ring)


@elementwise(polynomial.Eval)
@refusing
def evaluate_series(op: polynomial.Eval, x: Any) -> Any:
    terms, type = op.terms(), op.result.type.scalar
    if isinstance(type, ModularType):
        pairs = zip(residues_of(x), type.moduli, strict=True)
        return modular_value([sum(int(c) * pow(each, k, q) for k, c in terms) for each, q in pairs], type)
    if isinstance(type, IntegralType):
        return type.wrap(sum(int(c) * pow(x, k, 1 << type.width) for k, c in terms))
    if not isinstance(op.polynomial, polynomial.TypedChebyshevPolynomial):
        return _rounded(float(sum(c * np.float64(x) ** k for k, c in terms if c)), type)
    low, high = op.domain()
    scaled = (2 * x - low - high) / (high - low)
    basis = [1.0, scaled]
    while len(basis) < len(terms):
        basis.append(2 * scaled * basis[-1] - basis[-2])
    return _rounded(float(sum(c * basis[k] for k, c in terms if c)), type)


reorders(polynomial.Eval)(lambda op: True)
