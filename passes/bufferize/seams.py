"""Copies where tensors meet memrefs, if one side could notice that it shares a buffer with the other."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Collection

from pyopt.analysis import ACCESSES, CHANGES, LONGEST_SEARCH, is_allocation, may_affect, may_alias, origins, users_of
from pyopt.dialects import memref
from pyopt.dialects.bufferization import MaterializeInDestination, ToBuffer, ToTensor
from pyopt.ir import AllocationScope, BaseMemRefType, FunctionLike, Op, RecursiveEffects, Value
from pyopt.ir.effects import EffectKind
from pyopt.passes.bufferize.alias_sets import Reason
from pyopt.passes.bufferize.analysis import Analysis


class Seams:
    """Judged once every operand has been decided."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis, self._flow, self._timeline = analysis, analysis.flow, analysis.flow.timeline
        scope, context = self._timeline.scope, self._flow.context
        returns = scope.returns if isinstance(scope, FunctionLike) and context.model(scope) else []
        self._returned = {analysis.set_of(each.operands[at]): each for each in returns for at in context.uses(each)}
        # The ops that may use memory by themselves, in order.
        self._users = [op for op in self._timeline.start if isinstance(op, Op) and self._uses_memory(op)]

    def _uses_memory(self, op: Op) -> bool:
        effects = op.own_effects() if isinstance(op, RecursiveEffects) else self._flow.context.calls.effects(op)
        return effects is None or any(effect.is_on_memory and effect.kind in ACCESSES for effect in effects)

    def separate(self) -> None:
        analysis, flow = self._analysis, self._flow
        # Other functions, and other trips of a loop, write into these without knowing of any memref.
        scope = flow.timeline.scope
        kept = scope.regions[0].args if flow.context.model(scope) is None else ()
        passed = [value for value in flow.timeline.tensors if value.op is None and value not in kept]
        passed += [each.terminator.operands[each.at] for carried in flow.carried.values() for each in carried]
        shared = {*self._returned, *map(analysis.set_of, passed)}
        for access, use in flow.uses.items():
            if use.escapes and analysis.set_of(access.value) in shared and None in map(users_of, access.op.results):
                analysis.copied[access] = Reason("{0} makes a memref that may outlive the tensor", (access.op,))
        for op in flow.timeline.left:
            if isinstance(op, ToTensor) and (reason := self._outlives(op) or self._changes(op) or self._shows(op)):
                analysis.snapshots[op.result] = reason

    def _outlives(self, view: ToTensor) -> Reason | None:
        """Whether the tensor is still needed when its buffer is gone, or in a caller's hands."""
        members, places = self._analysis.set_of(view.result), origins(view.buffer)
        for alloca in (place.op for place in places or () if isinstance(place.op, memref.Alloca)):
            scope = alloca.enclosing(AllocationScope)
            if scope in self._timeline.end and any(each.last > self._timeline.end[scope] for each in members.claims):
                return Reason("its buffer is freed at the end of {0}", (scope,))
        end = self._returned.get(members)
        if end is None:
            return None
        is_own = places and all(
            is_allocation(each) and not isinstance(each.op, memref.Alloca | ToBuffer) for each in places
        )
        buffers = [each for each in end.operands if isinstance(each.type, BaseMemRefType)]
        if is_own and not any(may_alias(each, view.buffer) for each in buffers):
            return None
        return Reason("{0} hands it to a caller, who may write to the buffer", (end,))

    def _changes(self, view: ToTensor) -> Reason | None:
        """Whether the buffer may change while the tensor is yet to be read."""
        for claim in self._analysis.set_of(view.result).claims:
            if writer := self._first_user(view, CHANGES, claim.first, claim.last):
                return claim.overwritten_by(writer)
        return None

    def _shows(self, view: ToTensor) -> Reason | None:
        """Whether what is written into the tensor could be seen, before it is put in the buffer on purpose."""
        writes, start = [each.access.op for each in self._analysis.set_of(view.result).writes], self._timeline.start
        if not writes:
            return None
        ends = [start[op] for op in view.buffer.users if self._puts_back(op, view) and op.parent is view.parent]
        end = min((time for time in ends if time > start[writes[0]]), default=self._timeline.now)
        if not ends and any(isinstance(op, MaterializeInDestination) for op in writes):
            return None
        is_once = view.parent_op is self._timeline.scope and view.block.is_entry
        is_new = view.buffer.block is view.block and is_allocation(view.buffer)
        user = self._first_user(view, ("read", "write"), start[view] + 1, end - 1)
        if user is None and end == self._timeline.now and (ends or not (is_once or is_new)):
            user = view
        return Reason("{0} would write to a buffer that {1} uses", (writes[0], user)) if user else None

    def _puts_back(self, op: Op, view: ToTensor) -> bool:
        return isinstance(op, MaterializeInDestination) and op.dest is view.buffer

    def _first_user(self, view: ToTensor, kinds: Collection[EffectKind], first: int, last: int) -> Op | None:
        time = self._timeline.start.__getitem__
        low, high = bisect_left(self._users, first, key=time), bisect_right(self._users, last, key=time)
        for at in range(low, high):
            if at - low == LONGEST_SEARCH or self._disturbs(self._users[at], view, kinds):
                return self._users[at]
        return None

    def _disturbs(self, op: Op, view: ToTensor, kinds: Collection[EffectKind]) -> bool:
        if op is view or (self._puts_back(op, view) and self._analysis.equivalent[op.operands[0]] is view.result):
            return False
        if isinstance(op, ToTensor | MaterializeInDestination):
            other = op.operands[-1]
            if view.restrict and _is_restricted(other):
                # Their callers promise that such arguments are apart.
                ones, others = origins(view.buffer), origins(other)
                if ones is not None and others is not None and not ones & others:
                    return False
            if isinstance(op, ToTensor) and self._analysis.set_of(op.result).writes:
                return may_alias(other, view.buffer)
        return may_affect(op, kinds, view.buffer, self._flow.context.calls)


def _is_restricted(buffer: Value) -> bool:
    return any(isinstance(user, ToTensor) and user.restrict for user in buffer.users)
