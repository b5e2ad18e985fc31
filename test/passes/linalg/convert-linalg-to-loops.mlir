// RUN: pyopt %s --convert-linalg-to-loops --check-semantics | FileCheck %s --check-prefixes=CHECK,SCF
// RUN: pyopt %s --convert-linalg-to-affine-loops --check-semantics | FileCheck %s --check-prefixes=CHECK,AFFINE

// CHECK: #[[$WINDOW:.*]] = affine_map<(d0, d1) -> (d0 * 2 + d1)>

// The window's own elements are never read.
// CHECK-LABEL: func.func @pooling
// CHECK: %[[CHANNELS:.*]] = memref.dim %arg0, %c2
// SCF: scf.for %[[N:.*]] = %c0 to %c1 step %c1 {
// SCF-NEXT: scf.for %[[W:.*]] = %c0 to %c3 step %c1 {
// SCF-NEXT: scf.for %[[C:.*]] = %c0 to %[[CHANNELS]] step %c1 {
// SCF-NEXT: scf.for %[[K:.*]] = %c0 to %c2 step %c1 {
// AFFINE: affine.for %[[N:.*]] = 0 to 1 {
// AFFINE-NEXT: affine.for %[[W:.*]] = 0 to 3 {
// AFFINE-NEXT: affine.for %[[C:.*]] = 0 to %[[CHANNELS]] {
// AFFINE-NEXT: affine.for %[[K:.*]] = 0 to 2 {
// CHECK-NEXT: %[[AT:.*]] = affine.apply #[[$WINDOW]](%[[W]], %[[K]])
// CHECK-NEXT: %[[X:.*]] = {{.*}}load %arg0[%[[N]], %[[AT]], %[[C]]]
// CHECK-NEXT: %[[OLD:.*]] = {{.*}}load %arg2[%[[N]], %[[W]], %[[C]]]
// CHECK-NEXT: %[[NEW:.*]] = arith.maximumf %[[OLD]], %[[X]]
// CHECK-NEXT: store %[[NEW]], %arg2[%[[N]], %[[W]], %[[C]]]
!image = memref<1x6x?xf32, strided<[?, ?, ?], offset: ?>>
func.func @pooling(%x: !image, %window: memref<2xf32>, %y: memref<1x3x?xf32>) {
  linalg.pooling_nwc_max {strides = dense<2> : tensor<1xi64>}
      ins(%x, %window : !image, memref<2xf32>) outs(%y : memref<1x3x?xf32>)
  return
}

// CHECK-LABEL: func.func @counters
// CHECK: for %[[I:[a-z0-9]*]] =
// CHECK-NEXT: %[[SUM:.*]] = arith.addi %[[I]], %arg0
// CHECK-NEXT: store %[[SUM]], %arg1[%c1, %[[I]]]
func.func @counters(%n: index, %m: memref<2x5xindex>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> ()>, affine_map<(i) -> (1, i)>], iterator_types = ["parallel"]}
      ins(%n : index) outs(%m : memref<2x5xindex>) {
  ^bb0(%step: index, %old: index):
    %i = linalg.index 0 : index
    %sum = arith.addi %i, %step : index
    linalg.yield %sum : index
  }
  return
}

// CHECK-LABEL: func.func @no_loops
// CHECK-NEXT: store %arg0, %arg1[]
func.func @no_loops(%x: f32, %m: memref<f32>) {
  linalg.fill ins(%x : f32) outs(%m : memref<f32>)
  return
}

// The counter of an affine loop may bound another; that of an scf loop may not.
// CHECK-LABEL: func.func @sizes_that_vary
// AFFINE: affine.for %[[I:.*]] = 0 to 4 {
// AFFINE: affine.for %{{.*}} = 0 to #{{.*}}(%[[I]]) {
// CHECK: scf.for %[[J:.*]] = %c0 to %c4 step %c2 {
// CHECK: scf.for %{{.*}} = %c0 to %[[J]] step %c1 {
// CHECK-NEXT: memref.store
!part = memref<?xf32, strided<[1]>>
func.func @sizes_that_vary(%x: f32, %y: f32, %m: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  affine.for %i = 0 to 4 {
    %part = memref.subview %m[0] [%i] [1] : memref<4xf32> to !part
    linalg.fill ins(%x : f32) outs(%part : !part)
  }
  scf.for %j = %c0 to %c4 step %c2 {
    %part = memref.subview %m[0] [%j] [1] : memref<4xf32> to !part
    linalg.fill ins(%y : f32) outs(%part : !part)
  }
  return
}

// CHECK-LABEL: func.func @nested
// CHECK-NOT: linalg
// CHECK: return
func.func @nested(%x: memref<3xi32>, %y: memref<2xi32>) {
  linalg.map outs(%x : memref<3xi32>) (%old: i32) {
    linalg.map outs(%y : memref<2xi32>) (%inner: i32) {
      %sum = arith.addi %inner, %old : i32
      linalg.yield %sum : i32
    }
    linalg.yield %old : i32
  }
  return
}

// CHECK-LABEL: func.func @softmax
// CHECK: %[[ROWS:.*]] = memref.alloc(%{{.*}}) : memref<?xf32>
// CHECK: arith.maxnumf
// CHECK: math.exp
// CHECK: arith.divf
// CHECK: memref.dealloc %[[ROWS]]
func.func @softmax(%x: memref<?x3xf32>, %y: memref<?x3xf32>) {
  linalg.softmax dimension(1) ins(%x : memref<?x3xf32>) outs(%y : memref<?x3xf32>)
  return
}

// A vector is one element, also as an operand of its own.
// CHECK-LABEL: func.func @vectors
// CHECK: %[[X:.*]] = {{.*}}load %arg1[%{{.*}}] : memref<9xvector<2xf32>>
// CHECK-NEXT: arith.addf %arg0, %[[X]] : vector<2xf32>
func.func @vectors(%v: vector<2xf32>, %m: memref<9xvector<2xf32>>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> ()>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%v : vector<2xf32>) outs(%m : memref<9xvector<2xf32>>) {
  ^bb0(%a: vector<2xf32>, %b: vector<2xf32>):
    %sum = arith.addf %a, %b : vector<2xf32>
    linalg.yield %sum : vector<2xf32>
  }
  return
}
