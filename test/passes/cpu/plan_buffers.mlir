// RUN: pyopt %s --plan-buffers --check-semantics | FileCheck %s

// The third buffer takes the first one's place. A call from inside finds the area in use, and allocates its own.
// CHECK: func.func @sum
// CHECK: memref.view %{{.*}}[%c0]
// CHECK: memref.view %{{.*}}[%c64]
// CHECK: memref.view %{{.*}}[%c0_{{[0-9]+}}]
// CHECK: memref.global "private" @sum_area : memref<128xi8>
func.func @sum(%x: i32, %again: i1) -> i32 {
  %a = memref.alloc() : memref<i32>
  memref.store %x, %a[] : memref<i32>
  %b = memref.alloc() : memref<i32>
  %inner = scf.if %again -> i32 {
    %false = arith.constant false
    %square = arith.muli %x, %x : i32
    %result = func.call @sum(%square, %false) : (i32, i1) -> i32
    scf.yield %result : i32
  } else {
    scf.yield %x : i32
  }
  memref.copy %a, %b : memref<i32> to memref<i32>
  memref.dealloc %a : memref<i32>
  %c = memref.alloc() : memref<i32>
  memref.store %inner, %c[] : memref<i32>
  %left = memref.load %b[] : memref<i32>
  %right = memref.load %c[] : memref<i32>
  memref.dealloc %b : memref<i32>
  memref.dealloc %c : memref<i32>
  %total = arith.addi %left, %right : i32
  return %total : i32
}
