// The spellings of January 2026 become today's IR as they are read, with their entries in the order written.
// RUN: pyopt %s --mlir-print-local-scope | FileCheck %s
// RUN: pyopt %s --water-middle-end-lowering | FileCheck %s --check-prefix=LOWERED

// CHECK: normalform.module [#wave.normal_form<full_func_boundary>, #wave.normal_form<full_op_types>, #wave.normal_form<index_exprs>] {
// CHECK: vector_shapes = <@M = 1 : i64, @K = 4 : i64>>]
// CHECK-SAME: #wave.hyperparameters<@M = 60 : i64, @K = 4 : i64>
// CHECK: wave.read %arg0 index [#wave.symbol_mapping<@M = #wave.index_mapping<[#wave.index_symbol<T0>] -> (T0, 1, 1)>, @K = #wave.index_mapping<[] -> (0, 4, 1)>>]
// CHECK-SAME: bounds = #wave.symbol_mapping<@M = #wave.expr_list<[#wave.symbol<"M">] -> (M)>>
// CHECK: wave.exp2 %0 {index = [#wave.symbol_mapping<@K =

// LOWERED-DAG: %[[ZERO:.*]] = arith.constant 0 : index
// LOWERED: %[[T:.*]] = gpu.thread_id x
// LOWERED: vector.maskedload %arg0[%[[T]], %[[ZERO]]]
// LOWERED: vector.store %{{.*}}, %arg0[%[[T]], %[[ZERO]]]
!memory = !wave.tensor<[@M, @K] of f32, <global>>
!value = !wave.tensor<[@M, @K] of f32, <register>>
module attributes {wave.normal_form = #wave.normal_form<full_types,index_exprs>} {
  func.func @kernel(%m: !memory) attributes {
      wave.hyperparameters = #wave.hyperparameters<{M = 60, K = 4}>,
      wave.constraints = [#wave.hardware_constraint<threads_per_wave = 64, vector_shapes = {M = 1, K = 4}>]} {
    %0 = wave.read %m index [{M : [#wave.index_symbol<T0>] -> (T0, 1, 1), K : [] -> (0, 4, 1)}]
      {bounds = #wave.read_write_bounds<{M = #wave.expr_list<[#wave.symbol<"M">] -> (M)>}>} : (!memory) -> !value
    %1 = wave.exp2 %0 {index = [{M = #wave.index_mapping<[#wave.index_symbol<T0>] -> (T0, 1, 1)>,
                                 K = #wave.index_mapping<[] -> (0, 4, 1)>}]} : (!value) -> !value
    wave.write %1, %m index [{K : [] -> (0, 4, 1), M : [#wave.index_symbol<T0>] -> (T0, 1, 1)}] : !value, !memory
    return
  }
}
