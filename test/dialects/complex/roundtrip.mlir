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

// CHECK-LABEL: func.func @functions
// CHECK-SAME: #complex.number<:f32 1.000000e-01, -2.000000e+00> : complex<f32>
// CHECK-SAME: #complex.number<:f64 1.000000e+00, 0.000000e+00> : complex<f64>
func.func @functions(%z: complex<f32>, %n: i16)
    attributes {a = #complex.number<:f32 0.1, -2.0>, b = #complex<number<:f64 1.0, 0.0>> : complex<f64>} {
  // CHECK: %cst = complex.constant [1.000000e+00 : f32, -2.000000e+00 : f32] : complex<f32>
  %k = "complex.constant"() {value = [1.0 : f32, -2.0 : f32]} : () -> complex<f32>
  %gaussian = complex.constant [1 : i8, 2 : i8] : complex<i8>
  %bits = complex.bitcast %z : complex<f32> to i64
  %powi = complex.powi %z, %n fastmath<afn> : complex<f32>, i16
  %pow = complex.pow %z, %k : complex<f32>
  %atan2 = complex.atan2 %z, %k : complex<f32>
  %eq = complex.eq %z, %k : complex<f32>
  %neq = complex.neq %z, %k : complex<f32>
  %abs = complex.abs %z : complex<f32>
  %angle = complex.angle %z : complex<f32>
  %neg = complex.neg %z : complex<f32>
  %conj = complex.conj %z : complex<f32>
  %sign = complex.sign %z : complex<f32>
  %exp = complex.exp %z : complex<f32>
  %expm1 = complex.expm1 %z : complex<f32>
  %log = complex.log %z : complex<f32>
  %log1p = complex.log1p %z : complex<f32>
  %sqrt = complex.sqrt %z : complex<f32>
  %rsqrt = complex.rsqrt %z : complex<f32>
  %sin = complex.sin %z : complex<f32>
  %cos = complex.cos %z : complex<f32>
  %tan = complex.tan %z : complex<f32>
  %tanh = complex.tanh %z : complex<f32>
  return
}
