// RUN: pyopt %s --check-semantics --one-shot-bufferize=bufferize-function-boundaries --polynomial-to-standard | FileCheck %s
// RUN: pyopt %s --check-semantics --convert-elementwise-to-linalg --one-shot-bufferize --convert-linalg-to-affine-loops --polynomial-to-standard | FileCheck %s
// RUN: pyopt %s --check-semantics --polynomial-to-standard --one-shot-bufferize=bufferize-function-boundaries | FileCheck %s

// CHECK-NOT: polynomial
// CHECK-NOT: mod_arith
// CHECK: func.func @f
// CHECK-NOT: polynomial
// CHECK-NOT: mod_arith
// CHECK-NOT: unrealized_conversion_cast

!c = !mod_arith.int<97 : i32>
!p = !polynomial.polynomial<ring = <coefficientType = !c, polynomialModulus = <1 + x**4>>>

func.func @f(%numbers: tensor<4xi32>, %t: tensor<?x!p>, %s: !c) -> (tensor<?x!p>, tensor<4xi32>) {
  %c0 = arith.constant 0 : index
  %residues = mod_arith.encapsulate %numbers : tensor<4xi32> -> tensor<4x!c>
  %offsets = mod_arith.constant dense<[1, 2, 3, -4]> : tensor<4x!c>
  %sums = mod_arith.add %residues, %offsets : tensor<4x!c>
  %p = polynomial.from_tensor %sums : tensor<4x!c> -> !p
  // This may overwrite the buffer that the polynomial came from.
  %changed = tensor.insert %s into %sums[%c0] : tensor<4x!c>
  %q = polynomial.from_tensor %changed : tensor<4x!c> -> !p
  %product = polynomial.mul %p, %q : !p
  %coefficients = polynomial.to_tensor %product : !p -> tensor<4x!c>
  %lifted = mod_arith.lift centered %coefficients : tensor<4x!c> -> tensor<4xi32>
  %doubled = polynomial.add %t, %t : tensor<?x!p>
  %scaled = polynomial.mul_scalar %doubled, %s : tensor<?x!p>, !c
  return %scaled, %lifted : tensor<?x!p>, tensor<4xi32>
}
