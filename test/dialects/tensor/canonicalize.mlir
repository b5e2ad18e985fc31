// RUN: pyopt %s --canonicalize=test-convergence --check-semantics | FileCheck %s

// CHECK-LABEL: @casts_sink_below_their_users
// CHECK-NEXT: %[[SLICE:.*]] = tensor.extract_slice %arg0[1, 0] [2, 6] [1, 1] : tensor<5x6xi32> to tensor<2x6xi32>
// CHECK-NEXT: %[[FLAT:.*]] = tensor.collapse_shape %[[SLICE]] {{.*}} into tensor<12xi32>
// CHECK-NEXT: tensor.cast %[[FLAT]] : tensor<12xi32> to tensor<?xi32>
func.func @casts_sink_below_their_users(%t: tensor<5x6xi32>) -> tensor<?xi32> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %any = tensor.cast %t : tensor<5x6xi32> to tensor<?x?xi32>
  %columns = tensor.dim %any, %c1 : tensor<?x?xi32>
  %rows = tensor.extract_slice %any[%c1, 0] [%c2, %columns] [1, 1] : tensor<?x?xi32> to tensor<?x?xi32>
  %flat = tensor.collapse_shape %rows [[0, 1]] : tensor<?x?xi32> into tensor<?xi32>
  return %flat : tensor<?xi32>
}

