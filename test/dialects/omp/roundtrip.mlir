// RUN: pyopt %s | pyopt | FileCheck %s

// CHECK: omp.wsloop reduction(@sum %arg0 -> %arg2 : !llvm.ptr)
// CHECK-NEXT: omp.loop_nest (%arg3, %arg4) : i32 = (%arg1, %arg1) to (%arg1, %arg1) step (%arg1, %arg1) collapse(2)
omp.declare_reduction @sum : i32 init {
^bb0(%first: i32):
  %zero = llvm.mlir.constant(0 : i32) : i32
  omp.yield(%zero : i32)
} combiner {
^bb0(%a: i32, %b: i32):
  %c = llvm.add %a, %b : i32
  omp.yield(%c : i32)
}

llvm.func @team(%total: !llvm.ptr, %n: i32) {
  omp.parallel num_threads(%n : i32) {
    omp.wsloop reduction(@sum %total -> %part : !llvm.ptr) {
      omp.loop_nest (%i, %j) : i32 = (%n, %n) to (%n, %n) step (%n, %n) collapse(2) {
        llvm.store %j, %part : i32, !llvm.ptr
        omp.yield
      }
    }
    omp.terminator
  }
  llvm.return
}
