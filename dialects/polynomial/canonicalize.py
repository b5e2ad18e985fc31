"""Computes ops on constant polynomials, and cancels conversions that undo each other."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyopt.dialects import mod_arith, polynomial, rns
from pyopt.dialects.mod_arith.canonicalize import constant_residues
from pyopt.dialects.polynomial.exact import Quotient, Row, constant_rows, quotients
from pyopt.ir import Attribute, DenseAttr, IRError, Op, TensorType, Value, constant_int, constant_of
from pyopt.rewrite import Folded, fold

# Folding takes the place of one op by a literal of this many coefficients at most.
_LARGEST_FOLDED = 4096


def _literal(rows: Sequence[Row], type: polynomial.PolynomialType) -> Attribute:
    coefficient = type.ring.coefficient
    if isinstance(coefficient, rns.RNSType):
        shaped = TensorType((len(rows), type.ring.degree), coefficient.storage)
        return polynomial.RNSPolynomial(DenseAttr.of(shaped, [each for row in rows for each in row]), type, type.form)
    (row,), (modulus,) = rows, type.ring.moduli
    if not isinstance(coefficient, mod_arith.ModArithType):
        row = [each - modulus * (each >= mod_arith.first_negative(modulus)) for each in row]
    return polynomial.TypedIntPolynomial(polynomial.IntPolynomial.of(row), type)


def _by_limb(op: Op, constants: Sequence[Value], compute: Callable[..., Row], *more: Sequence[int] | None) -> Folded:
    """`compute` gets a limb, its row of each constant polynomial, and its entry of each of `more`."""
    type, attrs = op.results[0].type, [attr for attr in map(constant_of, constants) if attr]
    if len(attrs) < len(constants) or None in more or not isinstance(type, polynomial.PolynomialType):
        return None
    if not all(isinstance(attr, polynomial.TypedPolynomial | polynomial.RNSPolynomial) for attr in attrs):
        return None
    try:
        if type.ring.degree > _LARGEST_FOLDED:
            return None
        extra = [each for each in more if each is not None]
        return _literal(list(map(compute, quotients(type.ring), *map(constant_rows, attrs), *extra)), type)
    except IRError:  # the ring has no such operation, which only a lowering has to report
        return None


def _scalar(value: Value) -> Sequence[int] | None:
    if isinstance(value.type, mod_arith.ModularType):
        return constant_residues(value)
    number = constant_int(value)
    return None if number is None else [number]


def _exponent(value: Value, ring: polynomial.Ring) -> Sequence[int] | None:
    number = constant_int(value)
    return None if number is None else [number % (1 << 64)] * len(ring.moduli)


@fold(polynomial.BinaryOp)
def combine_constants(op: polynomial.BinaryOp) -> Folded:
    product = Quotient.mul if polynomial.polynomial_of(op.result.type).form == "coeff" else Quotient.pointwise
    compute = {"polynomial.add": Quotient.add, "polynomial.sub": Quotient.sub}.get(op.name, product)
    return _by_limb(op, op.operands, compute)


@fold(polynomial.MulScalar)
def scale_constant(op: polynomial.MulScalar) -> Folded:
    return _by_limb(op, [op.input], Quotient.scale, _scalar(op.scalar))


@fold(polynomial.MonicMonomialMul)
def shift_constant(op: polynomial.MonicMonomialMul) -> Folded:
    return _by_limb(op, [op.input], Quotient.shift, _exponent(op.degree, polynomial.polynomial_of(op.input.type).ring))


@fold(polynomial.Monomial)
def constant_monomial(op: polynomial.Monomial) -> Folded:
    def monomial(limb: Quotient, coefficient: int, exponent: int) -> Row:
        return limb.of_terms([(exponent, coefficient)])

    if op.result.type.form != "coeff":
        return None
    return _by_limb(op, [], monomial, _scalar(op.coefficient), _exponent(op.degree, op.result.type.ring))


@fold(polynomial.ExtractSlice)
def slice_constant(op: polynomial.ExtractSlice) -> Folded:
    attr = constant_of(op.input)
    if not isinstance(attr, polynomial.RNSPolynomial) or attr.rows.type.shape[0] != len(attr.type.ring.moduli):
        return None
    length = attr.rows.type.static_shape[1]
    kept = attr.rows.values()[op.start * length :][: op.size * length]
    rows = DenseAttr.of(TensorType((op.size, length), attr.rows.type.element), kept)
    return polynomial.RNSPolynomial(rows, op.result.type, attr.form)


def _roots(op: polynomial.TransformOp) -> Sequence[int] | None:
    try:
        return op.roots()
    except IRError:
        return None


@fold(polynomial.TransformOp)
def transform_constant(op: polynomial.TransformOp) -> Folded:
    """Only with a root: a later pass may still choose one."""
    return _by_limb(op, [op.input], Quotient.intt if op.is_inverse else Quotient.ntt, _roots(op)) if op.root else None


@fold(polynomial.TransformOp)
def cancel_transforms(op: polynomial.TransformOp) -> Folded:
    """intt(ntt(x)) -> x and ntt(intt(x)) -> x, where the roots are inverses"""
    inner = op.input.defined_by(polynomial.TransformOp)
    if inner is None:
        return None
    if op.root is None and inner.root is None:
        return inner.input
    outer_roots, inner_roots = _roots(op), _roots(inner)
    if outer_roots is None or inner_roots is None:
        return None
    products = zip(outer_roots, inner_roots, op.ring.moduli, strict=True)
    return inner.input if all(a * b % modulus == 1 for a, b, modulus in products) else None


@fold(polynomial.FromTensor)
def cancel_round_trip(op: polynomial.FromTensor) -> Folded:
    """from_tensor(to_tensor(p)) -> p"""
    inner = op.input.defined_by(polynomial.ToTensor)
    is_lossless = op.input.type.element is op.result.type.ring.coefficient
    return inner.input if inner and is_lossless and inner.input.type is op.result.type else None
