// relu(x * weights + bias), on tensors.
func.func @dense_layer(%x: tensor<2x3xf32>, %weights: tensor<3x2xf32>, %bias: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2x2xf32>
  %sum = linalg.matmul ins(%x, %weights : tensor<2x3xf32>, tensor<3x2xf32>) outs(%bias : tensor<2x2xf32>) -> tensor<2x2xf32>
  %relu = arith.maximumf %sum, %zeros : tensor<2x2xf32>
  return %relu : tensor<2x2xf32>
}
