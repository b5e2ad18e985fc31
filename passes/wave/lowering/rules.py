"""The table of rules, and how a rule computes an expression."""

from __future__ import annotations

from collections.abc import Callable

from pyopt.dialects import affine, build, gpu, memref, scf, wave
from pyopt.ir import (
    DENSE_I64S,
    AffineBinary,
    AffineExpr,
    AffineMap,
    Builder,
    DenseArrayAttr,
    DictAttr,
    IRError,
    Op,
    Value,
    VectorType,
    require,
)
from pyopt.rewrite import Lowerings

lowerings = Lowerings()
# On an `scf.for` while its body is being lowered: the symbol of its counter.
LOOP_DIM = "pyopt.counter"
# On a function while it is being lowered: for each dynamic size, the argument and the dimension that tell it.
SIZE_PLACES = "pyopt.sizes"


def vector_type(value: Value) -> VectorType:
    require(isinstance(value.type, VectorType), f"expected a vector, but got '{value.type}'")
    return value.type.expect(VectorType)


def symbol_value(b: Builder, op: Op, symbol: wave.ExprSymbol) -> Value:
    for ids, kind in ((wave.THREAD_IDS, gpu.ThreadId), (wave.WORKGROUP_IDS, gpu.BlockId)):
        if symbol in ids:
            return b(kind(dimension=gpu.AXES[ids.index(symbol)]))
    function = wave.carrier_of(op, SIZE_PLACES)
    if function and (place := function.attrs[SIZE_PLACES].expect(DictAttr).mapping.get(symbol.spelling)):
        argument, dim = DENSE_I64S.unwrap(place.expect(DenseArrayAttr))
        return b(memref.Dim(function.regions[0].args[argument], build.constant(b, dim)))
    if isinstance(symbol, wave.PlainSymbol):
        return build.constant(b, wave.hyperparameters_of(op).size(symbol.name))
    for loop in op.ancestors():
        if isinstance(loop, scf.For) and loop.attrs.get(LOOP_DIM) is symbol:
            return loop.induction_variable
    raise IRError(f"{symbol.spelling} has no value here")


def compute(b: Builder, op: Op, expr: wave.Expr) -> Value:
    """An `affine.apply` with the hyperparameters folded in."""
    values = {symbol: symbol_value(b, op, symbol) for symbol in expr.symbols}
    folded = expr.substitute(wave.hyperparameters_of(op).values)
    for each in folded.affine.walk():
        if isinstance(each, AffineBinary) and each.kind not in "+*" and each.right.constant is not None:
            require(each.right.constant > 0, f"the expression '{expr}' divides by {each.right.constant}")
    applied = AffineMap.of(0, [folded.affine], len(folded.symbols))
    return b(affine.Apply.of(applied, [values[symbol] for symbol in folded.symbols]))


def is_non_negative(expr: AffineExpr, is_leaf_non_negative: Callable[[AffineExpr], bool] = lambda leaf: True) -> bool:
    """Whether that can be seen from the signs of its parts."""
    if isinstance(expr, AffineBinary):
        parts = [expr.right] if expr.kind == "mod" else [expr.left, expr.right]
        return all(is_non_negative(part, is_leaf_non_negative) for part in parts)
    return is_leaf_non_negative(expr) if expr.constant is None else expr.constant >= 0
