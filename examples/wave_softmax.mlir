// The softmax of each row of an 8x256 matrix. A workgroup of two waves takes one row, 4 elements to a thread.
//
//   pyopt examples/wave_softmax.mlir --water-middle-end-lowering

#row = #wave.index_mapping<[#wave.index_symbol<WG1>] -> (WG1, 1, 1)>
#column = #wave.index_mapping<[#wave.index_symbol<T0>] -> (T0 * 4, 4, 1)>
#index = #wave.symbol_mapping<@M = #row, @N = #column>
!matrix = !wave.tensor<[@M, @N] of f32, <global>>
!each = !wave.tensor<[@M, @N] of f32, <register>>
!per_row = !wave.tensor<[@M] of f32, <register>>

func.func @kernel(%in: !matrix, %out: !matrix) attributes {
    wave.hyperparameters = #wave.hyperparameters<@M = 8, @N = 256>,
    wave.constraints = [
      #wave.hardware_constraint<threads_per_wave = 32, waves_per_block = [2, 1, 1]>,
      #wave.workgroup_constraint<dim = <"N">, tile_size = <[#wave.symbol<"N">] -> (N)>, workgroup_dim = <x>>,
      #wave.workgroup_constraint<dim = <"M">, tile_size = <[] -> (1)>, workgroup_dim = <y>>]} {
  %minus_infinity = arith.constant 0xFF800000 : f32
  %zero = arith.constant 0.0 : f32
  %log2_e = arith.constant 1.44269504 : f32
  %lowest = wave.register %minus_infinity : !per_row
  %nothing = wave.register %zero : !per_row
  %to_base_2 = wave.register %log2_e : !each

  %x = wave.read %in index [#index] : (!matrix) -> !each
  %max = wave.max_element %x init(%lowest) <block> : (!each, !per_row) -> !per_row
  %maxes = wave.broadcast %max : (!per_row) -> !each
  %shifted = wave.sub %x, %maxes : (!each, !each) -> !each
  %power = wave.mul %shifted, %to_base_2 : (!each, !each) -> !each
  %exp = wave.exp2 %power : (!each) -> !each
  %sum = wave.sum %exp init(%nothing) <block> : (!each, !per_row) -> !per_row
  %sums = wave.broadcast %sum : (!per_row) -> !each
  %y = wave.div %exp, %sums : (!each, !each) -> !each
  wave.write %y, %out index [#index] : !each, !matrix
  return
}
