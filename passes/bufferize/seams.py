"""Copies where tensors meet memrefs, if one side could notice that it shares a buffer with the other."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Set

from pyopt.analysis import ACCESSES, CHANGES, LONGEST_SEARCH, is_allocation, may_affect, may_alias, origins, users_of
from pyopt.analysis.aliases import buffers
from pyopt.dialects import memref
from pyopt.dialects.bufferization import MaterializeInDestination, ToBuffer, ToTensor
from pyopt.ir import AllocationScope, Block, FunctionLike, Op, RecursiveEffects, Value
from pyopt.ir.effects import EffectKind
from pyopt.passes.bufferize.alias_sets import Reason
from pyopt.passes.bufferize.analysis import Analysis

_USES = ACCESSES - {"free"}


class Seams:
    """Judged once every operand has been decided."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis, self._flow, self._timeline = analysis, analysis.flow, analysis.flow.timeline
        scope, context = self._timeline.scope, self._flow.context
        returns = scope.returns if isinstance(scope, FunctionLike) and context.model(scope) else []
        self._returned = {analysis.set_of(each.operands[at]): each for each in returns for at in context.uses(each)}
        self._views = [op for op in self._timeline.left if isinstance(op, ToTensor)]
        self._restricted = {view.buffer for view in self._views if view.restrict}
        # When a tensor is put in a buffer, for each block.
        self._overwrites: dict[tuple[Value, Block], list[int]] = defaultdict(list)
        for op in self._timeline.left:
            if isinstance(op, MaterializeInDestination):
                self._overwrites[op.dest, op.block].append(self._timeline.start[op])
        # The ops that may use memory by themselves, in order, and those of them that may change it.
        kinds = {op: self._kinds(op) for op in self._timeline.start if isinstance(op, Op) and not op.is_pure}
        self._users = {wanted: [op for op in kinds if kinds[op] & wanted] for wanted in (_USES, CHANGES)}

    def _kinds(self, op: Op) -> Set[EffectKind]:
        if isinstance(op, ToTensor) and self._analysis.set_of(op.result).writes:
            return _USES
        effects = op.own_effects() if isinstance(op, RecursiveEffects) else self._flow.context.calls.effects(op)
        return ACCESSES if effects is None else {effect.kind for effect in effects if effect.is_on_memory}

    def separate(self) -> None:
        analysis, flow = self._analysis, self._flow
        # Other functions, and other trips of a loop, write into these without knowing of any memref.
        scope = flow.timeline.scope
        kept = scope.regions[0].args if flow.context.model(scope) is None else ()
        passed = [value for value in flow.timeline.tensors if value.op is None and value not in kept]
        passed += [each.terminator.operands[each.at] for carried in flow.carried.values() for each in carried]
        shared = {*self._returned, *map(analysis.set_of, passed)}
        for access, use in flow.uses.items():
            users = (users_of(each, flow.context.calls.borrows) for each in access.op.results)
            if use.escapes and analysis.set_of(access.value) in shared and None in users:
                analysis.copied[access] = Reason("{0} makes a memref that may outlive the tensor", (access.op,))
        sharing = Counter(analysis.set_of(view.result) for view in self._views)
        # One whose users all stay on tensors stays too, and is itself the copy.
        for view in [each for each in self._views if any(map(flow.context.model, each.result.users))]:
            if sharing[analysis.set_of(view.result)] > LONGEST_SEARCH:
                analysis.snapshots[view.result] = Reason("too many others may be chosen in its place")
            elif reason := self._outlives(view) or self._changes(view) or self._shows(view):
                analysis.snapshots[view.result] = reason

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
        if is_own and not any(may_alias(each, view.buffer) for each in buffers(end.operands)):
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
        ends = self._overwrites[view.buffer, view.block]
        at = bisect_right(ends, start[writes[0]])
        end = ends[at] if at < len(ends) else self._timeline.now
        if not ends and any(isinstance(op, MaterializeInDestination) for op in writes):
            return None
        is_once = view.parent_op is self._timeline.scope and view.block.is_entry
        is_new = view.buffer.block is view.block and is_allocation(view.buffer)
        user = self._first_user(view, _USES, start[view] + 1, end - 1)
        if user is None and end == self._timeline.now and (ends or not (is_once or is_new)):
            user = view
        return Reason("{0} would write to a buffer that {1} uses", (writes[0], user)) if user else None

    def _first_user(self, view: ToTensor, kinds: frozenset[EffectKind], first: int, last: int) -> Op | None:
        users, time = self._users[kinds], self._timeline.start.__getitem__
        low, high = bisect_left(users, first, key=time), bisect_right(users, last, key=time)
        if high - low > LONGEST_SEARCH:
            return users[low]
        return next((op for op in users[low:high] if self._disturbs(op, view, kinds)), None)

    def _disturbs(self, op: Op, view: ToTensor, kinds: frozenset[EffectKind]) -> bool:
        if isinstance(op, ToTensor | MaterializeInDestination):
            other = op.operands[-1]
            if op is view or (other is view.buffer and self._analysis.equivalent.get(op.operands[0]) is view.result):
                return False
            if view.restrict and other in self._restricted and _are_other_arguments(view.buffer, other):
                return False
            if isinstance(op, ToTensor) and self._analysis.set_of(op.result).writes:
                return may_alias(other, view.buffer)
        return may_affect(op, kinds, view.buffer, self._flow.context.calls)


def _are_other_arguments(left: Value, right: Value) -> bool:
    """Whether they can overlap only if a caller makes them, which `restrict` promises that none does."""
    ones, others = origins(left), origins(right)
    return (
        ones is not None
        and others is not None
        and not ones & others
        and any(all(each.op is None for each in places) for places in (ones, others))
    )
