from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pyopt.analysis.stack import is_fixed_slot, stack_users
from pyopt.dialects import arith, cf, memref, scf
from pyopt.dialects.scf.counting import next_counter
from pyopt.ir import (
    AllocationScope,
    Attribute,
    Block,
    Builder,
    IRError,
    Op,
    Region,
    Type,
    Value,
    i64,
)
from pyopt.ir.builtin.attributes import OpaqueAttr
from pyopt.ir.dominance import is_graph_region
from pyopt.ir.registry import OpTable
from pyopt.pipeline import Option, Pass


class ConvertScfToCf(Pass, name="convert-scf-to-cf"):
    """Lowers structured loops and conditionals to branches between blocks.

    Parallel loops become sequential, and their trips share each stack buffer. An `scf.forall` must be bufferized
    first.
    """

    allow_pattern_rollback = Option(True, "Has no effect: a rule declines before it changes anything.")

    example = """
        func.func @f(%c: i1, %x: i32, %y: i32) -> i32 {
          %chosen = scf.if %c -> i32 {
            scf.yield %x : i32
          } else {
            scf.yield %y : i32
          }
          return %chosen : i32
        }
    """

    def run(self, op: Op) -> None:
        _lower_inside(op)


def _lower_inside(op: Op) -> None:
    for region in op.regions:
        if any(each.dialect == "scf" for block in region.blocks for each in block.ops):
            _Flattener(region).flatten()
        else:
            for block in region.blocks:
                for each in block.ops:
                    _lower_inside(each)


def _may_have_branches(region: Region) -> bool:
    owner = region.parent
    if owner is None or not owner.is_registered:
        return True
    fields = (field for field in owner.spec.regions if region in owner.spec.entries(owner, field))
    return next(fields).blocks == "any" and not is_graph_region(region)


# Each writes an op's blocks, and returns the values of its results.
_rules: OpTable[Callable[[Any, _Flattener], Sequence[Value]]] = OpTable()


class _Flattener(Builder):
    """Lays a region's ops out afresh in blocks, in one pass, so that no block is ever split."""

    def __init__(self, region: Region) -> None:
        super().__init__()
        self.region = region
        self._may_branch = _may_have_branches(region)

    def flatten(self) -> None:
        for block in self.region.take().blocks:
            self.insert(self.reuse(block))

    def start(self, block: Block) -> Block:
        """Goes on in a block, which is placed after all the others."""
        block.parent = None
        self.at_end(self.region.insert(block))
        return block

    def reuse(self, block: Block) -> Op:
        """Goes on in one of the old blocks, with its ops lowered. Returns its terminator, which is left out."""
        ops = [op.detach() for op in block.ops]
        self.start(block)
        return self._emit(ops)

    def inline(self, block: Block, arguments: Sequence[Value] = ()) -> list[Value]:
        """Lowers a block's ops here, and returns what it yields."""
        return _dropped(self.inline_to_end(block, arguments))

    def inline_to_end(self, block: Block, arguments: Sequence[Value]) -> Op:
        for old, new in zip(block.args, arguments, strict=True):
            old.replace_uses(new)
        return self._emit([op.detach() for op in block.ops])

    def _emit(self, ops: list[Op]) -> Op:
        loc = self.loc
        for op in ops:
            rule = _rules.get(type(op))
            if rule is None:
                if op.dialect != "scf":
                    _lower_inside(op)
                if op is not ops[-1]:
                    self.insert(op)
                continue
            if not self._may_branch or op is ops[-1]:
                raise _refusal(op, "the op around it can hold only one block; lower that first")
            self.loc = op.loc
            for result, value in zip(op.results, rule(op, self), strict=True):
                result.replace_uses(value)
            op.drop_references()
        self.loc = loc
        return ops[-1]

    def go(self, target: Block, values: Sequence[Value] = (), attrs: dict[str, Attribute] | None = None) -> None:
        self.insert(cf.Br(values, target=target, attrs=attrs))

    def meeting(self, types: Sequence[Type]) -> Block:
        return Block(types, self.loc)


def _refusal(op: Op, reason: str) -> IRError:
    return IRError(f"failed to legalize operation '{op.name}' that was explicitly marked illegal: {reason}", op.loc)


def _dropped(terminator: Op) -> list[Value]:
    """The operands of a terminator that is no longer needed."""
    terminator.drop_references()
    return terminator.operands


def _loop_hints(op: Op) -> dict[str, Attribute]:
    """LLVM takes a loop's annotations from the branch back to its start."""
    return {name: attr for name, attr in op.attrs.items() if isinstance(attr, OpaqueAttr) and attr.dialect == "llvm"}


def _counted_loop(
    op: Op, b: _Flattener, bounds: Sequence[Value], inits: Sequence[Value], trip: Callable[[list[Value]], list[Value]]
) -> list[Value]:
    """`trip` writes the body; it goes from the counter and the carried values to the next carried values."""
    lower, upper, step = bounds
    header, body, done = b.meeting([lower.type, *(init.type for init in inits)]), Block(), Block()
    b.go(header, [lower, *inits])
    counter, *carried = b.start(header).args
    unsigned = isinstance(op, scf.For) and op.unsigned
    goes_on = b(arith.CmpI(counter, upper, predicate="ult" if unsigned else "slt"))
    b.insert(cf.CondBr(goes_on, true_target=body, false_target=done))
    b.start(body)
    following = trip(header.args)
    advanced = next_counter(b, counter, upper, step, unsigned)
    b.go(header, [advanced, *following], _loop_hints(op))
    b.start(done)
    return carried


