// Transposes a 64x96 matrix in tiles of 32x32. Going through shared memory lets both the read and the write of
// global memory run along rows. Each wave reads what the others wrote, so the barrier is needed.
//
//   pyopt examples/wave_transpose.mlir --water-middle-end-lowering

// Within a tile, a thread takes 8 adjacent elements of one line.
#line = #wave.index_mapping<[#wave.index_symbol<T0>] -> (T0 floordiv 4, 1, 1)>
#along = #wave.index_mapping<[#wave.index_symbol<T0>] -> ((T0 mod 4) * 8, 8, 1)>
#line_m = #wave.index_mapping<[#wave.index_symbol<WG0>, #wave.index_symbol<T0>] -> (WG0 * 32 + T0 floordiv 4, 1, 1)>
#along_n = #wave.index_mapping<[#wave.index_symbol<WG1>, #wave.index_symbol<T0>] -> (WG1 * 32 + (T0 mod 4) * 8, 8, 1)>
#line_n = #wave.index_mapping<[#wave.index_symbol<WG1>, #wave.index_symbol<T0>] -> (WG1 * 32 + T0 floordiv 4, 1, 1)>
#along_m = #wave.index_mapping<[#wave.index_symbol<WG0>, #wave.index_symbol<T0>] -> (WG0 * 32 + (T0 mod 4) * 8, 8, 1)>
!in = !wave.tensor<[@M, @N] of f32, <global>>
!out = !wave.tensor<[@N, @M] of f32, <global>>
!tile = !wave.tensor<[@M, @N] of f32, <shared>>
!row = !wave.tensor<[@M, @N] of f32, <register>>
!column = !wave.tensor<[@N, @M] of f32, <register>>

func.func @kernel(%in: !in, %out: !out) attributes {
    wave.hyperparameters = #wave.hyperparameters<@M = 64, @N = 96>,
    wave.constraints = [
      #wave.hardware_constraint<threads_per_wave = 32, waves_per_block = [4, 1, 1]>,
      #wave.workgroup_constraint<dim = <"M">, tile_size = <[] -> (32)>, workgroup_dim = <x>>,
      #wave.workgroup_constraint<dim = <"N">, tile_size = <[] -> (32)>, workgroup_dim = <y>>]} {
  %tile = wave.allocate {distributed_shape = #wave.expr_list<[] -> (32, 32)>, padding = 1} : !tile
  %row = wave.read %in index [#wave.symbol_mapping<@M = #line_m, @N = #along_n>] : (!in) -> !row
  wave.write %row, %tile index [#wave.symbol_mapping<@M = #line, @N = #along>] : !row, !tile
  amdgpu.lds_barrier
  %column = wave.read %tile index [#wave.symbol_mapping<@N = #line, @M = #along>]
    {mapping = #wave.expr_list<[](d0, d1) -> (d1, d0)>} : (!tile) -> !column
  wave.write %column, %out index [#wave.symbol_mapping<@N = #line_n, @M = #along_m>] : !column, !out
  return
}
