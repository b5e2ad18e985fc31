"""Elementwise ops."""

from __future__ import annotations

from functools import partial, reduce

from pyopt.dialects import arith, build, math, vector, wave
from pyopt.dialects.affine.expand import modulo
from pyopt.dialects.wave.counterparts import counterpart
from pyopt.ir import (
    AffineBinary,
    AffineExpr,
    AffineSymbol,
    Builder,
    FloatType,
    IntegerType,
    Op,
    Value,
    constant_int,
    i64,
    require,
)
from pyopt.passes.wave.lowering.rules import is_non_negative, lowerings, symbol_value, vector_type
from pyopt.rewrite import Converter


def _require_one_length(op: Op) -> None:
    lengths = dict.fromkeys(vector_type(value).element_count for value in (*op.operands, op.result))
    require(len(lengths) == 1, f"its vectors have different lengths: {' and '.join(map(str, lengths))}")


@lowerings(wave.BinaryOp)
def lower_binary(op: wave.BinaryOp, c: Converter) -> Op:
    _require_one_length(op)
    return counterpart(op)(op.lhs, op.rhs)


@lowerings(wave.Exp2)
def lower_exp2(op: wave.Exp2, c: Converter) -> Op:
    _require_one_length(op)
    require(isinstance(op.result.type.scalar, FloatType), "it needs float elements")
    return math.Exp2(op.value)


@lowerings(wave.Reciprocal)
def lower_reciprocal(op: wave.Reciprocal, c: Converter) -> Op:
    _require_one_length(op)
    return arith.DivF(build.constant(c, 1, op.value.type), op.value)


@lowerings(wave.Select)
def lower_select(op: wave.Select, c: Converter) -> Op:
    return arith.Select(*op.operands)


@lowerings(wave.Cast)
def lower_cast(op: wave.Cast, c: Converter) -> Value:
    return build.convert(c, op.value, op.result.type.scalar)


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
        if (known := wave.hyperparameters_of(self.op).values.get(symbol)) is not None:
            return known
        size = build.convert(self.b, symbol_value(self.b, self.op, symbol), self.type.scalar)
        return self.b(vector.Broadcast(size, result=self.type))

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
            return build.constant(b, leaf, self.type)
        left, right = self.build(expr.left), self.build(expr.right)
        if expr.kind in "+*":
            # As an unsigned number a negative one is huge, so `nuw` would make the result poison.
            flags = ("nsw", "nuw") if self._is_non_negative(expr) else ("nsw",)
            return b((arith.AddI if expr.kind == "+" else arith.MulI)(left, right, overflow=flags))
        require(constant_int(right) != 0, "it divides by zero")
        if expr.kind != "mod":
            return b((arith.FloorDivSI if expr.kind == "floordiv" else arith.CeilDivSI)(left, right))
        return b(arith.RemSI(left, right)) if self._is_non_negative(expr.left) else modulo(b, left, right)


@lowerings(wave.ApplyExpr)
def lower_apply_expr(op: wave.ApplyExpr, c: Converter) -> Value:
    _require_one_length(op)
    values, how = list(map(_Expressions(op, c).build, op.expr.results)), op.combinator
    if how not in wave.COMPARISONS:
        return reduce(partial(build.combine, c, f"{how}si"), values)
    truth = c(arith.CmpI(*values, predicate=how if how in ("eq", "ne") else f"s{how}"))
    return build.convert(c, truth, op.result.type.scalar, unsigned=True)
