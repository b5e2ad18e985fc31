// RUN: pyopt %s --split-input-file --lower-wave-to-mlir --verify-diagnostics

// expected-error @+1 {{needs the normal form memory_only_types; --water-wave-propagate-elements-per-thread provides it}}
normalform.module [#wave.normal_form<full_func_boundary>, #wave.normal_form<full_op_types>] {
  func.func @in_registers(%number: f32) {
    // expected-note @+1 {{is neither <global> nor <shared>}}
    %0 = wave.register %number : !wave.tensor<[@M] of f32, <register>>
    return
  }
}

// -----

func.func @in_a_plain_module(%number: f32) {
  // expected-error @+1 {{must be in a normalform.module for this pass; --water-wave-detect-normal-forms makes one}}
  %0 = wave.register %number : vector<4xf32>
  return
}
