"""Which values may be names for one buffer. Nothing is remembered, so a pattern may ask while the IR changes."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from pyopt.ir import BaseMemRefType, Branch, Effect, FunctionLike, Op, RegionBranch, Value, ViewLike, index

# A search that takes more steps gives the safe answer, so that the time stays linear.
LONGEST_SEARCH = 64


def buffers(values: Iterable[Value]) -> list[Value]:
    return [value for value in values if isinstance(value.type, BaseMemRefType)]


def is_allocation(buffer: Value) -> bool:
    """Whether the op that defines it makes a new buffer each time it runs."""
    return buffer.op is not None and Effect("allocate", buffer) in (buffer.op.effects() or ())


def _sources(buffer: Value) -> list[Value] | None:
    """The values of which it may be a view, one step back; None if they are unknown."""
    op, block = buffer.op, buffer.block
    if op is None and not block.is_entry:
        edges = [(user, at) for user in block.users for at, target in enumerate(user.successors) if target is block]
        passed = [user.successor_operands(at)[buffer.index] for user, at in edges if isinstance(user, Branch)]
        return passed if len(passed) == len(edges) else None
    owner = op or block.parent_op
    if isinstance(owner, RegionBranch):
        return [edge.operands[edge.inputs.index(buffer)] for edge in owner.edges() if buffer in edge.inputs] or None
    if op is None:
        return [] if isinstance(owner, FunctionLike) else None
    if isinstance(op, ViewLike):
        return [op.view_source]
    if op.is_pure and op.operands:
        return buffers(op.operands) or None
    return [] if op.is_pure or is_allocation(buffer) else None


def origins(buffer: Value) -> set[Value] | None:
    """The allocations, globals and arguments of the function in which a buffer may lie; None if it may be anywhere."""
    found, seen, pending = set(), {buffer}, [buffer]
    while pending:
        sources = _sources(value := pending.pop())
        if sources is None or len(seen) > LONGEST_SEARCH:
            return None
        if not sources:
            found.add(value)
        pending += set(sources) - seen
        seen.update(sources)
    return found


def may_alias(left: Value, right: Value) -> bool:
    """Whether two buffers may overlap. Arguments and globals may overlap each other, but no new allocation."""
    ones, others = origins(left), origins(right)
    if ones is None or others is None or ones & others:
        return True
    return not all(map(is_allocation, ones)) and not all(map(is_allocation, others))


def users_of(buffer: Value, borrows: Callable[[Op, Value], bool] = lambda *_: False) -> list[Op] | None:
    """The ops that use a buffer or a view of it; None if one passes it on or stores it, so that there may be more.

    `borrows` tells of an op that does not say what it does with an operand whether it keeps no name for it.
    """
    names = [buffer]
    for name in names:
        for user in name.users:
            if user.is_terminator or isinstance(user, RegionBranch) or len(names) > LONGEST_SEARCH:
                return None
            if user.is_pure or isinstance(user, ViewLike):
                if not all(isinstance(type, BaseMemRefType) or type is index for type in user.result_types):
                    return None
                names += [view for view in buffers(user.results) if view not in names]
            elif not any(effect.value is name for effect in user.effects() or ()) and not borrows(user, name):
                return None
    return [user for name in names for user in name.users]
