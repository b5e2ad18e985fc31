// RUN: pyopt %s --lower-affine --check-semantics | FileCheck %s

// CHECK-LABEL: @loops
// CHECK: %[[UPPER:.*]] = arith.minsi
// CHECK: scf.for %[[I:.*]] = %{{.*}} to %[[UPPER]] step %c2
// CHECK: arith.cmpi sge
// CHECK: arith.cmpi eq
// CHECK: scf.if
// CHECK: memref.load %arg0[%[[I]]]
func.func @loops(%m: memref<8xf32>, %n: index, %start: f32) -> f32 {
  %sum = affine.for %i = 0 to min affine_map<()[n] -> (n + 3, 8)>()[%n] step 2 iter_args(%total = %start) -> f32 {
    %next = affine.if affine_set<(i) : (i - 1 >= 0, i mod 4 == 0)>(%i) -> f32 {
      %element = affine.load %m[%i] : memref<8xf32>
      affine.yield %element : f32
    } else {
      affine.store %total, %m[7 - %i] : memref<8xf32>
      affine.yield %total : f32
    }
    affine.yield %next : f32
  }
  return %sum : f32
}

// CHECK-LABEL: @reductions
// CHECK: scf.parallel {{.*}} init (%c1_i32, %cst) -> (i32, f32)
// CHECK: arith.muli
// CHECK: arith.maximumf
func.func @reductions(%a: memref<4x4xi32>, %b: memref<4xf32>) -> (i32, f32) {
  %r:2 = affine.parallel (%i, %j) = (0, 1) to (4, 4) step (1, 2) reduce ("muli", "maximumf") -> (i32, f32) {
    %x = affine.load %a[%i, %j] : memref<4x4xi32>
    %y = affine.load %b[%j] : memref<4xf32>
    affine.yield %x, %y : i32, f32
  }
  return %r#0, %r#1 : i32, f32
}

// CHECK-LABEL: @digits
// CHECK: arith.floordivsi %arg0, %c15
func.func @digits(%x: index, %y: index) -> (index, index, index, index) {
  %d:3 = affine.delinearize_index %x into (3, 5) : index, index, index
  %joined = affine.linearize_index [%d#2, %x, %d#1] by (%y, 7) : index
  return %d#0, %d#1, %d#2, %joined : index, index, index, index
}

// CHECK-LABEL: @vectors
// CHECK: memref.prefetch %arg0[%{{.*}}], read, locality<1>, data
// CHECK: vector.load
// CHECK: vector.store
func.func @vectors(%m: memref<8xf32>) {
  affine.for %i = 0 to 2 {
    affine.prefetch %m[%i + 1], read, locality<1>, data : memref<8xf32>
    %v = affine.vector_load %m[%i * 2] : memref<8xf32>, vector<2xf32>
    affine.vector_store %v, %m[6 - %i * 2] : memref<8xf32>, vector<2xf32>
  }
  return
}

// CHECK-LABEL: @dma
// CHECK: memref.dma_start %arg0[%c4], %arg1[%c0], %arg3, %arg2[], %arg4, %arg3
// CHECK: memref.dma_wait %arg2[], %arg3
func.func @dma(%from: memref<8xf32>, %to: memref<8xf32, 1>, %tag: memref<i32>, %n: index, %stride: index) {
  affine.dma_start %from[4], %to[0], %tag[], %n, %stride, %n : memref<8xf32>, memref<8xf32, 1>, memref<i32>
  affine.dma_wait %tag[], %n : memref<i32>
  return
}
