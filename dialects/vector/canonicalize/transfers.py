"""Transfers that stay in bounds, and reads and writes of a tensor that answer one another."""

from __future__ import annotations

from collections.abc import Iterator

from pyopt.analysis import LONGEST_SEARCH
from pyopt.dialects import tensor, vector
from pyopt.dialects.vector import Dim, dims_of
from pyopt.dialects.vector.canonicalize.facts import uniform_mask
from pyopt.ir import TensorType, constant_int, constant_of, uniform_number
from pyopt.rewrite import Folded, Rewriter, fold, pattern
from pyopt.rewrite.folding import take_instead


def _is_plain(op: vector.TransferOp) -> bool:
    """Whether it is on a tensor of the vector's own elements, and in no `vector.mask`."""
    base = op.base.type
    return isinstance(base, TensorType) and base.element is op.vector_type.element and not op.is_masked


def _moves_every_lane(op: vector.TransferOp) -> bool:
    return _is_plain(op) and op.mask is None and all(op.in_bounds)


def _same_lanes(first: vector.TransferOp, second: vector.TransferOp) -> bool:
    alike = first.vector_type is second.vector_type and first.permutation_map is second.permutation_map
    return alike and first.indices == second.indices and _is_plain(first) and _is_plain(second)


def _are_disjoint(first: vector.TransferOp, second: vector.TransferOp) -> bool:
    starts = zip(map(constant_int, first.indices), map(constant_int, second.indices), strict=True)
    return (_is_plain(first) and _is_plain(second)) and any(
        a is not None and b is not None and not (n.scalable or m.scalable) and (a + n.size <= b or b + m.size <= a)
        for (a, b), n, m in zip(starts, first.extents, second.extents, strict=True)
    )


def _earlier_writes(op: vector.TransferOp) -> Iterator[vector.TransferWrite]:
    """The writes that made its base, from the latest back to the first that may touch what it does."""
    write = op.base.defined_by(vector.TransferWrite)
    for _ in range(LONGEST_SEARCH):
        if write is None or write is op:
            return
        yield write
        write = write.base.defined_by(vector.TransferWrite) if _are_disjoint(write, op) else None


@fold(vector.TransferRead)
def fold_read_after_write(op: vector.TransferRead) -> Folded:
    """read(write(v, t)) -> v, for the same lanes; under one mask, if v is a splat of the padding"""
    for write in _earlier_writes(op):
        if _same_lanes(write, op) and write.mask is op.mask and all(write.in_bounds):
            padding = constant_of(op.padding)
            is_padding = padding is not None and uniform_number(constant_of(write.value)) is padding
            return write.value if op.mask is None or is_padding else None
    return None


@fold(vector.TransferWrite)
def fold_write_after_read(op: vector.TransferWrite) -> Folded:
    """write(read(t), t) -> t for the same lanes, and write(read(t), u) -> t where they are all of t and u"""
    read = op.value.defined_by(vector.TransferRead)
    if read is None or read.mask or op.mask or read.base.type is not op.base.type:
        return None
    if read.base is op.base and _same_lanes(read, op):
        return read.base
    if read.permutation_map is not op.permutation_map or not (_moves_every_lane(read) and _moves_every_lane(op)):
        return None
    is_whole = op.extents == [Dim(size or 0) for size in op.base.type.shape]
    return read.base if is_whole and all(constant_int(at) == 0 for at in read.indices + op.indices) else None


@fold(vector.TransferOp)
def fold_known_bounds(op: vector.TransferOp) -> Folded:
    """A dimension is in bounds if its constant index shows so; one that is broadcast, if all the others are."""
    shape, positions = op.base.type.shape, op.permutation_map.positions

    def fits(at: int | None, dim: Dim) -> bool:
        if at is None or dim.scalable:
            return False
        start, size = constant_int(op.indices[at]), shape[at]
        return start is not None and size is not None and start >= 0 and start + dim.size <= size

    known = [
        given or fits(at, dim) for given, at, dim in zip(op.in_bounds, positions, dims_of(op.vector_type), strict=False)
    ]
    if all(is_in or at is None for is_in, at in zip(known, positions, strict=True)):
        known = [True] * len(known)
    if tuple(known) == op.in_bounds:
        return None
    op.in_bounds = known
    return True


@fold(vector.TransferOp)
def fold_full_mask(op: vector.TransferOp) -> Folded:
    """A mask that is all true -> no mask"""
    if op.mask is None or not uniform_mask(op.mask):
        return None
    op.mask = None
    return True


@fold(vector.TransferRead)
def fold_cast_of_tensor(op: vector.TransferRead) -> Folded:
    """read(tensor.cast(t)) -> read(t), where the cast only forgets sizes"""
    cast = op.base.defined_by(tensor.Cast)
    return cast is not None and cast.only_forgets and take_instead(op, cast.source)


@pattern(vector.TransferRead)
def rearrange_written_vector(op: vector.TransferRead, rewriter: Rewriter) -> bool:
    """read(write(v, t)) -> transpose(broadcast(v)), where they differ only in their permutation maps"""
    write = op.base.defined_by(vector.TransferWrite)
    if write is None or not (_moves_every_lane(write) and _moves_every_lane(op)) or write.indices != op.indices:
        return False
    written, read = write.permutation_map.positions, op.permutation_map.positions
    if not set(written) <= set(read) or write.extents != op.extents:
        return False
    # The broadcast puts the repeated dimensions first, then those of v.
    order = [at for at, position in enumerate(read) if position not in written] + [read.index(each) for each in written]
    dims = dims_of(op.result.type)
    type = vector.vector_of([dims[at] for at in order], op.result.type.element)
    repeated = rewriter(vector.Broadcast(write.value, result=type))
    return rewriter.replace(op, vector.Transpose(repeated, [order.index(at) for at in range(len(order))]))


@pattern(vector.TransferWrite)
def skip_overwritten_write(op: vector.TransferWrite, rewriter: Rewriter) -> bool:
    """write(v, write(u, t)) -> write(v, t) for the same lanes, also across writes elsewhere that nothing else sees"""
    later = op
    for write in _earlier_writes(op):
        if _same_lanes(write, op) and write.mask is op.mask:
            later.base = write.base
            rewriter.modified(write)
            return rewriter.modified(later)
        if not write.result.has_one_use:
            break
        later = write
    return False
