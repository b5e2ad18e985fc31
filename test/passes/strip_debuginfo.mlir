// RUN: pyopt %s --strip-debuginfo --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// CHECK: func.func @f(%arg0: i32 loc(unknown))
func.func @f(%x: i32 loc("model.py":3:9)) -> i32 {
  // CHECK-NEXT: cf.br {{.*}} loc(unknown)
  cf.br ^next(%x : i32) loc("model.py":4:1)
// CHECK: ^bb1(%0: i32 loc(unknown)):
^next(%y: i32 loc("model.py":5:1)):
  // CHECK-NEXT: return %0 : i32 loc(unknown)
  return %y : i32 loc("model.py":6:5)
} loc("model.py":3:1)
