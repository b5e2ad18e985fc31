"""What is true of a function's tensors whichever operands end up being copied."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from pyopt.dialects.bufferization.interface import Carried, Contents, Context, Subset, Use
from pyopt.ir import Op, Value
from pyopt.passes.bufferize.timeline import Access, Timeline

T = TypeVar("T")


def _agreed(candidates: Iterable[T]) -> T | None:
    first, *others = candidates
    return first if all(other is first for other in others) else None


class Flow:
    def __init__(self, timeline: Timeline, context: Context) -> None:
        self.timeline = timeline
        self.context = context
        self.uses: dict[Access, Use] = {
            Access(op, at): use for op in timeline.entered for at, use in context.uses(op).items()
        }
        # For a value, the operands that it may alias.
        self.sources: dict[Value, list[Access]] = {}
        for access, use in self.uses.items():
            for alias in use.aliases:
                self.sources.setdefault(alias, []).append(access)
        self.contents = {value: self._contents(value) for value in timeline.tensors}
        self.carried: dict[Op, list[Carried]] = {}
        self.subsets: dict[Op, Subset] = {}
        # The aliases of one operand share a buffer even if that is a copy.
        self.twins = [(alias, use.aliases[0]) for use in self.uses.values() for alias in use.aliases[1:]]
        self._carried_into: dict[Value | None, list[Carried]] = {}
        for op in timeline.left:
            self._ask(op)
        # The operands whose elements matter, to the op itself or through what it makes of them.
        self.reads = self._find_reads()
        self.shared = self._spread({value for value, contents in self.contents.items() if contents == "shared"})

        # The earliest value of which a value is all, in the same order, unless a copy comes between.
        self.root: dict[Value, Value] = {}
        # The nearest slice that it lies within, unless a copy comes between.
        self.home: dict[Value, Value | None] = {}
        # Since when its elements may have been as they are.
        self.written_at: dict[Value, int] = {}
        self.undefined: set[Value] = set()
        # Equal slices of one tensor are one view, which the first of them stands for.
        self._first_slices: dict[Hashable, Value] = {}
        for value in timeline.tensors:
            self._trace(value)

    def _contents(self, value: Value) -> Contents:
        owner = value.op or (value.block.parent_op if value.block.is_entry else None)
        if owner is None:
            branches = [*map(self.context.model, value.block.users)]
            if None in branches and any(branches):
                raise next(filter(None, branches)).op.error("passes a tensor to a block that an unknown op branches to")
            return "writable" if any(branches) else "read-only"
        model = self.context.model(owner)
        return model.contents(value) if model else "read-only"

    def _ask(self, op: Op) -> None:
        model = self.context.model(op)
        if model is None:
            return
        if subset := model.subset():
            self.subsets[op] = subset
        for carried in model.carried():
            self.carried.setdefault(op, []).append(carried)
            self._carried_into.setdefault(carried.result, []).append(carried)
        self.twins += model.twins()

    def _find_reads(self) -> set[Access]:
        feeders: dict[Value, list[Access]] = {}
        for access, use in self.uses.items():
            for fed in () if use.reads else use.feeds if use.writes else (*use.feeds, *use.aliases):
                feeders.setdefault(fed, []).append(access)
        pending = [access for access, use in self.uses.items() if use.reads]
        reads = set(pending)
        while pending:
            found = feeders.pop(pending.pop().value, ())
            reads.update(found)
            pending += found
        return reads

    def _spread(self, values: set[Value]) -> set[Value]:
        """The values, and all views of them."""
        pending = [*values]
        while pending:
            for access in map(Access._make, pending.pop().uses()):
                use = self.uses[access]
                found = [] if use.writes else [alias for alias in use.aliases if alias not in values]
                values.update(found)
                pending += found
        return values

    def _trace(self, value: Value) -> None:
        self.root[value], self.home[value], self.written_at[value] = value, None, self.timeline.birth(value)
        sources = self.sources.get(value, ())
        if self.contents[value] == "undefined":
            self.undefined.add(value)
        # A source that is not known yet comes along a back edge.
        known = [source.value for source in sources if source.value in self.root and source.value is not value]
        viewed = [source.value for source in sources if not self.uses[source].writes and source.value in self.root]
        self.written_at[value] = min([self.written_at[value], *map(self.written_at.__getitem__, viewed)])
        if not sources or len(known) < len(sources):
            return
        subset = self.subsets.get(value.op) if value.op else None
        self.home[value] = _agreed(map(self.home.__getitem__, known))
        if subset and subset.part is value:
            key = (known[0], value.type, *map(tuple, subset.slice.folded()))
            self.root[value] = self.home[value] = self._first_slices.setdefault(key, value)
        elif self.is_whole(value, self.root.get):
            self.root[value] = _agreed(map(self.root.__getitem__, known)) or value
        if self.undefined.issuperset(known) and not any(self.uses[each].writes or self._adds(each) for each in sources):
            self.undefined.add(value)

    def _adds(self, source: Access) -> bool:
        """Whether the op might give something else than a view of the operand, as a call might."""
        return bool(source.op.results) and not source.op.is_pure

    def is_whole(self, value: Value, root: Callable[[Value], Value | None]) -> bool:
        """Whether a value is all of its sources. For a loop's result, each trip has to keep it so."""
        return all(self.uses[source].whole for source in self.sources[value]) and all(
            each.own is not None and root(each.terminator.operands[each.at]) is each.own
            for each in self._carried_into.get(value, ())
        )

    def is_slice_replaced_by(self, value: Value | None, insert: Op) -> bool:
        """Whether a value is the very slice that an op replaces, taken from the same tensor."""
        if value is None or value.op is None:
            return False
        taken, replaced = self.subsets.get(value.op), self.subsets.get(insert)
        if taken is None or replaced is None or taken.part is not value:
            return False
        return value.op.operands[taken.at] is insert.operands[replaced.at] and taken.slice.is_same(replaced.slice)

    def lies_in_slice_replaced_by(self, value: Value, insert: Op) -> bool:
        home = self.home[value]
        while home is not None and home.op is not None and not self.is_slice_replaced_by(home, insert):
            home = self.home[home.op.operands[self.subsets[home.op].at]]
        return home is not None
