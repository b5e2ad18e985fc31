// RUN: pyopt %s --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map" --check-semantics | FileCheck %s

func.func private @first(%buffer: memref<4xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %element = memref.load %buffer[%c0] : memref<4xi32>
  return %element : i32
}

func.func private @same(%buffer: memref<4xi32>) -> memref<4xi32> {
  return %buffer : memref<4xi32>
}

// CHECK-LABEL: func.func @lent
// CHECK-NEXT: call @first(%arg0)
func.func @lent(%x: tensor<4xi32>) -> i32 {
  %buffer = bufferization.to_buffer %x read_only : tensor<4xi32> to memref<4xi32>
  %element = call @first(%buffer) : (memref<4xi32>) -> i32
  return %element : i32
}

// The caller may write to the tensor while it has the result.
// CHECK-LABEL: func.func @passed_on
// CHECK: memref.copy
func.func @passed_on(%x: tensor<4xi32>) -> memref<4xi32> {
  %buffer = bufferization.to_buffer %x read_only : tensor<4xi32> to memref<4xi32>
  %result = call @same(%buffer) : (memref<4xi32>) -> memref<4xi32>
  return %result : memref<4xi32>
}
