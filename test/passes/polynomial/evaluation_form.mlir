// RUN: pyopt %s --convert-polynomial-mul-to-ntt --attach-ntt-roots --check-semantics | FileCheck %s --check-prefix=STAGES
// RUN: pyopt %s --polynomial-to-standard --check-semantics | FileCheck %s

!c = !mod_arith.int<7681 : i32>
#ring = #polynomial.ring<coefficientType = !c, polynomialModulus = <1 + x**4>>
!p = !polynomial.polynomial<ring = #ring>
!e = !polynomial.polynomial<ring = #ring, form = eval>
!rootless = !polynomial.polynomial<ring = <coefficientType = !mod_arith.int<19 : i32>, polynomialModulus = <1 + x**4>>>

// The least generator modulo 7681 is 17, and 17**960 is 1925.
// STAGES-LABEL: @lone
// STAGES-COUNT-2: polynomial.ntt %{{.*}} <root = <value = #mod_arith.value<1925 :
// STAGES: polynomial.intt %{{.*}} <root = <value = #mod_arith.value<1213 :
func.func @lone(%a: !p, %b: !p) -> !p {
  %ab = polynomial.mul %a, %b : !p
  return %ab : !p
}

// CHECK-LABEL: @chain
// CHECK-NEXT: tensor.from_elements
// CHECK-NEXT: call @ring_steps
// CHECK-NEXT: return
func.func @chain(%a: !p, %b: !p, %c: !p, %d: !p, %s: !c) -> !p {
  %ab = polynomial.mul %a, %b : !p
  %sum = polynomial.add %ab, %c : !p
  %scaled = polynomial.mul_scalar %sum, %s : !p, !c
  %left = polynomial.mul %scaled, %a : !p
  %right = polynomial.mul %b, %c : !p
  %difference = polynomial.sub %left, %right : !p
  %result = polynomial.add %difference, %d : !p
  return %result : !p
}

// CHECK-LABEL: @invariant_factor
// CHECK-NEXT: call @ring_steps_{{[0-9]+}}(%arg1)
// CHECK-NEXT: affine.for
func.func @invariant_factor(%m: memref<3x!p>, %key: !p) {
  affine.for %i = 0 to 3 {
    %x = affine.load %m[%i] : memref<3x!p>
    %product = polynomial.mul %x, %key : !p
    affine.store %product, %m[%i] : memref<3x!p>
  }
  return
}

// These values leave the function, so their order matters.
func.func @visible_order(%a: !p) -> (!e, !p) {
  %values = polynomial.ntt %a : !p
  %squares = polynomial.mul %values, %values : !e
  %square = polynomial.intt %squares : !e
  return %squares, %square : !e, !p
}

// STAGES-LABEL: @without_root
// STAGES-NEXT: polynomial.mul %arg0, %arg0
func.func @without_root(%a: !rootless) -> !rootless {
  %square = polynomial.mul %a, %a : !rootless
  %cube = polynomial.mul %square, %a : !rootless
  return %cube : !rootless
}
