// RUN: pyopt %s --transform-interpreter --split-input-file --verify-diagnostics | FileCheck %s

!op = !transform.any_op
// CHECK-LABEL: @matched
func.func @matched(%a: i32, %b: f32) -> (i32, f32) {
  // CHECK: arith.addi {{.*}} {integer}
  %0 = arith.addi %a, %a : i32
  // CHECK: arith.addf %arg1, %arg1 : f32
  %1 = arith.addf %b, %b : f32
  return %0, %1 : i32, f32
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @is_addi(%op: !op {transform.readonly}) -> !op {
    transform.match.operation_name %op ["arith.addi"] : !op
    transform.yield %op : !op
  }
  transform.named_sequence @mark(%op: !op {transform.readonly}) {
    transform.annotate %op "integer" : !op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %0 = transform.foreach_match in %root @is_addi -> @mark : (!op) -> !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
// The first alternative fails after a change, which is undone.
// CHECK-LABEL: func.func @alternatives() attributes {second} {
func.func @alternatives() {
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.alternatives %f : !op {
    ^bb0(%x: !op):
      transform.annotate %x "first" : !op
      transform.match.operation_empty %x : !op
    }, {
    ^bb0(%x: !op):
      transform.annotate %x "second" : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
// expected-note @below {{ancestor payload op}}
func.func @consumed() {
  // expected-note @below {{nested payload op}}
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-note @below {{handle to invalidated ops}}
    %r = transform.structured.match ops{["func.return"]} in %root : (!op) -> !op
    // expected-note @below {{invalidated by this transform op that consumes its operand #0}}
    %g = transform.apply_registered_pass "cse" to %f : (!op) -> !op
    // expected-error @below {{uses a handle invalidated by a previously executed transform op}}
    transform.annotate %r "late" : !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
// CHECK-LABEL: @suppressed
// CHECK-NEXT: %c4_i32 = arith.constant 4
func.func @suppressed() -> i32 {
  %0 = arith.constant 2 : i32
  %1 = arith.addi %0, %0 : i32
  return %1 : i32
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.sequence %f : !op failures(suppress) {
    ^bb0(%x: !op):
      %a, %b = transform.split_handle %x : (!op) -> (!op, !op)
      transform.apply_patterns to %x {
        transform.apply_patterns.canonicalization
      } : !op
    }
    %n = transform.num_associations %f : (!op) -> !transform.param<i64>
    // expected-remark @below {{functions 1}}
    transform.debug.emit_param_as_remark %n, "functions" : !transform.param<i64>
    transform.yield
  }
}
