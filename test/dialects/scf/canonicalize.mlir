// RUN: pyopt %s --canonicalize --check-semantics | FileCheck %s

// CHECK-LABEL: @carried_values
// CHECK: %[[R:.*]] = scf.for {{.*}} iter_args(%[[A:.*]] = %arg1) -> (i32) {
// CHECK-NEXT: %[[NEXT:.*]] = arith.addi %[[A]], %arg2
// CHECK-NEXT: scf.yield %[[NEXT]] : i32
// CHECK: return %[[R]], %[[R]], %arg2
func.func @carried_values(%n: index, %x: i32, %y: i32) -> (i32, i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:4 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %twin = %x, %fixed = %y, %unused = %y) -> (i32, i32, i32, i32) {
    %next = arith.addi %twin, %fixed : i32
    scf.yield %next, %next, %fixed, %a : i32, i32, i32, i32
  }
  return %r#0, %r#1, %r#2 : i32, i32, i32
}

// Without sign, 200 is above 100, so the loop runs once.
// CHECK-LABEL: @one_trip
// CHECK-NEXT: %[[R:.*]] = arith.constant 100 : i8
// CHECK-NEXT: return %[[R]]
func.func @one_trip(%x: i8) -> i8 {
  %low = arith.constant 100 : i8
  %high = arith.constant 200 : i8
  %r = scf.for unsigned %i = %low to %high step %low iter_args(%a = %x) -> i8 : i8 {
    scf.yield %i : i8
  }
  return %r : i8
}

// CHECK-LABEL: @casts
// CHECK: scf.for {{.*}} -> (tensor<4xf32>)
// CHECK: scf.for {{.*}} -> (tensor<?xf32>)
func.func @casts(%t: tensor<4xf32>, %v: f32) -> (tensor<?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %vague = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
  %kept = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %vague) -> tensor<?xf32> {
    %next = tensor.insert %v into %a[%i] : tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  %grown = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %vague) -> tensor<?xf32> {
    %next = tensor.concat dim(0) %a, %t : (tensor<?xf32>, tensor<4xf32>) -> tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %kept, %grown : tensor<?xf32>, tensor<?xf32>
}

// CHECK-LABEL: @neighbours
// CHECK-NEXT: scf.if %arg0 {
// CHECK-NEXT: memref.store %arg2
// CHECK-NEXT: } else {
// CHECK-NEXT: memref.store %arg3
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @neighbours(%c: i1, %m: memref<i32>, %x: i32, %y: i32) {
  %true = arith.constant true
  %not = arith.xori %c, %true : i1
  scf.if %c {
    memref.store %x, %m[] : memref<i32>
  }
  scf.if %not {
    memref.store %y, %m[] : memref<i32>
  }
  return
}

// CHECK-LABEL: @nested
// CHECK-NEXT: %[[BOTH:.*]] = arith.andi %arg0, %arg1
// CHECK-NEXT: %[[R:.*]] = arith.select %arg0, %arg3, %arg4
// CHECK-NEXT: scf.if %[[BOTH]] {
// CHECK: return %[[R]], %arg0
func.func @nested(%a: i1, %b: i1, %m: memref<i32>, %x: i32, %y: i32) -> (i32, i1) {
  %r:2 = scf.if %a -> (i32, i1) {
    scf.if %b {
      memref.store %x, %m[] : memref<i32>
    }
    scf.yield %x, %a : i32, i1
  } else {
    scf.yield %y, %a : i32, i1
  }
  return %r#0, %r#1 : i32, i1
}

