"""Constant sizes move into types, and questions about a shape go to where it was decided."""

from __future__ import annotations

from pyopt.dialects import arith
from pyopt.dialects.tensor import Cast, Dim, Empty, Extract, Generate, Rank, Reshape, first_destination, known_size
from pyopt.dialects.tensor.canonicalize.casts import before_cast, replace_and_cast
from pyopt.ir import DestinationStyle, IntegerAttr, TensorType, index
from pyopt.ir.interfaces.slices import more_static_shape
from pyopt.rewrite import Folded, Rewriter, fold, pattern
from pyopt.rewrite.folding import take_instead


@fold(Rank)
def rank_of_ranked(op: Rank) -> Folded:
    """The rank of a ranked tensor is a constant."""
    type = op.tensor.type
    return IntegerAttr(type.rank, index) if isinstance(type, TensorType) else None


@fold(Dim)
def dim_that_is_known(op: Dim) -> Folded:
    """A size that is in the type, or is an operand of the producer, is that; dim(cast(x)) -> dim(x)"""
    if op.constant_dim is None:
        return None
    size = known_size(op.source, op.constant_dim)
    return IntegerAttr(size, index) if isinstance(size, int) else size or take_instead(op, before_cast(op.source))


@pattern(Dim)
def dim_of_producer(op: Dim, rewriter: Rewriter) -> bool:
    """A cast has the sizes of its source, a destination-style result those of its init, an empty tensor its own."""
    producer = op.source.op
    if isinstance(producer, Cast) and not (isinstance(type := producer.source.type, TensorType) and type.rank == 0):
        return rewriter.replace(op, Dim(producer.source, op.index))
    if isinstance(producer, DestinationStyle):
        origin = first_destination(op.source)
        return origin is not None and rewriter.set_operand(op, 0, origin)
    if isinstance(producer, Empty) and op.constant_dim is not None:
        return rewriter.replace(op, arith.index_value(rewriter, producer.sizes[op.constant_dim]))
    return False


@pattern(Dim)
def dim_of_reshape(op: Dim, rewriter: Rewriter) -> bool:
    """dim(reshape(x, shape), i) -> shape[i]"""
    reshape = op.source.defined_by(Reshape)
    if reshape is None:
        return False
    size = rewriter(Extract(reshape.shape, [op.index]))
    return rewriter.replace(op, size if size.type is index else arith.IndexCast(size, result=index))


@pattern(Empty, Generate)
def fold_constant_sizes(op: Empty | Generate, rewriter: Rewriter) -> bool:
    """empty(%c4) : tensor<?> -> cast(empty() : tensor<4>), and likewise for generate."""
    folded = more_static_shape(op.result.type.shape, op.dynamic_sizes)
    if folded is None:
        return False
    shape, sizes = folded
    new = op.create(sizes, [op.result.type.replace(shape=shape)], regions=[region.take() for region in op.regions])
    return replace_and_cast(op, rewriter, new)


@pattern(Cast)
def cast_of_empty(op: Cast, rewriter: Rewriter) -> bool:
    """A cast that adds sizes to an empty tensor is an empty tensor of its type."""
    empty = op.source.defined_by(Empty)
    if empty is None or not op.only_refines:
        return False
    type, sizes = op.result.type.expect(TensorType), empty.sizes
    return rewriter.replace(op, Empty([sizes[dim] for dim in type.dynamic_dims], result=type))
