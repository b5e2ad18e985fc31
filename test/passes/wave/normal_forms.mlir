// RUN: pyopt %s --split-input-file --water-wave-detect-normal-forms | FileCheck %s
// RUN: pyopt %s --split-input-file --water-wave-detect-normal-forms --lower-normalform-module | FileCheck %s --check-prefix=PLAIN

// CHECK: normalform.module [#wave.normal_form<full_func_boundary>, #wave.normal_form<full_op_types>, #wave.normal_form<resolved_allocations>] {
// CHECK-NEXT: normalform.module @inner [{{.*}}<index_exprs>, {{.*}}<memory_only_types>, {{.*}}] {
// PLAIN: module @outer_is_the_root {
// PLAIN-NEXT: module @inner {
// PLAIN-NEXT: }
// PLAIN-NEXT: func.func @in_registers
module @outer_is_the_root {
  module @inner {
  }
  func.func @in_registers(%number: f32) {
    %0 = wave.register %number : !wave.tensor<[@M] of f32, <register>>
    return
  }
}

// -----

// CHECK: normalform.module [#wave.normal_form<full_op_types>, #wave.normal_form<index_exprs>,
// CHECK-NEXT: @unknown_result
func.func private @unknown_result() -> !wave.tensor<any of f32, <global>>
