// RUN: pyopt %s --linalg-generalize-named-ops --check-semantics | FileCheck %s

// CHECK-DAG: #[[$IMAGE:.*]] = affine_map<(d0, d1, d2, d3) -> (d0, d1 * 2 + d3 * 3, d2)>
// CHECK-DAG: #[[$ROTATED:.*]] = affine_map<(d0, d1, d2) -> (d2, d0, d1)>

// CHECK-LABEL: func.func @strided
// CHECK-NEXT: linalg.generic {indexing_maps = [#[[$IMAGE]], {{.*}}"parallel", "parallel", "parallel", "reduction"]}
// CHECK-NOT: strides
// CHECK: arith.extsi
// CHECK: arith.muli
func.func @strided(%x: memref<1x8x2xi8>, %k: memref<2x2xi32>, %y: memref<1x3x2xi32>) {
  linalg.depthwise_conv_1d_nwc_wc {strides = dense<2> : tensor<1xi64>, dilations = dense<3> : tensor<1xi64>}
      ins(%x, %k : memref<1x8x2xi8>, memref<2x2xi32>) outs(%y : memref<1x3x2xi32>)
  return
}

// CHECK-LABEL: func.func @primitives
// CHECK-NEXT: linalg.generic {indexing_maps = [#[[$ROTATED]],
// CHECK: iterator_types = ["reduction", "parallel", "reduction"]
// CHECK: arith.minsi %out, %in
func.func @primitives(%x: tensor<2x3x4xi8>, %y: tensor<3x4x2xi8>, %z: tensor<4xi8>) -> tensor<4xi8> {
  %0 = linalg.transpose ins(%x : tensor<2x3x4xi8>) outs(%y : tensor<3x4x2xi8>) permutation = [1, 2, 0]
  %1 = linalg.reduce { arith.minsi } ins(%0 : tensor<3x4x2xi8>) outs(%z : tensor<4xi8>) dimensions = [0, 2]
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @random
// CHECK: linalg.index 1
// CHECK: linalg.index 0
func.func @random(%low: f64, %high: f64, %seed: i32, %y: memref<3x4xf32>) {
  linalg.fill_rng_2d ins(%low, %high, %seed : f64, f64, i32) outs(%y : memref<3x4xf32>)
  return
}
