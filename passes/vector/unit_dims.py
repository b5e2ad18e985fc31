"""Patterns that take dimensions of size 1 out of vector ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects import build, memref, scf, vector
from pyopt.dialects.vector import UNIT_DIM, Dim, dims_of, vector_of
from pyopt.dialects.vector.lower.rows import broadcast, extract, lift_mask, transposed, under_mask
from pyopt.dialects.vector.lower.transfers import transfer_like
from pyopt.ir import Elementwise, MemRefType, Op, Type, Value, VectorType, constant_int
from pyopt.ir.interfaces.slices import Slice, without_dims
from pyopt.passes.vector.contractions import contraction
from pyopt.passes.vector.sinking import is_lanewise, on_other_lanes
from pyopt.rewrite import Patterns, Rewriter

# Any such dimension, by shape casts.
unit_dim_patterns = Patterns()
# The leading ones, by extracts and broadcasts.
leading_unit_patterns = Patterns()
# Those that a transfer shares with its buffer, by subviews: all of them, or the last ones.
unit_view_patterns = Patterns()
inner_unit_patterns = Patterns()


def _units(type: Type) -> list[int]:
    return [at for at, dim in enumerate(dims_of(type)) if dim == UNIT_DIM]


def _without(type: Type, dropped: Sequence[int]) -> VectorType:
    return vector_of(without_dims(dims_of(type), dropped) or [UNIT_DIM], type.scalar)


def _squeezed(type: Type) -> VectorType:
    return _without(type, _units(type))


def _cast(b: Rewriter, value: Value, type: Type) -> Value[Any]:
    return b.folded(vector.ShapeCast(value, result=type))


@unit_dim_patterns(Elementwise)
def squeeze_arithmetic(op: Op, b: Rewriter) -> bool:
    if not is_lanewise(op) or len(dims_of(op.result.type)) < 2 or not _units(op.result.type):
        return False
    operands = [b(vector.ShapeCast(each, result=_squeezed(each.type))) for each in op.operands]
    return b.replace(op, vector.ShapeCast(on_other_lanes(op, b, operands), result=op.result.type))


@unit_dim_patterns(vector.Transpose)
def squeeze_transpose(op: vector.Transpose, b: Rewriter) -> bool:
    old = op.source.type
    if not old.rank or _squeezed(old) is old:
        return False
    kept = without_dims(range(old.rank), _units(old))
    order = [kept.index(at) for at in op.permutation if at in kept] or [0]
    turned = b(vector.Transpose(b(vector.ShapeCast(op.source, result=_squeezed(old))), order))
    return b.replace(op, vector.ShapeCast(turned, result=op.result.type))


@unit_dim_patterns(scf.For)
def squeeze_carried_vector(op: scf.For, b: Rewriter) -> bool:
    at = next((at for at, type in enumerate(op.result_types) if dims_of(type) and _squeezed(type) is not type), None)
    if at is None:
        return False
    old, body = op.results[at].type, op.body.block
    op.set_operand(3 + at, b(vector.ShapeCast(op.inits[at], result=_squeezed(old))))
    for value in (op.iter_args[at], op.results[at]):
        value.type = _squeezed(old)
        back = b.after(value).insert(vector.ShapeCast(value, result=old))
        b.replace_uses(value, back.result, lambda user, back=back: user is not back)  # type: ignore[misc]
    yielded = b.before(body.terminator)(vector.ShapeCast(op.yielded[at], result=_squeezed(old)))
    return b.set_operand(body.terminator, at, yielded)


# Leading dimensions.


def _leading(type: Type) -> int:
    """How many there are. The last dimension stays."""
    dims = dims_of(type)[:-1]
    return next((at for at, dim in enumerate(dims) if dim != UNIT_DIM), len(dims))


def _inner(b: Rewriter, value: Value, count: int) -> Value[Any]:
    return extract(b, value, *[0] * count) if count else value


def _restore(op: Op, b: Rewriter, value: Value) -> bool:
    return b.replace(op, broadcast(b, value, op.result.type))


@leading_unit_patterns(Elementwise)
def trim_arithmetic(op: Op, b: Rewriter) -> bool:
    if len(op.results) != 1 or op.regions or not (count := _leading(op.result.type)):
        return False
    operands = [_inner(b, each, count) if dims_of(each.type) else each for each in op.operands]
    return _restore(op, b, b(op.remade(operands, [vector.part_type(op.result.type.expect(VectorType), count)])))


@leading_unit_patterns(vector.ExtractStridedSlice)
def trim_extracted_slice(op: vector.ExtractStridedSlice, b: Rewriter) -> bool:
    count = _leading(op.source.type)
    if not count or len(op.offsets) <= count:
        return False
    part = vector.ExtractStridedSlice(_inner(b, op.source, count), op.offsets[count:], op.sizes[count:])
    return _restore(op, b, b(part))


@leading_unit_patterns(vector.InsertStridedSlice)
def trim_inserted_slice(op: vector.InsertStridedSlice, b: Rewriter) -> bool:
    own, count = _leading(op.value.type), _leading(op.dest.type)
    if not own and not count:
        return False
    value, dest = _inner(b, op.value, own), _inner(b, op.dest, count)
    return _restore(op, b, b(vector.InsertStridedSlice(value, dest, op.offsets[count:])))


@leading_unit_patterns(vector.Insert)
def trim_insert(op: vector.Insert, b: Rewriter) -> bool:
    own, count = _leading(op.value.type), _leading(op.dest.type)
    if not (own or count) or any(at != 0 for at in op.position[:count]):
        return False
    value, dest = _inner(b, op.value, own), _inner(b, op.dest, count)
    position, depth = [*op.position[count:]], dest.type.rank - len(dims_of(value.type))
    return _restore(op, b, b(vector.Insert(value, dest, position + [0] * (depth - len(position)))))


@leading_unit_patterns(vector.ConstantMask)
def trim_constant_mask(op: vector.ConstantMask, b: Rewriter) -> bool:
    count = _leading(op.result.type)
    if not count:
        return False
    return _restore(
        op, b, b(vector.ConstantMask(sizes=op.sizes[count:], result=vector.part_type(op.result.type, count)))
    )


@leading_unit_patterns(vector.TransferRead, vector.TransferWrite)
def trim_transfer(op: vector.TransferOp, b: Rewriter) -> bool:
    """A dimension that may be out of bounds stays: an index without a dimension must be inside."""
    type, along = op.vector_type, op.permutation_map.positions
    count = _leading(type)
    if not count or op.is_masked or op.base.type.element is not type.element or not all(op.in_bounds[:count]):
        return False
    if op.mask and all(at is None for at in along[count:]):
        return False
    part, mask = vector.part_type(type, count).expect(VectorType), op.mask
    moved = _inner(b, op.value, count) if isinstance(op, vector.TransferWrite) else part
    if mask:
        wanted = vector.transfer_mask_type(part, op.permutation_map.with_results(op.permutation_map.results[count:]))
        fewer = mask.type.rank - wanted.rank
        is_leading = dims_of(mask.type)[fewer:] == dims_of(wanted)
        mask = _inner(b, mask, fewer) if is_leading else _cast(b, mask, wanted)
    new = b.insert(transfer_like(op, moved, along[count:], op.in_bounds[count:], mask=mask))
    return b.replace(op, new) if isinstance(op, vector.TransferWrite) else _restore(op, b, new.results[0])


@leading_unit_patterns(vector.Contract)
def trim_contraction(op: vector.Contract, b: Rewriter) -> bool:
    """Drops the iterator of the result's first dimension."""
    along, dims = op.operand_iterators(), dims_of(op.acc.type)
    if len(dims) < 2 or dims[0] != UNIT_DIM:
        return False
    unit, (root, mask) = along[2][0], lift_mask(op, b)

    def trimmed(value: Value, own: Sequence[int]) -> Value:
        if unit not in own:
            return value
        at = own.index(unit)
        if _leading(value.type) < at:
            value = transposed(b, value, [at, *without_dims(range(len(own)), [at])])
        return extract(b, value, 0)

    operands = [trimmed(value, own) for value, own in zip(op.operands, along, strict=True)]
    new = contraction(op, operands, [[at for at in own if at != unit] for own in along])
    return _restore(root, b, under_mask(b, new, mask and trimmed(mask, range(len(op.iterator_types)))))


