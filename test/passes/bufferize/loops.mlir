// RUN: pyopt %s --one-shot-bufferize="bufferize-function-boundaries allow-return-allocs-from-loops" --check-semantics | FileCheck %s

// CHECK-LABEL: func @constant_only_read
// CHECK-NOT: memref.copy
// CHECK: return
func.func @constant_only_read(%t: tensor<2xi32>) -> tensor<2xi32> {
  %r = affine.for %i = 0 to 2 iter_args(%u = %t) -> tensor<2xi32> {
    %c = arith.constant dense<[1, 2]> : tensor<2xi32>
    affine.yield %c : tensor<2xi32>
  }
  return %r : tensor<2xi32>
}

// CHECK-LABEL: func @caller_writes
// CHECK: call @constant_only_read
// CHECK: memref.copy
func.func @caller_writes(%t: tensor<2xi32>, %x: i32, %i: index) -> tensor<2xi32> {
  %c = call @constant_only_read(%t) : (tensor<2xi32>) -> tensor<2xi32>
  %r = tensor.insert %x into %c[%i] : tensor<2xi32>
  return %r : tensor<2xi32>
}

// CHECK-LABEL: func @constant_written_afterwards
// CHECK: memref.copy
// CHECK: affine.yield
func.func @constant_written_afterwards(%t: tensor<2xi32>, %x: i32, %j: index) -> tensor<2xi32> {
  %c = affine.for %i = 0 to 2 iter_args(%u = %t) -> tensor<2xi32> {
    %c = arith.constant dense<[1, 2]> : tensor<2xi32>
    affine.yield %c : tensor<2xi32>
  }
  %r = tensor.insert %x into %c[%j] : tensor<2xi32>
  return %r : tensor<2xi32>
}

// CHECK-LABEL: func @one_buffer_twice
// CHECK: linalg.add
// CHECK: memref.copy
// CHECK: affine.yield
func.func @one_buffer_twice(%s: tensor<2xi32>, %t: tensor<2xi32>, %x: i32) -> tensor<2xi32> {
  %r:2 = affine.for %i = 0 to 2 iter_args(%a = %s, %b = %t) -> (tensor<2xi32>, tensor<2xi32>) {
    %set = tensor.insert %x into %a[%i] : tensor<2xi32>
    %new = tensor.empty() : tensor<2xi32>
    %sum = linalg.add ins(%set, %b : tensor<2xi32>, tensor<2xi32>) outs(%new : tensor<2xi32>) -> tensor<2xi32>
    affine.yield %sum, %sum : tensor<2xi32>, tensor<2xi32>
  }
  return %r#0 : tensor<2xi32>
}
