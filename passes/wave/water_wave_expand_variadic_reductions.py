from __future__ import annotations

from pyopt.dialects import wave
from pyopt.ir import Op
from pyopt.pipeline import Pass
from pyopt.rewrite import Patterns, Rewriter, apply_patterns

_patterns = Patterns()


@_patterns(wave.ReductionOp)
def chain_inputs(op: wave.ReductionOp, rewriter: Rewriter) -> bool:
    """sum(a, b, init) -> sum(b, sum(a, init))"""
    if len(op.inputs) == 1:
        return False
    total = op.init
    for each in op.inputs:
        total = rewriter(op.remade([each, total]))
    return rewriter.replace(op, total)


class ExpandVariadicReductions(Pass, name="water-wave-expand-variadic-reductions"):
    """Turns a reduction of several inputs into a chain of reductions of one."""

    example = """
    func.func @f(%a: vector<4xf32>, %b: vector<4xf32>, %init: vector<1xf32>) -> vector<1xf32> {
      %0 = wave.sum %a, %b init(%init) <warp> : (vector<4xf32>, vector<4xf32>, vector<1xf32>) -> vector<1xf32>
      return %0 : vector<1xf32>
    }
    """

    def run(self, op: Op) -> None:
        apply_patterns(op, _patterns)
