"""Tiles a reduction into partial results, which are combined after the loops. Floats are added in another order."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from pyopt.dialects import arith, build, linalg, tensor
from pyopt.dialects.linalg.roles import Combiner, combiner_of, loosen_combiners
from pyopt.dialects.linalg.tile.structured import StructuredTiling, operand_slice, shift_counters
from pyopt.dialects.tiling import Extent, box
from pyopt.ir import AffineDim, AffineMap, ArrayAttr, Loop, Mixed, Value, affine_symbols
from pyopt.ir.interfaces.slices import Slice
from pyopt.passes.structured.pieces import require_tensors
from pyopt.passes.structured.tiles import Shares, Trip, for_nest, forall_nest
from pyopt.passes.structured.tiling import cuts_of
from pyopt.rewrite import Rewriter, transformation
from pyopt.rewrite.changes import require


class ReductionTiling(NamedTuple):
    """`fills` start the partial results, `op` updates a tile of them, and `merges` reduce them to the results."""

    fills: Sequence[linalg.Fill]
    op: linalg.Structured
    merges: Sequence[linalg.Reduce]
    loops: Sequence[Loop]


class _Partials:
    """Each partial result has its output's dimensions, and then one for each loop in `spread`."""

    def __init__(self, op: linalg.Structured, sizes: Sequence[Mixed], spread: Sequence[int]) -> None:
        require_tensors(op)
        self.op, self.tiling, self.b = op, StructuredTiling(op), Rewriter().at(op)
        self.cuts, reductions = cuts_of(self.tiling, sizes), self.tiling.reductions
        require(op, set(spread) <= set(reductions), f"does not reduce along each of the loops {[*spread]}")
        self.spread = sorted(self.cuts.keys() & set(spread or reductions))
        require(op, self.spread, "is given no reduction to tile")
        self.maps = [op.indexing_maps[at] for at in op.init_positions()]
        is_plain = all(
            map.is_projected_permutation(allow_zeros=True)
            and set(self.spread).isdisjoint(map.positions)
            and all(
                size == 1
                for size, loop in zip(linalg.indexed_shape(each.type), map.positions, strict=True)
                if loop is None
            )
            for each, map in zip(op.outputs, self.maps, strict=True)
        )
        require(op, is_plain, "has an output whose subscripts are not just the loops that it keeps")
        self.combiners = [each for at in range(len(op.outputs)) if (each := combiner_of(op, at))]
        require(op, len(self.combiners) == len(op.outputs), "does not combine its terms by one known operation")
        self.tiling.check_reordering(within_reductions=False)
        self.fills: list[linalg.Fill] = []
        self.tiled = op

    @cached_property
    def domain(self) -> list[Mixed]:
        return self.tiling.domain(self.b)

    def start(self, extra: Sequence[Mixed]) -> list[Value]:
        loosen_combiners(self.op)
        for map, output, combiner in zip(self.maps, self.op.outputs, self.combiners, strict=True):
            element = output.type.scalar
            empty = self.b(
                tensor.Empty.of([*(1 if at is None else self.domain[at] for at in map.positions), *extra], element)
            )
            neutral = self.b(arith.Constant(value=build.neutral_value(combiner.kind, element)))
            self.fills.append(self.b.insert(linalg.Fill.of(neutral, empty)))
        return [fill.results[0] for fill in self.fills]

    def update(self, trip: Trip, extra: Sequence[Extent], is_wide: bool) -> list[tuple[Value, Slice]]:
        """A wide tile has a partial result for each of its places along `spread`. Any other has one."""
        op, b, count = self.op, self.b, len(self.op.inputs)
        inputs = [
            build.extract_slice(b, each, operand_slice(b, trip.tile, each, map)) if map.variables else each
            for each, map in zip(op.inputs, op.indexing_maps, strict=False)
        ]
        places = [
            box([*(Extent(0, 1) if at is None else trip.tile[at] for at in map.positions), *extra]) for map in self.maps
        ]
        outputs = [
            build.extract_slice(b, whole, place, () if is_wide else range(len(map.results), len(place.sizes)))
            for whole, place, map in zip(trip.destinations, places, self.maps, strict=True)
        ]
        if is_wide:
            wide = [map.with_results([*map.results, *(AffineDim(loop) for loop in self.spread)]) for map in self.maps]
            kinds = [linalg.PARALLEL if at in self.spread else kind for at, kind in enumerate(op.iterator_types)]
            maps = [*op.indexing_maps[:count], *wide]
            self.tiled = b.insert(linalg.Generic(inputs, outputs, maps=maps, iterators=kinds, body=op.body.clone()))
        else:
            self.tiled = self.tiling.copy_on(b, [*inputs, *outputs])
        shift_counters(b, self.tiled, trip.tile)
        return [*zip(self.tiled.results, places, strict=True)]

    def finish(self, partials: Sequence[Value], loops: Sequence[Loop]) -> ReductionTiling:
        merges = [*map(self._merge, partials, self.op.outputs, self.maps, self.combiners)]
        self.b.replace(self.op, [each.results[0] for each in merges])
        return ReductionTiling(self.fills, self.tiled, merges, loops)

    def _merge(self, partial: Value, output: Value, map: AffineMap, combiner: Combiner) -> linalg.Reduce:
        rank = len(map.results)
        merge = self.b.insert(linalg.Reduce([partial, output], dimensions=range(rank, rank + len(self.spread))))
        with self.b.inside(merge.body.block):
            step = self.b.insert(combiner.op.remade(merge.body.args))
            self.b.insert(linalg.Yield(step.results))
        return merge


