"""Gives one tensor a buffer of its own, ahead of `one-shot-bufferize`."""

from __future__ import annotations

from typing import Any, NamedTuple

from pyopt.dialects import bufferization, build, linalg, memref, tensor, vector
from pyopt.dialects.bufferization.buffers import BufferRewriter, BufferTypes, plain_type
from pyopt.dialects.bufferization.interface import Context, Options, is_tensor
from pyopt.dialects.transform import COPY_OPS
from pyopt.ir import Attribute, DestinationStyle, Op, TensorType, Value
from pyopt.passes.structured.destinations import filled_with_padding, padded_sizes, source_slice
from pyopt.rewrite import Declined, Rewriter, transformation
from pyopt.rewrite.changes import require


class Allocated(NamedTuple):
    buffer: Value
    new_ops: list[Op]


class _Allocator(BufferRewriter):
    """Rewrites one op, and notes what it builds. Only the tensors that it makes itself share a buffer."""

    def __init__(self, op: Op, space: Attribute | None, copy_op: str, on_stack: bool) -> None:
        super().__init__(BufferTypes(Context(Options())))
        self._op, self._space, self._copy_op, self._on_stack = op, space, copy_op, on_stack
        self.new_ops: list[Op] = []
        self.at(op)

    def inserted(self, op: Op) -> None:
        self.new_ops.append(op)

    def buffer(self, tensor: Value) -> Value[Any]:
        if not is_tensor(tensor) or tensor.op in self.seams:
            return super().buffer(tensor)
        with self.excursion():
            type = plain_type(tensor.type, None, any_layout=True)
            return self.before(self._op)(bufferization.ToBuffer(tensor, read_only=True, buffer=type))

    def new_buffer(self, like: Value, sizes: list[Value]) -> Value:
        return self(
            (memref.Alloca if self._on_stack else memref.Alloc)(sizes, result=plain_type(like.type, self._space))
        )

    def put(self, source: Value, target: Value) -> None:
        if self._copy_op == "memref.copy":
            self.insert(memref.Copy(self.buffer(source), target))
        elif self._copy_op == "linalg.copy":
            self.insert(linalg.Copy([self.buffer(source)], [target]))
        else:
            self.insert(bufferization.MaterializeInDestination(source, target, writable=True))


def _pad_in_buffer(b: _Allocator, op: tensor.Pad) -> Value:
    buffer = b.new_buffer(op.result, padded_sizes(b, op))
    if any(amount != 0 for amount in (*op.low, *op.high)):
        filled_with_padding(b, op, buffer)
    if 0 not in op.source.type.shape:
        b.put(op.source, build.extract_slice(b, buffer, source_slice(b, op)))
    b.replace_with_buffers(op, [buffer])
    return buffer


def _allocation_in_buffer(b: _Allocator, op: bufferization.AllocTensor) -> Value:
    buffer = b.new_buffer(op.result, build.dynamic_sizes(b, op.copy) if op.copy else [*op.dynamic_sizes])
    if op.copy:
        b.put(op.copy, buffer)
    b.replace_with_buffers(op, [buffer])
    return buffer


def _update_in_buffer(b: _Allocator, op: Op, destination_only: bool) -> Value:
    writer = op.child_ops[0] if isinstance(op, vector.Mask) else op
    model = b.context.model(writer)
    if (
        not isinstance(writer, DestinationStyle)
        or model is None
        or isinstance(writer, bufferization.MaterializeInDestination)
    ):
        raise Declined(op, "does not write its result into a tensor that could be given a buffer")
    is_simple = not writer.regions or isinstance(writer, linalg.Structured)
    require(op, is_simple or destination_only, "has regions, so only its destination can be given a buffer")
    (at,) = [at for at in writer.init_positions() if is_tensor(writer.operands[at])]
    dest = writer.operands[at]
    buffer = b.new_buffer(dest, build.dynamic_sizes(b, dest))
    if not isinstance(dest.op, tensor.Empty):
        b.put(dest, buffer)
    writer.set_operand(at, b.tensor(buffer, dest.type))
    if not destination_only:
        model.rewrite(b.before(writer))
        if op is not writer and (mask := b.context.model(op)):
            mask.finish(b.before(op))
    return buffer


@transformation
def bufferize_to_allocation(
    op: Op,
    memory_space: Attribute | None = None,
    copy_op: str = COPY_OPS[0],
    on_stack: bool = False,
    destination_only: bool = False,
    free: bool = False,
) -> Allocated:
    """Makes an op compute its one tensor in a new buffer, which `free` frees at the end of the block.

    With `destination_only`, the op stays on tensors and just its destination is copied into the buffer.
    """
    results = [each.type for each in op.results if is_tensor(each)]
    require(op, len(results) == 1 and isinstance(results[0], TensorType), "does not give exactly one ranked tensor")
    require(op, copy_op in COPY_OPS, f"cannot be copied with '{copy_op}'")
    require(op, not isinstance(op.parent_op, vector.Mask), "is masked; give the buffer to its 'vector.mask'")
    b, block = _Allocator(op, memory_space, copy_op, on_stack), op.block
    if isinstance(op, tensor.Pad):
        buffer = _pad_in_buffer(b, op)
    elif isinstance(op, bufferization.AllocTensor):
        buffer = _allocation_in_buffer(b, op)
    else:
        buffer = _update_in_buffer(b, op, destination_only)
    for seam in b.seams:
        seam.restrict = seam.writable = True
        if not seam.is_used:
            b.erase(seam)
    if free and not on_stack:
        with b.inside(block):
            b.insert(memref.Dealloc(buffer))
    return Allocated(buffer, [each for each in dict.fromkeys(b.new_ops) if each.parent is not None])


@transformation
def promote_tensor(value: Value, memory_space: Attribute | None = None) -> Value:
    """Makes the users of a ranked tensor take a copy that is sure to get a buffer of its own."""
    owner = value.op or value.block.parent_op
    assert owner is not None
    require(owner, isinstance(value.type, TensorType), f"gives a '{value.type}' to promote, which is no ranked tensor")
    b, users = Rewriter(value.loc).after(value), set(value.users)
    is_read = not all(_is_overwritten(user, at) for user, at in value.uses())
    copy: Value = b(
        bufferization.AllocTensor(build.dynamic_sizes(b, value), memory_space=memory_space, result=value.type)
    )
    if is_read:
        copy = b.insert(bufferization.MaterializeInDestination(value, copy, output=value.type)).results[0]
    b.replace_uses(value, copy, users.__contains__)
    return copy


def _is_overwritten(user: Op, at: int) -> bool:
    return isinstance(user, linalg.Structured) and not user.body_reads(at) and user.overwrites(at)
