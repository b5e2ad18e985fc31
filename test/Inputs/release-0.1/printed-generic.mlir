!Z17_i32 = !mod_arith.int<17 : i32>
!Z97_i64 = !mod_arith.int<97 : i64>
"builtin.module"() ({
  "func.func"() <{function_type = (!Z17_i32, tensor<?x!Z17_i32>, i32) -> (), sym_name = "ops"}> ({
  ^bb0(%arg0: !Z17_i32, %arg1: tensor<?x!Z17_i32>, %arg2: i32):
    %0 = "mod_arith.constant"() <{value = -3 : i32}> : () -> !Z17_i32
    %1 = "mod_arith.constant"() <{value = dense<[[1, 2], [3, 40]]> : tensor<2x2xi32>}> : () -> tensor<2x2x!Z17_i32>
    %2 = "mod_arith.encapsulate"(%arg2) : (i32) -> !Z17_i32
    %3 = "mod_arith.lift"(%arg1) <{lift_type = 1 : i32}> : (tensor<?x!Z17_i32>) -> tensor<?xi32>
    %4 = "mod_arith.reduce"(%arg0) : (!Z17_i32) -> !Z17_i32
    %5 = "mod_arith.add"(%arg0, %arg0) : (!Z17_i32, !Z17_i32) -> !Z17_i32
    %6 = "mod_arith.sub"(%arg1, %arg1) : (tensor<?x!Z17_i32>, tensor<?x!Z17_i32>) -> tensor<?x!Z17_i32>
    %7 = "mod_arith.mul"(%arg0, %arg0) : (!Z17_i32, !Z17_i32) -> !Z17_i32
    %8 = "mod_arith.mac"(%arg0, %arg0, %0) : (!Z17_i32, !Z17_i32, !Z17_i32) -> !Z17_i32
    %9 = "mod_arith.mod_switch"(%arg0) : (!Z17_i32) -> !Z97_i64
    %10 = "mod_arith.barrett_reduce"(%arg2) <{modulus = 17 : i64}> : (i32) -> i32
    %11 = "mod_arith.barrett_reduce"(%arg2) <{modulus = 17 : i64}> : (i32) -> i32
    %12 = "mod_arith.subifge"(%arg2, %arg2) : (i32, i32) -> i32
    "func.return"() : () -> ()
  }) {root = #mod_arith.value<2 : !Z17_i32> : !Z17_i32} : () -> ()
}) : () -> ()

// -----
"builtin.module"() ({
  "normalform.module"() <{normal_forms = [#wave.normal_form<index_exprs>], sym_name = "outer"}> ({
    "normalform.module"() <{normal_forms = []}> ({
    ^bb0:
    }) : () -> ()
  }) {test.note} : () -> ()
}) : () -> ()

// -----
!Z17_i32 = !mod_arith.int<17 : i32>
!Z97_i32 = !mod_arith.int<97 : i32>
#ring_f32 = #polynomial.ring<coefficientType = f32>
!poly = !polynomial.polynomial<ring = #ring_f32>
!rns_L0 = !rns.rns<!Z17_i32>
!rns_L1 = !rns.rns<!Z17_i32, !Z97_i32>
#ring_Z17_i32_1_x4 = #polynomial.ring<coefficientType = !Z17_i32, polynomialModulus = <1 + x**4>>
!poly1 = !polynomial.polynomial<ring = #ring_Z17_i32_1_x4>
!poly2 = !polynomial.polynomial<ring = #ring_Z17_i32_1_x4, form = eval>
#ring_rns_L0_1_x4 = #polynomial.ring<coefficientType = !rns_L0, polynomialModulus = <1 + x**4>>
#ring_rns_L1_1_x4 = #polynomial.ring<coefficientType = !rns_L1, polynomialModulus = <1 + x**4>>
!poly3 = !polynomial.polynomial<ring = #ring_rns_L1_1_x4>
!poly4 = !polynomial.polynomial<ring = #ring_rns_L0_1_x4>
"builtin.module"() ({
  "func.func"() <{function_type = (!poly1, tensor<2x!poly1>, !Z17_i32, index, f32) -> (), sym_name = "ops"}> ({
  ^bb0(%arg0: !poly1, %arg1: tensor<2x!poly1>, %arg2: !Z17_i32, %arg3: index, %arg4: f32):
    %0 = "polynomial.constant"() <{value = #polynomial<typed_int_polynomial <-3 + -1x + 20x**2> : !poly1>}> : () -> !poly1
    %1 = "polynomial.constant"() <{value = #polynomial<typed_float_polynomial <1.0 + x + 1.0e-07x**2> : !poly>}> : () -> !poly
    %2 = "polynomial.constant"() <{value = #polynomial<rns_polynomial<dense<1> : tensor<2x4xi32>> : !poly3>}> : () -> !poly3
    %3 = "polynomial.add"(%arg0, %0) : (!poly1, !poly1) -> !poly1
    %4 = "polynomial.sub"(%arg1, %arg1) : (tensor<2x!poly1>, tensor<2x!poly1>) -> tensor<2x!poly1>
    %5 = "polynomial.mul"(%arg0, %arg0) : (!poly1, !poly1) -> !poly1
    %6 = "polynomial.mul_scalar"(%arg1, %arg2) : (tensor<2x!poly1>, !Z17_i32) -> tensor<2x!poly1>
    %7:2 = "polynomial.leading_term"(%arg0) : (!poly1) -> (index, !Z17_i32)
    %8 = "polynomial.monomial"(%arg2, %arg3) : (!Z17_i32, index) -> !poly1
    %9 = "polynomial.monic_monomial_mul"(%arg0, %arg3) : (!poly1, index) -> !poly1
    %10 = "polynomial.to_tensor"(%arg0) : (!poly1) -> tensor<4x!Z17_i32>
    %11 = "polynomial.from_tensor"(%10) : (tensor<4x!Z17_i32>) -> !poly1
    %12 = "polynomial.ntt"(%arg0) <{root = #polynomial.primitive_root<value = #mod_arith.value<2 : !Z17_i32> : !Z17_i32, degree = 8 : i32>}> : (!poly1) -> !poly2
    %13 = "polynomial.ntt"(%arg0) <{root = #polynomial.primitive_root<value = #mod_arith.value<2 : !Z17_i32> : !Z17_i32, degree = 8 : i32>}> : (!poly1) -> !poly2
    %14 = "polynomial.intt"(%12) : (!poly2) -> !poly1
    %15 = "polynomial.extract_slice"(%2) <{size = 1 : index, start = 0 : index}> : (!poly3) -> !poly4
    %16 = "polynomial.mod_switch"(%arg0) : (!poly1) -> !poly3
    %17 = "polynomial.eval"(%arg4) <{polynomial = #polynomial<typed_chebyshev_polynomial <[1.000000e+00, 5.000000e-01]> : !poly>}> : (f32) -> f32
    %18 = "polynomial.apply_coefficientwise"(%arg0) ({
    ^bb0(%arg5: !Z17_i32, %arg6: index):
      "polynomial.yield"(%arg2) : (!Z17_i32) -> ()
    }) : (!poly1) -> !poly1
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

// -----
#ring_Z256_-1_x8 = #polynomial.ring<coefficientType = i8, coefficientModulus = 256, polynomialModulus = <-1 + x**8>>
!poly = !polynomial.polynomial<ring = #ring_Z256_-1_x8>
"builtin.module"() ({
  "func.func"() <{function_type = (!poly, index) -> (), sym_name = "old"}> ({
  ^bb0(%arg0: !poly, %arg1: index):
    %0 = "polynomial.constant"() <{value = #polynomial<typed_int_polynomial <1 + x> : !poly>}> : () -> !poly
    %1 = "polynomial.constant"() <{value = #polynomial<typed_int_polynomial <-1 + x**8> : !poly>}> : () -> !poly
    %2 = "polynomial.add"(%arg0, %0) : (!poly, !poly) -> !poly
    %3 = "polynomial.monic_monomial_mul"(%arg0, %arg1) : (!poly, index) -> !poly
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

// -----
!Z7_i8 = !mod_arith.int<7 : i8>
!Z9_i8 = !mod_arith.int<9 : i8>
!rns_L0 = !rns.rns<!Z9_i8>
!rns_L1 = !rns.rns<!Z7_i8, !Z9_i8>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<3x!rns_L1>, !Z7_i8, !Z9_i8) -> (), sym_name = "ops"}> ({
  ^bb0(%arg0: tensor<3x!rns_L1>, %arg1: !Z7_i8, %arg2: !Z9_i8):
    %0 = "rns.constant"() <{value = #rns.value<[#mod_arith.value<1 : !Z7_i8> : !Z7_i8, #mod_arith.value<2 : !Z9_i8> : !Z9_i8]>}> : () -> !rns_L1
    %1 = "rns.extract_slice"(%arg0) <{size = 1 : index, start = 1 : index}> : (tensor<3x!rns_L1>) -> tensor<3x!rns_L0>
    %2 = "rns.extract_slice"(%arg0) <{size = 1 : index, start = 1 : index}> : (tensor<3x!rns_L1>) -> tensor<3x!rns_L0>
    %3 = "rns.extract_residue"(%0) <{index = 1 : index}> : (!rns_L1) -> !Z9_i8
    %4 = "rns.pack"(%arg1, %arg2) : (!Z7_i8, !Z9_i8) -> !rns_L1
    %5 = "rns.convert_basis"(%4) <{targetBasis = !rns_L0}> : (!rns_L1) -> !rns_L0
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

// -----
#idxmap = #wave.index_mapping<[#wave.index_symbol<WG0>, #wave.symbol<"TILE">] -> (WG0 * TILE, 1, <NULL>)>
"builtin.module"() ({
  "func.func"() <{function_type = () -> (), sym_name = "constraints", sym_visibility = "private"}> ({
  }) {wave.constraints = [#wave.hardware_constraint<threads_per_wave = 32, waves_per_block = [2, 1, 1], mma_type = <i32_16x16x16_i8>, vector_shapes = <@M = 4 : i64>>, #wave.workgroup_constraint<dim = <"M">, tile_size = <[#wave.symbol<"TILE">] -> (TILE)>, workgroup_dim = <x>>, #wave.workgroup_constraint<dim = <"N 2">, tile_size = <[#wave.symbol<"TILE">] -> (TILE)>, workgroup_dim = <x>, primary = false>, #wave.wave_constraint<dim = <"M">, tile_size = <[] -> (16)>>, #wave.tiling_constraint<dim = <"M">, tile_size = <[#wave.symbol<"TILE">] -> (TILE)>>, #wave.device_constraint<dim = <"M">, tile_size = <[#wave.symbol<"TILE">] -> (TILE)>, device_dim = 1>], wave.hyperparameters = #wave.hyperparameters<@M = 64 : i64, @"N 2" = 64 : i64, @TILE = #wave.expr_list<[#wave.symbol<"M">] -> (M ceildiv 2)>>} : () -> ()
  "func.func"() <{function_type = (f32, !wave.tensor<[@M] of f32>, !wave.tensor<any of f32>) -> (), sym_name = "arithmetic"}> ({
  ^bb0(%arg10: f32, %arg11: !wave.tensor<[@M] of f32>, %arg12: !wave.tensor<any of f32>):
    %12 = "wave.register"(%arg10) <{index = [#wave.symbol_mapping<@N = #idxmap, @M = #idxmap>], vector_shape = [#wave.symbol_mapping<@M = 2 : i64>]}> : (f32) -> !wave.tensor<[@M, @N] of f32, <register>>
    %13 = "wave.add"(%12, %12) : (!wave.tensor<[@M, @N] of f32, <register>>, !wave.tensor<[@M, @N] of f32, <register>>) -> !wave.tensor<[@M, @N] of f32, <register>>
    %14 = "wave.sub"(%12, %12) : (!wave.tensor<[@M, @N] of f32, <register>>, !wave.tensor<[@M, @N] of f32, <register>>) -> !wave.tensor<[@M, @N] of f32, <register>>
    %15 = "wave.mul"(%12, %12) : (!wave.tensor<[@M, @N] of f32, <register>>, !wave.tensor<[@M, @N] of f32, <register>>) -> !wave.tensor<[@M, @N] of f32, <register>>
    %16 = "wave.div"(%12, %12) : (!wave.tensor<[@M, @N] of f32, <register>>, !wave.tensor<[@M, @N] of f32, <register>>) -> !wave.tensor<[@M, @N] of f32, <register>>
    %17 = "wave.max"(%12, %12) : (!wave.tensor<[@M, @N] of f32, <register>>, !wave.tensor<[@M, @N] of f32, <register>>) -> !wave.tensor<[@M, @N] of f32, <register>>
    %18 = "wave.min"(%12, %arg12) : (!wave.tensor<[@M, @N] of f32, <register>>, !wave.tensor<any of f32>) -> !wave.tensor<[@M, @N] of f32, <register>>
    %19 = "wave.exp2"(%12) : (!wave.tensor<[@M, @N] of f32, <register>>) -> !wave.tensor<[@M, @N] of f32, <register>>
    %20 = "wave.reciprocal"(%12) : (!wave.tensor<[@M, @N] of f32, <register>>) -> !wave.tensor<[@M, @N] of f32, <register>>
    %21 = "wave.self_index"() <{dim = #wave.symbol<"M">, elements_per_thread = 2 : i64}> : () -> !wave.tensor<[@M] of i32>
    %22 = "wave.apply_expr"(%21) <{combinator = #wave<apply_expr_combinator lt>, expr = #wave.expr_list<[#wave.operand<0>, #wave.symbol<"M">] -> (_Operand_0, M - 1)>}> : (!wave.tensor<[@M] of i32>) -> !wave.tensor<[@M] of i1>
    %23 = "wave.cast"(%21) : (!wave.tensor<[@M] of i32>) -> !wave.tensor<[@M] of f32>
    %24 = "wave.select"(%22, %23, %arg11) : (!wave.tensor<[@M] of i1>, !wave.tensor<[@M] of f32>, !wave.tensor<[@M] of f32>) -> !wave.tensor<[@M] of f32>
    %25 = "wave.shuffle"(%12) <{mode = #wave<shuffle_mode down>, offset = 1 : i32, width = 64 : i32}> : (!wave.tensor<[@M, @N] of f32, <register>>) -> !wave.tensor<[@M, @N] of f32, <register>>
    %26 = "wave.sum"(%12, %12, %arg11) <{scope = #wave.reduction_scope<warp>}> : (!wave.tensor<[@M, @N] of f32, <register>>, !wave.tensor<[@M, @N] of f32, <register>>, !wave.tensor<[@M] of f32>) -> !wave.tensor<[@M] of f32>
    %27 = "wave.max_element"(%arg12, %arg11) <{axis = #wave.symbol<"N">, scope = #wave.reduction_scope<block>}> : (!wave.tensor<any of f32>, !wave.tensor<[@M] of f32>) -> !wave.tensor<[@M] of f32>
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (!wave.tensor<[@M, @N] of f32, <register>>, vector<2xf32>) -> (), sym_name = "shapes"}> ({
  ^bb0(%arg8: !wave.tensor<[@M, @N] of f32, <register>>, %arg9: vector<2xf32>):
    %6 = "wave.permute"(%arg8) : (!wave.tensor<[@M, @N] of f32, <register>>) -> !wave.tensor<[@N, @M] of f32>
    %7 = "wave.extract"(%arg8) <{position = #wave.expr_list<[#wave.index_symbol<T0>] -> (T0 mod 4)>}> : (!wave.tensor<[@M, @N] of f32, <register>>) -> !wave.tensor<[@M] of f32>
    %8 = "wave.broadcast"(%7) : (!wave.tensor<[@M] of f32>) -> !wave.tensor<[@M, @N] of f32, <register>>
    %9 = "wave.reshape"(%arg9, %arg9) <{logical_slice = 0 : i64, num_slices = 1 : i64, target_vector_shape = {}}> : (vector<2xf32>, vector<2xf32>) -> vector<4xf32>
    %10 = "wave.extract_slice"(%9) <{offset = #wave.expr_list<[] -> (1)>, size = #wave.expr_list<[] -> (2)>, stride = #wave.expr_list<[] -> (1)>}> : (vector<4xf32>) -> vector<2xf32>
    %11 = "wave.bitcast"(%arg9) : (vector<2xf32>) -> vector<8xi8>
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (!wave.tensor<[@M, @N] of f32, <global>>, !wave.tensor<[@M, @N] of f32, <register>>) -> (), sym_name = "memory"}> ({
  ^bb0(%arg4: !wave.tensor<[@M, @N] of f32, <global>>, %arg5: !wave.tensor<[@M, @N] of f32, <register>>):
    %2 = "wave.allocate"() <{distributed_shape = #wave.expr_list<[] -> (1024)>, padding = 0 : i64, tail_padding = 8 : i64}> : () -> !wave.tensor<[@M] of i8, <shared>>
    %3 = "wave.allocate"(%2) <{distributed_shape = #wave.expr_list<[#wave.symbol<"TILE">] -> (TILE)>, offset = 16 : i64, padding = 1 : i64, tail_padding = 0 : i64}> : (!wave.tensor<[@M] of i8, <shared>>) -> !wave.tensor<[@N, @M] of f32, <shared>>
    %4 = "wave.iterate"(%arg5, %arg4) <{iterator = #wave.symbol<"N">, operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg6: !wave.tensor<[@M, @N] of f32, <register>>, %arg7: !wave.tensor<[@M, @N] of f32, <global>>):
      %5 = "wave.read"(%arg7) <{bounds = #wave.symbol_mapping<@M = #wave.expr_list<[#wave.symbol<"TILE">] -> (TILE)>>}> : (!wave.tensor<[@M, @N] of f32, <global>>) -> !wave.tensor<[@M, @N] of f32, <register>>
      "wave.write"(%5, %3) <{mapping = #wave.expr_list<[](d0, d1) -> (d1, d0)>}> : (!wave.tensor<[@M, @N] of f32, <register>>, !wave.tensor<[@N, @M] of f32, <shared>>) -> ()
      "wave.yield"(%5) : (!wave.tensor<[@M, @N] of f32, <register>>) -> ()
    }) {test.note} : (!wave.tensor<[@M, @N] of f32, <register>>, !wave.tensor<[@M, @N] of f32, <global>>) -> !wave.tensor<[@M, @N] of f32, <register>>
    "wave.iterate"() <{iterator = #wave.symbol<"M">, operandSegmentSizes = array<i32: 0, 0>}> ({
      "wave.yield"() : () -> ()
    }) : () -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (vector<4xf16>, vector<32xf4E2M1FN>, vector<1xf8E8M0FNU>, vector<4xf32>) -> (), sym_name = "products"}> ({
  ^bb0(%arg0: vector<4xf16>, %arg1: vector<32xf4E2M1FN>, %arg2: vector<1xf8E8M0FNU>, %arg3: vector<4xf32>):
    %0 = "wave.mma"(%arg0, %arg0, %arg3) : (vector<4xf16>, vector<4xf16>, vector<4xf32>) -> vector<4xf32>
    %1 = "wave.scaled_mma"(%arg1, %arg2, %arg1, %arg2, %arg3) <{kind = #wave.mma_kind<f32_16x16x128_f8f6f4>}> : (vector<32xf4E2M1FN>, vector<1xf8E8M0FNU>, vector<32xf4E2M1FN>, vector<1xf8E8M0FNU>, vector<4xf32>) -> vector<4xf32>
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

