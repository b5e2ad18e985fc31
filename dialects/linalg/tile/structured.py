"""A tile of a structured op is the same op, on the parts of its operands that the indexing maps give."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from pyopt.analysis import effect_kinds
from pyopt.dialects import build
from pyopt.dialects.arith import MayOverflow
from pyopt.dialects.linalg.named import past_casts
from pyopt.dialects.linalg.roles import combiner_of, is_rising_sum, plain_loops, sums_products
from pyopt.dialects.linalg.structured import REDUCTION, Index, Structured, indexed_shape
from pyopt.dialects.memref.places import places_of
from pyopt.dialects.tiling import Tile, Tileable, Tiled, tileable
from pyopt.ir import AffineDim, AffineExpr, AffineMap, AffineSymbol, MemRefType, Mixed, TensorType, Value, affine_dims
from pyopt.ir.interfaces.slices import Slice, without_dims
from pyopt.rewrite import Declined, Rewriter

OVERLAP = "writes a buffer that it also reaches by another name or subscript"


def _loops_in(expr: AffineExpr) -> set[int]:
    return {leaf.position for leaf in expr.walk() if isinstance(leaf, AffineDim)}


def _commutes(op: Structured, output: int) -> bool:
    """Whether the terms may come in any order. Under `nsw`, another order might overflow."""
    step = op.yielded[output].op
    is_sum = sums_products(op) and step in op.body.args[-1].users and step is past_casts(op.yielded[output]).op
    return bool(is_sum or combiner_of(op, output)) and not (isinstance(step, MayOverflow) and step.overflow)


@tileable(Structured)
class StructuredTiling(Tileable[Structured]):
    @property
    def loop_count(self) -> int:
        return self.op.loop_count

    @property
    def reductions(self) -> Collection[int]:
        op = self.op
        kept = [plain_loops(op.indexing_maps[at]) for at in op.init_positions()]
        kinds = enumerate(op.iterator_types)
        return [loop for loop, kind in kinds if kind is REDUCTION or not all(loop in each for each in kept)]

    def check_cuts(self, loops: Collection[int]) -> None:
        op = self.op
        if loops and any(0 in indexed_shape(type) for type in op.operand_types):
            raise Declined(op, "has an operand with no elements")
        for expr in [expr for map in op.indexing_maps for expr in map.results]:
            if not _loops_in(expr).isdisjoint(loops) and not is_rising_sum(expr, op.loop_count):
                raise Declined(op, f"has the subscript {expr}, whose loops cannot be tiled")

    def check_reordering(self, within_reductions: bool) -> None:
        op = self.op
        if any(effect_kinds(inner) - {"read"} for inner in op.body.block.ops):
            raise Declined(op, "has a body with side effects, whose order would change")
        if any(self.overlaps()):
            raise Declined(op, OVERLAP)
        if within_reductions and not all(_commutes(op, output) for output in range(len(op.outputs))):
            raise Declined(op, "has a reduction whose result may depend on the order of its terms")

    def overlaps(self) -> Iterator[tuple[Value, Value]]:
        """Each output with each other buffer in the same place, through which one point may see another's write."""
        op = self.op
        accesses = [*zip(op.operands, op.indexing_maps, strict=True)]
        for at in op.init_positions() if op.is_on_buffers else ():
            output, places = op.operands[at], places_of(op.operands[at]) or frozenset()
            # Without a reduction, each element is read and written by just one point.
            own = [here for here, each in enumerate(accesses) if each == accesses[at] and not self.reductions]
            for other in [*without_dims(op.operands, own or [at]), *op.body.captured_values()]:
                if isinstance(other.type, MemRefType) and not places.isdisjoint(places_of(other) or ()):
                    yield output, other

    def result_loops(self, position: int) -> Sequence[int | None] | None:
        return self.operand_loops(self.op.init_positions()[position])

    def operand_loops(self, position: int) -> Sequence[int | None] | None:
        map = self.op.indexing_maps[position]
        return map.positions if map.is_projected_permutation() else None

    def domain(self, b: Rewriter) -> list[Mixed]:
        sizes = [build.sizes(b, each) if indexed_shape(each.type) else [] for each in self.op.operands]
        return [build.apply(b, AffineDim(0), [sizes[position][dim]]) for position, dim in self.op.loop_sources]

    def operand_slices(self, b: Rewriter, tile: Tile, operands: Sequence[Value]) -> Sequence[Slice | None]:
        inits = self.op.init_positions()
        return [
            operand_slice(b, tile, each, map)
            if map.variables or (at in inits and isinstance(each.type, TensorType))
            else None
            for at, (each, map) in enumerate(zip(operands, self.op.indexing_maps, strict=True))
        ]

    def result_slice(self, b: Rewriter, tile: Tile, position: int) -> Slice:
        at = self.op.init_positions()[position]
        return operand_slice(b, tile, self.op.operands[at], self.op.indexing_maps[at])

    def tiled(self, b: Rewriter, tile: Tile, destinations: Sequence[Value]) -> Tiled:
        tiled = super().tiled(b, tile, destinations)
        assert isinstance(tiled.op, Structured)
        shift_counters(b, tiled.op, tile)
        return tiled


def operand_slice(b: Rewriter, tile: Tile, operand: Value, map: AffineMap) -> Slice:
    offsets, sizes, count = list[Mixed](), list[Mixed](), len(tile)
    for dim, expr in enumerate(map.results):
        if not _loops_in(expr) or not is_rising_sum(expr, count):
            offsets.append(0)
            sizes.append(build.size(b, operand, dim))
            continue
        from_zero = AffineMap.of(count, [expr - expr.evaluate([0] * count)])
        offsets.append(build.apply(b, from_zero, [each.offset for each in tile]))
        extent = expr.substitute([each - 1 for each in affine_dims(count)]) + 1
        size = build.apply(b, AffineMap.of(count, [extent]), [each.size for each in tile])
        # The window of an empty tile may end before it starts, or have elements and lie past the end.
        is_safe = extent.evaluate([each.least for each in tile]) >= 0
        if not isinstance(expr, AffineDim) and any(tile[loop].may_be_past_end for loop in _loops_in(expr)):
            room = AffineSymbol(1) - AffineSymbol(2)
            size = build.minimum(b, [AffineSymbol(0), room], [size, build.size(b, operand, dim), offsets[-1]])
            is_safe = False
        sizes.append(size if is_safe else build.maximum(b, [AffineSymbol(0), 0], [size]))
    return Slice.of(sizes, offsets)


def shift_counters(b: Rewriter, op: Structured, tile: Tile) -> None:
    """Makes the body of a tile's op count as that of the whole op did."""
    with b.excursion():
        for counter in op.find(Index):
            users, offset = set(counter.result.users), tile[counter.dim].offset
            if users and counter.owner is op:
                shifted = build.add(b.after(counter), [counter.result, offset])
                b.replace_uses(counter.result, build.index_value(b, shifted), users.__contains__)
