from __future__ import annotations

from pyopt.ir import Op
from pyopt.passes.loops.hoisting import hoist_subsets
from pyopt.pipeline import Pass


class LoopInvariantSubsetHoisting(Pass, name="loop-invariant-subset-hoisting"):
    """Makes a loop carry the slice or vector that each trip takes out of a tensor and puts back at the same place."""

    example = """
        func.func @f(%whole: tensor<8xf32>) -> tensor<8xf32> {
          %last = affine.for %i = 0 to 3 iter_args(%t = %whole) -> tensor<8xf32> {
            %part = tensor.extract_slice %t[2] [4] [1] : tensor<8xf32> to tensor<4xf32>
            %twice = arith.addf %part, %part : tensor<4xf32>
            %next = tensor.insert_slice %twice into %t[2] [4] [1] : tensor<4xf32> into tensor<8xf32>
            affine.yield %next : tensor<8xf32>
          }
          return %last : tensor<8xf32>
        }
    """

    def run(self, op: Op) -> None:
        hoist_subsets(op.walk(parents_last=True))
