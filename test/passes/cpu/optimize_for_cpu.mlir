// RUN: pyopt %s --optimize-for-cpu=cpu=avx2 --check-semantics --verify-diagnostics --split-input-file | FileCheck %s
// RUN: pyopt %s --optimize-for-cpu=cpu=avx2 --time-kernels --verify-diagnostics --split-input-file -o /dev/null
// RUN: not pyopt %s --optimize-for-cpu=cpu=avx3 --split-input-file 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// UNKNOWN: pyopt does not know the CPU 'avx3'

// The transpose is done at compile time, and the bias and the activation on the tile.
// CHECK: func.func @layer(%{{.*}}: tensor<4x2xf32>, %{{.*}}: tensor<8xf32>) -> tensor<4x8xf32>
// CHECK: call @product_4x8x2
// CHECK-NOT: call
// CHECK: func.func private @product_4x8x2
// CHECK: vector.fma
// CHECK: arith.maximumf
// CHECK: memref.global {{.*}} dense<[1.000000e+00, 3.000000e+00, 5.000000e+00
func.func @layer(%x: tensor<4x2xf32>, %bias: tensor<8xf32>) -> tensor<4x8xf32> {
  %stored = arith.constant dense<[[1., 2.], [3., 4.], [5., 6.], [7., 8.], [9., 0.], [1., 2.], [3., 4.], [5., 6.]]> : tensor<8x2xf32>
  %zero = arith.constant dense<0.0> : tensor<4x8xf32>
  %empty = tensor.empty() : tensor<2x8xf32>
  %w = linalg.transpose ins(%stored : tensor<8x2xf32>) outs(%empty : tensor<2x8xf32>) permutation = [1, 0]
  %start = linalg.broadcast ins(%bias : tensor<8xf32>) outs(%zero : tensor<4x8xf32>) dimensions = [0]
  %y = linalg.matmul ins(%x, %w : tensor<4x2xf32>, tensor<2x8xf32>) outs(%start : tensor<4x8xf32>) -> tensor<4x8xf32>
  %relu = arith.maximumf %y, %zero : tensor<4x8xf32>
  return %relu : tensor<4x8xf32>
}

// -----

// CHECK: func.func @horner
// CHECK: call @map_8
// CHECK: linalg.reduce
func.func @horner(%x: tensor<8xi32>, %init: tensor<i32>) -> tensor<i32> {
  %squares = arith.muli %x, %x : tensor<8xi32>
  // expected-remark @+1 {{is no sum, product, extreme or bitwise reduction, so it will run as plain loops}}
  %total = linalg.reduce ins(%squares : tensor<8xi32>) outs(%init : tensor<i32>) dimensions = [0]
    (%element: i32, %partial: i32) {
      %next = arith.subi %element, %partial : i32
      linalg.yield %next : i32
    }
  return %total : tensor<i32>
}

// -----

// CHECK: module @inner
// CHECK: call @map_8
module @outer {
  module @inner {
    func.func @twice(%x: tensor<8xi32>) -> tensor<8xi32> {
      %sum = arith.addi %x, %x : tensor<8xi32>
      return %sum : tensor<8xi32>
    }
  }
}

// -----

// CHECK: func.func @rows
// CHECK: linalg.square
func.func @rows(%x: tensor<2x8xf32>) -> tensor<2x8xf32> {
  %y = scf.forall (%i) in (2) shared_outs(%all = %x) -> tensor<2x8xf32> {
    %row = tensor.extract_slice %all[%i, 0] [1, 8] [1, 1] : tensor<2x8xf32> to tensor<8xf32>
    // expected-remark @+1 {{has no kernel inside 'scf.forall', so it will run as plain loops}}
    %squares = linalg.square ins(%row : tensor<8xf32>) outs(%row : tensor<8xf32>) -> tensor<8xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %squares into %all[%i, 0] [1, 8] [1, 1] : tensor<8xf32> into tensor<2x8xf32>
    }
  }
  return %y : tensor<2x8xf32>
}
