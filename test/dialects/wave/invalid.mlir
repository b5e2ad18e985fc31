// RUN: pyopt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{the symbol name 'T0' is reserved}}
module attributes {test.a = #wave.symbol<"T0">} {
}

// -----

// expected-error @+1 {{duplicate key @M}}
module attributes {test.a = #wave.symbol_mapping<@M = 1, @M = 2>} {
}

// -----

// expected-error @+1 {{the dimension name 'M' is already used}}
module attributes {test.a = #wave.expr_list<[#wave.symbol<"M">](M) -> (M)>} {
}

// -----

// expected-error @+1 {{an index cannot use operand symbols}}
module attributes {test.a = #wave.index_mapping<[#wave.operand<0>] -> (0, 1, 1)>} {
}

// -----

// expected-error @+1 {{[@M, @M] repeats a dimension}}
module attributes {test.a = !wave.tensor<[@M, @M] of f32>} {
}

// -----

// expected-error @+1 {{did you mean 'wave.constraints'?}}
module attributes {wave.constraint = []} {
}

// -----

// expected-error @+1 {{the hyperparameter H is inexact: 3 does not divide 8}}
module attributes {wave.hyperparameters = #wave.hyperparameters<@K = 8, @H = #wave.expr_list<[#wave.symbol<"K">] -> (K ceildiv 3)>>} {
}

// -----

// expected-error @+1 {{the hyperparameter K depends on itself}}
module attributes {wave.hyperparameters = #wave.hyperparameters<@K = #wave.expr_list<[#wave.symbol<"K">] -> (K ceildiv 2)>>} {
}

// -----

// expected-warning @+1 {{unused hyperparameters: M, N}}
module attributes {wave.hyperparameters = #wave.hyperparameters<@M = 1, @N = 1>} {
}

// -----

// expected-note @+1 {{the hyperparameters are: M}}
module attributes {wave.hyperparameters = #wave.hyperparameters<@M = 1>} {
  // expected-error @+1 {{uses the symbol N, which is not a hyperparameter}}
  func.func private @f(!wave.tensor<[@M, @N] of f32>)
}

// -----

// expected-error @+1 {{the workgroup tile of M is 16, but its size is 8}}
module attributes {wave.hyperparameters = #wave.hyperparameters<@M = 8>, wave.constraints = [#wave.workgroup_constraint<dim = <"M">, tile_size = <[] -> (16)>, workgroup_dim = <x>>]} {
}

// -----

// expected-error @+1 {{axis x needs exactly one primary}}
module attributes {wave.hyperparameters = #wave.hyperparameters<@M = 8>, wave.constraints = [#wave.workgroup_constraint<dim = <"M">, tile_size = <[] -> (4)>, workgroup_dim = <x>, primary = false>]} {
}

// -----

// expected-error @+1 {{the wave tile 3 of M does not divide}}
module attributes {wave.hyperparameters = #wave.hyperparameters<@M = 8>, wave.constraints = [#wave.workgroup_constraint<dim = <"M">, tile_size = <[] -> (4)>, workgroup_dim = <x>>, #wave.wave_constraint<dim = <"M">, tile_size = <[] -> (3)>>]} {
}

// -----

// expected-error @+1 {{make 2 waves, but waves_per_block says 1}}
module attributes {wave.hyperparameters = #wave.hyperparameters<@M = 8>, wave.constraints = [#wave.workgroup_constraint<dim = <"M">, tile_size = <[] -> (4)>, workgroup_dim = <x>>, #wave.wave_constraint<dim = <"M">, tile_size = <[] -> (2)>>, #wave.hardware_constraint<threads_per_wave = 64, waves_per_block = [1, 1, 1]>]} {
}

// -----

func.func @shapes(%a: !wave.tensor<[@M, @N] of f32>, %b: !wave.tensor<[@N, @M] of f32>) {
  // expected-error @+1 {{expects one shape}}
  %0 = wave.add %a, %b : (!wave.tensor<[@M, @N] of f32>, !wave.tensor<[@N, @M] of f32>) -> !wave.tensor<[@M, @N] of f32>
  return
}

// -----

func.func @in_memory(%a: !wave.tensor<[@M] of f32, <global>>) {
  // expected-error @+1 {{must be a Wave tensor in registers}}
  %0 = wave.exp2 %a : (!wave.tensor<[@M] of f32, <global>>) -> !wave.tensor<[@M] of f32>
  return
}

// -----

