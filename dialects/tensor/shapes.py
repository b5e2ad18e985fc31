"""The sizes of tensors as values, for code that builds IR."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyopt.dialects.arith import index_value
from pyopt.dialects.tensor.ops import Cast, Dim, Generate
from pyopt.dialects.tensor.slicing import ExtractSlice
from pyopt.ir import Builder, DestinationStyle, Mixed, TensorType, Type, Value
from pyopt.ir.registry import OpTable

# `@result_size(SomeOp)` marks `rule(op, builder, result, dim) -> Mixed`, which computes one dynamic size of one of
# the op's results from its operands alone. A dialect keeps its rules in a module called `sizes`.
result_size: OpTable[Callable[[Any, Builder, Value, int], Mixed]] = OpTable("sizes")

# As `analysis.LONGEST_SEARCH`, whose import would slow each run that only reads tensor ops.
_LONGEST_CHAIN = 64


def first_destination(tensor: Value, kind: type[DestinationStyle] = DestinationStyle) -> Value | None:
    """The tensor, of the same sizes, that a chain of `kind` ops began to update; None if that lies too far back."""
    for _ in range(_LONGEST_CHAIN):
        if not isinstance(tensor.op, kind):
            return tensor
        tensor = tensor.op.init_operands[tensor.index]
    return None


def known_size(tensor: Value, dim: int) -> Mixed | None:
    """A size that is at hand without building anything: a static one, or an operand of the tensor's producer."""
    size, op = tensor.type.expect(TensorType).shape[dim], tensor.op
    if size is None and (isinstance(op, Generate) or (isinstance(op, ExtractSlice) and not op.dropped_dims)):
        return op.sizes[dim]
    return size


def mixed_size(builder: Builder, tensor: Value, dim: int) -> Mixed:
    """One size of a ranked tensor: a number if its type has it, else a value, which may be a new `tensor.dim`."""
    size = known_size(tensor, dim)
    if size is not None:
        return size
    for _ in range(_LONGEST_CHAIN):
        if not isinstance(tensor.op, Cast) or not tensor.op.only_forgets:
            break
        tensor = tensor.op.source
    size = known_size(tensor, dim)
    return builder(Dim(tensor, index_value(builder, dim))) if size is None else index_value(builder, size)


def mixed_sizes(builder: Builder, tensor: Value) -> list[Mixed]:
    return [mixed_size(builder, tensor, dim) for dim in range(tensor.type.expect(TensorType).rank)]


def size_from_operands(builder: Builder, tensor: Value, dim: int) -> Mixed:
    """As `mixed_size`, but without a use of the tensor itself wherever its producer can say how."""
    op, size = tensor.op, tensor.type.expect(TensorType).shape[dim]
    if op is None or size is not None:
        return mixed_size(builder, tensor, dim)
    rule = result_size.get(type(op))
    if rule is not None:
        return index_value(builder, rule(op, builder, tensor, dim))
    return mixed_size(builder, op.init_operands[tensor.index] if isinstance(op, DestinationStyle) else tensor, dim)


def sizes_from_operands(builder: Builder, tensor: Value) -> list[Mixed]:
    return [size_from_operands(builder, tensor, dim) for dim in range(tensor.type.expect(TensorType).rank)]


def cast_to(builder: Builder, tensor: Value, type: Type) -> Value:
    """The tensor under `type`, through a cast if it has another."""
    return tensor if tensor.type is type else builder(Cast(tensor, result=type))
