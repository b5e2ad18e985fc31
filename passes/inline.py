from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property

from pyopt.dialects import cf, func
from pyopt.ir import Op, Region, SymbolTable, SymbolTables, Value
from pyopt.ir.builtin.locations import CallSiteLoc
from pyopt.ir.interfaces.symbols import symbol_references
from pyopt.ir.verifier import fits_its_place
from pyopt.passes.symbol_dce import erase_dead_symbols
from pyopt.pipeline import Option, Pass
from pyopt.pipeline.grammar import parse_pipeline
from pyopt.pipeline.runner import Step, flatten

_Graph = Mapping[func.Func, list[func.Func]]


class Inline(Pass, name="inline"):
    """Replaces calls by the bodies of their functions, callees first, and removes private functions left unused.

    A call stays if it or its function is marked `no_inline`, if the function can call itself or holds unregistered
    ops, or if the body would not be valid there: several blocks in a loop, or an affine index that is no longer one.
    """

    default_pipeline = Option("canonicalize", "The passes that tidy a function before and after inlining into it.")
    op_pipelines = Option("", "Other passes for some kinds of function, such as `func.func(cse)`.")
    max_iterations = Option(4, "The most rounds of tidying and inlining for each function.")
    inlining_threshold = Option(-1, "The largest callee, as a percentage of its caller's ops; -1 for no limit.")

    example = """
        func.func private @twice(%x: i32) -> i32 {
          %sum = arith.addi %x, %x : i32
          return %sum : i32
        }
        func.func @main(%x: i32) -> i32 {
          %y = call @twice(%x) : (i32) -> i32
          return %y : i32
        }
    """

    @cached_property
    def _tidying(self) -> list[Step]:
        special = [step for step in flatten(parse_pipeline(self.op_pipelines)) if step.path[:1] == (func.Func.name,)]
        return [Step(path[1:], action) for path, action in special] or [*flatten(parse_pipeline(self.default_pipeline))]

    def run(self, op: Op) -> None:
        op.check(
            isinstance(op, SymbolTable), "was scheduled to run under the inliner, but does not define a symbol table"
        )
        symbols = SymbolTables()
        functions = [each for each in op.find(func.Func) if not each.is_declaration]
        callees = {each: [*_referenced_functions(each, symbols)] for each in functions}
        order = _postorder(functions, callees, set())
        recursive = _on_cycles(order, callees)
        for function in order:
            self._tidy(function)
            for _ in range(self.max_iterations):
                if not self._inline_calls(function, symbols, recursive):
                    break
                self._tidy(function)
        erase_dead_symbols(op, callees.__contains__)

    def _tidy(self, function: Op) -> None:
        for step in self._tidying:
            for target in step.targets(function):
                step.action.run(target)

    def _inline_calls(self, caller: func.Func, symbols: SymbolTables, recursive: set[func.Func]) -> bool:
        ops, changed = caller.walk(), False
        # From the last, so that splitting a block never moves an op twice.
        for call in reversed(ops):
            callee = symbols.lookup(call, call.callee) if isinstance(call, func.Call) and not call.no_inline else None
            if not isinstance(callee, func.Func) or callee.is_declaration or callee.no_inline:
                continue
            if callee not in recursive and callee is not caller and self._is_small(callee, len(ops)):
                changed |= _inline(call, callee)
        return changed

    def _is_small(self, callee: Op, caller_size: int) -> bool:
        limit = self.inlining_threshold
        return limit < 0 or (limit > 0 and len(callee.walk()) * 100 // caller_size <= limit)


def _referenced_functions(function: Op, symbols: SymbolTables) -> Iterable[func.Func]:
    """Those that it calls, or takes as a value: such a call may become a direct one."""
    for op in function.walk():
        if isinstance(op, func.Call | func.Constant):
            found = symbols.lookup(op, op.callee if isinstance(op, func.Call) else op.value)
            if isinstance(found, func.Func) and not found.is_declaration:
                yield found


def _postorder(starts: Iterable[func.Func], graph: _Graph, seen: set[func.Func]) -> list[func.Func]:
    """What can be reached and is not yet `seen`, each after what it leads to."""
    order: list[func.Func] = []
    path: list[func.Func] = []
    stack = [iter(starts)]
    while stack:
        following = next((each for each in stack[-1] if each not in seen), None)
        if following is None:
            stack.pop()
            order += path[-1:]
            del path[-1:]
        else:
            seen.add(following)
            path.append(following)
            stack.append(iter(graph[following]))
    return order


def _on_cycles(postorder: list[func.Func], callees: _Graph) -> set[func.Func]:
    """The functions that can reach themselves, by Kosaraju's algorithm."""
    callers: dict[func.Func, list[func.Func]] = {each: [] for each in postorder}
    for caller in postorder:
        for callee in callees[caller]:
            callers[callee].append(caller)
    seen: set[func.Func] = set()
    components = [_postorder([each], callers, seen) for each in reversed(postorder)]
    return {each for members in components for each in members if len(members) > 1 or each in callees[each]}


def _inline(call: Op, callee: func.Func) -> bool:
    owner, region = call.parent_op, call.block.parent
    assert owner is not None and region is not None
    is_straight = len(callee.body.blocks) == 1 and isinstance(callee.body.block.last, func.Return)
    if not owner.is_registered or not (is_straight or all(field.blocks == "any" for field in owner.spec.regions)):
        return False
    body = callee.body.clone()
    copies, returns = body.walk(), [block.terminator for block in body.blocks if isinstance(block.last, func.Return)]
    for argument, value in zip(body.args, call.operands, strict=True):
        argument.replace_uses(value)
    if not all(op.is_registered for op in copies) or not (isinstance(owner, func.Func) or _can_stand_in(owner, body)):
        for op in copies:
            op.drop_references()
        return False
    site = call.loc.as_attribute()
    for op in copies:
        op.loc = CallSiteLoc(op.loc.as_attribute(), site)
    results = [*returns[0].operands] if is_straight else _split_and_branch(call, body, returns)
    for op in body.block.ops:
        call.block.insert(op.detach(), call)
    if is_straight:
        returns[0].erase()
    for old, new in zip(call.results, results, strict=True):
        old.replace_uses(new)
    call.erase()
    return True


def _can_stand_in(owner: Op, body: Region) -> bool:
    """Asks each op's own verifier, with the body lent to `owner` for a moment."""
    # What refers to a symbol is valid anywhere under the same table, and to check it would index that table.
    ops = [op for op in body.walk() if not isinstance(op, func.Return) and not any(symbol_references(op))]
    body.parent, run = owner, SymbolTables()
    fits = all(fits_its_place(op, run) for op in ops)
    body.parent = None
    return fits


def _split_and_branch(call: Op, body: Region, returns: list[Op]) -> list[Value]:
    """Puts the later blocks of `body` after the call, leading to what follows it; returns the values that arrive."""
    region = call.block.parent
    assert region is not None
    rest = call.block.split(call.next)
    for each in returns:
        each.block.insert(cf.Br(each.operands, target=rest, loc=each.loc), each)
        each.erase()
    first = region.blocks.index(rest)
    for at, block in enumerate(body.blocks[1:], first):
        region.insert(block, at)
    return [rest.add_arg(type, call.loc) for type in call.result_types]
