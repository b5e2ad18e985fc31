// RUN: pyopt %s --linalg-fold-unit-extent-dims --check-semantics | FileCheck %s --check-prefixes=CHECK,RESHAPES
// RUN: pyopt %s --linalg-fold-unit-extent-dims=use-rank-reducing-slices --check-semantics \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SLICES

#id = affine_map<(i, j) -> (i, j)>
#copy = {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]}

// CHECK-LABEL: @reduction_of_one_trip
// RESHAPES: tensor.collapse_shape %arg0 {{.*}} into tensor<5xindex>
// SLICES: tensor.extract_slice %arg0[0, 0] [1, 5] [1, 1] : tensor<1x5xindex> to tensor<5xindex>
// CHECK: iterator_types = ["parallel"]} ins(%{{.*}}, %arg1 : tensor<5xindex>, tensor<5xindex>)
// CHECK: linalg.index 0
func.func @reduction_of_one_trip(%x: tensor<1x5xindex>, %sums: tensor<5xindex>) -> tensor<5xindex> {
  %r = linalg.generic {indexing_maps = [#id, affine_map<(i, j) -> (j)>], iterator_types = ["reduction", "parallel"]}
      ins(%x : tensor<1x5xindex>) outs(%sums : tensor<5xindex>) {
  ^bb0(%a: index, %sum: index):
    %j = linalg.index 1 : index
    %0 = arith.muli %a, %j : index
    %1 = arith.addi %0, %sum : index
    linalg.yield %1 : index
  } -> tensor<5xindex>
  return %r : tensor<5xindex>
}

// CHECK-LABEL: @buffers
// RESHAPES: memref.collapse_shape %arg0
// SLICES: memref.subview %arg0
// CHECK: iterator_types = ["parallel"]}
func.func @buffers(%x: memref<3x1xi32>, %out: memref<3x1xi32>) {
  linalg.generic #copy ins(%x : memref<3x1xi32>) outs(%out : memref<3x1xi32>) {
  ^bb0(%a: i32, %old: i32):
    %0 = arith.addi %a, %old : i32
    linalg.yield %0 : i32
  }
  return
}

// CHECK-LABEL: @pad
// CHECK: tensor.pad %{{.*}} low[1] high[2]
// RESHAPES: tensor.expand_shape
// SLICES: tensor.insert_slice
func.func @pad(%x: tensor<1x?xi32>, %n: i32) -> tensor<1x?xi32> {
  %r = tensor.pad %x low[0, 1] high[0, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %n : i32
  } : tensor<1x?xi32> to tensor<1x?xi32>
  return %r : tensor<1x?xi32>
}

// Without `k` the input's index would be a lone counter, whose loop would then run over the whole input.
// CHECK-LABEL: @window_over_a_longer_input
// CHECK: iterator_types = ["parallel", "reduction"]
func.func @window_over_a_longer_input(%x: tensor<7xi32>, %weights: tensor<1xi32>, %out: tensor<4xi32>) -> tensor<4xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i + k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
                       iterator_types = ["parallel", "reduction"]}
      ins(%x, %weights : tensor<7xi32>, tensor<1xi32>) outs(%out : tensor<4xi32>) {
  ^bb0(%a: i32, %weight: i32, %sum: i32):
    %0 = arith.muli %a, %weight : i32
    %1 = arith.addi %0, %sum : i32
    linalg.yield %1 : i32
  } -> tensor<4xi32>
  return %r : tensor<4xi32>
}
