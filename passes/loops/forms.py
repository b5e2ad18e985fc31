"""Writes a loop or a conditional in another form."""

from __future__ import annotations

from pyopt.dialects import arith, build, func, scf, tensor
from pyopt.dialects.scf.counting import next_counter, trip_count
from pyopt.ir import Builder, FunctionLike, Loop, Op, Region, SymbolTable, SymbolTables, Value, index
from pyopt.ir.blocks import inputs_of
from pyopt.passes.loops.counted import body_of, is_below, keep_branch
from pyopt.passes.structured.carried import Carried
from pyopt.rewrite import Declined, Rewriter, transformation
from pyopt.rewrite.changes import require_kind


def runs_once(loop: scf.Forall | scf.Parallel) -> bool:
    return all(trip_count(*each) == 1 for each in zip(loop.lower, loop.upper, loop.steps, strict=True))


def _bound_values(b: Builder, loop: scf.Forall | scf.Parallel) -> list[list[Value]]:
    return [build.index_values(b, entries) for entries in (loop.lower, loop.upper, loop.steps)]


def _reads_own_part(loop: scf.Forall | scf.Parallel, position: int) -> bool:
    """Whether no trip could tell a shared output's first value from the one that earlier trips have updated."""
    return runs_once(loop) or (isinstance(loop, scf.Forall) and Carried([loop], [position]).insertion is not None)


def nested_fors(loop: scf.Forall | scf.Parallel) -> list[Op]:
    """What the trips reduce or write together is carried."""
    b, body = Rewriter().at(loop), body_of(loop)
    is_own = [_reads_own_part(loop, at) for at in range(len(loop.iter_args))]
    ranges = [build.Range(*each) for each in zip(*_bound_values(b, loop), strict=True)]
    with build.loop_nest(b, ranges, loop.inits) as nest:
        end, carried = body.terminator.detach(), [*nest.carried]
        positions = {argument: at for at, argument in enumerate(loop.iter_args)}
        writes = [(op, positions[op.operands[1]]) for op in end.child_ops] if isinstance(loop, scf.Forall) else []
        seen = [carried[at] if own else loop.inits[at] for at, own in enumerate(is_own)]
        b.inline(body, [*nest.counters, *seen])
        for op, at in writes:
            assert isinstance(op, tensor.ParallelInsertSlice)
            carried[at] = build.insert_slice(b, op.source, carried[at], op.slice)
        for at, value in enumerate(end.operands):
            (carried[at],) = b.inline(end.regions[at].block, [carried[at], value])
        end.erase()
        nest.carried = carried
    b.replace(loop, nest.results)
    return [*nest.loops]


@transformation
def forall_to_for(loop: Op) -> list[Op]:
    """Gives an `scf.for` for each dimension of an `scf.forall`, the outermost first."""
    return nested_fors(require_kind(loop, scf.Forall))


@transformation
def parallel_to_for(loop: Op) -> list[Op]:
    """Gives an `scf.for` for each dimension of an `scf.parallel`, the outermost first."""
    return nested_fors(require_kind(loop, scf.Parallel))


@transformation
def forall_to_parallel(loop: Op) -> scf.Parallel:
    forall = require_kind(loop, scf.Forall)
    if forall.results:
        raise Declined(loop, "has shared outputs; bufferize it first")
    if not forall.rank:
        raise Declined(loop, "has no dimension")
    b = Rewriter().at(loop)
    parallel = b.insert(scf.Parallel.over(*_bound_values(b, forall)))
    if forall.mapping:
        parallel.attrs["mapping"] = forall.mapping
    b.at_start(body_of(parallel)).inline(body_of(loop), parallel.induction_variables)
    b.erase(loop)
    return parallel


@transformation
def for_to_while(loop: Op) -> scf.While:
    """The counter becomes the first carried value."""
    counted, b = require_kind(loop, scf.For), Rewriter().at(loop)
    body = body_of(loop)
    before = Region.of(body.arg_types)
    counter = counted.induction_variable
    inner = Builder(loop.loc).at_end(before.block)
    inner.insert(scf.Condition(is_below(inner, counted, before.args[0], counted.upper), before.args))
    following = next_counter(inner.at_start(body), counter, counted.upper, counted.step, counted.unsigned)
    body.terminator.set_operands([following, *counted.yielded])
    new = b.insert(scf.While.create([counted.lower, *counted.inits], body.arg_types, {}, [before, counted.body.take()]))
    b.replace(loop, new.results[1:])
    return new


@transformation
def take_assumed_branch(op: Op, take_else: bool = False) -> None:
    """Replaces an `scf.if` with one of its branches. The caller vouches that the other is never taken."""
    keep_branch(op, require_kind(op, scf.If).regions[take_else])


@transformation
def outline(loop: Op, name: str, symbols: SymbolTables | None = None) -> tuple[func.Func, func.Call]:
    """Moves a loop into a new function, which takes the values that it uses. A name that is taken is numbered."""
    owner = loop.enclosing(FunctionLike)
    if not isinstance(loop, Loop) or owner is None or not isinstance(table := owner.parent_op, SymbolTable):
        raise Declined(loop, "is not a loop in a function")
    if any(op.depends_on_parent() for op in loop.walk()):
        raise Declined(loop, "holds an op that would mean something else in another function")
    used = inputs_of(loop)
    function = func.Func.define(name, [value.type for value in used], loop.result_types, loc=loop.loc)
    (symbols or SymbolTables()).insert(table, function, owner)
    b, arguments = Rewriter().at(loop), dict(zip(used, function.body.args, strict=True))
    with b.inside(function.body.block):
        for value in used:
            if isinstance(value.op, arith.Constant) and value.type is index:
                arguments[value] = b.clone(value.op).result
        b.insert(func.Return(b.clone(loop, {**arguments}).results))
    region = b.insert(scf.ExecuteRegion(outputs=loop.result_types, body=Region.of()))
    call = b.at_end(body_of(region)).insert(func.Call.to(function, used))
    b.insert(scf.Yield(call.results))
    b.replace(loop, region)
    return function, call
