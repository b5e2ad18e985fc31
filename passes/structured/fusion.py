"""Moves the work of a producer or a consumer into tile loops, a tile at a time."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pyopt.analysis import Dominance, is_dead, is_effect_free
from pyopt.dialects import build, scf, tensor, vector
from pyopt.dialects.tiling import Tile, Tileable, Tiled, tiling_of
from pyopt.ir import DestinationStyle, Loop, Mixed, Op, RankedType, TensorType, Value, constant_int
from pyopt.ir.interfaces.slices import Slice
from pyopt.passes.loops.bounds import Size, are_equal
from pyopt.passes.structured.carried import Carried, carried_into, carried_out_of, carry, put, same_place
from pyopt.passes.structured.partitions import partitions
from pyopt.passes.structured.slice_motion import slice_of_collapse, slice_of_expansion, slice_of_slice
from pyopt.passes.structured.tiles import Shares, extent
from pyopt.passes.structured.tiling import cuts_of, tile, tile_in_shares
from pyopt.rewrite import Declined, Rewriter, transformation
from pyopt.rewrite.changes import require, require_kind


class _Demand:
    """The tile of an op's loops that goes with a slice of one of its results or operands."""

    def __init__(self, tiling: Tileable[Any], loops: Sequence[int | None] | None, slice: Slice, whole: Value) -> None:
        op = tiling.op
        require(op, op.results and is_effect_free(op), "is not on tensors, or has side effects")
        require(op, slice.has_unit_strides, "is used through a slice with strides")
        if loops is None:
            raise Declined(op, "has no tile that goes with a slice of this tensor")
        self.tiling, self.given, self.cuts = tiling, dict[int, tuple[Mixed, Mixed]](), set[int]()
        for dim, (loop, offset, size) in enumerate(zip(loops, slice.offsets, slice.sizes, strict=True)):
            is_whole = constant_int(offset) == 0 and are_equal(size, Size(whole, dim))
            require(op, is_whole or loop is not None, f"needs all of dimension {dim} in each tile")
            if loop is not None:
                self.given[loop] = offset, size
                self.cuts |= set() if is_whole else {loop}
        require(op, self.cuts.isdisjoint(tiling.reductions), "would be cut along a reduction")
        tiling.check_cuts(self.cuts)

    def tile(self, b: Rewriter) -> Tile:
        count = self.tiling.loop_count
        domain = self.tiling.domain(b) if len(self.given) < count else ()
        return [extent(*(self.given.get(loop) or (0, domain[loop]))) for loop in range(count)]


def _fuse_tile(slice: tensor.ExtractSlice, result: Value, destination: Value | None = None) -> Tiled:
    """Replaces a slice by the work that gives this part of `result`, perhaps into another destination."""
    assert result.op is not None
    tiling, b = tiling_of(result.op), Rewriter().at(slice)
    demand = _Demand(tiling, tiling.result_loops(result.index), slice.slice, result)
    destinations = result.op.init_operands if isinstance(result.op, DestinationStyle) else []
    if destination is not None:
        destinations[result.index] = destination
    tiled = tiling.tiled(b, demand.tile(b), destinations)
    value = tiled.values[result.index]
    if slice.dropped_dims:
        sizes = Slice.of(slice.sizes)
        value = build.extract_slice(
            b, build.cast(b, value, tensor.slice_type(slice.whole_type, sizes)), sizes, slice.dropped_dims
        )
    b.replace(slice, build.cast(b, value, slice.result.type))
    return tiled


def _is_partition(carried: Carried) -> bool:
    insertion = carried.insertion
    return insertion is not None and partitions(carried.loops, insertion.slice, carried.init)


def _fuse_through(slice: tensor.ExtractSlice, carried: Carried, is_partition: bool) -> Tiled:
    """The loops start from the producer's result. If their tiles replace all of it, they can start from its output."""
    result = carried.init
    assert result.op is not None
    is_unwritten = is_partition or all(isinstance(loop, scf.Forall) for loop in carried.loops)
    require(result.op, is_unwritten, "gives the first value of a tensor whose tiles the loops may visit again")
    is_last = not any(isinstance(each, tensor.ExtractSlice) and each is not slice for each in carried.inner.users)
    if not (is_partition and is_last and isinstance(result.op, DestinationStyle)):
        return _fuse_tile(slice, result)
    tiled = _fuse_tile(slice, result, carried.inner)
    carried.start_from(result.op.init_operands[result.index])
    return tiled


