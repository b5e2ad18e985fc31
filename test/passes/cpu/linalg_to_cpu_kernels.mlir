// RUN: pyopt %s --linalg-to-cpu-kernels=cpu=avx2 --check-semantics --verify-diagnostics --split-input-file | FileCheck %s

// CHECK: func.func @no_depth
// CHECK: linalg.matmul
func.func @no_depth(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %none = arith.constant 0 : index
  %left = tensor.extract_slice %x[0, 0] [8, %none] [1, 1] : tensor<8x8xf32> to tensor<8x?xf32>
  %right = tensor.empty(%none) : tensor<?x8xf32>
  // expected-remark @+1 {{has a size that is not positive}}
  %y = linalg.matmul ins(%left, %right : tensor<8x?xf32>, tensor<?x8xf32>) outs(%x : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}

// -----

// CHECK: func.func @weights_without_depth
// CHECK-NOT: linalg.generic
// CHECK: return
func.func @weights_without_depth(%x: tensor<4x?xi32>, %init: tensor<4x4xi32>) -> tensor<4x4xi32> {
  %w = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %y = linalg.generic {
    indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j)>, affine_map<(i, j, k) -> (i, j)>],
    iterator_types = ["parallel", "parallel", "reduction"]
  } ins(%x, %w : tensor<4x?xi32>, tensor<4xi32>) outs(%init : tensor<4x4xi32>) {
  ^bb0(%a: i32, %b: i32, %partial: i32):
    %term = arith.muli %a, %b : i32
    %sum = arith.addi %partial, %term : i32
    linalg.yield %sum : i32
  } -> tensor<4x4xi32>
  return %y : tensor<4x4xi32>
}

// -----

// It is valid with no rows, and the weights cannot be doubled now.
// CHECK: func.func @beyond_the_weights
// CHECK: call @map_n
// CHECK: dense<[1, 2, 3, 4]>
func.func @beyond_the_weights() -> tensor<?x4xi32> {
  %w = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %one = arith.constant 1 : index
  %rows = arith.shrui %one, %one : index
  %empty = tensor.empty(%rows) : tensor<?x4xi32>
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      outs(%empty : tensor<?x4xi32>) {
  ^bb0(%unused: i32):
    %j = linalg.index 1 : index
    %next = arith.addi %j, %one : index
    %element = tensor.extract %w[%next] : tensor<4xi32>
    %twice = arith.addi %element, %element : i32
    linalg.yield %twice : i32
  } -> tensor<?x4xi32>
  return %y : tensor<?x4xi32>
}

// -----

// CHECK: func.func @poison
// CHECK: tensor.pad
func.func @poison(%x: tensor<5xf32>) -> tensor<8xf32> {
  // expected-remark @+1 {{pads with a value that its body makes}}
  %y = tensor.pad %x low[1] high[2] {
  ^bb0(%i: index):
    %poison = ub.poison : f32
    tensor.yield %poison : f32
  } : tensor<5xf32> to tensor<8xf32>
  return %y : tensor<8xf32>
}
