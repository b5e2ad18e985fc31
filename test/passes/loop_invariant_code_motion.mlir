// RUN: pyopt %s --loop-invariant-code-motion --check-semantics | FileCheck %s

// CHECK-LABEL: @each_to_its_own_depth
// CHECK-NEXT: arith.muli
// CHECK-NEXT: arith.addi
// CHECK-NEXT: affine.for
// CHECK-NEXT: arith.subi
// CHECK-NEXT: affine.for
// CHECK-NEXT: arith.xori
func.func @each_to_its_own_depth(%m: memref<4x4xindex>, %x: index) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      %0 = arith.muli %x, %x : index
      %1 = arith.addi %0, %x : index
      %2 = arith.subi %1, %i : index
      %3 = arith.xori %2, %j : index
      affine.store %3, %m[%i, %j] : memref<4x4xindex>
    }
  }
  return
}

// The loop may not run, and the load may see the store.
// CHECK-LABEL: @stays
// CHECK: arith.divui %{{.*}}, %c3
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.divsi
// CHECK-NEXT: memref.load
func.func @stays(%m: memref<i32>, %n: index, %x: i32, %y: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : i32
  scf.for %i = %c0 to %n step %c1 {
    %0 = arith.divsi %x, %y : i32
    %1 = arith.divui %x, %c3 : i32
    %2 = memref.load %m[] : memref<i32>
    %3 = arith.addi %0, %2 : i32
    %4 = arith.addi %3, %1 : i32
    memref.store %4, %m[] : memref<i32>
  }
  return
}

// CHECK-LABEL: @regions
// CHECK-NEXT: scf.if
// CHECK: affine.for
// CHECK-NEXT: scf.if
// CHECK-NEXT: scf.yield %arg{{.*}} : i32
func.func @regions(%c: i1, %x: i32, %y: i32) -> i32 {
  %r = affine.for %i = 0 to 3 iter_args(%sum = %x) -> i32 {
    %fixed = scf.if %c -> i32 { scf.yield %x : i32 } else { scf.yield %y : i32 }
    %moving = scf.if %c -> i32 { scf.yield %sum : i32 } else { scf.yield %y : i32 }
    %next = arith.addi %fixed, %moving : i32
    affine.yield %next : i32
  }
  return %r : i32
}

// The shift may give poison, on which only a loop that runs may branch.
// CHECK-LABEL: @conditions
// CHECK: arith.shli
// CHECK: scf.if
// CHECK: scf.for
// CHECK-NEXT: scf.if
func.func @conditions(%n: index, %x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %x) -> i32 {
    %shifted = arith.shli %x, %y overflow<nsw> : i32
    %unsafe = arith.cmpi slt, %shifted, %x : i32
    %safe = arith.cmpi slt, %y, %x : i32
    %a = scf.if %unsafe -> i32 { scf.yield %x : i32 } else { scf.yield %y : i32 }
    %b = scf.if %safe -> i32 { scf.yield %x : i32 } else { scf.yield %y : i32 }
    %both = arith.addi %a, %b : i32
    %next = arith.addi %sum, %both : i32
    scf.yield %next : i32
  }
  return %r : i32
}
