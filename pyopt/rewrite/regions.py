"""Tidies the blocks of regions: what no rule that is rooted at one op can see."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence

from pyopt.analysis import is_removable
from pyopt.ir.blocks import Block, Region
from pyopt.ir.core import Op
from pyopt.ir.dominance import is_graph_region, reverse_postorder
from pyopt.ir.equivalence import outline
from pyopt.ir.interfaces.control import Branch
from pyopt.ir.values import Value
from pyopt.rewrite.rewriter import Rewriter

# A branch, and which of its successors.
_Edge = tuple[Branch, int]


def simplify_region(root: Region, rewriter: Rewriter, merge_blocks: bool = False) -> bool:
    """Erases the blocks that are never reached and the values that are never needed, at any depth.

    With `merge_blocks`, blocks that do the same thing become one. Returns whether anything changed.
    """
    changed = False
    for region in _with_cycles(root):
        changed |= erase_unreachable(region, rewriter)
        changed |= _erase_dead_values(region, rewriter)
        while merge_blocks and (_merge_equal_blocks(region, rewriter) | _drop_uniform_arguments(region, rewriter)):
            changed = True
    return changed


def _with_cycles(root: Region) -> list[Region]:
    """The regions in which a value may depend on itself, innermost first. In the others, dead ops have no users."""
    regions = [*(region for op in root.walk(parents_last=True) if op.regions for region in op.regions), root]
    return [region for region in regions if len(region.blocks) > 1 or is_graph_region(region)]


def _erase_together(ops: Sequence[Op], rewriter: Rewriter) -> None:
    """Erases ops that only use each other's results."""
    for op in ops:
        rewriter.erasing(op)
        for each in op.walk():
            each.set_operands(())
    for op in ops:
        op.erase()


def _erase_blocks(region: Region, doomed: Iterable[Block], rewriter: Rewriter) -> bool:
    blocks = dict.fromkeys(doomed)
    _erase_together([op for block in blocks for op in block.ops], rewriter)
    region.blocks = [block for block in region.blocks if block not in blocks]
    for block in blocks:
        block.parent = None
    return bool(blocks)


def erase_unreachable(region: Region, rewriter: Rewriter) -> bool:
    """Erases the blocks that control never gets to, and says whether there were any."""
    reached = set(reverse_postorder(region))
    return _erase_blocks(region, (block for block in region.blocks if block not in reached), rewriter)


def drop_empty_else(op: Op, rewriter: Rewriter) -> bool:
    """if c {a} else {} -> if c {a}, for any conditional whose second region may be left out."""
    otherwise = op.regions[1]
    is_empty = all(block.first is block.last for block in otherwise.blocks)
    return (
        not op.results and is_empty and _erase_blocks(otherwise, otherwise.blocks, rewriter) and rewriter.modified(op)
    )


def _incoming(region: Region) -> dict[Block, list[_Edge]]:
    """The edges into each block whose arguments may be changed: all its predecessors are known branches."""
    edges: dict[Block, list[_Edge]] = {block: [] for block in region.blocks[1:]}
    for block in region.blocks:
        for at, target in enumerate(block.successors):
            if not isinstance(block.last, Branch):
                edges.pop(target, None)
            elif target in edges:
                edges[target].append((block.last, at))
    return edges


def _needed_by(op: Op) -> list[Value]:
    """What an op needs, apart from what it passes to other blocks."""
    if not isinstance(op, Branch):
        return op.operands if op.is_isolated else [operand for each in op.walk() for operand in each.operands]
    needed = [*op.operands]
    for at in range(len(op.successors)):
        for value in op.successor_operands(at):
            needed.remove(value)
    return needed


