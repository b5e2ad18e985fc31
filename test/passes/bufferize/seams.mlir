// Where nothing could tell, a tensor and a memref share their buffer.
// RUN: pyopt %s --eliminate-empty-tensors --one-shot-bufferize=bufferize-function-boundaries --canonicalize \
// RUN:   --check-semantics > %t
// RUN: FileCheck %s < %t
// RUN: FileCheck %s --check-prefix=SHARED < %t
// SHARED-NOT: memref.copy

// CHECK-LABEL: func @two_outputs
// CHECK-NEXT: linalg.add {{.*}} outs(%arg1
// CHECK-NEXT: linalg.mul {{.*}} outs(%arg2
// CHECK-NEXT: return
func.func @two_outputs(%in: memref<4xi32>, %sums: memref<4xi32>, %products: memref<4xi32>) {
  %a = bufferization.to_tensor %in restrict : memref<4xi32> to tensor<4xi32>
  %s = bufferization.to_tensor %sums restrict writable : memref<4xi32> to tensor<4xi32>
  %p = bufferization.to_tensor %products restrict writable : memref<4xi32> to tensor<4xi32>
  %0 = linalg.add ins(%a, %a : tensor<4xi32>, tensor<4xi32>) outs(%s : tensor<4xi32>) -> tensor<4xi32>
  bufferization.materialize_in_destination %0 in writable %sums : (tensor<4xi32>, memref<4xi32>) -> ()
  %1 = linalg.mul ins(%a, %0 : tensor<4xi32>, tensor<4xi32>) outs(%p : tensor<4xi32>) -> tensor<4xi32>
  bufferization.materialize_in_destination %1 in writable %products : (tensor<4xi32>, memref<4xi32>) -> ()
  return
}

func.func private @set(%m: memref<i32>, %x: i32) {
  memref.store %x, %m[] : memref<i32>
  return
}

// CHECK-LABEL: func @other_effects
func.func @other_effects(%m: memref<i32>, %x: i32, %fine: i1) -> (i32, i32) {
  %t = bufferization.to_tensor %m : memref<i32> to tensor<i32>
  %own = memref.alloca() : memref<i32>
  call @set(%own, %x) : (memref<i32>, i32) -> ()
  vector.print %x : i32
  cf.assert %fine, "not fine"
  %y = memref.load %own[] : memref<i32>
  %z = tensor.extract %t[] : tensor<i32>
  return %y, %z : i32, i32
}

// CHECK-LABEL: func @row_by_row
// CHECK: linalg.fill {{.*}} outs(%subview
func.func @row_by_row(%m: memref<2x4xi32>, %x: i32) -> i32 {
  affine.for %i = 0 to 2 {
    %row = memref.subview %m[%i, 0] [1, 4] [1, 1] : memref<2x4xi32> to memref<4xi32, strided<[1], offset: ?>>
    %e = tensor.empty() : tensor<4xi32>
    %all = linalg.fill ins(%x : i32) outs(%e : tensor<4xi32>) -> tensor<4xi32>
    bufferization.materialize_in_destination %all in restrict writable %row
        : (tensor<4xi32>, memref<4xi32, strided<[1], offset: ?>>) -> ()
  }
  %r = affine.load %m[1, 2] : memref<2x4xi32>
  return %r : i32
}

// CHECK-LABEL: func @own_buffer_returned
func.func @own_buffer_returned(%x: i32) -> tensor<i32> {
  %m = memref.alloc() : memref<i32>
  call @set(%m, %x) : (memref<i32>, i32) -> ()
  %t = bufferization.to_tensor %m : memref<i32> to tensor<i32>
  return %t : tensor<i32>
}
