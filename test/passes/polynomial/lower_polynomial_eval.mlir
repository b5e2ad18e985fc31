// RUN: pyopt %s --lower-polynomial-eval --check-semantics | FileCheck %s
// RUN: pyopt %s --lower-polynomial-eval=method=horner --check-semantics | FileCheck %s
// RUN: pyopt %s --lower-polynomial-eval=method=ps --check-semantics | FileCheck %s
// RUN: pyopt %s --lower-polynomial-eval=min-coefficient-threshold=0.3 | FileCheck %s --check-prefix=DROPPED

// CHECK-NOT: polynomial.eval
// CHECK: func.func @floats
// CHECK-NOT: polynomial.eval

!p = !polynomial.polynomial<ring = <coefficientType = f64>>
!c = !mod_arith.int<97 : i8>
!r = !rns.rns<!c, !mod_arith.int<5 : i8>>
#integers = #polynomial.typed_int_polynomial<3 + -200x + x**2 + 7x**5 + 2x**11> : !p

// DROPPED-LABEL: @floats
// DROPPED-NOT: 2.500000e-01
// DROPPED: return
func.func @floats(%n: i8) -> (f64, f64, f64) {
  %x = arith.sitofp %n : i8 to f64
  %power = polynomial.eval #polynomial.typed_float_polynomial<0.5 + 0.25x + -2.0x**3 + x**6> : !p, %x : f64
  %series = polynomial.eval #polynomial.typed_chebyshev_polynomial<[1.0, -2.0, 0.0, 0.5, 3.0, 1.5, -1.0, 2.0]> : !p, %x
    {domain_lower = -130.0, domain_upper = 140.0} : f64
  %line = polynomial.eval #polynomial.typed_chebyshev_polynomial<[1.0, 2.0]> : !p, %x : f64
  return %power, %series, %line : f64, f64, f64
}

func.func @integers(%x: i16, %t: tensor<3x!c>, %limbs: tensor<?x!r>) -> (i16, tensor<3x!c>, tensor<?x!r>) {
  %0 = polynomial.eval #integers, %x : i16
  %1 = polynomial.eval #integers, %t : tensor<3x!c>
  %2 = polynomial.eval #integers, %limbs : tensor<?x!r>
  return %0, %1, %2 : i16, tensor<3x!c>, tensor<?x!r>
}
