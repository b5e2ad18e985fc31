from __future__ import annotations

from contextlib import suppress

from pyopt.dialects import build, linalg
from pyopt.ir import Op, TensorType
from pyopt.passes.structured.pieces import transposed
from pyopt.passes.structured.specializing import specialize
from pyopt.pipeline import Pass
from pyopt.rewrite import Declined, Rewriter, apply_patterns


class SpecializeGenericOps(Pass, name="linalg-specialize-generic-ops"):
    """Rewrites each `linalg.generic` that is a fill, copy, transpose, broadcast, `exp`, sum, difference, product,
    quotient, matrix product, convolution or pooling as that named op.

    First, the inputs that a pointwise op reads transposed or broadcast get ops of their own for that.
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
            _unfold_inputs(generic)
            with suppress(Declined):
                specialize(generic)
        apply_patterns(op)


def _unfold_inputs(op: linalg.Generic) -> None:
    """Transposes and broadcasts the inputs of a pointwise op on static tensors ahead of it."""
    maps = op.indexing_maps
    is_static = all(isinstance(type, TensorType) and type.is_static for type in op.operand_types)
    computes = len(op.inputs) > 1 and len(op.outputs) == 1 and op.body.block.first is not op.body.block.last
    if not (is_static and computes and op.is_all_parallel and maps[-1].is_identity):
        return
    if not all(map.is_projected_permutation() for map in maps):
        return
    b, output = Rewriter().at(op), op.outputs[0]
    for at, source in enumerate(op.inputs):
        loops = [loop for loop in maps[at].positions if loop is not None]
        if loops != sorted(loops):
            source = transposed(b, source, [loops.index(loop) for loop in sorted(loops)]).result
        if added := [loop for loop in range(op.loop_count) if loop not in loops]:
            whole = build.empty(b, output.type.with_scalar(source.type.scalar))
            source = b(linalg.Broadcast(source, whole, dimensions=added))
        op.set_operand(at, source)
    op.maps = [maps[-1]] * len(maps)
