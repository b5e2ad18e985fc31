// RUN: pyopt %s --fold-memref-alias-ops --check-semantics --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @subviews
// CHECK-NOT: memref.subview
// CHECK: %[[J:.*]] = affine.apply affine_map<()[s0] -> (s0 * 2 + 3)>()[%arg1]
// CHECK: memref.load %arg0[%c4, %[[J]]]
func.func @subviews(%m: memref<8x9xi32>, %i: index) -> i32 {
  %a = memref.subview %m[3, 2] [4, 7] [1, 1] : memref<8x9xi32> to memref<4x7xi32, strided<[9, 1], offset: 29>>
  %b = memref.subview %a[1, 1] [1, 3] [1, 2] : memref<4x7xi32, strided<[9, 1], offset: 29>> to memref<3xi32, strided<[2], offset: 39>>
  %x = memref.load %b[%i] : memref<3xi32, strided<[2], offset: 39>>
  return %x : i32
}

// CHECK-LABEL: @reshapes
// CHECK: %[[AT:.*]] = affine.linearize_index disjoint [%arg2, %arg2] by (2, 3)
// CHECK: %[[X:.*]] = memref.load %arg0[%[[AT]]]
// CHECK: %[[TO:.*]]:2 = affine.delinearize_index %arg2 into (3, 2)
// CHECK: memref.store %[[X]], %arg1[%[[TO]]#0, %[[TO]]#1]
func.func @reshapes(%flat: memref<6xi32>, %grid: memref<3x2xi32>, %i: index) {
  %e = memref.expand_shape %flat [[0, 1]] output_shape [2, 3] : memref<6xi32> into memref<2x3xi32>
  %x = memref.load %e[%i, %i] : memref<2x3xi32>
  %c = memref.collapse_shape %grid [[0, 1]] : memref<3x2xi32> into memref<6xi32>
  memref.store %x, %c[%i] : memref<6xi32>
  return
}

// A column's elements are not neighbours in a row, and past a view's end is not past its source's.
// CHECK-LABEL: @vectors
// CHECK: vector.load %arg0[%c0, %c1]
// CHECK: vector.transfer_read %arg0[%c0, %c1], %arg1 {in_bounds = [true], permutation_map = affine_map<(d0, d1) -> (d0)>}
// CHECK: vector.transfer_read %subview
func.func @vectors(%m: memref<4x4xi32>, %pad: i32) -> (vector<2xi32>, vector<2xi32>, vector<4xi32>) {
  %c0 = arith.constant 0 : index
  %row = memref.subview %m[0, 1] [1, 2] [1, 1] : memref<4x4xi32> to memref<2xi32, strided<[1], offset: 1>>
  %column = memref.subview %m[0, 1] [2, 1] [1, 1] : memref<4x4xi32> to memref<2xi32, strided<[4], offset: 1>>
  %a = vector.load %row[%c0] : memref<2xi32, strided<[1], offset: 1>>, vector<2xi32>
  %b = vector.transfer_read %column[%c0], %pad {in_bounds = [true]} : memref<2xi32, strided<[4], offset: 1>>, vector<2xi32>
  %c = vector.transfer_read %row[%c0], %pad : memref<2xi32, strided<[1], offset: 1>>, vector<4xi32>
  return %a, %b, %c : vector<2xi32>, vector<2xi32>, vector<4xi32>
}

// CHECK-LABEL: @one_element
// CHECK: vector.maskedload %arg0[%c0, %c0]
func.func @one_element(%m: memref<1x1xi32>, %mask: vector<1xi1>, %old: vector<1xi32>) -> vector<1xi32> {
  %one = memref.collapse_shape %m [] : memref<1x1xi32> into memref<i32>
  %v = vector.maskedload %one[], %mask, %old : memref<i32>, vector<1xi1>, vector<1xi32> into vector<1xi32>
  return %v : vector<1xi32>
}
