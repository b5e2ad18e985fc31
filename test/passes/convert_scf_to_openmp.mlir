// RUN: pyopt %s --convert-scf-to-openmp --check-semantics | FileCheck %s
// RUN: pyopt %s --convert-scf-to-openmp --convert-openmp-to-llvm --reconcile-unrealized-casts --check-semantics \
// RUN:   | FileCheck %s --check-prefix=LLVM
// RUN: sed s/arith.muli/arith.subi/ %s | not pyopt --convert-scf-to-openmp 2>&1 | FileCheck %s --check-prefix=REFUSED

// A maximum starts from minus infinity, so that it is right for that too.
// CHECK: omp.declare_reduction @__scf_reduction : f32
// CHECK: llvm.mlir.constant(0xFF800000 : f32)
// CHECK: omp.declare_reduction @__scf_reduction_0 : i8
// CHECK: llvm.atomicrmw umin
// CHECK: omp.wsloop reduction(@__scf_reduction %{{.*}}, @__scf_reduction_0 %{{.*}}, @__scf_reduction_1
// CHECK-NEXT: omp.loop_nest {{.*}} : index {{.*}} collapse(2)
// LLVM-NOT: unrealized
// LLVM: omp.loop_nest {{.*}} : i64
// LLVM-NOT: unrealized
// REFUSED: error: 'scf.parallel' op has a reduction of 'i8' that is no sum
func.func @reduce(%floats: memref<2xf32>, %bytes: memref<2x2xi8>, %x: f32, %k: i8) -> (f32, i8, i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r:3 = scf.parallel (%i, %j) = (%c0, %c0) to (%c2, %c2) step (%c1, %c1) init (%x, %k, %k) -> (f32, i8, i8) {
    %float = memref.load %floats[%i] : memref<2xf32>
    %byte = memref.load %bytes[%i, %j] : memref<2x2xi8>
    scf.reduce(%float, %byte, %byte : f32, i8, i8) {
    ^bb0(%a: f32, %b: f32):
      %c = arith.maximumf %a, %b : f32
      scf.reduce.return %c : f32
    }, {
    ^bb0(%a: i8, %b: i8):
      %is_more = arith.cmpi ugt, %a, %b : i8
      %c = arith.select %is_more, %b, %a : i8
      scf.reduce.return %c : i8
    }, {
    ^bb0(%a: i8, %b: i8):
      %c = arith.muli %a, %b : i8
      scf.reduce.return %c : i8
    }
  }
  return %r#0, %r#1, %r#2 : f32, i8, i8
}
