// RUN: pyopt %s --canonicalize | pyopt-run - --json | FileCheck %s
// A generic from a buffer to itself that yields an outside value is no copy.
// CHECK: [42]

#id = affine_map<(i) -> (i)>
func.func private @overwrite(%buf: memref<2xi32>, %v: i32) {
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%buf : memref<2xi32>) outs(%buf : memref<2xi32>) {
  ^bb0(%a: i32, %b: i32):
    linalg.yield %v : i32
  }
  return
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %old = arith.constant 7 : i32
  %new = arith.constant 42 : i32
  %buf = memref.alloca() : memref<2xi32>
  memref.store %old, %buf[%c0] : memref<2xi32>
  memref.store %old, %buf[%c1] : memref<2xi32>
  call @overwrite(%buf, %new) : (memref<2xi32>, i32) -> ()
  %r = memref.load %buf[%c1] : memref<2xi32>
  return %r : i32
}
