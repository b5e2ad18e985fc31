// RUN: pyopt %s --eliminate-empty-tensors --check-semantics | FileCheck %s
// RUN: pyopt %s --eliminate-empty-tensors --one-shot-bufferize=bufferize-function-boundaries --cse --canonicalize --check-semantics | FileCheck %s --check-prefix=BUFFERS
// RUN: pyopt %s --empty-tensor-to-alloc-tensor --check-semantics | FileCheck %s --check-prefix=ALLOC

// CHECK-LABEL: func @slice
// CHECK-NOT: tensor.empty
// CHECK: %[[PART:.*]] = tensor.extract_slice %arg0[%arg2] [4] [1]
// CHECK: linalg.fill ins(%arg1 : i32) outs(%[[PART]]
// BUFFERS-LABEL: func @slice
// BUFFERS-NEXT: memref.subview
// BUFFERS-NEXT: linalg.fill
// BUFFERS-NEXT: return
// ALLOC: bufferization.alloc_tensor() : tensor<4xi32>
// ALLOC-NOT: tensor.empty
func.func @slice(%t: tensor<8xi32>, %x: i32, %i: index) -> tensor<8xi32> {
  %empty = tensor.empty() : tensor<4xi32>
  %part = linalg.fill ins(%x : i32) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  %r = tensor.insert_slice %part into %t[%i] [4] [1] : tensor<4xi32> into tensor<8xi32>
  return %r : tensor<8xi32>
}

// CHECK-LABEL: func @buffer
// CHECK: bufferization.to_tensor %arg0 restrict writable
// BUFFERS-LABEL: func @buffer
// BUFFERS-NEXT: linalg.fill ins(%arg1 : i32) outs(%arg0
// BUFFERS-NEXT: return
func.func @buffer(%m: memref<4xi32>, %x: i32) {
  %empty = tensor.empty() : tensor<4xi32>
  %all = linalg.fill ins(%x : i32) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  bufferization.materialize_in_destination %all in restrict writable %m : (tensor<4xi32>, memref<4xi32>) -> ()
  return
}

// CHECK-LABEL: func @buffer_read_meanwhile
// CHECK: tensor.empty
func.func @buffer_read_meanwhile(%m: memref<i32>, %x: i32) -> i32 {
  %empty = tensor.empty() : tensor<i32>
  %all = linalg.fill ins(%x : i32) outs(%empty : tensor<i32>) -> tensor<i32>
  %old = memref.load %m[] : memref<i32>
  bufferization.materialize_in_destination %all in restrict writable %m : (tensor<i32>, memref<i32>) -> ()
  return %old : i32
}

// The offset is not known until after the fill.
// CHECK-LABEL: func @late_offset
// CHECK: tensor.empty
func.func @late_offset(%t: tensor<8xi32>, %x: i32, %i: index) -> tensor<8xi32> {
  %empty = tensor.empty() : tensor<4xi32>
  %part = linalg.fill ins(%x : i32) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  %offset = arith.addi %i, %i : index
  %r = tensor.insert_slice %part into %t[%offset] [4] [1] : tensor<4xi32> into tensor<8xi32>
  return %r : tensor<8xi32>
}

// The slice may be out of bounds when the condition does not hold.
// CHECK-LABEL: func @guarded
// CHECK: tensor.empty
func.func @guarded(%t: tensor<8xi32>, %x: i32, %i: index, %fits: i1) -> tensor<8xi32> {
  %empty = tensor.empty() : tensor<4xi32>
  %part = linalg.fill ins(%x : i32) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  %r = scf.if %fits -> tensor<8xi32> {
    %u = tensor.insert_slice %part into %t[%i] [4] [1] : tensor<4xi32> into tensor<8xi32>
    scf.yield %u : tensor<8xi32>
  } else {
    scf.yield %t : tensor<8xi32>
  }
  return %r : tensor<8xi32>
}
