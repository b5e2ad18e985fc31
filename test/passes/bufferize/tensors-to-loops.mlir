// RUN: pyopt %s --tensors-to-loops --check-semantics | FileCheck %s
// RUN: pyopt %s --unshare-fills --check-semantics | FileCheck %s --check-prefix=FILLS

// CHECK-LABEL: func @fused
// CHECK: scf.for
// CHECK: arith.addi
// CHECK-NEXT: arith.muli
// CHECK-NOT: scf.for
// CHECK: return
func.func @fused(%x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
  %sum = arith.addi %x, %y : tensor<?xi32>
  %product = arith.muli %sum, %x : tensor<?xi32>
  return %product : tensor<?xi32>
}

// CHECK-LABEL: func @shared_zeros
// CHECK-NOT: memref.copy
// CHECK: memref.dealloc
// CHECK-NEXT: return
// FILLS-LABEL: func @shared_zeros
// FILLS: linalg.fill
// FILLS-NEXT: linalg.matmul
// FILLS: linalg.fill
// FILLS-NEXT: linalg.matmul
func.func @shared_zeros(%a: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %zero = arith.constant 0 : i32
  %empty = tensor.empty() : tensor<2x2xi32>
  %zeros = linalg.fill ins(%zero : i32) outs(%empty : tensor<2x2xi32>) -> tensor<2x2xi32>
  %square = linalg.matmul ins(%a, %a : tensor<2x2xi32>, tensor<2x2xi32>) outs(%zeros : tensor<2x2xi32>) -> tensor<2x2xi32>
  %cube = linalg.matmul ins(%square, %a : tensor<2x2xi32>, tensor<2x2xi32>) outs(%zeros : tensor<2x2xi32>) -> tensor<2x2xi32>
  return %cube : tensor<2x2xi32>
}