def _fuse_producer(slice: tensor.ExtractSlice, is_partition: Callable[[Carried], bool]) -> Tiled:
    carried = carried_into(slice.source)
    result = carried.init if carried else slice.source
    if (producer := result.op) is None:
        raise Declined(slice, "is a slice of an argument, which has no producer")
    tiled = _fuse_through(slice, carried, is_partition(carried)) if carried else _fuse_tile(slice, result)
    if is_dead(producer):
        Rewriter().erase(producer)
    return tiled


@transformation
def fuse_producer(slice: tensor.ExtractSlice) -> Op:
    """Computes just this slice of the producer's result, in its place. Gives the op that does so."""
    require_kind(slice, tensor.ExtractSlice)
    return _fuse_producer(slice, _is_partition).op


class Fusion(NamedTuple):
    op: Op
    loops: Sequence[Loop]
    # The tiles of the producers, nearest first.
    producers: Sequence[Op]


class _Slices(Rewriter):
    """The slices whose producers have yet to be fused, new ones included."""

    def __init__(self, parts: Sequence[Value]) -> None:
        super().__init__()
        self.pending = deque(each.op for each in parts)

    def inserted(self, op: Op) -> None:
        self.pending.append(op)

    def raised(self, slice: tensor.ExtractSlice) -> bool:
        cast = slice.source.defined_by(tensor.Cast)
        if (
            cast is not None
            and cast.only_forgets
            and not slice.slice.bounds_error(cast.source.type.expect(RankedType).shape)
        ):
            slice.source = cast.source
            self.pending.append(slice)
            return True
        return any(rule(slice, self.at(slice)) for rule in (slice_of_slice, slice_of_expansion, slice_of_collapse))


@transformation
def tile_and_fuse(
    op: Op,
    sizes: Sequence[Mixed],
    interchange: Sequence[int] = (),
    forall: bool = False,
    through_reshapes: bool = False,
    where: Callable[[Op], bool] = lambda producer: True,
) -> Fusion:
    """Tiles an op, and fuses the producers that `where` accepts and that can be, and theirs in turn."""
    tiling = tiling_of(op)
    cuts = cuts_of(tiling, sizes, interchange)
    is_once = cuts.keys().isdisjoint(tiling.reductions) and all(tiling.result_loops(each.index) for each in op.results)
    root = tile_in_shares(tiling, Shares(cuts, is_normalized=False)) if forall else tile(op, sizes, interchange)
    slices, producers = _Slices(root.parts), []
    while slices.pending:
        slice = slices.pending.popleft()
        if not isinstance(slice, tensor.ExtractSlice) or slice.parent is None:
            continue
        carried = carried_into(slice.source)
        producer = (carried.init if carried else slice.source).op
        if (through_reshapes and slices.raised(slice)) or producer is None or not where(producer):
            continue
        with suppress(Declined):
            tiled = _fuse_producer(slice, lambda each: (is_once and each.loops == root.loops) or _is_partition(each))
            producers.append(tiled.op)
            slices.pending += [each.op for each in tiled.parts]
    return Fusion(root.op, root.loops, producers)


def _uses_inside(producer: Op, container: Op) -> list[tuple[Op, Value]]:
    """Each op inside that uses a result, the latest first, and then those that use one as a loop's first value."""
    uses = [(user, each) for each in producer.results for user in reversed(each.users) if container.contains(user)]
    if isinstance(container, scf.For | scf.Forall):
        for init, arg in zip(container.inits, container.iter_args, strict=True):
            slices = [each for each in reversed(arg.users) if isinstance(each, tensor.ExtractSlice)]
            uses += [(each, arg) for each in slices if init.op is producer]
    return uses


def is_used_in(producer: Op, container: Op) -> bool:
    return bool(_uses_inside(producer, container))


def _own_part(slice: tensor.ExtractSlice, result: Value, loop: Op) -> Value | None:
    """The loop's shared tensor, if it starts as the producer's destination and the slice is this trip's part of it."""
    if isinstance(loop, scf.Forall) and isinstance(result.op, DestinationStyle):
        for at, init in enumerate(loop.inits):
            insertion = Carried([loop], [at]).insertion if init is result.op.init_operands[result.index] else None
            if insertion and same_place(insertion.slice, slice.slice):
                return loop.iter_args[at]
    return None


