// RUN: pyopt %s --reconcile-unrealized-casts | FileCheck %s

// CHECK-LABEL: func.func @there_and_back(
// CHECK-SAME:    %[[ARG0:[^ ,:]+]]: i64, %[[ARG1:[^ ,:]+]]: i8) -> (i64, f32, i8) {
// CHECK-NEXT:    %[[V0:[^ ,:]+]] = builtin.unrealized_conversion_cast %[[ARG0]] : i64 to index
// CHECK-NEXT:    %[[V1:[^ ,:]+]] = builtin.unrealized_conversion_cast %[[V0]] : index to f32
// CHECK-NEXT:    return %[[ARG0]], %[[V1]], %[[ARG1]] : i64, f32, i8
// CHECK-NEXT:  }
func.func @there_and_back(%x: i64, %y: i8) -> (i64, f32, i8) {
  %0 = builtin.unrealized_conversion_cast %x : i64 to index
  %1 = builtin.unrealized_conversion_cast %0 : index to f32
  %2 = builtin.unrealized_conversion_cast %1 : f32 to i64
  %3:2 = builtin.unrealized_conversion_cast %y : i8 to i4, i4
  %4 = builtin.unrealized_conversion_cast %3#0, %3#1 : i4, i4 to i8
  return %2, %1, %4 : i64, f32, i8
}
