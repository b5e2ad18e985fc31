"""Packs and unpacks that cancel, pad nothing, or can have more static types."""

from __future__ import annotations

from pyopt.dialects import tensor
from pyopt.dialects.linalg import Pack, RelayoutOp, Unpack
from pyopt.dialects.linalg.canonicalize.shapes import cast_all, retype
from pyopt.dialects.tensor.canonicalize.casts import before_cast
from pyopt.ir import DenseAttr, DestinationStyle, constant_of, uniform_number
from pyopt.ir.interfaces.slices import same_mixed
from pyopt.ir.verifier import has_valid_types
from pyopt.rewrite import Folded, Rewriter, fold, pattern


@fold(RelayoutOp)
def relayout_of_splat(op: RelayoutOp) -> Folded:
    """A splat stays one, if any padding is the same number."""
    splat, type = constant_of(op.source), op.result.type
    if not isinstance(splat, DenseAttr) or not splat.is_splat or not type.is_static:
        return None
    padding = op.padding_value if isinstance(op, Pack) else None
    is_same = padding is None or (constant_of(padding) or padding) is uniform_number(splat)
    return splat.with_type(type) if is_same and type.element is splat.type.element else None


def _undo_each_other(pack: Pack, unpack: Unpack) -> bool:
    same_order = (pack.inner_dims_pos, pack.outer_order) == (unpack.inner_dims_pos, unpack.outer_order)
    return pack.padding_value is None and same_order and same_mixed(pack.inner_tiles, unpack.inner_tiles)


def _tiles_static_dims(op: RelayoutOp) -> bool:
    return all(op.plain_type.shape[dim] is not None for dim in op.inner_dims_pos)


@pattern(Pack)
def pack_of_unpack(op: Pack, rewriter: Rewriter) -> bool:
    """pack(unpack(x)) -> x, without padding."""
    unpack = op.source.defined_by(Unpack)
    if unpack is None or unpack.source.type is not op.result.type or not _undo_each_other(op, unpack):
        return False
    return rewriter.replace(op, unpack.source)


@pattern(Unpack)
def unpack_of_pack(op: Unpack, rewriter: Rewriter) -> bool:
    """unpack(pack(x)) -> x, without padding. Along a tiled dimension of dynamic size the result may be shorter."""
    pack = op.source.defined_by(Pack)
    if pack is None or pack.source.type is not op.result.type or not _undo_each_other(pack, op):
        return False
    return _tiles_static_dims(op) and rewriter.replace(op, pack.source)


@pattern(Pack)
def drop_unused_padding(op: Pack, rewriter: Rewriter) -> bool:
    """Tiles that are known to be full need no padding value."""
    is_static = _tiles_static_dims(op) and all(isinstance(tile, int) for tile in op.inner_tiles)
    if op.padding_value is None or not is_static or op.has_partial_tiles:
        return False
    op.padding_value = None
    return rewriter.modified(op)


@pattern(Unpack)
def unpack_into_earlier_tensor(op: Unpack, rewriter: Rewriter) -> bool:
    """unpack(x into f(into y)) -> unpack(x into y), since every element is overwritten."""
    producer = op.dest.defined_by(DestinationStyle)
    return producer is not None and rewriter.set_operand(op, 1, producer.init_operands[op.dest.index])


@pattern(Unpack)
def unpack_only_the_slice(op: Unpack, rewriter: Rewriter) -> bool:
    """extract_slice(unpack(x into y)) -> unpack(x into extract_slice(y)), if the slice only shortens last tiles."""
    user = next(iter(op.result.users), None)
    if not op.result.has_one_use or not isinstance(user, tensor.ExtractSlice) or user.dropped_dims:
        return False
    packed, slice = op.packed_type, user.slice
    if not packed.is_static or op.packed_shape(slice.shape) != packed.shape:
        return False
    if not slice.has_zero_offsets or not slice.has_unit_strides:
        return False
    dest = rewriter(tensor.ExtractSlice.of(op.dest, slice.folded()))
    shorter = rewriter(op.remade([op.source, dest], [dest.type]))
    return rewriter.replace(user, shorter) and rewriter.erase(op)


@pattern(RelayoutOp)
def share_untiled_sizes(op: RelayoutOp, rewriter: Rewriter) -> bool:
    """A dimension that is not tiled has the same size on both sides."""
    plain, packed = [*op.plain_type.shape], [*op.packed_type.shape]
    for at, dim in enumerate(op.outer_order):
        if dim not in op.inner_dims_pos:
            plain[dim] = packed[at] = packed[at] if plain[dim] is None else plain[dim]
    types = [op.plain_type.replace(shape=tuple(plain)), op.packed_type.replace(shape=tuple(packed))]
    if types == [op.plain_type, op.packed_type]:
        return False
    operands = cast_all(rewriter, op.operands[:2], types if isinstance(op, Pack) else types[::-1])
    retype(op, rewriter, [*operands, *op.operands[2:]])
    return True


@pattern(RelayoutOp)
def take_tiles_before_casts(op: RelayoutOp, rewriter: Rewriter) -> bool:
    """op(cast(x)) -> cast(op(x)), where the tile sizes that the packed type then shows become static."""
    source, dest = before_cast(op.source), before_cast(op.dest)
    if [source, dest] == op.operands[:2]:
        return False
    new = op.remade([source, dest, *op.operands[2:]], [dest.type])
    shown = new.packed_type.shape[new.plain_type.rank :]
    new.inner_tiles = [tile if size is None else size for tile, size in zip(op.inner_tiles, shown, strict=True)]
    if not has_valid_types(new) or (isinstance(new, Pack) and new.padding_value is None and new.has_partial_tiles):
        new.erase()
        return False
    return rewriter.replace(op, tensor.cast_to(rewriter, rewriter(new), op.result.type))
