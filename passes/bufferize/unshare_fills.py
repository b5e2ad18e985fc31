from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import build, linalg, tensor
from pyopt.dialects.bufferization.interface import is_tensor
from pyopt.ir import Builder, DestinationStyle, Loop, Op, Value
from pyopt.pipeline import Pass


class UnshareFills(Pass, name="unshare-fills"):
    """Gives each op that writes into a filled tensor a fill of its own, so that bufferization need not copy one.

    `cse` undoes this, so it belongs just before `one-shot-bufferize`.
    """

    example = """
        func.func @f(%a: tensor<4xf32>, %b: tensor<4xf32>) -> (tensor<f32>, tensor<f32>) {
          %zero = arith.constant 0.0 : f32
          %empty = tensor.empty() : tensor<f32>
          %sum = linalg.fill ins(%zero : f32) outs(%empty : tensor<f32>) -> tensor<f32>
          %aa = linalg.dot ins(%a, %a : tensor<4xf32>, tensor<4xf32>) outs(%sum : tensor<f32>) -> tensor<f32>
          %ab = linalg.dot ins(%a, %b : tensor<4xf32>, tensor<4xf32>) outs(%sum : tensor<f32>) -> tensor<f32>
          return %aa, %ab : tensor<f32>, tensor<f32>
        }
    """

    def run(self, op: Op) -> None:
        for fill in [*filter(_is_fill, op.walk())]:
            filled = fill.results[0]
            uses = filled.uses()
            for user, at in uses:
                if at in _destinations(user) and (len(uses) > 1 or user.parent is not fill.parent):
                    user.set_operand(at, _refill(fill, Builder(fill.loc).before(user)))
            if not filled.users:
                fill.erase()


def _is_fill(op: Op) -> bool:
    """Whether it sets every element of a tensor to one scalar."""
    if not isinstance(op, linalg.Structured):
        return isinstance(op, tensor.Splat)
    if len(op.results) != 1 or len(op.outputs) != 1 or not op.indexing_maps[-1].is_identity:
        return False
    is_plain = all(inner.is_constant for inner in op.body.block.ops[:-1]) and not op.body_reads(len(op.inputs))
    return is_plain and not any(linalg.is_indexed(each.type) for each in op.inputs)


def _destinations(op: Op) -> Sequence[int]:
    if isinstance(op, DestinationStyle):
        return op.init_positions()
    return range(len(op.operands) - len(op.loop_inits), len(op.operands)) if isinstance(op, Loop) else ()


def _refill(fill: Op, builder: Builder) -> Value:
    fresh = {}
    for output in filter(is_tensor, fill.operands):
        fresh[output] = (
            builder.clone(output.op).result
            if isinstance(output.op, tensor.Empty)
            else build.empty_like(builder, output)
        )
    return builder.clone(fill, fresh).results[0]
