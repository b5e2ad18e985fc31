// RUN: pyopt %s --canonicalize --check-semantics | FileCheck %s

// CHECK-LABEL: func.func @parts
// CHECK-NEXT: %[[FOUR:.*]] = arith.constant 4.0
// CHECK-NEXT: %[[NEGATED:.*]] = arith.negf %arg1
// CHECK-NEXT: return %arg0, %[[FOUR]], %[[NEGATED]]
func.func @parts(%z: complex<f32>, %x: f32) -> (complex<f32>, f32, f32) {
  %0 = complex.conj %z : complex<f32>
  %1 = complex.conj %0 : complex<f32>
  %re = complex.re %1 : complex<f32>
  %im = complex.im %z : complex<f32>
  %same = complex.create %re, %im : complex<f32>
  %k = complex.constant [3.0 : f32, 4.0 : f32] : complex<f32>
  %four = complex.im %k : complex<f32>
  %2 = complex.create %x, %four : complex<f32>
  %3 = complex.neg %2 : complex<f32>
  %negated = complex.re %3 : complex<f32>
  return %same, %four, %negated : complex<f32>, f32, f32
}

// CHECK-LABEL: func.func @only_with_fastmath
// CHECK: return %arg0, %arg0, %arg0, %{{[0-9]}}, %{{[0-9]}}
func.func @only_with_fastmath(%z: complex<f64>, %w: complex<f64>)
    -> (complex<f64>, complex<f64>, complex<f64>, complex<f64>, complex<f64>) {
  %one = complex.constant [1.0, 0.0] : complex<f64>
  %0 = complex.mul %z, %one fastmath<fast> : complex<f64>
  %less = complex.sub %z, %w fastmath<fast> : complex<f64>
  %1 = complex.add %w, %less fastmath<fast> : complex<f64>
  %log = complex.log %z fastmath<fast> : complex<f64>
  %2 = complex.exp %log fastmath<fast> : complex<f64>
  %3 = complex.add %less, %w : complex<f64>
  %4 = complex.exp %log : complex<f64>
  return %0, %1, %2, %3, %4 : complex<f64>, complex<f64>, complex<f64>, complex<f64>, complex<f64>
}

// CHECK-LABEL: func.func @bitcasts
// CHECK-NEXT: %[[FLOAT:.*]] = arith.bitcast %arg0 : i64 to f64
// CHECK-NEXT: return %[[FLOAT]], %arg0
func.func @bitcasts(%n: i64) -> (f64, i64) {
  %z = complex.bitcast %n : i64 to complex<f32>
  %0 = complex.bitcast %z : complex<f32> to f64
  %1 = complex.bitcast %z : complex<f32> to i64
  return %0, %1 : f64, i64
}

// CHECK-LABEL: func.func @in_tensors
// CHECK-DAG: complex.constant [3.000000e+00, 3.000000e+00]
// CHECK-DAG: arith.constant dense<[(3.000000e+00,3.000000e+00), (1.000000e+00,2.000000e+00)]>
// CHECK-NEXT: return
func.func @in_tensors() -> (complex<f64>, tensor<2xcomplex<f64>>) {
  %c1 = arith.constant 1 : index
  %all = arith.constant dense<[(0.0, 1.0), (3.0, 3.0)]> : tensor<2xcomplex<f64>>
  %0 = tensor.extract %all[%c1] : tensor<2xcomplex<f64>>
  %k = complex.constant [1.0, 2.0] : complex<f64>
  %1 = tensor.from_elements %0, %k : tensor<2xcomplex<f64>>
  return %0, %1 : complex<f64>, tensor<2xcomplex<f64>>
}
