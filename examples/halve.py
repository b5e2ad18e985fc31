"""A pass with a bug for --check-semantics to find: a shift rounds down, and a division toward zero."""

from pyopt.dialects import arith
from pyopt.ir import constant_int
from pyopt.pipeline import Pass
from pyopt.rewrite import Patterns, apply_patterns

patterns = Patterns()


@patterns(arith.DivSI)
def halve_by_shifting(op, rewriter):
    """x / 2 -> x >> 1"""
    if constant_int(op.rhs) != 2:
        return False
    return rewriter.replace(op, arith.ShRSI(op.lhs, rewriter(arith.Constant.of(1, op.result.type))))


class Halve(Pass, name="halve"):
    """Turns each signed division by two into a shift."""

    def run(self, op):
        apply_patterns(op, patterns)
