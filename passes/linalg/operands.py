"""Changing the operands of a `linalg.generic` while it keeps its body."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from pyopt.dialects import linalg
from pyopt.ir import AffineMap, Attribute, IRError, Op, Value, is_effect_free
from pyopt.rewrite import Patterns, Rewriter


class Access(NamedTuple):
    """An operand of a structured op, its indexing map, and the body's argument for it."""

    value: Value
    map: AffineMap
    arg: Value


def accesses_of(op: linalg.Structured) -> tuple[list[Access], list[Access]]:
    """Those of the inputs, and those of the outputs."""
    found, split = [*map(Access, op.operands, op.indexing_maps, op.body.args)], op.init_positions().start
    return found[:split], found[split:]


def bound_all_loops(accesses: Iterable[Access], loops: int) -> bool:
    """Whether each loop's range is the size of some operand."""
    return len({loop for each in accesses for loop in each.map.positions} - {None}) == loops


def rebuild(
    op: linalg.Generic,
    rewriter: Rewriter,
    inputs: Sequence[Access],
    outputs: Sequence[Access],
    body_of: linalg.Generic | None = None,
    attrs: Mapping[str, Attribute] | None = None,
) -> linalg.Generic | None:
    """Puts before `op` a generic with its loops and other operands; None, with nothing changed, if that is invalid.

    The new op takes the body away from `body_of` or else from `op`, in time that does not depend on its size. The old
    arguments of the accesses are replaced; any other must have no users. The caller sees to what is yielded.
    """
    accesses = [*inputs, *outputs]
    values, maps = [[each.value for each in part] for part in (inputs, outputs)], [each.map for each in accesses]
    new = linalg.Generic(*values, maps=maps, iterators=op.iterator_types, attrs=attrs, loc=op.loc)
    try:
        linalg.Structured.verify_types(new)
    except IRError:
        new.erase()
        return None
    new.body.block.erase()
    block = new.body.insert((body_of or op).body.block)
    old = len(block.args)
    for each in accesses:
        arg = block.add_arg(each.arg.type, each.arg.loc)
        arg.name = each.arg.name
        each.arg.replace_uses(arg)
    if body_of is None:
        block.erase_args(range(old))
    op.block.insert(new, op)
    rewriter.modified(new)
    return new


def replace_inputs(op: linalg.Generic, rewriter: Rewriter, inputs: Sequence[Access]) -> bool:
    """Replaces the op by one with fewer inputs, which still bound every loop."""
    new = rebuild(op, rewriter, inputs, accesses_of(op)[1], attrs=op.attrs)
    return new is not None and rewriter.replace(op, new)


unused_operand_patterns = Patterns()


def _is_dead_output(op: linalg.Generic, number: int, output: Access) -> bool:
    """Whether nothing uses the result, and the body at most passes the old element on."""
    passes_on = output.arg.has_one_use and op.yielded[number] is output.arg
    return not op.results[number].users and (passes_on or not output.arg.users)


@unused_operand_patterns(linalg.Generic)
def drop_unused_operands(op: linalg.Generic, rewriter: Rewriter) -> bool:
    """An operand goes if it is unused and no loop's range depends on it, or if it repeats an earlier one."""
    inputs, outputs = accesses_of(op)
    kept, repeats = dict.fromkeys([*inputs, *outputs]), {}
    first_of: dict[tuple[object, ...], Access] = {}

    def consider(access: Access, is_dead: bool, *key: object) -> None:
        if is_dead and bound_all_loops((each for each in kept if each is not access), op.loop_count):
            del kept[access]
        elif key and first_of.setdefault(key, access) is not access:
            repeats[access] = first_of[key]
            del kept[access]

    for each in inputs:
        consider(each, not each.arg.users, each.value, each.map)
    for number, each in enumerate(outputs if op.results else ()):
        key = () if each.arg.users else (each.value, each.map, op.yielded[number])
        consider(each, _is_dead_output(op, number, each), *key)
    if len(kept) == len(op.operands):
        return False
    for each in inputs:
        if each in repeats:
            rewriter.replace_uses(each.arg, repeats[each].arg)
    terminator, yielded = op.body.block.terminator, op.yielded
    kept_outputs = [each for each in outputs if each in kept]
    terminator.set_operands([value for value, each in zip(yielded, outputs, strict=True) if each in kept])
    new = rebuild(op, rewriter, [each for each in inputs if each in kept], kept_outputs, attrs=op.attrs)
    if new is None:
        terminator.set_operands(yielded)
        return False
    for result, each in zip(op.results, outputs, strict=False):
        if result.users:
            rewriter.replace_uses(result, new.results[kept_outputs.index(repeats.get(each, each))])
    return rewriter.erase(op)


@unused_operand_patterns(linalg.Generic)
def drop_unused_accumulation(op: linalg.Generic, rewriter: Rewriter) -> bool:
    """An op that only updates an output whose result is unused is skipped."""
    for result, arg, value in zip(op.results, op.body.args[len(op.inputs) :], op.yielded, strict=False):
        update: Op | None = value.op
        if result.users or update is None or not arg.has_one_use or not value.has_one_use:
            continue
        if update in arg.users and len(update.results) == 1 and is_effect_free(update):
            return rewriter.replace(update, arg)
    return False
