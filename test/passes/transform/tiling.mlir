// RUN: pyopt %s --transform-interpreter --split-input-file --check-semantics | FileCheck %s

!op = !transform.any_op
!int = !transform.param<i64>
// CHECK-LABEL: @two_sizes
// CHECK: linalg.exp ins({{.*}} : tensor<3xf32>)
// CHECK: linalg.exp ins({{.*}} : tensor<4xf32>)
func.func @two_sizes(%x: tensor<14xf32>) -> tensor<14xf32> {
  %0 = linalg.exp ins(%x : tensor<14xf32>) outs(%x : tensor<14xf32>) -> tensor<14xf32>
  return %0 : tensor<14xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %low, %high, %point = transform.structured.multitile_sizes %op {dimension = 0, target_size = 4} : (!op) -> !int
    %both = transform.structured.split %op after %point {dimension = 0} : !op, !int
    %sizes = transform.merge_handles %low, %high : !int
    %tiled, %loops = transform.structured.tile_using_for %both tile_sizes [%sizes] : (!op, !int) -> (!op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
// CHECK-LABEL: @halving
// CHECK-COUNT-3: linalg.exp
// CHECK-NOT: linalg.exp ins
func.func @halving(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = linalg.exp ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %sizes, %chunks = transform.structured.continuous_tile_sizes %op {dimension = 0, target_size = 2} : (!op) -> !op
    %parts = transform.structured.split %op after %chunks {dimension = 0, multiway} : !op, !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
// CHECK-LABEL: @winograd
// CHECK-COUNT-2: scf.for
// CHECK: linalg.winograd_input_transform
func.func @winograd(%x: tensor<1x8x6x2xf32>, %y: tensor<4x4x3x2x1x2xf32>, %z: tensor<1x6x4x2xf32>) -> tensor<1x6x4x2xf32> {
  %0 = linalg.winograd_input_transform fmr(F_2_3) ins(%x : tensor<1x8x6x2xf32>) outs(%y : tensor<4x4x3x2x1x2xf32>) -> tensor<4x4x3x2x1x2xf32>
  %1 = linalg.winograd_output_transform fmr(F_2_3) ins(%0 : tensor<4x4x3x2x1x2xf32>) outs(%z : tensor<1x6x4x2xf32>) -> tensor<1x6x4x2xf32>
  return %1 : tensor<1x6x4x2xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %ops = transform.structured.match interface{TilingInterface} in %root : (!op) -> !op
    %tiled, %loops:2 = transform.structured.tile_using_for %ops tile_sizes [0, 0, 2, 1] : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
// CHECK-LABEL: @lookup
// CHECK: vector.gather
// CHECK-LABEL: @pool
// CHECK-COUNT-4: vector.multi_reduction <maxsi>
func.func @lookup(%table: tensor<3x4xi32>, %y: tensor<3x2xi32>) -> tensor<3x2xi32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} outs(%y : tensor<3x2xi32>) {
  ^bb0(%out: i32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> ((i + 3 * j) mod 4)>(%i, %j)
    %x = tensor.extract %table[%i, %k] : tensor<3x4xi32>
    linalg.yield %x : i32
  } -> tensor<3x2xi32>
  return %0 : tensor<3x2xi32>
}
func.func @pool(%x: tensor<1x5x5x2xi32>, %k: tensor<2x2xi32>, %y: tensor<1x2x2x2xi32>) -> tensor<1x2x2x2xi32> {
  %0 = linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>, dilations = dense<2> : tensor<2xi64>}
    ins(%x, %k : tensor<1x5x5x2xi32>, tensor<2x2xi32>) outs(%y : tensor<1x2x2x2xi32>) -> tensor<1x2x2x2xi32>
  return %0 : tensor<1x2x2x2xi32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %lookup = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    transform.structured.vectorize %lookup vector_sizes [4, 4] : !op
    %pool = transform.structured.match ops{["linalg.pooling_nhwc_max"]} in %root : (!op) -> !op
    transform.structured.vectorize %pool : !op
    transform.yield
  }
}
