"""Inference gives each op an index without looking at the whole. This checks that the indexes add up to a program."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from pyopt.dialects import wave
from pyopt.ir import IRError, Op, Value
from pyopt.passes.wave.layouts import Point, groups_of, holdings, index_of_value


def settle_inferred_kernels(root: Op) -> None:
    """Refuses the marked kernels that would not compute what their tensor ops say, and completes the rest."""
    for kernel in root.walk():
        if kernel.attrs.pop(wave.INFERRED, None):
            ops = [op for op in kernel.find(wave.WaveOp) if op.index]
            for op in ops:
                try:
                    _check(op)
                except IRError as error:
                    error.locate(op.loc, f"'{op.name}' op cannot be lowered with the inferred indexes: ")
                    raise error.note(
                        "--wave-compile handles any tile; or else write the index attributes out"
                    ) from None
            for op in ops:
                if isinstance(op, wave.Allocate):
                    _localize_accesses(op)
                elif isinstance(op, wave.SelfIndex):
                    op.index = [
                        wave.map_index(_own_index(op), lambda old: wave.IndexMapping.of(old.start, old.step, 1))
                    ]


def _own_index(op: wave.WaveOp) -> wave.Index:
    assert op.index
    return op.index[-1]


def _check(op: wave.WaveOp) -> None:
    for value, wanted, is_carried in _demands(op):
        _check_no_relayout(op, value, wanted, is_carried)
    if isinstance(op, wave.Write):
        _check_write(op)
    elif isinstance(op, wave.MmaOp) and op.index and (shape := wave.shape_of(op.lhs)):
        for group in groups_of(op, holdings(op, op.index[0], shape[-1:]), "warp"):
            _check_covers(op, "one instruction sums", group, shape[-1:], is_reduced=True)
    elif isinstance(op, wave.ReductionOp) and (index := index_of_value(op.inputs[0])) and (dim := op.reduced_dim):
        for group in groups_of(op, holdings(op, index, [dim]), op.scope):
            _check_covers(op, f"a {op.scope} reduction combines", group, [dim], is_reduced=True)
            if isinstance(op, wave.Sum) and len(set(group)) < len(group):
                raise IRError(f"several threads hold the same element along {dim}, which would be added more than once")


def _demands(op: wave.WaveOp) -> Iterator[tuple[Value, wave.Index, bool]]:
    """Each value in registers that the op uses, the index that it takes it to have, and whether a loop carries it."""
    assert op.index
    if isinstance(op, wave.Iterate):
        for (init, _, yielded, _), index in zip(op.carried(), op.index, strict=True):
            yield from ((init, index, True), (yielded, index, True))
    elif not isinstance(op, wave.Read | wave.Allocate):
        for at, value in enumerate(op.slots if isinstance(op, wave.Write) else op.operands):
            yield value, op.index[at if isinstance(op, wave.MmaOp) else 0], value.op is None


def _check_no_relayout(op: wave.WaveOp, value: Value, wanted: wave.Index, is_carried: bool) -> None:
    given = index_of_value(value)
    if given is None or given == wanted or value.defined_by(wave.Register):
        return
    dims = [dim for dim in given if dim in wanted]
    # Where lengths differ by design, the first elements must be the same ones.
    count = 1 if isinstance(op, wave.Bitcast) else None
    for workgroup, trip in ((0, 0), (1, 0), (0, not is_carried)):
        pairs = zip(*(holdings(op, index, dims, workgroup, trip) for index in (given, wanted)), strict=True)
        is_same = all(has[:count] == needs[:count] or len({*has, *needs}) == 1 for has, needs in pairs)
        if not is_same or (isinstance(op, wave.Bitcast) and not _is_same_bits(op, given, wanted, workgroup, trip)):
            error = IRError(f"it needs '{value.type}' spread over the threads in another way than it is")
            raise error.note("the value is defined here; a relayout has to go through shared memory", value.loc)


def _is_same_bits(op: wave.Bitcast, given: wave.Index, wanted: wave.Index, workgroup: int, trip: int) -> bool:
    at = op.scaled_position()
    if at is None:
        return True
    offsets = [
        [thread[0][0] * wave.element_width(value) for thread in holdings(op, index, dims[at : at + 1], workgroup, trip)]
        for value, index in ((op.value, given), (op.result, wanted))
        if (dims := wave.shape_of(value))
    ]
    return offsets[0] == offsets[-1]


def _size(op: Op, dim: str) -> int:
    size = wave.hyperparameters_of(op).values.get(wave.PlainSymbol(dim))
    if size is None:
        raise IRError(f"the size of {dim} is dynamic")
    return size


def _share_of(op: wave.WaveOp, dim: str, is_reduced: bool = False) -> int:
    """How much of a dimension one workgroup has to deal with at this op."""
    constraints = wave.required_constraints(op)
    size = _size(op, dim)
    workgroup, is_looped = constraints.workgroups.get(dim), dim in constraints.tilings and op.is_in_loop_over(dim)
    if workgroup and constraints.tile_size(workgroup) < size:
        if is_reduced or is_looped or not workgroup.primary:
            how = "reduced" if is_reduced else "looped over" if is_looped else "not the primary one of its axis"
            raise IRError(f"the dimension {dim} is split among workgroups, and is also {how}")
        return constraints.tile_size(workgroup)
    if is_looped and size % (tile := constraints.tile_size(constraints.tilings[dim])):
        raise IRError(f"the tile {tile} does not divide the size {size} of {dim}")
    return constraints.tile_size(constraints.tilings[dim]) if is_looped else size


def _check_covers(
    op: wave.WaveOp, who: str, points: Sequence[Point], dims: Sequence[str], is_reduced: bool = False
) -> None:
    extents = [_share_of(op, dim, is_reduced) for dim in dims]
    inside = {point for point in points if all(0 <= at < extent for at, extent in zip(point, extents, strict=True))}
    tile = f"the {' x '.join(map(str, extents))} tile of {wave.shape_text(tuple(dims))}"
    if len(inside) < math.prod(extents):
        raise IRError(f"{who} only {len(inside)} elements of {tile}, and nothing unrolls it")
    if len(inside) < len(set(points)):
        raise IRError(f"{who} elements outside {tile}")


def _check_write(op: wave.Write) -> None:
    index = op.memory_index()
    held = holdings(op, index, list(index))
    _check_covers(op, "a workgroup writes", groups_of(op, held, "block")[0], list(index))
    waves = [set(group) for group in groups_of(op, held, "warp")]
    is_repeated = sum(map(len, waves)) > len(set().union(*waves))
    readers = (user for user in op.memory.users if isinstance(user, wave.Read))
    if is_repeated and not op.memory.defined_by(wave.Allocate) and any(readers):
        raise IRError("several waves write the same elements of memory that the kernel also reads")


def _localize_accesses(op: wave.Allocate) -> None:
    """Where the buffer holds one tile of a dimension, its accesses count from the start of the tile."""
    extents = op.extents()
    loops: dict[str, Op] = {}
    for access in op.result.users:
        if not isinstance(access, wave.AccessOp):
            continue
        index = access.memory_index()
        access.check(len(index) == len(extents), f"has {len(index)} dimensions, but the allocation has {len(extents)}")
        for (dim, mapping), extent in zip(index.items(), extents, strict=True):
            if extent < _size(op, dim):
                share = _share_of(access, dim)
                access.check(share <= extent, f"needs {share} elements along {dim}, but the allocation has {extent}")
                index[dim] = mapping.substitute(dict.fromkeys([*wave.WORKGROUP_IDS, wave.IterSymbol(dim)], 0))
                around = [
                    each for each in access.ancestors() if isinstance(each, wave.Iterate) and each.iterator == dim
                ]
                is_same_loop = not around or loops.setdefault(dim, around[0]) is around[0]
                access.check(is_same_loop, f"needs a tile of {dim} that another loop has since overwritten")
        access.index = [{dim: index[dim] for dim in access.in_value_order(list(index))}]
