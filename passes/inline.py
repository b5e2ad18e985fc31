from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeGuard

from pyopt.analysis.stack import frame_entry, is_fixed_slot, may_repeat, stack_users
from pyopt.dialects import cf, func
from pyopt.ir import Op, Region, SymbolTable, SymbolTables, Value
from pyopt.ir.builtin.locations import CallSiteLoc
from pyopt.ir.dominance import postorder
from pyopt.ir.interfaces.symbols import symbol_references
from pyopt.ir.interfaces.traits import StackFrame
from pyopt.ir.verifier import fits_its_place
from pyopt.passes.symbol_dce import erase_dead_symbols
from pyopt.pipeline import Option, Pass
from pyopt.pipeline.grammar import parse_pipeline
from pyopt.pipeline.runner import Step, flatten

# How many ops a function with one call may grow to before it is copied into its caller.
_LARGEST_COPIED = 64
# How many ops may be around a call that is inlined, and how many callers a location names. Deep text is not read back.
_DEEPEST_CALL = 100


class Inline(Pass, name="inline"):
    """Replaces calls by the bodies of their functions, callees first, and removes private functions left unused.

    A call stays if it or its function is marked `no_inline`, if the function can call itself or holds unregistered
    ops, or if the body would not be valid there: several blocks in a loop, or an affine index that is no longer one.
    The stack buffers of a call in a loop are allocated once, before it; where they cannot be, the call stays.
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
        for function in filter(_is_definition, op.walk()):
            self.tidy(function)
        erase_dead_symbols(op, _is_definition)
        _Inliner(self, op).run()
        erase_dead_symbols(op, _is_definition)

    def tidy(self, function: Op) -> None:
        for step in self._tidying:
            for target in step.targets(function):
                step.action.run(target)


def _is_definition(op: Op | None) -> TypeGuard[func.Func]:
    return isinstance(op, func.Func) and not op.is_declaration


class _Inliner:
    """Goes callees first, so that what is copied many times is tidied before. Along a chain that would copy each op
    once for each level, so a large hidden function with one call waits: its calls are inlined where it ends up.
    """

    def __init__(self, options: Inline, root: Op) -> None:
        self._options, self._symbols = options, SymbolTables()
        self._callees = {each: self._referenced(each) for each in filter(_is_definition, root.walk())}
        self._order = postorder(self._callees, self._callees.__getitem__, set())
        self._recursive = _on_cycles(self._order, self._callees)
        self._waiting: set[func.Func] = set()

    def _referenced(self, function: Op) -> list[func.Func]:
        """The functions that it calls, or takes as a value: such a call may become a direct one."""
        users = [op for op in function.walk() if isinstance(op, func.Call | func.Constant)]
        names = [op.callee if isinstance(op, func.Call) else op.value for op in users]
        return [*filter(_is_definition, (self._symbols.lookup(function, name) for name in names))]

    def run(self) -> None:
        uses = Counter(callee for callees in self._callees.values() for callee in callees)
        sizes: Counter[func.Func] = Counter()
        for function in self._order:
            size = len(function.walk()) + sum(sizes[callee] for callee in self._callees[function])
            may_wait = uses[function] == 1 and function.visibility != "public" and function not in self._recursive
            if may_wait and size > _LARGEST_COPIED and self._options.inlining_threshold < 0:
                self._waiting.add(function)
                sizes[function] = size
            else:
                self._finish(function)
                sizes[function] = len(function.walk())

    def _finish(self, function: func.Func) -> None:
        """Inlines into the function, and into the waiting ones that it still refers to after that."""
        pending = [function]
        for each in pending:
            for _ in range(self._options.max_iterations):
                if not self._inline_calls(each):
                    break
                self._options.tidy(each)
            left = [callee for callee in dict.fromkeys(self._referenced(each)) if callee in self._waiting]
            self._waiting.difference_update(left)
            pending += left

    def _inline_calls(self, caller: func.Func) -> bool:
        ops, changed = caller.walk(), False
        limit, summary_of = self._options.inlining_threshold, cache(_Summary.of)
        # From the last, so that splitting a block never moves an op twice.
        calls = [(op, 1) for op in ops if isinstance(op, func.Call)]
        while calls:
            call, level = calls.pop()
            callee = self._symbols.lookup(call, call.callee)
            if not _is_definition(callee) or call.no_inline or callee.no_inline:
                continue
            if callee in self._recursive or callee is caller or len([*call.ancestors()]) > _DEEPEST_CALL:
                continue
            summary = summary_of(callee)
            is_small = limit < 0 or (limit > 0 and summary.size * 100 // len(ops) <= limit)
            # Each level of a recursion would hold on to the callee's stack.
            if is_small and not (summary.stack and caller in self._recursive):
                if level % _DEEPEST_CALL == 0 and isinstance(call.loc, CallSiteLoc):
                    call.loc = call.loc.callee
                copies = _inline(call, callee, summary)
                changed |= bool(copies)
                calls += [(op, level + 1) for op in copies if isinstance(op, func.Call) and callee in self._waiting]
        return changed


def _on_cycles(order: list[func.Func], callees: Mapping[func.Func, list[func.Func]]) -> set[func.Func]:
    """The functions that can reach themselves, by Kosaraju's algorithm."""
    callers: dict[func.Func, list[func.Func]] = {each: [] for each in order}
    for caller in order:
        for callee in callees[caller]:
            callers[callee].append(caller)
    seen: set[func.Func] = set()
    components = [postorder([each], callers.__getitem__, seen) for each in reversed(order)]
    return {each for members in components for each in members if len(members) > 1 or each in callees[each]}