// The dimension that was dropped stays the one that is dropped, although an earlier size turns out to be one.
// CHECK-LABEL: @rank_reduction_keeps_its_dims
// CHECK: tensor.extract_slice %arg0[0, 0, 0] [1, 3, 1] [1, 1, 1] : tensor<4x4x4xi32> to tensor<1x3xi32>
func.func @rank_reduction_keeps_its_dims(%t: tensor<4x4x4xi32>) -> tensor<?x?xi32> {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %0 = tensor.extract_slice %t[0, 0, 0] [%c1, %c3, 1] [1, 1, 1] : tensor<4x4x4xi32> to tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

// CHECK-LABEL: @elements_come_from_their_source
// CHECK-DAG: %[[SEVEN:.*]] = arith.constant 7 : i8
// CHECK-DAG: %[[ZERO:.*]] = arith.constant 0 : i8
// CHECK-DAG: %[[PAIR:.*]] = arith.constant dense<[7, 0]> : tensor<2xi8>
// CHECK: return %[[SEVEN]], %[[ZERO]], %arg0, %[[PAIR]]
func.func @elements_come_from_their_source(%x: i8) -> (i8, i8, i8, tensor<2xi8>) {
  %c1 = arith.constant 1 : index
  %dense = arith.constant dense<[[4, 5], [6, 7]]> : tensor<2x2xi8>
  %sparse = arith.constant sparse<[[0, 1]], [9]> : tensor<2x2xi8>
  %a = tensor.extract %dense[%c1, %c1] : tensor<2x2xi8>
  %b = tensor.extract %sparse[%c1, %c1] : tensor<2x2xi8>
  %updated = tensor.insert %x into %dense[%c1, %c1] : tensor<2x2xi8>
  %c = tensor.extract %updated[%c1, %c1] : tensor<2x2xi8>
  %pair = tensor.from_elements %a, %b : tensor<2xi8>
  return %a, %b, %c, %pair : i8, i8, i8, tensor<2xi8>
}

// CHECK-LABEL: @element_of_generate
// CHECK-NEXT: %[[SQUARE:.*]] = arith.muli %arg0, %arg0
// CHECK-NEXT: return %[[SQUARE]]
func.func @element_of_generate(%i: index) -> index {
  %squares = tensor.generate {
  ^bb0(%j: index):
    %square = arith.muli %j, %j : index
    tensor.yield %square : index
  } : tensor<9xindex>
  %0 = tensor.extract %squares[%i] : tensor<9xindex>
  return %0 : index
}

// CHECK-LABEL: @reshapes_compose
// CHECK-NEXT: tensor.expand_shape %arg0 {{\[\[}}0], [1, 2]] output_shape [2, 3, 5] : tensor<2x15xi32>
// CHECK-NEXT: return
func.func @reshapes_compose(%t: tensor<2x15xi32>) -> tensor<2x3x5xi32> {
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<2x15xi32> into tensor<30xi32>
  %0 = tensor.expand_shape %flat [[0, 1, 2]] output_shape [2, 3, 5] : tensor<30xi32> into tensor<2x3x5xi32>
  return %0 : tensor<2x3x5xi32>
}

// CHECK-LABEL: @two_dynamic_sizes_may_be_shared_out_anew
// CHECK: tensor.collapse_shape
// CHECK: tensor.expand_shape
func.func @two_dynamic_sizes_may_be_shared_out_anew(%t: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %t, %c0 : tensor<?x?xi32>
  %columns = tensor.dim %t, %c1 : tensor<?x?xi32>
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<?x?xi32> into tensor<?xi32>
  %0 = tensor.expand_shape %flat [[0, 1]] output_shape [%columns, %rows] : tensor<?xi32> into tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

// CHECK-LABEL: @pads_of_different_dims_merge
// CHECK: %[[TILE:.*]] = tensor.extract_slice %arg0[2, 1] [3, 2] [1, 1]
// CHECK-NEXT: tensor.pad %[[TILE]] low[0, 0] high[1, 2]
// CHECK-NOT: tensor.pad
func.func @pads_of_different_dims_merge(%t: tensor<6x6xi32>, %x: i32) -> tensor<4x4xi32> {
  %rows = tensor.extract_slice %t[2, 0] [3, 6] [1, 1] : tensor<6x6xi32> to tensor<3x6xi32>
  %tall = tensor.pad %rows low[0, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : i32
  } : tensor<3x6xi32> to tensor<4x6xi32>
  %tile = tensor.extract_slice %tall[0, 1] [4, 2] [1, 1] : tensor<4x6xi32> to tensor<4x2xi32>
  %wide = tensor.pad %tile low[0, 0] high[0, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : i32
  } : tensor<4x2xi32> to tensor<4x4xi32>
  return %wide : tensor<4x4xi32>
}

// CHECK-LABEL: @size_of_reshape
// CHECK-NOT: tensor.reshape
// CHECK: arith.constant 3 : index
func.func @size_of_reshape(%t: tensor<6xi32>) -> index {
  %c1 = arith.constant 1 : index
  %shape = arith.constant dense<[2, 3]> : tensor<2xi32>
  %0 = tensor.reshape %t(%shape) : (tensor<6xi32>, tensor<2xi32>) -> tensor<?x?xi32>
  %size = tensor.dim %0, %c1 : tensor<?x?xi32>
  return %size : index
}

// What is undefined stays as it is, and stays valid.

// CHECK-LABEL: @out_of_bounds
// CHECK: tensor.extract %
// CHECK: tensor.extract_slice %arg0[%c5] [1] [1]
func.func @out_of_bounds(%t: tensor<3xi32>) -> (i32, tensor<1xi32>) {
  %c5 = arith.constant 5 : index
  %ones = arith.constant dense<1> : tensor<3xi32>
  %0 = tensor.extract %ones[%c5] : tensor<3xi32>
  %1 = tensor.extract_slice %t[%c5] [1] [1] : tensor<3xi32> to tensor<1xi32>
  return %0, %1 : i32, tensor<1xi32>
}

// CHECK-LABEL: @hidden_mismatch
// CHECK: tensor.cast
// CHECK: linalg.copy
func.func @hidden_mismatch(%small: tensor<3xi32>, %large: tensor<4xi32>) -> tensor<4xi32> {
  %any = tensor.cast %small : tensor<3xi32> to tensor<?xi32>
  %0 = linalg.copy ins(%any : tensor<?xi32>) outs(%large : tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}