// CHECK-LABEL: @while
// CHECK: %[[MORE:.*]] = arith.cmpi
// CHECK-NEXT: scf.condition(%[[MORE]])
// CHECK: memref.store %true
// CHECK-NEXT: memref.store %false
func.func @while(%n: index, %m: memref<i1>) -> index {
  %c1 = arith.constant 1 : index
  %r = scf.while (%i = %c1) : (index) -> index {
    %more = arith.cmpi slt, %i, %n : index
    scf.if %more {
      memref.store %more, %m[] : memref<i1>
    }
    scf.condition(%more) %i : index
  } do {
  ^bb0(%i: index):
    %done = arith.cmpi sge, %i, %n : index
    memref.store %done, %m[] : memref<i1>
    %next = arith.addi %i, %c1 : index
    scf.yield %next : index
  }
  return %r : index
}

// CHECK-LABEL: @parallel
// CHECK: scf.parallel (%[[I:.*]], %[[J:.*]]) = (%c0, %c0) to (%c2, %c2) step (%c1, %c1) {
// CHECK-NEXT: memref.store %arg1, %arg0[%[[I]], %c1, %[[J]]]
func.func @parallel(%m: memref<2x2x2xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%i, %once) = (%c0, %c1) to (%c2, %c2) step (%c1, %c1) {
    scf.parallel (%j) = (%c0) to (%c2) step (%c1) {
      memref.store %v, %m[%i, %once, %j] : memref<2x2x2xf32>
    }
  }
  return
}

// Both parts reach the result.
// CHECK-LABEL: @forall_once
// CHECK-NEXT: %[[FIRST:.*]] = tensor.insert_slice %arg1 into %arg0[0]
// CHECK-NEXT: %[[SECOND:.*]] = tensor.insert_slice %arg1 into %[[FIRST]][2]
// CHECK-NEXT: return %[[SECOND]], %arg0
func.func @forall_once(%t: tensor<4xf32>, %part: tensor<1xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %r:2 = scf.forall (%i) in (1) shared_outs(%out = %t, %unwritten = %t) -> (tensor<4xf32>, tensor<4xf32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %out[%i] [1] [1] : tensor<1xf32> into tensor<4xf32>
      tensor.parallel_insert_slice %part into %out[2] [1] [1] : tensor<1xf32> into tensor<4xf32>
    }
  }
  return %r#0, %r#1 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @regions
// CHECK-NEXT: %[[R:.*]] = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: return %[[R]]
func.func @regions(%c: i1, %x: i32, %y: i32) -> i32 {
  %c5 = arith.constant 5 : index
  %r = scf.index_switch %c5 -> i32
  case 5 {
    %inner = scf.execute_region -> i32 {
      cf.cond_br %c, ^left, ^right
    ^left:
      scf.yield %x : i32
    ^right:
      scf.yield %y : i32
    }
    scf.yield %inner : i32
  }
  default {
    scf.yield %x : i32
  }
  return %r : i32
}

// CHECK-LABEL: @outer_condition_rules_out_poison
// CHECK: %[[BOTH:.*]] = arith.select %{{.*}}, %{{.*}}, %false
// CHECK-NEXT: scf.if %[[BOTH]]
// CHECK-NEXT: memref.store
func.func @outer_condition_rules_out_poison(%x: i32, %n: i32, %m: memref<i32>) {
  %width = arith.constant 32 : i32
  %fits = arith.cmpi ult, %n, %width : i32
  %shifted = arith.shli %x, %n : i32
  %is_small = arith.cmpi slt, %shifted, %width : i32
  scf.if %fits {
    scf.if %is_small {
      memref.store %x, %m[] : memref<i32>
    }
  }
  return
}

// CHECK-LABEL: @rotated_values
// CHECK: %[[R:.*]]:2 = scf.for {{.*}} iter_args(%{{.*}} = %arg1, %{{.*}} = %arg2)
// CHECK: return %arg1, %[[R]]#0
func.func @rotated_values(%n: index, %x: i32, %y: i32) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:4 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %x, %c = %x, %d = %y) -> (i32, i32, i32, i32) {
    scf.yield %b, %a, %d, %c : i32, i32, i32, i32
  }
  return %r#0, %r#2 : i32, i32
}
