// RUN: pyopt-run %s --json | FileCheck %s
// RUN: pyopt %s --linalg-generalize-named-ops --linalg-fold-unit-extent-dims \
// RUN:   --one-shot-bufferize=bufferize-function-boundaries --convert-linalg-to-affine-loops \
// RUN:   | pyopt-run - --json | FileCheck %s
// The body of a matmul depends on its cast and its element type: on i1 it is made of `and` and `or`.
// CHECK: {{\[\[\[}}1273, 32642]], {{\[\[}}-7, 130]], {{\[\[}}1, 0]]]

func.func @main() -> (tensor<1x2xi32>, tensor<1x2xi32>, tensor<1x2xi32>) {
  %a = arith.constant dense<[[-1, 2]]> : tensor<1x2xi8>
  %b = arith.constant dense<[[3, -128], [-2, 1]]> : tensor<2x2xi8>
  %z = arith.constant dense<0> : tensor<1x2xi32>
  %u = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %b : tensor<1x2xi8>, tensor<2x2xi8>) outs(%z : tensor<1x2xi32>) -> tensor<1x2xi32>
  %s = linalg.matmul ins(%a, %b : tensor<1x2xi8>, tensor<2x2xi8>) outs(%z : tensor<1x2xi32>) -> tensor<1x2xi32>
  %p = arith.constant dense<true> : tensor<1x2xi1>
  %q = arith.constant dense<[[true, false], [true, false]]> : tensor<2x2xi1>
  %f = arith.constant dense<false> : tensor<1x2xi1>
  %reach = linalg.matmul ins(%p, %q : tensor<1x2xi1>, tensor<2x2xi1>) outs(%f : tensor<1x2xi1>) -> tensor<1x2xi1>
  %wide = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%reach : tensor<1x2xi1>) outs(%z : tensor<1x2xi32>) -> tensor<1x2xi32>
  return %u, %s, %wide : tensor<1x2xi32>, tensor<1x2xi32>, tensor<1x2xi32>
}
