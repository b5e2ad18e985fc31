"""The patterns of the sets for ops on tensors."""

from __future__ import annotations

from pyopt.dialects import transform
from pyopt.ir import Op
from pyopt.passes import schedule
from pyopt.passes.linalg.linalg_fold_unit_extent_dims import unit_extent_patterns
from pyopt.passes.linalg.operands import unused_operand_patterns
from pyopt.passes.structured import linalg_patterns, slice_motion, tensor_patterns
from pyopt.passes.structured.fold_tensor_subset_ops import into_transfers, merging_inserts
from pyopt.passes.transform.clean_ups import patterns_of, provide_pattern_sets
from pyopt.passes.transform.interpreter import Interpreter, Outcome, applies_to_each

provide_pattern_sets(
    "tensor",
    {
        "bubble_up_extract_slice": [slice_motion.raising_extracts],
        "decompose_concat": [tensor_patterns.decomposing_concat],
        "drop_redundant_insert_slice_rank_expansion": [tensor_patterns.skipping_rank_expansion],
        "fold_into_pack_and_unpack": [linalg_patterns.into_relayouts],
        "fold_tensor_subset_ops": [into_transfers, merging_inserts],
        "fold_tensor_subset_ops_into_vector_transfers": [into_transfers],
        "merge_consecutive_insert_extract_slice": [slice_motion.merging_extracts, merging_inserts],
        "reassociative_reshape_folding": [tensor_patterns.merging_reshapes],
    },
)
provide_pattern_sets(
    "linalg",
    {
        "decompose_pack_unpack": [linalg_patterns.decomposing_relayouts],
        "decompose_pad": [tensor_patterns.decomposing_pad],
        "erase_unnecessary_inputs": [unused_operand_patterns],
        "fold_add_into_dest": [linalg_patterns.into_destinations],
        "fold_unit_extent_dims_via_reshapes": unit_extent_patterns(with_slices=False),
        "fold_unit_extent_dims_via_slices": unit_extent_patterns(with_slices=True),
    },
)
patterns_of.add(transform.FoldTensorEmpty, lambda op: [tensor_patterns.folding_empty(op.fold_single_use_only)])
patterns_of.add(transform.RewriteAsConstant, lambda op: [tensor_patterns.computing_constants(op.aggressive)])
patterns_of.add(
    transform.FoldRelayoutIntoEmpty, lambda op: [linalg_patterns.folding_relayouts_of_empty(op.fold_single_use_only)]
)


@applies_to_each(transform.MakeLoopIndependent, Op)
def make_loop_independent(op: transform.MakeLoopIndependent, target: Op, run: Interpreter) -> Outcome:
    return [schedule.make_loop_independent(target, op.num_loops)]
