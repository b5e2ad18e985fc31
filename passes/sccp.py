from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from pyopt.analysis import is_dead
from pyopt.ir import (
    Attribute,
    Block,
    Branch,
    CallLike,
    ConstantLike,
    Edge,
    FunctionLike,
    IntegerAttr,
    Op,
    RegionBranch,
    ReturnLike,
    Selecting,
    SymbolTable,
    SymbolTables,
    Type,
    Value,
    constant_of,
)
from pyopt.ir.interfaces.symbols import symbol_references
from pyopt.pipeline import Pass
from pyopt.rewrite.folding import make_constant, try_folds

# A constant, and the dialect that is asked for an op to hold it. None is a value that varies.
_State = tuple[Attribute, str] | None


class SparseConditionalConstantPropagation(Pass, name="sccp"):
    """Replaces each value that is one constant on every path that can be taken.

    It follows branches, the regions of loops and conditionals, and calls, and changes none of them.
    """

    specializes_functions = True

    example = """
        func.func @f(%c: i1) -> i32 {
          %one = arith.constant 1 : i32
          %same = scf.if %c -> i32 {
            scf.yield %one : i32
          } else {
            scf.yield %one : i32
          }
          %two = arith.addi %same, %same : i32
          return %two : i32
        }
    """

    def run(self, op: Op) -> None:
        states = _Analysis(op).states
        constants = _Constants()
        pending = [(block, region.block) for region in op.regions for block in reversed(region.blocks)]
        while pending:
            block, home = pending.pop()
            for each in block.ops:
                if each in constants.made:
                    continue
                replaced = [constants.replace(result, states.get(result), home) for result in each.results]
                if replaced and all(replaced) and is_dead(each):
                    each.erase()
                    continue
                is_closed = each.is_isolated or not each.is_registered
                for region in each.regions:
                    pending += [(inner, region.block if is_closed else home) for inner in reversed(region.blocks)]
            for argument in block.args:
                constants.replace(argument, states.get(argument), home)


class _Constants:
    """One new op for each constant, at the start of the block `home`."""

    def __init__(self) -> None:
        self.made: set[Op] = set()
        self._holders: dict[tuple[Block, str, Attribute, Type], Op] = {}

    def replace(self, value: Value, state: _State, home: Block) -> bool:
        new = make_constant(state[0], value.type, state[1]) if state else None
        if state is None or new is None:
            return False
        holder = self._holders.setdefault((home, new.name, state[0], value.type), new)
        if holder is new:
            home.insert(holder, home.first)
            self.made.add(holder)
        value.replace_uses(holder.result)
        return True


