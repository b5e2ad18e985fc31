// RUN: pyopt %s --buffer-deallocation-simplification --bufferization-lower-deallocations --check-semantics | FileCheck %s

// One buffer under two names is freed once, and not at all if it is retained.
// CHECK-LABEL: @aliases
// CHECK-NOT: bufferization.dealloc
func.func @aliases(%p: i1, %q: i1, %same: i1, %keeps: i1, %other: memref<i8>) -> (i1, i1, i8) {
  %false = arith.constant false
  %a = memref.alloc() : memref<i8>
  %b = memref.alloc() : memref<i8>
  %second = arith.select %same, %a, %b : memref<i8>
  %kept = arith.select %keeps, %a, %other : memref<i8>
  memref.copy %other, %a : memref<i8> to memref<i8>
  %r:2 = bufferization.dealloc (%a, %second, %other : memref<i8>, memref<i8>, memref<i8>) if (%p, %q, %false)
      retain (%kept, %other : memref<i8>, memref<i8>)
  %x = memref.load %kept[] : memref<i8>
  return %r#0, %r#1, %x : i1, i1, i8
}
