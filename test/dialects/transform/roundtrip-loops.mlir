// RUN: pyopt %s | pyopt | FileCheck %s

!op = !transform.any_op
!for = !transform.op<"scf.for">

// CHECK: transform.named_sequence @loops
module attributes {transform.with_named_sequence} {
  transform.named_sequence @loops(%root: !op {transform.readonly}, %for: !for {transform.consumed}) {
    %a:8 = transform.split_handle %root : (!op) -> (!op, !op, !op, !op, !op, !op, !op, !op)
    // CHECK: transform.loop.peel %{{.*}} {peel_front = true}
    %main, %rest = transform.loop.peel %for {peel_front = true} : (!for) -> (!for, !op)
    %piped = transform.loop.pipeline %main {read_latency = 2} : (!for) -> !op
    %one = transform.loop.coalesce %piped : (!op) -> !op
    %fused = transform.loop.fuse_sibling %one into %rest : (!op, !op) -> !op
    %function, %call = transform.loop.outline %fused {func_name = "part"} : (!op) -> (!op, !op)
    %same = transform.structured.hoist_redundant_vector_transfers %function {verify_non_zero_trip} : (!op) -> !op
    %still = transform.structured.hoist_redundant_vector_broadcasts %same : (!op) -> !op
    transform.apply_patterns to %still { transform.apply_patterns.scf.for_loop_canonicalization } : !op
    transform.loop.hoist_loop_invariant_subsets %a#0 : !op
    transform.loop.unroll %a#0 {factor = 2} : !op
    transform.loop.unroll_and_jam %a#1 {factor = 3} : !op
    %outer, %inner = transform.loop.forall_to_for %a#2 : (!op) -> (!op, !op)
    %parallel = transform.loop.forall_to_parallel %a#3 : (!op) -> !op
    %nest = transform.loop.parallel_for_to_nested_fors %parallel : (!op) -> !op
    transform.loop.promote_if_one_iteration %nest : !op
    transform.scf.take_assumed_branch %a#4 take_else_branch : (!op) -> ()
    transform.affine.simplify_min_max_affine_ops %a#5 : !op
    // CHECK: within [0] and [7]
    transform.affine.simplify_bounded_affine_ops %a#6 with [%a#7 : !op] within [0] and [7] : !op
    transform.yield
  }
}
