from __future__ import annotations

from pyopt.analysis.ranges import Ranges
from pyopt.dialects import arith
from pyopt.ir import BaseTensorType, Op, TensorType, Value, splat_attr
from pyopt.passes.tidy.known_constants import Known, replace_constants
from pyopt.pipeline import Pass
from pyopt.rewrite import Rewriter, apply_patterns


class IntRangeOptimizations(Pass, name="int-range-optimizations"):
    """Works out the range of each integer, and replaces those that can have only one value, comparisons among them.

    A remainder whose dividend is always smaller than its divisor is that dividend.
    """

    specializes_functions = True
    example = """
        func.func @f(%x: i32) -> i1 {
          %seven = arith.constant 7 : i32
          %ten = arith.constant 10 : i32
          %low = arith.andi %x, %seven : i32
          %small = arith.cmpi slt, %low, %ten : i32
          return %small : i1
        }
    """

    def run(self, op: Op) -> None:
        ranges = Ranges(op)

        def known(value: Value) -> Known:
            number, type = ranges.number(ranges.facts.get(value)), value.type
            has_shape = not isinstance(type, BaseTensorType) or (isinstance(type, TensorType) and type.is_static)
            if number is None or not has_shape or not value.users or (value.op and value.op.is_constant):
                return None
            return splat_attr(number, type), value.op.dialect if value.op else "arith"

        for each in op.walk():
            if isinstance(each, arith.RemSI | arith.RemUI) and _leaves_dividend(each, ranges):
                Rewriter().replace(each, each.lhs)
        replace_constants(op, known)
        apply_patterns(op)


def _leaves_dividend(op: arith.RemSI | arith.RemUI, ranges: Ranges) -> bool:
    dividend, divisor = map(ranges.facts.get, op.operands)
    if dividend is None or divisor is None or not all(map(ranges.is_never_negative, op.operands)):
        return False
    return dividend.signed.high < divisor.signed.low
