// RUN: pyopt %s --polynomial-to-standard --check-semantics | FileCheck %s

!c = !mod_arith.int<97 : i16>
!r = !rns.rns<!c, !mod_arith.int<17 : i16>>
#ideal = #polynomial.int_polynomial<1 + x**4>
!p = !polynomial.polynomial<ring = <coefficientType = !c, polynomialModulus = #ideal>>
#limbs = #polynomial.ring<coefficientType = !r, polynomialModulus = #ideal>
!limbs = !polynomial.polynomial<ring = #limbs>
!values = !polynomial.polynomial<ring = #limbs, form = eval>
!limb = !polynomial.polynomial<ring = <coefficientType = !rns.rns<!c>, polynomialModulus = #ideal>>
!int = !polynomial.polynomial<ring = <coefficientType = i32, polynomialModulus = #ideal>>
!real = !polynomial.polynomial<ring = <coefficientType = f32, polynomialModulus = #ideal>>
!old = !polynomial.polynomial<<cmod=250, ideal=#ideal>>

// CHECK-LABEL: @switched
func.func @switched(%p: !p, %limbs: !limbs, %int: !int) -> (!limbs, !p, !int, !limbs, !old, !limb) {
  %0 = polynomial.mod_switch %p : !p to !limbs
  %1 = polynomial.mod_switch %limbs : !limbs to !p
  %2 = polynomial.mod_switch %limbs : !limbs to !int
  %3 = polynomial.mod_switch %int : !int to !limbs
  %4 = polynomial.mod_switch %p : !p to !old
  %5 = polynomial.extract_slice %limbs <start = 0, size = 1> : !limbs -> !limb
  return %0, %1, %2, %3, %4, %5 : !limbs, !p, !int, !limbs, !old, !limb
}

// CHECK-LABEL: @limbs({{.*}}) -> (tensor<4x2xi16>, tensor<4x2xi16>)
func.func @limbs(%t: tensor<3x!r>) -> (!values, tensor<4x!r>) {
  %p = polynomial.from_tensor %t : tensor<3x!r> -> !limbs
  %k = polynomial.constant #polynomial.rns_polynomial<dense<[[1, 2], [3, -4]]> : tensor<2x2xi16>> : !limbs
  %sum = polynomial.add %p, %k : !limbs
  %values = polynomial.ntt %sum : !limbs
  %coefficients = polynomial.to_tensor %sum : !limbs -> tensor<4x!r>
  return %values, %coefficients : !values, tensor<4x!r>
}

// CHECK-LABEL: @signed({{.*}}) -> (tensor<4xi8>, tensor<4xi32>, tensor<4xi4>, i64)
func.func @signed(%t: tensor<?xi8>, %s: i64, %small: i4, %k: index) -> (!old, tensor<4xi32>, tensor<4xi4>, i64) {
  %p = polynomial.from_tensor %t : tensor<?xi8> -> !old
  %scaled = polynomial.mul_scalar %p, %s : !old, i64
  %term = polynomial.monomial %small, %k : (i4, index) -> !old
  %sum = polynomial.add(%scaled, %term) : !old
  %wide = polynomial.to_tensor %sum : !old -> tensor<4xi32>
  %narrow = polynomial.to_tensor %term : !old -> tensor<4xi4>
  %degree, %leading = polynomial.leading_term %sum : !old -> (index, i64)
  return %sum, %wide, %narrow, %leading : !old, tensor<4xi32>, tensor<4xi4>, i64
}

// CHECK-LABEL: @floats
func.func @floats(%int: !int, %real: !real, %s: f32) -> (!real, index, f32) {
  %converted = polynomial.apply_coefficientwise (%int : !int) {
  ^bb0(%x: i32, %degree: index):
    %k = arith.index_cast %degree : index to i32
    %shifted = arith.shrsi %x, %k : i32
    %y = arith.sitofp %shifted : i32 to f32
    polynomial.yield %y : f32
  } -> !real
  %k = polynomial.constant float<0.5 + 1.5x**2> : !real
  %scaled = polynomial.mul_scalar %real, %s : !real, f32
  %sum = polynomial.add %converted, %scaled : !real
  %difference = polynomial.sub %sum, %k : !real
  %degree, %leading = polynomial.leading_term %k : !real -> (index, f32)
  return %difference, %degree, %leading : !real, index, f32
}