class _Summary(NamedTuple):
    """What decides where a function can be inlined."""

    size: int
    is_registered: bool
    is_straight: bool
    has_regions: bool
    # The ops that take stack, and whether all of them could do so just once.
    stack: list[Op]
    has_fixed_stack: bool

    @staticmethod
    def of(function: func.Func) -> _Summary:
        body, ops, stack = function.body, function.walk(), stack_users(function.body)
        return _Summary(
            size=len(ops),
            is_registered=all(op.is_registered for op in ops),
            is_straight=len(body.blocks) == 1 and isinstance(body.block.last, func.Return),
            has_regions=any(op.regions for op in ops[1:]),
            stack=stack,
            has_fixed_stack=all(is_fixed_slot(op, body) for op in stack),
        )

    def fits_in(self, owner: Op) -> bool:
        """Nothing that becomes several blocks can be lowered inside a `memref.alloca_scope`."""
        if all(field.blocks == "any" for field in owner.spec.regions):
            return True
        return self.is_straight and not (self.has_regions and isinstance(owner, StackFrame))


def _inline(call: Op, callee: func.Func, summary: _Summary) -> list[Op]:
    """Returns the copies of the callee's ops; none if the call stays."""
    owner = call.parent_op
    if owner is None or not (owner.is_registered and summary.is_registered and summary.fits_in(owner)):
        return []
    shared = summary.stack if summary.stack and may_repeat(call) else []
    entry = frame_entry(call) if shared and summary.has_fixed_stack else None
    if shared and entry is None:
        return []
    copy_of: dict[Any, Any] = {}
    body = callee.body.clone(copy_of)
    copies, returns = body.walk(), [block.terminator for block in body.blocks if isinstance(block.last, func.Return)]
    for argument, value in zip(body.args, call.operands, strict=True):
        argument.replace_uses(value)
    if not (isinstance(owner, func.Func) or _can_stand_in(owner, body)):
        for op in copies:
            op.drop_references()
        return []
    site = call.loc.as_attribute()
    for op in copies:
        op.loc = CallSiteLoc(op.loc.as_attribute(), site)
    if entry is not None:
        for op in reversed(shared):
            entry.insert(copy_of[op.result].op.detach(), entry.first)
    results = [*returns[0].operands] if summary.is_straight else _split_and_branch(call, body, returns)
    for op in body.block.ops:
        call.block.insert(op.detach(), call)
    if summary.is_straight:
        returns[0].erase()
    for old, new in zip(call.results, results, strict=True):
        old.replace_uses(new)
    call.erase()
    return copies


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
    for at, block in enumerate(body.blocks[1:], region.position(rest)):
        region.insert(block, at)
    return [rest.add_arg(type, call.loc) for type in call.result_types]
