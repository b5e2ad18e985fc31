"""The patterns that each `transform.apply_patterns.vector` op names."""

from __future__ import annotations

from pyopt.dialects import arith, transform, vector
from pyopt.dialects.vector import lower
from pyopt.dialects.vector.lower import patterns_of as only
from pyopt.passes.transform.clean_ups import patterns_of, provide_pattern_sets
from pyopt.passes.vector import contractions, sinking, unit_dims
from pyopt.passes.vector.convert_vector_to_scf import transfer_loop_patterns
from pyopt.rewrite import Patterns

provide_pattern_sets(
    "vector",
    {
        "cast_away_vector_leading_one_dim": [unit_dims.leading_unit_patterns],
        "drop_inner_most_unit_dims_from_xfer_ops": [unit_dims.inner_unit_patterns],
        "drop_unit_dims_with_shape_cast": [unit_dims.unit_dim_patterns],
        "elementwise_to_vector": [contractions.outer_product_patterns],
        "fold_arith_extension": [contractions.extension_patterns],
        "interleave_to_shuffle": [only(vector.Interleave, lower.interleave_by_shuffle)],
        "lower_bitcast": [only(vector.Bitcast, lower.unroll_into_rows)],
        "lower_broadcast": [lower.broadcast_patterns],
        "lower_create_mask": [lower.mask_patterns],
        "lower_gather": [lower.gather_patterns],
        "lower_interleave": [only(kind, lower.unroll_into_rows) for kind in (vector.Interleave, vector.Deinterleave)],
        "lower_masked_transfers": [lower.masked_access_patterns],
        "lower_masks": [lower.mask_patterns],
        "lower_outerproduct": [only(vector.OuterProduct, lower.lower_outer_product)],
        "lower_scan": [lower.scan_patterns],
        "lower_shape_cast": [lower.shape_cast_patterns],
        "materialize_masks": [
            only(vector.CreateMask, lower.mask_by_comparison),
            only(vector.TransferOp, lower.bounds_as_mask),
            only(arith.Select, lower.select_as_broadcast),
        ],
        "rank_reducing_subview_patterns": [unit_dims.unit_view_patterns],
        "reduction_to_contract": [contractions.contraction_patterns, sinking.sink_patterns],
        "sink_mem_ops": [sinking.sink_access_patterns],
        "sink_ops": [sinking.sink_patterns],
        "transfer_permutation_patterns": [lower.permutation_patterns],
        "unroll_from_elements": [only(vector.FromElements, lower.unroll_from_elements)],
        "unroll_to_elements": [only(vector.ToElements, lower.unroll_to_elements)],
    },
)


@patterns_of(transform.LowerContraction)
def contraction_patterns(op: transform.LowerContraction) -> list[Patterns]:
    strategy = "dot" if op.lowering_strategy == "llvmintr" else op.lowering_strategy
    return [only(vector.Contract, lower.lower_contraction, strategy=strategy)]


@patterns_of(transform.LowerMultiReduction)
def multi_reduction_patterns(op: transform.LowerMultiReduction) -> list[Patterns]:
    by_reductions = op.lowering_strategy == "innerreduction"
    return [only(vector.MultiReduction, lower.lower_multi_reduction, by_reductions=by_reductions)]


@patterns_of(transform.LowerTranspose)
def transpose_patterns(op: transform.LowerTranspose) -> list[Patterns]:
    shuffles = [lower.transpose_16_by_16, lower.transpose_by_shuffle]
    rules = {"shuffle_16x16": shuffles, "shuffle_1d": shuffles[1:]}.get(op.lowering_strategy, [])
    return [only(vector.Transpose, rule) for rule in (*rules, lower.lower_transpose)]


@patterns_of(transform.LowerTransfer)
def transfer_patterns(op: transform.LowerTransfer) -> list[Patterns]:
    return [only(vector.TransferOp, lower.transfer_as_load_or_store, rank=op.max_transfer_rank)]


@patterns_of(transform.TransferToScf)
def loop_patterns(op: transform.TransferToScf) -> list[Patterns]:
    return [transfer_loop_patterns(bool(op.full_unroll), op.max_transfer_rank), lower.print_patterns]
