"""The sets of patterns for vector ops."""

from __future__ import annotations

from pyopt.dialects.transform.base import PatternSet, declare_pattern_sets
from pyopt.ir import BOOL, I64, Attr, IntegerEnum, i32

_STRATEGY = "`lowering_strategy` `=` $lowering_strategy"
_RANK = "`max_transfer_rank` `=` $max_transfer_rank"

declare_pattern_sets(
    "vector",
    {
        "cast_away_vector_leading_one_dim": "Takes the leading dimensions of size 1 out of vector ops.",
        "drop_inner_most_unit_dims_from_xfer_ops": "Takes the last dimensions of size 1 out of transfers and buffers.",
        "drop_unit_dims_with_shape_cast": "Takes dimensions of size 1 out of arithmetic, transposes and loops.",
        "elementwise_to_vector": "Turns the product of a repeated column and a repeated row into an outer product.",
        "fold_arith_extension": "Lets a contraction extend its factors itself.",
        "interleave_to_shuffle": "Turns the interleave of two rows into a shuffle.",
        "lower_bitcast": "Does a bitcast row by row.",
        "lower_broadcast": "Lowers the broadcast of a vector to that of a scalar.",
        "lower_create_mask": "Makes masks row by row.",
        "lower_gather": "Gathers row by row.",
        "lower_interleave": "Interleaves and deinterleaves row by row.",
        "lower_masked_transfers": "Makes the mask of a `vector.mask` an operand of the access that it holds.",
        "lower_masks": "Makes masks row by row.",
        "lower_outerproduct": "Lowers an outer product to arithmetic on rows.",
        "lower_scan": "Lowers a scan to arithmetic on slices.",
        "lower_shape_cast": "Lowers a shape cast to extracts and inserts.",
        "materialize_masks": "Makes the mask of a row by a comparison, and the bounds of a transfer a mask.",
        "rank_reducing_subview_patterns": "Takes the dimensions of size 1 out of transfers and their buffers.",
        "reduction_to_contract": "Makes contractions of sums of products, with the transposes and broadcasts around.",
        "sink_mem_ops": "Loads no more than is extracted, and stores a single lane as a scalar.",
        "sink_ops": "Does arithmetic before broadcasts and transposes, and after extracts.",
        "transfer_permutation_patterns": "Takes transposes and broadcasts out of the maps of transfers.",
        "unroll_from_elements": "Builds a vector from its elements row by row.",
        "unroll_to_elements": "Takes a vector apart row by row.",
    },
)


class LowerContraction(PatternSet, name="transform.apply_patterns.vector.lower_contraction"):
    """Lowers contractions to reductions, to outer products or to elementwise arithmetic."""

    lowering_strategy = Attr(
        IntegerEnum(["dot", "llvmintr", "outerproduct", "parallelarith"], i32), default="outerproduct"
    )
    syntax = f"({_STRATEGY}^)? attr-dict"


class LowerMultiReduction(PatternSet, name="transform.apply_patterns.vector.lower_multi_reduction"):
    """Lowers `vector.multi_reduction` to arithmetic on rows, or to a reduction for each result."""

    lowering_strategy = Attr(IntegerEnum(["innerparallel", "innerreduction"], i32), default="innerparallel")
    syntax = f"({_STRATEGY}^)? attr-dict"


class LowerTranspose(PatternSet, name="transform.apply_patterns.vector.lower_transpose"):
    """Lowers transposes to extracts and inserts, or to shuffles. `avx2_lowering_strategy` changes nothing."""

    lowering_strategy = Attr(
        IntegerEnum(["eltwise", "llvmintr", "shuffle_1d", "shuffle_16x16"], i32), default="eltwise"
    )
    avx2_lowering_strategy = Attr(BOOL, default=False)
    syntax = f"oilist({_STRATEGY} | `avx2_lowering_strategy` `=` $avx2_lowering_strategy) attr-dict"


class LowerTransfer(PatternSet, name="transform.apply_patterns.vector.lower_transfer"):
    """Lowers transfers that are contiguous and in bounds to loads and stores."""

    max_transfer_rank = Attr(I64, default=1)
    syntax = f"({_RANK}^)? attr-dict"


class TransferToScf(PatternSet, name="transform.apply_patterns.vector.transfer_to_scf"):
    """The patterns of `convert-vector-to-scf`."""

    max_transfer_rank = Attr(I64, default=1)
    full_unroll = Attr(BOOL, default=False)
    syntax = f"oilist({_RANK} | `full_unroll` `=` $full_unroll) attr-dict"
