// RUN: pyopt %s --linalg-fuse-elementwise-ops --check-semantics --mlir-print-local-scope | FileCheck %s

#id = affine_map<(i) -> (i)>
#unary = {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
#ternary = {indexing_maps = [#id, #id, #id, #id], iterator_types = ["parallel"]}

// CHECK-LABEL: @chain_with_fill_and_splat
// CHECK-NOT: linalg.fill
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<6xi32>)
// CHECK-NEXT: ^bb0(%[[X:.*]]: i32, %{{.*}}: i32):
// CHECK-NEXT: %[[SQUARE:.*]] = arith.muli %[[X]], %[[X]]
// CHECK-NEXT: %[[LESS:.*]] = arith.subi %[[SQUARE]], %arg1
// CHECK-NEXT: arith.xori %[[LESS]], %c9_i32
// CHECK-NOT: linalg.generic
func.func @chain_with_fill_and_splat(%x: tensor<6xi32>, %n: i32) -> tensor<6xi32> {
  %nines = arith.constant dense<9> : tensor<6xi32>
  %filled = linalg.fill ins(%n : i32) outs(%x : tensor<6xi32>) -> tensor<6xi32>
  %squares = linalg.generic #unary ins(%x : tensor<6xi32>) outs(%x : tensor<6xi32>) {
  ^bb0(%a: i32, %old: i32):
    %0 = arith.muli %a, %a : i32
    linalg.yield %0 : i32
  } -> tensor<6xi32>
  %r = linalg.generic #ternary ins(%squares, %filled, %nines : tensor<6xi32>, tensor<6xi32>, tensor<6xi32>)
      outs(%x : tensor<6xi32>) {
  ^bb0(%a: i32, %b: i32, %c: i32, %old: i32):
    %0 = arith.subi %a, %b : i32
    %1 = arith.xori %0, %c : i32
    linalg.yield %1 : i32
  } -> tensor<6xi32>
  return %r : tensor<6xi32>
}

// The consumer visits each element three times, and must find the init's old value each time.
// CHECK-LABEL: @broadcast_of_an_update
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1 : tensor<2xi32>, tensor<2xi32>) outs(%{{.*}} : tensor<3x2xi32>)
// CHECK-NOT: linalg.generic
func.func @broadcast_of_an_update(%x: tensor<2xi32>, %init: tensor<2xi32>, %out: tensor<3x2xi32>) -> tensor<3x2xi32> {
  %sums = linalg.generic #unary ins(%x : tensor<2xi32>) outs(%init : tensor<2xi32>) {
  ^bb0(%a: i32, %old: i32):
    %0 = arith.addi %a, %old : i32
    linalg.yield %0 : i32
  } -> tensor<2xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]} ins(%sums : tensor<2xi32>) outs(%out : tensor<3x2xi32>) {
  ^bb0(%a: i32, %old: i32):
    linalg.yield %a : i32
  } -> tensor<3x2xi32>
  return %r : tensor<3x2xi32>
}

// CHECK-LABEL: @diagonal_keeps_its_init
// CHECK: outs(%arg1 : tensor<2x2xi32>)
func.func @diagonal_keeps_its_init(%x: tensor<2xi32>, %out: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %r = linalg.generic {indexing_maps = [#id, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<2xi32>) outs(%out : tensor<2x2xi32>) {
  ^bb0(%a: i32, %old: i32):
    linalg.yield %a : i32
  } -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

// CHECK-LABEL: @load_stays_before_store
// CHECK: memref.load
// CHECK: memref.store
// CHECK: arith.muli
func.func @load_stays_before_store(%x: tensor<2xi32>, %cell: memref<i32>, %n: i32) -> tensor<2xi32> {
  %sums = linalg.generic #unary ins(%x : tensor<2xi32>) outs(%x : tensor<2xi32>) {
  ^bb0(%a: i32, %old: i32):
    %0 = memref.load %cell[] : memref<i32>
    %1 = arith.addi %a, %0 : i32
    linalg.yield %1 : i32
  } -> tensor<2xi32>
  memref.store %n, %cell[] : memref<i32>
  %r = linalg.generic #unary ins(%sums : tensor<2xi32>) outs(%x : tensor<2xi32>) {
  ^bb0(%a: i32, %old: i32):
    %0 = arith.muli %a, %a : i32
    linalg.yield %0 : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// CHECK-LABEL: @assertion_stays_behind
// CHECK: cf.assert
// CHECK-NEXT: linalg.yield{{$}}
// CHECK: linalg.generic
// CHECK-NOT: cf.assert
// CHECK: arith.divui
// CHECK-NEXT: arith.muli
func.func @assertion_stays_behind(%x: tensor<2xi32>, %n: i32) -> tensor<2xi32> {
  %zero = arith.constant 0 : i32
  %quotients = linalg.generic #unary ins(%x : tensor<2xi32>) outs(%x : tensor<2xi32>) {
  ^bb0(%a: i32, %old: i32):
    %fine = arith.cmpi ne, %a, %zero : i32
    cf.assert %fine, "zero"
    %0 = arith.divui %n, %a : i32
    linalg.yield %0 : i32
  } -> tensor<2xi32>
  %r = linalg.generic #unary ins(%quotients : tensor<2xi32>) outs(%x : tensor<2xi32>) {
  ^bb0(%a: i32, %old: i32):
    %0 = arith.muli %a, %a : i32
    linalg.yield %0 : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// CHECK-LABEL: @reshape_splits_the_loop
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<2x3xindex>)
// CHECK: affine.apply {{.*}} * 3
// CHECK: tensor.collapse_shape
func.func @reshape_splits_the_loop(%x: tensor<2x3xindex>, %out: tensor<6xindex>) -> tensor<6xindex> {
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<2x3xindex> into tensor<6xindex>
  %r = linalg.generic #unary ins(%flat : tensor<6xindex>) outs(%out : tensor<6xindex>) {
  ^bb0(%a: index, %old: index):
    %i = linalg.index 0 : index
    %0 = arith.xori %a, %i : index
    linalg.yield %0 : index
  } -> tensor<6xindex>
  return %r : tensor<6xindex>
}

// CHECK-LABEL: @transposed_constant
// CHECK-NEXT: arith.constant dense<{{\[\[}}1, 4], [2, 5], [3, 6]]>
// CHECK-NEXT: return
func.func @transposed_constant(%out: tensor<3x2xi16>) -> tensor<3x2xi16> {
  %x = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi16>
  %r = linalg.transpose ins(%x : tensor<2x3xi16>) outs(%out : tensor<3x2xi16>) permutation = [1, 0]
  return %r : tensor<3x2xi16>
}
