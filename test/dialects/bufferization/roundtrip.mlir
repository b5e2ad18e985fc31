// RUN: pyopt %s | pyopt --mlir-print-op-generic | pyopt | FileCheck %s

// CHECK-LABEL: func @tensors
func.func @tensors(%t: tensor<?x4xf32> {bufferization.writable = true}, %n: index, %m: memref<2x4xf32>) {
  // CHECK: bufferization.alloc_tensor(%arg1) : tensor<?x4xf32>
  %a = bufferization.alloc_tensor(%n) : tensor<?x4xf32>
  // CHECK: bufferization.alloc_tensor() copy(%arg0) size_hint=%arg1 {memory_space = 2 : i64} : tensor<?x4xf32>
  %b = bufferization.alloc_tensor() copy(%t) size_hint = %n {memory_space = 2} : tensor<?x4xf32>
  // CHECK: materialize_in_destination %1 in %0 : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  %c = bufferization.materialize_in_destination %b in %a : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  // CHECK: materialize_in_destination %2 in restrict writable %arg2 : (tensor<?x4xf32>, memref<2x4xf32>) -> ()
  bufferization.materialize_in_destination %c in restrict writable %m : (tensor<?x4xf32>, memref<2x4xf32>) -> ()
  // CHECK: bufferization.dealloc_tensor %1 : tensor<?x4xf32>
  bufferization.dealloc_tensor %b : tensor<?x4xf32>
  return
}

// CHECK-LABEL: func @seams
func.func @seams(%m: memref<3xi8, strided<[2]>, 1>, %u: tensor<*xi8>) {
  // CHECK: to_tensor %arg0 restrict writable : memref<3xi8, strided<[2]>, 1> to tensor<3xi8>
  %t = bufferization.to_tensor %m restrict writable : memref<3xi8, strided<[2]>, 1> to tensor<3xi8>
  // CHECK: to_buffer %arg1 read_only {note} : tensor<*xi8> to memref<*xi8>
  %b = bufferization.to_buffer %u read_only {note} : tensor<*xi8> to memref<*xi8>
  return
}

// CHECK-LABEL: func @ownership
func.func @ownership(%m: memref<2xf32>, %owned: i1) {
  // CHECK: bufferization.clone %arg0 : memref<2xf32> to memref<?xf32>
  %c = bufferization.clone %m : memref<2xf32> to memref<?xf32>
  // CHECK: %1 = bufferization.dealloc (%0 : memref<?xf32>) if (%arg1) retain (%arg0 : memref<2xf32>)
  %kept = bufferization.dealloc (%c : memref<?xf32>) if (%owned) retain (%m : memref<2xf32>)
  // CHECK: %2:2 = bufferization.dealloc retain (%arg0, %0 : memref<2xf32>, memref<?xf32>)
  %none:2 = bufferization.dealloc retain (%m, %c : memref<2xf32>, memref<?xf32>)
  // CHECK: bufferization.dealloc{{$}}
  bufferization.dealloc
  return
}
