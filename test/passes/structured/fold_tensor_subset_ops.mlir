// RUN: pyopt %s --fold-tensor-subset-ops --check-semantics | FileCheck %s

// CHECK-LABEL: @read_column
// CHECK-NOT: extract_slice
// CHECK: vector.transfer_read %arg0[%c2, %c3], {{.*}} permutation_map
func.func @read_column(%t: tensor<8x8xf32>, %pad: f32) -> vector<4xf32> {
  %c1 = arith.constant 1 : index
  %column = tensor.extract_slice %t[1, 3] [6, 1] [1, 1] : tensor<8x8xf32> to tensor<6xf32>
  %v = vector.transfer_read %column[%c1], %pad {in_bounds = [true]} : tensor<6xf32>, vector<4xf32>
  return %v : vector<4xf32>
}

// Past the end of the slice there is padding, and not the rest of the tensor.
// CHECK-LABEL: @read_past_the_slice
// CHECK: extract_slice
func.func @read_past_the_slice(%t: tensor<8xf32>, %pad: f32, %i: index) -> vector<4xf32> {
  %part = tensor.extract_slice %t[1] [3] [1] : tensor<8xf32> to tensor<3xf32>
  %v = vector.transfer_read %part[%i], %pad : tensor<3xf32>, vector<4xf32>
  return %v : vector<4xf32>
}

// CHECK-LABEL: @write_transposed
// CHECK: vector.transfer_write %arg2, %arg0[%c1, %arg3, %c2]
// CHECK-NOT: insert_slice
func.func @write_transposed(%t: tensor<4x4x8xf32>, %s: tensor<2x3xf32>, %v: vector<3x2xf32>, %i: index) -> tensor<4x4x8xf32> {
  %c0 = arith.constant 0 : index
  %w = vector.transfer_write %v, %s[%c0, %c0] {in_bounds = [true, true], permutation_map = affine_map<(i, j) -> (j, i)>} : vector<3x2xf32>, tensor<2x3xf32>
  %r = tensor.insert_slice %w into %t[1, %i, 2] [2, 1, 3] [1, 1, 1] : tensor<2x3xf32> into tensor<4x4x8xf32>
  return %r : tensor<4x4x8xf32>
}

// CHECK-LABEL: @insert_twice
// CHECK: tensor.insert_slice %arg0 into %arg2[1, 0] [1, 3] [1, 2] : tensor<3xf32> into
// CHECK-NEXT: return
func.func @insert_twice(%x: tensor<3xf32>, %y: tensor<1x3xf32>, %t: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %0 = tensor.insert_slice %x into %y[0, 0] [1, 3] [1, 1] : tensor<3xf32> into tensor<1x3xf32>
  %1 = tensor.insert_slice %0 into %t[1, 0] [1, 3] [1, 2] : tensor<1x3xf32> into tensor<4x8xf32>
  return %1 : tensor<4x8xf32>
}
