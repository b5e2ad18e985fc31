"""Rewrites of packs, unpacks and sums that a schedule has to ask for."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.analysis import Dominance
from pyopt.dialects import arith, build, linalg, tensor
from pyopt.dialects.linalg.roles import combiner_of, sums_products
from pyopt.ir import (
    Mixed,
    Op,
    Value,
    affine_dims,
    constant_int,
    constant_of,
    is_effect_free,
    uniform_number,
)
from pyopt.ir.interfaces.slices import Slice, without_dims
from pyopt.passes.structured.pieces import packed_sizes, permuted, scratch, transposed
from pyopt.rewrite import Patterns, Rewriter

decomposing_relayouts, into_relayouts, into_destinations = Patterns(), Patterns(), Patterns()
_tile, _size = affine_dims(2)


def folding_relayouts_of_empty(single_use_only: bool) -> Patterns:
    patterns = Patterns()

    @patterns(linalg.RelayoutOp)
    def relayout_of_empty(op: linalg.RelayoutOp, rewriter: Rewriter) -> bool:
        is_padded = isinstance(op, linalg.Pack) and op.padding_value is not None
        if is_padded or not isinstance(op.source.op, tensor.Empty) or (single_use_only and not op.source.has_one_use):
            return False
        return rewriter.replace(op, op.dest)

    return patterns


# One tile.


def _has_one_tile(op: linalg.RelayoutOp) -> bool:
    same_elements = op.source.type.element is op.dest.type.element
    return same_elements and all(op.outer_sizes[dim] == 1 for dim in op.inner_dims_pos) and 0 not in op.plain_type.shape


def _packed_order(op: linalg.RelayoutOp) -> list[int]:
    """The plain dimension behind each packed one, less the counts of tiles."""
    return [*(dim for dim in op.outer_order if dim not in op.tiles), *op.inner_dims_pos]


@decomposing_relayouts(linalg.Pack)
def pack_of_one_tile(op: linalg.Pack, rewriter: Rewriter) -> bool:
    if not _has_one_tile(op):
        return False
    source: Value = op.source
    if op.padding_value is not None:
        shape, high = [*op.plain_type.shape], list[Mixed]([0] * op.plain_type.rank)
        for dim, tile in op.tiles.items():
            high[dim] = build.apply(rewriter, _tile - _size, [tile, build.size(rewriter, source, dim)])
            shape[dim] = constant_int(tile)
        type = op.plain_type.replace(shape=tuple(shape))
        source = rewriter(tensor.Pad.of(source, [0] * len(high), high, op.padding_value, type))
    sizes, counts = packed_sizes(rewriter, op), [op.outer_order.index(dim) for dim in op.tiles]
    dest = scratch(rewriter, without_dims(sizes, counts), op.plain_type.element)
    back = linalg.inverse_permutation(_packed_order(op))
    source = build.cast(rewriter, source, dest.type.replace(shape=tuple(permuted(dest.type.shape, back))))
    tile = rewriter.insert(linalg.Transpose(source, dest, permutation=_packed_order(op))).results[0]
    return rewriter.replace(op, build.insert_slice(rewriter, tile, op.dest, Slice.of(sizes)))


@decomposing_relayouts(linalg.Unpack)
def unpack_of_one_tile(op: linalg.Unpack, rewriter: Rewriter) -> bool:
    if not _has_one_tile(op):
        return False
    counts = [op.outer_order.index(dim) for dim in op.tiles]
    tile = build.extract_slice(rewriter, op.source, Slice.of(packed_sizes(rewriter, op)), counts)
    tile = transposed(rewriter, tile, linalg.inverse_permutation(_packed_order(op))).result
    whole = Slice.of(build.sizes(rewriter, op.dest))
    return rewriter.replace(
        op, build.insert_slice(rewriter, build.extract_slice(rewriter, tile, whole), op.dest, whole)
    )


# Neighbours of packs and unpacks.


def _has_same_tile_counts(op: linalg.RelayoutOp, shape: Sequence[int | None]) -> bool:
    """Whether a plain tensor of that shape would be packed into the same one."""
    return op.packed_type.is_static and op.packed_shape(shape) == op.packed_type.shape


@into_relayouts(linalg.Pack)
def pack_of_pad(op: linalg.Pack, rewriter: Rewriter) -> bool:
    pad = op.source.defined_by(tensor.Pad)
    if pad is None or pad.nofold or pad.uniform_padding is None or any(constant_int(each) != 0 for each in pad.low):
        return False
    values = {constant_of(each) or each for each in (op.padding_value, pad.uniform_padding) if each is not None}
    if len(values) > 1 or not _has_same_tile_counts(op, pad.source.type.shape):
        return False
    op.source, op.padding_value = pad.source, pad.padding_at(rewriter)
    return rewriter.modified(op)


@into_relayouts(tensor.ExtractSlice)
def slice_of_unpack(op: tensor.ExtractSlice, rewriter: Rewriter) -> bool:
    unpack = op.source.defined_by(linalg.Unpack)
    if unpack is None or op.dropped_dims or not (op.slice.has_zero_offsets and op.slice.has_unit_strides):
        return False
    if not _has_same_tile_counts(unpack, op.part_type.shape):
        return False
    dest = scratch(rewriter, op.sizes, op.part_type.element)
    return rewriter.replace(op, unpack.remade([unpack.source, dest, *unpack.operands[2:]], [dest.type]))


def _transposition(op: Op | None) -> list[int] | None:
    """The dimension of its input behind each of its result, for a structured op that only transposes a tensor."""
    if not isinstance(op, linalg.Structured) or len(op.operands) != 2 or len(op.results) != 1 or not is_effect_free(op):
        return None
    source, target = op.indexing_maps
    if op.yielded[0] is not op.body.args[0] or not (source.is_permutation and target.is_permutation):
        return None
    return [source.positions.index(loop) for loop in target.positions]


def _relaid(op: linalg.RelayoutOp, source: Value, dest: Value, plain: Sequence[int], packed: Sequence[int]) -> Op:
    """The op on transposed tensors. `plain` gives each old dimension's new place, and `packed` each new one's old."""
    rank = op.plain_type.rank
    new, inner = op.remade([source, dest, *op.operands[2:]], [dest.type]), [at - rank for at in packed[rank:]]
    new.outer_dims_perm = [plain[op.outer_order[at]] for at in packed[:rank]]
    new.inner_dims_pos, new.inner_tiles = (
        [plain[op.inner_dims_pos[at]] for at in inner],
        permuted(op.inner_tiles, inner),
    )
    return new


def _keeps_tiles_inside(op: linalg.RelayoutOp, order: Sequence[int]) -> bool:
    return max(order[: op.plain_type.rank], default=-1) < op.plain_type.rank


@into_relayouts(linalg.RelayoutOp)
def relayout_of_transpose(op: linalg.RelayoutOp, rewriter: Rewriter) -> bool:
    transpose = op.source.op
    order = _transposition(transpose)
    if transpose is None or order is None or not (op.packs or _keeps_tiles_inside(op, order)):
        return False
    source, back = transpose.operands[0], linalg.inverse_permutation(order)
    source = build.cast(rewriter, source, op.source.type.replace(shape=tuple(permuted(op.source.type.shape, back))))
    plain, packed = (order, range(op.packed_type.rank)) if op.packs else (range(op.plain_type.rank), back)
    return rewriter.replace(op, _relaid(op, source, op.dest, plain, packed))


@into_relayouts(linalg.Structured)
def transpose_of_relayout(op: linalg.Structured, rewriter: Rewriter) -> bool:
    order = _transposition(op)
    first = op.operands[0].defined_by(linalg.RelayoutOp) if order is not None else None
    if first is None or order is None or (first.packs and not _keeps_tiles_inside(first, order)):
        return False
    type = first.dest.type
    dest = build.cast(rewriter, op.outputs[0], type.replace(shape=tuple(permuted(type.shape, order))))
    back = linalg.inverse_permutation(order)
    plain, packed = (range(first.plain_type.rank), order) if first.packs else (back, range(first.packed_type.rank))
    new = rewriter.insert(_relaid(first, first.source, dest, plain, packed))
    return rewriter.replace(op, build.cast(rewriter, new.results[0], op.results[0].type))


# Sums.


def _is_zero(value: Value) -> bool:
    number = uniform_number(constant_of(value.op.value if isinstance(value.op, linalg.Fill) else value))
    return number is not None and number.value == 0


@into_destinations(linalg.Structured)
def add_to_contraction(op: linalg.Structured, rewriter: Rewriter) -> bool:
    """add(x, contraction into zeros) -> contraction into x"""
    if op.name != "linalg.add" or not op.results or len(set(op.operand_types)) > 1:
        return False
    for start, total in (op.inputs, op.inputs[::-1]):
        first = total.defined_by(linalg.Structured)
        if first is None or not sums_products(first) or not total.has_one_use or not _is_zero(first.outputs[0]):
            continue
        combiner = combiner_of(first)
        if combiner and combiner.kind == "add" and Dominance().dominates(start, first):
            arith.drop_poison_flags(combiner.op)
            rewriter.set_operand(first, 2, start)
            return rewriter.replace(op, total)
    return False
