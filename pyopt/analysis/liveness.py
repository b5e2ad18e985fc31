"""Which values and ops matter: those that an effect, a branch or a visible result depends on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from pyopt.analysis.dataflow import Solver
from pyopt.ir import Branch, CallLike, FunctionLike, Op, RegionBranch, ReturnLike, Value
from pyopt.ir.effects import is_removable


class Handover(NamedTuple):
    """An op's operand is only passed on, to become `targets`."""

    value: Value
    targets: Sequence[Value]


class Liveness(Solver[bool]):
    """The live values are those in `facts`, and the ops that must stay are `needed`.

    `may_shrink` tells of a function, or of an op that runs its regions, whether it could do without some of the values
    that it passes. A passed value is live only if one that it becomes is, and then all of those are.
    """

    def __init__(self, root: Op, may_shrink: Callable[[Op], bool]) -> None:
        super().__init__(root)
        self.needed: set[Op] = set()
        self.callers = {function: calls for function, calls in self.callers.items() if may_shrink(function)}
        self._callees = {call: function for function, calls in self.callers.items() for call in calls}
        self.may_shrink = may_shrink
        self._own_operands: dict[Op, list[Value]] = {}
        self._handovers: dict[Op, list[Handover]] = {}
        self._need(root)
        for op in self.ops[1:]:
            self._prepare(op)
        self.schedule(self.ops[1:])
        self.solve()

    def join(self, value: Value, old: bool, new: bool) -> bool:
        return True

    def affected_by(self, value: Value) -> Iterable[Op]:
        return [value.op] if value.op else ()

    def visit(self, op: Op) -> None:
        if any(result in self.facts for result in op.results):
            self._need(op)
        if op in self.needed:
            self._keep(self._own_operands.get(op, op.operands))
        for value, targets in self._handovers.get(op, ()):
            if any(target in self.facts for target in targets):
                self._keep([value, *targets])
                self._need(op)
        if op in self._callees:
            for result, returned in zip(op.results, self.returned_by(self._callees[op]), strict=True):
                if result in self.facts:
                    self._keep([returned])

    def _keep(self, values: Iterable[Value]) -> None:
        for value in values:
            self.learn(value, True)

    def _need(self, op: Op | None) -> None:
        """With it, the ops around it and the terminators in them."""
        while op is not None and op not in self.needed:
            ends = [block.last for region in op.regions for block in region.blocks if block.last]
            self.needed.add(op)
            self.schedule([op])
            for end in ends:
                if end.is_terminator or not end.is_registered:
                    self._need(end)
            op = None if op is self.ops[0] else op.parent_op

    def _prepare(self, op: Op) -> None:
        if self._has_own_effect(op):
            self._need(op)
        if handovers := self._handovers_of(op):
            self._handovers[op] = handovers
            own = self._own_operands[op] = [*op.operands]
            for value, targets in handovers:
                own.remove(value)
                self.watch(targets, op)

    @staticmethod
    def _has_own_effect(op: Op) -> bool:
        if op.is_terminator:
            return not (op.is_pure or op.has_recursive_effects or isinstance(op, ReturnLike))
        # Such an op is needed as soon as one inside is.
        return not (isinstance(op, RegionBranch) and op.has_recursive_effects) and not is_removable(op)

    def _handovers_of(self, op: Op) -> list[Handover]:
        pairs: Iterable[tuple[Value, Value]] = ()
        if op in self.edges:
            if self.may_shrink(op if isinstance(op, RegionBranch) else op.parent_op or op):
                targets: dict[int, list[Value]] = {}
                for edge in self.edges[op]:
                    for at, target in enumerate(edge.inputs, edge.first):
                        targets.setdefault(at, []).append(target)
                return [Handover(op.operands[at], each) for at, each in targets.items()]
            self._keep(target for edge in self.edges[op] for target in edge.inputs if target.op is None)
        elif isinstance(op, Branch):
            passed = [(op.successor_operands(at), block.args) for at, block in enumerate(op.successors)]
            pairs = [pair for values, args in passed for pair in zip(values, args, strict=True)]
        elif op.successors:
            self._keep(arg for block in op.successors for arg in block.args)
        elif isinstance(op, CallLike) and op in self._callees:
            pairs = zip(op.call_arguments, self._callees[op].body.args, strict=True)
        elif (
            isinstance(function := op.parent_op, FunctionLike)
            and function in self.callers
            and isinstance(op, ReturnLike)
        ):
            pairs = zip(op.operands, self.returned_by(function), strict=True)
        return [Handover(value, [target]) for value, target in pairs]
