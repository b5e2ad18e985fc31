from __future__ import annotations

from pyopt.analysis.ranges import Ranges
from pyopt.dialects import arith
from pyopt.ir import Op
from pyopt.pipeline import Pass
from pyopt.rewrite import Rewriter

_UNSIGNED: dict[type[Op], type[Op]] = {
    arith.DivSI: arith.DivUI,
    arith.CeilDivSI: arith.CeilDivUI,
    arith.FloorDivSI: arith.DivUI,
    arith.RemSI: arith.RemUI,
    arith.MinSI: arith.MinUI,
    arith.MaxSI: arith.MaxUI,
    arith.ExtSI: arith.ExtUI,
}


class ArithUnsignedWhenEquivalent(Pass, name="arith-unsigned-when-equivalent"):
    """Makes signed divisions, remainders, extrema, extensions and comparisons unsigned where no operand is negative."""

    specializes_functions = True
    example = """
        func.func @f(%x: i8) -> i32 {
          %three = arith.constant 3 : i32
          %wide = arith.extui %x : i8 to i32
          %third = arith.divsi %wide, %three : i32
          return %third : i32
        }
    """

    def run(self, op: Op) -> None:
        ranges = Ranges(op)
        signed = [each for each in op.walk() if type(each) in _UNSIGNED or isinstance(each, arith.CmpI)]
        for each in [each for each in signed if all(map(ranges.is_never_negative, each.operands))]:
            if not isinstance(each, arith.CmpI):
                Rewriter().at(each).replace(
                    each, _UNSIGNED[type(each)].create(each.operands, each.result_types, each.attrs)
                )
            elif each.predicate[0] == "s":
                each.predicate = f"u{each.predicate[1:]}"
