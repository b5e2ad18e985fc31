"""Reshapes of constants, of casts and of each other. The rules that memrefs have too are in `reshape_rules`."""

from __future__ import annotations

from pyopt.dialects.tensor import (
    CollapseShape,
    Dim,
    ExpandShape,
    FromElements,
    Reshape,
    Splat,
    TensorReassociatingOp,
    cast_to,
)
from pyopt.dialects.tensor.canonicalize.casts import before_cast, replace_and_cast
from pyopt.ir import DenseAttr, TensorType, Value, compatible_shapes, constant_int, constant_of
from pyopt.ir.interfaces.reassociation import collapsed_shape, group_of
from pyopt.ir.interfaces.slices import fold_mixed
from pyopt.rewrite import Folded, Rewriter, fold, pattern
from pyopt.rewrite.folding import take_instead


@fold(Reshape)
def reshape_of_reshape(op: Reshape) -> Folded:
    """reshape(reshape(x, a), b) -> reshape(x, b)"""
    first = op.source.defined_by(Reshape)
    return first is not None and _have_equal_counts(first.source, op.result) and take_instead(op, first.source)


def _have_equal_counts(*tensors: Value) -> bool:
    """Whether the types allow equal numbers of elements."""
    types = [each.type for each in tensors]
    return len({type.element_count for type in types if isinstance(type, TensorType) and type.is_static}) <= 1


@fold(Reshape)
def reshape_to_same_shape(op: Reshape) -> Folded:
    """A reshape to the sizes that the source has already is the source."""
    type, listed = op.source.type, op.shape.defined_by(FromElements)
    if type is not op.result.type or not isinstance(type, TensorType):
        return None

    def is_own_size(dim: int, size: Value) -> bool:
        if isinstance(size.op, Dim):
            return size.op.source is op.source and size.op.constant_dim == dim
        return type.shape[dim] is not None and constant_int(size) == type.shape[dim]

    is_same = type.rank <= 1 or (listed is not None and all(map(is_own_size, range(type.rank), listed.operands)))
    return op.source if is_same else None


def _is_static(op: TensorReassociatingOp) -> bool:
    return op.src.type.is_static and op.result.type.is_static and _have_equal_counts(op.src, op.result)


@fold(TensorReassociatingOp)
def reshape_of_constant(op: TensorReassociatingOp) -> Folded:
    """A reshaped constant has the same data."""
    constant = constant_of(op.src)
    return constant.with_type(op.result.type) if isinstance(constant, DenseAttr) and _is_static(op) else None


@pattern(TensorReassociatingOp)
def reshape_of_listed_elements(op: TensorReassociatingOp, rewriter: Rewriter) -> bool:
    """A static splat or from_elements is made in the new shape at once."""
    maker = op.src.op
    if not isinstance(maker, Splat | FromElements) or not _is_static(op):
        return False
    return rewriter.replace(op, maker.create(maker.operands, op.result_types))


@pattern(CollapseShape)
def collapse_of_cast(op: CollapseShape, rewriter: Rewriter) -> bool:
    """collapse(cast(x)) -> cast(collapse(x)), for a cast that forgets sizes."""
    source = before_cast(op.src)
    if source is op.src:
        return False
    type = op.result.type.replace(shape=collapsed_shape(source.type.shape, op.reassociation))
    return replace_and_cast(op, rewriter, CollapseShape(source, reassociation=op.reassociation, result=type))


@pattern(ExpandShape)
def expand_of_cast(op: ExpandShape, rewriter: Rewriter) -> bool:
    """Where a cast has hidden a static size, the constant sizes that it is split into become static."""
    known, groups, old = before_cast(op.src).type.shape, op.reassociation, op.output_shape
    if known == op.src.type.shape or not groups:
        return False
    folded = fold_mixed(old)
    sizes = [old[dim] if known[group_of(groups, dim)] is None else folded[dim] for dim in range(len(old))]
    pairs = zip(op.result.type.shape, sizes, strict=True)
    shape = tuple([size if extent is None and isinstance(size, int) else extent for extent, size in pairs])
    source_shape = collapsed_shape(shape, groups)
    if sizes == old or not compatible_shapes(source_shape, known) or min(filter(None, shape), default=0) < 0:
        return False
    source = cast_to(rewriter, op.src, op.src.type.replace(shape=source_shape))
    return replace_and_cast(
        op, rewriter, ExpandShape(source, sizes, reassociation=groups, result=op.result.type.replace(shape=shape))
    )