def _fuse_slice_in(slice: tensor.ExtractSlice, result: Value, loop: Op) -> Op:
    """Where the tiles add up to the whole, later users take it from the loop, so that nothing is computed twice."""
    producer, place, dominance = result.op, slice.slice, Dominance()
    later = {
        user
        for user in result.users
        if user is not loop and dominance.dominates(loop, user) and not loop.contains(user)
    }
    is_whole = (
        later
        and isinstance(loop, scf.For | scf.Forall)
        and slice.parent_op is loop
        and partitions([loop], place, result)
    )
    tiled = _fuse_tile(slice, result, _own_part(slice, result, loop))
    if is_whole and isinstance(producer, DestinationStyle) and isinstance(loop, scf.For | scf.Forall):
        part = build.cast(
            Rewriter().at(loop.body.block.terminator),
            tiled.values[result.index],
            tensor.slice_type(result.type.expect(TensorType), place),
        )
        whole = put(carry([loop], producer.init_operands[result.index]), part, place)
        result.replace_uses(whole, later.__contains__)
    return tiled.op


@transformation
def fuse_into(producer: Op, container: Op) -> list[Op]:
    """Computes inside a loop the slices of the producer that it takes, and all of it for any other use there."""
    require(producer, is_used_in(producer, container), "has no use inside the op that it is to be fused into")
    require(producer, is_effect_free(producer) and not producer.depends_on_parent(), "has side effects")
    fused, tried = list[Op](), set[Op]()
    while uses := [each for each in _uses_inside(producer, container) if each[0] not in tried]:
        user, value = max(uses, key=lambda use: isinstance(use[0], tensor.ExtractSlice))
        tried.add(user)
        if isinstance(user, tensor.ExtractSlice):
            try:
                carried = carried_into(value)
                fused.append(
                    _fuse_through(user, carried, _is_partition(carried)).op
                    if carried
                    else _fuse_slice_in(user, value, container)
                )
                continue
            except Declined:
                if value.op is None and not fused:
                    raise
        if value.op is producer:
            at = user.statement if isinstance(user, tensor.InsertSliceOp) else user
            at = at.parent_op if isinstance(at.parent_op, vector.Mask) else at
            fused.append(Rewriter().before(at).clone(producer))
            for old, new in zip(producer.results, fused[-1].results, strict=True):
                old.replace_uses(new, lambda each, user=user: each is user)  # type: ignore[misc]
    if is_dead(producer):
        Rewriter().erase(producer)
    return fused


@transformation
def fuse_consumer(op: Op, loop: Op) -> Op:
    """Does an op's work on each tile of a loop nest's result, as that is made. The nest moves down to the op."""
    tiling, used = tiling_of(op), [at for at, each in enumerate(op.operands) if each.op is loop]
    require(op, used and op.block is loop.parent, "does not use the loop's result, in the loop's block")
    carried = carried_out_of(op.operands[used[0]])
    insertion = carried and carried.insertion
    if carried is None or insertion is None or insertion.dropped_dims or not _is_partition(carried):
        raise Declined(op, "uses a result of which the loops are not known to write each tile once")
    is_same = len({(op.operands[at], tuple(tiling.operand_loops(at) or ())) for at in used}) == 1
    require(op, is_same, "uses the loop's results in more than one way")
    require(
        op, isinstance(op, DestinationStyle) and set(used).isdisjoint(op.init_positions()), "updates the loop's result"
    )
    demand = _Demand(tiling, tiling.operand_loops(used[0]), insertion.slice, op.operands[used[0]])
    kept = [tiling.result_loops(each.index) for each in op.results]
    require(op, all(each is not None for each in kept), "has a result that its tiles may not cover")
    earlier = [user.ancestor_in(op.block) for each in loop.results for user in each.users if user is not op]
    is_free = is_effect_free(loop) and not any(each and (each is op or each.is_before(op)) for each in earlier)
    require(op, is_free, "comes after another use of the loop, or the loop has side effects")

    b = Rewriter().at(op)
    b.move(loop)
    for at in used:
        op.set_operand(at, carried.init)
    outputs = [carry(carried.loops, each) for each in tiling.destinations(b)]
    part = demand.tile(b.before(carried.loops[-1].body.block.terminator))
    tiled = tiling.tiled(b, part, [each.inner for each in outputs])
    for at in used:
        old = tiled.op.operands[at]
        tiled.op.set_operand(at, build.cast(Rewriter().at(tiled.op), insertion.source, old.type))
        if old.op and old in tiled.parts and is_dead(old.op):
            b.erase(old.op)
    places = [tiling.result_slice(b, part, each.index) for each in op.results]
    b.replace(op, [*map(put, outputs, tiled.values, places)])
    return tiled.op
