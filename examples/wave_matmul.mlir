// C = A * transpose(B), with no `index` attributes and no shapes for the values: they are inferred from the
// constraints. A workgroup of four waves takes a 64x64 tile of C, and each wave one 32x32 instruction of it.
//
//   pyopt examples/wave_matmul.mlir --wave-compile

!a = !wave.tensor<[@M, @K] of f16, <global>>
!b = !wave.tensor<[@N, @K] of f16, <global>>
!c = !wave.tensor<[@M, @N] of f32, <global>>
!factor = !wave.tensor<any of f16, <register>>
!sum = !wave.tensor<any of f32, <register>>

func.func @kernel(%a: !a, %b: !b, %c: !c) attributes {
    wave.hyperparameters = #wave.hyperparameters<@M = 128, @N = 192, @K = 64, @TILE = 64, @TILE_K = 8>,
    wave.constraints = [
      #wave.hardware_constraint<threads_per_wave = 64, mma_type = <f32_32x32x8_f16>>,
      #wave.workgroup_constraint<dim = <"M">, tile_size = <[#wave.symbol<"TILE">] -> (TILE)>, workgroup_dim = <x>>,
      #wave.workgroup_constraint<dim = <"N">, tile_size = <[#wave.symbol<"TILE">] -> (TILE)>, workgroup_dim = <y>>,
      #wave.wave_constraint<dim = <"M">, tile_size = <[#wave.symbol<"TILE">] -> (TILE floordiv 2)>>,
      #wave.wave_constraint<dim = <"N">, tile_size = <[#wave.symbol<"TILE">] -> (TILE floordiv 2)>>,
      #wave.tiling_constraint<dim = <"K">, tile_size = <[#wave.symbol<"TILE_K">] -> (TILE_K)>>]} {
  %zero = arith.constant 0.0 : f32
  %zeros = wave.register %zero : !wave.tensor<[@M, @N] of f32, <register>>
  %product = wave.iterate @K iter_args(%zeros) {
  ^bb0(%sum: !sum):
    %lhs = wave.read %a : (!a) -> !factor
    %rhs = wave.read %b : (!b) -> !factor
    %next = wave.mma %lhs, %rhs, %sum : (!factor, !factor, !sum) -> !sum
    wave.yield %next : !sum
  } : (!wave.tensor<[@M, @N] of f32, <register>>) -> !sum
  wave.write %product, %c : !sum, !c
  return
}
