// RUN: pyopt %s --polynomial-to-standard --check-semantics | FileCheck %s

!c = !mod_arith.int<97 : i32>
!p = !polynomial.polynomial<ring = <coefficientType = !c, polynomialModulus = <1 + x**4>>>
!r = !rns.rns<!c, !mod_arith.int<11 : i32>>
!limbs = !polynomial.polynomial<ring = <coefficientType = !r, polynomialModulus = <1 + x**4>>>

// A loaded value does not change when its place is written.
// CHECK-LABEL: @swap(%arg0: memref<2x4xi32, strided<[?, 1], offset: ?>>)
// CHECK: memref.subview
// CHECK: memref.copy
// CHECK: bufferization.materialize_in_destination
func.func @swap(%m: memref<2x!p, strided<[?], offset: ?>>) -> !p {
  %c0 = arith.constant 0 : index
  %a = memref.load %m[%c0] : memref<2x!p, strided<[?], offset: ?>>
  %b = affine.load %m[%c0 + 1] : memref<2x!p, strided<[?], offset: ?>>
  memref.store %b, %m[%c0] : memref<2x!p, strided<[?], offset: ?>>
  affine.store %a, %m[1] : memref<2x!p, strided<[?], offset: ?>>
  return %a : !p
}

// CHECK-LABEL: @views(%arg0: memref<2x3x4x2xi32>)
// CHECK: to memref<3x4x2xi32, strided<[8, 2, 1], offset: 24>>
// CHECK: offset: [8], sizes: [2, 4, 2], strides: [16, 2, 1]
func.func @views(%m: memref<2x3x!limbs>) -> (!limbs, !limbs, !limbs, index) {
  %c1 = arith.constant 1 : index
  %row = memref.subview %m[1, 0] [1, 3] [1, 1] : memref<2x3x!limbs> to memref<3x!limbs, strided<[1], offset: 3>>
  %flat = memref.collapse_shape %m [[0, 1]] : memref<2x3x!limbs> into memref<6x!limbs>
  %odd = memref.reinterpret_cast %flat to offset: [1], sizes: [2], strides: [2]
    : memref<6x!limbs> to memref<2x!limbs, strided<[2], offset: 1>>
  %copy = memref.alloc() : memref<3x!limbs>
  memref.copy %row, %copy : memref<3x!limbs, strided<[1], offset: 3>> to memref<3x!limbs>
  %turned = memref.transpose %m (i, j) -> (j, i) : memref<2x3x!limbs> to memref<3x2x!limbs, strided<[1, 3]>>
  %a = memref.load %copy[%c1] : memref<3x!limbs>
  %b = memref.load %odd[%c1] : memref<2x!limbs, strided<[2], offset: 1>>
  %c = affine.load %turned[2, 0] : memref<3x2x!limbs, strided<[1, 3]>>
  memref.dealloc %copy : memref<3x!limbs>
  %rank = memref.rank %m : memref<2x3x!limbs>
  return %a, %b, %c, %rank : !limbs, !limbs, !limbs, index
}

// CHECK-LABEL: @dynamic(%arg0: tensor<?x4x2xi32>, %arg1: tensor<2xi32>, %arg2: index)
func.func @dynamic(%t: tensor<?x!limbs>, %s: !r, %k: index) -> tensor<?x!limbs> {
  %0 = polynomial.add %t, %t : tensor<?x!limbs>
  %1 = polynomial.mul_scalar %0, %s : tensor<?x!limbs>, !r
  %2 = polynomial.monic_monomial_mul %1, %k : (tensor<?x!limbs>, index) -> tensor<?x!limbs>
  %3 = polynomial.sub %2, %t : tensor<?x!limbs>
  return %3 : tensor<?x!limbs>
}

// CHECK-LABEL: @rearranged
func.func @rearranged(%t: tensor<4x!p>, %p: !p, %n: index, %choice: tensor<4xi1>)
    -> (tensor<2x2x!p>, tensor<?x!p>, tensor<!p>, tensor<3x2x!p>, tensor<3x!p>) {
  %same = tensor.splat %p : tensor<4x!p>
  %chosen = arith.select %choice, %t, %same : tensor<4xi1>, tensor<4x!p>
  %square = tensor.expand_shape %chosen [[0, 1]] output_shape [2, 2] : tensor<4x!p> into tensor<2x2x!p>
  %padded = tensor.pad %t low[1] high[%n] {
  ^bb0(%i: index):
    tensor.yield %p : !p
  } : tensor<4x!p> to tensor<?x!p>
  %one = tensor.extract_slice %t[2] [1] [1] : tensor<4x!p> to tensor<1x!p>
  %scalar = tensor.collapse_shape %one [] : tensor<1x!p> into tensor<!p>
  %pair = tensor.from_elements %p, %p : tensor<2x!p>
  %six = tensor.concat dim(0) %t, %pair : (tensor<4x!p>, tensor<2x!p>) -> tensor<6x!p>
  %shape = arith.constant dense<[3, 2]> : tensor<2xi32>
  %reshaped = tensor.reshape %six(%shape) : (tensor<6x!p>, tensor<2xi32>) -> tensor<3x2x!p>
  %shifts = tensor.generate {
  ^bb0(%i: index):
    %shifted = polynomial.monic_monomial_mul %p, %i : (!p, index) -> !p
    tensor.yield %shifted : !p
  } : tensor<3x!p>
  return %square, %padded, %scalar, %reshaped, %shifts
    : tensor<2x2x!p>, tensor<?x!p>, tensor<!p>, tensor<3x2x!p>, tensor<3x!p>
}

// CHECK-LABEL: @matrix_times_vector
func.func @matrix_times_vector(%a: tensor<2x3x!p>, %s: tensor<3x!p>, %e: tensor<2x!p>) -> tensor<2x!p> {
  %b = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%a, %s : tensor<2x3x!p>, tensor<3x!p>) outs(%e : tensor<2x!p>) {
  ^bb0(%x: !p, %y: !p, %sum: !p):
    %j = linalg.index 1 : index
    %product = polynomial.mul %x, %y : !p
    %shifted = polynomial.monic_monomial_mul %product, %j : (!p, index) -> !p
    %next = polynomial.add %sum, %shifted : !p
    linalg.yield %next : !p
  } -> tensor<2x!p>
  return %b : tensor<2x!p>
}

// CHECK-LABEL: @carried
// CHECK: scf.for {{.*}} -> (tensor<4xi32>, tensor<4xi32>)
func.func @carried(%a: !p, %b: !p, %n: index, %flag: i1) -> (!p, !p, !p) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last:2 = scf.for %i = %c0 to %n step %c1 iter_args(%x = %a, %y = %b) -> (!p, !p) {
    %next = scf.if %flag -> !p {
      %sum = polynomial.add %x, %y : !p
      scf.yield %sum : !p
    } else {
      scf.yield %y : !p
    }
    scf.yield %next, %x : !p, !p
  }
  %power = affine.for %i = 0 to 3 iter_args(%x = %a) -> !p {
    %product = polynomial.mul %x, %b : !p
    affine.yield %product : !p
  }
  return %last#0, %last#1, %power : !p, !p, !p
}

// CHECK-NOT: polynomial
// CHECK-NOT: unrealized_conversion_cast
