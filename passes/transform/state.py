"""What each handle of a running schedule stands for, as the payload changes under it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pyopt.dialects import tensor
from pyopt.ir import Attribute, Block, IRError, Op, Value
from pyopt.ir.interfaces.traits import ConversionCast

Entry = Op | Value | Attribute


class _Consumption(NamedTuple):
    step: Op
    handle: Value
    # The op that was consumed, and what the dead handle had in it. A handle may be consumed with no entries.
    outer: Op | None
    inner: Op | Value | None


class Handles:
    def __init__(self, root: Op) -> None:
        self.root = root
        self._entries: dict[Value, list[Entry]] = {}
        self._holders: dict[Op | Value, set[Value]] = defaultdict(set)
        self._dead: dict[Value, _Consumption] = {}

    def __getitem__(self, handle: Value) -> list[Any]:
        """An op that has been erased is left out."""
        return [each for each in self._entries[handle] if self._exists(each)]

    def __setitem__(self, handle: Value, entries: Iterable[Entry]) -> None:
        self._forget(handle)
        self._entries[handle] = [*entries]
        for each in self._entries[handle]:
            if not isinstance(each, Attribute):
                self._holders[each].add(handle)

    def _exists(self, entry: Entry) -> bool:
        op = entry.op if isinstance(entry, Value) else entry
        return not isinstance(op, Op) or op.parent is not None or op is self.root

    def _forget(self, handle: Value) -> None:
        self._dead.pop(handle, None)
        for each in self._entries.pop(handle, ()):
            if not isinstance(each, Attribute):
                self._holders[each].discard(handle)

    def forget_block(self, block: Block) -> None:
        for handle in (*block.args, *(result for op in block.ops for result in op.results)):
            self._forget(handle)

    def consume(self, step: Op, handle: Value) -> None:
        """Ends the handle, and all others that hold its ops or anything inside them."""
        for entry in self[handle]:
            outer = entry.op or entry.block.parent_op if isinstance(entry, Value) else entry
            for op in outer.walk() if isinstance(outer, Op) else ():
                inners: list[Op | Value] = [op, *op.results, *op.block_args]
                for inner in inners:
                    for holder in self._holders.get(inner, ()):
                        self._dead.setdefault(holder, _Consumption(step, handle, outer, inner))
        self._dead.setdefault(handle, _Consumption(step, handle, None, None))

    def check_alive(self, user: Op) -> None:
        for handle in user.operands:
            if end := self._dead.get(handle):
                raise _use_of_dead_handle(user, handle, end)

    def replaced(self, old: Op, values: Sequence[Value]) -> None:
        """Handles follow an op to one of the same kind that takes its place, and its results to their successors."""
        pairs: list[tuple[Op | Value, Op | Value]] = [*zip(old.results, values, strict=True)]
        if (successor := _successor(old, values)) is not None:
            pairs.append((old, successor))
        for before, after in pairs:
            for handle in self._holders.pop(before, ()):
                self._entries[handle] = [after if each is before else each for each in self._entries[handle]]
                self._holders[after].add(handle)


# What may stand between a replaced op and its successor, which is then the first operand.
_SEEN_THROUGH = (ConversionCast, tensor.Cast, tensor.CollapseShape, tensor.ExpandShape, tensor.TensorSliceOp)


def _successor(old: Op, values: Sequence[Value]) -> Op | None:
    found = set()
    for value in values:
        while isinstance(value.op, _SEEN_THROUGH) and value.op.name != old.name and value.op.operands:
            value = value.op.operands[0]
        found.add(value.op)
    new = found.pop() if len(found) == 1 else None
    return new if new is not None and (new.name == old.name or new.is_constant) else None


def _use_of_dead_handle(user: Op, handle: Value, end: _Consumption) -> IRError:
    error = user.error("uses a handle invalidated by a previously executed transform op")
    error.note("handle to invalidated ops", handle.loc)
    error.note(
        f"invalidated by this transform op that consumes its operand #{end.step.operands.index(end.handle)} and "
        "invalidates all handles to payload IR entities associated with this operand and entities nested in them",
        end.step.loc,
    )
    if end.outer is not None and end.inner is not None:
        error.note("ancestor payload op", end.outer.loc)
        error.note("nested payload op" if isinstance(end.inner, Op) else "invalidated value", end.inner.loc)
    return error
