// RUN: pyopt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{must have one indeterminate}}
#f = #polynomial.int_polynomial<a + b**2>

// -----

// expected-error @+1 {{unique exponents}}
#f = #polynomial.int_polynomial<x + 2x>

// -----

// expected-error @+1 {{write a negative term as}}
#f = #polynomial.int_polynomial<x - 1>

// -----

// expected-error @+1 {{invalid integer exponent}}
#f = #polynomial.int_polynomial<x**-1>

// -----

// expected-error @+1 {{missing required parameter 'ideal'}}
#ring = #polynomial.ring<cmod=7>

// -----

// expected-error @+1 {{needs a signless integer type that holds its residues}}
#ring = #polynomial.ring<coefficientType = i8, coefficientModulus = 257>

// -----

!c = !mod_arith.int<17 : i32>
#ring = #polynomial.ring<coefficientType = !c, polynomialModulus = <1 + x**4>>
!p = !polynomial.polynomial<ring = #ring>
func.func @f(%p: !p, %x: i32) {
  // expected-error @+1 {{does not match scalar type 'i32'}}
  %0 = polynomial.mul_scalar %p, %x : !p, i32
  return
}

// -----

!c = !mod_arith.int<17 : i32>
#ring = #polynomial.ring<coefficientType = !c, polynomialModulus = <1 + x**4>>
!p = !polynomial.polynomial<ring = #ring>
func.func @f(%t: tensor<5x!c>) {
  // expected-error @+1 {{of at most the degree}}
  %0 = polynomial.from_tensor %t : tensor<5x!c> -> !p
  return
}

// -----

!c = !mod_arith.int<17 : i32>
#ring = #polynomial.ring<coefficientType = !c, polynomialModulus = <1 + x**4>>
!p = !polynomial.polynomial<ring = #ring>
func.func @f(%p: !p) {
  // expected-error @+1 {{of the degree of the polynomialModulus}}
  %0 = polynomial.to_tensor %p : !p -> tensor<3x!c>
  return
}

// -----

!p = !polynomial.polynomial<<cmod=17, ideal=<1 + x**4>>>
func.func @f(%t: tensor<4xi8>) {
  // expected-error @+1 {{too large to fit in the coefficients}}
  %0 = polynomial.from_tensor %t : tensor<4xi8> -> !p
  return
}

// -----

!c = !mod_arith.int<17 : i32>
#ring = #polynomial.ring<coefficientType = !c, polynomialModulus = <1 + x**4>>
!p = !polynomial.polynomial<ring = #ring>
func.func @f(%p: !p) {
  // expected-error @+1 {{provided root 4 is not a primitive root of unity mod 17}}
  %0 = polynomial.ntt %p <root = <value = #mod_arith.value<4 : !c>, degree = 8>> : !p
  return
}

// -----

!c = !mod_arith.int<17 : i32>
#ring = #polynomial.ring<coefficientType = !c, polynomialModulus = <1 + x**4>>
!p = !polynomial.polynomial<ring = #ring>
func.func @f(%p: !p) {
  // expected-error @+1 {{but primitive root has type}}
  %0 = polynomial.ntt %p <root = <value = 2 : i32, degree = 8>> : !p
  return
}

// -----

!c = !mod_arith.int<17 : i32>
#ring = #polynomial.ring<coefficientType = !c, polynomialModulus = <1 + x**4>>
!p = !polynomial.polynomial<ring = #ring>
func.func @f(%p: !p) {
  // expected-error @+1 {{expected an input in eval form}}
  %0 = polynomial.intt %p : !p
  return
}

// -----

!c = !mod_arith.int<17 : i32>
#ring = #polynomial.ring<coefficientType = !c, polynomialModulus = <1 + x**4>>
!p = !polynomial.polynomial<ring = #ring>
!e = !polynomial.polynomial<ring = #ring, form = eval>
func.func @f(%e: !e) {
  // expected-error @+1 {{to be in coefficient form}}
  %0:2 = polynomial.leading_term %e : !e -> (index, !c)
  return
}

// -----

!c = !mod_arith.int<17 : i32>
#ring = #polynomial.ring<coefficientType = !c, polynomialModulus = <1 + x**4>>
!p = !polynomial.polynomial<ring = #ring>
!e = !polynomial.polynomial<ring = #ring, form = eval>
func.func @f(%e: !e) {
  // expected-error @+1 {{to have the same form}}
  %0 = polynomial.mod_switch %e : !e to !p
  return
}

// -----

!c = !mod_arith.int<17 : i32>
#ring = #polynomial.ring<coefficientType = !c, polynomialModulus = <1 + x**4>>
!p = !polynomial.polynomial<ring = #ring>
func.func @f(%p: !p) {
  // expected-error @+1 {{expected RNS coefficients}}
  %0 = polynomial.extract_slice %p <start = 0, size = 1> : !p -> !p
  return
}

// -----

!c = !mod_arith.int<17 : i32>
#ring = #polynomial.ring<coefficientType = !c, polynomialModulus = <1 + x**4>>
!p = !polynomial.polynomial<ring = #ring>
func.func @f(%p: !p) {
  // expected-error @+1 {{requires a body with 2 arguments}}
  %0 = polynomial.apply_coefficientwise (%p : !p) {
  ^bb0(%x: !c):
    polynomial.yield %x : !c
  } -> !p
  return
}
