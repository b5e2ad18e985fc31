// RUN: pyopt %s --drop-equivalent-buffer-results --check-semantics | FileCheck %s

// CHECK: func private @set(%arg0: memref<?xi32>, %arg1: i32, %arg2: index) -> i32
func.func private @set(%m: memref<?xi32>, %x: i32, %i: index) -> (memref<2xi32>, i32) {
  %old = memref.load %m[%i] : memref<?xi32>
  memref.store %x, %m[%i] : memref<?xi32>
  %sized = memref.cast %m : memref<?xi32> to memref<2xi32>
  return %sized, %old : memref<2xi32>, i32
}

// Others may call a public function, so it keeps its results.
// CHECK: func @caller({{.*}}) -> (memref<2xi32>, i32)
// CHECK: %[[OLD:.*]] = call @set(%[[OPEN:[a-z]*]],
// CHECK: %[[SIZED:.*]] = memref.cast %[[OPEN]] : memref<?xi32> to memref<2xi32>
// CHECK: return %[[SIZED]], %[[OLD]]
func.func @caller(%m: memref<2xi32>, %x: i32, %i: index) -> (memref<2xi32>, i32) {
  %open = memref.cast %m : memref<2xi32> to memref<?xi32>
  %same, %old = call @set(%open, %x, %i) : (memref<?xi32>, i32, index) -> (memref<2xi32>, i32)
  return %same, %old : memref<2xi32>, i32
}

// CHECK: func private @either({{.*}}) -> memref<i32>
func.func private @either(%a: memref<i32>, %b: memref<i32>, %c: i1) -> memref<i32> {
  cf.cond_br %c, ^first, ^second
^first:
  return %a : memref<i32>
^second:
  return %b : memref<i32>
}
