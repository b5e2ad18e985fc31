"""How the dialect's ops run. A tensor is a value here, so a buffer made of one is a copy, and the reverse."""

from __future__ import annotations

from pyopt.dialects import bufferization as ops
from pyopt.execute import Array, Machine, MemRef, UndefinedBehaviour, evaluate
from pyopt.execute.memory import Kind
from pyopt.execute.rules import owns_buffers
from pyopt.ir import BaseMemRefType, MemRefType, Op, StridedLayout, TensorType, compatible_shapes
from pyopt.ir.interfaces.slices import with_values


def _buffer_with(op: Op, machine: Machine, contents: Array, type: BaseMemRefType, kind: Kind) -> MemRef:
    """A new buffer of a type. Where that leaves strides or the offset open, they are as small as can be."""
    sizes = contents.shape
    if not isinstance(type, MemRefType):
        type = MemRefType(sizes, type.element)
    if not compatible_shapes(sizes, type.shape):
        raise UndefinedBehaviour(f"gives the type '{type}' to the shape {list(sizes)}")
    strided = None if type.has_identity_layout else type.strides_and_offset()
    if strided is not None:
        known = [(size, stride) for size, stride in zip(sizes, strided.strides, strict=True) if stride is not None]
        reach, strides = 1 + sum(max(size - 1, 0) * abs(stride) for size, stride in known), [*strided.strides]
        for dim in [dim for dim in reversed(range(type.rank)) if strides[dim] is None]:
            strides[dim], reach = reach, reach * max(sizes[dim], 1)
        type = type.replace(layout=StridedLayout(tuple(strides), strided.offset or 0))
    buffer = machine.allocate(op, type, sizes, [0] * type.layout_map().symbols, kind)
    buffer.write(contents)
    return buffer


@evaluate(ops.AllocTensor)
def _alloc_tensor(
    op: ops.AllocTensor, machine: Machine, sizes: list[int], copy: Array | None, hint: int | None
) -> Array:
    type = op.result.type.expect(TensorType)
    if copy is not None:
        return copy
    return Array.splat(machine.poison(op), with_values(type.shape, sizes), type.element)


@evaluate(ops.DeallocTensor)
def _dealloc_tensor(op: ops.DeallocTensor, machine: Machine, tensor: Array) -> None:
    """A value has nothing to free."""


@evaluate(ops.ToTensor)
def _to_tensor(op: ops.ToTensor, machine: Machine, buffer: MemRef) -> Array:
    return buffer.read()


@evaluate(ops.ToBuffer)
def _to_buffer(op: ops.ToBuffer, machine: Machine, tensor: Array) -> MemRef:
    # Whoever made the tensor owns its buffer, just as a caller owns an argument.
    buffer = _buffer_with(op, machine, tensor, op.buffer.type, "argument")
    if op.read_only:
        buffer.buffer.make_constant()
    return buffer


@evaluate(ops.Clone)
def _clone(op: ops.Clone, machine: Machine, source: MemRef) -> MemRef:
    return _buffer_with(op, machine, source.read(), op.output.type, "heap")


@evaluate(ops.MaterializeInDestination)
def _materialize(op: Op, machine: Machine, source: Array, dest: Array | MemRef) -> list[Array]:
    if isinstance(dest, MemRef):
        dest.write(source)
        return []
    if source.shape != dest.shape:
        raise UndefinedBehaviour(f"puts the shape {list(source.shape)} in a tensor of the shape {list(dest.shape)}")
    return [source]


@evaluate(ops.Dealloc)
def _dealloc(
    op: ops.Dealloc, machine: Machine, memrefs: list[MemRef], conditions: list[int], retained: list[MemRef]
) -> list[int]:
    owned = {each.buffer.base: each for each, condition in zip(memrefs, conditions, strict=True) if condition}
    kept = [each.buffer.base for each in retained]
    for base in [base for base in owned if base not in kept]:
        machine.free(op, owned[base])
    return [-(base in owned) for base in kept]


owns_buffers(ops.ToTensor, ops.MaterializeInDestination)(lambda op: op.restrict)
