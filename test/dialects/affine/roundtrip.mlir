// RUN: pyopt %s | pyopt | FileCheck %s

// CHECK-LABEL: func.func @indices
func.func @indices(%x: index, %n: index) {
  // CHECK: affine.apply #{{.*}}(%arg0)[%arg1] {note}
  %0 = affine.apply affine_map<(i)[n] -> (n + i * 2)>(%x)[%n] {note}
  %1 = affine.min affine_map<(i) -> (i, 16)>(%x)
  %2 = affine.max affine_map<()[n] -> (n - 3, 0)>()[%n]
  // CHECK: affine.delinearize_index %arg0 into (%arg1, 5) : index, index, index
  %3:3 = affine.delinearize_index %x into (%n, 5) : index, index, index
  // CHECK: affine.linearize_index disjoint [%3#0, %3#1] by (7, %arg1) : index
  %4 = affine.linearize_index disjoint [%3#0, %3#1] by (7, %n) : index
  %5 = affine.linearize_index [%x] by () : index
  return
}

// CHECK-LABEL: func.func @control
func.func @control(%n: index, %start: f32, %u: ui8) {
  // CHECK: affine.for %{{.*}} = -2 to %arg0 step 3 {
  affine.for %i = -2 to %n step 3 {
    // CHECK: = max #{{.*}}(%{{.*}}) to min #{{.*}}(%{{.*}})[%arg0] iter_args(%{{.*}} = %arg1) -> (f32)
    %sum = affine.for %j = max affine_map<(i) -> (i, 0)>(%i) to min affine_map<(i)[n] -> (i + 3, n)>(%i)[%n]
        iter_args(%acc = %start) -> f32 {
      %next = affine.if affine_set<(i, j) : (i - j == 0, j >= 1)>(%i, %j) -> f32 {
        affine.yield %acc : f32
      } else {
        affine.yield %start : f32
      }
      affine.yield %next : f32
    } {note = 1 : i8}
    affine.if affine_set<()[n] : (n >= 0)>()[%n] {
    } {note}
    // CHECK: = (0, max(%{{.*}}, 1)) to (symbol(%arg0), min(%{{.*}} + 4, symbol(%arg0))) step (1, 2) reduce ("addf", "maxu")
    %r:2 = affine.parallel (%a, %b) = (0, max(%i, 1)) to (symbol(%n), min(%i + 4, symbol(%n))) step (1, 2)
        reduce ("addf", "maxu") -> (f32, ui8) {
      affine.yield %start, %u : f32, ui8
    }
    affine.parallel () = () to () {
    }
  }
  return
}

// CHECK-LABEL: func.func @memory
func.func @memory(%m: memref<?x8xf32>, %fast: memref<8xf32, 1>, %tag: memref<1xi32>, %cell: memref<f32>, %n: index) {
  affine.for %i = 0 to 4 {
    // CHECK: affine.load %arg0[%{{.*}} + symbol(%arg4), %{{.*}} floordiv 2]
    %0 = affine.load %m[symbol(%n) + %i, %i floordiv 2] : memref<?x8xf32>
    affine.store %0, %cell[] {note} : memref<f32>
    %1 = affine.vector_load %m[%i, 0] : memref<?x8xf32>, vector<4xf32>
    affine.vector_store %1, %m[%i, 4] : memref<?x8xf32>, vector<4xf32>
    affine.prefetch %m[%i + 1, 0], read, locality<3>, data : memref<?x8xf32>
    affine.dma_start %m[%i, 0], %fast[0], %tag[0], %n : memref<?x8xf32>, memref<8xf32, 1>, memref<1xi32>
    affine.dma_start %fast[%i], %m[%i, %n], %tag[0], %n, %n, %n : memref<8xf32, 1>, memref<?x8xf32>, memref<1xi32>
    affine.dma_wait %tag[0], %n : memref<1xi32>
    // Whatever is computed purely from symbols is a symbol.
    %twice = arith.addi %n, %n : index
    affine.store %0, %fast[symbol(%twice)] : memref<8xf32, 1>
  }
  return
}
