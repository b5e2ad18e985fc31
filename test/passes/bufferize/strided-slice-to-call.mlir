// RUN: pyopt %s --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map" --check-semantics | pyopt-run - --json | FileCheck %s

// What must not happen: with identity layouts at function boundaries, a strided slice passed to a call is cast
// instead of copied and loses its offset and stride.
// CHECK: [2266]
func.func private @ends(%t: tensor<3xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %k = arith.constant 100 : i32
  %first = tensor.extract %t[%c0] : tensor<3xi32>
  %last = tensor.extract %t[%c2] : tensor<3xi32>
  %hi = arith.muli %first, %k : i32
  %r = arith.addi %hi, %last : i32
  return %r : i32
}
func.func private @pick(%t: tensor<7xi32>, %from: index, %by: index) -> i32 {
  %s = tensor.extract_slice %t[%from] [3] [%by] : tensor<7xi32> to tensor<3xi32>
  %r = call @ends(%s) : (tensor<3xi32>) -> i32
  return %r : i32
}
func.func @main() -> i32 {
  %t = arith.constant dense<[11, 22, 33, 44, 55, 66, 77]> : tensor<7xi32>
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = call @pick(%t, %c1, %c2) : (tensor<7xi32>, index, index) -> i32
  return %r : i32
}
