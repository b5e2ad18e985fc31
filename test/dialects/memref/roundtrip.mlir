// RUN: pyopt %s | pyopt | FileCheck %s
// RUN: pyopt %s --mlir-print-op-generic | pyopt | FileCheck %s

// CHECK: memref.global "private" constant @table : memref<2x2xi8> = dense<{{\[}}[1, 2], [3, 4]]> {alignment = 16 : i64}
memref.global "private" constant @table : memref<2x2xi8> = dense<[[1, 2], [3, 4]]> {alignment = 16}
// CHECK: memref.global @scratch : memref<8xf32, 2> = uninitialized
memref.global @scratch : memref<8xf32, 2> = uninitialized
memref.global @elsewhere : memref<f64>
memref.global "public" @ones : memref<3xf16> = dense<1.0>

// CHECK-LABEL: @allocation
func.func @allocation(%n: index, %x: f32) -> f32 {
  // CHECK: %alloc = memref.alloc(%arg0) {alignment = 64 : i64} : memref<?xf32>
  %a = memref.alloc(%n) {alignment = 64} : memref<?xf32>
  // CHECK: memref.alloc()[%arg0] : memref<4xf32, strided<[1], offset: ?>>
  %b = memref.alloc()[%n] : memref<4xf32, strided<[1], offset: ?>>
  %c = memref.realloc %a : memref<?xf32> to memref<16xf32>
  %d = memref.realloc %c(%n) {alignment = 8} : memref<16xf32> to memref<?xf32>
  memref.dealloc %d : memref<?xf32>
  memref.alloca_scope {
    %s = memref.alloca(%n, %n) : memref<?x2x?xi1>
  } {note}
  // CHECK: memref.alloca_scope -> (f32) {
  %r = memref.alloca_scope -> f32 {
    memref.alloca_scope.return %x : f32
  }
  %t = memref.get_global @table : memref<2x2xi8> {note}
  return %r : f32
}

// CHECK-LABEL: @access
func.func @access(%m: memref<4x?xf32>, %k: memref<i32>, %i: index, %n: i32, %any: memref<*xf32>) {
  // CHECK: memref.load %arg0[%arg2, %arg2] : memref
  %x = memref.load %m[%i, %i] {nontemporal = false} : memref<4x?xf32>
  memref.store %x, %m[%i, %i] {alignment = 4, nontemporal = true} : memref<4x?xf32>
  memref.copy %m, %any : memref<4x?xf32> to memref<*xf32>
  // CHECK: memref.prefetch %arg0[%arg2, %arg2], write, locality<2>, instr : memref<4x?xf32>
  memref.prefetch %m[%i, %i], write, locality<2>, instr : memref<4x?xf32>
  memref.prefetch %k[], read, locality<0>, data : memref<i32>
  %old = memref.atomic_rmw maxu %n, %k[] : (i32, memref<i32>) -> i32
  %was = memref.generic_atomic_rmw %m[%i, %i] : memref<4x?xf32> {
  ^bb0(%now: f32):
    %twice = arith.addf %now, %now : f32
    memref.atomic_yield %twice : f32
  } {note}
  memref.dma_start %m[%i, %i], %m[%i, %i], %i, %k[] : memref<4x?xf32>, memref<4x?xf32>, memref<i32>
  // CHECK: memref.dma_start {{.*}}, %arg1[], %arg2, %arg2 : memref
  memref.dma_start %m[%i, %i], %m[%i, %i], %i, %k[], %i, %i : memref<4x?xf32>, memref<4x?xf32>, memref<i32>
  memref.dma_wait %k[], %i : memref<i32>
  return
}

// CHECK-LABEL: @metadata
func.func @metadata(%m: memref<4x?xf32, 1>, %k: memref<i32>, %i: index, %any: memref<*xf32>) {
  %dim = memref.dim {note} %any, %i : memref<*xf32>
  %rank = memref.rank %any : memref<*xf32>
  %p = memref.extract_aligned_pointer_as_index %m : memref<4x?xf32, 1> -> index
  // CHECK: %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata
  %parts:6 = memref.extract_strided_metadata %m : memref<4x?xf32, 1> -> memref<f32, 1>, index, index, index, index, index
  %few:2 = memref.extract_strided_metadata %k : memref<i32> -> memref<i32>, index
  %aligned = memref.assume_alignment %k, 32 : memref<i32>
  %apart:2 = memref.distinct_objects %m, %k : memref<4x?xf32, 1>, memref<i32>
  return
}

// CHECK-LABEL: @views
func.func @views(%m: memref<6x8xf32>, %i: index, %bytes: memref<?xi8>, %shape: memref<1xi32>) {
  %any = memref.cast %m : memref<6x8xf32> to memref<*xf32>
  %far = memref.memory_space_cast %m : memref<6x8xf32> to memref<6x8xf32, "far">
  // CHECK: %subview = memref.subview %arg0[2, %arg1] [1, 3] [1, 2] : memref<6x8xf32> to memref<3xf32, strided<[2], offset: ?>>
  %row = memref.subview %m[2, %i] [1, 3] [1, 2] : memref<6x8xf32> to memref<3xf32, strided<[2], offset: ?>>
  %new = memref.reinterpret_cast %any to offset: [%i], sizes: [2, %i], strides: [%i, 1]
    : memref<*xf32> to memref<2x?xf32, strided<[?, 1], offset: ?>>
  // CHECK: %transpose = memref.transpose %arg0 (d0, d1) -> (d1, d0) : memref
  %t = memref.transpose %m (i, j) -> (j, i) : memref<6x8xf32> to memref<8x6xf32, strided<[1, 8]>>
  %v = memref.view %bytes[%i][%i] : memref<?xi8> to memref<?x2xf64>
  %e = memref.expand_shape %t [[0, 1], [2]] output_shape [2, 4, 6]
    : memref<8x6xf32, strided<[1, 8]>> into memref<2x4x6xf32, strided<[4, 1, 8]>>
  %c = memref.collapse_shape %v [[0, 1]] : memref<?x2xf64> into memref<?xf64>
  %d = memref.expand_shape %c [[0, 1]] output_shape [%i, 2] : memref<?xf64> into memref<?x2xf64>
  %flat = memref.reshape %m(%shape) : (memref<6x8xf32>, memref<1xi32>) -> memref<48xf32>
  return
}
