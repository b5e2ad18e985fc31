// RUN: pyopt %s --buffer-deallocation-pipeline --check-semantics --verify-diagnostics | FileCheck %s
// RUN: pyopt %s --buffer-deallocation-pipeline | pyopt-run - --entry realloc --input [1,2] --input 5 --check-leaks --json | FileCheck %s --check-prefix=RUNS
// RUNS: [2]

// A loop that works in place passes no flag.
// CHECK-LABEL: @in_place
// CHECK: %[[A:.*]] = memref.alloc
// CHECK: scf.for {{.*}} -> (memref<2xi32>) {
// CHECK: memref.dealloc %[[A]]
// CHECK-NEXT: return
func.func @in_place(%m: memref<2xi32>, %n: index) {
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : memref<2xi32>
  memref.copy %m, %a : memref<2xi32> to memref<2xi32>
  %r = scf.for %i = %c1 to %n step %c1 iter_args(%b = %a) -> memref<2xi32> {
    scf.yield %b : memref<2xi32>
  }
  memref.copy %r, %m : memref<2xi32> to memref<2xi32>
  return
}

// CHECK-LABEL: @one_branch_allocates
// CHECK: %[[R:.*]]:2 = scf.if
// CHECK: scf.yield %alloc, %true
// CHECK: scf.yield %arg1, %false
// CHECK: scf.if %[[R]]#1 {
// CHECK-NEXT: memref.dealloc %[[R]]#0
func.func @one_branch_allocates(%c: i1, %m: memref<i32>) -> i32 {
  %r = scf.if %c -> memref<i32> {
    %a = memref.alloc() : memref<i32>
    memref.copy %m, %a : memref<i32> to memref<i32>
    scf.yield %a : memref<i32>
  } else {
    scf.yield %m : memref<i32>
  }
  %x = memref.load %r[] : memref<i32>
  return %x : i32
}

// CHECK-LABEL: @both_branches_allocate
// CHECK: ^bb3(%[[R:[0-9]+]]: memref<i32>):
// CHECK-NEXT: memref.load
// CHECK-NEXT: memref.dealloc %[[R]]
func.func @both_branches_allocate(%c: i1, %x: i32) -> i32 {
  cf.cond_br %c, ^left, ^right
^left:
  %a = memref.alloc() : memref<i32>
  memref.store %x, %a[] : memref<i32>
  cf.br ^join(%a : memref<i32>)
^right:
  %b = memref.alloc() : memref<i32>
  memref.store %x, %b[] : memref<i32>
  cf.br ^join(%b : memref<i32>)
^join(%r: memref<i32>):
  %y = memref.load %r[] : memref<i32>
  return %y : i32
^never:
  cf.br ^join(%a : memref<i32>)
}

// The caller frees a result, so an argument goes back as a copy, whatever its layout.
// CHECK-LABEL: @returns_a_view_of_its_argument
// CHECK: %[[FLAT:.*]] = memref.alloc
// CHECK: %[[COPY:.*]] = memref.reinterpret_cast %[[FLAT]] to offset: [4], sizes: [3], strides: [-2]
// CHECK: return %[[COPY]]
func.func @returns_a_view_of_its_argument(%m: memref<6xi32>) -> memref<3xi32, strided<[-2], offset: 4>> {
  %s = memref.subview %m[4] [3] [-2] : memref<6xi32> to memref<3xi32, strided<[-2], offset: 4>>
  return %s : memref<3xi32, strided<[-2], offset: 4>>
}

// A private function's callers are known, so they go on sharing the buffer.
// CHECK-LABEL: @same
// CHECK-NEXT: return %arg0
func.func private @same(%m: memref<i32>) -> memref<i32> {
  return %m : memref<i32>
}

// CHECK-LABEL: @writes_through_a_result
// CHECK-NOT: memref.dealloc
func.func @writes_through_a_result(%m: memref<i32>, %x: i32) {
  %r = call @same(%m) : (memref<i32>) -> memref<i32>
  memref.store %x, %r[] : memref<i32>
  return
}

// CHECK-LABEL: @realloc
// CHECK-NOT: memref.realloc
// CHECK-COUNT-2: memref.dealloc
func.func @realloc(%m: memref<2xi32>, %n: index) -> i32 {
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : memref<2xi32>
  memref.copy %m, %a : memref<2xi32> to memref<2xi32>
  %b = memref.realloc %a(%n) : memref<2xi32> to memref<?xi32>
  %x = memref.load %b[%c1] : memref<?xi32>
  return %x : i32
}

func.func private @consume(%m: memref<i32>) {
  memref.dealloc %m : memref<i32>
  return
}

// CHECK-LABEL: @freed_by_the_program
// CHECK-NOT: memref.dealloc
// CHECK: return
func.func @freed_by_the_program() {
  %a = memref.alloc() : memref<i32>
  call @consume(%a) : (memref<i32>) -> ()
  return
}

// CHECK-LABEL: @escapes
// CHECK-NOT: memref.dealloc
func.func @escapes(%holder: memref<memref<i32>>) {
  %a = memref.alloc() : memref<i32>
  // expected-warning @+1 {{is not freed}}
  memref.store %a, %holder[] : memref<memref<i32>>
  return
}

// CHECK-LABEL: @returns_an_unranked_argument
// CHECK: %[[COPY:.*]] = memref.reshape
// CHECK: return %[[COPY]]
func.func @returns_an_unranked_argument(%m: memref<2x?xi32>) -> memref<*xi32> {
  %any = memref.cast %m : memref<2x?xi32> to memref<*xi32>
  return %any : memref<*xi32>
}
