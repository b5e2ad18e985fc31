"""Does at compile time what depends on weights alone, and moves the scales that follow a product into its weights."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pyopt.algebra.dtypes import dtype_of
from pyopt.algebra.meanings import meaning_of
from pyopt.algebra.on_arrays import TooWide, on_arrays
from pyopt.dialects import arith
from pyopt.ir import Block, f32, f64
from pyopt.passes.cpu.graph.constants import is_weight, values_of, weight_of
from pyopt.passes.cpu.graph.expressions import Apply, Constant, Expr, Reduce, combined, rewritten
from pyopt.passes.cpu.graph.numbers import likely


def folded(expr: Expr) -> Expr:
    return rewritten([expr], _simpler)[0]


def _simpler(expr: Expr) -> Expr:
    return (_computed(expr) or _merged_into_product(expr) or expr) if isinstance(expr, Apply) else expr


def _is_known(expr: Expr) -> bool:
    return isinstance(expr, Constant) or is_weight(expr)


def _computed(expr: Apply) -> Expr | None:
    """None if that would make a larger weight than it reads, or if an element would be undefined."""
    if not all(map(_is_known, expr.operands)) or all(each.axes != expr.axes for each in expr.operands):
        return None
    arguments = Block([each.type for each in expr.operands]).args
    meaning = meaning_of(expr.kind.create(arguments, [expr.type], dict(expr.attrs)))
    if meaning is None:
        return None
    axes = sorted(expr.axes, key=lambda axis: axis.age)
    try:
        with np.errstate(all="ignore"):
            *guards, values = on_arrays(meaning)(*(values_of(each, axes) for each in expr.operands))
    except TooWide:
        return None
    if any(each.any() for each in guards):
        return None
    shape = [likely(axis.size) for axis in axes]
    return weight_of(np.broadcast_to(values, shape).astype(dtype_of(expr.type)), axes, expr.type)


def _merged_into_product(expr: Apply) -> Expr | None:
    """A batch norm is a chain of these steps. They leave a product with other weights, and one shift."""
    if expr.kind not in (arith.AddF, arith.SubF, arith.MulF) or expr.type not in (f32, f64):
        return None
    inner, known = expr.operands if expr.kind is arith.SubF else _known_last(expr.operands)
    is_shifted = isinstance(inner, Apply) and inner.kind is arith.AddF
    total, shift = _known_last(inner.operands) if is_shifted else (inner, None)
    if not (isinstance(total, Reduce) and total.is_sum_of_products and _is_known(known)):
        return None
    if expr.kind is arith.SubF:
        negated = _finite(Apply(expr.type, (known,), arith.NegF, ()))
        return negated and _simpler(combined("add", inner, negated))
    if shift is not None:
        shift = _finite(expr.but(operands=(shift, known)))
        if shift is None:
            return None
    if expr.kind is arith.MulF:
        data, weights = _known_last(total.term.operands)
        scaled = _finite(combined("mul", weights, known)) if is_weight(weights) else None
        if scaled is None or not weights.axes >= known.axes:
            return None
        total = total.but(operands=(total.term.but(operands=(data, scaled)),))
        return combined("add", total, shift) if shift else total
    return shift and combined("add", total, shift)


def _known_last(pair: Sequence[Expr]) -> tuple[Expr, Expr]:
    first, second = pair
    return (second, first) if _is_known(first) else (first, second)


def _finite(expr: Apply) -> Expr | None:
    known = _computed(expr)
    return known if known and np.isfinite(values_of(known, [*known.axes])).all() else None
