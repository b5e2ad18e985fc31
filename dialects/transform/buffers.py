"""Ops that give tensors and subviews their buffers, or prepare for that."""

from __future__ import annotations

from pyopt.dialects.transform.base import FUNCTIONAL, TARGET_TYPE, Consuming, InPlace, Replacing, TransformOp
from pyopt.dialects.transform.types import AnyOpType, AnyValueType, OpHandle, ValueHandle, handle_to
from pyopt.ir import (
    ANY_ATTR,
    BOOL,
    I64,
    STRING,
    ArrayOf,
    Attr,
    Flag,
    IntegerEnum,
    Operand,
    OptionalAttr,
    Result,
    Value,
    i32,
    same_as,
)

COPY_OPS = ("bufferization.materialize_in_destination", "memref.copy", "linalg.copy")


class Promote(Replacing, name="transform.structured.promote"):
    """Runs each target on copies of the subviews that are its operands."""

    operands_to_promote = Attr(ArrayOf(I64), default=())
    use_full_tile_buffers = Attr(ArrayOf(BOOL), default=())
    use_full_tiles_by_default = Flag()
    use_original_subview_size = Flag()
    use_alloca = Flag()
    memory_space = OptionalAttr(ANY_ATTR)
    mapping = OptionalAttr(ArrayOf(ANY_ATTR))
    alignment = OptionalAttr(I64)


class PromoteTensor(TransformOp, name="transform.structured.promote_tensor"):
    """Copies each tensor into one that will get a buffer of its own."""

    tensor = Operand(ValueHandle)
    memory_space = OptionalAttr(ANY_ATTR)
    promoted = Result(ValueHandle, same_as(tensor))
    syntax = "(`to` $memory_space^)? $tensor attr-dict `:` type($tensor)"


class BufferizeToAllocation(TransformOp, name="transform.structured.bufferize_to_allocation"):
    """Makes each target compute its result in a new buffer."""

    target = Operand(OpHandle)
    memory_space = OptionalAttr(ANY_ATTR)
    memcpy_op = Attr(STRING, default=COPY_OPS[0])
    alloc_op = Attr(STRING, default="memref.alloc")
    bufferize_destination_only = Flag()
    emit_dealloc = Flag()
    buffer = Result(AnyValueType())
    new_ops = Result(AnyOpType())
    result_name = ("allocated_buffer", "new_ops")
    syntax = f"$target {TARGET_TYPE}"

    @property
    def consumed(self) -> list[Value]:
        return [] if self.bufferize_destination_only else [self.target]

    def verify_types(self) -> None:
        self.check(self.memcpy_op in COPY_OPS, "unsupported memcpy op")
        self.check(self.alloc_op in ("memref.alloc", "memref.alloca"), "unsupported alloc op")


class RewriteInDestinationStyle(Replacing, name="transform.structured.rewrite_in_destination_passing_style"):
    """Rewrites each `tensor.from_elements`, `generate` or `pad` as ops that write into an empty tensor."""


class InsertSliceToCopy(Replacing, name="transform.structured.insert_slice_to_copy"):
    """Spells out, as a `linalg.copy`, the copy that each insertion of a slice makes."""


class CopyToMemRef(Replacing, name="transform.structured.linalg_copy_to_memref"):
    """Turns each `linalg.copy` on buffers into a `memref.copy`."""


class ReuseOutputs(InPlace, name="transform.structured.eliminate_empty_tensors"):
    """Inside each target, computes the inputs of elementwise ops in their outputs instead of in empty tensors."""


class EliminateEmptyTensors(InPlace, name="transform.bufferization.eliminate_empty_tensors"):
    """Runs `eliminate-empty-tensors` on each target."""


class BufferLoopHoisting(InPlace, name="transform.bufferization.buffer_loop_hoisting"):
    """Moves the allocations inside each target out of loops."""


class EmptyTensorToAllocTensor(Consuming, name="transform.bufferization.empty_tensor_to_alloc_tensor"):
    """Turns each `tensor.empty` into a `bufferization.alloc_tensor`."""

    target = Operand(handle_to("tensor.empty"))
    result = Result(handle_to("bufferization.alloc_tensor"))


class OneShotBufferize(Replacing, name="transform.bufferization.one_shot_bufferize"):
    """Runs `one-shot-bufferize` on each target, a module or a function."""

    layout = OptionalAttr(
        IntegerEnum(["InferLayoutMap", "IdentityLayoutMap", "FullyDynamicLayoutMap"], i32),
        "function_boundary_type_conversion",
    )
    allow_return_allocs_from_loops = Attr(BOOL, default=False)
    allow_unknown_ops = Attr(BOOL, default=False)
    bufferize_function_boundaries = Attr(BOOL, default=False)
    dump_alias_sets = Attr(BOOL, default=False)
    test_analysis_only = Attr(BOOL, default=False)
    print_conflicts = Attr(BOOL, default=False)
    check_parallel_regions = Attr(BOOL, default=True)
    memcpy_op = Attr(STRING, default="memref.copy")
    syntax = f"(`layout` `{{` $layout^ `}}`)? $target {FUNCTIONAL}"

    def verify_types(self) -> None:
        self.check(self.memcpy_op in COPY_OPS[1:], "unsupported memcpy op")
        self.check(
            self.test_analysis_only or not self.print_conflicts, "'print_conflicts' requires 'test_analysis_only'"
        )
        self.check(
            self.test_analysis_only or not self.dump_alias_sets, "'dump_alias_sets' requires 'test_analysis_only'"
        )
