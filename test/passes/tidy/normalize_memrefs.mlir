// RUN: pyopt %s --normalize-memrefs --check-semantics | FileCheck %s

#tiled = affine_map<(i) -> (i floordiv 4, i mod 4)>

// CHECK-LABEL: func.func private @fill(%arg0: memref<?x4xi32>, %arg1: index) -> memref<?x4xi32>
// CHECK: affine.store %{{.*}}, %arg0[%arg2 floordiv 4, %arg2 mod 4]
func.func private @fill(%m: memref<?xi32, #tiled>, %n: index) -> memref<?xi32, #tiled> {
  affine.for %i = 0 to %n {
    %x = arith.index_cast %i : index to i32
    affine.store %x, %m[%i] : memref<?xi32, #tiled>
  }
  return %m : memref<?xi32, #tiled>
}

// CHECK-LABEL: @through_calls
// CHECK: memref.alloc(%c3) : memref<?x4xi32>
func.func @through_calls() -> i32 {
  %n = arith.constant 10 : index
  %last = arith.constant 9 : index
  %m = memref.alloc(%n) : memref<?xi32, #tiled>
  %same = call @fill(%m, %n) : (memref<?xi32, #tiled>, index) -> memref<?xi32, #tiled>
  %x = memref.load %same[%last] : memref<?xi32, #tiled>
  memref.dealloc %m : memref<?xi32, #tiled>
  return %x : i32
}

// CHECK-LABEL: @offset
// CHECK: offset: [0], sizes: [11], strides: [1]
// CHECK: affine.load %{{.*}}[10]
func.func @offset(%m: memref<12xi32>) -> i32 {
  %v = memref.reinterpret_cast %m to offset: [4], sizes: [3], strides: [3] : memref<12xi32> to memref<3xi32, strided<[3], offset: 4>>
  %x = affine.load %v[2] : memref<3xi32, strided<[3], offset: 4>>
  return %x : i32
}

// A callee that asks for a size keeps its caller's buffer as it is.
// CHECK-LABEL: func.func private @size(%arg0: memref<8xi32, #{{.*}}>)
// CHECK: memref.alloca() : memref<8xi32, #
func.func private @size(%m: memref<8xi32, #tiled>) -> index {
  %c0 = arith.constant 0 : index
  %n = memref.dim %m, %c0 : memref<8xi32, #tiled>
  return %n : index
}
func.func @kept() -> index {
  %m = memref.alloca() : memref<8xi32, #tiled>
  %n = call @size(%m) : (memref<8xi32, #tiled>) -> index
  return %n : index
}

// CHECK-LABEL: @carried
// CHECK: iter_args(%{{.*}}) -> (memref<2x4xi32>)
func.func @carried(%x: i32) -> i32 {
  %m = memref.alloca() : memref<8xi32, #tiled>
  %last = affine.for %i = 0 to 8 iter_args(%same = %m) -> memref<8xi32, #tiled> {
    affine.store %x, %same[%i] : memref<8xi32, #tiled>
    affine.yield %same : memref<8xi32, #tiled>
  }
  %y = affine.load %last[5] : memref<8xi32, #tiled>
  return %y : i32
}

// Its callers must now lay the buffer out themselves, so the checker does not compare it.
// CHECK-LABEL: @transposed(%arg0: memref<2x2xi32>)
// CHECK: affine.load %arg0[1, 0]
func.func @transposed(%m: memref<2x2xi32, affine_map<(i, j) -> (j, i)>>) -> i32 {
  %x = affine.load %m[0, 1] : memref<2x2xi32, affine_map<(i, j) -> (j, i)>>
  return %x : i32
}
