// RUN: pyopt %s --split-input-file --verify-diagnostics --bufferize=bufferize-function-boundaries --check-semantics | FileCheck %s

// CHECK-LABEL: @of_a_strided_slice
// CHECK: memref.copy
// CHECK: memref.reshape
func.func @of_a_strided_slice(%t: tensor<8xi32>) -> tensor<2x2xi32> {
  %shape = arith.constant dense<2> : tensor<2xindex>
  %odd = tensor.extract_slice %t[1] [4] [2] : tensor<8xi32> to tensor<4xi32>
  %any = tensor.cast %odd : tensor<4xi32> to tensor<*xi32>
  %square = tensor.reshape %any(%shape) : (tensor<*xi32>, tensor<2xindex>) -> tensor<2x2xi32>
  return %square : tensor<2x2xi32>
}

// -----

func.func @of_an_argument(%any: tensor<*xi32>, %shape: tensor<2xindex>) -> tensor<2x2xi32> {
  // expected-error@+1 {{its unranked source may be strided}}
  %square = tensor.reshape %any(%shape) : (tensor<*xi32>, tensor<2xindex>) -> tensor<2x2xi32>
  return %square : tensor<2x2xi32>
}
