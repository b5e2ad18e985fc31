from __future__ import annotations

from contextlib import suppress

from pyopt.dialects import linalg
from pyopt.ir import Op
from pyopt.passes.structured.specializing import specialize
from pyopt.pipeline import Pass
from pyopt.rewrite import Declined, apply_patterns


class SpecializeGenericOps(Pass, name="linalg-specialize-generic-ops"):
    """Rewrites each `linalg.generic` that is a fill, copy, transpose, broadcast, `exp`, sum, difference, product,
    quotient, matrix product, convolution or pooling as that named op.
    """

    example = """
        #id = affine_map<(i) -> (i)>
        func.func @f(%a: tensor<8xf32>, %b: tensor<8xf32>) -> tensor<8xf32> {
          %r = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]}
              ins(%a, %b : tensor<8xf32>, tensor<8xf32>) outs(%a : tensor<8xf32>) {
          ^bb0(%x: f32, %y: f32, %old: f32):
            %difference = arith.subf %y, %x : f32
            linalg.yield %difference : f32
          } -> tensor<8xf32>
          return %r : tensor<8xf32>
        }
    """

    def run(self, op: Op) -> None:
        for generic in op.find(linalg.Generic):
            with suppress(Declined):
                specialize(generic)
        apply_patterns(op)
