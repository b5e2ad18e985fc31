// RUN: pyopt %s | FileCheck %s

func.func @older(%t: tensor<?xf32>) -> tensor<?xf32> {
  // CHECK: bufferization.to_buffer %arg0 : tensor<?xf32> to memref<?xf32, strided<[?], offset: ?>>
  %a = bufferization.to_memref %t : memref<?xf32, strided<[?], offset: ?>>
  // CHECK: bufferization.to_buffer %arg0 read_only : tensor<?xf32> to memref<?xf32>
  %b = bufferization.to_memref %t read_only : tensor<?xf32> to memref<?xf32>
  // CHECK: bufferization.to_tensor %1 restrict : memref<?xf32> to tensor<?xf32>
  %r = bufferization.to_tensor %b restrict : memref<?xf32>
  return %r : tensor<?xf32>
}
