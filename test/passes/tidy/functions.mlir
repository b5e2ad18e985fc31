// RUN: pyopt %s --duplicate-function-elimination --control-flow-sink --resolve-shaped-type-result-dims \
// RUN:   --linalg-specialize-generic-ops --check-semantics | FileCheck %s

// CHECK: func.func private @less
// CHECK-NOT: func.func private @again
// CHECK: func.func private @swapped
func.func private @less(%a: i32, %b: i32) -> i32 {
  %r = arith.subi %a, %b : i32
  return %r : i32
}
func.func private @again(%x: i32, %y: i32) -> i32 {
  %r = arith.subi %x, %y : i32
  return %r : i32
}
func.func private @swapped(%a: i32, %b: i32) -> i32 {
  %r = arith.subi %b, %a : i32
  return %r : i32
}

// CHECK-LABEL: @sinks
// CHECK-NEXT: memref.load
// CHECK-NEXT: memref.store
// CHECK-NEXT: scf.if
// CHECK-NEXT: arith.muli
// CHECK-NEXT: arith.addi
// CHECK-NEXT: call @less
func.func @sinks(%c: i1, %x: i32, %m: memref<i32>) -> i32 {
  %old = memref.load %m[] : memref<i32>
  %square = arith.muli %old, %old : i32
  %sum = arith.addi %square, %x : i32
  memref.store %x, %m[] : memref<i32>
  %r = scf.if %c -> i32 {
    %y = func.call @again(%sum, %x) : (i32, i32) -> i32
    scf.yield %y : i32
  } else {
    %y = func.call @swapped(%old, %x) : (i32, i32) -> i32
    scf.yield %y : i32
  }
  return %r : i32
}

// CHECK-LABEL: @sizes
// CHECK-NOT: tensor.concat
// CHECK-NOT: memref.collapse_shape
func.func @sizes(%t: tensor<?xf32>, %m: memref<?x3xf32>) -> (index, index) {
  %c0 = arith.constant 0 : index
  %twice = tensor.concat dim(0) %t, %t : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %flat = memref.collapse_shape %m [[0, 1]] : memref<?x3xf32> into memref<?xf32>
  %a = tensor.dim %twice, %c0 : tensor<?xf32>
  %b = memref.dim %flat, %c0 : memref<?xf32>
  return %a, %b : index, index
}

// CHECK-LABEL: @unfolds
// CHECK: linalg.transpose
// CHECK: linalg.broadcast
// CHECK: linalg.sub
#all = affine_map<(i, j, k, l) -> (i, j, k, l)>
func.func @unfolds(%a: tensor<5x2x3xi32>, %b: tensor<2x3x4x5xi32>) -> tensor<2x3x4x5xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k, l) -> (l, i, j)>, #all, #all],
                       iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%a, %b : tensor<5x2x3xi32>, tensor<2x3x4x5xi32>) outs(%b : tensor<2x3x4x5xi32>) {
  ^bb0(%x: i32, %y: i32, %old: i32):
    %d = arith.subi %x, %y : i32
    linalg.yield %d : i32
  } -> tensor<2x3x4x5xi32>
  return %r : tensor<2x3x4x5xi32>
}
