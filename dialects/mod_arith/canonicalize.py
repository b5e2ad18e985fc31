"""Folds constants, and gathers the constants of sums and products."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import mod_arith, rns
from pyopt.ir import Attribute, DenseAttr, IntegerAttr, RankedType, Type, Value, constant_of, splat_attr
from pyopt.rewrite import Folded, Rewriter, fold, pattern


def constant_residues(value: Value) -> Sequence[int] | None:
    """A constant's numbers: one for a scalar or a splat, else one for each limb or element."""
    attr, scalar = constant_of(value), value.type.scalar
    if isinstance(attr, rns.Residues):
        return attr.residues
    if not isinstance(attr, IntegerAttr | DenseAttr) or not isinstance(scalar, mod_arith.ModArithType):
        return None
    numbers = attr.stored_numbers() if isinstance(attr, DenseAttr) else [attr.value]
    return [number % scalar.modulus for number in numbers]


def _attribute(numbers: Sequence[int], type: Type) -> Attribute:
    if isinstance(type, rns.RNSType):
        return rns.Residues.of(numbers, type)
    stored, modulus = mod_arith.storage_type(type), type.scalar.expect(mod_arith.ModArithType).modulus
    reduced = [number % modulus for number in numbers]
    return DenseAttr.of(stored, reduced) if isinstance(stored, RankedType) else splat_attr(reduced[0], stored)


def _is_uniformly(value: Value, number: int) -> bool:
    residues, moduli = constant_residues(value), value.type.scalar.expect(mod_arith.ModularType).moduli
    return bool(residues) and all(
        (each - number) % moduli[at % len(moduli)] == 0 for at, each in enumerate(residues or ())
    )


def _uniform(value: Value) -> int | None:
    """The one number of a scalar or splat constant with a single modulus."""
    residues = constant_residues(value) if isinstance(value.type.scalar, mod_arith.ModArithType) else None
    return residues[0] if residues is not None and len(residues) == 1 else None


@fold(mod_arith.ArithmeticOp, mod_arith.Reduce)
def compute_constants(op: mod_arith.ArithmeticOp | mod_arith.Reduce) -> Folded:
    operands = [each for each in map(constant_residues, op.operands) if each]
    if len(operands) < len(op.operands):
        return None
    count = max(map(len, operands))
    numbers = map(mod_arith.ON_INTEGERS[type(op)], *([*each] * (count // len(each)) for each in operands))
    return _attribute(list(numbers), op.result.type)


@fold(mod_arith.Add, mod_arith.Sub)
def drop_zero(op: mod_arith.ArithmeticOp) -> Folded:
    """x + 0 -> x;  x - 0 -> x"""
    return op.lhs if _is_uniformly(op.rhs, 0) else None


@fold(mod_arith.Mul)
def multiply_by_zero_or_one(op: mod_arith.Mul) -> Folded:
    """x * 0 -> 0;  x * 1 -> x"""
    return op.rhs if _is_uniformly(op.rhs, 0) else op.lhs if _is_uniformly(op.rhs, 1) else None


@pattern(mod_arith.Mul)
def gather_factors(op: mod_arith.Mul, rewriter: Rewriter) -> bool:
    """(x * a) * b -> x * (a * b)"""
    inner, outer_factor = op.lhs.defined_by(mod_arith.Mul), _uniform(op.rhs)
    if inner is None or outer_factor is None or (inner_factor := _uniform(inner.rhs)) is None:
        return False
    factor = rewriter(mod_arith.Constant.of(inner_factor * outer_factor, op.result.type))
    return rewriter.replace(op, mod_arith.Mul(inner.lhs, factor))


def _as_offset(value: Value) -> tuple[int, Value, int] | None:
    """(s, x, c) where the value is s * x + c, with s either 1 or -1."""
    op = value.op
    if not isinstance(op, mod_arith.Add | mod_arith.Sub):
        return None
    sign, left, right = 1 if isinstance(op, mod_arith.Add) else -1, _uniform(op.lhs), _uniform(op.rhs)
    return (1, op.lhs, sign * right) if right is not None else (sign, op.rhs, left) if left is not None else None


@pattern(mod_arith.Add, mod_arith.Sub)
def gather_offsets(op: mod_arith.ArithmeticOp, rewriter: Rewriter) -> bool:
    """±(±x + a) + b -> ±x + c"""
    outer = _as_offset(op.result)
    inner = _as_offset(outer[1]) if outer else None
    if outer is None or inner is None:
        return False
    sign, x, offset = outer[0] * inner[0], inner[1], outer[0] * inner[2] + outer[2]
    constant = rewriter(mod_arith.Constant.of(offset, op.result.type))
    return rewriter.replace(op, mod_arith.Add(x, constant) if sign > 0 else mod_arith.Sub(constant, x))


def _negated(value: Value) -> Value | None:
    product = value.defined_by(mod_arith.Mul)
    return product.lhs if product and _is_uniformly(product.rhs, -1) else None


@pattern(mod_arith.Add, mod_arith.Sub)
def absorb_negation(op: mod_arith.ArithmeticOp, rewriter: Rewriter) -> bool:
    """x + y * -1 -> x - y;  x - y * -1 -> x + y;  x * -1 + y -> y - x;  x * -1 - y -> 0 - (x + y)"""
    is_sum = isinstance(op, mod_arith.Add)
    if negated := _negated(op.rhs):
        return rewriter.replace(op, (mod_arith.Sub if is_sum else mod_arith.Add)(op.lhs, negated))
    if is_sum and (negated := _negated(op.lhs)):
        return rewriter.replace(op, mod_arith.Sub(op.rhs, negated))
    if isinstance(op.result.type.scalar, mod_arith.ModArithType) and (negated := _negated(op.lhs)):
        zero = rewriter(mod_arith.Constant.of(0, op.result.type))
        return rewriter.replace(op, mod_arith.Sub(zero, rewriter(mod_arith.Add(negated, op.rhs))))
    return False
