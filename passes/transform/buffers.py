"""What the steps do that give tensors and subviews their buffers."""

from __future__ import annotations

from pyopt.dialects import bufferization, linalg, memref, tensor, transform
from pyopt.ir import FunctionLike, MemRefType, ModuleLike, Op
from pyopt.passes import schedule
from pyopt.passes.bufferize.eliminate_empty_tensors import EliminateEmptyTensors
from pyopt.passes.bufferize.one_shot_bufferize import OneShotBufferize
from pyopt.passes.transform.interpreter import Interpreter, Outcome, Silenceable, applies, applies_to_each, gives_one_op
from pyopt.rewrite import Rewriter

_LAYOUTS = {
    None: "infer-layout-map",
    "InferLayoutMap": "infer-layout-map",
    "IdentityLayoutMap": "identity-layout-map",
    "FullyDynamicLayoutMap": "fully-dynamic-layout-map",
}

gives_one_op(transform.RewriteInDestinationStyle, Op, schedule.to_destination_style)
gives_one_op(transform.InsertSliceToCopy, tensor.InsertSliceOp, schedule.insert_slice_to_copy)
gives_one_op(transform.CopyToMemRef, linalg.Copy, schedule.copy_to_memref)


@applies_to_each(transform.Promote, linalg.Structured)
def promote(op: transform.Promote, target: linalg.Structured, run: Interpreter) -> Outcome:
    if op.mapping:
        raise Silenceable(op, "pyopt does not promote by a 'mapping'; give a 'memory_space'", target)
    flags = [*op.use_full_tile_buffers, *[op.use_full_tiles_by_default] * len(target.operands)]
    full, operands = [position for position, flag in enumerate(flags) if flag], op.operands_to_promote or None
    return [
        schedule.promote(
            target, operands, full, op.use_original_subview_size, op.use_alloca, op.memory_space, op.alignment
        )
    ]


@applies(transform.PromoteTensor)
def promote_tensor(op: transform.PromoteTensor, run: Interpreter) -> Outcome:
    return [[schedule.promote_tensor(value, op.memory_space) for value in run[op.tensor]]]


@applies_to_each(transform.BufferizeToAllocation, Op)
def bufferize_to_allocation(op: transform.BufferizeToAllocation, target: Op, run: Interpreter) -> Outcome:
    on_stack = op.alloc_op == "memref.alloca"
    return schedule.bufferize_to_allocation(
        target, op.memory_space, op.memcpy_op, on_stack, op.bufferize_destination_only, op.emit_dealloc
    )


@applies_to_each(transform.ReuseOutputs, Op)
def reuse_outputs(op: transform.ReuseOutputs, target: Op, run: Interpreter) -> None:
    schedule.reuse_outputs(target)


@applies_to_each(transform.EliminateEmptyTensors, Op)
def eliminate_empty_tensors(op: transform.EliminateEmptyTensors, target: Op, run: Interpreter) -> None:
    EliminateEmptyTensors().run(target)


@applies_to_each(transform.BufferLoopHoisting, Op)
def buffer_loop_hoisting(op: transform.BufferLoopHoisting, target: Op, run: Interpreter) -> None:
    schedule.hoist_allocations(target)


@applies_to_each(transform.EmptyTensorToAllocTensor, tensor.Empty)
def empty_to_alloc_tensor(op: transform.EmptyTensorToAllocTensor, target: tensor.Empty, run: Interpreter) -> Outcome:
    allocation = bufferization.AllocTensor(target.operands, result=target.result.type)
    Rewriter().at(target).replace(target, allocation)
    return [allocation]


@applies_to_each(transform.OneShotBufferize, Op)
def one_shot_bufferize(op: transform.OneShotBufferize, target: Op, run: Interpreter) -> Outcome:
    op.check(not op.test_analysis_only, "has 'test_analysis_only', which pyopt lacks; see the option 'explain-copies'")
    if not isinstance(target, ModuleLike if op.bufferize_function_boundaries else ModuleLike | FunctionLike):
        raise Silenceable(
            op, f"expected module{'' if op.bufferize_function_boundaries else ' or function'} target", target
        )
    old_copies = set(target.find(memref.Copy))
    OneShotBufferize(
        bufferize_function_boundaries=op.bufferize_function_boundaries,
        function_boundary_type_conversion=_LAYOUTS[op.layout],
        allow_return_allocs_from_loops=op.allow_return_allocs_from_loops,
        allow_unknown_ops=op.allow_unknown_ops,
    ).run(target)
    for copy in target.find(memref.Copy) if op.memcpy_op == "linalg.copy" else ():
        if copy not in old_copies and all(isinstance(type, MemRefType) for type in copy.operand_types):
            Rewriter().at(copy).replace(copy, linalg.Copy(copy.operands[:1], copy.operands[1:]))
    return [target]
