"""The transformations that a schedule is made of: `from pyopt.passes import schedule`.

Each changes the IR in place and returns the new ops, or raises `Declined` and changes nothing.
"""

from pyopt.check.checker import checked
from pyopt.passes.loops.affine_fusion import fuse_affine
from pyopt.passes.loops.affine_loop_invariant_code_motion import hoist_affine_invariants
from pyopt.passes.loops.affine_loop_normalize import normalize_affine
from pyopt.passes.loops.affine_loop_tile import tile_affine
from pyopt.passes.loops.affine_nests import interchange_affine
from pyopt.passes.loops.affine_parallelize import parallelize_affine
from pyopt.passes.loops.affine_scalrep import replace_scalars
from pyopt.passes.loops.affine_simplify_structures import simplify_affine
from pyopt.passes.loops.buffers import alloca_to_global, erase_dead_alloc_and_stores, multibuffer
from pyopt.passes.loops.coalescing import coalesce
from pyopt.passes.loops.forms import (
    for_to_while,
    forall_to_for,
    forall_to_parallel,
    outline,
    parallel_to_for,
    take_assumed_branch,
)
from pyopt.passes.loops.hoisting import (
    hoist_loop_invariant_subsets,
    hoist_redundant_vector_broadcasts,
    hoist_redundant_vector_transfers,
)
from pyopt.passes.loops.parallel_tiles import tile_parallel
from pyopt.passes.loops.peeling import peel, peel_front
from pyopt.passes.loops.pipelining import pipeline
from pyopt.passes.loops.siblings import fuse_sibling
from pyopt.passes.loops.unrolling import promote_if_one_iteration, unroll, unroll_and_jam
from pyopt.passes.structured.allocation import bufferize_to_allocation, promote_tensor
from pyopt.passes.structured.destinations import (
    copy_to_memref,
    insert_slice_to_copy,
    reuse_outputs,
    to_destination_style,
)
from pyopt.passes.structured.fusion import fuse_consumer, fuse_into, fuse_producer, tile_and_fuse
from pyopt.passes.structured.im2col import im2col
from pyopt.passes.structured.loop_independence import make_loop_independent
from pyopt.passes.structured.operand_layouts import (
    drop_unit_window,
    flatten_elementwise,
    transpose_conv2d,
    transpose_matmul,
)
from pyopt.passes.structured.pack_lowering import lower_pack, lower_unpack
from pyopt.passes.structured.packing import pack, pack_greedily, pack_transpose
from pyopt.passes.structured.pad_hoisting import hoist_pad
from pyopt.passes.structured.padding import pad, pad_to_sizes
from pyopt.passes.structured.promotion import promote
from pyopt.passes.structured.reduction_splitting import split_reduction
from pyopt.passes.structured.reduction_tiling import tile_reduction, tile_reduction_to_forall
from pyopt.passes.structured.softmax import decompose_softmax
from pyopt.passes.structured.specializing import generalize, specialize
from pyopt.passes.structured.splitting import split
from pyopt.passes.structured.tiling import interchange, tile, tile_to_forall
from pyopt.passes.structured.vectors import vectorize
from pyopt.passes.structured.winograd import decompose_winograd, winograd_conv2d
from pyopt.passes.tidy.buffer_loop_hoisting import hoist_allocations
from pyopt.rewrite import Declined

__all__ = [
    "Declined",
    "alloca_to_global",
    "bufferize_to_allocation",
    "checked",
    "coalesce",
    "copy_to_memref",
    "decompose_softmax",
    "decompose_winograd",
    "drop_unit_window",
    "erase_dead_alloc_and_stores",
    "flatten_elementwise",
    "for_to_while",
    "forall_to_for",
    "forall_to_parallel",
    "fuse_affine",
    "fuse_consumer",
    "fuse_into",
    "fuse_producer",
    "fuse_sibling",
    "generalize",
    "hoist_affine_invariants",
    "hoist_allocations",
    "hoist_loop_invariant_subsets",
    "hoist_pad",
    "hoist_redundant_vector_broadcasts",
    "hoist_redundant_vector_transfers",
    "im2col",
    "insert_slice_to_copy",
    "interchange",
    "interchange_affine",
    "lower_pack",
    "lower_unpack",
    "make_loop_independent",
    "multibuffer",
    "normalize_affine",
    "outline",
    "pack",
    "pack_greedily",
    "pack_transpose",
    "pad",
    "pad_to_sizes",
    "parallel_to_for",
    "parallelize_affine",
    "peel",
    "peel_front",
    "pipeline",
    "promote",
    "promote_if_one_iteration",
    "promote_tensor",
    "replace_scalars",
    "reuse_outputs",
    "simplify_affine",
    "specialize",
    "split",
    "split_reduction",
    "take_assumed_branch",
    "tile",
    "tile_affine",
    "tile_and_fuse",
    "tile_parallel",
    "tile_reduction",
    "tile_reduction_to_forall",
    "tile_to_forall",
    "to_destination_style",
    "transpose_conv2d",
    "transpose_matmul",
    "unroll",
    "unroll_and_jam",
    "vectorize",
    "winograd_conv2d",
]
