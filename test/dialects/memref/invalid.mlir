// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @f(%m: memref<8xf32>, %i: index) {
  // expected-error @+1 {{dimension operand count does not equal memref dynamic dimension count}}
  %a = memref.alloc(%i) : memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index) {
  // expected-error @+1 {{symbol operand count does not equal memref symbol count: expected 1, got 0}}
  %a = memref.alloca() : memref<4xf32, strided<[?]>>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index) {
  // expected-error @+1 {{missing dimension operand}}
  %a = memref.realloc %m : memref<8xf32> to memref<?xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>, %i: index) {
  // expected-error @+1 {{incorrect number of indices for load, expected 2 but got 1}}
  %x = memref.load %m[%i] : memref<4x6xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index, %x: f32) {
  // expected-error @+1 {{store index operand count not equal to memref rank}}
  memref.store %x, %m[] : memref<8xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index, %x: f32) {
  // expected-error @+1 {{with kind 'addi' expects an integer type}}
  %y = memref.atomic_rmw addi %x, %m[%i] : (f32, memref<8xf32>) -> f32
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index) {
  // expected-error @+1 {{localityHint}}
  memref.prefetch %m[%i], read, locality<4>, data : memref<8xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index, %n: memref<9xf32>) {
  // expected-error @+1 {{requires the same shape for all operands}}
  memref.copy %m, %n : memref<8xf32> to memref<9xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index) {
  // expected-error @+1 {{are cast incompatible}}
  %c = memref.cast %m : memref<8xf32> to memref<8xf32, strided<[2]>>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index) {
  // expected-error @+1 {{are cast incompatible}}
  %c = memref.memory_space_cast %m : memref<8xf32> to memref<?xf32, 1>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index) {
  // expected-error @+1 {{alignment must be power of 2}}
  %c = memref.assume_alignment %m, 12 : memref<8xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>, %i: index) {
  // expected-error @+1 {{mismatch of result layout}}
  %s = memref.subview %m[1, 0] [1, 6] [1, 1] : memref<4x6xf32> to memref<6xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>, %i: index) {
  // expected-error @+1 {{mismatch of result sizes}}
  %s = memref.subview %m[0, 0] [2, 6] [1, 1] : memref<4x6xf32> to memref<6xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>, %i: index) {
  // expected-error @+1 {{slice along dimension 1 runs out-of-bounds: 6 >= 6}}
  %s = memref.subview %m[0, 0] [4, 4] [1, 2] : memref<4x6xf32> to memref<4x4xf32, strided<[6, 2]>>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>, %i: index) {
  // expected-error @+1 {{not equivalent to the canonical transposed input type}}
  %t = memref.transpose %m (a, b) -> (b, a) : memref<4x6xf32> to memref<6x4xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32, strided<[8, 1]>>) {
  // expected-error @+1 {{collapsing non-contiguous dims}}
  %c = memref.collapse_shape %m [[0, 1]] : memref<4x6xf32, strided<[8, 1]>> into memref<24xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index) {
  // expected-error @+1 {{invalid output shape provided at pos 0}}
  %e = memref.expand_shape %m [[0, 1]] output_shape [4, 2] : memref<8xf32> into memref<2x4xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index, %s: memref<2xindex>) {
  // expected-error @+1 {{length of shape operand differs}}
  %r = memref.reshape %m(%s) : (memref<8xf32>, memref<2xindex>) -> memref<8xf32>
  return
}

// -----

func.func @f(%m: memref<8xi8>, %i: index) {
  // expected-error @+1 {{incorrect number of size operands}}
  %v = memref.view %m[%i][] : memref<8xi8> to memref<?xi16>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index) {
  // expected-error @+1 {{'missing' does not reference a valid global memref}}
  %g = memref.get_global @missing : memref<8xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index) {
  // expected-error @+1 {{expected at least 7 operands}}
  memref.dma_start %m[%i], %m[%i], %i, %m[] : memref<8xf32>, memref<8xf32>, memref<8xf32>
  return
}

// -----

// expected-error @+1 {{type should be static shaped memref}}
memref.global @g : memref<?xf32>

// -----

func.func @f(%m: memref<f32>) {
  %y = memref.generic_atomic_rmw %m[] : memref<f32> {
  ^bb0(%x: f32):
    // expected-error @+1 {{should contain only operations with no side effects}}
    memref.store %x, %m[] : memref<f32>
    memref.atomic_yield %x : f32
  }
  return
}
