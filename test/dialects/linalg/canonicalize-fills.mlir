// RUN: pyopt %s --canonicalize --check-semantics | FileCheck %s

!v = tensor<4xf32>
!m = tensor<2x2xf32>

// CHECK-LABEL: func.func @moved_around
// CHECK-NEXT: %[[BOTH:.*]] = tensor.concat dim(0) %arg2, %arg2
// CHECK-NEXT: %[[FLAT:.*]] = tensor.collapse_shape %[[BOTH]]
// CHECK-NEXT: %[[FILL:.*]] = linalg.fill ins(%arg0 : f32) outs(%[[FLAT]]
// CHECK-NEXT: return %[[FILL]], %arg0
func.func @moved_around(%x: f32, %v: !v, %m: !m) -> (tensor<8xf32>, f32) {
  %c1 = arith.constant 1 : index
  %0 = linalg.fill ins(%x : f32) outs(%v : !v) -> !v
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [2, 2] : !v into !m
  %2 = linalg.transpose ins(%1 : !m) outs(%m : !m) permutation = [1, 0]
  %3 = linalg.copy ins(%2 : !m) outs(%m : !m) -> !m
  %4 = tensor.concat dim(0) %2, %3 : (!m, !m) -> tensor<4x2xf32>
  %5 = tensor.collapse_shape %4 [[0, 1]] : tensor<4x2xf32> into tensor<8xf32>
  %6 = tensor.extract %5[%c1] : tensor<8xf32>
  return %5, %6 : tensor<8xf32>, f32
}

// CHECK-LABEL: func.func @copy_that_converts
// CHECK-NEXT: linalg.fill ins(%arg0 : f32)
// CHECK-NEXT: linalg.copy ins(%0 : tensor<4xf32>) outs(%arg3 :
func.func @copy_that_converts(%x: f32, %y: f64, %v: !v, %w: tensor<4xf64>) -> tensor<4xf64> {
  %0 = linalg.fill ins(%x : f32) outs(%v : !v) -> !v
  %1 = linalg.fill ins(%y : f64) outs(%w : tensor<4xf64>) -> tensor<4xf64>
  %2 = linalg.copy ins(%0 : !v) outs(%1 : tensor<4xf64>) -> tensor<4xf64>
  return %2 : tensor<4xf64>
}

// CHECK-LABEL: func.func @padded
// CHECK: %[[EMPTY:.*]] = tensor.empty(%{{.*}}) : tensor<?xf32>
// CHECK-NEXT: linalg.fill ins(%arg0 : f32) outs(%[[EMPTY]]
// CHECK-NEXT: tensor.pad
func.func @padded(%x: f32, %y: f32, %v: !v, %n: index) -> (tensor<?xf32>, tensor<5xf32>) {
  %0 = linalg.fill ins(%x : f32) outs(%v : !v) -> !v
  %1 = tensor.pad %0 low[%n] high[1] { ^bb0(%i: index): tensor.yield %x : f32 } : !v to tensor<?xf32>
  %2 = tensor.pad %0 low[0] high[1] { ^bb0(%i: index): tensor.yield %y : f32 } : !v to tensor<5xf32>
  return %1, %2 : tensor<?xf32>, tensor<5xf32>
}

// The low padding moves the offset by whole strides. The second pad lies over the first, so it stays.
// CHECK-LABEL: func.func @pad_into_fill
// CHECK: tensor.pad
// CHECK: tensor.insert_slice %arg1 into %{{.*}}[5] [4] [2]
// CHECK: tensor.insert_slice %padded into %{{.*}}[9] [6] [1]
// CHECK: tensor.insert_slice %arg1 into %{{.*}}[18] [4] [1]
!long = tensor<24xf32>
func.func @pad_into_fill(%x: f32, %v: !v, %long: !long) -> !long {
  %0 = linalg.fill ins(%x : f32) outs(%long : !long) -> !long
  %1 = tensor.pad %v low[2] high[0] { ^bb0(%i: index): tensor.yield %x : f32 } : !v to tensor<6xf32>
  %2 = tensor.insert_slice %1 into %0[1] [6] [2] : tensor<6xf32> into !long
  %3 = tensor.insert_slice %1 into %2[9] [6] [1] : tensor<6xf32> into !long
  %4 = tensor.insert_slice %1 into %3[16] [6] [1] : tensor<6xf32> into !long
  return %4 : !long
}

!tiles = tensor<2x3xf32>
// CHECK-LABEL: func.func @packed
// CHECK: linalg.fill ins(%arg0 : f32) outs(%arg3
// CHECK-NEXT: linalg.pack %{{.*}} padding_value(%arg1
func.func @packed(%x: f32, %y: f32, %v: !v, %a: !tiles, %b: !tiles) -> (!tiles, !tiles) {
  %0 = linalg.fill ins(%x : f32) outs(%v : !v) -> !v
  %1 = linalg.pack %0 padding_value(%x : f32) inner_dims_pos = [0] inner_tiles = [3] into %a : !v -> !tiles
  %2 = linalg.pack %0 padding_value(%y : f32) inner_dims_pos = [0] inner_tiles = [3] into %b : !v -> !tiles
  return %1, %2 : !tiles, !tiles
}
