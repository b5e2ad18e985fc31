"""What the steps do that transform loops."""

from __future__ import annotations

from pyopt.dialects import affine, scf, transform
from pyopt.ir import Loop, Op, SymbolTables, Value
from pyopt.passes.loops import forms, hoisting, peeling, unrolling
from pyopt.passes.loops.bounds import Bounds, simplify_extremum
from pyopt.passes.loops.coalescing import coalesce
from pyopt.passes.loops.pipelining import pipeline
from pyopt.passes.loops.scf_for_loop_canonicalization import loop_patterns
from pyopt.passes.loops.siblings import fuse_sibling
from pyopt.passes.transform.clean_ups import provide_pattern_sets, require_outside
from pyopt.passes.transform.interpreter import Interpreter, Outcome, Silenceable, applies, applies_to_each, joined
from pyopt.rewrite import Rewriter

provide_pattern_sets("scf", {"for_loop_canonicalization": [loop_patterns]})


@applies_to_each(transform.LoopUnroll, Op)
def unroll(op: transform.LoopUnroll, target: Op, run: Interpreter) -> None:
    unrolling.unroll(target, op.factor)


@applies_to_each(transform.LoopUnrollAndJam, Op)
def unroll_and_jam(op: transform.LoopUnrollAndJam, target: Op, run: Interpreter) -> None:
    unrolling.unroll_and_jam(target, op.factor)


@applies_to_each(transform.PromoteIfOneIteration, Loop)
def promote_if_one_iteration(op: transform.PromoteIfOneIteration, target: Loop, run: Interpreter) -> None:
    if not isinstance(target, scf.While | affine.Parallel):
        unrolling.promote_if_one_iteration(target)


@applies_to_each(transform.LoopPeel, scf.For)
def peel(op: transform.LoopPeel, target: scf.For, run: Interpreter) -> Outcome:
    if op.peel_front:
        return peeling.peel_front(target)[::-1]
    if peeling.has_whole_steps(target) and not op.fail_if_already_divisible:
        return [target, None]
    return peeling.peel(target)


@applies_to_each(transform.LoopPipeline, scf.For)
def pipeline_each(op: transform.LoopPipeline, target: scf.For, run: Interpreter) -> Outcome:
    return [pipeline(target, op.iteration_interval, op.read_latency)]


@applies_to_each(transform.LoopCoalesce, Op)
def coalesce_each(op: transform.LoopCoalesce, target: Op, run: Interpreter) -> Outcome:
    return [coalesce(target)]


@applies(transform.LoopOutline)
def outline(op: transform.LoopOutline, run: Interpreter) -> Outcome:
    symbols = SymbolTables()
    return joined(op, [forms.outline(target, op.func_name, symbols) for target in run.ops(op, op.target, Op)])


@applies(transform.FuseSibling)
def fuse(op: transform.FuseSibling, run: Interpreter) -> Outcome:
    return [fuse_sibling(run.only(op, op.target, Op), run.only(op, op.source, Op))]


def _require_results(op: Op, count: int) -> None:
    if len(op.results) != count:
        raise Silenceable(op, f"op expects {count} results, one for each new loop, but has {len(op.results)}")


@applies(transform.ForallToFor)
def forall_to_for(op: transform.ForallToFor, run: Interpreter) -> Outcome:
    target = run.only(op, op.target, scf.Forall)
    _require_results(op, target.rank)
    return forms.forall_to_for(target)


@applies(transform.ForallToParallel)
def forall_to_parallel(op: transform.ForallToParallel, run: Interpreter) -> Outcome:
    _require_results(op, 1)
    return [forms.forall_to_parallel(run.only(op, op.target, scf.Forall))]


@applies(transform.ParallelToFors)
def parallel_to_for(op: transform.ParallelToFors, run: Interpreter) -> Outcome:
    _require_results(op, 1)
    return forms.parallel_to_for(run.only(op, op.target, scf.Parallel))[:1]


@applies_to_each(transform.TakeAssumedBranch, scf.If)
def take_assumed_branch(op: transform.TakeAssumedBranch, target: scf.If, run: Interpreter) -> None:
    forms.take_assumed_branch(target, op.take_else_branch)


@applies_to_each(transform.HoistSubsets, Loop)
def hoist_subsets(op: transform.HoistSubsets, target: Loop, run: Interpreter) -> None:
    hoisting.hoist_subsets([target])


@applies_to_each(transform.HoistVectorTransfers, Op)
def hoist_transfers(op: transform.HoistVectorTransfers, target: Op, run: Interpreter) -> Outcome:
    require_outside(op, target)
    return [hoisting.hoist_redundant_vector_transfers(target, op.verify_non_zero_trip)]


@applies_to_each(transform.HoistVectorBroadcasts, Op)
def hoist_broadcasts(op: transform.HoistVectorBroadcasts, target: Op, run: Interpreter) -> Outcome:
    require_outside(op, target)
    return [hoisting.hoist_redundant_vector_broadcasts(target)]


@applies_to_each(transform.SimplifyExtrema, affine.ExtremumOp)
def simplify_extrema(op: transform.SimplifyExtrema, target: affine.ExtremumOp, run: Interpreter) -> None:
    simplify_extremum(target, Rewriter())


@applies(transform.SimplifyBoundedExtrema)
def simplify_bounded_extrema(op: transform.SimplifyBoundedExtrema, run: Interpreter) -> None:
    rows = zip(op.bounded_values, op.lower_bounds, op.upper_bounds, strict=True)
    known = [(value, low, high) for handle, low, high in rows for value in run.numbers(op, handle)]
    for target in run.ops(op, op.target, affine.ExtremumOp):
        bounds = Bounds()
        for value, low, high in known:
            if isinstance(value, Value):
                bounds.assume(value, [low], [high])
        simplify_extremum(target, Rewriter(), bounds)
