"""Chains of reshapes, on tensors and on memrefs. Importing this registers the rules for every such op."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

from pyopt.dialects import arith
from pyopt.ir import MemRefType, Mixed, Value, constant_int
from pyopt.ir.interfaces.reassociation import (
    CollapseOp,
    ExpandOp,
    ReassociatingOp,
    Reassociation,
    compose_reassociations,
    divide_reassociations,
    find_reassociation,
    groups_of,
    is_determined,
)
from pyopt.rewrite import Folded, Rewriter, fold, pattern


def _is_contiguous(*ops: ReassociatingOp) -> bool:
    types = [type for op in ops for type in (op.expanded_type, op.collapsed_type)]
    return all(type.has_identity_layout for type in types if isinstance(type, MemRefType))


@fold(ReassociatingOp)
def reshape_that_is_undone(op: ReassociatingOp) -> Folded:
    """A reshape that keeps the type is its source, and so is one that undoes the reshape before it."""
    source, type = op.operands[0], op.results[0].type
    if source.type is type:
        return source
    first = source.defined_by(ReassociatingOp)
    if first is None or first.operands[0].type is not type:
        return None
    shape, groups = (op.expanded_type if op.expands else op.collapsed_type).shape, op.reassociation
    is_inverse = groups == first.reassociation and (
        not op.expands or all(is_determined([shape[dim] for dim in group]) for group in groups)
    )
    return first.operands[0] if is_inverse or is_determined(shape) else None


def _replace_by_reshape(
    op: ReassociatingOp,
    rewriter: Rewriter,
    like: ReassociatingOp,
    source: Value,
    groups: Reassociation,
    sizes: Sequence[Mixed] = (),
) -> bool:
    """Replaces `op` by a reshape of `source`, of the same class as `like`."""
    operands = (source, sizes) if like.expands else (source,)
    return rewriter.replace(op, type(like)(*operands, reassociation=groups, result=op.results[0].type))


@pattern(ReassociatingOp)
def compose_like_reshapes(op: ReassociatingOp, rewriter: Rewriter) -> bool:
    """collapse(collapse(x)) -> collapse(x), and expand(expand(x)) -> expand(x)"""
    first = op.operands[0].defined_by(type(op))
    if first is None or not _is_contiguous(first, op):
        return False
    fine, coarse = (op, first) if op.expands else (first, op)
    groups = compose_reassociations(fine.reassociation, coarse.reassociation)
    sizes = op.output_shape if isinstance(op, ExpandOp) else ()
    return _replace_by_reshape(op, rewriter, op, first.operands[0], groups, sizes)


def _product(rewriter: Rewriter, sizes: Sequence[Mixed]) -> Mixed:
    factors = [size for size in sizes if isinstance(size, Value) and constant_int(size) is None]
    known = math.prod(number for number in map(constant_int, sizes) if number is not None)
    if not factors:
        return known
    if known != 1:
        factors.append(arith.index_value(rewriter, known))
    return reduce(lambda left, right: rewriter(arith.MulI(left, right)), factors)


@pattern(CollapseOp)
def compose_collapse_of_expand(op: CollapseOp, rewriter: Rewriter) -> bool:
    """collapse(expand(x)) is one reshape of x, if the groups of one lie within those of the other."""
    first = op.operands[0].defined_by(ExpandOp)
    if first is None or not _is_contiguous(first, op) or first.collapsed_type.rank == op.collapsed_type.rank:
        return False
    coarse, fine = sorted((first.reassociation, op.reassociation), key=len)
    groups = divide_reassociations(coarse, fine)
    if groups is None:
        return False
    if first.collapsed_type.rank > op.collapsed_type.rank:
        return _replace_by_reshape(op, rewriter, op, first.operands[0], groups)
    split = first.output_shape
    sizes = [
        _product(rewriter, [split[dim] for dim in group]) if size is None else size
        for size, group in zip(op.collapsed_type.shape, op.reassociation, strict=True)
    ]
    return _replace_by_reshape(op, rewriter, first, first.operands[0], groups, sizes)


def _collapse_between(large: ReassociatingOp, small: ReassociatingOp) -> Reassociation | None:
    """The groups that collapse the expanded type of one op to that of another with the same collapsed type."""
    expanded, collapsed = large.expanded_type.shape, small.expanded_type.shape
    if not large.reassociation:
        return find_reassociation(expanded, collapsed)
    lengths: list[int] = []
    for many, few in zip(large.reassociation, small.reassociation, strict=True):
        groups = find_reassociation([expanded[dim] for dim in many], [collapsed[dim] for dim in few])
        if groups is None:
            return None
        lengths += map(len, groups)
    return groups_of(lengths)


@pattern(ExpandOp)
def compose_expand_of_collapse(op: ExpandOp, rewriter: Rewriter) -> bool:
    """expand(collapse(x)) is one reshape of x, if the sizes show that each group only merges or only splits."""
    first = op.operands[0].defined_by(CollapseOp)
    if first is None or not _is_contiguous(first, op) or first.expanded_type.rank == op.expanded_type.rank:
        return False
    large, small = (first, op) if first.expanded_type.rank > op.expanded_type.rank else (op, first)
    groups = _collapse_between(large, small)
    return groups is not None and _replace_by_reshape(op, rewriter, large, first.operands[0], groups, op.output_shape)
