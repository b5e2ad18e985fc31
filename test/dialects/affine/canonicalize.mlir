// RUN: pyopt %s --canonicalize --check-semantics --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @chain
// CHECK-NEXT: %[[R:.*]] = affine.apply affine_map<()[s0, s1] -> (s0 * 2 + s1 * 3 + 2)>()[%arg0, %arg1]
// CHECK-NEXT: return %[[R]], %arg0
func.func @chain(%x: index, %y: index) -> (index, index) {
  %c3 = arith.constant 3 : index
  %0 = affine.apply affine_map<(x) -> (x + 1)>(%x)
  %1 = affine.apply affine_map<(a, b)[c] -> (a * 2 + b * c)>(%0, %y)[%c3]
  %2 = affine.apply affine_map<(a) -> (a - 1)>(%0)
  return %1, %2 : index, index
}

// CHECK-LABEL: @extrema
// CHECK-NEXT: %[[R:.*]] = affine.min affine_map<()[s0] -> (8, s0, s0 + 4)>()[%arg0]
// CHECK-NEXT: return %[[R]]
func.func @extrema(%x: index) -> index {
  %0 = affine.min affine_map<(x) -> (x + 4, 8)>(%x)
  %1 = affine.min affine_map<(a, x) -> (x, a, 8)>(%0, %x)
  return %1 : index
}

// What is known about the counters decides the divisions, and the inner bound.
// CHECK-LABEL: @tiles
// CHECK: affine.for %[[T:.*]] = 0 to 8 step 4 {
// CHECK-NEXT: affine.for %[[I:.*]] = 0 to 4 {
// CHECK-NEXT: affine.store %arg1, %arg0[%[[T]] floordiv 4, %[[I]]] : memref<2x4xf32>
func.func @tiles(%m: memref<2x4xf32>, %v: f32) {
  %vague = memref.cast %m : memref<2x4xf32> to memref<?x?xf32>
  affine.for %t = 0 to 8 step 4 {
    affine.for %i = 0 to min affine_map<(t) -> (4, 8 - t)>(%t) {
      %at = affine.apply affine_map<(t, i) -> (t + i)>(%t, %i)
      affine.store %v, %vague[%at floordiv 4, %at mod 4] : memref<?x?xf32>
    }
  }
  return
}

memref.global "private" constant @table : memref<2x2xi32> = dense<[[1, 2], [3, 4]]>

// CHECK-LABEL: @constant_element
// CHECK-NEXT: arith.constant 3 : i32
func.func @constant_element() -> i32 {
  %table = memref.get_global @table : memref<2x2xi32>
  %0 = affine.load %table[1, 0] : memref<2x2xi32>
  return %0 : i32
}

// A loop that swaps its values stays.
// CHECK-LABEL: @empty_loops
// CHECK-NEXT: %[[R:.*]]:2 = affine.for
// CHECK: return %arg1, %[[R]]#0
func.func @empty_loops(%x: i32, %y: i32) -> (i32, i32) {
  %0 = affine.for %i = 0 to 3 iter_args(%a = %x) -> i32 {
    affine.yield %y : i32
  }
  %1:2 = affine.for %i = 0 to 2 iter_args(%a = %x, %b = %y) -> (i32, i32) {
    affine.yield %b, %a : i32, i32
  }
  return %0, %1#0 : i32, i32
}

// CHECK-LABEL: @known_condition
// CHECK-NEXT: return %arg0
func.func @known_condition(%x: index, %y: index) -> index {
  %0 = affine.if affine_set<(a, b) : (a - b == 0)>(%y, %y) -> index {
    affine.yield %x : index
  } else {
    affine.yield %y : index
  }
  return %0 : index
}

// CHECK-LABEL: @split_and_join
// CHECK-NEXT: return %arg0, %arg0
func.func @split_and_join(%x: index) -> (index, index) {
  %d:3 = affine.delinearize_index %x into (3, 5) : index, index, index
  %0 = affine.linearize_index [%d#0, %d#1, %d#2] by (3, 5) : index
  %1 = affine.apply affine_map<(a, b, c) -> (c + a * 15 + b * 5)>(%d#0, %d#1, %d#2)
  return %0, %1 : index, index
}

// The first result takes in both leading digits, although its bound is that of only one.
// CHECK-LABEL: @shorter_split
// CHECK-NEXT: %[[R:.*]] = affine.linearize_index disjoint [%arg0, %arg1] by (20, 4)
// CHECK-NEXT: return %[[R]], %arg2
func.func @shorter_split(%z: index, %y: index, %x: index) -> (index, index) {
  %0 = affine.linearize_index disjoint [%z, %y, %x] by (20, 4, 8) : index
  %d:2 = affine.delinearize_index %0 into (4, 8) : index, index
  return %d#0, %d#1 : index, index
}
