// RUN: pyopt %s --remove-dead-values --check-semantics | FileCheck %s

// An argument that only feeds itself round a recursion is dead.
// CHECK-LABEL: func.func private @down(%arg0: i8) -> i8
// CHECK-NOT: arith.muli
// CHECK: call @down(%{{.*}}) : (i8) -> i8
func.func private @down(%n: i8, %junk: i8) -> (i8, i8) {
  %zero = arith.constant 0 : i8
  %two = arith.constant 2 : i8
  %done = arith.cmpi eq, %n, %zero : i8
  %r:2 = scf.if %done -> (i8, i8) {
    scf.yield %two, %junk : i8, i8
  } else {
    %half = arith.divui %n, %two : i8
    %more = arith.muli %junk, %two : i8
    %a:2 = func.call @down(%half, %more) : (i8, i8) -> (i8, i8)
    scf.yield %a#0, %a#1 : i8, i8
  }
  return %r#0, %r#1 : i8, i8
}

// CHECK-LABEL: func.func @public(%arg0: i8, %arg1: i8) -> i8
func.func @public(%n: i8, %unused: i8) -> i8 {
  %r:2 = call @down(%n, %unused) : (i8, i8) -> (i8, i8)
  return %r#0 : i8
}

// CHECK-LABEL: func.func private @held(%arg0: i8)
func.func private @held(%unused: i8) {
  return
}
func.func @holds(%x: i8) {
  %f = func.constant @held : (i8) -> ()
  func.call_indirect %f(%x) : (i8) -> ()
  return
}

// A carried value that a store needs stays, though nothing uses its result.
// CHECK-LABEL: @carried
// CHECK: affine.for %{{.*}} = 0 to 4 iter_args(%{{.*}} = %arg1) -> (i32)
// CHECK-NOT: arith.muli
func.func @carried(%m: memref<i32>, %x: i32) {
  %r:2 = affine.for %i = 0 to 4 iter_args(%dead = %x, %stored = %x) -> (i32, i32) {
    memref.store %stored, %m[] : memref<i32>
    %a = arith.muli %dead, %stored : i32
    %b = arith.addi %stored, %x : i32
    affine.yield %a, %b : i32, i32
  }
  return
}
