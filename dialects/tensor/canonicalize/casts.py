"""Casts move towards the users, so that each op has the most static types that are known."""

from __future__ import annotations

from typing import TypeVar

from pyopt.dialects.tensor import Bitcast, Cast, Concat, InsertSlice, cast_to, concatenated_type, merged_shape
from pyopt.ir import DestinationStyle, IRError, Loop, Op, Size, TensorType, Type, Value, compatible_types, verify
from pyopt.rewrite import Folded, Rewriter, fed_by, fold, pattern

T = TypeVar("T", bound=Type)


def before_cast(value: Value[T]) -> Value[T]:
    """The source of the cast that gives `value`, if that cast only forgets sizes; else `value`."""
    cast = value.defined_by(Cast)
    return cast.source.expect(type(value.type)) if cast is not None and cast.only_forgets else value


def replace_and_cast(op: Op, rewriter: Rewriter, new: Op) -> bool:
    """Replaces an op by one whose result may have another type, and a cast back."""
    return rewriter.replace(op, cast_to(rewriter, rewriter(new), op.results[0].type))


@fold(Cast, Bitcast)
def cast_to_same_type(op: Cast | Bitcast) -> Folded:
    """cast(x : T) : T -> x"""
    return op.source if op.source.type is op.result.type else None


@pattern(Bitcast)
def skip_chained_bitcast(op: Bitcast, rewriter: Rewriter) -> bool:
    """bitcast(bitcast(x)) -> bitcast(x)"""
    first = op.source.defined_by(Bitcast)
    if first is None or not compatible_types(first.source.type, op.result.type):
        return False
    return rewriter.replace(op, Bitcast(first.source, result=op.result.type))


def _known_shape(*types: Type) -> tuple[Size, ...] | None:
    shapes = [type.shape for type in types if isinstance(type, TensorType)]
    return merged_shape(*shapes) if shapes else None


@pattern(Cast)
def skip_chained_cast(op: Cast, rewriter: Rewriter) -> bool:
    """cast(cast(x)) -> cast(x), unless the type in between claims something that the other two do not."""
    first = op.source.defined_by(Cast)
    if first is None:
        return False
    ends, middle = (first.source.type, op.result.type), op.source.type
    if not compatible_types(*ends, middle) or _known_shape(*ends) != _known_shape(*ends, middle):
        return False
    return rewriter.replace(op, Cast(first.source, result=op.result.type))


def _is_valid(op: Op) -> bool:
    try:
        verify(op)
    except IRError:
        return False
    return True


@pattern(DestinationStyle)
@fed_by(Cast)
def take_operands_before_casts(op: DestinationStyle, rewriter: Rewriter) -> bool:
    """op(cast(x)) -> cast(op(x)), for casts that forget sizes. The results take the types of the new inits."""
    if isinstance(op, Loop | InsertSlice):
        return False
    operands = [*map(before_cast, op.operands)]
    if operands == op.operands:
        return False
    new = op.clone()
    op.block.insert(new, op)
    new.set_operands(operands)
    new.set_results([init.type for init in new.init_operands][: len(op.results)])
    # Sizes that disagree are undefined while they are hidden, but invalid once the types show them.
    if not _is_valid(new):
        new.erase()
        return False
    rewriter.inserted(new)
    return rewriter.replace(op, [cast_to(rewriter, *pair) for pair in zip(new.results, op.result_types, strict=True)])


@fold(Concat)
def concat_of_one(op: Concat) -> Folded:
    """concat(x) -> x"""
    return op.operands[0] if op.operand_types == op.result_types else None


@pattern(Concat)
def refine_concat(op: Concat, rewriter: Rewriter) -> bool:
    """Each input, and the result, is given the sizes that the inputs know between them."""
    if len(op.inputs) == 1:
        return rewriter.replace(op, Cast(op.inputs[0], result=op.result.type))
    inferred, inputs = concatenated_type([each.type for each in op.inputs], op.dim), []
    for each in op.inputs:
        shape = tuple([each.type.shape[dim] if dim == op.dim else size for dim, size in enumerate(inferred.shape)])
        inputs.append(cast_to(rewriter, each, each.type.replace(shape=shape)))
    if inputs != op.operands:
        op.set_operands(inputs)
        return rewriter.modified(op)
    type = op.result.type
    if merged_shape(type.shape, inferred.shape) == type.shape:
        return False
    return replace_and_cast(op, rewriter, Concat(inputs, dim=op.dim, result=type.replace(shape=inferred.shape)))
