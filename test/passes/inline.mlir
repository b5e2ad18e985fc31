// RUN: pyopt %s --inline --check-semantics | FileCheck %s
// RUN: pyopt %s --inline='default-pipeline= inlining-threshold=0' | FileCheck %s --check-prefix=NONE
// RUN: pyopt %s --inline='default-pipeline=' --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --check-prefix=PLAIN
// RUN: pyopt %s --inline='op-pipelines=func.func(cse)' --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --check-prefix=PLAIN

// CHECK-NOT: @twice
func.func private @twice(%x: i32) -> i32 {
  %sum = arith.addi %x, %x : i32 loc("twice")
  return %sum : i32
}
// CHECK-NOT: @four_times
func.func private @four_times(%x: i32) -> i32 {
  %0 = call @twice(%x) : (i32) -> i32 loc("first")
  %1 = call @twice(%0) : (i32) -> i32
  return %1 : i32
}

// CHECK-LABEL: @through_two_levels
// CHECK-NEXT: arith.constant 12 : i32
// NONE: call @four_times
// PLAIN: arith.addi {{.*}} loc(callsite(callsite("twice" at "first") at "outer"))
func.func @through_two_levels() -> i32 {
  %three = arith.constant 3 : i32
  %0 = call @four_times(%three) : (i32) -> i32 loc("outer")
  return %0 : i32
}

func.func private @quotient_or_zero(%x: i32, %y: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %bad = arith.cmpi eq, %y, %zero : i32
  cf.cond_br %bad, ^none, ^divide
^none:
  return %zero : i32
^divide:
  %q = arith.divui %x, %y : i32
  return %q : i32
}

// The body of a loop is one block, so the second call stays.
// CHECK-LABEL: @several_blocks
// CHECK-NOT: call
// CHECK: cf.cond_br
// CHECK: arith.divui
// CHECK: affine.for
// CHECK-NEXT: func.call @quotient_or_zero
func.func @several_blocks(%x: i32, %y: i32) -> i32 {
  %0 = call @quotient_or_zero(%x, %y) : (i32, i32) -> i32
  %1 = affine.for %i = 0 to 2 iter_args(%a = %0) -> i32 {
    %2 = func.call @quotient_or_zero(%a, %y) : (i32, i32) -> i32
    affine.yield %2 : i32
  }
  return %1 : i32
}

func.func private @even(%n: i4) -> i1 {
  %zero = arith.constant 0 : i4
  %one = arith.constant 1 : i4
  %done = arith.cmpi eq, %n, %zero : i4
  %r = scf.if %done -> i1 {
    scf.yield %done : i1
  } else {
    %less = arith.subi %n, %one : i4
    %odd = func.call @odd(%less) : (i4) -> i1
    scf.yield %odd : i1
  }
  return %r : i1
}
func.func private @odd(%n: i4) -> i1 {
  %true = arith.constant true
  %even = call @even(%n) : (i4) -> i1
  %r = arith.xori %even, %true : i1
  return %r : i1
}
func.func private @marked(%n: i4) -> i4 attributes {no_inline} {
  return %n : i4
}
func.func private @same(%n: i4) -> i4 {
  return %n : i4
}

// CHECK-LABEL: @calls_that_stay
// CHECK-NEXT: call @marked
// CHECK-NEXT: call @same
// CHECK-NEXT: call @even
func.func @calls_that_stay(%n: i4) -> i1 {
  %0 = call @marked(%n) : (i4) -> i4
  %1 = call @same(%0) {no_inline} : (i4) -> i4
  %2 = call @even(%1) : (i4) -> i1
  return %2 : i1
}

func.func private @element(%m: memref<4xindex>, %i: index) -> index {
  %0 = affine.load %m[%i mod 4] : memref<4xindex>
  return %0 : index
}

// A value that is loaded in a loop is no affine index.
// CHECK-LABEL: @affine_indices
// CHECK: affine.load
// CHECK-NEXT: func.call @element
func.func @affine_indices(%m: memref<4xindex>, %n: index) {
  affine.for %i = 0 to 4 {
    %0 = func.call @element(%m, %n) : (memref<4xindex>, index) -> index
    %1 = func.call @element(%m, %0) : (memref<4xindex>, index) -> index
    affine.store %1, %m[%i] : memref<4xindex>
  }
  return
}
