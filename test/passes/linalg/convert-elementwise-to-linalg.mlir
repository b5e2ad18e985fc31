// RUN: pyopt %s --convert-elementwise-to-linalg --check-semantics | FileCheck %s

// CHECK-DAG: #[[$ALL:.*]] = affine_map<(d0, d1) -> (d0, d1)>
// CHECK-DAG: #[[$NONE:.*]] = affine_map<(d0, d1) -> ()>

// An operand of the result's type is the output; a scalar operand is broadcast.
// CHECK-LABEL: func.func @scalar_operand
// CHECK-NEXT: linalg.generic {indexing_maps = [#[[$NONE]], #[[$ALL]], #[[$ALL]], #[[$ALL]]]
// CHECK-SAME: outs(%arg1 : tensor<2x3xf32>)
// CHECK: arith.select %in, %in_0, %in_1 : f32
func.func @scalar_operand(%c: i1, %x: tensor<2x3xf32>, %y: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = arith.select %c, %x, %y : tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// The two may differ in size.
// CHECK-LABEL: func.func @choice_of_whole_tensors
// CHECK-NEXT: arith.select %arg0, %arg1, %arg2 : tensor<?xf32>
func.func @choice_of_whole_tensors(%c: i1, %x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = arith.select %c, %x, %y : tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func.func @two_results
// CHECK: %[[SIZE:.*]] = tensor.dim %arg0, %c1
// CHECK: %[[FLAGS:.*]] = tensor.empty(%[[SIZE]]) : tensor<2x?xi1>
// CHECK: outs(%arg0, %[[FLAGS]] :
// CHECK: linalg.yield %sum, %overflow : i8, i1
func.func @two_results(%x: tensor<2x?xi8>, %y: tensor<2x?xi8>) -> (tensor<2x?xi8>, tensor<2x?xi1>) {
  %0:2 = arith.addui_extended %x, %y : tensor<2x?xi8>, tensor<2x?xi1>
  return %0#0, %0#1 : tensor<2x?xi8>, tensor<2x?xi1>
}

// CHECK-LABEL: func.func @rank_zero
// CHECK: iterator_types = []
// CHECK: math.absf %in fastmath<nsz> {note} : f32
func.func @rank_zero(%x: tensor<f32>) -> tensor<f32> {
  %0 = math.absf %x fastmath<nsz> {note} : tensor<f32>
  return %0 : tensor<f32>
}

!ring = !mod_arith.int<17 : i32>
// CHECK-LABEL: func.func @own_element_type
// CHECK: linalg.generic
// CHECK: mod_arith.mul %in, %in_0
func.func @own_element_type(%x: tensor<3x!ring>, %y: tensor<3x!ring>) -> tensor<3x!ring> {
  %0 = mod_arith.mul %x, %y : tensor<3x!ring>
  return %0 : tensor<3x!ring>
}

// CHECK-LABEL: func.func @left_alone
// CHECK-NOT: linalg
// CHECK: arith.constant dense<4>
// CHECK-NOT: linalg
func.func @left_alone(%x: tensor<*xf32>, %v: vector<2xf32>) -> (tensor<*xf32>, vector<2xf32>, tensor<2xi8>) {
  %0 = arith.negf %x : tensor<*xf32>
  %1 = arith.negf %v : vector<2xf32>
  %two = arith.constant dense<2> : tensor<2xi8>
  %2 = arith.addi %two, %two : tensor<2xi8>
  return %0, %1, %2 : tensor<*xf32>, vector<2xf32>, tensor<2xi8>
}
