"""`scf.parallel` and `scf.forall`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from operator import is_not

from pyopt.analysis.stack import may_repeat, stack_users
from pyopt.dialects import arith, tensor
from pyopt.dialects.scf import Forall, Parallel
from pyopt.dialects.scf.canonicalize.editing import keep_results, rebuilt, replace_if_used
from pyopt.dialects.scf.counting import trip_count
from pyopt.ir import DYNAMIC, Mixed, Op, Value, constant_int
from pyopt.rewrite import Rewriter, pattern


def _trip_counts(op: Parallel | Forall) -> list[int | None]:
    bounds: list[Sequence[Mixed]] = [op.lower, op.upper, op.steps]
    return [*map(trip_count, *bounds)]


def _substitute_lower_bound(op: Parallel | Forall, rewriter: Rewriter, dim: int) -> None:
    rewriter.replace_uses(op.induction_variables[dim], arith.index_value(rewriter, op.lower[dim]))


@pattern(Parallel)
def merge_nested(op: Parallel, rewriter: Rewriter) -> bool:
    """A loop that is just another loop, with independent bounds and no reductions, is one loop over both ranges."""
    body = op.body.block
    inner = body.first
    if not isinstance(inner, Parallel) or inner.next is not body.last or op.results or inner.results:
        return False
    if set(inner.operands) & set(body.args):
        return False
    op.lower, op.upper, op.steps = op.lower + inner.lower, op.upper + inner.upper, op.steps + inner.steps
    rewriter.at(inner).inline(inner.body.block, [body.add_arg(arg.type, arg.loc) for arg in inner.body.args])
    return rewriter.erase(inner)


def _inserts(op: Forall, at: int) -> list[Op]:
    return [each for each in op.in_parallel.ops if each.operands[1] is op.iter_args[at]]


@pattern(Forall)
def take_sizes_from_inits(op: Forall, rewriter: Rewriter) -> bool:
    """A shared output keeps its sizes: dim(result) -> dim(init)"""
    dims = [(user, result.index) for result in op.results for user in result.users if isinstance(user, tensor.Dim)]
    for dim, at in dims:
        rewriter.set_operand(dim, 0, op.inits[at])
    return bool(dims)


@pattern(Forall)
def share_tensor_before_cast(op: Forall, rewriter: Rewriter) -> bool:
    """A shared output that starts as cast(x) has x's more exact type."""
    casts = [init.defined_by(tensor.Cast) for init in op.inits]
    inits = [cast.source if cast and cast.only_forgets else init for cast, init in zip(casts, op.inits, strict=True)]
    if inits == op.inits:
        return False
    loop = rebuilt(rewriter, op, [init.type for init in inits])
    loop.inits = inits
    results = [*loop.results]
    for at, (arg, init) in enumerate(zip(loop.iter_args, inits, strict=True)):
        if arg.type is not init.type:
            inserts, vague, arg.type = _inserts(loop, at), arg.type, init.type
            results[at] = rewriter.before(op)(tensor.Cast(results[at], result=vague))
            inside = rewriter.at_start(loop.body.block).insert(tensor.Cast(arg, result=vague))
            rewriter.replace_uses(arg, inside.result, partial(is_not, inside))
            for insert in inserts:
                rewriter.set_operand(insert, 1, arg)
    return rewriter.replace(op, results)


@pattern(Forall)
def fold_constant_bounds(op: Forall, rewriter: Rewriter) -> bool:
    """Constant bounds and steps are written as numbers."""
    count = len(op.operands)
    for field in op.spec.mixed:
        entries = [(entry, constant_int(entry)) for entry in getattr(op, field.name)]
        if any(isinstance(entry, Value) and number not in (None, DYNAMIC) for entry, number in entries):
            setattr(op, field.name, [entry if number in (None, DYNAMIC) else number for entry, number in entries])
    return len(op.operands) < count and rewriter.modified(op)


@pattern(Forall)
def drop_needless_outputs(op: Forall, rewriter: Rewriter) -> bool:
    """A shared output that is never written, or whose result is unused, is only read: it is its init."""
    dropped = [at for at, result in enumerate(op.results) if not result.users or not _inserts(op, at)]
    if not dropped:
        return False
    for at in dropped:
        for insert in _inserts(op, at):
            rewriter.erase(insert)
        replace_if_used(rewriter, op.iter_args[at], op.inits[at])
        replace_if_used(rewriter, op.results[at], op.inits[at])
    kept = [at for at in range(len(op.results)) if at not in dropped]
    op.body.block.erase_args(op.rank + at for at in dropped)
    op.inits = [op.inits[at] for at in kept]
    keep_results(rewriter, op, kept)
    return True


def _run_once(op: Parallel | Forall, rewriter: Rewriter) -> bool:
    """Inlines a loop that has no dimensions left."""
    end, results = op.body.block.terminator, [*op.inits]
    if isinstance(op, Forall):
        targets = [(insert, insert.operands[1].index) for insert in op.in_parallel.ops]
        rewriter.inline(op.body.block, op.inits, keep_terminator=True)
        for insert, at in targets:
            operands = [insert.operands[0], results[at], *insert.operands[2:]]
            results[at] = rewriter(tensor.InsertSlice.create(operands, [results[at].type], insert.attrs.copy()))
    else:
        rewriter.inline(op.body.block, keep_terminator=True)
        for at, region in enumerate(end.regions):
            (results[at],) = rewriter.inline(region.block, [results[at], end.operands[at]])
    rewriter.erase(end)
    return rewriter.replace(op, results)


@pattern(Parallel, Forall)
def drop_trivial_dimensions(op: Parallel | Forall, rewriter: Rewriter) -> bool:
    """A dimension with no trips leaves the inits, and one with one trip is its lower bound."""
    if isinstance(op, Forall) and op.mapping and op.mapping.elements:
        return False
    counts = _trip_counts(op)
    if 0 in counts:
        return rewriter.replace(op, op.inits)
    single = [dim for dim, count in enumerate(counts) if count == 1]
    if counts and not single:
        return False
    # A parallel body that runs on threads gives its stack back, which the loop around it would not.
    if len(single) == len(counts) and stack_users(op.body) and may_repeat(op):
        return False
    for dim in single:
        _substitute_lower_bound(op, rewriter, dim)
    op.body.block.erase_args(single)
    for name in ("lower", "upper", "steps"):
        setattr(op, name, [entry for dim, entry in enumerate(getattr(op, name)) if dim not in single])
    return rewriter.modified(op) if op.steps else _run_once(op, rewriter)


@pattern(Forall)
def fold_constant_counter(op: Forall, rewriter: Rewriter) -> bool:
    """Where a mapping keeps a dimension with one trip, its counter is still the lower bound."""
    single = [dim for dim, count in enumerate(_trip_counts(op)) if count == 1 and op.induction_variables[dim].users]
    for dim in single:
        _substitute_lower_bound(op, rewriter, dim)
    return bool(single)
