"""Each rule holds whether an index has 32 bits or 64."""

from __future__ import annotations

from pyopt.algebra.meanings import UndefinedBehaviour, meaning_of
from pyopt.algebra.on_numbers import on_numbers
from pyopt.dialects import index as ops
from pyopt.dialects.index.semantics import counterpart
from pyopt.ir import (
    Attribute,
    ConstantLike,
    IntegerAttr,
    IntegralType,
    Value,
    constant_int,
    constant_of,
    i1,
    i32,
    index,
    number_attr,
)
from pyopt.rewrite import Folded, Rewriter, fed_by, fold, pattern

_WIDTHS: tuple[IntegralType, ...] = (index, i32)


def _computed(op: ops.BinaryOp | ops.Cmp, type: IntegralType, *operands: int) -> int | None:
    """What the op gives on indices as wide as the type; None if that is undefined or poison."""
    meaning = meaning_of(counterpart(op, type))
    assert meaning
    try:
        results = on_numbers(meaning)(*map(type.wrap, operands))
    except UndefinedBehaviour:
        return None
    return None if isinstance(results, str) else int(results[0])


def _on_any_target(op: ops.BinaryOp | ops.Cmp, left: int | None, right: int | None) -> Attribute | None:
    if left is None or right is None:
        return None
    wide, narrow = (_computed(op, type, left, right) for type in _WIDTHS)
    return number_attr(wide, op.result.type) if wide is not None and i32.wrap(wide) == narrow else None


@fold(ops.BinaryOp, ops.Cmp)
@fed_by(ConstantLike)
def compute_constants(op: ops.BinaryOp | ops.Cmp) -> Folded:
    """op(c0, c1) -> its value"""
    return _on_any_target(op, constant_int(op.lhs), constant_int(op.rhs))


@fold(ops.Add, ops.Sub, ops.Mul)
@fed_by(ConstantLike)
def drop_neutral(op: ops.BinaryOp) -> Folded:
    """x + 0 -> x, x - 0 -> x, x * 1 -> x, and x * 0 -> 0"""
    multiplies = op.counterpart is ops.Mul.counterpart
    if (right := constant_int(op.rhs)) == multiplies:
        return op.lhs
    return constant_of(op.rhs) if right == 0 else None


@pattern(ops.AssociativeOp)
@fed_by(ConstantLike)
def gather_constants(op: ops.AssociativeOp, rewriter: Rewriter) -> bool:
    """(x + c0) + c1 -> x + (c0 + c1)"""
    inner = op.lhs.defined_by(type(op))
    if inner is None or constant_int(op.rhs) is None or constant_int(inner.rhs) is None:
        return False
    if _on_any_target(op, constant_int(op.rhs), constant_int(inner.rhs)) is None:
        return False
    return rewriter.replace(op, type(op)(inner.lhs, rewriter.folded(type(op)(op.rhs, inner.rhs))))


@fold(ops.CastOp)
@fed_by(ConstantLike)
def cast_constant(op: ops.CastOp) -> Folded:
    """A constant as an index, or as an i1."""
    attr, type = constant_of(op.input), op.output.type
    if not isinstance(attr, IntegerAttr) or type not in (index, i1):
        return None
    is_negative = isinstance(op, ops.CastS) and attr.unsigned >> attr.type.width - 1
    return IntegerAttr(attr.unsigned - (1 << attr.type.width if is_negative else 0), type.expect(IntegralType))


@fold(ops.Cmp)
@fed_by(repeats=True)
def compare_with_itself(op: ops.Cmp) -> Folded:
    """x <= x -> true, and x < x -> false"""
    return _on_any_target(op, 0, 0) if op.lhs is op.rhs else None


def _range(value: Value, type: IntegralType) -> tuple[str, int, int] | None:
    """For a minimum or maximum with a constant: whether it is signed ("s") or not ("u"), and its two ends."""
    op = value.op
    if not isinstance(op, (ops.MaxS, ops.MaxU, ops.MinS, ops.MinU)) or (bound := constant_int(op.rhs)) is None:
        return None
    extremum, sign = op.name[-4:-1], op.name[-1]
    lowest, highest = (type.lowest, type.highest) if sign == "s" else (0, -1)
    return (sign, bound, highest) if extremum == "max" else (sign, lowest, bound)


@fold(ops.Cmp)
@fed_by(ConstantLike)
def compare_extremum(op: ops.Cmp) -> Folded:
    """max(x, 7) > 1 -> true: an order that holds, or fails, at both ends of a range does so all through it"""
    right, answers = constant_int(op.rhs), set()
    for type in _WIDTHS:
        known = _range(op.lhs, type)
        if right is None or known is None or known[0] != op.predicate[0]:
            return None
        answers |= {_computed(op, type, end, right) for end in known[1:]}
    return IntegerAttr(answers.pop() or 0, i1) if len(answers) == 1 else None


@pattern(ops.Cmp)
@fed_by(ops.Sub)
def compare_without_subtracting(op: ops.Cmp, rewriter: Rewriter) -> bool:
    """x - y == 0 -> x == y. An order would not survive the wrapping."""
    for difference, zero, order in ((op.lhs, op.rhs, 1), (op.rhs, op.lhs, -1)):
        if op.predicate in ("eq", "ne") and (sub := difference.defined_by(ops.Sub)) and constant_int(zero) == 0:
            return rewriter.replace(op, ops.Cmp(*sub.operands[::order], predicate=op.predicate))
    return False
