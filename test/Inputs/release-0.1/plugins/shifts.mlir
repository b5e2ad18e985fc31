// RUN: pyopt %s --load-plugin %S/shifts.py --multiply-by-shifting --check-semantics | FileCheck %s

// CHECK-LABEL: func.func @scale(
// CHECK-SAME:    %[[ARG0:[^ ,:]+]]: i32) -> i32 {
// CHECK-NEXT:    %[[C3_I32:[^ ,:]+]] = arith.constant 3 : i32
// CHECK-NEXT:    %[[V0:[^ ,:]+]] = arith.shli %[[ARG0]], %[[C3_I32]] : i32
// CHECK-NEXT:    %[[V1:[^ ,:]+]] = arith.muli %[[V0]], %[[C3_I32]] : i32
// CHECK-NEXT:    return %[[V1]] : i32
// CHECK-NEXT:  }
func.func @scale(%x: i32) -> i32 {
  %c8 = arith.constant 8 : i32
  %c3 = arith.constant 3 : i32
  %0 = arith.muli %c8, %x : i32
  %1 = arith.muli %0, %c3 : i32
  return %1 : i32
}
