"""Casts, the ops that see through them, and copies."""

from __future__ import annotations

from collections.abc import Callable

from pyopt.dialects import memref
from pyopt.ir import MemRefType, Op, Value, compatible_types
from pyopt.rewrite import Folded, Rewriter, fed_by, fold, pattern
from pyopt.rewrite.folding import take_instead


def fold_memref_casts(op: Op, accepts: Callable[[Value, Value], object] = lambda source, cast: True) -> bool:
    """Replaces each operand that is a cast of a ranked memref by that memref, if `accepts(source, cast)`."""
    changed = False
    for at, operand in enumerate(op.operands):
        cast = operand.defined_by(memref.Cast)
        if cast is None or cast.source is operand or not isinstance(cast.source.type, MemRefType):
            continue
        if accepts(cast.source, operand):
            op.set_operand(at, cast.source)
            changed = True
    return changed


def better_known(value: Value) -> Value | None:
    """The source of a cast that only forgets what that source's type says."""
    cast = value.defined_by(memref.Cast)
    return cast.source if cast and memref.only_forgets(cast.source.type, value.type) else None


def replace_with_cast(op: Op, new: Op | Value, rewriter: Rewriter) -> bool:
    """Replaces `op` by a value or a new op, cast back to the old type.

    Declines where the types contradict each other, as they can in code that must never run.
    """
    value, type = new if isinstance(new, Value) else new.result, op.result.type
    if not memref.are_cast_compatible(value.type, type):
        if isinstance(new, Op):
            new.drop_references()
        return False
    (value,) = rewriter.values_of(new)
    return rewriter.replace(op, value if value.type is type else memref.Cast(value, result=type))


@fold(memref.Load, memref.AtomicRMW, memref.Prefetch, memref.Dealloc, memref.DmaStart, memref.DmaWait)
@fed_by(memref.Cast)
def access_through_cast(op: Op) -> Folded:
    """load(cast(x)) -> load(x), and so for each op that needs only the buffer"""
    return fold_memref_casts(op)


@fold(memref.Store)
@fed_by(memref.Cast)
def store_through_cast(op: memref.Store) -> Folded:
    """store(v, cast(x)) -> store(v, x); a memref that is stored keeps its type"""
    return fold_memref_casts(op, lambda source, cast: cast is not op.value)


@fold(memref.CastOp)
def cast_to_same_type(op: memref.CastOp) -> Folded:
    """cast(x) -> x"""
    return op.source if op.source.type is op.result.type else None


@fold(memref.Cast)
def cast_of_cast(op: memref.Cast) -> Folded:
    """cast(cast(x)) -> cast(x)"""
    return fold_memref_casts(op, lambda source, cast: memref.are_cast_compatible(source.type, op.result.type))


@fold(memref.MemorySpaceCast)
def space_cast_of_space_cast(op: memref.MemorySpaceCast) -> Folded:
    """memory_space_cast(memory_space_cast(x)) -> memory_space_cast(x)"""
    first = op.source.defined_by(memref.MemorySpaceCast)
    return first is not None and take_instead(op, first.source)


@fold(memref.Copy)
@fed_by(memref.Cast)
def copy_through_cast(op: memref.Copy) -> Folded:
    """copy(cast(x), y) -> copy(x, y), on either side, unless the cast knows more of the shape"""

    def loses_no_size(source: Value, cast: Value) -> bool:
        if not isinstance(cast.type, MemRefType):
            return False
        same_shape = source.type.expect(MemRefType).shape == cast.type.shape
        other = op.target if cast is op.source else op.source
        return same_shape or (memref.only_forgets(source.type, cast.type) and compatible_types(source.type, other.type))

    return fold_memref_casts(op, loses_no_size)


@pattern(memref.Copy)
def copy_that_changes_nothing(op: memref.Copy, rewriter: Rewriter) -> bool:
    """A copy of a buffer onto itself, or of no elements, is erased."""
    is_empty = any(isinstance(type, MemRefType) and 0 in type.shape for type in op.operand_types)
    return (is_empty or op.source is op.target) and rewriter.erase(op)
