// RUN: pyopt %s --linalg-inline-scalar-operands --check-semantics | FileCheck %s

// CHECK-LABEL: @one_element_and_a_scalar
// CHECK: ]} outs(%arg2 : tensor<5xi32>)
// CHECK: %[[ELEMENT:.*]] = tensor.extract %arg0[%c1, %c2]
// CHECK-NEXT: arith.subi %[[ELEMENT]], %arg1
func.func @one_element_and_a_scalar(%x: tensor<2x3xi32>, %n: i32, %out: tensor<5xi32>) -> tensor<5xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (1, 2)>, affine_map<(i) -> ()>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]} ins(%x, %n : tensor<2x3xi32>, i32) outs(%out : tensor<5xi32>) {
  ^bb0(%a: i32, %b: i32, %old: i32):
    %0 = arith.subi %a, %b : i32
    linalg.yield %0 : i32
  } -> tensor<5xi32>
  return %r : tensor<5xi32>
}
