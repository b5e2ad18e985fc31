// RUN: pyopt %s | pyopt | FileCheck %s

!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @memrefs(%root: !op {transform.readonly}) {
    %heap, %stack = transform.split_handle %root
        : (!op) -> (!transform.op<"memref.alloc">, !transform.op<"memref.alloca">)
    // CHECK: transform.memref.multibuffer %{{.*}} {factor = 2 : i64, skip_analysis}
    %copies = transform.memref.multibuffer %heap {factor = 2, skip_analysis} : (!transform.op<"memref.alloc">) -> !op
    %view = transform.memref.make_loop_independent %copies {num_loops = 1} : (!op) -> !op
    %get, %global = transform.memref.alloca_to_global %stack : (!transform.op<"memref.alloca">) -> (!op, !op)
    transform.memref.erase_dead_alloc_and_stores %root : (!op) -> ()
    transform.apply_patterns to %root {
      transform.apply_patterns.memref.alloc_to_alloca
      // CHECK: alloc_to_alloca size_limit(64)
      transform.apply_patterns.memref.alloc_to_alloca size_limit(64)
      transform.apply_patterns.memref.expand_ops
      transform.apply_patterns.memref.expand_strided_metadata
      transform.apply_patterns.memref.extract_address_computations
      transform.apply_patterns.memref.fold_memref_alias_ops
      transform.apply_patterns.memref.resolve_ranked_shaped_type_result_dims
    } : !op
    transform.yield
  }
}
