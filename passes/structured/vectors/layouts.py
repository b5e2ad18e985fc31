"""Pads, packs and unpacks as one read, a rearrangement in registers, and one write."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from pyopt.dialects import build, linalg, tensor, ub, vector
from pyopt.dialects.vector.common import Dim, dims_of, vector_of
from pyopt.ir import RankedType, Value, constant_int, static_sizes
from pyopt.passes.structured.pieces import permuted
from pyopt.passes.structured.vectors.lanes import Lanes, extents_of, fitting_dims
from pyopt.rewrite import Patterns, Rewriter
from pyopt.rewrite.changes import require

reading_through_pads = Patterns()


def _read(b: Rewriter, source: Value, dims: Sequence[Dim], padding: Value | None = None) -> Value[Any]:
    lanes, element = Lanes(b, dims, build.sizes(b, source)), source.type.scalar
    indices, padding = build.index_values(b, [0] * len(dims)), padding or b(ub.Poison(result=element))
    read = vector.TransferRead(source, indices, padding, result=lanes.type(element), in_bounds=[True] * len(dims))
    return lanes.masked(read, lanes.all)[0]


def _write(b: Rewriter, value: Value, dest: Value) -> Sequence[Value]:
    lanes = Lanes(b, dims_of(value.type), build.sizes(b, dest))
    indices = build.index_values(b, [0] * len(lanes.dims))
    return lanes.masked(vector.TransferWrite(value, dest, indices, in_bounds=[True] * len(indices)), lanes.all)


def _pads_only_at_end(op: tensor.Pad) -> bool:
    is_growing = all((constant_int(each) or 0) >= 0 for each in op.high)
    return op.uniform_padding is not None and is_growing and all(constant_int(each) == 0 for each in op.low)


def vectorize_pad(op: tensor.Pad, wanted: Sequence[Dim]) -> None:
    type, b = op.result.type, Rewriter().at(op)
    require(op, _pads_only_at_end(op), "does not pad with one value, and only at the ends")
    require(op, type.element.is_vector_element, f"has elements of '{type.element}'")
    dims = fitting_dims(op, wanted, extents_of(op.result, type.shape))
    sizes = tensor.sizes_from_operands(b, op.result)
    padded = _read(b, op.source, dims, op.padding_at(b))
    b.replace(op, _write(b, padded, build.cast(b, b(tensor.Empty.of(sizes, type.element)), type)))


@reading_through_pads(vector.TransferRead)
def read_of_pad(op: vector.TransferRead, b: Rewriter) -> bool:
    """transfer_read(pad(t)) -> transfer_read(t), whose own padding is the pad's."""
    pad = op.base.defined_by(tensor.Pad)
    if pad is None or not _pads_only_at_end(pad) or op.mask or op.is_masked or not all(op.in_bounds):
        return False
    # Only the dimensions that the vector lies along are checked against the end.
    if any(constant_int(each) != 0 and at not in op.permutation_map.positions for at, each in enumerate(pad.high)):
        return False
    op.base, op.padding = pad.source, pad.padding_at(b)
    op.in_bounds = [at is None for at in op.permutation_map.positions]
    return b.modified(op)


def _tiled_dims(op: linalg.RelayoutOp, wanted: Sequence[Dim], packed: Value) -> tuple[list[Dim], list[Dim], list[int]]:
    """The packed vector's dimensions, the plain one's, and the order that puts each tile's beside its outer one."""
    tiles, rank = static_sizes([constant_int(each) or each for each in op.inner_tiles]), op.plain_type.rank
    require(op, None not in tiles and op.plain_type.element.is_vector_element, "needs static tiles of numbers")
    require(op, not any(dim.scalable for dim in wanted), "cannot have scalable vectors")
    extents = extents_of(packed, packed.type.expect(RankedType).shape[:rank])
    dims = fitting_dims(
        op,
        wanted[:rank] and [*wanted[:rank], *(Dim(each or 0) for each in tiles)],
        [*extents, *(each or 0 for each in tiles)],
    )
    groups = [[op.outer_order.index(dim)] for dim in range(rank)]
    for at, dim in enumerate(op.inner_dims_pos):
        groups[dim].append(rank + at)
    plain = [Dim(math.prod(dims[at].size for at in group)) for group in groups]
    return dims, plain, [at for group in groups for at in group]


def vectorize_pack(op: linalg.Pack, wanted: Sequence[Dim]) -> None:
    (dims, plain, order), b, element = _tiled_dims(op, wanted, op.dest), Rewriter().at(op), op.plain_type.element
    split = b(
        vector.ShapeCast(_read(b, op.source, plain, op.padding_value), result=vector_of(permuted(dims, order), element))
    )
    packed = b(vector.Transpose(split, permutation=linalg.inverse_permutation(order), result=vector_of(dims, element)))
    b.replace(op, _write(b, packed, op.dest))


def vectorize_unpack(op: linalg.Unpack, wanted: Sequence[Dim]) -> None:
    (dims, plain, order), b, element = _tiled_dims(op, wanted, op.source), Rewriter().at(op), op.plain_type.element
    split = b(
        vector.Transpose(_read(b, op.source, dims), permutation=order, result=vector_of(permuted(dims, order), element))
    )
    b.replace(op, _write(b, b(vector.ShapeCast(split, result=vector_of(plain, element))), op.dest))
