// O = softmax(Q * transpose(K)) * transpose(V), in powers of 2, a tile of keys at a time. The number of keys, L, is
// dynamic. Both products are transposed, so that the first one's result is a factor of the second as it lies.
//
//   pyopt examples/wave_attention.mlir --wave-compile

!q = !wave.tensor<[@M, @D] of f16, <global>>
!k = !wave.tensor<[@L, @D] of f16, <global>>
!v = !wave.tensor<[@N, @L] of f16, <global>>
!o = !wave.tensor<[@M, @N] of f32, <global>>
!factor = !wave.tensor<any of f16, <register>>
!row = !wave.tensor<[@M] of f32, <register>>
!by_key = !wave.tensor<[@L, @M] of f32, <register>>
!scores = !wave.tensor<[@M, @L] of f32, <register>>
!mix = !wave.tensor<[@N, @M] of f32, <register>>
!out = !wave.tensor<[@M, @N] of f32, <register>>

func.func @kernel(%q: !q, %k: !k, %v: !v, %o: !o) attributes {
    wave.hyperparameters = #wave.hyperparameters<@M = 40, @N = 24, @D = 32>,
    wave.constraints = [
      #wave.hardware_constraint<threads_per_wave = 64, waves_per_block = [2, 1, 1], mma_type = <f32_16x16x16_f16>>,
      #wave.workgroup_constraint<dim = <"M">, tile_size = <[] -> (32)>, workgroup_dim = <x>>,
      #wave.tiling_constraint<dim = <"L">, tile_size = <[] -> (32)>>]} {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant -1.0e30 : f32
  %no_peak = wave.register %lowest : !row
  %no_total = wave.register %zero : !row
  %no_mix = wave.register %zero : !mix
  %no_scores = wave.register %zero : !by_key
  %queries = wave.read %q : (!q) -> !factor
  %last:3 = wave.iterate @L iter_args(%no_peak, %no_total, %no_mix) {
  ^bb0(%old_peak: !row, %old_total: !row, %old_mix: !mix):
    %keys = wave.read %k : (!k) -> !factor
    %product = wave.mma %keys, %queries, %no_scores : (!factor, !factor, !by_key) -> !by_key
    %scores = wave.permute %product : !by_key to !scores
    %peak = wave.max_element %scores init(%old_peak) <warp> : (!scores, !row) -> !row
    %peaks = wave.broadcast %peak : (!row) -> !scores
    %below = wave.sub %scores, %peaks : (!scores, !scores) -> !scores
    %weights = wave.exp2 %below : (!scores) -> !scores

    // What the earlier trips gave was measured against a lower peak.
    %rise = wave.sub %old_peak, %peak : (!row, !row) -> !row
    %fade = wave.exp2 %rise : (!row) -> !row
    %fades = wave.broadcast %fade : (!row) -> !mix
    %faded_total = wave.mul %old_total, %fade : (!row, !row) -> !row
    %faded_mix = wave.mul %old_mix, %fades : (!mix, !mix) -> !mix

    %total = wave.sum %weights init(%faded_total) <warp> : (!scores, !row) -> !row
    %narrow = wave.cast %weights : !scores to !factor
    %values = wave.read %v : (!v) -> !factor
    %mix = wave.mma %values, %narrow, %faded_mix : (!factor, !factor, !mix) -> !mix
    wave.yield %peak, %total, %mix : !row, !row, !mix
  } : (!row, !row, !mix) -> (!row, !row, !mix)
  %totals = wave.broadcast %last#1 : (!row) -> !mix
  %mean = wave.div %last#2, %totals : (!mix, !mix) -> !mix
  %result = wave.permute %mean : !mix to !out
  wave.write %result, %o : !out, !o
  return
}
