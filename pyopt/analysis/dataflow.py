"""The solver behind constants, ranges and liveness: facts about values, which only grow until nothing changes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

from pyopt.analysis.callers import all_callers
from pyopt.ir import (
    Block,
    Branch,
    CallLike,
    Edge,
    FunctionLike,
    Op,
    RegionBranch,
    ReturnLike,
    Selecting,
    SymbolTables,
    Value,
)

Fact = TypeVar("Fact")


class Solver(Generic[Fact]):
    """Starts by knowing nothing of any value, and visits an op again whenever a fact that it watches has grown."""

    def __init__(self, root: Op) -> None:
        self.facts: dict[Value, Fact] = {}
        self.ops = root.walk()
        # Only for functions with a body, and with no callers but these.
        self.callers = {function: calls for function, calls in all_callers(root).items() if function.body.blocks}
        # By the op that control leaves.
        self.edges: dict[Op, list[Edge]] = {}
        for op in self.ops[1:]:
            for edge in op.edges() if isinstance(op, RegionBranch) else ():
                self.edges.setdefault(edge.source, []).append(edge)
        self._watchers: dict[Value, dict[Op, None]] = defaultdict(dict)
        self._pending: dict[Op, None] = {}
        self._returned: dict[Op, list[Value]] = {}

    def join(self, value: Value, old: Fact, new: Fact) -> Fact:
        """What holds in both cases. For one value, it may differ from `old` only a few times."""
        raise NotImplementedError

    def visit(self, op: Op) -> None:
        """Draws conclusions with `learn`."""
        raise NotImplementedError

    def affected_by(self, value: Value) -> Iterable[Op]:
        """The ops that watch a value without asking to."""
        raise NotImplementedError

    def learn(self, value: Value, fact: Fact) -> None:
        if value in self.facts:
            old = self.facts[value]
            if fact == old or (fact := self.join(value, old, fact)) == old:
                return
        self.facts[value] = fact
        self.schedule(self.affected_by(value))
        self.schedule(self._watchers.get(value, ()))

    def watch(self, values: Iterable[Value], op: Op) -> None:
        for value in values:
            self._watchers[value][op] = None

    def schedule(self, ops: Iterable[Op]) -> None:
        """The last is visited first."""
        self._pending.update(dict.fromkeys(ops))

    def solve(self) -> None:
        while self._pending:
            self.visit(self._pending.popitem()[0])

    def returned_by(self, function: FunctionLike) -> list[Value]:
        """Stand-ins for the function's results, in which all its returns and calls meet."""
        if function not in self._returned:
            self._returned[function] = [Value(type, None, at) for at, type in enumerate(function.function_type.results)]
        return self._returned[function]


class Forward(Solver[Fact]):
    """Follows control through branches, regions and calls. A value that is not in `facts` is never computed."""

    def __init__(self, root: Op) -> None:
        super().__init__(root)
        self._symbols = SymbolTables()
        self._reached: set[Block] = set()
        self._functions = {op for op in self.ops[1:] if isinstance(op, FunctionLike) and not op.is_declaration}
        for region in root.regions:
            if region.blocks:
                self.give_up(region.args)
                self._reach(region.block)
        self.solve()

    def anything(self, value: Value) -> Fact:
        """The fact that always holds."""
        raise NotImplementedError

    def number(self, fact: Fact) -> int | None:
        """The one integer that a fact allows."""
        raise NotImplementedError

    def compute(self, op: Op) -> None:
        """Learns of the results of an op without regions, whose operands all have facts."""
        raise NotImplementedError

    def enter(self, op: Op, arguments: Sequence[Value]) -> None:
        """Learns of block arguments that the op itself fills, such as a loop's counter."""
        self.give_up(arguments)

    def give_up(self, values: Iterable[Value]) -> None:
        for value in values:
            self.learn(value, self.anything(value))

    def forward(self, sources: Iterable[Value], targets: Iterable[Value]) -> None:
        for source, target in zip(sources, targets, strict=False):
            if source in self.facts:
                self.learn(target, self.facts[source] if source.type is target.type else self.anything(target))

    def affected_by(self, value: Value) -> Iterable[Op]:
        return value.users

    def visit(self, op: Op) -> None:
        if op.parent not in self._reached:
            return
        if op in self.edges:
            for at in self._taken(op, len(self.edges[op])):
                self._follow(self.edges[op][at])
        elif op.successors:
            self._branch(op)
        elif isinstance(op, CallLike) and self._call(op):
            return
        elif op.next is None and isinstance(function := op.parent_op, FunctionLike):
            returned = self.returned_by(function)
            if isinstance(op, ReturnLike):
                self.forward(op.operands, returned)
            else:
                self.give_up([*returned, *op.results])
            self._enter_regions(op)
        elif op.regions:
            self.give_up(op.results)
            if op not in self.callers:
                self._enter_regions(op)
        elif op.results and all(operand in self.facts for operand in op.operands):
            self.compute(op)

    def _reach(self, block: Block) -> None:
        if block not in self._reached:
            self._reached.add(block)
            self.schedule(reversed(block.ops))

    def _enter_regions(self, op: Op) -> None:
        """For regions that are run in some unknown way."""
        for region in op.regions:
            if region.blocks:
                self.enter(op, region.args)
                self._reach(region.block)

    def _taken(self, op: Op, count: int) -> Sequence[int]:
        """Which of the `count` places that control could go to from `op` it can."""
        if not isinstance(op, Selecting):
            return range(count)
        if op.operands[0] not in self.facts:
            return ()
        number = self.number(self.facts[op.operands[0]])
        return range(count) if number is None else [op.selected(number)]

    def _follow(self, edge: Edge) -> None:
        self.forward(edge.operands, edge.inputs)
        if edge.target is not None and edge.target.parent is not None:
            passed = set(edge.inputs)
            self.enter(edge.target.parent, [argument for argument in edge.target.args if argument not in passed])
            self._reach(edge.target.block)

    def _branch(self, op: Op) -> None:
        self.give_up(op.results)
        self._enter_regions(op)
        for at in self._taken(op, len(op.successors)):
            block = op.successors[at]
            if isinstance(op, Branch):
                self.forward(op.successor_operands(at), block.args)
            else:
                self.give_up(block.args)
            self._reach(block)

    def _call(self, call: CallLike) -> bool:
        """Whether the function is one whose body is being followed."""
        function = self._symbols.lookup(call, call.called) if isinstance(call.called, str) else None
        if not isinstance(function, FunctionLike) or function not in self._functions:
            return False
        if function in self.callers:
            self.forward(call.call_arguments, function.body.args)
            self._reach(function.body.block)
        self.watch(self.returned_by(function), call)
        self.forward(self.returned_by(function), call.results)
        return True
