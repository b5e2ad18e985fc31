// RUN: pyopt %s --buffer-deallocation-pipeline > %t.flags
// RUN: FileCheck %s --check-prefix=FLAG < %t.flags
// RUN: pyopt %s --buffer-deallocation-pipeline=private-function-dynamic-ownership=false > %t.copies
// RUN: FileCheck %s --check-prefix=COPY < %t.copies
// RUN: pyopt %s --pass-pipeline='builtin.module(func.func(buffer-deallocation-pipeline))' | FileCheck %s --check-prefix=COPY
// RUN: pyopt-run %t.flags --input 0 --check-leaks --json | FileCheck %s
// RUN: pyopt-run %t.flags --input 1 --check-leaks --json | FileCheck %s
// RUN: pyopt-run %t.copies --input 0 --check-leaks --json | FileCheck %s
// RUN: pyopt-run %t.copies --input 1 --check-leaks --json | FileCheck %s
// RUN: pyopt %t.flags --buffer-deallocation-pipeline | pyopt-run - --input 1 --check-leaks --json | FileCheck %s
// CHECK: [7]

// FLAG: @maybe_clone({{.*}}) -> (memref<i32>, i1)
// COPY: @maybe_clone({{.*}}) -> memref<i32> {
// COPY-COUNT-2: memref.alloc
func.func private @maybe_clone(%c: i1, %m: memref<i32>) -> memref<i32> {
  %r = scf.if %c -> memref<i32> {
    %new = bufferization.clone %m : memref<i32> to memref<i32>
    scf.yield %new : memref<i32>
  } else {
    scf.yield %m : memref<i32>
  }
  return %r : memref<i32>
}

// FLAG: %[[R:.*]]:2 = call @maybe_clone
// FLAG: scf.if %[[R]]#1
// COPY: %[[R:.*]] = call @maybe_clone
// COPY-NOT: scf.if
// COPY: memref.dealloc %[[R]]
func.func @main(%c: i1) -> i32 {
  %seven = arith.constant 7 : i32
  %a = memref.alloc() : memref<i32>
  memref.store %seven, %a[] : memref<i32>
  %r = call @maybe_clone(%c, %a) : (i1, memref<i32>) -> memref<i32>
  %x = memref.load %r[] : memref<i32>
  return %x : i32
}
