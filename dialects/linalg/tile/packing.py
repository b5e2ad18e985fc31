"""A pack is tiled along its result's outer dimensions, and an unpack along its result's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.dialects import arith, build, tensor
from pyopt.dialects.linalg.packing import Pack, Unpack
from pyopt.dialects.tiling import Extent, Tile, Tileable, Tiled, box, tileable
from pyopt.ir import AffineDim, AffineSymbol, Mixed, Value, affine_dims, constant_int
from pyopt.ir.interfaces.slices import Slice
from pyopt.rewrite import Rewriter

_x, _y, _tile = AffineDim(0), AffineDim(1), AffineSymbol(0)


@tileable(Pack)
class PackTiling(Tileable[Pack]):
    @property
    def loop_count(self) -> int:
        return self.op.plain_type.rank

    def result_loops(self, position: int) -> Sequence[int | None]:
        return [*range(self.loop_count), *[None] * len(self.op.inner_tiles)]

    def domain(self, b: Rewriter) -> list[Mixed]:
        return build.sizes(b, self.op.dest)[: self.loop_count]

    def result_slice(self, b: Rewriter, tile: Tile, position: int) -> Slice:
        return box([*tile, *(Extent(0, size) for size in build.sizes(b, self.op.dest)[len(tile) :])])

    def tiled(self, b: Rewriter, tile: Tile, destinations: Sequence[Value]) -> Tiled:
        op, plain = self.op, []
        for dim, whole in enumerate(build.sizes(b, op.source)):
            extent = tile[op.outer_order.index(dim)]
            offset, size = extent.offset, extent.size
            if dim in op.tiles:
                offset, size = (build.apply(b, _x * _tile, [each, op.tiles[dim]]) for each in (offset, size))
            if op.padding_value:
                size = build.minimum(b, affine_dims(2), [size, build.apply(b, _x - _y, [whole, offset])])
                size = build.maximum(b, [_x, 0], [size]) if extent.may_be_past_end else size
            plain.append(Extent(offset, size))
        source = build.extract_slice(b, op.source, box(plain))
        inner = [Extent(0, size) for size in build.sizes(b, destinations[0])[len(tile) :]]
        parts = [source, build.extract_slice(b, destinations[0], box([*tile, *inner]))]
        copy = self.copy_on(b, [*parts, *op.operands[2:]])
        return Tiled(copy, copy.results, parts)


class _Unpacking(NamedTuple):
    """Along one dimension: the packed tiles that a tile needs, their size unpacked, and where it starts in that."""

    packed: Extent
    size: Mixed
    start: Mixed = 0
    is_aligned: bool = True


def _unpacking(b: Rewriter, extent: Extent, inner: Mixed | None) -> _Unpacking:
    if inner is None:
        return _Unpacking(extent, extent.size)
    first, known = build.apply(b, _x // _tile, [extent.offset, inner]), constant_int(inner)
    if known and extent.most is not None and extent.most % known == extent.alignment % known == 0:
        is_one = extent.most == known and extent.least > 0
        count = 1 if is_one else build.apply(b, _x.ceildiv(_tile), [extent.size, inner])
        return _Unpacking(Extent(first, count), extent.size)
    start = build.apply(b, _x % _tile, [extent.offset, inner])
    last = build.apply(b, (_x + _y - 1) // _tile, [extent.offset, extent.size, inner])
    count = build.apply(b, _x - _y + 1, [last, first])
    count = build.minimum(b, [_x, _y], [count, extent.size]) if extent.may_be_past_end else count
    if isinstance(count, int) and known:
        return _Unpacking(Extent(first, count), count * known, start, is_aligned=False)
    size = b(arith.MulI(*build.index_values(b, [count, inner])))
    return _Unpacking(Extent(first, count), size, start, is_aligned=False)


@tileable(Unpack)
class UnpackTiling(Tileable[Unpack]):
    @property
    def loop_count(self) -> int:
        return self.op.plain_type.rank

    def domain(self, b: Rewriter) -> list[Mixed]:
        return build.sizes(b, self.op.dest)

    def tiled(self, b: Rewriter, tile: Tile, destinations: Sequence[Value]) -> Tiled:
        op = self.op
        dims = [_unpacking(b, extent, op.tiles.get(dim)) for dim, extent in enumerate(tile)]
        packed = [*(dims[dim].packed for dim in op.outer_order), *(Extent(0, size) for size in op.inner_tiles)]
        source = build.extract_slice(b, op.source, box(packed))
        if all(each.is_aligned for each in dims):
            parts = [source, build.extract_slice(b, destinations[0], box(tile))]
            copy = self.copy_on(b, [*parts, *op.operands[2:]])
            return Tiled(copy, copy.results, parts)
        room = b(tensor.Empty.of([each.size for each in dims], op.plain_type.element))
        copy = self.copy_on(b, [source, room, *op.operands[2:]])
        wanted = Slice.of(box(tile).sizes, [each.start for each in dims])
        return Tiled(copy, [build.extract_slice(b, copy.result, wanted)], [source])
