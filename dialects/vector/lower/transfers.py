"""Transfers with a simpler map, and those of one contiguous row as loads and stores."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects import arith, build, vector
from pyopt.dialects.vector import UNIT_DIM, dims_of, vector_of
from pyopt.dialects.vector.lower.rows import both, broadcast, transposed
from pyopt.ir import AffineMap, MemRefType, Op, Value, VectorType, affine_dims, i1
from pyopt.rewrite import Patterns, Rewriter

# These leave maps that name the dimensions in their own order.
permutation_patterns = Patterns()
# For transfers of rank 0 or 1.
row_transfer_patterns = Patterns()


def transfer_like(
    op: vector.TransferOp,
    moved: Value | VectorType,
    along: Sequence[int | None],
    in_bounds: Sequence[int],
    **operands: Any,
) -> Op:
    """A write of the value `moved`, or a read of that type, along other dimensions. `operands` replace the op's own."""
    dims = affine_dims(op.base.type.rank)
    fields: dict[str, Any] = {"base": op.base, "indices": op.indices, "mask": op.mask, **operands}
    fields["permutation_map"] = AffineMap.of(len(dims), [0 if at is None else dims[at] for at in along])
    if isinstance(moved, Value):
        return vector.TransferWrite(moved, in_bounds=in_bounds, **fields)
    assert isinstance(op, vector.TransferRead)
    return vector.TransferRead(padding=op.padding, result=moved, in_bounds=in_bounds, **fields)


def _is_plain(op: vector.TransferOp) -> bool:
    return not op.is_masked and op.base.type.element is op.vector_type.element


def _is_minor(along: Sequence[int | None], rank: int) -> bool:
    """Whether these are the last dimensions in their order, apart from broadcasts."""
    return all(at in (None, dim) for dim, at in enumerate(along, rank - len(along)))


def _base_order(op: vector.TransferOp) -> list[int]:
    """The vector's dimensions in the order of the base's. Broadcasts fill the gaps among its last ones."""
    along, rank = op.permutation_map.positions, op.base.type.rank
    last, repeats = range(rank - len(along), rank), [dim for dim, at in enumerate(along) if at is None]
    if all(at is None or at in last for at in along):
        return [along.index(at) if at in along else repeats.pop(0) for at in last]
    # Only a mask, which is in the base's order, makes the transpose worth it.
    named = sorted(at for at in along if at is not None)
    is_needed = op.mask and named != [at for at in along if at is not None]
    return repeats + [*map(along.index, named)] if is_needed else [*range(len(along))]


@permutation_patterns(vector.TransferWrite)
def write_along_last_dims(op: vector.TransferWrite, b: Rewriter) -> bool:
    """A write that leaves out inner dimensions of its base -> one with a dimension of size 1 for each"""
    along, rank = [at for at in op.permutation_map.positions if at is not None], op.base.type.rank
    missing = [at for at in range(min(along, default=rank), rank) if at not in along]
    if not missing or not _is_plain(op):
        return False
    type = vector_of([UNIT_DIM] * len(missing) + dims_of(op.value.type), op.value.type.element)
    value, mask = broadcast(b, op.value, type), op.mask
    if mask:
        named = missing + sorted(along)
        mask = broadcast(b, mask, vector_of([UNIT_DIM] * len(missing) + dims_of(mask.type), i1))
        mask = transposed(b, mask, [*map(named.index, sorted(named))])
    return b.replace(op, transfer_like(op, value, missing + along, [*[True] * len(missing), *op.in_bounds], mask=mask))


@permutation_patterns(vector.TransferRead, vector.TransferWrite)
def transpose_outside_transfer(op: vector.TransferOp, b: Rewriter) -> bool:
    """A transfer that permutes -> one that does not, and a transpose"""
    order = _base_order(op)
    if order == sorted(order) or not _is_plain(op):
        return False
    along, in_bounds = [op.permutation_map.positions[at] for at in order], [op.in_bounds[at] for at in order]
    if isinstance(op, vector.TransferWrite):
        return b.replace(op, transfer_like(op, transposed(b, op.value, order), along, in_bounds))
    read = b(transfer_like(op, vector.transposed_type(op.vector_type, order), along, in_bounds))
    return b.replace(op, transposed(b, read, [order.index(at) for at in range(len(order))]))


@permutation_patterns(vector.TransferRead)
def broadcast_outside_read(op: vector.TransferRead, b: Rewriter) -> bool:
    """A read that repeats along its first dimensions -> one without them, and a broadcast"""
    along, type = op.permutation_map.positions, op.result.type
    repeats = next((dim for dim, at in enumerate(along) if at is not None), len(along))
    if not repeats or not _is_plain(op) or not _is_minor(along, op.base.type.rank):
        return False
    part = vector_of(dims_of(type)[repeats:], type.element)
    return b.replace(op, broadcast(b, b(transfer_like(op, part, along[repeats:], op.in_bounds[repeats:])), type))


def _unrepeated(op: vector.TransferOp) -> VectorType:
    pairs = zip(op.permutation_map.positions, dims_of(op.vector_type), strict=True)
    return vector_of([UNIT_DIM if at is None else dim for at, dim in pairs], op.vector_type.element)


def is_contiguous(op: vector.TransferOp) -> bool:
    """Whether it moves neighbouring elements of a buffer."""
    base = op.base.type
    return isinstance(base, MemRefType) and vector.has_contiguous_rows(base) and op.is_minor_identity


@row_transfer_patterns(vector.TransferRead, vector.TransferWrite)
def bounds_as_mask(op: vector.TransferOp, b: Rewriter) -> bool:
    """A row that may pass the end of its base -> one whose mask stops there"""
    along = op.permutation_map.positions
    if op.vector_type.rank != 1 or all(op.in_bounds) or along[0] is None or not _is_plain(op):
        return False
    room = b(arith.SubI(build.index_value(b, build.size(b, op.base, along[0])), op.indices[along[0]]))
    op.mask = both(b, b(vector.CreateMask([room], result=op.expected_mask_type())), op.mask)
    op.in_bounds = [True]
    return b.modified(op)


@row_transfer_patterns(vector.TransferRead, vector.TransferWrite)
def transfer_as_load_or_store(op: vector.TransferOp, b: Rewriter, rank: int = 1) -> bool:
    """Rows of neighbours that are in bounds -> a load or store, which for one row may be masked"""
    base, type, along = op.base.type, op.vector_type, op.permutation_map.positions
    if type.rank > rank or op.is_masked or not all(op.in_bounds) or base.element not in (type.element, type):
        return False
    if not isinstance(base, MemRefType) or not vector.has_contiguous_rows(base) or not _is_minor(along, base.rank):
        return False
    moved = _unrepeated(op) if op.has_broadcast else type
    if moved.rank > base.rank or (op.mask and type.rank != 1):
        return False
    if isinstance(op, vector.TransferWrite):
        if op.mask:
            return b.replace(op, vector.MaskedStore(op.base, op.indices, op.mask, op.value))
        return b.replace(op, vector.Store(op.value, op.base, op.indices))
    assert isinstance(op, vector.TransferRead)
    if op.mask:
        loaded = b(vector.MaskedLoad(op.base, op.indices, op.mask, broadcast(b, op.padding, moved)))
    else:
        loaded = b(vector.Load(op.base, op.indices, result=moved))
    return b.replace(op, loaded if moved is type else broadcast(b, loaded, type))
