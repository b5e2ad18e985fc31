"""How complex ops run: on Python's complex numbers, with each part rounded to its type."""

from __future__ import annotations

import numpy as np

from pyopt.dialects.complex import Add, BinaryOp, Create, Div, Im, Mul, Re, Sub
from pyopt.execute import elementwise
from pyopt.ir import ComplexType
from pyopt.ir.meaning import fit


def _rounded(op: BinaryOp, number: complex) -> complex:
    part = op.result.type.expect(ComplexType).element
    return complex(fit(number.real, part), fit(number.imag, part))


@elementwise(Add)
def _add(op: Add, a: complex, b: complex) -> complex:
    return _rounded(op, a + b)


@elementwise(Sub)
def _subtract(op: Sub, a: complex, b: complex) -> complex:
    return _rounded(op, a - b)


@elementwise(Mul)
def _multiply(op: Mul, a: complex, b: complex) -> complex:
    by_real = _rounded(op, complex(a.real * b.real, a.imag * b.real))
    by_imaginary = _rounded(op, complex(-a.imag * b.imag, a.real * b.imag))
    return _rounded(op, by_real + by_imaginary)


@elementwise(Div)
def _divide(op: Div, a: complex, b: complex) -> complex:
    return _rounded(op, complex(np.complex128(a) / np.complex128(b)))


@elementwise(Re)
def _real_part(op: Re, number: complex) -> float:
    return number.real


@elementwise(Im)
def _imaginary_part(op: Im, number: complex) -> float:
    return number.imag


@elementwise(Create)
def _create(op: Create, real: float, imaginary: float) -> complex:
    return complex(real, imaginary)
