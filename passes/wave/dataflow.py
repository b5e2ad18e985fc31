"""The fixpoint solver behind the inference of shapes, indexes and elements per thread."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import Generic, TypeVar

from pyopt.dialects import wave
from pyopt.ir import Branch, MemRefType, Op, RegionBranch, Value
from pyopt.ir.interfaces.traits import ConversionCast

S = TypeVar("S")


class Conflict(Enum):
    """The state of a value of which two things are asked that cannot both hold."""

    CONFLICT = 0


CONFLICT = Conflict.CONFLICT


class Dataflow(Generic[S]):
    """Gives values states, by visiting each op in both directions until no state changes. An unset value has none."""

    def __init__(self, root: Op) -> None:
        self.root = root
        self.states: dict[Value, S | Conflict] = {}
        self._queue: deque[tuple[Op, bool]] = deque()
        self._queued: set[tuple[Op, bool]] = set()
        self._is_solving = False

    def visit(self, op: Op, forward: bool) -> None:
        """Moves what is known from operands to results, or back, through `update`. States must only rise."""
        raise NotImplementedError

    def update(self, value: Value, state: S | Conflict) -> None:
        if self.states.get(value) == state:
            return
        self.states[value] = state
        if self._is_solving:
            # What a terminator passes on is the business of the op around it.
            users = [user.parent_op if user.is_terminator and not user.successors else user for user in value.users]
            owners = [value.op] if value.op else [value.block.parent_op, *value.block.users]
            for op in filter(None, (*users, *owners)):
                self._enqueue(op, True)
                self._enqueue(op, False)

    def _enqueue(self, op: Op, forward: bool) -> None:
        if (op, forward) not in self._queued:
            self._queued.add((op, forward))
            self._queue.append((op, forward))

    def solve(self, forward_first: bool = True) -> None:
        ops, self._is_solving = self.root.walk(), True
        for forward in (forward_first, not forward_first):
            for op in ops if forward else reversed(ops):
                self._enqueue(op, forward)
        while self._queue:
            op, forward = self._queue.popleft()
            self._queued.remove((op, forward))
            self.visit(op, forward)

    def tensors(self) -> Iterator[Value]:
        """Every tensor, those of inner ops first."""
        for op in self.root.walk(parents_last=True):
            yield from filter(wave.is_tensor, (*op.results, *op.block_args))


def passed_along(op: Op) -> Sequence[Sequence[Value]] | None:
    """For a loop or branch, the groups of values that stand for the same thing; None for any other op."""
    if isinstance(op, wave.Iterate):
        return [*op.carried(), *op.captured()]
    if isinstance(op, RegionBranch):
        return [pair for edge in op.edges() for pair in zip(edge.operands, edge.inputs, strict=True)]
    if isinstance(op, Branch):
        edges = [(op.successor_operands(at), block.args) for at, block in enumerate(op.successors)]
        return [pair for passed, received in edges for pair in zip(passed, received, strict=True)]
    return None


class FlatDataflow(Dataflow[S]):
    """A tensor is unset, has one fact, or is in conflict. A clash in control flow is left for the value to report."""

    def transfer(self, op: Op, forward: bool) -> None:
        """`visit`, for an op that is not control flow."""
        raise NotImplementedError

    def describe_clash(self, held: S, given: S) -> str:
        raise NotImplementedError

    def enter(self, op: Op, forward: bool) -> None:
        """Says where the next clash is to be reported."""
        self._op, self._forward = op, forward

    def visit(self, op: Op, forward: bool) -> None:
        groups = passed_along(op)
        if groups is None:
            self.enter(op, forward)
            self.transfer(op, forward)
        for group in groups or ():
            found = {self.states[value] for value in group if value in self.states}
            for value in filter(wave.is_tensor, group) if found else ():
                self.update(value, next(iter(found)) if len(found) == 1 else CONFLICT)

    def fact(self, value: Value) -> S | None:
        state = self.states.get(value)
        return None if state is CONFLICT else state

    def demand(self, values: Sequence[Value], fact: S | None) -> None:
        """Gives the tensors among `values` a fact, if there is one; a clash is an error at the op being visited."""
        if fact is None:
            return
        for value in filter(wave.is_tensor, values):
            held = self.states.get(value)
            if held is None:
                self.update(value, fact)
            elif held is not CONFLICT and held != fact:
                direction = "forward" if self._forward else "backward"
                raise self._op.error(f"{self.describe_clash(held, fact)}, going {direction}")

    def equate(self, op: Op, forward: bool) -> None:
        """One fact for all operands and results."""
        for source in op.operands if forward else op.results:
            self.demand([*op.results, *op.operands], self.fact(source))


def refuse_foreign(op: Op, what: str) -> None:
    gives_memref = isinstance(op, ConversionCast) and all(isinstance(type, MemRefType) for type in op.result_types)
    if any(map(wave.is_tensor, (*op.operands, *op.results))) and not gives_memref:
        raise op.error(f"is on Wave tensors, but {what} cannot be inferred through it")
