// Copies a 100x70 matrix in tiles of 32x64. Neither size is a multiple of its tile, so `bounds` masks off
// what the last tiles have beyond the edges. Each lane takes 16 adjacent elements of one row.
//
//   pyopt examples/wave_masked_copy.mlir --water-middle-end-lowering

#row = #wave.index_mapping<[#wave.index_symbol<WG0>, #wave.index_symbol<T0>] -> (WG0 * 32 + T0 floordiv 4, 1, 1)>
#column = #wave.index_mapping<[#wave.index_symbol<WG1>, #wave.index_symbol<T0>] -> (WG1 * 64 + (T0 mod 4) * 16, 16, 1)>
#index = #wave.symbol_mapping<@M = #row, @N = #column>
#edges = #wave.symbol_mapping<@M = #wave.expr_list<[#wave.symbol<"M">] -> (M)>,
                              @N = #wave.expr_list<[#wave.symbol<"N">] -> (N)>>
!matrix = !wave.tensor<[@M, @N] of f32, <global>>
!piece = !wave.tensor<[@M, @N] of f32, <register>>

func.func @kernel(%in: !matrix, %out: !matrix) attributes {
    wave.hyperparameters = #wave.hyperparameters<@M = 100, @N = 70>,
    wave.constraints = [
      #wave.hardware_constraint<threads_per_wave = 32, waves_per_block = [4, 1, 1]>,
      #wave.workgroup_constraint<dim = <"M">, tile_size = <[] -> (32)>, workgroup_dim = <x>>,
      #wave.workgroup_constraint<dim = <"N">, tile_size = <[] -> (64)>, workgroup_dim = <y>>]} {
  %piece = wave.read %in index [#index] {bounds = #edges} : (!matrix) -> !piece
  wave.write %piece, %out index [#index] {bounds = #edges} : !piece, !matrix
  return
}
