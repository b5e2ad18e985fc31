// RUN: pyopt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{contains the duplicate normal form}}
normalform.module [#wave.normal_form<index_exprs>, #wave.normal_form<index_exprs>] {
}

// -----

// expected-error @+1 {{array of normal form attribute}}
normalform.module [1] {
}

// -----

normalform.module [#wave.normal_form<full_func_boundary>] {
  // expected-error @+1 {{the shape of '!wave.tensor<any of f32>' is not known}}
  func.func private @results_count_too() -> !wave.tensor<any of f32>
}

// -----

normalform.module [#wave.normal_form<index_exprs>] {
  func.func @even_on_vectors(%m: memref<4xf32>) {
    // expected-error @+1 {{'wave.read' has no index}}
    %0 = wave.read %m : (memref<4xf32>) -> vector<4xf32>
    return
  }
}