func.func @slots(%a: !wave.tensor<[@M] of f32>) {
  // expected-error @+1 {{expects 1 mappings in 'index', but has 0}}
  %0 = wave.add %a, %a index [] : (!wave.tensor<[@M] of f32>, !wave.tensor<[@M] of f32>) -> !wave.tensor<[@M] of f32>
  return
}

// -----

func.func @counter(%a: f32) {
  // expected-error @+1 {{uses _Iter_M outside a wave.iterate over M}}
  %0 = wave.register %a index [#wave.symbol_mapping<@M = #wave.index_mapping<[#wave.iter<"M">] -> (_Iter_M, 1, 1)>>] : !wave.tensor<[@M] of f32>
  return
}

// -----

func.func @two_steps(%a: f32) {
  // expected-error @+1 {{may have a step above 1 along one dimension}}
  %0 = wave.register %a index [#wave.symbol_mapping<@M = #wave.index_mapping<[] -> (0, 2, 1)>, @N = #wave.index_mapping<[] -> (0, 2, 1)>>] : !wave.tensor<[@M, @N] of f32>
  return
}

// -----

func.func @lengths(%a: !wave.tensor<[@M] of f32>) {
  // expected-error @+1 {{elements_per_thread is 2, the vector's length is 4}}
  %0 = wave.read %a {elements_per_thread = 2} : (!wave.tensor<[@M] of f32>) -> vector<4xf32>
  return
}

// -----

func.func @mapped(%a: !wave.tensor<[@M, @N] of f32>) {
  // expected-error @+1 {{expects a value of the shape [@N, @M]}}
  %0 = wave.read %a {mapping = #wave.expr_list<[](a, b) -> (b, a)>} : (!wave.tensor<[@M, @N] of f32>) -> !wave.tensor<[@M, @N] of f32>
  return
}

// -----

func.func @not_a_permutation(%a: !wave.tensor<[@M, @N] of f32>) {
  // expected-error @+1 {{a permutation of dimensions}}
  %0 = wave.read %a {mapping = #wave.expr_list<[](a, b) -> (a, a)>} : (!wave.tensor<[@M, @N] of f32>) -> !wave.tensor<[@M, @N] of f32>
  return
}

// -----

func.func @along(%a: !wave.tensor<[@M, @N] of f32>, %b: !wave.tensor<[@M] of f32>) {
  // expected-error @+1 {{so it cannot have 'along'}}
  %0 = wave.sum %a init(%b) along @N <warp> : (!wave.tensor<[@M, @N] of f32>, !wave.tensor<[@M] of f32>) -> !wave.tensor<[@M] of f32>
  return
}

// -----

func.func @product(%a: !wave.tensor<[@M, @K] of f16>, %c: !wave.tensor<[@M, @N] of f32>) {
  // expected-error @+1 {{expects @M where the shape [@M, @N] has @N}}
  %0 = wave.mma %a, %a, %c : (!wave.tensor<[@M, @K] of f16>, !wave.tensor<[@M, @K] of f16>, !wave.tensor<[@M, @N] of f32>) -> !wave.tensor<[@M, @N] of f32>
  return
}

// -----

func.func @reordered(%a: !wave.tensor<[@M, @N] of f32>) {
  // expected-error @+1 {{in that order}}
  %0 = wave.broadcast %a : (!wave.tensor<[@M, @N] of f32>) -> !wave.tensor<[@N, @K, @M] of f32>
  return
}

// -----

func.func @bits(%a: vector<2xf32>) {
  // expected-error @+1 {{turns 64 bits into 32}}
  %0 = wave.bitcast %a : vector<2xf32> to vector<4xi8>
  return
}

// -----

func.func @two_expressions() {
  // expected-error @+1 {{needs a combinator for its 2 expressions}}
  %0 = wave.apply_expr() <[] -> (1, 2)> : () -> vector<1xi32>
  return
}

// -----

func.func @offset() {
  // expected-error @+1 {{needs both a parent and an offset}}
  %0 = wave.allocate {distributed_shape = #wave.expr_list<[] -> (4)>, offset = 0} : !wave.tensor<[@M] of f32, <shared>>
  return
}

// -----

func.func @carried(%a: !wave.tensor<[@M] of f32>) {
  // expected-error @+1 {{has 1 iter_args and 1 results, and yields 0 values}}
  %0 = wave.iterate @K iter_args(%a) {
  ^bb0(%b: !wave.tensor<[@M] of f32>):
    wave.yield
  } : (!wave.tensor<[@M] of f32>) -> !wave.tensor<[@M] of f32>
  return
}
