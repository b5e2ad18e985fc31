// RUN: pyopt %S/../../../examples/wave_matmul.mlir --water-wave-detect-normal-forms --water-wave-infer-types \
// RUN:   --water-wave-propagate-defaults-from-constraints --water-wave-infer-index-exprs --mlir-print-local-scope | FileCheck %s
// RUN: pyopt %s --split-input-file --water-wave-detect-normal-forms --water-wave-infer-index-exprs --verify-diagnostics

// CHECK: #wave.normal_form<index_exprs>
// CHECK: func.func @kernel({{.*}}) attributes {pyopt.inferred,
// CHECK: wave.iterate @K iter_args(%0) attributes {index =
// CHECK: wave.read %arg0
// CHECK-SAME: -> (T0 mod 32 + WG0 * TILE + (T0 floordiv 64) * (TILE floordiv 2), 1, 1)>
// CHECK-SAME: -> (((T0 mod 64) floordiv 32) * 4 + _Iter_K * TILE_K, 4, 1)>
// CHECK-SAME: vector_shape [#wave.symbol_mapping<@M = 32 : i64, @K = 8 : i64>]
// CHECK: wave.write
// CHECK-SAME: GPR_NUM mod 4 + WG0 * TILE + (T0 floordiv 64) * (TILE floordiv 2), 16, 32)>
// CHECK-SAME: -> (T0 mod 32 + WG1 * TILE + T1 * (TILE floordiv 2), 1, 1)>

!tensor = !wave.tensor<[@M] of f32>
func.func @two_writes_that_differ(%x: !tensor, %m: !tensor) attributes {
    wave.hyperparameters = #wave.hyperparameters<@M = 256>,
    wave.constraints = [
      #wave.hardware_constraint<threads_per_wave = 64, waves_per_block = [1, 1, 1], vector_shapes = <@M = 1>>,
      #wave.workgroup_constraint<dim = <"M">, tile_size = <[] -> (256)>, workgroup_dim = <x>>]} {
  // expected-note @-5 {{it has}}
  wave.write %x, %m {elements_per_thread = 2} : !tensor, !tensor
  // expected-error @+2 {{cannot reconcile the indexes}}
  // expected-note @+1 {{and is given}}
  wave.write %x, %m {elements_per_thread = 4} : !tensor, !tensor
  return
}

// -----

!tensor = !wave.tensor<[@M] of f32>
func.func @no_vector_shapes(%x: !tensor, %m: !tensor) attributes {
    wave.constraints = [#wave.hardware_constraint<threads_per_wave = 64, waves_per_block = [1, 1, 1]>]} {
  // expected-error @+2 {{gets no index}}
  // expected-note @+1 {{only if the hardware constraint has vector_shapes}}
  wave.write %x, %m : !tensor, !tensor
  return
}
