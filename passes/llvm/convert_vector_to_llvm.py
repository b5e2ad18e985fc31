from __future__ import annotations

from pyopt.dialects import vector
from pyopt.dialects.vector import lower
from pyopt.dialects.vector.canonicalize import masks, memory, shapes
from pyopt.ir import Op, i32, i64
from pyopt.passes.llvm import vector_memory, vector_reductions  # noqa: F401 (they add rules)
from pyopt.passes.llvm.base import ToLLVM
from pyopt.passes.llvm.vector_values import lowerings
from pyopt.passes.vector.applying import TO_ROWS, apply_lowerings
from pyopt.pipeline import Option
from pyopt.rewrite import Patterns, Rewriter

# The canonicalizations that keep masks and transposes from being lowered needlessly.
_simplifications = Patterns()
_simplifications(vector.CreateMask)(masks.make_mask_constant)
_simplifications(vector.MaskedLoad, vector.ExpandLoad, vector.Gather)(memory.drop_empty_load)
_simplifications(vector.MaskedStore, vector.CompressStore, vector.Scatter)(memory.drop_empty_store)
_simplifications(vector.MaskedLoad, vector.ExpandLoad, vector.MaskedStore, vector.CompressStore)(
    memory.unmask_full_access
)
_simplifications(vector.Transpose)(shapes.merge_transposes)


@_simplifications(vector.ExtractStridedSlice)
def slice_constant_mask(op: vector.ExtractStridedSlice, b: Rewriter) -> bool | None:
    return op.source.defined_by(vector.ConstantMask) is not None and masks.slice_box(op, b)


@_simplifications(vector.MultiReduction)
def reduce_no_dimension(op: vector.MultiReduction, b: Rewriter) -> bool:
    """mlir-opt folds this one away, and its accumulator with it."""
    return not op.reduction_dims and lower.lower_multi_reduction(op, b)


_NO_EFFECT = "Has no effect: pyopt has no ops of that target, and LLVM chooses the instructions."


class ConvertVectorToLLVM(ToLLVM, name="convert-vector-to-llvm"):
    """Takes vector ops apart into those on one row, and lowers these to `llvm`. It may make `arith` and `ub` ops.

    It leaves transfers of several rows and the printing of vectors to `convert-vector-to-scf`. After
    `decompose-vector-ops` it leaves nothing.
    """

    lowerings = lowerings
    reassociate_fp_reductions = Option(False, "Let LLVM add and multiply the floats of a reduction in any order.")
    force_32bit_vector_indices = Option(True, "Assume that the sizes of masks fit 32 bits.")
    use_vector_alignment = Option(False, "Assume that each load and store is aligned as its whole vector is.")
    vector_contract_lowering = Option("dot", "What a contraction becomes.", choices=[*lower.CONTRACTION_STRATEGIES])
    vector_transpose_lowering = Option(
        "eltwise", "What a transpose of a matrix becomes.", choices=["eltwise", "shuffle1d", "shuffle16x16"]
    )
    enable_x86vector = Option(False, _NO_EFFECT)
    enable_amx = Option(False, _NO_EFFECT)
    enable_arm_neon = Option(False, _NO_EFFECT)
    enable_arm_bf16 = Option(False, _NO_EFFECT)
    enable_arm_i8mm = Option(False, _NO_EFFECT)
    enable_arm_sve = Option(False, _NO_EFFECT)

    example = """
        func.func @f(%rows: vector<2x4xf32>, %x: f32) -> f32 {
          %row = vector.extract %rows[1] : vector<4xf32> from vector<2x4xf32>
          %sum = vector.reduction <add>, %row, %x : vector<4xf32> into f32
          return %sum : f32
        }
    """

    def run(self, op: Op) -> None:
        shuffles = lower.patterns_of(vector.Transpose, lower.transpose_by_shuffle)
        lane = i32 if self.force_32bit_vector_indices else i64
        apply_lowerings(
            op,
            _simplifications,
            lower.patterns_of(vector.Contract, lower.lower_contraction, strategy=self.vector_contract_lowering),
            lower.patterns_of(vector.CreateMask, lower.mask_by_comparison, lane=lane),
            *[shuffles] * (self.vector_transpose_lowering != "eltwise"),
            *TO_ROWS,
        )
        super().run(op)