# Transfers.


def _is_plain_transfer(op: vector.TransferOp) -> bool:
    base = op.base.type
    is_on_buffer = isinstance(base, MemRefType) and base.strides_and_offset() is not None
    return is_on_buffer and op.is_minor_identity and base.element is op.vector_type.element


def _on_view(
    op: vector.TransferOp, b: Rewriter, dropped: Sequence[int], dims: Sequence[Dim], plain: bool = False
) -> bool:
    """Replaces a transfer with one of a vector with `dims`, on a view of its buffer without `dropped`.

    A `plain` view has no layout.
    """
    first = op.base.type.rank - op.vector_type.rank
    type = vector_of(dims, op.vector_type.element)
    root, outer = lift_mask(op, b)
    mask, outer = (each and _smaller_mask(b, each, dims) for each in (op.mask, outer))
    view = b(memref.SubView.dropping(op.base, Slice.of(build.sizes(b, op.base)), dropped))
    if plain:
        view.type = view.type.replace(layout=None)
    in_bounds = without_dims(op.in_bounds, [at - first for at in dropped])
    fields: dict[str, Any] = {"mask": mask, "in_bounds": in_bounds}
    indices = without_dims(op.indices, dropped)
    if isinstance(op, vector.TransferWrite):
        write = vector.TransferWrite(_cast(b, op.value, type), view, indices, **fields)
        b.insert(vector.Mask.around(write, outer) if outer else write)
        return b.erase(root)
    assert isinstance(op, vector.TransferRead)
    read = under_mask(b, vector.TransferRead(view, indices, op.padding, result=type, **fields), outer)
    return b.replace(root, _cast(b, read, op.vector_type))


