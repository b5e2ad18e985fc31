// RUN: pyopt %s --one-shot-bufferize | FileCheck %s
// RUN: pyopt %s --one-shot-bufferize="unknown-type-conversion=identity-layout-map buffer-alignment=16" | FileCheck %s --check-prefix=PLAIN
// RUN: pyopt %s --one-shot-bufferize="bufferize-function-boundaries use-encoding-for-memory-space" | FileCheck %s --check-prefix=INFER
// RUN: pyopt %s --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map copy-before-write buffer-alignment=0" | FileCheck %s --check-prefix=EAGER
// RUN: pyopt %s --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=fully-dynamic-layout-map" | FileCheck %s --check-prefix=DYNAMIC
// RUN: pyopt %s --one-shot-bufferize="dialect-filter=tensor,bufferization" | FileCheck %s --check-prefix=FILTER
// RUN: not pyopt %s --one-shot-bufferize=buffer-alignment=24 2>&1 | FileCheck %s --check-prefix=ODD

// CHECK: memref.global "private" constant @__constant_2xi32 : memref<2xi32> = dense<[1, 2]> {alignment = 64 : i64}
// CHECK: to_buffer %arg0 : tensor<2xi32, 3 : i64> to memref<2xi32, strided<[?], offset: ?>>
// CHECK: memref.copy

// PLAIN: to_buffer %arg0 : tensor<2xi32, 3 : i64> to memref<2xi32>
// PLAIN: memref.alloc() {alignment = 16 : i64}

// INFER: @f(%arg0: memref<2xi32, strided<[?], offset: ?>, 3>, {{.*}}) -> (memref<2xi32, strided<[?], offset: ?>, 3>, memref<2xi32>)
// INFER-NOT: memref.copy
// INFER: @laid_out(%arg0: memref<2xi32, strided<[2]>>)

// EAGER: @f(%arg0: memref<2xi32>, {{.*}}) -> (memref<2xi32>, memref<2xi32>)
// EAGER: memref.alloc() : memref<2xi32>
// EAGER: memref.copy

// DYNAMIC: -> (memref<2xi32, strided<[?], offset: ?>>, memref<2xi32, strided<[?], offset: ?>>)

// FILTER: arith.constant dense<[1, 2]> : tensor<2xi32>
// FILTER: memref.store

// ODD: error: 'buffer-alignment' must be 0 or a power of two, not 24
func.func @f(%t: tensor<2xi32, 3>, %x: i32, %i: index) -> (tensor<2xi32, 3>, tensor<2xi32>) {
  %c = arith.constant dense<[1, 2]> : tensor<2xi32>
  %r = tensor.insert %x into %t[%i] : tensor<2xi32, 3>
  return %r, %c : tensor<2xi32, 3>, tensor<2xi32>
}

func.func private @laid_out(%t: tensor<2xi32> {bufferization.buffer_layout = strided<[2]>}) {
  return
}
