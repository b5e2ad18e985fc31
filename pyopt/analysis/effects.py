"""What an op may do to a buffer under any of its names: by itself, in its regions and through calls."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import get_args

from pyopt.algebra.meanings import meaning_of
from pyopt.analysis.aliases import LONGEST_SEARCH, is_allocation, may_alias, origins, users_of
from pyopt.ir import (
    CallLike,
    Effect,
    FunctionLike,
    Loop,
    Op,
    RecursiveEffects,
    RegionBranch,
    SymbolTables,
    Value,
    constant_int,
    is_effect_free,
)
from pyopt.ir.effects import EffectKind
from pyopt.ir.interfaces.functions import callees_first

CHANGES: frozenset[EffectKind] = frozenset(["write", "free"])
ACCESSES: frozenset[EffectKind] = CHANGES | {"read"}
_ANYTHING: frozenset[EffectKind] = frozenset(get_args(EffectKind))


def effect_kinds(op: Op) -> frozenset[EffectKind]:
    """What it may do, to whichever buffer. An op that says nothing may do anything."""
    if op.spec.has_fixed_effects and type(op).effects is Op.effects:  # most ops on buffers
        return op.spec.certain_effects
    effects = op.effects()
    return _ANYTHING if effects is None else frozenset([effect.kind for effect in effects])


def is_speculatable(op: Op) -> bool:
    """Whether it may run at any time at which its operands exist, also where it would not have run."""
    return op.can_speculate() and is_effect_free(op) and not op.depends_on_parent() and not _may_branch_on_poison(op)


def _may_branch_on_poison(op: Op) -> bool:
    values: list[Value] = []
    for branch in op.find(RegionBranch) if op.regions else ():
        values += branch.operands[: len(branch.operands) - len(branch.loop_inits if isinstance(branch, Loop) else ())]
    return may_be_poison(*values)


def may_be_poison(*given: Value) -> bool:
    """Constants, counters and a function's arguments are not poison, nor is what is safely computed from them."""
    values = [*given]
    for value in values:
        owner = value.block.parent_op
        if value.op is None:
            is_safe = value in owner.induction_variables if isinstance(owner, Loop) else isinstance(owner, FunctionLike)
        elif (meaning := meaning_of(value.op)) is None:
            is_safe = constant_int(value) is not None
        else:
            is_safe = not meaning.guards
            values += value.op.operands
        if not is_safe or len(values) > LONGEST_SEARCH:
            return True
    return False


class Calls:
    """Sees into the functions that are called. Each is summed up once, so it must not gain effects afterwards."""

    def __init__(self) -> None:
        self._symbols = SymbolTables()
        self._seen: set[FunctionLike] = set()
        self._summaries: dict[Op, Sequence[Effect] | None] = {}
        self._is_borrowed = cache(lambda parameter: users_of(parameter) is not None)

    def effects(self, op: Op) -> Sequence[Effect] | None:
        """As `op.effects()`, where a call does to its arguments and to globals what its callee does."""
        if isinstance(op, RecursiveEffects) and type(op).effects is RecursiveEffects.effects:
            return op.gather_effects(self.effects)
        if not isinstance(op, CallLike) or not isinstance(op.called, str):
            return op.effects()
        if (callee := self._callee(op)) is None:
            return None
        for function in callees_first([callee], self._symbols, self._seen):
            self._summaries[function] = None if function.is_declaration else self._summary(function)
        # A function that is being summed up has none yet, so a recursion may do anything.
        summary = self._summaries.get(callee)
        given: dict[Value | None, Value] = dict(zip(callee.body.args, op.call_arguments, strict=False))
        return None if summary is None else [Effect(kind, given.get(value, value)) for kind, value in summary]

    def borrows(self, op: Op, buffer: Value) -> bool:
        """Whether the op is a call, of a function that neither passes the buffer on nor stores it."""
        if not isinstance(op, CallLike) or (callee := self._callee(op)) is None:
            return False
        given = zip(callee.body.args, op.call_arguments, strict=False)
        return all(self._is_borrowed(parameter) for parameter, argument in given if argument is buffer)

    def _callee(self, call: CallLike) -> FunctionLike | None:
        callee = self._symbols.lookup(call, call.called) if isinstance(call.called, str) else None
        return callee if isinstance(callee, FunctionLike) and not callee.is_declaration else None

    def _summary(self, function: FunctionLike) -> list[Effect] | None:
        found: dict[Effect, None] = {}
        for op in function.child_ops:
            effects = self.effects(op)
            if effects is None:
                return None
            for effect in effects:
                if effect.value is None or not effect.is_on_memory:
                    found[effect] = None
                elif effect.kind == "allocate" or (places := origins(effect.value)) is None:
                    found[Effect(effect.kind)] = None
                else:
                    found.update({Effect(effect.kind, place): None for place in places if not is_allocation(place)})
        return [*found] if len(found) <= LONGEST_SEARCH else None


def may_affect(op: Op, kinds: Collection[EffectKind], buffer: Value, calls: Calls | None = None) -> bool:
    """Whether an op may have an effect of one of these kinds on a buffer. Without `calls`, any call may."""
    effects = calls.effects(op) if calls else op.effects()
    return effects is None or any(
        effect.kind in kinds and effect.is_on_memory and (effect.value is None or may_alias(effect.value, buffer))
        for effect in effects
    )


def ops_after(op: Op) -> Iterator[Op]:
    """Those that follow in its block, until `LONGEST_SEARCH` of them have not been pure."""
    following, steps = op.next, 0
    while following is not None and steps < LONGEST_SEARCH:
        yield following
        steps += not following.is_pure
        following = following.next


def is_undisturbed(
    buffer: Value, kinds: Collection[EffectKind], first: Op, until: Iterable[Op], calls: Calls | None = None
) -> bool:
    """Whether nothing has such an effect on the buffer from just after `first` until each of these ops has run."""
    pending = {op.ancestor_in(first.block) for op in until} - {first}
    for op in ops_after(first):
        if not pending or may_affect(op, kinds, buffer, calls):
            break
        pending.discard(op)
    return not pending
