// RUN: pyopt %s --polynomial-to-standard --split-input-file --verify-diagnostics

!p = !polynomial.polynomial<ring = <coefficientType = i32, polynomialModulus = <1 + 2x**4>>>
func.func @f(%p: !p) {
  // expected-error @+1 {{the leading coefficient 2 of the polynomialModulus is not invertible}}
  %0 = polynomial.mul %p, %p : !p
  return
}

// -----

!p = !polynomial.polynomial<ring = <coefficientType = !mod_arith.int<19>, polynomialModulus = <1 + x**4>>>
func.func @f(%p: !p) {
  // expected-error @+1 {{found no primitive root of unity of order 8 modulo 19}}
  %0 = polynomial.ntt %p : !p
  return
}

// -----

!p = !polynomial.polynomial<ring = <coefficientType = !mod_arith.int<13>, polynomialModulus = <1 + x**3>>>
func.func @f(%p: !p) {
  // expected-error @+1 {{needs a power of two as degree}}
  %0 = polynomial.ntt %p : !p
  return
}

// -----

!p = !polynomial.polynomial<ring = <coefficientType = f32, polynomialModulus = <1 + x**4>>>
func.func @f(%p: !p) {
  // expected-error @+1 {{needs integer coefficients, not 'f32'}}
  %0 = polynomial.mul %p, %p : !p
  return
}

// -----

!p = !polynomial.polynomial<ring = <coefficientType = i32>>
// expected-error @+1 {{has no polynomialModulus, so its elements have no fixed size}}
func.func private @f(!p)

// -----

!p = !polynomial.polynomial<ring = <coefficientType = index, polynomialModulus = <1 + x>>>
// expected-error @+1 {{but got 'index'}}
func.func private @f(!p)

// -----

!p = !polynomial.polynomial<ring = <coefficientType = i32, polynomialModulus = <1 + x>>>
// expected-error @+1 {{is not strided}}
func.func private @f(memref<8x!p, affine_map<(i) -> (i mod 3)>>)

// -----

!p = !polynomial.polynomial<ring = <coefficientType = i32>>
func.func @f(%x: i32) {
  // expected-error @+1 {{cannot evaluate a #polynomial.typed_float_polynomial at a value of type 'i32'}}
  %0 = polynomial.eval #polynomial.typed_float_polynomial<0.5x> : !p, %x : i32
  return
}

// -----

!c = !mod_arith.int<17 : i32>
#ring = #polynomial.ring<coefficientType = !c, polynomialModulus = <1 + x**4>>
!p = !polynomial.polynomial<ring = #ring>
!e = !polynomial.polynomial<ring = #ring, form = eval>
func.func @f(%x: !c, %k: index) {
  // expected-error @+1 {{a monomial in evaluation form depends on a root}}
  %0 = polynomial.monomial %x, %k : (!c, index) -> !e
  return
}

// -----

!c = !mod_arith.int<17 : i32>
#ring = #polynomial.ring<coefficientType = !c, polynomialModulus = <1 + x**4>>
!p = !polynomial.polynomial<ring = #ring>
!e = !polynomial.polynomial<ring = #ring, form = eval>
func.func @f() {
  // expected-warning @+1 {{there are only 4 values}}
  %0 = polynomial.constant int<x**4> : !e
  return
}

// -----

!c = !mod_arith.int<17 : i32>
#ring = #polynomial.ring<coefficientType = !c, polynomialModulus = <1 + x**4>>
!p = !polynomial.polynomial<ring = #ring>
func.func @f(%t: tensor<4x!p>, %i: tensor<1x1xindex>) {
  // expected-error @+1 {{failed to legalize operation 'tensor.gather'}}
  %0 = tensor.gather %t[%i] gather_dims([0]) : (tensor<4x!p>, tensor<1x1xindex>) -> tensor<1x!p>
  return
}

// -----

!p = !polynomial.polynomial<ring = <coefficientType = si32, polynomialModulus = <1 + x**4>>>
// expected-error @+1 {{coefficients must be mod_arith, RNS, signless integer or float values}}
func.func @f(%p: !p) -> !p {
  %0 = polynomial.mul %p, %p : !p
  return %0 : !p
}

// -----

!t = tensor<?x!polynomial.polynomial<ring = <coefficientType = i32>, form = eval>>
// expected-error @+1 {{has no polynomialModulus}}
func.func @f(%t: !t) -> !t {
  %0 = polynomial.mul %t, %t : !t
  return %0 : !t
}
