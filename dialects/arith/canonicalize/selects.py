"""Selects whose choice is known, makes no difference, or is plain arithmetic."""

from __future__ import annotations

from pyopt.dialects import arith
from pyopt.dialects.arith import Constant, Select
from pyopt.dialects.arith.canonicalize.integers import negated
from pyopt.dialects.ub import POISON
from pyopt.ir import DenseAttr, IntegerType, NumberType, constant_int, constant_of, i1
from pyopt.rewrite import Folded, Rewriter, fold, pattern


@fold(Select)
def known_choice(op: Select) -> Folded:
    """c ? x : x -> x, true ? x : y -> x, c ? x : poison -> x, and c ? true : false -> c"""
    condition, if_true, if_false = op.operands
    if (known := constant_int(condition)) is not None:
        return if_true if known else if_false
    if if_true is if_false or constant_of(if_true) is POISON:
        return if_false
    if constant_of(if_false) is POISON:
        return if_true
    is_itself = condition.type is if_true.type and (constant_int(if_true), constant_int(if_false)) == (-1, 0)
    return condition if is_itself else None


@fold(Select)
def choice_between_the_compared(op: Select) -> Folded:
    """x == y ? x : y -> y, and x != y ? x : y -> x"""
    test = op.condition.defined_by(arith.CmpI)
    if test is None or test.predicate not in ("eq", "ne") or set(test.operands) != set(op.operands[1:]):
        return None
    return op.true_value if test.predicate == "ne" else op.false_value


@fold(Select)
def choose_constant_elements(op: Select) -> Folded:
    """[true, false] ? [a, b] : [c, d] -> [a, d]"""
    attrs = [attr for attr in map(constant_of, op.operands) if isinstance(attr, DenseAttr)]
    if len(attrs) < 3 or not isinstance(attrs[1].type.element, NumberType):
        return None
    return DenseAttr.of_attrs(
        attrs[1].type, [attrs[1 if chosen else 2].element(at) for at, chosen in enumerate(attrs[0].values())]
    )


@pattern(Select)
def select_again(op: Select, rewriter: Rewriter) -> bool:
    """c ? (c ? a : b) : d -> c ? a : d, and so on the other side"""
    for side in (1, 2):
        inner = op.operands[side].defined_by(Select)
        if inner is not None and inner is not op and inner.condition is op.condition:
            return rewriter.set_operand(op, side, inner.operands[side])
    return False


@pattern(Select)
def negated_condition(op: Select, rewriter: Rewriter) -> bool:
    """not c ? a : b -> c ? b : a"""
    condition = negated(op.condition)
    return condition is not None and rewriter.replace(op, Select(condition, op.false_value, op.true_value))


@pattern(Select)
def zero_or_one(op: Select, rewriter: Rewriter) -> bool:
    """c ? 1 : 0 -> extui(c), and c ? 0 : 1 -> extui(not c)"""
    type, sides = op.result.type, (constant_int(op.true_value), constant_int(op.false_value))
    if not isinstance(type, IntegerType) or sides not in ((type.wrap(1), 0), (0, type.wrap(1))):
        return False
    bit = op.condition if sides[0] else rewriter(arith.XOrI(op.condition, rewriter(Constant.of(1, i1))))
    return rewriter.replace(op, bit if type is i1 else arith.ExtUI(bit, result=type))
