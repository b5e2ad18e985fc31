"""Comparisons whose answer is known, or that can be made on simpler operands."""

from __future__ import annotations

import math

from pyopt.dialects import arith
from pyopt.dialects.arith import CmpF, CmpI, Constant
from pyopt.dialects.arith.canonicalize.casts import extended_sources, width_of
from pyopt.dialects.arith.canonicalize.constants import splat
from pyopt.dialects.arith.canonicalize.integers import negated
from pyopt.ir import ConstantLike, FloatAttr, FloatType, constant_float, constant_int, constant_of
from pyopt.rewrite import Folded, Rewriter, fed_by, fold, pattern

_SWAPPED = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le", "eq": "eq", "ne": "ne"}
_OPPOSITE = {"lt": "ge", "ge": "lt", "le": "gt", "gt": "le", "eq": "ne", "ne": "eq"}


def _with_relation(predicate: str, table: dict[str, str]) -> str:
    return predicate[:-2] + table[predicate[-2:]]


def opposite(predicate: str) -> str:
    """The integer predicate that holds just where this one does not."""
    return _with_relation(predicate, _OPPOSITE)


@fold(CmpI)
@fed_by(repeats=True)
def compare_with_itself(op: CmpI) -> Folded:
    """x <= x -> true, and x < x -> false"""
    return splat(op.predicate[-2:] in ("eq", "le", "ge"), op.result.type) if op.lhs is op.rhs else None


@fold(CmpI)
@fed_by(ConstantLike)
def truth_of_a_bool(op: CmpI) -> Folded:
    """b == true -> b, b != false -> b, and ext(b) != 0 -> b, for an i1"""
    test, inner = (op.predicate, constant_int(op.rhs)), op.lhs.op
    if test == ("ne", 0) and isinstance(inner, arith.ExtSI | arith.ExtUI) and width_of(inner.source) == 1:
        return inner.source
    return op.lhs if width_of(op.lhs) == 1 and test in (("ne", 0), ("eq", -1)) else None


@fold(CmpI)
@fed_by(ConstantLike)
def constant_on_the_right(op: CmpI) -> Folded:
    """c < x -> x > c"""
    if constant_of(op.lhs) is None or constant_of(op.rhs) is not None:
        return None
    op.set_operands([op.rhs, op.lhs])
    op.predicate = _with_relation(op.predicate, _SWAPPED)
    return True


@pattern(CmpI)
@fed_by(arith.ExtSI, arith.ExtUI)
def compare_before_extending(op: CmpI, rewriter: Rewriter) -> bool:
    """ext(x) == ext(y) -> x == y"""
    casts = extended_sources(op) if op.predicate in ("eq", "ne") else None
    return bool(casts and rewriter.replace(op, CmpI(casts[0].source, casts[1].source, predicate=op.predicate)))


@pattern(arith.XOrI)
@fed_by(CmpI)
def negate_comparison(op: arith.XOrI, rewriter: Rewriter) -> bool:
    """not (x < y) -> x >= y"""
    flipped = negated(op.result)
    inner = flipped.defined_by(CmpI) if flipped else None
    return inner is not None and rewriter.replace(op, CmpI(*inner.operands, predicate=opposite(inner.predicate)))


@fold(CmpF)
@fed_by(ConstantLike)
def compare_with_nan(op: CmpF) -> Folded:
    """Against a NaN, only an unordered predicate holds."""
    has_nan = any(number is not None and math.isnan(number) for number in map(constant_float, op.operands))
    return splat(op.predicate[0] == "u" or op.predicate == "true", op.result.type) if has_nan else None


@pattern(CmpF)
@fed_by(ConstantLike)
def compare_as_integers(op: CmpF, rewriter: Rewriter) -> bool:
    """sitofp(x) < 2.5 -> x <= 2, where rounding x cannot carry it across the constant"""
    cast, attr, relation = op.lhs.op, constant_of(op.rhs), op.predicate[1:]
    if not isinstance(cast, arith.SIToFP | arith.UIToFP) or not isinstance(attr, FloatAttr) or math.isnan(attr.value):
        return False
    bound, width, encoding = attr.value, width_of(cast.source), op.lhs.type.expect(FloatType).encoding
    signed = isinstance(cast, arith.SIToFP)
    low, high = (-(1 << width >> 1), (1 << width >> 1) - 1) if signed else (0, (1 << width) - 1)
    ends = [encoding.decode(encoding.encode(end)) for end in (low, high)]
    is_exact = width - signed <= encoding.mantissa_bits + 1 or abs(bound) < 1 << encoding.mantissa_bits
    if encoding.width > 64 or not all(map(math.isfinite, ends)) or not (is_exact or not ends[0] <= bound <= ends[1]):
        return False
    answer = None
    if relation not in _SWAPPED:
        answer = op.predicate in ("ord", "true")
    elif not ends[0] <= bound <= ends[1]:
        answer = relation == "ne" or relation in (("lt", "le") if bound > ends[1] else ("gt", "ge"))
    elif bound % 1 and relation in ("eq", "ne"):
        answer = relation == "ne"
    if answer is not None:
        return rewriter.replace(op, Constant.of(answer, op.result.type))
    if bound % 1:
        # Cutting the fraction off moves the constant toward zero, so x may now equal it on that side.
        relation = {"l": "le", "g": "gt"}[relation[0]] if bound > 0 else {"l": "lt", "g": "ge"}[relation[0]]
    predicate = relation if relation in ("eq", "ne") else "us"[signed] + relation
    return rewriter.replace(
        op, CmpI(cast.source, rewriter(Constant.of(int(bound), cast.source.type)), predicate=predicate)
    )
