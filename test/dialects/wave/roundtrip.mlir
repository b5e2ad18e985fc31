// RUN: pyopt %s --mlir-print-local-scope | pyopt --mlir-print-local-scope | FileCheck %s

#lane = #wave.index_mapping<[#wave.symbol<"TILE">, #wave.index_symbol<T1>, #wave.index_symbol<WG0>] -> (TILE * WG0, 1, <NULL>)>
#tile = #wave.expr_list<[#wave.symbol<"TILE">] -> (TILE)>
!mn = !wave.tensor<[@M, @N] of f32, <register>>
!m = !wave.tensor<[@M] of f32>
!ints = !wave.tensor<[@M] of i32>
!in = !wave.tensor<[@M, @N] of f32, <global>>
!bytes = !wave.tensor<[@M] of i8, <shared>>

// CHECK-LABEL: @constraints
// CHECK-SAME: #wave.hardware_constraint<threads_per_wave = 32, waves_per_block = [2, 1, 1], mma_type = <i32_16x16x16_i8>, vector_shapes = <@M = 4 : i64>>
// CHECK-SAME: #wave.workgroup_constraint<dim = <"M">, tile_size = <[#wave.symbol<"TILE">] -> (TILE)>, workgroup_dim = <x>>
// CHECK-SAME: workgroup_dim = <x>, primary = false>
// CHECK-SAME: #wave.hyperparameters<@M = 64 : i64, @"N 2" = 64 : i64, @TILE = #wave.expr_list<[#wave.symbol<"M">] -> (M ceildiv 2)>>
func.func private @constraints() attributes {
  wave.hyperparameters = #wave.hyperparameters<@M = 64, @"N 2" = 64, @TILE = #wave.expr_list<[#wave.symbol<"M">] -> (M ceildiv 2)>>,
  wave.constraints = [
    #wave.hardware_constraint<threads_per_wave = 32, waves_per_block = [2, 1, 1], mma_type = #wave.mma_kind<i32_16x16x16_i8>,
                              vector_shapes = <@M = 4>, max_bits_per_load = 128>,
    #wave.workgroup_constraint<workgroup_dim = <x>, primary = true, dim = <"M">, tile_size = #tile>,
    #wave.workgroup_constraint<dim = <"N 2">, tile_size = #tile, workgroup_dim = <x>, primary = false>,
    #wave.wave_constraint<dim = <"M">, tile_size = <[] -> (16)>>,
    #wave.tiling_constraint<dim = <"M">, tile_size = #tile>,
    #wave.device_constraint<dim = <"M">, tile_size = #tile, device_dim = 1>]}

// CHECK-LABEL: @arithmetic
// CHECK: wave.register %arg0 index [#wave.symbol_mapping<@N = #wave.index_mapping<[#wave.index_symbol<WG0>, #wave.symbol<"TILE">] -> (WG0 * TILE, 1, <NULL>)>, @M =
// CHECK-SAME: vector_shape [#wave.symbol_mapping<@M = 2 : i64>] : !wave.tensor<[@M, @N] of f32, <register>>
// CHECK: wave.apply_expr(%{{.*}}) lt <[#wave.operand<0>, #wave.symbol<"M">] -> (_Operand_0, M - 1)>
// CHECK: wave.shuffle down %{{.*}}, 1, 64 :
// CHECK: wave.sum %{{.*}}, %{{.*}} init(%arg1) <warp> :
// CHECK: wave.max_element %arg2 init(%arg1) along @N <block> :
func.func @arithmetic(%number: f32, %init: !m, %unknown: !wave.tensor<any of f32>) {
  %x = wave.register %number index [#wave.symbol_mapping<@N = #lane, @M = #lane>]
    vector_shape [#wave.symbol_mapping<@M = 2>] : !mn
  %0 = wave.add %x, %x : (!mn, !mn) -> !mn
  %1 = wave.sub %x, %x : (!mn, !mn) -> !mn
  %2 = wave.mul %x, %x : (!mn, !mn) -> !mn
  %3 = wave.div %x, %x : (!mn, !mn) -> !mn
  %4 = wave.max %x, %x : (!mn, !mn) -> !mn
  %5 = wave.min %x, %unknown : (!mn, !wave.tensor<any of f32>) -> !mn
  %6 = wave.exp2 %x : (!mn) -> !mn
  %7 = wave.reciprocal %x : (!mn) -> !mn
  %i = wave.self_index @M {elements_per_thread = 2} : !ints
  %is_low = wave.apply_expr(%i) lt <[#wave.operand<0>, #wave.symbol<"M">] -> (_Operand_0, M - 1)>
    : (!ints) -> !wave.tensor<[@M] of i1>
  %f = wave.cast %i : !ints to !m
  %8 = wave.select %is_low, %f, %init : (!wave.tensor<[@M] of i1>, !m, !m) -> !m
  %9 = wave.shuffle down %x, 1, 64 : (!mn) -> !mn
  %10 = wave.sum %x, %x init(%init) <warp> : (!mn, !mn, !m) -> !m
  %11 = wave.max_element %unknown init(%init) along @N <block> : (!wave.tensor<any of f32>, !m) -> !m
  return
}

// CHECK-LABEL: @shapes
// CHECK: wave.extract %arg0[<[#wave.index_symbol<T0>] -> (T0 mod 4)>]
// CHECK: wave.reshape %arg1, %arg1 {target_vector_shape = {}} : vector<2xf32> to vector<4xf32>
func.func @shapes(%x: !mn, %v: vector<2xf32>) {
  %0 = wave.permute %x : !mn to !wave.tensor<[@N, @M] of f32>
  %1 = wave.extract %x[<[#wave.index_symbol<T0>] -> (T0 mod 4)>] : (!mn) -> !m
  %2 = wave.broadcast %1 : (!m) -> !mn
  %3 = wave.reshape %v, %v {target_vector_shape = {}} : vector<2xf32> to vector<4xf32>
  %4 = wave.extract_slice %3 {offset = #wave.expr_list<[] -> (1)>, size = #wave.expr_list<[] -> (2)>,
                              stride = #wave.expr_list<[] -> (1)>} : (vector<4xf32>) -> vector<2xf32>
  %5 = wave.bitcast %v : vector<2xf32> to vector<8xi8>
  return
}

// CHECK-LABEL: @memory
// CHECK: wave.allocate in %0 : !wave.tensor<[@M] of i8, <shared>> {distributed_shape = {{.*}}, offset = 16 : i64, padding = 1 : i64}
// CHECK: wave.iterate @N iter_args(%arg1) captures(%arg0) attributes {test.note} {
// CHECK: mapping = #wave.expr_list<[](d0, d1) -> (d1, d0)>
// CHECK: wave.iterate @M {
// CHECK-NEXT: wave.yield{{$}}
func.func @memory(%in: !in, %x: !mn) {
  %bytes = wave.allocate {distributed_shape = #wave.expr_list<[] -> (1024)>, tail_padding = 8} : !bytes
  %tile = wave.allocate in %bytes : !bytes {distributed_shape = #tile, offset = 16, padding = 1}
    : !wave.tensor<[@N, @M] of f32, <shared>>
  %last = wave.iterate @N iter_args(%x) captures(%in) attributes {test.note} {
  ^bb0(%carried: !mn, %from: !in):
    %read = wave.read %from {bounds = #wave.symbol_mapping<@M = #tile>} : (!in) -> !mn
    wave.write %read, %tile {mapping = #wave.expr_list<[](row, column) -> (column, row)>}
      : !mn, !wave.tensor<[@N, @M] of f32, <shared>>
    wave.yield %read : !mn
  } : (!mn, !in) -> !mn
  wave.iterate @M {
    wave.yield
  } : () -> ()
  return
}

// CHECK-LABEL: @products
// CHECK: wave.scaled_mma %arg1, %arg2, %arg1, %arg2, %arg3 {kind = #wave.mma_kind<f32_16x16x128_f8f6f4>}
func.func @products(%h: vector<4xf16>, %q: vector<32xf4E2M1FN>, %s: vector<1xf8E8M0FNU>, %c: vector<4xf32>) {
  %0 = wave.mma %h, %h, %c : (vector<4xf16>, vector<4xf16>, vector<4xf32>) -> vector<4xf32>
  %1 = wave.scaled_mma %q, %s, %q, %s, %c {kind = #wave.mma_kind<f32_16x16x128_f8f6f4>}
    : (vector<32xf4E2M1FN>, vector<1xf8E8M0FNU>, vector<32xf4E2M1FN>, vector<1xf8E8M0FNU>, vector<4xf32>) -> vector<4xf32>
  return
}
