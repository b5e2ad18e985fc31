"""`scf.for`."""

from __future__ import annotations

from pyopt.analysis import LONGEST_SEARCH
from pyopt.dialects import tensor
from pyopt.dialects.scf import For, If
from pyopt.dialects.scf.canonicalize.editing import is_empty, rebuilt, replace_with_block, yielded
from pyopt.dialects.scf.counting import trip_count
from pyopt.ir import DestinationStyle, Value
from pyopt.rewrite import Rewriter, pattern


@pattern(For)
def drop_trivial_loop(op: For, rewriter: Rewriter) -> bool:
    """A loop with no trips is its inits, and with one its body. One that only yields outside values is those."""
    trips = trip_count(op.lower, op.upper, op.step, op.lower.type if op.unsigned else None)
    if trips is None:
        return False
    if trips == 0:
        return rewriter.replace(op, op.inits)
    if trips == 1:
        return replace_with_block(rewriter, op, op.body.block, [op.lower, *op.inits])
    is_invariant = is_empty(op.body) and not set(op.yielded) & set(op.body.args)
    return is_invariant and rewriter.replace(op, [*op.yielded])


def _same_shaped_sources(value: Value) -> list[Value]:
    """Values of which, at run time, one has the shape of `value`; none if that is not known."""
    op = value.op
    if isinstance(op, tensor.Cast):
        return [op.source]
    if isinstance(op, DestinationStyle):
        return [op.init_operands[value.index]]
    if isinstance(op, If):
        return [yielded(region)[value.index] for region in op.regions]
    if isinstance(op, For):
        return [op.inits[value.index], op.yielded[value.index]]
    loop = None if op else value.block.parent_op
    if isinstance(loop, For):
        return [loop.inits[value.index - 1], loop.yielded[value.index - 1]]
    return []


def _keeps_shape(op: For, at: int, cast: tensor.Cast) -> bool:
    """Whether the tensor that each trip yields still has the sizes that the cast forgot."""
    pending, seen = [op.yielded[at]], {op.iter_args[at], op.inits[at]}
    while pending and len(seen) < LONGEST_SEARCH:
        value = pending.pop()
        if value not in seen and value.type is not cast.source.type:
            seen.add(value)
            sources = _same_shaped_sources(value)
            if not sources:
                return False
            pending += sources
    return not pending


@pattern(For)
def carry_tensor_before_cast(op: For, rewriter: Rewriter) -> bool:
    """A loop that starts from cast(x), and keeps the shape, carries x's more exact type."""
    for at, init in enumerate(op.inits):
        cast = init.defined_by(tensor.Cast)
        forgets = cast and cast.only_forgets and cast.source.type is not init.type
        if cast and forgets and op.results[at].has_one_use and _keeps_shape(op, at, cast):
            return _retype(op, rewriter, at, cast.source)
    return False


def _retype(op: For, rewriter: Rewriter, at: int, init: Value) -> bool:
    types, vague = op.result_types, op.results[at].type
    types[at] = init.type
    loop = rebuilt(rewriter, op, types)
    loop.set_operand(3 + at, init)
    results = [*loop.results]
    results[at] = rewriter(tensor.Cast(results[at], result=vague))
    body, arg = loop.body.block, loop.iter_args[at]
    arg.type = init.type
    inside = rewriter.at_start(body).insert(tensor.Cast(arg, result=vague))
    rewriter.replace_uses(arg, inside.result, lambda user: user is not inside)
    exact = rewriter.before(body.terminator)(tensor.Cast(loop.yielded[at], result=init.type))
    rewriter.set_operand(body.terminator, at, exact)
    return rewriter.replace(op, results)