def _sizes_without_units(mask: Value) -> list[Value] | None:
    """Those of a `create_mask` that is on in its dimensions of size 1."""
    made, units = mask.defined_by(vector.CreateMask), _units(mask.type)
    if made and all(constant_int(made.sizes[at]) == 1 for at in units):
        return [*without_dims(made.sizes, units)]
    return None


def _smaller_mask(b: Rewriter, mask: Value, dims: Sequence[Dim]) -> Value:
    type, sizes = vector_of(dims, mask.type.scalar), _sizes_without_units(mask)
    return b(vector.CreateMask(sizes, result=type)) if sizes and len(sizes) == len(dims) else _cast(b, mask, type)


@unit_view_patterns(vector.TransferRead, vector.TransferWrite)
def transfer_without_unit_dims(op: vector.TransferOp, b: Rewriter) -> bool:
    """For one that starts at the origin, and whose vector has the other dimensions of its buffer."""
    dropped = [at for at, size in enumerate(op.base.type.shape) if size == 1]
    if (
        not dropped
        or not _is_plain_transfer(op)
        or not all(op.in_bounds)
        or any(constant_int(at) != 0 for at in op.indices)
    ):
        return False
    dims, masking = without_dims(op.extents, dropped), op.parent_op if op.is_masked else None
    if UNIT_DIM in dims or any(op.extents[at] != UNIT_DIM for at in dropped) or ((op.mask or masking) and not dims):
        return False
    if (op.mask and not _sizes_without_units(op.mask)) or (isinstance(masking, vector.Mask) and masking.passthru):
        return False
    return _on_view(op, b, dropped, dims, plain=op.base.type.expect(MemRefType).has_identity_layout)


@inner_unit_patterns(vector.TransferRead, vector.TransferWrite)
def transfer_without_inner_unit_dims(op: vector.TransferOp, b: Rewriter) -> bool:
    if not _is_plain_transfer(op) or op.mask or op.is_masked or op.vector_type.rank < 2:
        return False
    base, dims = op.base.type.expect(MemRefType), dims_of(op.vector_type)
    layout, count = base.strides_and_offset(), 0
    assert layout is not None
    while count < len(dims) and (base.shape[~count], layout.strides[~count], dims[~count]) == (1, 1, UNIT_DIM):
        count += 1
    if not count or not all(op.in_bounds[-count:]):
        return False
    return _on_view(op, b, range(base.rank - count, base.rank), dims[:-count])
