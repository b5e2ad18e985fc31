// RUN: pyopt %s --canonicalize --check-semantics | FileCheck %s

!v = tensor<6xf32>
!d = tensor<?xf32>
!tiles = tensor<2x3xf32>
!padded = tensor<2x4xf32>

// CHECK-LABEL: func.func @there_and_back
// CHECK-NEXT: return %arg0, %arg1
func.func @there_and_back(%v: !v, %t: !tiles, %x: f32) -> (!v, !tiles) {
  %0 = linalg.pack %v padding_value(%x : f32) inner_dims_pos = [0] inner_tiles = [3] into %t : !v -> !tiles
  %1 = linalg.unpack %0 outer_dims_perm = [0] inner_dims_pos = [0] inner_tiles = [3] into %v : !tiles -> !v
  %2 = linalg.unpack %t inner_dims_pos = [0] inner_tiles = [3] into %v : !tiles -> !v
  %3 = linalg.pack %2 inner_dims_pos = [0] inner_tiles = [3] into %t : !v -> !tiles
  return %1, %3 : !v, !tiles
}

// CHECK-LABEL: func.func @may_be_shorter
// CHECK-NEXT: linalg.pack
// CHECK-NEXT: linalg.unpack
func.func @may_be_shorter(%x: !d, %y: !d, %t: tensor<1x4xf32>) -> !d {
  %0 = linalg.pack %x inner_dims_pos = [0] inner_tiles = [4] into %t : !d -> tensor<1x4xf32>
  %1 = linalg.unpack %0 inner_dims_pos = [0] inner_tiles = [4] into %y : tensor<1x4xf32> -> !d
  return %1 : !d
}

// CHECK-LABEL: func.func @splats
// CHECK: arith.constant dense<1.000000e+00> : tensor<2x4xf32>
// CHECK: linalg.pack %{{.*}} padding_value(%arg1
// CHECK-NEXT: return
func.func @splats(%t: !padded, %x: f32) -> (!padded, !padded) {
  %one = arith.constant 1.0 : f32
  %ones = arith.constant dense<1.0> : !v
  %0 = linalg.pack %ones padding_value(%one : f32) inner_dims_pos = [0] inner_tiles = [4] into %t : !v -> !padded
  %1 = linalg.pack %ones padding_value(%x : f32) inner_dims_pos = [0] inner_tiles = [4] into %t : !v -> !padded
  return %0, %1 : !padded, !padded
}

// CHECK-LABEL: func.func @slices
// CHECK-NEXT: %[[SHORT:.*]] = tensor.extract_slice %arg1[0] [5] [1]
// CHECK-NEXT: linalg.unpack %arg0 {{.*}} into %[[SHORT]]
// CHECK-NEXT: %[[WHOLE:.*]] = linalg.unpack %arg0 {{.*}} into %arg1
// CHECK-NEXT: tensor.extract_slice %[[WHOLE]][0] [4] [1]
func.func @slices(%t: !padded, %v: !v, %x: f32) -> (tensor<5xf32>, tensor<4xf32>) {
  %filled = linalg.fill ins(%x : f32) outs(%v : !v) -> !v
  %0 = linalg.unpack %t inner_dims_pos = [0] inner_tiles = [4] into %filled : !padded -> !v
  %1 = tensor.extract_slice %0[0] [5] [1] : !v to tensor<5xf32>
  %2 = linalg.unpack %t inner_dims_pos = [0] inner_tiles = [4] into %v : !padded -> !v
  %3 = tensor.extract_slice %2[0] [4] [1] : !v to tensor<4xf32>
  return %1, %3 : tensor<5xf32>, tensor<4xf32>
}

// CHECK-LABEL: func.func @more_static
// CHECK: linalg.pack {{.*}} inner_tiles = [2] into %{{.*}} {note} : tensor<4x6xf32> -> tensor<3x4x2xf32>
func.func @more_static(%x: tensor<?x6xf32>, %t: tensor<3x4x2xf32>) -> tensor<3x?x?xf32> {
  %c2 = arith.constant 2 : index
  %0 = tensor.cast %t : tensor<3x4x2xf32> to tensor<3x?x?xf32>
  %1 = linalg.pack %x outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [%c2] into %0 {note}
      : tensor<?x6xf32> -> tensor<3x?x?xf32>
  return %1 : tensor<3x?x?xf32>
}
