from __future__ import annotations

from contextlib import suppress

from pyopt.dialects import linalg
from pyopt.dialects.linalg.roles import sums_products
from pyopt.ir import IRError, Op
from pyopt.passes.structured.packing import pack_greedily, pack_transpose, product_loops
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Declined, apply_patterns

# The subscripts of the generic ops that are taken for a matrix product: plain, or with one input transposed.
_PLAIN_PRODUCTS = ([(0, 2), (2, 1), (0, 1)], [(2, 0), (2, 1), (0, 1)], [(0, 2), (1, 2), (0, 1)])


class BlockPackMatmul(Pass, name="linalg-block-pack-matmul"):
    """Packs the operands of each matrix product on tensors into blocks, and unpacks its result.

    By default the layouts are those of `linalg.mmt4d`: `[M][K][m][k]` times `[N][K][n][k]` gives `[M][N][m][n]`.
    """

    block_factors = Option((8, 8, 8), "The sizes of a block along m, n and k.", item=int)
    allow_padding = Option(True, "Also pack products whose sizes the blocks may not divide.")
    mnk_padded_multiples = Option[tuple[int, ...]](
        (), "For m, n and k: make one block of the whole size, padded to a multiple of this.", item=int
    )
    mnk_order = Option((0, 1, 2), "The place of each of m, n and k among the three loops.", item=int)
    lhs_transpose_outer_blocks = Option(False, "Order the left operand's blocks as [K][M].")
    lhs_transpose_inner_blocks = Option(False, "Lay each block of the left operand out as [k][m].")
    rhs_transpose_outer_blocks = Option(True, "Order the right operand's blocks as [N][K].")
    rhs_transpose_inner_blocks = Option(True, "Lay each block of the right operand out as [n][k].")

    example = """
        func.func @f(%a: tensor<16x8xf32>, %b: tensor<8x12xf32>, %c: tensor<16x12xf32>) -> tensor<16x12xf32> {
          %0 = linalg.matmul ins(%a, %b : tensor<16x8xf32>, tensor<8x12xf32>) outs(%c : tensor<16x12xf32>)
            -> tensor<16x12xf32>
          return %0 : tensor<16x12xf32>
        }
    """

    def run(self, op: Op) -> None:
        factors, multiples = self.block_factors, self.mnk_padded_multiples
        if len(factors) != 3 or min(factors) < 1:
            raise IRError(f"block-factors must be three positive sizes, but got {list(factors)}", op.loc)
        if len(multiples) not in (0, 3) or min(multiples, default=0) < 0:
            raise IRError(f"mnk-padded-multiples must be three sizes, but got {list(multiples)}", op.loc)
        if sorted(self.mnk_order) != [0, 1, 2]:
            raise IRError(f"mnk-order must be a permutation of 0, 1 and 2, but got {list(self.mnk_order)}", op.loc)
        for product in filter(_is_matrix_product, op.find(linalg.Structured)):
            with suppress(Declined):
                self._pack(product)
        apply_patterns(op)

    def _pack(self, op: linalg.Structured) -> None:
        sizes = [op.loop_ranges[loop] for loop in product_loops(op)]
        blocks = zip(sizes, self.mnk_padded_multiples or (0, 0, 0), self.block_factors, strict=True)
        if not self.allow_padding and any(size is None or size % (whole or block) for size, whole, block in blocks):
            return
        packed, (left, right, _), _ = pack_greedily(op, self.block_factors, self.mnk_order, self.mnk_padded_multiples)
        inner_m, _, inner_k = (packed.loop_count - 3 + place for place in self.mnk_order)
        packed = _laid_out(packed, left, inner_m, self.lhs_transpose_outer_blocks, self.lhs_transpose_inner_blocks)
        _laid_out(packed, right, inner_k, self.rhs_transpose_outer_blocks, self.rhs_transpose_inner_blocks)


def _is_matrix_product(op: linalg.Structured) -> bool:
    if isinstance(op, linalg.Generic):
        return sums_products(op) and [map.positions for map in op.indexing_maps] in _PLAIN_PRODUCTS
    return isinstance(op, linalg.Matmul | linalg.BatchMatmul)


def _laid_out(op: linalg.Generic, pack: linalg.Pack, rows: int, flips_outer: bool, flips_inner: bool) -> linalg.Generic:
    """`rows` is the loop along the rows of a block that is not transposed. The loop over such blocks is 3 before."""
    *batch, outer, _, inner, _ = op.indexing_maps[op.operands.index(pack.result)].positions
    outer_order = [1, 0] if (outer != rows - 3) != flips_outer else [0, 1]
    inner_order = [1, 0] if (inner != rows) != flips_inner else [0, 1]
    return pack_transpose(pack, op, [*range(len(batch)), *(len(batch) + dim for dim in outer_order)], inner_order).op
