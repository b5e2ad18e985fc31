// RUN: pyopt %s --canonicalize --check-semantics | FileCheck %s

// CHECK-LABEL: func @round_trip
// CHECK-NEXT: return %arg0
func.func @round_trip(%t: tensor<?xi32>) -> tensor<?xi32> {
  %m = bufferization.to_buffer %t : tensor<?xi32> to memref<?xi32>
  %r = bufferization.to_tensor %m : memref<?xi32> to tensor<?xi32>
  return %r : tensor<?xi32>
}

// Only a layout that says less can be had by a cast.
// CHECK-LABEL: func @layouts
// CHECK: memref.copy %arg0, %alloc
// CHECK: memref.load %arg0
func.func @layouts(%m: memref<?x?xi32, strided<[?, 1]>>, %i: index) -> (i32, memref<?x?xi32>) {
  %t = bufferization.to_tensor %m : memref<?x?xi32, strided<[?, 1]>> to tensor<?x?xi32>
  %open = bufferization.to_buffer %t : tensor<?x?xi32> to memref<?x?xi32, strided<[?, ?], offset: ?>>
  %dense = bufferization.to_buffer %t : tensor<?x?xi32> to memref<?x?xi32>
  %x = memref.load %open[%i, %i] : memref<?x?xi32, strided<[?, ?], offset: ?>>
  return %x, %dense : i32, memref<?x?xi32>
}

// The caller may write to the first result, and would then change its argument.
// CHECK-LABEL: func @returned
// CHECK: %[[COPY:.*]] = bufferization.to_buffer
// CHECK-NOT: bufferization
// CHECK: return %[[COPY]], %alloc
func.func @returned(%m: memref<i32>, %x: i32) -> (memref<i32>, memref<i32>) {
  %t = bufferization.to_tensor %m : memref<i32> to tensor<i32>
  %copy = bufferization.to_buffer %t : tensor<i32> to memref<i32>
  %own = memref.alloc() : memref<i32>
  memref.store %x, %own[] : memref<i32>
  %u = bufferization.to_tensor %own : memref<i32> to tensor<i32>
  %moved = bufferization.to_buffer %u : tensor<i32> to memref<i32>
  return %copy, %moved : memref<i32>, memref<i32>
}

// CHECK-LABEL: func @queries
// CHECK-NOT: bufferization
// CHECK: tensor.dim %arg0
// CHECK: tensor.extract %arg0
// CHECK: memref.dim %arg1
func.func @queries(%t: tensor<?xi32>, %m: memref<?xi32>, %i: index) -> (index, i32, index) {
  %c0 = arith.constant 0 : index
  %b = bufferization.to_buffer %t read_only : tensor<?xi32> to memref<?xi32>
  %size = memref.dim %b, %c0 : memref<?xi32>
  %element = memref.load %b[%i] : memref<?xi32>
  %u = bufferization.to_tensor %m : memref<?xi32> to tensor<?xi32>
  %other = tensor.dim %u, %c0 : tensor<?xi32>
  return %size, %element, %other : index, i32, index
}

// CHECK-LABEL: func @buffer_of_cast
// CHECK-NEXT: bufferization.to_buffer %arg0 : tensor<4xi32> to memref<4xi32>
// CHECK-NEXT: memref.cast
func.func @buffer_of_cast(%t: tensor<4xi32>) -> memref<?xi32> {
  %open = tensor.cast %t : tensor<4xi32> to tensor<?xi32>
  %m = bufferization.to_buffer %open : tensor<?xi32> to memref<?xi32>
  return %m : memref<?xi32>
}

// CHECK-LABEL: func @sizes
// CHECK: bufferization.alloc_tensor(%arg0) : tensor<3x?xi32>
// CHECK: return %arg0
func.func @sizes(%n: index) -> index {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %t = bufferization.alloc_tensor(%c3, %n) : tensor<?x?xi32>
  %size = tensor.dim %t, %c1 : tensor<?x?xi32>
  return %size : index
}

// CHECK-LABEL: func @freed_clone
// CHECK-NEXT: memref.load %arg0
// CHECK-NEXT: return
func.func @freed_clone(%m: memref<i32>) -> i32 {
  %c = bufferization.clone %m : memref<i32> to memref<i32>
  %x = memref.load %c[] : memref<i32>
  memref.dealloc %c : memref<i32>
  return %x : i32
}

// CHECK-LABEL: func @conditional_frees
// CHECK: %[[EITHER:.*]] = arith.ori %arg1, %arg2
// CHECK: %[[OWNED:.*]] = bufferization.dealloc (%alloc : memref<i32>) if (%[[EITHER]]) retain (%{{[0-9]*}} : memref<i32>)
// CHECK-NEXT: return %[[OWNED]], %[[OWNED]], %false
func.func @conditional_frees(%m: memref<i32>, %a: i1, %b: i1, %c: i1) -> (i1, i1, i1) {
  %false = arith.constant false
  %new = memref.alloc() : memref<i32>
  %unused = memref.alloc() : memref<i32>
  %kept = arith.select %c, %new, %m : memref<i32>
  %r:2 = bufferization.dealloc (%new, %m, %new, %unused : memref<i32>, memref<i32>, memref<i32>, memref<i32>)
      if (%a, %false, %b, %a) retain (%kept, %kept : memref<i32>, memref<i32>)
  %never = bufferization.dealloc (%m : memref<i32>) if (%false) retain (%kept : memref<i32>)
  return %r#0, %r#1, %never : i1, i1, i1
}
