"""Lets many exits share their frees, as `goto` does in C: otherwise each would free every buffer that it leaves."""

from __future__ import annotations

from collections.abc import Callable

from pyopt.analysis.aliases import buffers
from pyopt.dialects import cf
from pyopt.ir import Block, Branch, Op, Region, Value
from pyopt.ir.dominance import DominatorTree

# Up to this many exits, or this many buffers, each exit has its own frees.
MOST_SEPARATE_EXITS = 8


def share_exits(region: Region, is_opaque: Callable[[Value], bool]) -> None:
    """Sends the ways into a block, or out of the region, through one empty block for each scope that ends on them.

    Which buffer an exit passed on is then known only by its address, so one that passes an opaque buffer stays.
    """
    defined = {
        block: buffers([*block.args, *(result for op in block.ops for result in op.results)]) for block in region.blocks
    }
    if sum(map(len, defined.values())) <= MOST_SEPARATE_EXITS:
        return
    _merge_ends(region, is_opaque)
    tree = DominatorTree(region)
    # For each block, the nearest one that defines a buffer among those that dominate it: without itself, and with.
    outer: dict[Block, Block | None] = {region.block: None}
    scope: dict[Block, Block | None] = {}
    for block in (block for block, entering in tree.tour if entering):
        scope[block] = block if defined.get(block) else outer[block]
        outer.update(dict.fromkeys(tree.children[block], scope[block]))
    for target in scope:
        branches = [user for user in target.users if isinstance(user, Branch)]
        if len(target.predecessors) <= MOST_SEPARATE_EXITS or any(map(is_opaque, buffers(target.args))):
            continue
        way_out = {outer[target]: target}
        for branch in branches:
            left, each = [], scope[branch.block]
            while each is not None and each not in way_out:
                left.append(each)
                each = outer[each]
            for each in reversed(left):
                step = way_out[each] = region.insert(Block(target.arg_types, branch.loc))
                step.insert(cf.Br(step.args, target=way_out[outer[each]], loc=branch.loc))
            branch.set_successors([way_out[scope[branch.block]] if to is target else to for to in branch.successors])


def _merge_ends(region: Region, is_opaque: Callable[[Value], bool]) -> None:
    """Many terminators of one kind that leave the region become branches to one."""
    alike: dict[tuple[object, ...], list[Op]] = {}
    for end in (block.last for block in region.blocks):
        if end is not None and end.is_terminator and not (end.successors or end.regions or end.results):
            alike.setdefault((end.name, *end.operand_types, *end.attrs.items()), []).append(end)
    for ends in (ends for ends in alike.values() if len(ends) > MOST_SEPARATE_EXITS):
        if merged := [end for end in ends if not any(map(is_opaque, buffers(end.operands)))]:
            first = merged[0]
            last = region.insert(Block(first.operand_types, first.loc))
            last.insert(first.create(last.args, attrs=first.attrs, loc=first.loc))
            for end in merged:
                end.block.insert(cf.Br(end.operands, target=last, loc=end.loc))
                end.erase()
