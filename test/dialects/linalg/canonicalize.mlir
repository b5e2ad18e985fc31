// RUN: pyopt %s --canonicalize --check-semantics | FileCheck %s

#id = affine_map<(i) -> (i)>
#diagonal = affine_map<(i) -> (i, i)>
!v = tensor<4xf32>
!d = tensor<?xf32>
!m = tensor<4x4xf32>
!dd = tensor<?x?xf32>

// CHECK-LABEL: func.func @does_nothing
// CHECK-NEXT: %[[CAST:.*]] = tensor.cast %arg3
// CHECK-NEXT: return %[[CAST]], %arg4
func.func @does_nothing(%x: f32, %none: memref<0xf32>, %b: memref<4xf32>, %d: !d, %v: !v) -> (!v, !v) {
  linalg.fill ins(%x : f32) outs(%none : memref<0xf32>)
  linalg.copy ins(%b : memref<4xf32>) outs(%b : memref<4xf32>)
  linalg.broadcast ins(%b : memref<4xf32>) outs(%b : memref<4xf32>) dimensions = []
  %0 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%d : !d) outs(%v : !v) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  } -> !v
  %1 = linalg.transpose ins(%v : !v) outs(%0 : !v) permutation = [0]
  return %0, %1 : !v, !v
}

// Only the diagonal is copied.
// CHECK-LABEL: func.func @not_an_identity
// CHECK-NEXT: linalg.generic
func.func @not_an_identity(%a: !m, %b: !m) -> !m {
  %0 = linalg.generic {indexing_maps = [#diagonal, #diagonal], iterator_types = ["parallel"]} ins(%a : !m) outs(%b : !m) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  } -> !m
  return %0 : !m
}

// CHECK-LABEL: func.func @single_trip
// CHECK: linalg.yield %c0
func.func @single_trip(%b: memref<1xindex>) {
  linalg.map outs(%b : memref<1xindex>) (%old: index) {
    %i = linalg.index 0 : index
    linalg.yield %i : index
  }
  return
}

// CHECK-LABEL: func.func @sizes_spread
// CHECK: linalg.matmul ins(%{{.*}} : tensor<4x4xf32>, tensor<4x?xf32>) outs(%{{.*}} : tensor<4x?xf32>)
// CHECK: linalg.transpose ins(%{{.*}} : tensor<4x?xf32>) outs(%{{.*}} : tensor<?x4xf32>)
func.func @sizes_spread(%a: !m, %b: !dd, %c: !dd) -> (!dd, tensor<?x4xf32>) {
  %0 = linalg.matmul ins(%a, %b : !m, !dd) outs(%c : !dd) -> !dd
  %1 = linalg.transpose ins(%b : !dd) outs(%c : !dd) permutation = [1, 0]
  %2 = tensor.cast %1 : !dd to tensor<?x4xf32>
  return %0, %2 : !dd, tensor<?x4xf32>
}

// Showing the sizes that disagree would make the ops invalid.
// CHECK-LABEL: func.func @sizes_disagree
// CHECK: linalg.copy ins(%{{.*}} : memref<?xf32>)
// CHECK: linalg.exp ins(%{{.*}} : tensor<3xf32>) outs(%{{.*}} : tensor<3xf32>)
// CHECK: linalg.exp ins(%{{.*}} : tensor<?xf32>) outs(%{{.*}} : tensor<4xf32>)
func.func @sizes_disagree(%a: memref<3xf32>, %b: memref<4xf32>, %t: tensor<3xf32>, %d: !d, %v: !v) -> !v {
  %hidden = memref.cast %a : memref<3xf32> to memref<?xf32>
  linalg.copy ins(%hidden : memref<?xf32>) outs(%b : memref<4xf32>)
  %0 = linalg.exp ins(%t : tensor<3xf32>) outs(%d : !d) -> !d
  %1 = linalg.exp ins(%0 : !d) outs(%v : !v) -> !v
  return %1 : !v
}

// CHECK-LABEL: func.func @buffer_casts
// CHECK-NEXT: linalg.fill ins(%arg0 : f32) outs(%arg1 : memref<4xf32>)
func.func @buffer_casts(%x: f32, %b: memref<4xf32>) {
  %0 = memref.cast %b : memref<4xf32> to memref<?xf32>
  linalg.fill ins(%x : f32) outs(%0 : memref<?xf32>)
  return
}

// CHECK-LABEL: func.func @rearranged
// CHECK: %[[T:.*]] = linalg.transpose ins(%arg0 : tensor<2x?xf32>) outs(%{{.*}} : tensor<?x2xf32>)
// CHECK-NEXT: %[[B:.*]] = linalg.broadcast ins(%[[T]] : {{.*}} dimensions = [3, 0]
// CHECK-NEXT: return %[[B]]
func.func @rearranged(%x: tensor<2x?xf32>, %a: tensor<2x3x?xf32>, %b: tensor<2x3x?x5xf32>, %c: tensor<5x?x2x3xf32>)
    -> tensor<5x?x2x3xf32> {
  %0 = linalg.broadcast ins(%x : tensor<2x?xf32>) outs(%a : tensor<2x3x?xf32>) dimensions = [1]
  %1 = linalg.broadcast ins(%0 : tensor<2x3x?xf32>) outs(%b : tensor<2x3x?x5xf32>) dimensions = [3]
  %2 = linalg.transpose ins(%1 : tensor<2x3x?x5xf32>) outs(%c : tensor<5x?x2x3xf32>) permutation = [3, 2, 0, 1]
  return %2 : tensor<5x?x2x3xf32>
}

!cube = tensor<2x2x2xf32>
// CHECK-LABEL: func.func @transposed_twice
// CHECK-NEXT: linalg.transpose ins(%arg0 : {{.*}} permutation = [2, 1, 0]
// CHECK-NEXT: return
func.func @transposed_twice(%x: !cube, %y: !cube) -> !cube {
  %0 = linalg.transpose ins(%x : !cube) outs(%y : !cube) permutation = [1, 2, 0]
  %1 = linalg.transpose ins(%0 : !cube) outs(%y : !cube) permutation = [1, 0, 2]
  return %1 : !cube
}
