// RUN: pyopt %s | pyopt | FileCheck %s

!op = !transform.any_op
!pack = !transform.op<"linalg.pack">
!unpack = !transform.op<"linalg.unpack">
!transpose = !transform.op<"linalg.transpose">
!empty = !transform.op<"tensor.empty">

module attributes {transform.with_named_sequence} {
  // CHECK: transform.named_sequence @packing
  transform.named_sequence @packing(%op: !op {transform.consumed}, %size: !op {transform.readonly}, %in: !pack {transform.consumed}, %out: !unpack {transform.consumed}) {
    // CHECK: packed_sizes = [2, %{{.*}}, 0]
    %a = transform.structured.pack %op packed_sizes = [2, %size, 0] : (!op, !op) -> !op
    %b = transform.structured.pack_greedily %a matmul_packed_sizes = [0, 4, 8] matmul_padded_sizes_next_multiple_of = [2, 0, 0] matmul_inner_dims_order = [2, 0, 1] : (!op) -> !op
    %c:3 = transform.structured.pack_transpose %in with_compute_op(%b) outer_perm = [1, 0] inner_perm = [1, 0] : (!pack, !op) -> (!op, !pack, !op)
    %d:3 = transform.structured.lower_pack %c#1 {lowerPadLikeWithInsertSlice = false} : (!pack) -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">, !transpose)
    %e:4 = transform.structured.lower_unpack %out : (!unpack) -> (!empty, !transpose, !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">)
    transform.yield
  }
  transform.named_sequence @padding(%op: !op {transform.consumed}, %loop: !op {transform.readonly}) {
    // CHECK: pad_to_multiple_of [4, 2] use_prescribed_tensor_shapes
    %a:3 = transform.structured.pad %op pad_to_multiple_of [4, 2] use_prescribed_tensor_shapes {padding_dimensions = [0, 2], padding_values = [0 : i32, "0"], nofold_flags = [1], copy_back_op = "none"} : (!op) -> (!op, !op, !op)
    %b:2 = transform.structured.pad_tiling_interface %a#0 to padding_sizes [8, 0] pad_to_multiple_of : (!op) -> (!op, !op)
    %c = transform.structured.hoist_pad.build_packing_loop_nest %b#1 above %loop : (!op, !op) -> !op
    // CHECK: by 2 loops, transpose by [1, 0]
    %d = transform.structured.hoist_pad %b#1 by 2 loops, transpose by [1, 0] : (!op) -> !op
    %e = transform.tensor.make_loop_independent %d {num_loops = 1} : (!op) -> !op
    transform.yield
  }
  transform.named_sequence @rewriting(%op: !op {transform.consumed}) {
    %a = transform.structured.generalize %op : (!op) -> !op
    %b = transform.structured.specialize %a : (!op) -> !op
    %c = transform.structured.decompose %b : (!op) -> !op
    %d = transform.structured.decompose_interface %c : (!op) -> !op
    %e = transform.structured.flatten_elementwise %d : (!op) -> !op
    %f = transform.structured.transpose_conv2d %e : (!op) -> !op
    // CHECK: transpose_matmul %{{.*}}<rhs>
    %g = transform.structured.transpose_matmul %f <rhs> : (!op) -> !op
    %h = transform.structured.winograd_conv2d %g {fmr = 1 : i32} : (!op) -> !op
    %i = transform.structured.decompose_winograd_op %h : (!op) -> !op
    %j:2 = transform.structured.convert_conv2d_to_img2col %i : (!op) -> (!op, !op)
    %k:4 = transform.structured.split_reduction %j#1 {split_factor = 4, inner_parallel} : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
  transform.named_sequence @buffers(%op: !op {transform.consumed}, %empty: !empty {transform.consumed}, %value: !transform.any_value {transform.readonly}) {
    %a = transform.structured.promote %op {operands_to_promote = [1], use_full_tile_buffers = [false, true], use_alloca, alignment = 32} : (!op) -> !op
    // CHECK: promote_tensor to 3 : i64
    %b = transform.structured.promote_tensor to 3 %value : !transform.any_value
    %c:2 = transform.structured.bufferize_to_allocation %a {bufferize_destination_only, memory_space = 3} : !op
    %d = transform.structured.rewrite_in_destination_passing_style %a : (!op) -> !op
    %e = transform.structured.insert_slice_to_copy %d : (!op) -> !op
    %f = transform.structured.linalg_copy_to_memref %e : (!op) -> !op
    transform.structured.eliminate_empty_tensors %f : !op
    transform.bufferization.eliminate_empty_tensors %f : !op
    transform.bufferization.buffer_loop_hoisting %f : !op
    %g = transform.bufferization.empty_tensor_to_alloc_tensor %empty : (!empty) -> !transform.op<"bufferization.alloc_tensor">
    // CHECK: one_shot_bufferize layout{IdentityLayoutMap}
    %h = transform.bufferization.one_shot_bufferize layout{IdentityLayoutMap} %f {bufferize_function_boundaries = true} : (!op) -> !op
    transform.yield
  }
  transform.named_sequence @patterns(%op: !op {transform.readonly}) {
    transform.apply_patterns to %op {
      transform.apply_patterns.linalg.decompose_pack_unpack
      transform.apply_patterns.linalg.decompose_pad
      transform.apply_patterns.linalg.erase_unnecessary_inputs
      transform.apply_patterns.linalg.fold_add_into_dest
      transform.apply_patterns.linalg.fold_pack_unpack_into_empty {fold_single_use_only = true}
      transform.apply_patterns.linalg.fold_unit_extent_dims_via_reshapes
      transform.apply_patterns.linalg.fold_unit_extent_dims_via_slices
      transform.apply_patterns.tensor.bubble_up_extract_slice
      transform.apply_patterns.tensor.decompose_concat
      transform.apply_patterns.tensor.drop_redundant_insert_slice_rank_expansion
      transform.apply_patterns.tensor.fold_into_pack_and_unpack
      transform.apply_patterns.tensor.fold_tensor_empty
      transform.apply_patterns.tensor.fold_tensor_subset_ops
      transform.apply_patterns.tensor.fold_tensor_subset_ops_into_vector_transfers
      transform.apply_patterns.tensor.merge_consecutive_insert_extract_slice
      transform.apply_patterns.tensor.reassociative_reshape_folding
      // CHECK: rewrite_as_constant aggressive
      transform.apply_patterns.tensor.rewrite_as_constant aggressive
    } : !op
    transform.yield
  }
}
