// RUN: pyopt %s | pyopt | FileCheck %s

// CHECK: llvm.call_intrinsic "llvm.exp2"(%arg0) {fastmathFlags = #llvm.fastmath<nnan, ninf>} : (f32) -> f32
// CHECK: llvm.call_intrinsic "llvm.trap"() : () -> ()
func.func @intrinsics(%x: f32) {
  %0 = llvm.call_intrinsic "llvm.exp2"(%x) {fastmathFlags = #llvm.fastmath<ninf, nnan>} : (f32) -> f32
  llvm.call_intrinsic "llvm.trap"() : () -> ()
  return
}
