"""Softmax is tiled by whole rows, and Winograd's transforms by whole Winograd tiles."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import ClassVar

from pyopt.dialects import affine, build
from pyopt.dialects.affine.compose import composed
from pyopt.dialects.linalg.aggregates import (
    Softmax,
    WinogradFilterTransform,
    WinogradInputTransform,
    WinogradOp,
    WinogradOutputTransform,
)
from pyopt.dialects.tiling import Extent, Tile, Tileable, box, tileable
from pyopt.ir import AffineDim, AffineExpr, AffineMap, Mixed, Value
from pyopt.ir.interfaces.slices import Slice
from pyopt.rewrite import Declined, Rewriter


@tileable(Softmax)
class SoftmaxTiling(Tileable[Softmax]):
    def check_cuts(self, loops: Collection[int]) -> None:
        if self.op.dimension in loops:
            raise Declined(self.op, f"normalizes along dimension {self.op.dimension}, so a tile needs all of it")

    def operand_loops(self, position: int) -> Sequence[int]:
        return range(self.loop_count)


class _WinogradTiling(Tileable[WinogradOp]):
    """The loops are the dimensions of one operand, which `_other` maps to those of the other."""

    loops_of: ClassVar[int]
    # The loops across one Winograd tile.
    inside: ClassVar[tuple[int, int]] = (0, 1)

    def _other(self, b: Rewriter, tile: Tile) -> Tile:
        raise NotImplementedError

    @property
    def loop_count(self) -> int:
        return (self.op.input, self.op.output)[self.loops_of].type.rank

    def check_cuts(self, loops: Collection[int]) -> None:
        if not set(self.inside).isdisjoint(loops):
            raise Declined(self.op, f"needs all of its loops {self.inside[0]} and {self.inside[1]} in each tile")

    def result_loops(self, position: int) -> None:
        return None

    def domain(self, b: Rewriter) -> list[Mixed]:
        return build.sizes(b, self.op.operands[self.loops_of])

    def _slice(self, b: Rewriter, tile: Tile, position: int) -> Slice:
        return box(tile if position == self.loops_of else self._other(b, tile))

    def operand_slices(self, b: Rewriter, tile: Tile, operands: Sequence[Value]) -> Iterable[Slice]:
        return (self._slice(b, tile, position) for position in (0, 1))

    def result_slice(self, b: Rewriter, tile: Tile, position: int) -> Slice:
        return self._slice(b, tile, 1)

    def _image(self, b: Rewriter, tile: Tile, overlap: int) -> Tile:
        """The part of an NHWC image. Along an axis that is not transformed, a Winograd tile is one element."""

        def value(expr: AffineExpr, operand: Mixed) -> Value:
            # As in mlir-opt, even a constant stays an op.
            applied = affine.Applied(AffineMap.of(1, [expr]), [build.index_value(b, operand)])
            return b(affine.Apply.of(*composed(applied)))

        x, m, axes = AffineDim(0), self.op.m, [(tile[axis].size != 1, tile[axis + 2]) for axis in (0, 1)]
        offsets = [value(x * (m if is_wide else 1), each.offset) for is_wide, each in axes]
        sizes = [value(x * m + overlap, each.size) if is_wide else each.size for is_wide, each in axes]
        return [tile[4], *map(Extent, offsets, sizes), tile[5]]


@tileable(WinogradFilterTransform)
class FilterTiling(_WinogradTiling):
    loops_of, inside = 0, (1, 2)

    def _other(self, b: Rewriter, tile: Tile) -> Tile:
        return [*(Extent(0, build.size(b, self.op.output, dim)) for dim in (0, 1)), tile[3], tile[0]]


@tileable(WinogradInputTransform)
class InputTiling(_WinogradTiling):
    loops_of = 1

    def _other(self, b: Rewriter, tile: Tile) -> Tile:
        return self._image(b, tile, self.op.r - 1)


@tileable(WinogradOutputTransform)
class OutputTiling(_WinogradTiling):
    loops_of = 0

    def _other(self, b: Rewriter, tile: Tile) -> Tile:
        return self._image(b, tile, 0)