class _Analysis:
    """Assumes that nothing runs, and gives way until that holds. A value not in `states` is never computed."""

    def __init__(self, root: Op) -> None:
        self.states: dict[Value, _State] = {}
        self._symbols = SymbolTables()
        self._reached: set[Block] = set()
        self._pending: dict[Op, None] = {}
        # The ops to look at again when a value changes, apart from its users.
        self._watchers: dict[Value, dict[Op, None]] = defaultdict(dict)
        self._returned: dict[Op, list[Value]] = {}
        self._edges: dict[Op, list[Edge]] = defaultdict(list)
        ops = root.walk()
        self._functions = {op for op in ops[1:] if isinstance(op, FunctionLike) and not op.is_declaration}
        self._closed = self._closed_functions(ops)
        for op in ops[1:]:
            for edge in op.edges() if isinstance(op, RegionBranch) else ():
                self._edges[edge.source].append(edge)
        self._enter_regions(root)
        while self._pending:
            op = self._pending.popitem()[0]
            if op.parent in self._reached:
                self._visit(op)

    def _closed_functions(self, ops: list[Op]) -> set[Op]:
        """Those that nothing can reach but the calls among `ops`, the first of which is the root."""
        hidden = ("private", "nested") if ops[0].parent is None else ("private",)
        closed: set[Op] = {function for function in self._functions if function.visibility in hidden}
        for op in ops:
            for reference in symbol_references(op):
                # A table's own attributes may mean a symbol in it, or one beside it.
                scopes = [op, op.parent_op or op] if isinstance(op, SymbolTable) else [op]
                if not (isinstance(op, CallLike) and op.called == reference.root and not reference.nested):
                    closed.difference_update(self._symbols.lookup(scope, reference) for scope in scopes)
        return closed

    def _join(self, value: Value, state: _State) -> None:
        if value in self.states:
            old = self.states[value]
            if old is None or (state is not None and state[0] is old[0]):
                return
            state = None
        self.states[value] = state
        self._pending.update(value.users)
        self._pending.update(self._watchers.get(value, ()))

    def _vary(self, values: Iterable[Value]) -> None:
        for value in values:
            self._join(value, None)

    def _pass(self, sources: Iterable[Value], targets: Iterable[Value]) -> None:
        for source, target in zip(sources, targets, strict=False):
            if source in self.states:
                self._join(target, self.states[source] if source.type is target.type else None)

    def _reach(self, block: Block) -> None:
        if block not in self._reached:
            self._reached.add(block)
            self._pending.update(dict.fromkeys(reversed(block.ops)))

    def _enter_regions(self, op: Op) -> None:
        """For regions that are run in some unknown way."""
        for region in op.regions:
            if region.blocks:
                self._vary(region.args)
                self._reach(region.block)

    def _taken(self, op: Op, count: int) -> Sequence[int]:
        """Which of the `count` places that control could go to from `op` it can."""
        if not isinstance(op, Selecting):
            return range(count)
        if op.operands[0] not in self.states:
            return ()
        state = self.states[op.operands[0]]
        return [op.selected(state[0].value)] if state and isinstance(state[0], IntegerAttr) else range(count)

    def _visit(self, op: Op) -> None:
        if op in self._edges:
            edges = self._edges[op]
            for at in self._taken(op, len(edges)):
                self._follow(edges[at])
        elif op.successors:
            self._branch(op)
        elif isinstance(op, CallLike) and self._call(op):
            return
        elif op.next is None and isinstance(function := op.parent_op, FunctionLike):
            returned = self._returned_by(function)
            self._pass(op.operands, returned) if isinstance(op, ReturnLike) else self._vary([*returned, *op.results])
            self._enter_regions(op)
        elif op.regions:
            self._vary(op.results)
            if op not in self._closed:
                self._enter_regions(op)
        elif all(operand in self.states for operand in op.operands):
            self._fold(op)

    def _follow(self, edge: Edge) -> None:
        self._pass(edge.operands, edge.inputs)
        if edge.target is not None:
            passed = set(edge.inputs)
            self._vary(argument for argument in edge.target.args if argument not in passed)
            self._reach(edge.target.block)

    def _branch(self, op: Op) -> None:
        self._vary(op.results)
        self._enter_regions(op)
        for at in self._taken(op, len(op.successors)):
            block = op.successors[at]
            self._pass(op.successor_operands(at), block.args) if isinstance(op, Branch) else self._vary(block.args)
            self._reach(block)

    def _call(self, call: CallLike) -> bool:
        """Whether the function is one whose body is being followed."""
        function = self._symbols.lookup(call, call.called) if isinstance(call.called, str) else None
        if not isinstance(function, FunctionLike) or function not in self._functions:
            return False
        if function in self._closed:
            self._pass(call.call_arguments, function.body.args)
            self._reach(function.body.block)
        for value in (returned := self._returned_by(function)):
            self._watchers[value][call] = None
        self._pass(returned, call.results)
        return True

    def _returned_by(self, function: FunctionLike) -> list[Value]:
        """Stand-ins for the function's results, in which all its returns meet."""
        if function not in self._returned:
            self._returned[function] = [Value(type) for type in function.function_type.results]
        return self._returned[function]

    def _fold(self, op: Op) -> None:
        if isinstance(op, ConstantLike):
            self._join(op.result, (op.constant, op.dialect))
            return
        if all(self.states.get(result, result) is None for result in op.results):
            return
        outcomes = self._simulate(op)
        if outcomes is None:
            self._vary(op.results)
            return
        for result, outcome in zip(op.results, outcomes, strict=True):
            if isinstance(outcome, Value):
                self._watchers[outcome][op] = None
                self._pass([outcome], [result])
            else:
                self._join(result, (outcome, op.dialect))

    def _simulate(self, op: Op) -> list[Value | Attribute] | None:
        """What a copy of the op folds to, with constants for the operands that are taken to be constant."""
        stand_ins: dict[Value, Op] = {}
        for operand in op.operands:
            state = self.states[operand]
            if state and constant_of(operand) is None and (holder := make_constant(state[0], operand.type, state[1])):
                stand_ins.setdefault(operand, holder)
        copy = op.clone({operand: holder.result for operand, holder in stand_ins.items()})
        temporary = [*stand_ins.values(), copy]
        for each in temporary:
            op.block.insert(each, op)
        folded = try_folds(copy)
        originals = {holder.result: operand for operand, holder in stand_ins.items()}
        for each in reversed(temporary):
            each.erase()
        return [originals.get(each, each) if isinstance(each, Value) else each for each in folded] if folded else None
