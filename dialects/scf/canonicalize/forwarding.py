"""Rules on the values that an op passes between its operands, its regions and its results."""

from __future__ import annotations

from collections.abc import Hashable

from pyopt.dialects import scf
from pyopt.dialects.scf.canonicalize.editing import keep_results, replace_if_used
from pyopt.ir import Block, Op, RegionBranch, Value
from pyopt.rewrite import Rewriter, pattern

_FORWARDING = scf.For, scf.While, scf.If, scf.IndexSwitch, scf.ExecuteRegion
# Operand number so-and-so of an op.
_Slot = tuple[Op, int]


def _slots(op: RegionBranch) -> dict[Value, list[_Slot]]:
    """For each result and block argument, the operands that may become it."""
    found: dict[Value, list[_Slot]] = {}
    for edge in op.edges():
        for at, value in enumerate(edge.inputs, edge.first):
            found.setdefault(value, []).append((edge.source, at))
    return found


def _only_origins(slots: dict[Value, list[_Slot]]) -> dict[Value, Value | None]:
    """For each result and block argument, the other value that it may be; None if there are several."""
    receivers: dict[Value, list[Value]] = {}
    for value in slots:
        for source, at in slots[value]:
            receivers.setdefault(source.operands[at], []).append(value)
    origins: dict[Value, Value | None] = {}
    pending = [passed for passed in receivers if passed not in slots]
    while pending:
        passed = pending.pop()
        origin = origins.get(passed, passed)
        for value in receivers.get(passed, ()):
            if value not in origins or origins[value] not in (None, origin):
                origins[value] = None if value in origins else origin
                pending.append(value)
    return origins


@pattern(*_FORWARDING)
def forward_only_origin(op: RegionBranch, rewriter: Rewriter) -> bool:
    """A result or argument that can only ever be one value from outside is that value."""
    slots, changed = _slots(op), False
    origins = _only_origins(slots)
    for value in slots:
        origin = origins.get(value)
        if origin is not None and origin.block.parent_op is not op:
            changed |= replace_if_used(rewriter, value, origin)
    return changed


@pattern(*_FORWARDING)
def merge_duplicates(op: RegionBranch, rewriter: Rewriter) -> bool:
    """Two results, or two arguments of a block, that always get the same values are the same."""
    first: dict[Hashable, Value] = {}
    changed = False
    for value, slots in _slots(op).items():
        key = value.op or value.block, *[source.operands[at] for source, at in slots]
        changed |= replace_if_used(rewriter, value, first.setdefault(key, value))
    return changed


@pattern(*_FORWARDING)
def drop_unused(op: RegionBranch, rewriter: Rewriter) -> bool:
    """An operand is not passed on if nothing that it may become is used."""
    slots = _slots(op)
    needed = {slot for value in slots if value.users for slot in slots[value]}
    # A loop's result and argument share their operands, so one keeps the other.
    dead = [value for value in slots if needed.isdisjoint(slots[value])]
    if not dead:
        return False
    dropped = {slot for value in dead for slot in slots[value]}
    for source in dict.fromkeys(source for value in dead for source, _ in slots[value]):
        source.set_operands([value for at, value in enumerate(source.operands) if (source, at) not in dropped])
        rewriter.modified(source)
    arguments: dict[Block, list[int]] = {}
    for value in dead:
        if value.op is None:
            arguments.setdefault(value.block, []).append(value.index)
    for block, positions in arguments.items():
        block.erase_args(positions)
    gone = set(dead)
    if not gone.isdisjoint(op.results):
        keep_results(rewriter, op, [result.index for result in op.results if result not in gone])
    return True
