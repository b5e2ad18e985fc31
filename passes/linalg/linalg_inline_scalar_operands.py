from __future__ import annotations

from pyopt.dialects import build, linalg
from pyopt.ir import Op, TensorType
from pyopt.passes.linalg.operands import accesses_of, replace_inputs
from pyopt.pipeline import Pass
from pyopt.rewrite import Patterns, Rewriter, apply_patterns


class InlineScalarOperands(Pass, name="linalg-inline-scalar-operands"):
    """Drops each input of a `linalg.generic` on tensors that is read at one fixed place; the body reads it instead."""

    example = """
        func.func @f(%x: tensor<f32>, %out: tensor<8xf32>) -> tensor<8xf32> {
          %0 = linalg.generic {indexing_maps = [affine_map<(i) -> ()>, affine_map<(i) -> (i)>],
                               iterator_types = ["parallel"]} ins(%x : tensor<f32>) outs(%out : tensor<8xf32>) {
          ^bb0(%in: f32, %old: f32):
            %sum = arith.addf %in, %old : f32
            linalg.yield %sum : f32
          } -> tensor<8xf32>
          return %0 : tensor<8xf32>
        }
    """

    def run(self, op: Op) -> None:
        apply_patterns(op, _patterns)


_patterns = Patterns()


@_patterns(linalg.Generic)
def inline_scalar_inputs(op: linalg.Generic, rewriter: Rewriter) -> bool:
    """An input whose indices are all constant becomes a `tensor.extract`, or is used as it is if it is a scalar."""
    inputs = accesses_of(op)[0]
    fixed = [each for each in inputs if all(expr.constant is not None for expr in each.map.results)]
    if not fixed or not op.is_on_tensors:
        return False
    rewriter.at_start(op.body.block)
    for value, map, arg in reversed(fixed):
        if isinstance(value.type, TensorType):
            value = build.load(rewriter, value, map.evaluate(()))
        rewriter.replace_uses(arg, value)
    return replace_inputs(op, rewriter, [each for each in inputs if each not in fixed])
