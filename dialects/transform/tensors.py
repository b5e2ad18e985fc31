"""The sets of patterns for ops on tensors."""

from __future__ import annotations

from pyopt.dialects.transform.base import PatternSet, Replacing, declare_pattern_sets
from pyopt.ir import BOOL, I64, Attr, Flag

declare_pattern_sets(
    "tensor",
    {
        "bubble_up_extract_slice": "Moves a slice above the reshape that it is cut from.",
        "decompose_concat": "Rewrites a concatenation as insertions into an empty tensor.",
        "drop_redundant_insert_slice_rank_expansion": "Skips an insertion that only adds unit dimensions.",
        "fold_into_pack_and_unpack": "Merges pads, slices and transposes into the packs and unpacks beside them.",
        "fold_tensor_subset_ops": "The patterns of `fold-tensor-subset-ops`.",
        "fold_tensor_subset_ops_into_vector_transfers": "Makes transfers go straight to the tensor under a slice.",
        "merge_consecutive_insert_extract_slice": "Merges a slice of a slice, and an insertion of an insertion.",
        "reassociative_reshape_folding": "Merges reshapes that add or drop unit dimensions into slices.",
    },
)
declare_pattern_sets(
    "linalg",
    {
        "decompose_pack_unpack": "Rewrites the pack or unpack of one tile as a transpose between slices.",
        "decompose_pad": "Rewrites a pad as a fill and an insertion.",
        "erase_unnecessary_inputs": "Drops the operands of a `linalg.generic` that it does not need.",
        "fold_add_into_dest": "Makes a contraction that starts from zero start from what is then added to it.",
        "fold_unit_extent_dims_via_reshapes": "The rewrites of `linalg-fold-unit-extent-dims`.",
        "fold_unit_extent_dims_via_slices": "The same, with slices instead of reshapes.",
    },
)


class FoldTensorEmpty(PatternSet, name="transform.apply_patterns.tensor.fold_tensor_empty"):
    """Makes a slice, reshape or concatenation of empty tensors an empty tensor."""

    fold_single_use_only = Attr(BOOL, default=False)


class FoldRelayoutIntoEmpty(PatternSet, name="transform.apply_patterns.linalg.fold_pack_unpack_into_empty"):
    """Drops the pack or unpack of an empty tensor."""

    fold_single_use_only = Attr(BOOL, default=False)


class RewriteAsConstant(PatternSet, name="transform.apply_patterns.tensor.rewrite_as_constant"):
    """Computes a `tensor.generate` or a `tensor.pad` of constants. Only `aggressive` pads a shared constant."""

    aggressive = Flag()
    syntax = "(`aggressive` $aggressive^)? attr-dict"


class MakeLoopIndependent(Replacing, name="transform.tensor.make_loop_independent"):
    """Rewrites each `tensor.empty` or `tensor.pad` as a slice of one whose sizes do not vary in a number of loops."""

    num_loops = Attr(I64)
