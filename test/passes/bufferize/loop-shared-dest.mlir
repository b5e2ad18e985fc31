// RUN: pyopt %s --one-shot-bufferize=bufferize-function-boundaries --convert-linalg-to-affine-loops --check-semantics | pyopt-run - --json | FileCheck %s

// What must not happen: a loop body writes into the destination that also backs a loop-invariant input, so trip 2
// reads clobbered data.
// CHECK: [180]
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32
  %ten = arith.constant 10 : i32
  %w = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %scratch = tensor.empty() : tensor<3xi32>
  %base = linalg.fill ins(%ten : i32) outs(%scratch : tensor<3xi32>) -> tensor<3xi32>
  %total = scf.for %i = %c0 to %c3 step %c1 iter_args(%acc = %zero) -> i32 {
    %p = linalg.mul ins(%base, %w : tensor<3xi32>, tensor<3xi32>) outs(%scratch : tensor<3xi32>) -> tensor<3xi32>
    %a = tensor.extract %p[%c0] : tensor<3xi32>
    %b = tensor.extract %p[%c1] : tensor<3xi32>
    %c = tensor.extract %p[%c2] : tensor<3xi32>
    %ab = arith.addi %a, %b : i32
    %abc = arith.addi %ab, %c : i32
    %next = arith.addi %acc, %abc : i32
    scf.yield %next : i32
  }
  return %total : i32
}
