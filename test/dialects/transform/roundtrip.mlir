// RUN: pyopt %s | pyopt | FileCheck %s

!op = !transform.any_op
!value = !transform.any_value
!int = !transform.param<i64>

// CHECK: transform.named_sequence @control
module attributes {transform.with_named_sequence} {
  transform.named_sequence private @elsewhere(!op {transform.consumed})
  transform.named_sequence @is_loop(%op: !op {transform.readonly}) -> !op {
    transform.match.operation_name %op ["scf.for", "affine.for"] : !op
    transform.yield %op : !op
  }
  transform.named_sequence @is_any(%op: !op {transform.readonly}) -> !op {
    transform.yield %op : !op
  }
  transform.named_sequence @mark(%op: !op {transform.readonly}) {
    transform.annotate %op "seen" : !op
    transform.yield
  }

  transform.named_sequence @control(%root: !op, %n: !int) {
    %a = transform.include @is_loop failures(suppress) (%root) : (!op) -> !op
    %b = transform.sequence %root : !op -> !op failures(propagate) {
    ^bb0(%x: !op):
      yield %x : !op
    }
    transform.sequence %root, %n : !op, !int failures(suppress) attributes {why = "none"} {
    ^bb0(%x: !op, %y: !int):
    }
    %c = transform.foreach %a, %n with_zip_shortest : !op, !int -> !op {
    ^bb0(%x: !op, %y: !int):
      transform.yield %x : !op
    }
    transform.alternatives %c : !op {
    ^bb0(%x: !op):
      transform.verify %x : !op
    }, {
    ^bb0(%x: !op):
    }
    %d = transform.collect_matching @is_loop in %root : (!op) -> !op
    %e = transform.foreach_match restrict_root in %root @is_loop -> @mark, @is_any -> @mark : (!op) -> !op
    transform.yield
  }

  transform.named_sequence @handles(%root: !op) {
    %a = transform.structured.match ops{["a.b"]} interface{LinalgOp} attributes {x = 1} filter_result_type = f32 filter_operand_types = [f32, i1] in %root : (!op) -> !op
    %b = transform.select "scf.for" in %a : (!op) -> !op
    %c = transform.cast %b : !op to !transform.op<"scf.for">
    %d = transform.get_parent_op %a {isolated_from_above, nth_parent = 2} : (!op) -> !op
    %e = transform.get_producer_of_operand %a[1] : (!op) -> !op
    %f = transform.get_consumers_of_result %a[0] : (!op) -> !op
    %g = transform.get_operand %a[except(0, -1)] : (!op) -> !value
    %h = transform.get_result %a[all] : (!op) -> !value
    %i = transform.get_defining_op %g : (!value) -> !op
    %j = transform.get_type elemental %h : (!value) -> !transform.type
    %k = transform.merge_handles deduplicate %a, %b : !op
    %l:2 = transform.split_handle %k {overflow_result = 1, fail_on_payload_too_small = false} : (!op) -> (!op, !op)
    %m = transform.num_associations %k : (!op) -> !int
    %n:2 = transform.replicate num(%a) %b, %m : !op, !op, !int
    %o = transform.param.constant affine_map<(i) -> (i)> -> !transform.affine_map
    transform.match.operation_empty %a : !op
    transform.match.param.cmpi le %m, %m : !int
    transform.annotate %a "count" = %m : !op, !int
    transform.print
    transform.print %a {name = "found"} : !op
    transform.debug.emit_remark_at %g, "here" : !value
    transform.debug.emit_param_as_remark %m, "count" at %a : !int, !op
    transform.yield
  }

  transform.named_sequence @clean_ups(%f: !op, %p: !transform.any_param) {
    transform.apply_cse to %f : !op
    transform.apply_dce to %f : !op
    transform.apply_licm to %f : !op
    transform.apply_patterns to %f {
    } : !op
    transform.apply_patterns to %f {
      transform.apply_patterns.canonicalization
      transform.apply_patterns.linalg.tiling_canonicalization
      transform.apply_patterns.linalg.pad_vectorization
    } {apply_cse} : !op
    %a = transform.apply_registered_pass "cse" to %f : (!op) -> !op
    %b = transform.apply_registered_pass "canonicalize" with options = {"top-down" = false, "max-iterations" = %p} to %a : (!op, !transform.any_param) -> !op
    transform.yield
  }

  transform.named_sequence @tiling(%op: !op, %n: !int) {
    %a:4 = transform.structured.tile_using_for %op tile_sizes [%n, 0, 4, [8]] interchange = [1, 0] : (!op, !int) -> (!op, !op, !op, !op)
    %b:2 = transform.structured.tile_using_forall %a#0 num_threads [2, %n] : (!op, !int) -> (!op, !op)
    %c:2 = transform.structured.tile_using_forall %b#0 tile_sizes [%n] : (!op, !int) -> (!op, !op)
    %d:3 = transform.structured.fuse %c#0 tile_sizes [4, %n] interchange [1, 0] {apply_cleanup} : (!op, !int) -> (!op, !op, !op)
    %e:2 = transform.structured.fuse_into_containing_op %d#0 into %d#1 : (!op, !op) -> (!op, !op)
    %f:4 = transform.structured.tile_reduction_using_for %e#0 reduction_dims = [1] by tile_sizes = [0, 4] : (!op) -> (!op, !op, !op, !op)
    %g:5 = transform.structured.tile_reduction_using_forall %f#1 by num_threads = [0, 4] : (!op) -> (!op, !op, !op, !op, !op)
    %h = transform.structured.interchange %g#2 iterator_interchange = [1, 0] : (!op) -> !op
    %i = transform.structured.scalarize %h : (!op) -> !op
    %j:3 = transform.structured.multitile_sizes %i {dimension = 0, target_size = 8} : (!op) -> !int
    %k:2 = transform.structured.continuous_tile_sizes %i {dimension = 0, target_size = 9} : (!op) -> !int
    %l = transform.structured.split %i after %j#2 {dimension = 0} : !op, !int
    %m = transform.structured.split %l after 3 {dimension = 1} : !op
    %o = transform.structured.vectorize_children_and_apply_patterns %m {vectorize_padding} : (!op) -> !op
    %p = transform.structured.convert_to_loops %o : (!op) -> !op
    transform.structured.vectorize %p vector_sizes [%n, 4] : !op, !int
    transform.structured.vectorize %g#3 : !op
    transform.yield
  }
}
