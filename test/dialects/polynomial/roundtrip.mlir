// RUN: pyopt %s --split-input-file | FileCheck %s

!c = !mod_arith.int<17 : i32>
!r = !rns.rns<!c, !mod_arith.int<97 : i32>>
// CHECK: #ring_Z17_i32_1_x4 = #polynomial.ring<coefficientType = !Z17_i32, polynomialModulus = <1 + x**4>>
#ring = #polynomial.ring<coefficientType = !c, polynomialModulus = #polynomial.int_polynomial<t**4 + 1>>
!p = !polynomial.polynomial<ring = #ring, form = coeff>
// CHECK: = !polynomial.polynomial<ring = #ring_Z17_i32_1_x4, form = eval>
!e = !polynomial.polynomial<ring = #ring, form = eval>
!limbs = !polynomial.polynomial<ring = <coefficientType = !r, polynomialModulus = <1 + x**4>>>
!limb = !polynomial.polynomial<ring = <coefficientType = !rns.rns<!c>, polynomialModulus = <1 + x**4>>>
!real = !polynomial.polynomial<ring = <coefficientType = f32>>
#root = #polynomial.primitive_root<value = #mod_arith.value<2 : !c>, degree = 8 : i32>

func.func @ops(%p: !p, %t: tensor<2x!p>, %x: !c, %k: index, %y: f32) {
  // CHECK: polynomial.constant int<-3 + -1x + 20x**2> : !poly
  %0 = polynomial.constant int<20x**2 + -x + -3> : !p
  // CHECK: polynomial.constant float<1.0 + x + 1.0e-07x**2> : !poly
  %1 = polynomial.constant #polynomial.typed_float_polynomial<1 + 1.0 x + 1.0E-7 x**2> : !real
  // CHECK: polynomial.constant #polynomial<rns_polynomial<dense<1> : tensor<2x4xi32>> : !poly{{.}}> : !poly
  %2 = polynomial.constant #polynomial.rns_polynomial<dense<1> : tensor<2x4xi32>> : !limbs
  %3 = polynomial.add %p, %0 : !p
  %4 = polynomial.sub %t, %t : tensor<2x!p>
  %5 = polynomial.mul %p, %p : !p
  %6 = polynomial.mul_scalar %t, %x : tensor<2x!p>, !c
  // CHECK: %degree, %coefficient = polynomial.leading_term %arg0
  %7:2 = polynomial.leading_term %p : !p -> (index, !c)
  %8 = polynomial.monomial %x, %k : (!c, index) -> !p
  %9 = polynomial.monic_monomial_mul %p, %k : (!p, index) -> !p
  %10 = polynomial.to_tensor %p : <ring = #ring> -> tensor<4x!c>
  %11 = polynomial.from_tensor %10 : tensor<4x!c> -> !p
  // CHECK-COUNT-2: polynomial.ntt %arg0 <root = <value = #mod_arith.value<2 : !Z17_i32> : !Z17_i32, degree = 8 : i32>> : !poly
  %12 = polynomial.ntt %p <root = #root> : !p
  %13 = polynomial.ntt %p {root = #root} : !p
  %14 = polynomial.intt %12 : !e
  %15 = polynomial.extract_slice %2 <start = 0, size = 1> : !limbs -> !limb
  %16 = polynomial.mod_switch %p : !p to !limbs
  // CHECK: polynomial.eval #polynomial<typed_chebyshev_polynomial <[1.000000e+00, 5.000000e-01]> : !poly>, %arg4 : f32
  %17 = polynomial.eval #polynomial.typed_chebyshev_polynomial<[1.0, 0.5]> : !real, %y : f32
  // CHECK: polynomial.apply_coefficientwise(%arg0 : !poly{{.}}) {
  %18 = polynomial.apply_coefficientwise (%p : !p) {
  ^bb0(%coefficient: !c, %degree: index):
    polynomial.yield %x : !c
  } -> !p
  return
}

// -----

// The spellings of March 2024.
// CHECK: #ring_Z256_-1_x8 = #polynomial.ring<coefficientType = i8, coefficientModulus = 256, polynomialModulus = <-1 + x**8>>
#ideal = #polynomial.polynomial<-1 + x**8>
#ring = #polynomial.ring<cmod=256, ideal=#ideal>
!p = !polynomial.polynomial<#ring>
func.func @old(%p: !polynomial.polynomial<<cmod=256, ideal=#ideal>>, %k: index) {
  // CHECK: polynomial.constant int<1 + x> : !poly
  %0 = polynomial.constant <1 + x> : !p
  // CHECK: polynomial.constant int<-1 + x**8> : !poly
  %1 = polynomial.constant #ideal : !p
  // CHECK: polynomial.add %arg0, %0 : !poly
  %2 = polynomial.add(%p, %0) {ring = #ring} : !p
  // CHECK: polynomial.monic_monomial_mul %arg0, %arg1 : (!poly, index) -> !poly
  %3 = polynomial.monomial_mul %p, %k : (!p, index) -> !p
  // CHECK: polynomial.constant int<0> : !poly
  %4 = polynomial.constant int<> : !p
  return
}
