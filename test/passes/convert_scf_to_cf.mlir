// RUN: pyopt %s --convert-scf-to-cf --check-semantics | FileCheck %s

// CHECK-LABEL: @loop
// CHECK: cf.br ^bb1(%c1, %arg1 : index, index)
// CHECK-NEXT: ^bb1(%[[I:.*]]: index, %[[SUM:.*]]: index):
// CHECK-NEXT: %[[MORE:.*]] = arith.cmpi slt, %[[I]], %arg0
// CHECK-NEXT: cf.cond_br %[[MORE]], ^bb2, ^bb3
// CHECK: ^bb3:
// CHECK-NEXT: return %[[SUM]]
func.func @loop(%n: index, %start: index) -> index {
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c1 to %n step %c1 iter_args(%sum = %start) -> index {
    %next = arith.addi %sum, %i : index
    scf.yield %next : index
  }
  return %r : index
}

// A body that only repeats has no block.
// CHECK-LABEL: @do_while
// CHECK: cf.cond_br %{{.*}}, ^bb1(%[[NEXT:.*]] : index), ^bb2
// CHECK: return %[[NEXT]]
func.func @do_while(%n: index) -> index {
  %c1 = arith.constant 1 : index
  %r = scf.while (%i = %c1) : (index) -> index {
    %next = arith.addi %i, %i : index
    %more = arith.cmpi slt, %next, %n : index
    scf.condition(%more) %next : index
  } do {
  ^bb0(%i: index):
    scf.yield %i : index
  }
  return %r : index
}

// Cut to 32 bits, the selector would take the case.
// CHECK-LABEL: @wide_switch
// CHECK: cf.switch %{{.*}} : i64
func.func @wide_switch(%x: i32, %y: i32) -> i32 {
  %selector = arith.constant 0x100000001 : index
  %r = scf.index_switch %selector -> i32
  case 1 {
    scf.yield %x : i32
  }
  default {
    scf.yield %y : i32
  }
  return %r : i32
}

// CHECK-LABEL: @forall
// CHECK-COUNT-2: cf.cond_br
func.func @forall(%m: memref<2x3xindex>) {
  scf.forall (%i, %j) in (2, 3) {
    memref.store %j, %m[%i, %j] : memref<2x3xindex>
  }
  return
}

// 120 + 10 wraps around, so the last step stops at the bound.
// CHECK-LABEL: @narrow_counter
// CHECK: arith.select
func.func @narrow_counter(%x: i8) -> i8 {
  %low = arith.constant 100 : i8
  %high = arith.constant 125 : i8
  %step = arith.constant 10 : i8
  %r = scf.for %i = %low to %high step %step iter_args(%last = %x) -> i8 : i8 {
    scf.yield %i : i8
  }
  return %r : i8
}
