// RUN: pyopt %s | pyopt | FileCheck %s

// CHECK-LABEL: func.func @arithmetic
func.func @arithmetic(%x: f32, %z: complex<f32>) -> (f32, f32) {
  // CHECK: complex.create %arg0, %arg0 : complex<f32>
  %0 = complex.create %x, %x : complex<f32>
  // CHECK: complex.add %0, %arg1 fastmath<nnan> : complex<f32>
  %1 = complex.add %0, %z fastmath<nnan> : complex<f32>
  %2 = complex.sub %1, %z : complex<f32>
  %3 = complex.mul %2, %z : complex<f32>
  %4 = complex.div %3, %z : complex<f32>
  %re = complex.re %4 : complex<f32>
  %im = complex.im %4 : complex<f32>
  return %re, %im : f32, f32
}
