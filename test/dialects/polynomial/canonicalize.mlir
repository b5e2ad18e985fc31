// RUN: pyopt %s --canonicalize --check-semantics | FileCheck %s

!c = !mod_arith.int<17 : i32>
#ring = #polynomial.ring<coefficientType = !c, polynomialModulus = <1 + x**4>>
!p = !polynomial.polynomial<ring = #ring>
!e = !polynomial.polynomial<ring = #ring, form = eval>
!i = !polynomial.polynomial<ring = <coefficientType = i8, polynomialModulus = <1 + x**4>>>
!d = !mod_arith.int<5 : i32>
!limbs = !polynomial.polynomial<ring = <coefficientType = !rns.rns<!c, !d>, polynomialModulus = <1 + x**2>>>
!limb = !polynomial.polynomial<ring = <coefficientType = !rns.rns<!d>, polynomialModulus = <1 + x**2>>>
#two = #polynomial.primitive_root<value = #mod_arith.value<2 : !c>, degree = 8>
#half = #polynomial.primitive_root<value = #mod_arith.value<9 : !c>, degree = 8>

// (1 + x**3)**2 - 3 x**5 is 1 + 3x - x**2 + 2x**3, and twice that times x is -4 + 2x + 6x**2 - 2x**3.
// CHECK-LABEL: @arithmetic
// CHECK-NEXT: polynomial.constant int<-4 + 2x + 6x**2 + -2x**3>
// CHECK-NEXT: return
func.func @arithmetic() -> !i {
  %a = polynomial.constant int<1 + x**3> : !i
  %two = arith.constant 2 : i8
  %three = arith.constant 3 : i8
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %square = polynomial.mul %a, %a : !i
  %term = polynomial.monomial %three, %c5 : (i8, index) -> !i
  %difference = polynomial.sub %square, %term : !i
  %scaled = polynomial.mul_scalar %difference, %two : !i, i8
  %shifted = polynomial.monic_monomial_mul %scaled, %c1 : (!i, index) -> !i
  return %shifted : !i
}

// CHECK-LABEL: @limbs
// CHECK-NEXT: rns_polynomial<dense<{{\[\[}}3, 4]]> : tensor<1x2xi32>>
// CHECK-NEXT: return
func.func @limbs() -> !limb {
  %a = polynomial.constant #polynomial.rns_polynomial<dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>> : !limbs
  %square = polynomial.mul %a, %a : !limbs
  %last = polynomial.extract_slice %square <start = 1, size = 1> : !limbs -> !limb
  return %last : !limb
}

// The values at 2, 8, 15 and 9, in the order that the lowering has.
// CHECK-LABEL: @transform
// CHECK-NEXT: polynomial.constant int<15 + 13x + 11x**2 + 16x**3>
func.func @transform() -> !e {
  %a = polynomial.constant int<1 + 2x + 3x**2 + 4x**3> : !p
  %values = polynomial.ntt %a <root = #two> : !p
  return %values : !e
}

// Only the inverse root undoes a transform.
// CHECK-LABEL: @round_trips
// CHECK-NEXT: polynomial.ntt
// CHECK-NEXT: %[[OTHER:.*]] = polynomial.intt
// CHECK-NEXT: return %arg0, %[[OTHER]], %arg0 :
func.func @round_trips(%p: !p) -> (!p, !p, !p) {
  %values = polynomial.ntt %p <root = #two> : !p
  %same = polynomial.intt %values <root = #half> : !e
  %other = polynomial.intt %values <root = #two> : !e
  %t = polynomial.to_tensor %p : !p -> tensor<4x!c>
  %back = polynomial.from_tensor %t : tensor<4x!c> -> !p
  return %same, %other, %back : !p, !p, !p
}