@_rules(scf.For)
def _for(op: scf.For, b: _Flattener) -> Sequence[Value]:
    return _counted_loop(op, b, op.operands[:3], op.inits, lambda arguments: b.inline(op.body.block, arguments))


def _share_stack(loop: Op, entry: Block) -> None:
    """Branches give no stack back, so a parallel loop's buffers are made once, at `entry`, or else in a scope."""
    (body,) = loop.regions
    for user in stack_users(body):
        scope = user.enclosing(AllocationScope) or loop
        if is_fixed_slot(user, scope.regions[0]) and all(each.dialect == "scf" for each in user.ancestors()):
            entry.insert(user.detach(), entry.first)
    left, (*ops, end) = stack_users(body), body.block.ops
    # A scope holds one block, and mlir-opt cannot lower every result of one.
    if left and not end.operands and not any(op.regions for op in ops):
        inner = Block()
        for op in (*(op.detach() for op in ops), memref.AllocaScopeReturn(loc=end.loc)):
            inner.insert(op)
        body.block.insert(memref.AllocaScope(body=Region([inner]), loc=loop.loc), end)
        return
    for user in (each for each in left if each.enclosing(AllocationScope) is loop):
        user.warn(f"each trip of '{loop.name}' will take more stack; put this in a function or memref.alloca_scope")


@_rules(scf.Parallel, scf.Forall)
def _nest(op: scf.Parallel | scf.Forall, b: _Flattener) -> Sequence[Value]:
    if isinstance(op, scf.Forall) and op.results:
        raise _refusal(op, "it has shared outputs; bufferize it first")
    _share_stack(op, b.region.block)
    bounds = [[arith.index_value(b, entry) for entry in entries] for entries in (op.lower, op.upper, op.steps)]
    ranges = [*zip(*bounds, strict=True)]

    def level(counters: list[Value], carried: list[Value]) -> list[Value]:
        if len(counters) < len(ranges):
            return _counted_loop(
                op, b, ranges[len(counters)], carried, lambda args: level([*counters, args[0]], args[1:])
            )
        end = b.inline_to_end(op.body.block, counters)
        rows = zip(end.regions, carried, _dropped(end), strict=False)
        return [b.inline(region.block, [total, value])[0] for region, total, value in rows]

    return level([], [*op.inits])


@_rules(scf.If)
def _if(op: scf.If, b: _Flattener) -> Sequence[Value]:
    join, sides = b.meeting(op.result_types), [region.block for region in op.regions if region.blocks]
    b.insert(cf.CondBr(op.condition, true_target=sides[0], false_target=sides[1] if sides[1:] else join))
    return _meet(b, sides, join)


def _meet(b: _Flattener, blocks: Sequence[Block], join: Block, go_on_apart: bool = True) -> Sequence[Value]:
    """Lowers blocks whose yields all lead to `join`. As upstream, the ops that follow mostly get another block."""
    for block in blocks:
        end = b.reuse(block)
        if isinstance(end, scf.Yield):
            b.go(join, _dropped(end))
        else:
            b.insert(end)
    b.start(join)
    if join.args and go_on_apart:
        b.go(rest := Block())
        b.start(rest)
    return join.args


@_rules(scf.IndexSwitch)
def _switch(op: scf.IndexSwitch, b: _Flattener) -> Sequence[Value]:
    # A narrower flag would send a large index to the wrong case.
    flag, default = b(arith.IndexCast(op.selector, result=i64)), op.default_region.block
    blocks = [region.block for region in op.case_regions]
    b.insert(
        cf.Switch.on(flag, (default, ()), [(case, (block, ())) for case, block in zip(op.cases, blocks, strict=True)])
    )
    return _meet(b, [*blocks, default], b.meeting(op.result_types), go_on_apart=False)


@_rules(scf.ExecuteRegion)
def _execute_region(op: scf.ExecuteRegion, b: _Flattener) -> Sequence[Value]:
    b.go(op.body.block)
    return _meet(b, op.body.blocks, b.meeting(op.result_types), go_on_apart=False)


@_rules(scf.While)
def _while(op: scf.While, b: _Flattener) -> Sequence[Value]:
    """A body that only hands its arguments back gets no block."""
    before, after, done = op.before.block, op.after.block, Block()
    only_repeats = after.first is after.last and after.terminator.operands == after.args
    b.go(before, op.inits)
    condition, *passed = _dropped(b.reuse(before))
    target, hints = (before, _loop_hints(op)) if only_repeats else (after, None)
    b.insert(cf.CondBr(condition, passed, true_target=target, false_target=done, attrs=hints))
    if not only_repeats:
        b.go(before, _dropped(b.reuse(after)), _loop_hints(op))
    b.start(done)
    return passed
