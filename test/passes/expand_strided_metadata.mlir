// RUN: pyopt %s --expand-strided-metadata --check-semantics --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @subview
// CHECK: %[[BASE:.*]], %{{.*}}, %{{.*}}:2, %[[STRIDES:.*]]:2 = memref.extract_strided_metadata %arg0
// CHECK: %[[AT:.*]] = affine.apply affine_map<()[s0, s1] -> (s0 * s1 + 1)>()[%arg1, %[[STRIDES]]#0]
// CHECK: memref.reinterpret_cast %[[BASE]] to offset: [%[[AT]]], sizes: [1], strides: [2]
func.func @subview(%m: memref<4x?xi32>, %i: index) -> memref<1xi32, strided<[2], offset: ?>> {
  %s = memref.subview %m[%i, 1] [1, 1] [1, 2] : memref<4x?xi32> to memref<1xi32, strided<[2], offset: ?>>
  return %s : memref<1xi32, strided<[2], offset: ?>>
}

// If the inner size turns out to be one, the outer stride is the right one.
// CHECK-LABEL: @collapse_of_a_dynamic_unit
// CHECK: %[[STRIDE:.*]] = arith.select %{{.*}}, %c8, %c1
// CHECK: strides: [%[[STRIDE]]]
func.func @collapse_of_a_dynamic_unit(%m: memref<4x8xi32>, %n: index) -> memref<?xi32, strided<[?]>> {
  %s = memref.subview %m[0, 0] [4, %n] [1, 1] : memref<4x8xi32> to memref<4x?xi32, strided<[8, 1]>>
  %c = memref.collapse_shape %s [[0, 1]] : memref<4x?xi32, strided<[8, 1]>> into memref<?xi32, strided<[?]>>
  return %c : memref<?xi32, strided<[?]>>
}

// CHECK-LABEL: @two_dynamic_parts
// CHECK: sizes: [%arg1, %arg2], strides: [%arg2, 1]
func.func @two_dynamic_parts(%m: memref<?xi32>, %a: index, %b: index) -> memref<?x?xi32> {
  %e = memref.expand_shape %m [[0, 1]] output_shape [%a, %b] : memref<?xi32> into memref<?x?xi32>
  return %e : memref<?x?xi32>
}

// CHECK-LABEL: @metadata_of_an_allocation
// CHECK-NOT: memref.
// CHECK: return %c0, %c3, %arg0, %arg0, %c1
func.func @metadata_of_an_allocation(%n: index) -> (index, index, index, index, index) {
  %a = memref.alloca(%n) : memref<3x?xi32>
  %far = memref.memory_space_cast %a : memref<3x?xi32> to memref<3x?xi32, 1>
  %aligned = memref.assume_alignment %far, 4 : memref<3x?xi32, 1>
  %p:6 = memref.extract_strided_metadata %aligned : memref<3x?xi32, 1> -> memref<i32, 1>, index, index, index, index, index
  return %p#1, %p#2, %p#3, %p#4, %p#5 : index, index, index, index, index
}