def _erase_dead_values(region: Region, rewriter: Rewriter) -> bool:
    incoming = _incoming(region)
    removable = {op: None for block in region.blocks for op in block.ops if is_removable(op)}
    pending = [value for block in region.blocks for op in block.ops if op not in removable for value in _needed_by(op)]
    for block in region.blocks:
        for at, target in enumerate(block.successors):
            if isinstance(block.last, Branch) and target not in incoming:
                pending += block.last.successor_operands(at)
    live: set[Value] = set()
    while pending:
        value = pending.pop()
        if value in live:
            continue
        live.add(value)
        if value.op is None:
            pending += [branch.successor_operands(at)[value.index] for branch, at in incoming.get(value.block, ())]
        elif value.op in removable:
            del removable[value.op]
            pending += _needed_by(value.op)
    dead = {block: {arg.index for arg in block.args if arg not in live} for block in incoming}
    for block, positions in dead.items():
        _stop_passing(incoming[block], positions)
    _erase_together([*removable], rewriter)
    for block, positions in dead.items():
        block.erase_args(positions)
    return bool(removable) or any(dead.values())


def _stop_passing(edges: Sequence[_Edge], positions: set[int]) -> None:
    for branch, at in edges if positions else ():
        passed = branch.successor_operands(at)
        branch.set_successor_operands(at, [value for each, value in enumerate(passed) if each not in positions])


def _drop_uniform_arguments(region: Region, rewriter: Rewriter) -> bool:
    """An argument that every predecessor gives the same value is that value."""
    changed = False
    for block, edges in _incoming(region).items():
        uniform = set()
        for arg in block.args:
            sources = {branch.successor_operands(at)[arg.index] for branch, at in edges}
            if len(sources) == 1 and arg not in sources:
                rewriter.replace_uses(arg, sources.pop())
                uniform.add(arg.index)
        _stop_passing(edges, uniform)
        block.erase_args(uniform)
        changed |= bool(uniform)
    return changed


def _shape(block: Block) -> Hashable | None:
    """Equal for blocks that differ at most in the values that they take from outside; None if it cannot merge."""
    ops = block.ops
    local = {value: at for at, value in enumerate([*block.args, *(each for op in ops for each in op.results)])}
    if any(op.regions for op in ops) or any(user.parent is not block for value in local for user in value.users):
        return None
    steps = [(outline(op), *[local.get(value, value.type) for value in op.operands]) for op in ops]
    return tuple(block.arg_types), tuple(block.successors), *steps


def _merge_equal_blocks(region: Region, rewriter: Rewriter) -> bool:
    groups: dict[Hashable, list[Block]] = {}
    for block in region.blocks[1:]:
        if (shape := _shape(block)) is not None:
            groups.setdefault(shape, []).append(block)
    merged = [block for group in groups.values() if len(group) > 1 for block in _merge(group)]
    return _erase_blocks(region, merged, rewriter)


def _merge(group: list[Block]) -> list[Block]:
    """Sends everything to the first block, passing it the values that differ. Returns the blocks that it replaces."""
    if len({_shape(block) for block in group}) > 1:  # an earlier merge changed them
        return []
    leader = group[0]
    differences: dict[tuple[Value, ...], list[tuple[Op, int]]] = {}
    for ops in zip(*(block.ops for block in group), strict=True):
        for at, values in enumerate(zip(*(op.operands for op in ops), strict=True)):
            if values[0].block is not leader and len(set(values)) > 1:
                differences.setdefault(values, []).append((ops[0], at))
    branches = {user: None for block in group for user in block.users}
    if differences and not all(isinstance(user, Branch) and not user.results for user in branches):
        return []
    for values, uses in differences.items():
        arg = leader.add_arg(values[0].type, values[0].loc)
        for op, at in uses:
            op.set_operand(at, arg)
    numbers = {block: at for at, block in enumerate(group)}
    for user in branches:
        for at, target in enumerate(user.successors):
            if target in numbers and isinstance(user, Branch):
                extra = [values[numbers[target]] for values in differences]
                user.set_successor_operands(at, [*user.successor_operands(at), *extra])
        user.set_successors(leader if target in numbers else target for target in user.successors)
    return group[1:]
