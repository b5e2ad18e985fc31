// RUN: pyopt %s --convert-linalg-to-loops --split-input-file --verify-diagnostics
// RUN: pyopt %s --convert-linalg-to-affine-loops --split-input-file --verify-diagnostics

func.func @on_tensors(%x: tensor<4xf32>, %tiles: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %unused = linalg.log ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  // expected-warning @+1 {{'linalg.exp' and 1 more are on tensors and not lowered to loops; run one-shot-bufferize}}
  %0 = linalg.exp ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %1 = linalg.pack %0 inner_dims_pos = [0] inner_tiles = [2] into %tiles : tensor<4xf32> -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

// -----

func.func @softmax_of_integers(%x: memref<4xi32>) {
  // expected-error @+1 {{'linalg.softmax' op needs floats, but got 'i32'}}
  linalg.softmax dimension(0) ins(%x : memref<4xi32>) outs(%x : memref<4xi32>)
  return
}
