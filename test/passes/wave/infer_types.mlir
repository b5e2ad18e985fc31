// RUN: pyopt %s --split-input-file --water-wave-detect-normal-forms --water-wave-infer-types --verify-diagnostics | FileCheck %s

!any = !wave.tensor<any of f32>
// CHECK: normalform.module [#wave.normal_form<full_func_boundary>, #wave.normal_form<full_op_types>]
// CHECK: wave.read {{.*}} -> !wave.tensor<[@K, @M, @N] of f32>
// CHECK: wave.exp2 {{.*}} : (!wave.tensor<[@K, @M] of f32>) -> !wave.tensor<[@K, @M] of f32>
// CHECK: wave.sum %{{[0-9]+}} init(%{{[0-9]+}}) <warp> : {{.*}} -> !wave.tensor<[@K, @M] of f32>
// CHECK: ^bb0(%{{.*}}: !wave.tensor<[@K, @M] of f32>):
// CHECK: wave.write {{.*}} : !wave.tensor<[@K, @M] of f32>, !wave.tensor<[@K, @M] of f32, <shared>>
func.func @both_ways(%in: !wave.tensor<[@N, @K, @M] of f32>, %init: !wave.tensor<[@K, @M] of f32>) {
  %tile = wave.allocate {distributed_shape = #wave.expr_list<[] -> (4, 4)>} : !wave.tensor<any of f32, <shared>>
  %0 = wave.read %in {mapping = #wave.expr_list<[](a, b, c) -> (b, c, a)>} : (!wave.tensor<[@N, @K, @M] of f32>) -> !any
  %1 = wave.exp2 %init : (!wave.tensor<[@K, @M] of f32>) -> !any
  %2 = wave.sum %0 init(%1) along @N <warp> : (!any, !any) -> !any
  %3 = wave.iterate @N iter_args(%2) {
  ^bb0(%carried: !any):
    wave.yield %carried : !any
  } : (!any) -> !any
  wave.write %3, %tile : !any, !wave.tensor<any of f32, <shared>>
  return
}

// -----

func.func @clash(%a: !wave.tensor<[@A] of f32>, %b: !wave.tensor<[@B] of f32>) {
  // expected-error @+1 {{needs the shape [@B] for a value that has [@A], going backward}}
  %0 = wave.exp2 %a : (!wave.tensor<[@A] of f32>) -> !wave.tensor<any of f32>
  wave.write %0, %b : !wave.tensor<any of f32>, !wave.tensor<[@B] of f32>
  return
}

// -----

func.func @nothing_to_go_by() {
  // expected-error @+1 {{cannot infer the shape of result #0 of 'wave.apply_expr'}}
  %0 = wave.apply_expr() <[] -> (1)> : () -> !wave.tensor<any of i32>
  return
}
