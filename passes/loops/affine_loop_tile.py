from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress

from pyopt.affine.expressions import INT64
from pyopt.dialects import affine
from pyopt.dialects.affine import Applied
from pyopt.dialects.affine.compose import concatenated
from pyopt.integers import ceil_div
from pyopt.ir import AffineDim, AffineMap, AffineScope, MemRefType, Op, Value
from pyopt.ir.blocks import CloneMap
from pyopt.passes.loops.accesses import Aliases, accesses_in, element_bytes
from pyopt.passes.loops.affine_nests import band_of, computed, move_body, of_value, plain_nest, set_bounds, trip_counts
from pyopt.passes.loops.counted import if_not_negative, trip_count
from pyopt.passes.loops.dependences import require_tileable
from pyopt.passes.loops.integer_sets import Model, Set
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Declined, Rewriter, transformation

_DEFAULT_SIZE = 4


class LoopTile(Pass, name="affine-loop-tile"):
    """Tiles each outermost perfect nest of affine loops, unless a dependence goes backwards along one of them.

    Without sizes, they are chosen so that a tile's share of the buffers fits the cache, and divide the trip counts.
    """

    cache_size = Option(512, "The size of the cache, in KiB.")
    separate = Option(False, "Give whole tiles a copy of the loops without `min`, under an `affine.if`.")
    tile_size = Option(0, "The size along every loop.")
    tile_sizes = Option[tuple[int, ...]]((), "The size along each loop, and 4 for the rest.", item=int)

    assumes_distinct_arguments = True
    example = """
        func.func @f(%m: memref<100x64xf32>, %x: f32) {
          affine.for %i = 0 to 100 {
            affine.for %j = 0 to 64 {
              affine.store %x, %m[%i, %j] : memref<100x64xf32>
            }
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        is_valid = min(self.tile_size, self.cache_size) >= 0 and min(self.tile_sizes, default=1) > 0
        op.check(is_valid, "cannot be tiled: sizes must be positive")
        aliases = Aliases()
        for loop in [each for each in op.find(affine.For) if isinstance(each.parent_op, AffineScope)]:
            with suppress(Declined):
                tile_affine(loop, self._sizes(plain_nest(loop)), self.separate, aliases)

    def _sizes(self, band: Sequence[affine.For]) -> Sequence[int]:
        count = len(band)
        if self.tile_size or self.tile_sizes:
            return [self.tile_size] * count if self.tile_size else [*self.tile_sizes, *[_DEFAULT_SIZE] * count][:count]
        if not self.cache_size:
            return [1] * count
        sizes = [_DEFAULT_SIZE] * count
        if (footprint := _footprint(band[0])) is not None:
            excess = ceil_div(footprint, 1024 * self.cache_size)
            side = max(1, int(excess ** (1 / count)))
            sizes = [*[side] * (count - 1), max(1, excess // side ** (count - 1))]
        return [_dividing(size, trip_count(loop)) for size, loop in zip(sizes, band, strict=True)]


def _dividing(size: int, trips: int | None) -> int:
    """The greatest size up to this one that makes two or more equal tiles."""
    if not trips:
        return size
    return next(each for each in range(min(size, max(1, trips // 2), 1 << 20), 0, -1) if trips % each == 0)


def _footprint(loop: affine.For) -> int | None:
    """The bytes in the boxes around what the nest's affine accesses touch."""
    model, touched = Model(loop.block), dict[Value[MemRefType], Set]()
    for access in accesses_in(loop):
        if access.subscripts and access.buffer:
            elements, buffer = model.touched(access).range(), access.buffer.expect(MemRefType)
            touched[buffer] = elements.union(touched.get(buffer, elements))
    factors = [
        [element_bytes(buffer.type), *(_extent(elements, *each) for each in enumerate(buffer.type.shape))]
        for buffer, elements in touched.items()
    ]
    return None if any(None in each for each in factors) else sum(math.prod(filter(None, each)) for each in factors)


def _extent(elements: Set, dim: int, size: int | None) -> int | None:
    extent = elements.dim_max_val(dim).sub(elements.dim_min_val(dim))
    if not extent.is_int():
        return size
    length = int(extent.to_python()) + 1
    return min(length, size or length)


@transformation
def tile_affine(
    loop: affine.For, sizes: Sequence[int], separate: bool = False, aliases: Aliases | None = None
) -> list[affine.For]:
    """Tiles the outermost loops of a perfect nest. Returns the loops over tiles, and then those within one.

    With `separate`, whole tiles run in loops of constant length, which are the ones returned.
    """
    band = band_of(loop, len(sizes))
    if any(size < 1 or size * each.step not in INT64 for each, size in zip(band, sizes, strict=True)):
        raise Declined(loop, f"cannot be tiled by {[*sizes]}: a size must be positive, and not overflow the step")
    if any(loop.contains(value) for each in band for value in each.operands):
        raise Declined(loop, "cannot be tiled: the bounds of one of its loops depend on another")
    require_tileable(band, aliases)
    rewriter, points, ragged = Rewriter().before(band[-1].body.terminator), list[affine.For](), {}
    for tiles, size in zip(band, sizes, strict=True):
        start, trips = of_value(tiles.induction_variable), trip_count(tiles)
        length = tiles.step * (size if trips is None else min(size, trips))
        whole = Applied(AffineMap.of(1, [AffineDim(0) + length]), start.operands)
        is_even = (trips is not None and trips < size) or _is_multiple(tiles, size)
        points.append(affine.For.of(start, whole if is_even else _clipped(tiles, length), tiles.step))
        points[-1].loc = points[-1].body.terminator.loc = tiles.loc
        if not is_even:
            ragged[points[-1]] = whole
    move_body(band[-1], points[-1])
    for tiles, within, size in zip(band, points, sizes, strict=True):
        tiles.induction_variable.replace_uses(within.induction_variable, lambda user: user not in points)
        tiles.step *= size
        rewriter.insert(within)
        rewriter.before(within.body.terminator)
    return [*band, *(_separate(points, ragged) if separate and ragged else points)]


def _is_multiple(loop: affine.For, size: int) -> bool:
    """Whether its number of trips is."""
    if len(loop.lower_map.results) > 1:
        return False
    return all(count.divisor % size == 0 for count in trip_counts(loop.lower, loop.upper, loop.step).map.results)


def _clipped(loop: affine.For, length: int) -> Applied:
    """The end of the tile that starts at the loop's counter, and the loop's own ends."""
    map, operands = loop.upper
    clipped = AffineMap.of(map.dims + 1, [AffineDim(map.dims) + length, *map.results], map.symbols)
    return Applied(clipped, [*operands[: map.dims], loop.induction_variable, *operands[map.dims :]])


def _separate(points: list[affine.For], ragged: dict[affine.For, Applied]) -> list[affine.For]:
    room = (computed(lambda whole, *ends: [end - whole for end in ends], each.upper) for each in ragged)
    amounts = computed(lambda *each: each, concatenated(room))
    rewriter, copies = Rewriter().at(points[0]), CloneMap()
    choice = rewriter.insert(if_not_negative(amounts, points[0], with_else=True))
    rewriter.at_start(choice.then_region.block).clone(points[0], copies)
    rewriter.at_start(choice.else_region.block).move(points[0])
    for loop, whole in ragged.items():
        set_bounds(copies[loop.body].parent_op, loop.lower, whole)
    return [copies[loop.body].parent_op for loop in points]
