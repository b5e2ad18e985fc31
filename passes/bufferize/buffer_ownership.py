"""Which value must free each allocation, at each place.

At any time an allocation has exactly one owner. An owner lives to the end of its scope: its block, or where there
are branches, the blocks that its block dominates, or just those that still need it. There it hands the allocation to
a value that is passed on, if one shares it, and otherwise frees it. A value in an inner scope borrows from the outer
ones and frees nothing.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from enum import Enum
from itertools import chain
from typing import NamedTuple

from pyopt.ir import Block, Branch, FunctionLike, Op, Region, Value
from pyopt.ir.dominance import DominatorTree
from pyopt.passes.bufferize.buffer_exits import MOST_SEPARATE_EXITS
from pyopt.passes.bufferize.buffer_flow import BufferFlow, Channel, Handover

# Tracing every long life block by block would take quadratic time.
_LONGEST_TRACED_LIFE = 64


class Owns(Enum):
    NEVER = 0
    SOMETIMES = 1
    ALWAYS = 2


class Release(NamedTuple):
    """What becomes of an owner at a handover. Slots are given by position."""

    owner: Value
    # The slot that is surely the same allocation.
    heir: int | None
    # With no heir, the slots that may be; only their addresses can tell.
    candidates: list[int]


class _Scope(NamedTuple):
    """The owners that a block leaves to the blocks it dominates, and those that it was left."""

    owners: list[Value]
    outer: _Scope | None


class Ownership:
    def __init__(self, flow: BufferFlow) -> None:
        self.flow = flow
        # For each channel, whether its receivers own what they get.
        self.states: dict[Channel, Owns] = {}
        self._ending: dict[Handover, list[Value]] = defaultdict(list)
        self._moved: set[Value] = set()
        self._siblings = Counter(self._birth(value) for value in flow.time if flow.root(value) is value)
        self._exits: dict[Block, list[Handover]] = defaultdict(list)
        for handover in flow.handovers:
            if handover.enters_op:
                self._move_into(handover)
            else:
                self._exits[handover.block].append(handover)
        for region in flow.regions:
            self._close_scopes(region)
        # A state only ever changes to SOMETIMES, so this ends.
        while sum(map(self._update, flow.handovers)):
            pass

    def owns(self, root: Value) -> Owns:
        channel = self.flow.channel_of.get(root)
        if channel is None:
            return Owns.ALWAYS if root in self.flow.allocations else Owns.NEVER
        # Only a recursive call is asked about before its channel has a state.
        return self.states.setdefault(channel, Owns.ALWAYS)

    def releases(self, handover: Handover) -> Iterator[Release]:
        """One for each owner whose scope ends here."""
        flow = self.flow
        positions: dict[Value, int] = {}
        for at, (value, _) in enumerate(handover.slots):
            positions.setdefault(flow.root(value), at)
        borrowers: dict[Value, list[Value]] = defaultdict(list)
        for root in positions:
            if root in flow.borrowers and not (self._is_managed(root) and self.owns(root) is Owns.ALWAYS):
                borrowers[flow.alias_class(root)].append(root)
        for owner in self._ending[handover]:
            if self.owns(owner) is Owns.NEVER:
                continue
            is_shared = owner not in positions and (flow.loans[owner] or self._has_siblings(owner))
            sharers = borrowers[flow.alias_class(owner)] if is_shared else []
            candidates = [positions[root] for root in sharers if flow.time[root] >= flow.time[owner]]
            yield Release(owner, positions.get(owner), candidates)

    def _update(self, handover: Handover) -> bool:
        """Joins what the slots pass into their channels' states; returns whether one changed."""
        if not handover.slots:
            return False
        passed = [Owns.NEVER] * len(handover.slots)
        for owner, heir, candidates in self.releases(handover):
            if heir is not None:
                passed[heir] = self.owns(owner)
            for at in candidates:
                passed[at] = Owns.SOMETIMES
        changed = False
        for (_, channel), state in zip(handover.slots, passed, strict=True):
            if self.states.setdefault(channel, state) not in (state, Owns.SOMETIMES):
                self.states[channel], changed = Owns.SOMETIMES, True
        return changed

    # Scopes.

    def _birth(self, value: Value) -> tuple[int, Value]:
        return self.flow.time[value], self.flow.alias_class(value)

    def _has_siblings(self, root: Value) -> bool:
        """Whether another argument of its block, or result of its op, may be the same allocation."""
        return root in self.flow.borrowers and self._siblings[self._birth(root)] > 1

    def _is_managed(self, root: Value) -> bool:
        flow = self.flow
        can_own = root in flow.allocations or root in flow.channel_of
        return can_own and flow.root(root) is root and root not in flow.freed and root not in flow.escaped

    def _is_last_needed_by(self, root: Value, op: Op) -> bool:
        """Whether `op` is passed the allocation once, and nothing that shares it is used inside or after `op`."""
        if root.block is not op.block or self._has_siblings(root) or self.flow.loans[root] != [op]:
            return False
        outer = [user.ancestor_in(op.block) for user in self.flow.users[root] if user is not op]
        return all(user is not None and user.is_before(op) for user in outer)

    def _move_into(self, handover: Handover) -> None:
        """An op takes over what nothing else needs, so that a loop can free its first value like the later ones."""
        assert handover.op is not None
        for root in [self.flow.root(value) for value, _ in handover.slots]:
            if self._is_managed(root) and self._is_last_needed_by(root, handover.op):
                self._ending[handover].append(root)
                self._moved.add(root)

    def _short_life(self, root: Value) -> list[Handover] | None:
        """The exits at which a root dies, if they are few, it is used in few blocks and no borrower can outlive it."""
        flow, home = self.flow, root.block
        if self._has_siblings(root) or not all(isinstance(loan, Branch) for loan in flow.loans[root]):
            return None
        live: dict[Block, None] = {}
        pending = [_block_beside(home, user) for user in flow.users[root]]
        while pending and len(live) <= _LONGEST_TRACED_LIFE:
            block = pending.pop()
            if block is not home and block not in live:
                if len(block.users) > _LONGEST_TRACED_LIFE:
                    return None
                live[block] = None
                pending += block.predecessors
        if pending or any(len(self._exits[block]) > _LONGEST_TRACED_LIFE for block in (home, *live)):
            return None
        if any(loan is None or loan.block.parent is not home.parent for loan in flow.loans[root]):
            return None
        exits = [handover for block in (home, *live) for handover in self._exits[block]]
        lent = {flow.root(value) for handover in exits if handover.target in live for value, _ in handover.slots}
        deaths = [handover for handover in exits if handover.target not in live]
        # Living longer may take a comparison of addresses, which a view rules out.
        are_many = len(deaths) > MOST_SEPARATE_EXITS and flow.alias_class(root) not in flow.shifted
        return None if root in lent or are_many else deaths

    def _close_scopes(self, region: Region) -> None:
        tree = DominatorTree(region) if len(region.blocks) > 1 else None
        order = [block for block, entering in tree.tour if entering] if tree else region.blocks
        inherited: dict[Block | None, _Scope | None] = {}
        scopes: dict[Block, _Scope | None] = {}
        for block in order:
            lasting = []
            for owner in self.flow.defined_in[block]:
                if self._is_managed(owner) and owner not in self._moved:
                    deaths = self._short_life(owner) if block.successors else None
                    lasting += [owner] if deaths is None else []
                    for handover in deaths or ():
                        self._ending[handover].append(owner)
            scopes[block] = _Scope(lasting, inherited.get(block)) if lasting else inherited.get(block)
            inherited.update(dict.fromkeys(tree.children[block] if tree else (), scopes[block]))
        for handover in (handover for block in order for handover in self._exits[block]):
            scope = scopes[handover.block]
            while scope is not None and scope is not inherited.get(handover.target):
                self._ending[handover] += scope.owners
                scope = scope.outer
            if handover.target is None and isinstance(region.parent, FunctionLike):
                self._ending[handover] += self._returned_by_hand(handover)

    def _returned_by_hand(self, handover: Handover) -> list[Value]:
        """An allocation that the program frees by itself on other paths is the caller's where it is returned."""
        roots = dict.fromkeys(self.flow.root(value) for value, _ in handover.slots)
        return [root for root in roots if root in self.flow.allocations and root in self.flow.freed]


def _block_beside(block: Block, op: Op) -> Block:
    """The block of the same region as `block` that holds `op`, at any depth."""
    return next(each.block for each in chain([op], op.ancestors()) if each.block.parent is block.parent)
