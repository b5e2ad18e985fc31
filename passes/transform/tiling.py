"""What the steps do that tile, fuse and split."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pyopt.dialects import arith, build, linalg, transform, vector
from pyopt.ir import Block, Builder, IntegerAttr, IntegerType, Mixed, Op, Value, constant_int, i64
from pyopt.passes.linalg.loop_nests import LoopNests
from pyopt.passes.structured import fusion, reduction_tiling, splitting, tiling
from pyopt.passes.transform.clean_ups import provide_pattern_sets
from pyopt.passes.transform.interpreter import Interpreter, Outcome, Silenceable, applies, applies_to_each, joined
from pyopt.passes.transform.state import Entry
from pyopt.rewrite import Rewriter, pattern
from pyopt.rewrite.changes import require

provide_pattern_sets("linalg", {"tiling_canonicalization": [pattern]})


def _with_sizes(
    op: transform.Consuming, run: Interpreter, handles: Sequence[Value], static: Sequence[int]
) -> list[tuple[Op, list[Mixed]]]:
    targets = run[op.target]
    return [(target, run.sizes(op, handles, static, at, len(targets))) for at, target in enumerate(targets)]


def _spread(loops: Sequence[Op], count: int) -> list[Op | None]:
    """A dynamic size that turns out to be 0 has no loop."""
    return [*loops, *[None] * (count - len(loops))]


@applies(transform.TileUsingFor)
def tile_using_for(op: transform.TileUsingFor, run: Interpreter) -> Outcome:
    outcomes = []
    for target, sizes in _with_sizes(op, run, op.dynamic_sizes, op.static_sizes):
        scaling = Block()
        b = Builder(target.loc).at_end(scaling)
        for at in [at for at, is_scalable in enumerate(op.scalable_sizes) if is_scalable]:
            sizes[at] = b(arith.MulI(build.index_value(b, sizes[at]), b(vector.Vscale())))
        try:
            tiled = tiling.tile(target, sizes, op.interchange)
            # They join the payload only now, so that a refusal leaves nothing behind.
            for each in scaling.ops:
                Rewriter().before(tiled.loops[0]).move(each)
        finally:
            scaling.erase()
        outcomes.append([tiled.op, *_spread(tiled.loops, len(op.loops))])
    return joined(op, outcomes)


@applies(transform.TileUsingForall)
def tile_using_forall(op: transform.TileUsingForall, run: Interpreter) -> Outcome:
    by_count = bool(op.static_num_threads or op.packed_num_threads)
    packed = op.packed_num_threads or op.packed_tile_sizes
    if packed is not None:
        sizes = run.numbers(op, packed)
    else:
        sizes = run.sizes(
            op, *((op.num_threads, op.static_num_threads) if by_count else (op.tile_sizes, op.static_tile_sizes))
        )
    made = [tiling.tile_to_forall(target, sizes, by_count, op.mapping) for target in run[op.target]]
    return joined(op, [[each.op, each.loops] for each in made])


@applies_to_each(transform.Fuse, Op)
def fuse(op: transform.Fuse, target: Op, run: Interpreter) -> Outcome:
    order = [constant_int(each) for each in run.sizes(op, op.interchange, op.static_interchange)]
    if None in order:
        raise Silenceable(op, "expects a static interchange")
    sizes = run.sizes(op, op.tile_sizes, op.static_tile_sizes)
    fused = fusion.tile_and_fuse(target, sizes, [each or 0 for each in order], op.use_forall, op.apply_cleanup)
    return [fused.op, *_spread(fused.loops, len(op.loops))]


@applies(transform.FuseIntoContainingOp)
def fuse_into_containing_op(op: transform.FuseIntoContainingOp, run: Interpreter) -> Outcome:
    pending, fused = dict.fromkeys(run[op.producer]), list[Op]()
    container = run.only(op, op.container, Op)
    while pending:
        # A producer may be used in the loop only once another has been fused.
        ready = next((each for each in pending if fusion.is_used_in(each, container)), None)
        if ready is None:
            raise Silenceable(op, "could not find next producer to fuse into container", next(iter(pending)))
        del pending[ready]
        fused += fusion.fuse_into(ready, container)
    return [fused, container]


def _reduction_outcome(tiled: reduction_tiling.ReductionTiling) -> Outcome:
    return [*tiled.fills, tiled.op, *tiled.merges, tiled.loops[0]]


@applies_to_each(transform.TileReductionUsingFor, linalg.Structured)
def tile_reduction_using_for(
    op: transform.TileReductionUsingFor, target: linalg.Structured, run: Interpreter
) -> Outcome:
    return _reduction_outcome(reduction_tiling.tile_reduction(target, op.tile_sizes, op.reduction_dims))


@applies_to_each(transform.TileReductionUsingForall, linalg.Structured)
def tile_reduction_using_forall(
    op: transform.TileReductionUsingForall, target: linalg.Structured, run: Interpreter
) -> Outcome:
    sizes, by_count = op.num_threads or op.tile_sizes, bool(op.num_threads)
    return _reduction_outcome(
        reduction_tiling.tile_reduction_to_forall(target, sizes, by_count, op.reduction_dims, op.mapping)
    )


@applies_to_each(transform.Interchange, linalg.Generic)
def interchange(op: transform.Interchange, target: linalg.Generic, run: Interpreter) -> Outcome:
    return [tiling.interchange(target, op.permutation) if op.permutation else target]


@applies_to_each(transform.Scalarize, linalg.Structured)
def scalarize(op: transform.Scalarize, target: linalg.Structured, run: Interpreter) -> Outcome:
    return [tiling.tile(target, [int(size is None) for size in target.loop_ranges]).op]


@applies_to_each(transform.ConvertToLoops, linalg.Structured)
def convert_to_loops(op: transform.ConvertToLoops, target: linalg.Structured, run: Interpreter) -> Outcome:
    require(target, target.is_on_buffers, "is not on buffers")
    return [LoopNests().lower(target)]


@applies(transform.Split)
def split(op: transform.Split, run: Interpreter) -> Outcome:
    if op.multiway:
        parts = [run.only(op, op.target, Op)]
        for size in run.numbers(op, op.dynamic_size) if op.dynamic_size else [op.static_size]:
            parts[-1:] = splitting.split(parts[-1], op.dimension, size)
        return [parts]
    targets = _with_sizes(op, run, [op.dynamic_size] if op.dynamic_size else [], [op.static_size])
    pairs = [splitting.split(target, op.dimension, size) for target, (size,) in targets]
    return [[pair[0] for pair in pairs] + [each for pair in pairs for each in pair[1:]]]


def _entries(handle: Value, target: Op, numbers: Sequence[Mixed]) -> Iterator[Entry]:
    """Numbers as parameters, or as the ops that compute them, as the handle's type asks."""
    for number in numbers:
        if isinstance(handle.type, transform.ParameterType):
            assert isinstance(number, int)
            yield IntegerAttr(
                number, handle.type.integer.expect(IntegerType) if isinstance(handle.type, transform.ParamType) else i64
            )
        else:
            value = build.index_value(Rewriter().at(target), number)
            yield value.op or value


def _trips(op: transform.MultiTileSizes | transform.ContinuousTileSizes, target: linalg.Structured) -> Mixed:
    is_static = None not in target.loop_ranges[op.dimension : op.dimension + 1]
    if not is_static and isinstance(op.results[0].type, transform.ParameterType):
        raise Silenceable(op, "cannot compute parametric tile sizes for dynamically shaped payload op", target)
    return splitting.trip_count(target, op.dimension)


@applies_to_each(transform.MultiTileSizes, linalg.Structured)
def multitile_sizes(op: transform.MultiTileSizes, target: linalg.Structured, run: Interpreter) -> Outcome:
    sizes = splitting.two_tile_sizes(target, _trips(op, target), op.target_size, op.divisor)
    return [*_entries(op.low, target, sizes)]


@applies_to_each(transform.ContinuousTileSizes, linalg.Structured)
def continuous_tile_sizes(op: transform.ContinuousTileSizes, target: linalg.Structured, run: Interpreter) -> Outcome:
    pairs = splitting.halving_tile_sizes(target, _trips(op, target), op.target_size)
    return [[*_entries(op.tile_sizes, target, [pair[at] for pair in pairs])] for at in (0, 1)]
