// RUN: pyopt %s --convert-elementwise-to-affine --check-semantics | FileCheck %s --check-prefixes=ADD,MUL,ARITH
// RUN: pyopt %s --convert-elementwise-to-affine=convert-dialects=polynomial | FileCheck %s --check-prefixes=ADD,MUL,NO-ARITH
// RUN: pyopt %s --convert-elementwise-to-affine=convert-ops=polynomial.mul_scalar,arith.addi | FileCheck %s --check-prefixes=NO-ADD,MUL,ARITH

!p = !polynomial.polynomial<ring = <coefficientType = i32, polynomialModulus = <1 + x**4>>>

func.func @f(%t: tensor<2x?x!p>, %s: i32, %i: tensor<3xi32>) -> (tensor<2x?x!p>, tensor<3xi32>) {
  // ADD-COUNT-2: affine.for
  // ADD: polynomial.add {{.*}} : !poly
  // NO-ADD: polynomial.add {{.*}} : tensor<2x?x!poly>
  %sum = polynomial.add %t, %t : tensor<2x?x!p>
  // MUL: polynomial.mul_scalar %{{.*}}, %arg1 : !poly, i32
  %scaled = polynomial.mul_scalar %sum, %s : tensor<2x?x!p>, i32
  // ARITH: arith.addi {{.*}} : i32
  // NO-ARITH: arith.addi {{.*}} : tensor<3xi32>
  %doubled = arith.addi %i, %i : tensor<3xi32>
  return %scaled, %doubled : tensor<2x?x!p>, tensor<3xi32>
}
