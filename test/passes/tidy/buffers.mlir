// RUN: pyopt %s --expand-realloc --buffer-loop-hoisting --check-semantics | FileCheck %s

// With no trips the size is -1.
// CHECK-LABEL: @hoisted
// CHECK: arith.maxsi
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: scf.for
// CHECK: }
// CHECK-NEXT: memref.dealloc
func.func @hoisted(%flag: i1, %out: memref<index>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %n = arith.select %flag, %c0, %c3 : index
  %size = arith.subi %n, %c1 : index
  scf.for %i = %c0 to %n step %c1 {
    %m = memref.alloc(%size) : memref<?xindex>
    memref.store %i, %m[%c1] : memref<?xindex>
    %x = memref.load %m[%c1] : memref<?xindex>
    memref.store %x, %out[] : memref<index>
    memref.dealloc %m : memref<?xindex>
  }
  return
}

// CHECK-LABEL: @stays
// CHECK: affine.for
// CHECK-NEXT: memref.alloc
// CHECK: affine.parallel
// CHECK-NEXT: memref.alloc
func.func @stays(%first: memref<i32>) -> i32 {
  %last = affine.for %i = 0 to 3 iter_args(%previous = %first) -> memref<i32> {
    %m = memref.alloc() : memref<i32>
    memref.copy %previous, %m : memref<i32> to memref<i32>
    affine.yield %m : memref<i32>
  }
  affine.parallel (%i) = (0) to (2) {
    %own = memref.alloc() : memref<i32>
    memref.copy %last, %own : memref<i32> to memref<i32>
  }
  %x = memref.load %last[] : memref<i32>
  return %x : i32
}

// CHECK-LABEL: @resized
// CHECK-NOT: memref.realloc
func.func @resized(%grows: i1, %x: i32) -> i32 {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c9 = arith.constant 9 : index
  %n = arith.select %grows, %c9, %c2 : index
  %m = memref.alloc() : memref<8xi32>
  memref.store %x, %m[%c1] : memref<8xi32>
  %short = memref.realloc %m : memref<8xi32> to memref<4xi32>
  %any = memref.realloc %short(%n) : memref<4xi32> to memref<?xi32>
  %y = memref.load %any[%c1] : memref<?xi32>
  memref.dealloc %any : memref<?xi32>
  return %y : i32
}