@transformation
def tile_reduction(op: linalg.Structured, sizes: Sequence[Mixed], loops: Sequence[int] = ()) -> ReductionTiling:
    """Tiles with `scf.for`, and keeps a partial result for each place in a tile of the reductions, or of `loops`."""
    partials = _Partials(op, sizes, loops)

    def body(trip: Trip) -> list[tuple[Value, Slice]]:
        return partials.update(trip, [Extent(0, trip.tile[loop].size) for loop in partials.spread], is_wide=True)

    inits = partials.start([partials.cuts[loop] for loop in partials.spread])
    nest = for_nest(partials.b, partials.domain, partials.cuts, inits, body)
    return partials.finish(nest.results, nest.loops)


@transformation
def tile_reduction_to_forall(
    op: linalg.Structured,
    sizes: Sequence[Mixed],
    by_count: bool = False,
    loops: Sequence[int] = (),
    mapping: ArrayAttr | None = None,
) -> ReductionTiling:
    """Reduces each tile to a partial result of its own, in an `scf.forall`."""
    partials = _Partials(op, sizes, loops)
    require(op, not mapping or len(mapping.elements) == len(partials.cuts), "needs a mapping for each tiled loop")
    shared = (partials.cuts.keys() & set(partials.tiling.reductions)) - set(partials.spread)
    require(op, not shared, "would have trips that update the same partial result")
    b, cuts, (whole, size) = partials.b, partials.cuts, affine_symbols(2)

    def body(trip: Trip) -> list[tuple[Value, Slice]]:
        places = [
            trip.counters[loop] if by_count else build.apply(b, whole // size, [trip.counters[loop], cuts[loop]])
            for loop in partials.spread
        ]
        return partials.update(trip, [Extent(place, 1) for place in places], is_wide=False)

    counts = [
        cuts[loop] if by_count else build.apply(b, whole.ceildiv(size), [partials.domain[loop], cuts[loop]])
        for loop in partials.spread
    ]
    shares = Shares(cuts, by_count, mapping, is_normalized=False)
    nest = forall_nest(b, partials.domain, shares, partials.start(counts), body)
    return partials.finish(nest.results, nest.loops)
