"""Elementwise ops."""

from __future__ import annotations

from functools import reduce

from pyopt.dialects import arith, math, wave
from pyopt.ir import (
    AffineBinary,
    AffineExpr,
    AffineSymbol,
    Builder,
    FloatType,
    IntegerType,
    NumberType,
    Op,
    Type,
    Value,
    constant_int,
    f32,
    i1,
    i64,
    index,
    require,
)
from pyopt.passes.wave.lowering.rules import is_non_negative, lowerings, vector_type
from pyopt.rewrite import Converter

# On floats, and on integers.
_BINARY: dict[type[Op], tuple[type[Op], type[Op]]] = {
    wave.Add: (arith.AddF, arith.AddI),
    wave.Sub: (arith.SubF, arith.SubI),
    wave.Mul: (arith.MulF, arith.MulI),
    wave.Div: (arith.DivF, arith.DivSI),
    wave.Max: (arith.MaximumF, arith.MaxSI),
    wave.Min: (arith.MinimumF, arith.MinSI),
}


def _require_one_length(op: Op) -> None:
    lengths = dict.fromkeys(vector_type(value).element_count for value in (*op.operands, op.result))
    require(len(lengths) == 1, f"its vectors have different lengths: {' and '.join(map(str, lengths))}")


def combine(kind: type[Op], lhs: Value, rhs: Value) -> Op:
    """What a binary Wave op is on values of this type."""
    return _BINARY[kind][not isinstance(lhs.type.scalar, FloatType)](lhs, rhs)


@lowerings(wave.BinaryOp)
def lower_binary(op: wave.BinaryOp, c: Converter) -> Op:
    _require_one_length(op)
    return combine(type(op), op.lhs, op.rhs)


@lowerings(wave.Exp2)
def lower_exp2(op: wave.Exp2, c: Converter) -> Op:
    _require_one_length(op)
    require(isinstance(op.result.type.scalar, FloatType), "it needs float elements")
    return math.Exp2(op.value)


@lowerings(wave.Reciprocal)
def lower_reciprocal(op: wave.Reciprocal, c: Converter) -> Op:
    _require_one_length(op)
    return arith.DivF(c(arith.Constant.of(1, op.value.type)), op.value)


@lowerings(wave.Select)
def lower_select(op: wave.Select, c: Converter) -> Op:
    return arith.Select(*op.operands)


def convert_number(b: Builder, value: Value, target: Type) -> Value:
    """The value with other elements; integers are signed."""
    source, result = value.type.scalar.expect(NumberType), value.type.with_scalar(target)
    if source is target:
        return value
    from_float, to_float = isinstance(source, FloatType), isinstance(target, FloatType)
    growth = target.expect(NumberType).width - source.width
    if index in (source, target):
        if from_float or to_float:
            return convert_number(b, convert_number(b, value, i64), target)
        return b(arith.IndexCast(value, result=result))
    if from_float != to_float:
        return b((arith.FPToSI if from_float else arith.SIToFP)(value, result=result))
    if not growth:
        return convert_number(b, convert_number(b, value, f32), target)
    if from_float:
        return b((arith.ExtF if growth > 0 else arith.TruncF)(value, result=result))
    return b((arith.ExtSI if growth > 0 else arith.TruncI)(value, result=result))


@lowerings(wave.Cast)
def lower_cast(op: wave.Cast, c: Converter) -> Value:
    return convert_number(c, op.value, op.result.type.scalar)


class _Expressions:
    """Builds the expressions of an `apply_expr` in the type of its operands."""

    def __init__(self, op: wave.ApplyExpr, b: Builder) -> None:
        self.op, self.b = op, b
        compares = op.combinator in wave.COMPARISONS
        self.type = (
            op.operands[0].type if op.operands else op.result.type.with_scalar(i64) if compares else op.result.type
        )
        require(isinstance(self.type.scalar, IntegerType), f"it needs integer operands, but got '{self.type}'")

    def _leaf(self, expr: AffineExpr) -> Value | int:
        if not isinstance(expr, AffineSymbol):
            assert expr.constant is not None
            return expr.constant
        symbol = self.op.expr.symbols[expr.position]
        if isinstance(symbol, wave.OperandSymbol):
            return self.op.operands[symbol.number]
        return wave.hyperparameters_of(self.op).size(symbol.spelling)

    def _is_non_negative(self, expr: AffineExpr) -> bool:
        return is_non_negative(
            expr, lambda leaf: (number := constant_int(self._leaf(leaf))) is not None and number >= 0
        )

    def build(self, expr: AffineExpr) -> Value:
        b = self.b
        if not isinstance(expr, AffineBinary):
            leaf = self._leaf(expr)
            if isinstance(leaf, Value):
                return leaf
            require(self.type.scalar.expect(IntegerType).wrap(leaf) == leaf, f"{leaf} does not fit in '{self.type}'")
            return b(arith.Constant.of(leaf, self.type))
        left, right = self.build(expr.left), self.build(expr.right)
        if expr.kind in "+*":
            # As an unsigned number a negative one is huge, so `nuw` would make the result poison.
            flags = ("nsw", "nuw") if self._is_non_negative(expr) else ("nsw",)
            return b((arith.AddI if expr.kind == "+" else arith.MulI)(left, right, overflow=flags))
        require(constant_int(right) != 0, "it divides by zero")
        if expr.kind != "mod":
            return b((arith.FloorDivSI if expr.kind == "floordiv" else arith.CeilDivSI)(left, right))
        remainder = b(arith.RemSI(left, right))
        if self._is_non_negative(expr.left):
            return remainder
        is_negative = b(arith.CmpI(remainder, b(arith.Constant.of(0, self.type)), predicate="slt"))
        return b(arith.Select(is_negative, b(arith.AddI(remainder, right)), remainder))


@lowerings(wave.ApplyExpr)
def lower_apply_expr(op: wave.ApplyExpr, c: Converter) -> Value:
    _require_one_length(op)
    values, how = list(map(_Expressions(op, c).build, op.expr.results)), op.combinator
    if how not in wave.COMPARISONS:
        return reduce(lambda a, b: c((arith.MinSI if how == "min" else arith.MaxSI)(a, b)), values)
    truth = c(arith.CmpI(*values, predicate=how if how in ("eq", "ne") else f"s{how}"))
    return truth if op.result.type.scalar is i1 else c(arith.ExtUI(truth, result=op.result.type))
