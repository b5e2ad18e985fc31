"""Moves reshapes out from between structured ops, by splitting loops as the reshape splits dimensions."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import build, linalg, tensor
from pyopt.ir import (
    AffineMap,
    AffineSymbol,
    Mixed,
    Op,
    Size,
    TensorType,
    Value,
    affine_dims,
    constant_int,
    is_effect_free,
)
from pyopt.ir.interfaces.reassociation import Reassociation, collapsed_shape, groups_of, is_determined
from pyopt.passes.linalg.carried_tensors import is_carried
from pyopt.rewrite import Patterns, Rewriter

reshape_patterns = Patterns()


def has_one_use(op: Op) -> bool:
    """Whether all its results together are used once."""
    used = [result for result in op.results if result.users]
    return len(used) == 1 and used[0].has_one_use


def _can_split_loops(op: linalg.Structured, position: int) -> bool:
    maps = op.indexing_maps
    if not op.is_on_tensors or any(map(is_carried, op.init_operands)):
        return False
    return bool(maps[position].results) and all(each.is_projected_permutation() for each in maps)


class _LoopSplit:
    """How the loops of a structured op become more, when the operand at `position` is expanded by `groups`."""

    def __init__(self, op: linalg.Structured, position: int, groups: Reassociation) -> None:
        self._op = op
        # For each old loop that the operand has, the dimensions of the expanded operand.
        self._dims = dict(zip(op.indexing_maps[position].positions, groups, strict=True))
        # For each old loop, the new ones.
        self._loops = groups_of(len(self._dims.get(loop, [0])) for loop in range(op.loop_count))

    def _loops_of(self, position: int) -> list[int]:
        return [loop for loop in self._op.indexing_maps[position].positions if loop is not None]

    def _groups(self, position: int) -> list[list[int]]:
        return groups_of(len(self._loops[loop]) for loop in self._loops_of(position))

    def _is_split(self, position: int) -> bool:
        return any(len(self._loops[loop]) > 1 for loop in self._loops_of(position))

    def fits(self, sizes: Sequence[Size]) -> bool:
        """Whether each operand can be expanded: its size along a split loop is static just if the parts are."""
        totals = dict(zip(self._dims, collapsed_shape(sizes, [*self._dims.values()]), strict=True))
        return all(
            size == totals[loop]
            for position, operand in enumerate(self._op.operands)
            for loop, size in zip(self._loops_of(position), linalg.indexed_shape(operand.type), strict=True)
            if len(self._loops[loop]) > 1
        )

    def _expanded(self, rewriter: Rewriter, position: int, sizes: Sequence[Mixed]) -> Value:
        operand = self._op.operands[position]
        shape: list[Mixed] = []
        if not self._is_split(position):
            return operand
        for dim, loop in enumerate(self._loops_of(position)):
            size = operand.type.expect(TensorType).shape[dim]
            if len(self._loops[loop]) > 1:
                shape += [sizes[part] for part in self._dims[loop]]
            elif size is not None:
                shape.append(size)
            else:
                shape.append(build.index_value(rewriter, self._range(rewriter, loop, sizes)))
        return rewriter(tensor.ExpandShape.of(operand, self._groups(position), shape))

    def _range(self, rewriter: Rewriter, loop: int, sizes: Sequence[Mixed]) -> Mixed:
        if loop in self._dims:
            return sizes[self._dims[loop][0]]
        position, dim = self._op.loop_sources[loop]
        return build.size(rewriter, self._op.operands[position], dim)

    def apply(self, rewriter: Rewriter, sizes: Sequence[Mixed], given: dict[int, Value]) -> list[Value]:
        """Builds the op on expanded operands, some of them `given`, and returns its results collapsed again."""
        op = self._op
        operands = [given.get(at) or self._expanded(rewriter, at, sizes) for at in range(len(op.operands))]
        new = rewriter.insert(self._like_op(operands))
        with rewriter.excursion():
            for counter in new.index_ops:
                self._renumber(counter, rewriter, sizes)
        return [
            rewriter(tensor.CollapseShape(result, reassociation=self._groups(at), result=old.type))
            if self._is_split(at)
            else result
            for at, old, result in zip(op.init_positions(), op.results, new.results, strict=True)
        ]

    def _like_op(self, operands: list[Value]) -> linalg.Structured:
        op, split = self._op, self._op.init_positions().start
        loops = [[new for loop in self._loops_of(at) for new in self._loops[loop]] for at in range(len(operands))]
        if isinstance(op, linalg.Transpose):
            return linalg.Transpose(*operands, permutation=[*map(loops[0].index, loops[1])])
        if isinstance(op, linalg.Fill | linalg.Copy):
            return op.remade(operands, [operands[-1].type])
        iterators = [kind for kind, group in zip(op.iterator_types, self._loops, strict=True) for _ in group]
        maps = [AffineMap.selecting(len(iterators), each) for each in loops]
        return linalg.Generic(operands[:split], operands[split:], maps=maps, iterators=iterators, body=op.body.take())

    def _renumber(self, counter: linalg.Index, rewriter: Rewriter, sizes: Sequence[Mixed]) -> None:
        """The counter of a split loop is the row-major position among those of its parts."""
        loops = self._loops[counter.dim]
        if loops == [counter.dim]:
            return
        inner = [rewriter.before(counter)(linalg.Index(dim=loop)) for loop in loops[1:]]
        position: Mixed = rewriter.before(counter)(linalg.Index(dim=loops[0]))
        part, outer = affine_dims(2)
        step = AffineMap.of(2, [part + outer * AffineSymbol(0)], 1)
        for value, dim in zip(inner, self._dims.get(counter.dim, ())[1:], strict=True):
            position = build.apply(rewriter, step, [value, position, sizes[dim]])
        rewriter.replace(counter, build.index_value(rewriter, position))


def _hoist_before(op: Op, user: Op, values: Sequence[Value], rewriter: Rewriter) -> bool:
    """Makes values that are available at a later `user` available at `op`, if that moves only simple pure ops."""
    if values and user.parent is not op.parent:
        return False
    late: dict[Op, None] = {}
    pending = [*values]
    while pending:
        definition = pending.pop().op
        if definition is None or definition in late or definition.parent is not op.parent or definition.is_before(op):
            continue
        if definition is op or definition.regions or not is_effect_free(definition):
            return False
        late[definition] = None
        pending += definition.operands
    for each in sorted(late, key=lambda each: each.order or 0):
        rewriter.before(op).move(each)
    return True


def _as_typed(rewriter: Rewriter, sizes: Sequence[Mixed], type: TensorType) -> list[Mixed]:
    """The sizes, as numbers where the type has them and as values elsewhere."""
    pairs = zip(type.shape, sizes, strict=True)
    return [build.index_value(rewriter, given) if size is None else size for size, given in pairs]


@reshape_patterns(tensor.ExpandShape)
def expand_structured_producer(op: tensor.ExpandShape, rewriter: Rewriter) -> bool:
    """expand(f(x)) -> f(expand(x))"""
    producer = op.src.defined_by(linalg.Structured)
    if producer is None or not has_one_use(producer):
        return False
    position = producer.init_positions()[op.src.index]
    if not _can_split_loops(producer, position):
        return False
    split = _LoopSplit(producer, position, op.reassociation)
    if not split.fits(op.result.type.shape) or not _hoist_before(producer, op, op.operands[1:], rewriter):
        return False
    results = split.apply(rewriter.at(producer), _as_typed(rewriter, op.output_shape, op.result.type), {})
    collapse = results[op.src.index].defined_by(tensor.CollapseShape)
    rewriter.replace(op, build.cast(rewriter, collapse.src if collapse else results[op.src.index], op.result.type))
    return rewriter.replace(producer, results)


@reshape_patterns(linalg.Structured)
def read_before_collapse(op: linalg.Structured, rewriter: Rewriter) -> bool:
    """f(collapse(x)) -> collapse(f(x))"""
    for position, value in enumerate(op.inputs):
        collapse = value.defined_by(tensor.CollapseShape)
        if collapse is None or not value.has_one_use or not _can_split_loops(op, position):
            continue
        split = _LoopSplit(op, position, collapse.reassociation)
        if split.fits(collapse.src.type.shape):
            sizes = build.sizes(rewriter, collapse.src)
            return rewriter.replace(op, split.apply(rewriter, sizes, {position: collapse.src}))
    return False


def _expanded_padding(pad: tensor.Pad, groups: Reassociation) -> tuple[list[Mixed], list[Mixed]] | None:
    """The low and high amounts for the expanded shape; None unless the padding is one value, in unsplit dimensions."""
    sides = [[*zip(groups, amounts, strict=True)] for amounts in (pad.low, pad.high)]
    pads_a_group = any(len(group) > 1 and constant_int(amount) != 0 for side in sides for group, amount in side)
    if not groups or pads_a_group or pad.uniform_padding is None:
        return None
    low, high = ([amount if len(group) == 1 else 0 for group, amount in side for _ in group] for side in sides)
    return low, high


@reshape_patterns(tensor.Pad)
def pad_before_collapse(op: tensor.Pad, rewriter: Rewriter) -> bool:
    """pad(collapse(x)) -> collapse(pad(x))"""
    collapse = op.source.defined_by(tensor.CollapseShape)
    amounts = _expanded_padding(op, collapse.reassociation) if collapse and op.source.has_one_use else None
    if collapse is None or amounts is None:
        return False
    groups, shape = collapse.reassociation, list(collapse.src.type.shape)
    for group, size in zip(groups, op.result.type.shape, strict=True):
        if len(group) == 1:
            shape[group[0]] = size
    padded = op.rebuilt(rewriter, collapse.src, *amounts, shape)
    return rewriter.replace(op, build.cast(rewriter, rewriter(tensor.CollapseShape.of(padded, groups)), op.result.type))


@reshape_patterns(tensor.ExpandShape)
def expand_before_pad(op: tensor.ExpandShape, rewriter: Rewriter) -> bool:
    """expand(pad(x)) -> pad(expand(x))"""
    pad, groups = op.src.defined_by(tensor.Pad), op.reassociation
    amounts = _expanded_padding(pad, groups) if pad and op.src.has_one_use else None
    if pad is None or amounts is None:
        return False
    pairs = zip(groups, pad.source.type.shape, op.src.type.shape, strict=True)
    if any(len(group) > 1 and before != after for group, before, after in pairs):
        return False
    sizes = _as_typed(rewriter, op.output_shape, op.result.type)
    for dim, group in enumerate(groups):
        if len(group) == 1:
            sizes[group[0]] = build.size(rewriter, pad.source, dim)
    source = rewriter(tensor.ExpandShape.of(pad.source, groups, sizes))
    padded = pad.rebuilt(rewriter, source, *amounts, op.result.type.shape)
    return rewriter.replace(op, build.cast(rewriter, padded, op.result.type))


@reshape_patterns(tensor.ExpandShape)
def expand_before_collapse(op: tensor.ExpandShape, rewriter: Rewriter) -> bool:
    """expand(collapse(x)) -> collapse(expand(x)), if no dimension is both merged and then split in another way."""
    collapse = op.src.defined_by(tensor.CollapseShape)
    if collapse is None or not op.reassociation:
        return False
    before, after = collapse.src.type.shape, op.result.type.shape
    pairs = [*zip(collapse.reassociation, op.reassociation, strict=True)]
    for merged, split in pairs:
        sizes = [before[dim] for dim in merged]
        if len(merged) > 1 < len(split) and not (sizes == [after[dim] for dim in split] and is_determined(sizes)):
            return False
    given = _as_typed(rewriter, op.output_shape, op.result.type)
    expanding: list[int] = []
    collapsing: list[int] = []
    shape: list[Mixed] = []
    for merged, split in pairs:
        if len(merged) > len(split):
            shape += [build.size(rewriter, collapse.src, dim) for dim in merged]
        else:
            shape += [given[dim] for dim in split]
        expanding += [len(split)] if len(merged) == 1 else [1] * len(merged)
        collapsing += [len(merged)] if len(split) == 1 else [1] * len(split)
    expanded = rewriter(tensor.ExpandShape.of(collapse.src, groups_of(expanding), shape))
    return rewriter.replace(
        op, tensor.CollapseShape(expanded, reassociation=groups_of(collapsing), result=op.result.type)
    )
