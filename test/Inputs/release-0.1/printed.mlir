#map = affine_map<(d0)[s0] -> (d0 * 2 + s0)>
#map1 = affine_map<(d0) -> (d0, 16)>
#map2 = affine_map<()[s0] -> (s0 - 3, 0)>
#map3 = affine_map<(d0) -> (d0, 0)>
#map4 = affine_map<(d0)[s0] -> (d0 + 3, s0)>
#set = affine_set<(d0, d1) : (d0 - d1 == 0, d1 - 1 >= 0)>
#set1 = affine_set<()[s0] : (s0 >= 0)>
module {
  func.func @indices(%arg0: index, %arg1: index) {
    %0 = affine.apply #map(%arg0)[%arg1] {note}
    %1 = affine.min #map1(%arg0)
    %2 = affine.max #map2()[%arg1]
    %3:3 = affine.delinearize_index %arg0 into (%arg1, 5) : index, index, index
    %4 = affine.linearize_index disjoint [%3#0, %3#1] by (7, %arg1) : index
    %5 = affine.linearize_index [%arg0] by () : index
    return
  }
  func.func @control(%arg0: index, %arg1: f32, %arg2: ui8) {
    affine.for %arg3 = -2 to %arg0 step 3 {
      %0 = affine.for %arg4 = max #map3(%arg3) to min #map4(%arg3)[%arg0] iter_args(%arg5 = %arg1) -> (f32) {
        %2 = affine.if #set(%arg3, %arg4) -> f32 {
          affine.yield %arg5 : f32
        } else {
          affine.yield %arg1 : f32
        }
        affine.yield %2 : f32
      } {note = 1 : i8}
      affine.if #set1()[%arg0] {
      } {note}
      %1:2 = affine.parallel (%arg4, %arg5) = (0, max(%arg3, 1)) to (symbol(%arg0), min(%arg3 + 4, symbol(%arg0))) step (1, 2) reduce ("addf", "maxu") -> (f32, ui8) {
        affine.yield %arg1, %arg2 : f32, ui8
      }
      affine.parallel () = () to () {
      }
    }
    return
  }
  func.func @memory(%arg0: memref<?x8xf32>, %arg1: memref<8xf32, 1>, %arg2: memref<1xi32>, %arg3: memref<f32>, %arg4: index) {
    affine.for %arg5 = 0 to 4 {
      %0 = affine.load %arg0[%arg5 + symbol(%arg4), %arg5 floordiv 2] : memref<?x8xf32>
      affine.store %0, %arg3[] {note} : memref<f32>
      %1 = affine.vector_load %arg0[%arg5, 0] : memref<?x8xf32>, vector<4xf32>
      affine.vector_store %1, %arg0[%arg5, 4] : memref<?x8xf32>, vector<4xf32>
      affine.prefetch %arg0[%arg5 + 1, 0], read, locality<3>, data : memref<?x8xf32>
      affine.dma_start %arg0[%arg5, 0], %arg1[0], %arg2[0], %arg4 : memref<?x8xf32>, memref<8xf32, 1>, memref<1xi32>
      affine.dma_start %arg1[%arg5], %arg0[%arg5, %arg4], %arg2[0], %arg4, %arg4, %arg4 : memref<8xf32, 1>, memref<?x8xf32>, memref<1xi32>
      affine.dma_wait %arg2[0], %arg4 : memref<1xi32>
      %2 = arith.addi %arg4, %arg4 : index
      affine.store %0, %arg1[symbol(%2)] : memref<8xf32, 1>
    }
    return
  }
}

// -----
module {
  func.func @all(%arg0: vector<4xf16>, %arg1: vector<4xf32>, %arg2: vector<32xf4E2M1FN>, %arg3: f8E8M0FNU, %arg4: vector<4xf8E8M0FNU>) {
    %0 = amdgpu.mfma 16x16x16 %arg0 * %arg0 + %arg1 blgp =  none : vector<4xf16>, vector<4xf16>, vector<4xf32>
    %1 = amdgpu.mfma 4x4x4 %arg0 * %arg0 + %arg1 {abid = 1 : i32, blocks = 16 : i32, cbsz = 1 : i32} blgp =  bcast_first_16 : vector<4xf16>, vector<4xf16>, vector<4xf32>
    %2 = amdgpu.scaled_mfma 16x16x128 (%arg3[0] * %arg2) * (%arg4[3] * %arg2) + %arg1 : f8E8M0FNU, vector<32xf4E2M1FN>, vector<4xf8E8M0FNU>, vector<32xf4E2M1FN>, vector<4xf32>
    amdgpu.lds_barrier
    return
  }
}

// -----
module {
  func.func @integers(%arg0: i32, %arg1: vector<4xi8>, %arg2: tensor<?xindex>, %arg3: vector<4xi1>, %arg4: i1) {
    %0 = arith.addi %arg0, %arg0 : i32
    %1 = arith.subi %arg1, %arg1 : vector<4xi8>
    %2 = arith.muli %arg2, %arg2 : tensor<?xindex>
    %3 = arith.divui %arg0, %arg0 : i32
    %4 = arith.divsi %arg1, %arg1 : vector<4xi8>
    %5 = arith.ceildivui %arg2, %arg2 : tensor<?xindex>
    %6 = arith.ceildivsi %arg0, %arg0 : i32
    %7 = arith.floordivsi %arg1, %arg1 : vector<4xi8>
    %8 = arith.remui %arg2, %arg2 : tensor<?xindex>
    %9 = arith.remsi %arg0, %arg0 : i32
    %10 = arith.andi %arg1, %arg1 : vector<4xi8>
    %11 = arith.ori %arg2, %arg2 : tensor<?xindex>
    %12 = arith.xori %arg0, %arg0 : i32
    %13 = arith.shli %arg1, %arg1 : vector<4xi8>
    %14 = arith.shrui %arg2, %arg2 : tensor<?xindex>
    %15 = arith.shrsi %arg0, %arg0 : i32
    %16 = arith.maxsi %arg1, %arg1 : vector<4xi8>
    %17 = arith.maxui %arg2, %arg2 : tensor<?xindex>
    %18 = arith.minsi %arg0, %arg0 : i32
    %19 = arith.minui %arg1, %arg1 : vector<4xi8>
    %20 = arith.addi %arg0, %arg0 overflow<nsw, nuw> {tag} : i32
    %21 = arith.shrsi %arg0, %arg0 exact : i32
    %sum, %overflow = arith.addui_extended %arg1, %arg1 : vector<4xi8>, vector<4xi1>
    %low, %high = arith.mulsi_extended %arg0, %arg0 : i32
    %low_0, %high_1 = arith.mului_extended %arg0, %arg0 : i32
    %22 = arith.cmpi ule, %arg2, %arg2 : tensor<?xindex>
    %23 = arith.select %arg3, %arg1, %arg1 : vector<4xi1>, vector<4xi8>
    %24 = arith.select %arg4, %arg2, %arg2 : tensor<?xindex>
    %25 = arith.extui %arg0 : i32 to i33
    %26 = arith.extsi %arg1 : vector<4xi8> to vector<4xi16>
    %27 = arith.trunci %arg0 overflow<nsw> : i32 to i1
    %28 = arith.uitofp %arg0 : i32 to f16
    %29 = arith.sitofp %arg0 : i32 to f64
    %30 = arith.index_cast %arg0 : i32 to index
    %31 = arith.index_castui %arg2 : tensor<?xindex> to tensor<?xi8>
    %32 = arith.bitcast %arg0 : i32 to f32
    return
  }
  func.func @floats(%arg0: f32, %arg1: f8E8M0FNU, %arg2: f4E2M1FN) {
    %0 = arith.addf %arg0, %arg0 : f32
    %1 = arith.subf %arg0, %arg0 : f32
    %2 = arith.mulf %arg0, %arg0 : f32
    %3 = arith.divf %arg0, %arg0 : f32
    %4 = arith.remf %arg0, %arg0 : f32
    %5 = arith.maximumf %arg0, %arg0 : f32
    %6 = arith.minimumf %arg0, %arg0 : f32
    %7 = arith.maxnumf %arg0, %arg0 : f32
    %8 = arith.minnumf %arg0, %arg0 : f32
    %9 = arith.negf %arg0 fastmath<nnan,ninf> : f32
    %10 = arith.cmpf une, %arg0, %arg0 fastmath<fast> : f32
    %11 = arith.extf %arg0 fastmath<contract> : f32 to f64
    %12 = arith.truncf %arg0 : f32 to bf16
    %13 = arith.truncf %arg0 toward_zero : f32 to f16
    %14 = arith.scaling_extf %arg2, %arg1 : f4E2M1FN, f8E8M0FNU to f32
    %15 = arith.scaling_truncf %arg0, %arg1 upward : f32, f8E8M0FNU to f4E2M1FN
    %16 = arith.fptoui %arg0 : f32 to i8
    %17 = arith.fptosi %arg0 : f32 to i64
    return
  }
  func.func @constants() {
    %c-1_i8 = arith.constant -1 : i8
    %c7 = arith.constant 7 : index
    %c7_0 = arith.constant 7 : index
    %true = arith.constant true
    %cst = arith.constant {tag} 1.000000e-01 : f32
    %cst_1 = arith.constant dense<1> : vector<2xi32>
    return
  }
}

// -----
module {
  func.func @tensors(%arg0: tensor<?x4xf32> {bufferization.writable = true}, %arg1: index, %arg2: memref<2x4xf32>) {
    %0 = bufferization.alloc_tensor(%arg1) : tensor<?x4xf32>
    %1 = bufferization.alloc_tensor() copy(%arg0) size_hint=%arg1 {memory_space = 2 : i64} : tensor<?x4xf32>
    %2 = bufferization.materialize_in_destination %1 in %0 : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
    bufferization.materialize_in_destination %2 in restrict writable %arg2 : (tensor<?x4xf32>, memref<2x4xf32>) -> ()
    bufferization.dealloc_tensor %1 : tensor<?x4xf32>
    return
  }
  func.func @seams(%arg0: memref<3xi8, strided<[2]>, 1>, %arg1: tensor<*xi8>) {
    %0 = bufferization.to_tensor %arg0 restrict writable : memref<3xi8, strided<[2]>, 1> to tensor<3xi8>
    %1 = bufferization.to_buffer %arg1 read_only {note} : tensor<*xi8> to memref<*xi8>
    return
  }
  func.func @ownership(%arg0: memref<2xf32>, %arg1: i1) {
    %0 = bufferization.clone %arg0 : memref<2xf32> to memref<?xf32>
    %1 = bufferization.dealloc (%0 : memref<?xf32>) if (%arg1) retain (%arg0 : memref<2xf32>)
    %2:2 = bufferization.dealloc retain (%arg0, %0 : memref<2xf32>, memref<?xf32>)
    bufferization.dealloc
    return
  }
}

// -----
module @outer attributes {demo.tag} {
  module {
  }
  %0 = unrealized_conversion_cast %1#1 : f32 to i32
  %1:2 = unrealized_conversion_cast to i8, f32
}

// -----
#loc = loc("f")
#loc1 = loc("a.py":1:2 to :9)
#map = affine_map<(d0, d1)[s0] -> (d0 + d1 mod 4, d0 * 3 - s0, (d1 + s0) ceildiv 2)>
#set = affine_set<(d0)[s0] : (-d0 + s0 >= 0, d0 mod 2 == 0)>
#loc2 = loc(callsite(#loc at #loc1))
module {
  "demo.attributes"() {arrays = [array<i1: true, false>, array<f32: 1.500000e+00>, array<i64>, dense<1> : tensor<0xi8>, dense<[true, false]> : tensor<2xui1>, dense<(1,2)> : tensor<1xcomplex<i8>>], blob = dense_resource<weights> : tensor<2xi8>, elements = [dense<["a", "b"]> : tensor<2x!demo.string>, sparse<[[0, 1], [1, 0]], [5, 6]> : tensor<2x2xi32>], map = #map, numbers = [1, 2.500000e+00, 3 : ui8, -4 : si16, 0x7F800000 : f32, 1.000000e+00 : f8E8M0FNU, 3.000000e+00 : f80, 0.100000000000000005551115123125782702 : f128, 9.998670e-06 : tf32], "odd key" = "tab\09 quote\22 \C3\A9", opaque = [#demo.plain, #demo<"quoted" [1 -> 2]>, #demo.typed<a // b> : i32], references = [@a::@"b c", distinct[0]<>, distinct[1]<>, distinct[0]<>, #loc2], set = #set} : () -> ()
  %0:8 = "demo.types"() <{unsorted = 1 : i64}> : () -> (memref<?x4xf32, strided<[4, 1], offset: ?>, 3>, memref<*xi8, "space">, memref<2xi1>, tensor<0x4xbf16, "encoding">, vector<2x[4]xindex>, tuple<none, complex<f64>>, () -> (() -> ()), tensor<*x!demo<a b>>)
  "demo.regions"() ({
    "demo.jump"()[^bb1] : () -> ()
  ^bb1(%1: i1):  // 2 preds: ^bb0, ^bb1
    "demo.jump"(%1)[^bb1] : (i1) -> ()
  }, {
  }, {
  ^bb0:
  }) : () -> ()
}

{-#
  dialect_resources: {
    builtin: {
      weights: "0x010000000102"
    }
  }
#-}

// -----
module {
  func.func @branches(%arg0: i8, %arg1: i1, %arg2: f32) {
    cf.assert %arg1, "must \22hold\22"
    cf.cond_br %arg1 weights([3, 1]), ^bb1(%arg2 : f32), ^bb2
  ^bb1(%0: f32):  // 4 preds: ^bb0, ^bb2, ^bb2, ^bb3
    cf.switch %arg0 : i8, [
      default: ^bb4]
  ^bb2:  // pred: ^bb0
    cf.switch %arg0 : i8, [
      default: ^bb1(%arg2 : f32),
      255: ^bb1(%arg2 : f32),
      7: ^bb4
    ] {tag}
  ^bb3:  // no predecessors
    cf.br ^bb1(%arg2 : f32)
  ^bb4:  // 2 preds: ^bb1, ^bb2
    return
  }
}

// -----
module {
  func.func @arithmetic(%arg0: f32, %arg1: complex<f32>) -> (f32, f32) {
    %0 = complex.create %arg0, %arg0 : complex<f32>
    %1 = complex.add %0, %arg1 fastmath<nnan> : complex<f32>
    %2 = complex.sub %1, %arg1 : complex<f32>
    %3 = complex.mul %2, %arg1 : complex<f32>
    %4 = complex.div %3, %arg1 : complex<f32>
    %5 = complex.re %4 : complex<f32>
    %6 = complex.im %4 : complex<f32>
    return %5, %6 : f32, f32
  }
}

// -----
module {
  func.func private @external(i32 {demo.tag}, f32) -> (i1 {demo.id = 3 : i64})
  func.func nested @pair(%arg0: i32 {demo.map = affine_map<(d0) -> (d0)>}) -> (i32, i32) attributes {no_inline} {
    return %arg0, %arg0 : i32, i32
  }
  func.func @"calls of all kinds"(%arg0: i32) -> ((i32) -> (i32, i32)) {
    %0:2 = call @pair(%arg0) : (i32) -> (i32, i32)
    %f = constant @pair : (i32) -> (i32, i32)
    %1:2 = call_indirect %f(%0#1) : (i32) -> (i32, i32)
    return %f : (i32) -> (i32, i32)
  }
}

// -----
module attributes {gpu.container_module, test.mapping = [#gpu.thread<x>, #gpu.block<linear_dim_2>, #gpu.warp<y>]} {
  gpu.module @kernels {
    gpu.func @all(%arg0: f32, %arg1: vector<2xi16>) workgroup(%arg2 : memref<4xf32, #gpu.address_space<workgroup>>) private(%arg3 : memref<2xi8, #gpu.address_space<private>>) kernel attributes {known_block_size = array<i32: 64, 2, 1>, known_grid_size = array<i32: 3, 1, 1>} {
      %thread_id_x = gpu.thread_id  x
      %block_id_y = gpu.block_id  y upper_bound 4
      %global_id_z = gpu.global_id  z
      %block_dim_x = gpu.block_dim  x
      %grid_dim_y = gpu.grid_dim  y
      %0 = gpu.lane_id upper_bound 64
      %1 = gpu.subgroup_id : index
      %2 = gpu.subgroup_size upper_bound 64 : index
      %3 = gpu.num_subgroups : index
      %c1_i32 = arith.constant 1 : i32
      %shuffleResult, %valid = gpu.shuffle  xor %arg1, %c1_i32, %c1_i32 : vector<2xi16>
      %4 = gpu.subgroup_reduce  add %arg0 uniform cluster(size = 4, stride = 2) : (f32) -> f32
      %5 = gpu.subgroup_reduce  maxsi %arg1 cluster(size = 8) : (vector<2xi16>) -> vector<2xi16>
      %6 = gpu.all_reduce  maximumf %arg0 uniform {
      } : (f32) -> f32
      %7 = gpu.all_reduce  %arg0 {
      ^bb0(%arg4: f32, %arg5: f32):
        gpu.yield %arg4 : f32
      } : (f32) -> f32
      gpu.barrier
      gpu.return
    }
    gpu.func @helper(%arg0: memref<4xf32, #gpu.address_space<global>>) -> index {
      %0 = gpu.lane_id
      gpu.return %0 : index
    }
  }
}

// -----
module {
  func.func @named(%arg0: i32, %arg1: f64, %arg2: memref<?xi1>, %arg3: memref<?xi8>, %arg4: memref<?x?x?xi8>, %arg5: memref<?x?x?x?xi8>, %arg6: memref<f32>, %arg7: memref<?xf32>, %arg8: memref<?x?xf32>, %arg9: memref<?x?x?xf32>, %arg10: memref<?x?x?x?xf32>, %arg11: memref<?x?x?x?x?xf32>, %arg12: memref<?x?x?x?x?x?xf32>) {
    linalg.exp ins(%arg7 : memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.log ins(%arg7 : memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.abs ins(%arg7 : memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.ceil ins(%arg7 : memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.floor ins(%arg7 : memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.negf ins(%arg7 : memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.reciprocal ins(%arg7 : memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.round ins(%arg7 : memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.sqrt ins(%arg7 : memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.rsqrt ins(%arg7 : memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.square ins(%arg7 : memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.tanh ins(%arg7 : memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.erf ins(%arg7 : memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.add ins(%arg7, %arg7 : memref<?xf32>, memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.sub ins(%arg7, %arg7 : memref<?xf32>, memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.mul ins(%arg7, %arg7 : memref<?xf32>, memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.div ins(%arg7, %arg7 : memref<?xf32>, memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.div_unsigned ins(%arg3, %arg3 : memref<?xi8>, memref<?xi8>) outs(%arg3 : memref<?xi8>)
    linalg.powf ins(%arg7, %arg7 : memref<?xf32>, memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.select ins(%arg2, %arg7, %arg7 : memref<?xi1>, memref<?xf32>, memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.max ins(%arg7, %arg7 : memref<?xf32>, memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.min ins(%arg7, %arg7 : memref<?xf32>, memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.dot ins(%arg7, %arg7 : memref<?xf32>, memref<?xf32>) outs(%arg6 : memref<f32>)
    linalg.matvec ins(%arg8, %arg7 : memref<?x?xf32>, memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.vecmat ins(%arg7, %arg8 : memref<?xf32>, memref<?x?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.batch_matvec ins(%arg9, %arg8 : memref<?x?x?xf32>, memref<?x?xf32>) outs(%arg8 : memref<?x?xf32>)
    linalg.batch_vecmat ins(%arg8, %arg9 : memref<?x?xf32>, memref<?x?x?xf32>) outs(%arg8 : memref<?x?xf32>)
    linalg.mmt4d ins(%arg10, %arg10 : memref<?x?x?x?xf32>, memref<?x?x?x?xf32>) outs(%arg10 : memref<?x?x?x?xf32>)
    linalg.batch_mmt4d ins(%arg11, %arg11 : memref<?x?x?x?x?xf32>, memref<?x?x?x?x?xf32>) outs(%arg11 : memref<?x?x?x?x?xf32>)
    linalg.quantized_matmul ins(%arg8, %arg8, %arg0, %arg0 : memref<?x?xf32>, memref<?x?xf32>, i32, i32) outs(%arg8 : memref<?x?xf32>)
    linalg.quantized_batch_matmul ins(%arg9, %arg9, %arg0, %arg0 : memref<?x?x?xf32>, memref<?x?x?xf32>, i32, i32) outs(%arg9 : memref<?x?x?xf32>)
    linalg.conv_1d ins(%arg7, %arg7 : memref<?xf32>, memref<?xf32>) outs(%arg7 : memref<?xf32>)
    linalg.conv_2d ins(%arg8, %arg8 : memref<?x?xf32>, memref<?x?xf32>) outs(%arg8 : memref<?x?xf32>)
    linalg.conv_3d ins(%arg9, %arg9 : memref<?x?x?xf32>, memref<?x?x?xf32>) outs(%arg9 : memref<?x?x?xf32>)
    linalg.conv_1d_nwc_wcf {dilations = dense<5> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg9, %arg9 : memref<?x?x?xf32>, memref<?x?x?xf32>) outs(%arg9 : memref<?x?x?xf32>)
    linalg.conv_1d_ncw_fcw {dilations = dense<5> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg9, %arg9 : memref<?x?x?xf32>, memref<?x?x?xf32>) outs(%arg9 : memref<?x?x?xf32>)
    linalg.conv_2d_nhwc_hwcf {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg10, %arg10 : memref<?x?x?x?xf32>, memref<?x?x?x?xf32>) outs(%arg10 : memref<?x?x?x?xf32>)
    linalg.conv_2d_nhwc_hwcf_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg10, %arg10, %arg0, %arg0 : memref<?x?x?x?xf32>, memref<?x?x?x?xf32>, i32, i32) outs(%arg10 : memref<?x?x?x?xf32>)
    linalg.conv_2d_nhwc_fhwc {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg10, %arg10 : memref<?x?x?x?xf32>, memref<?x?x?x?xf32>) outs(%arg10 : memref<?x?x?x?xf32>)
    linalg.conv_2d_nhwc_fhwc_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg10, %arg10, %arg0, %arg0 : memref<?x?x?x?xf32>, memref<?x?x?x?xf32>, i32, i32) outs(%arg10 : memref<?x?x?x?xf32>)
    linalg.conv_2d_nchw_fchw {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg10, %arg10 : memref<?x?x?x?xf32>, memref<?x?x?x?xf32>) outs(%arg10 : memref<?x?x?x?xf32>)
    linalg.conv_2d_nchw_fchw_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg10, %arg10, %arg0, %arg0 : memref<?x?x?x?xf32>, memref<?x?x?x?xf32>, i32, i32) outs(%arg10 : memref<?x?x?x?xf32>)
    linalg.conv_2d_ngchw_fgchw {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg11, %arg11 : memref<?x?x?x?x?xf32>, memref<?x?x?x?x?xf32>) outs(%arg11 : memref<?x?x?x?x?xf32>)
    linalg.conv_2d_ngchw_gfchw {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg11, %arg11 : memref<?x?x?x?x?xf32>, memref<?x?x?x?x?xf32>) outs(%arg11 : memref<?x?x?x?x?xf32>)
    linalg.conv_2d_ngchw_gfchw_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg11, %arg11, %arg0, %arg0 : memref<?x?x?x?x?xf32>, memref<?x?x?x?x?xf32>, i32, i32) outs(%arg11 : memref<?x?x?x?x?xf32>)
    linalg.conv_2d_nhwgc_gfhwc {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg11, %arg11 : memref<?x?x?x?x?xf32>, memref<?x?x?x?x?xf32>) outs(%arg11 : memref<?x?x?x?x?xf32>)
    linalg.conv_2d_nhwgc_gfhwc_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg11, %arg11, %arg0, %arg0 : memref<?x?x?x?x?xf32>, memref<?x?x?x?x?xf32>, i32, i32) outs(%arg11 : memref<?x?x?x?x?xf32>)
    linalg.conv_3d_ndhwc_dhwcf {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%arg11, %arg11 : memref<?x?x?x?x?xf32>, memref<?x?x?x?x?xf32>) outs(%arg11 : memref<?x?x?x?x?xf32>)
    linalg.conv_3d_ndhwc_dhwcf_q {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%arg11, %arg11, %arg0, %arg0 : memref<?x?x?x?x?xf32>, memref<?x?x?x?x?xf32>, i32, i32) outs(%arg11 : memref<?x?x?x?x?xf32>)
    linalg.conv_3d_ncdhw_fcdhw {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%arg11, %arg11 : memref<?x?x?x?x?xf32>, memref<?x?x?x?x?xf32>) outs(%arg11 : memref<?x?x?x?x?xf32>)
    linalg.depthwise_conv_1d_nwc_wc {dilations = dense<5> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg9, %arg8 : memref<?x?x?xf32>, memref<?x?xf32>) outs(%arg9 : memref<?x?x?xf32>)
    linalg.depthwise_conv_1d_ncw_cw {dilations = dense<5> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg9, %arg8 : memref<?x?x?xf32>, memref<?x?xf32>) outs(%arg9 : memref<?x?x?xf32>)
    linalg.depthwise_conv_1d_nwc_wcm {dilations = dense<5> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg9, %arg9 : memref<?x?x?xf32>, memref<?x?x?xf32>) outs(%arg10 : memref<?x?x?x?xf32>)
    linalg.depthwise_conv_2d_nhwc_hwc {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg10, %arg9 : memref<?x?x?x?xf32>, memref<?x?x?xf32>) outs(%arg10 : memref<?x?x?x?xf32>)
    linalg.depthwise_conv_2d_nhwc_hwc_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg10, %arg9, %arg0, %arg0 : memref<?x?x?x?xf32>, memref<?x?x?xf32>, i32, i32) outs(%arg10 : memref<?x?x?x?xf32>)
    linalg.depthwise_conv_2d_nchw_chw {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg10, %arg9 : memref<?x?x?x?xf32>, memref<?x?x?xf32>) outs(%arg10 : memref<?x?x?x?xf32>)
    linalg.depthwise_conv_2d_nhwc_hwcm {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg10, %arg10 : memref<?x?x?x?xf32>, memref<?x?x?x?xf32>) outs(%arg11 : memref<?x?x?x?x?xf32>)
    linalg.depthwise_conv_2d_nhwc_hwcm_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg10, %arg10, %arg0, %arg0 : memref<?x?x?x?xf32>, memref<?x?x?x?xf32>, i32, i32) outs(%arg11 : memref<?x?x?x?x?xf32>)
    linalg.depthwise_conv_3d_ndhwc_dhwc {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%arg11, %arg10 : memref<?x?x?x?x?xf32>, memref<?x?x?x?xf32>) outs(%arg11 : memref<?x?x?x?x?xf32>)
    linalg.depthwise_conv_3d_ncdhw_cdhw {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%arg11, %arg10 : memref<?x?x?x?x?xf32>, memref<?x?x?x?xf32>) outs(%arg11 : memref<?x?x?x?x?xf32>)
    linalg.depthwise_conv_3d_ndhwc_dhwcm {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%arg11, %arg11 : memref<?x?x?x?x?xf32>, memref<?x?x?x?x?xf32>) outs(%arg12 : memref<?x?x?x?x?x?xf32>)
    linalg.pooling_nwc_sum {dilations = dense<5> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg9, %arg7 : memref<?x?x?xf32>, memref<?xf32>) outs(%arg9 : memref<?x?x?xf32>)
    linalg.pooling_nwc_max ins(%arg9, %arg7 : memref<?x?x?xf32>, memref<?xf32>) outs(%arg9 : memref<?x?x?xf32>)
    linalg.pooling_nwc_min ins(%arg9, %arg7 : memref<?x?x?xf32>, memref<?xf32>) outs(%arg9 : memref<?x?x?xf32>)
    linalg.pooling_nwc_max_unsigned ins(%arg4, %arg7 : memref<?x?x?xi8>, memref<?xf32>) outs(%arg4 : memref<?x?x?xi8>)
    linalg.pooling_nwc_min_unsigned ins(%arg4, %arg7 : memref<?x?x?xi8>, memref<?xf32>) outs(%arg4 : memref<?x?x?xi8>)
    linalg.pooling_ncw_sum {dilations = dense<5> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg9, %arg7 : memref<?x?x?xf32>, memref<?xf32>) outs(%arg9 : memref<?x?x?xf32>)
    linalg.pooling_ncw_max ins(%arg9, %arg7 : memref<?x?x?xf32>, memref<?xf32>) outs(%arg9 : memref<?x?x?xf32>)
    linalg.pooling_nhwc_sum {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg10, %arg8 : memref<?x?x?x?xf32>, memref<?x?xf32>) outs(%arg10 : memref<?x?x?x?xf32>)
    linalg.pooling_nhwc_max ins(%arg10, %arg8 : memref<?x?x?x?xf32>, memref<?x?xf32>) outs(%arg10 : memref<?x?x?x?xf32>)
    linalg.pooling_nhwc_min ins(%arg10, %arg8 : memref<?x?x?x?xf32>, memref<?x?xf32>) outs(%arg10 : memref<?x?x?x?xf32>)
    linalg.pooling_nhwc_max_unsigned ins(%arg5, %arg8 : memref<?x?x?x?xi8>, memref<?x?xf32>) outs(%arg5 : memref<?x?x?x?xi8>)
    linalg.pooling_nhwc_min_unsigned ins(%arg5, %arg8 : memref<?x?x?x?xi8>, memref<?x?xf32>) outs(%arg5 : memref<?x?x?x?xi8>)
    linalg.pooling_nchw_sum {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg10, %arg8 : memref<?x?x?x?xf32>, memref<?x?xf32>) outs(%arg10 : memref<?x?x?x?xf32>)
    linalg.pooling_nchw_max ins(%arg10, %arg8 : memref<?x?x?x?xf32>, memref<?x?xf32>) outs(%arg10 : memref<?x?x?x?xf32>)
    linalg.pooling_ndhwc_sum {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%arg11, %arg9 : memref<?x?x?x?x?xf32>, memref<?x?x?xf32>) outs(%arg11 : memref<?x?x?x?x?xf32>)
    linalg.pooling_ndhwc_max ins(%arg11, %arg9 : memref<?x?x?x?x?xf32>, memref<?x?x?xf32>) outs(%arg11 : memref<?x?x?x?x?xf32>)
    linalg.pooling_ndhwc_min ins(%arg11, %arg9 : memref<?x?x?x?x?xf32>, memref<?x?x?xf32>) outs(%arg11 : memref<?x?x?x?x?xf32>)
    linalg.fill_rng_2d ins(%arg1, %arg1, %arg0 : f64, f64, i32) outs(%arg8 : memref<?x?xf32>)
    return
  }
}

// -----
#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> ()>
#map2 = affine_map<(d0, d1) -> (d0)>
#map3 = affine_map<(d0) -> (d0)>
#map4 = affine_map<(d0, d1, d2) -> (d2)>
#map5 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map6 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map7 = affine_map<(d0, d1) -> (d1)>
module {
  func.func @generic(%arg0: tensor<4x4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<4xindex>, %arg3: f32, %arg4: memref<?xvector<2xf32>>) {
    %0:2 = linalg.generic {doc = "rows", indexing_maps = [#map, #map1, #map2, #map2], iterator_types = ["parallel", "reduction"], library_call = "f"} ins(%arg0, %arg3 : tensor<4x4xf32>, f32) outs(%arg1, %arg2 : tensor<4xf32>, tensor<4xindex>) attrs =  {a, b} {
    ^bb0(%in: f32, %in_0: f32, %out: f32, %out_1: index):
      %1 = linalg.index 1 : index
      linalg.yield %in, %1 {c} : f32, index
    } -> (tensor<4xf32>, tensor<4xindex>)
    linalg.generic {indexing_maps = [#map3], iterator_types = ["parallel"]} ins(%arg4 : memref<?xvector<2xf32>>) {
    ^bb0(%in: vector<2xf32>):
      linalg.yield
    }
    return
  }
  func.func @products(%arg0: tensor<4xf32>, %arg1: tensor<4x4xf32>, %arg2: tensor<2x4x4xf32>, %arg3: tensor<4x4xi8>, %arg4: tensor<4x4xi1>) {
    %0 = linalg.matmul ins(%arg1, %arg1 : tensor<4x4xf32>, tensor<4x4xf32>) outs(%arg1 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %1 = linalg.matmul indexing_maps = [#map4, #map5, #map6] ins(%arg0, %arg1 : tensor<4xf32>, tensor<4x4xf32>) outs(%arg1 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %2 = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%arg3, %arg4 : tensor<4x4xi8>, tensor<4x4xi1>) outs(%arg1 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %3 = linalg.matmul ins(%arg4, %arg4 : tensor<4x4xi1>, tensor<4x4xi1>) outs(%arg4 : tensor<4x4xi1>) -> tensor<4x4xi1>
    %4 = linalg.batch_matmul ins(%arg2, %arg2 : tensor<2x4x4xf32>, tensor<2x4x4xf32>) outs(%arg2 : tensor<2x4x4xf32>) -> tensor<2x4x4xf32>
    %5 = linalg.batch_reduce_matmul {note} ins(%arg2, %arg2 : tensor<2x4x4xf32>, tensor<2x4x4xf32>) outs(%arg1 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %6 = linalg.contract indexing_maps = [#map, #map7, #map2] ins(%arg1, %arg0 : tensor<4x4xf32>, tensor<4xf32>) outs(%arg0 : tensor<4xf32>) -> tensor<4xf32>
    return
  }
  func.func @pointwise(%arg0: f32, %arg1: tensor<4xf32>, %arg2: tensor<4x4xf32>, %arg3: tensor<4xcomplex<f64>>, %arg4: tensor<4xcomplex<f32>>) {
    %0 = linalg.fill ins(%arg0 : f32) outs(%arg2 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %1 = linalg.copy ins(%arg1 : tensor<4xf32>) outs(%arg3 : tensor<4xcomplex<f64>>) -> tensor<4xcomplex<f64>>
    %2 = linalg.copy ins(%arg3 : tensor<4xcomplex<f64>>) outs(%arg4 : tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
    %3 = linalg.elementwise kind=#linalg.elementwise_kind<square> ins(%arg2 : tensor<4x4xf32>) outs(%arg2 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %4 = linalg.elementwise kind=#linalg.elementwise_kind<max_signed> indexing_maps = [#map2, #map, #map] ins(%arg1, %arg2 : tensor<4xf32>, tensor<4x4xf32>) outs(%arg2 : tensor<4x4xf32>) -> tensor<4x4xf32>
    return
  }
  func.func @primitives(%arg0: tensor<4xf32>, %arg1: tensor<4x4xf32>, %arg2: memref<?xi8>, %arg3: memref<i8>) {
    %mapped = linalg.map { arith.subf } ins(%arg1, %arg1 : tensor<4x4xf32>, tensor<4x4xf32>) outs(%arg1 : tensor<4x4xf32>)
    %mapped_0 = linalg.map ins(%arg1, %arg1 : tensor<4x4xf32>, tensor<4x4xf32>) outs(%arg1 : tensor<4x4xf32>)
      (%in: f32, %in_2: f32, %init: f32) {
        %0 = arith.subf %in_2, %in : f32
        linalg.yield %0 : f32
      }
    linalg.map { arith.addi {overflowFlags = #arith.overflow<none>} } ins(%arg2, %arg2 : memref<?xi8>, memref<?xi8>) outs(%arg2 : memref<?xi8>) {note}
    linalg.reduce { arith.maxsi } ins(%arg2 : memref<?xi8>) outs(%arg3 : memref<i8>) dimensions = [0] 
    %reduced = linalg.reduce { arith.addf {fastmath = #arith.fastmath<fast>} } ins(%arg1 : tensor<4x4xf32>) outs(%arg0 : tensor<4xf32>) dimensions = [1] 
    %reduced_1:2 = linalg.reduce ins(%arg1, %arg1 : tensor<4x4xf32>, tensor<4x4xf32>) outs(%arg0, %arg0 : tensor<4xf32>, tensor<4xf32>) dimensions = [0] 
      (%in: f32, %in_2: f32, %init: f32, %init_3: f32) {
        linalg.yield %in_2, %init : f32, f32
      }
    %transposed = linalg.transpose ins(%arg1 : tensor<4x4xf32>) outs(%arg1 : tensor<4x4xf32>) permutation = [1, 0]  {note}
    %broadcasted = linalg.broadcast ins(%arg0 : tensor<4xf32>) outs(%arg1 : tensor<4x4xf32>) dimensions = [0] 
    return
  }
  func.func @packing(%arg0: tensor<4x4xf32>, %arg1: tensor<?x2x?x3xf32>, %arg2: tensor<2x4x2xf32>, %arg3: index, %arg4: f32) {
    %pack = linalg.pack %arg0 padding_value(%arg4 : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [%arg3, 3] into %arg1 : tensor<4x4xf32> -> tensor<?x2x?x3xf32>
    %unpack = linalg.unpack %arg2 inner_dims_pos = [0] inner_tiles = [2] into %arg0 {note} : tensor<2x4x2xf32> -> tensor<4x4xf32>
    return
  }
  func.func @aggregates(%arg0: tensor<4x4xf32>, %arg1: memref<?xf32>, %arg2: tensor<2x3x3x5xf32>, %arg3: tensor<4x4x5x2xf32>, %arg4: tensor<1x6x6x5xf32>, %arg5: tensor<4x4x2x2x1x5xf32>, %arg6: tensor<1x4x4x5xf32>) {
    %0 = linalg.softmax dimension(1) ins(%arg0 : tensor<4x4xf32>) outs(%arg0 : tensor<4x4xf32>) -> tensor<4x4xf32>
    linalg.softmax dimension(0) ins(%arg1 : memref<?xf32>) outs(%arg1 : memref<?xf32>)
    %1 = linalg.winograd_filter_transform fmr(F_2_3) ins(%arg2 : tensor<2x3x3x5xf32>) outs(%arg3 : tensor<4x4x5x2xf32>) -> tensor<4x4x5x2xf32>
    %2 = linalg.winograd_input_transform fmr(F_2_3) ins(%arg4 : tensor<1x6x6x5xf32>) outs(%arg5 : tensor<4x4x2x2x1x5xf32>) -> tensor<4x4x2x2x1x5xf32>
    %3 = linalg.winograd_output_transform fmr(F_2_3) ins(%arg5 : tensor<4x4x2x2x1x5xf32>) outs(%arg6 : tensor<1x4x4x5xf32>) -> tensor<1x4x4x5xf32>
    return
  }
}

// -----
module {
  func.func @intrinsics(%arg0: f32) {
    %0 = llvm.call_intrinsic "llvm.exp2"(%arg0) {fastmathFlags = #llvm.fastmath<nnan, ninf>} : (f32) -> f32
    llvm.call_intrinsic "llvm.trap"() : () -> ()
    return
  }
}

// -----
module {
  func.func @all(%arg0: f32, %arg1: vector<2xf16>, %arg2: i32) {
    %0 = math.absf %arg0 : f32
    %1 = math.acos %arg0 : f32
    %2 = math.acosh %arg0 : f32
    %3 = math.asin %arg0 : f32
    %4 = math.asinh %arg0 : f32
    %5 = math.atan %arg0 : f32
    %6 = math.atanh %arg0 : f32
    %7 = math.cbrt %arg0 : f32
    %8 = math.ceil %arg0 : f32
    %9 = math.cos %arg0 : f32
    %10 = math.cosh %arg0 : f32
    %11 = math.erf %arg0 : f32
    %12 = math.erfc %arg0 : f32
    %13 = math.exp %arg0 : f32
    %14 = math.exp2 %arg0 : f32
    %15 = math.expm1 %arg0 : f32
    %16 = math.floor %arg0 : f32
    %17 = math.log %arg0 : f32
    %18 = math.log10 %arg0 : f32
    %19 = math.log1p %arg0 : f32
    %20 = math.log2 %arg0 : f32
    %21 = math.round %arg0 : f32
    %22 = math.roundeven %arg0 : f32
    %23 = math.rsqrt %arg0 : f32
    %24 = math.sin %arg0 : f32
    %25 = math.sinh %arg0 : f32
    %26 = math.sqrt %arg0 : f32
    %27 = math.tan %arg0 : f32
    %28 = math.tanh %arg0 : f32
    %29 = math.trunc %arg0 : f32
    %30 = math.atan2 %arg1, %arg1 fastmath<afn> : vector<2xf16>
    %31 = math.copysign %arg1, %arg1 fastmath<afn> : vector<2xf16>
    %32 = math.powf %arg1, %arg1 fastmath<afn> : vector<2xf16>
    %33 = math.isfinite %arg1 : vector<2xf16>
    %34 = math.isinf %arg1 : vector<2xf16>
    %35 = math.isnan %arg1 : vector<2xf16>
    %36 = math.isnormal %arg1 : vector<2xf16>
    %37 = math.absi %arg2 : i32
    %38 = math.ctlz %arg2 : i32
    %39 = math.ctpop %arg2 : i32
    %40 = math.cttz %arg2 : i32
    %41 = math.ipowi %arg2, %arg2 : i32
    %42 = math.clampf %arg0 to [%arg0, %arg0] fastmath<nnan> : f32
    %43 = math.fma %arg0, %arg0, %arg0 : f32
    %sin, %cos = math.sincos %arg0 : f32
    %44 = math.fpowi %arg0, %arg2 : f32, i32
    return
  }
}

// -----
module {
  memref.global "private" constant @table : memref<2x2xi8> = dense<[[1, 2], [3, 4]]> {alignment = 16 : i64}
  memref.global @scratch : memref<8xf32, 2> = uninitialized
  memref.global @elsewhere : memref<f64>
  memref.global "public" @ones : memref<3xf16> = dense<1.000000e+00>
  func.func @allocation(%arg0: index, %arg1: f32) -> f32 {
    %alloc = memref.alloc(%arg0) {alignment = 64 : i64} : memref<?xf32>
    %alloc_0 = memref.alloc()[%arg0] : memref<4xf32, strided<[1], offset: ?>>
    %0 = memref.realloc %alloc : memref<?xf32> to memref<16xf32>
    %1 = memref.realloc %0(%arg0) {alignment = 8 : i64} : memref<16xf32> to memref<?xf32>
    memref.dealloc %1 : memref<?xf32>
    memref.alloca_scope  {
      %alloca = memref.alloca(%arg0, %arg0) : memref<?x2x?xi1>
    } {note}
    %2 = memref.alloca_scope  -> (f32) {
      memref.alloca_scope.return %arg1 : f32
    }
    %3 = memref.get_global @table : memref<2x2xi8> {note}
    return %2 : f32
  }
  func.func @access(%arg0: memref<4x?xf32>, %arg1: memref<i32>, %arg2: index, %arg3: i32, %arg4: memref<*xf32>) {
    %0 = memref.load %arg0[%arg2, %arg2] : memref<4x?xf32>
    memref.store %0, %arg0[%arg2, %arg2] {alignment = 4 : i64, nontemporal = true} : memref<4x?xf32>
    memref.copy %arg0, %arg4 : memref<4x?xf32> to memref<*xf32>
    memref.prefetch %arg0[%arg2, %arg2], write, locality<2>, instr : memref<4x?xf32>
    memref.prefetch %arg1[], read, locality<0>, data : memref<i32>
    %1 = memref.atomic_rmw maxu %arg3, %arg1[] : (i32, memref<i32>) -> i32
    %2 = memref.generic_atomic_rmw %arg0[%arg2, %arg2] : memref<4x?xf32> {
    ^bb0(%arg5: f32):
      %3 = arith.addf %arg5, %arg5 : f32
      memref.atomic_yield %3 : f32
    } {note}
    memref.dma_start %arg0[%arg2, %arg2], %arg0[%arg2, %arg2], %arg2, %arg1[] : memref<4x?xf32>, memref<4x?xf32>, memref<i32>
    memref.dma_start %arg0[%arg2, %arg2], %arg0[%arg2, %arg2], %arg2, %arg1[], %arg2, %arg2 : memref<4x?xf32>, memref<4x?xf32>, memref<i32>
    memref.dma_wait %arg1[], %arg2 : memref<i32>
    return
  }
  func.func @metadata(%arg0: memref<4x?xf32, 1>, %arg1: memref<i32>, %arg2: index, %arg3: memref<*xf32>) {
    %dim = memref.dim {note} %arg3, %arg2 : memref<*xf32>
    %0 = memref.rank %arg3 : memref<*xf32>
    %intptr = memref.extract_aligned_pointer_as_index %arg0 : memref<4x?xf32, 1> -> index
    %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %arg0 : memref<4x?xf32, 1> -> memref<f32, 1>, index, index, index, index, index
    %base_buffer_0, %offset_1 = memref.extract_strided_metadata %arg1 : memref<i32> -> memref<i32>, index
    %assume_align = memref.assume_alignment %arg1, 32 : memref<i32>
    %1:2 = memref.distinct_objects %arg0, %arg1 : memref<4x?xf32, 1>, memref<i32>
    return
  }
  func.func @views(%arg0: memref<6x8xf32>, %arg1: index, %arg2: memref<?xi8>, %arg3: memref<1xi32>) {
    %cast = memref.cast %arg0 : memref<6x8xf32> to memref<*xf32>
    %memspacecast = memref.memory_space_cast %arg0 : memref<6x8xf32> to memref<6x8xf32, "far">
    %subview = memref.subview %arg0[2, %arg1] [1, 3] [1, 2] : memref<6x8xf32> to memref<3xf32, strided<[2], offset: ?>>
    %reinterpret_cast = memref.reinterpret_cast %cast to offset: [%arg1], sizes: [2, %arg1], strides: [%arg1, 1] : memref<*xf32> to memref<2x?xf32, strided<[?, 1], offset: ?>>
    %transpose = memref.transpose %arg0 (d0, d1) -> (d1, d0) : memref<6x8xf32> to memref<8x6xf32, strided<[1, 8]>>
    %view = memref.view %arg2[%arg1][%arg1] : memref<?xi8> to memref<?x2xf64>
    %expand_shape = memref.expand_shape %transpose [[0, 1], [2]] output_shape [2, 4, 6] : memref<8x6xf32, strided<[1, 8]>> into memref<2x4x6xf32, strided<[4, 1, 8]>>
    %collapse_shape = memref.collapse_shape %view [[0, 1]] : memref<?x2xf64> into memref<?xf64>
    %expand_shape_0 = memref.expand_shape %collapse_shape [[0, 1]] output_shape [%arg1, 2] : memref<?xf64> into memref<?x2xf64>
    %reshape = memref.reshape %arg0(%arg3) : (memref<6x8xf32>, memref<1xi32>) -> memref<48xf32>
    return
  }
}

// -----
!Z17_i32 = !mod_arith.int<17 : i32>
!Z97_i64 = !mod_arith.int<97 : i64>
module {
  func.func @ops(%arg0: !Z17_i32, %arg1: tensor<?x!Z17_i32>, %arg2: i32) attributes {root = #mod_arith.value<2 : !Z17_i32> : !Z17_i32} {
    %0 = mod_arith.constant -3 : !Z17_i32
    %1 = mod_arith.constant dense<[[1, 2], [3, 40]]> : tensor<2x2x!Z17_i32>
    %2 = mod_arith.encapsulate %arg2 : i32 -> !Z17_i32
    %3 = mod_arith.lift centered %arg1 : tensor<?x!Z17_i32> -> tensor<?xi32>
    %4 = mod_arith.reduce %arg0 : !Z17_i32
    %5 = mod_arith.add %arg0, %arg0 : !Z17_i32
    %6 = mod_arith.sub %arg1, %arg1 : tensor<?x!Z17_i32>
    %7 = mod_arith.mul %arg0, %arg0 : !Z17_i32
    %8 = mod_arith.mac %arg0, %arg0, %0 : !Z17_i32
    %9 = mod_arith.mod_switch %arg0 : !Z17_i32 to !Z97_i64
    %10 = mod_arith.barrett_reduce %arg2 <modulus = 17 : i64> : i32
    %11 = mod_arith.barrett_reduce %arg2 <modulus = 17 : i64> : i32
    %12 = mod_arith.subifge %arg2, %arg2 : i32
    return
  }
}

// -----
module {
  normalform.module @outer [#wave.normal_form<index_exprs>] attributes {test.note} {
    normalform.module [] {
    }
  }
}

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
module {
  func.func @ops(%arg0: !poly1, %arg1: tensor<2x!poly1>, %arg2: !Z17_i32, %arg3: index, %arg4: f32) {
    %0 = polynomial.constant int<-3 + -1x + 20x**2> : !poly1
    %1 = polynomial.constant float<1.0 + x + 1.0e-07x**2> : !poly
    %2 = polynomial.constant #polynomial<rns_polynomial<dense<1> : tensor<2x4xi32>> : !poly3> : !poly3
    %3 = polynomial.add %arg0, %0 : !poly1
    %4 = polynomial.sub %arg1, %arg1 : tensor<2x!poly1>
    %5 = polynomial.mul %arg0, %arg0 : !poly1
    %6 = polynomial.mul_scalar %arg1, %arg2 : tensor<2x!poly1>, !Z17_i32
    %degree, %coefficient = polynomial.leading_term %arg0 : !poly1 -> (index, !Z17_i32)
    %7 = polynomial.monomial %arg2, %arg3 : (!Z17_i32, index) -> !poly1
    %8 = polynomial.monic_monomial_mul %arg0, %arg3 : (!poly1, index) -> !poly1
    %9 = polynomial.to_tensor %arg0 : !poly1 -> tensor<4x!Z17_i32>
    %10 = polynomial.from_tensor %9 : tensor<4x!Z17_i32> -> !poly1
    %11 = polynomial.ntt %arg0 <root = <value = #mod_arith.value<2 : !Z17_i32> : !Z17_i32, degree = 8 : i32>> : !poly1
    %12 = polynomial.ntt %arg0 <root = <value = #mod_arith.value<2 : !Z17_i32> : !Z17_i32, degree = 8 : i32>> : !poly1
    %13 = polynomial.intt %11 : !poly2
    %14 = polynomial.extract_slice %2 <start = 0, size = 1> : !poly3 -> !poly4
    %15 = polynomial.mod_switch %arg0 : !poly1 to !poly3
    %16 = polynomial.eval #polynomial<typed_chebyshev_polynomial <[1.000000e+00, 5.000000e-01]> : !poly>, %arg4 : f32
    %17 = polynomial.apply_coefficientwise(%arg0 : !poly1) {
    ^bb0(%arg5: !Z17_i32, %arg6: index):
      polynomial.yield %arg2 : !Z17_i32
    } -> !poly1
    return
  }
}

// -----
#ring_Z256_-1_x8 = #polynomial.ring<coefficientType = i8, coefficientModulus = 256, polynomialModulus = <-1 + x**8>>
!poly = !polynomial.polynomial<ring = #ring_Z256_-1_x8>
module {
  func.func @old(%arg0: !poly, %arg1: index) {
    %0 = polynomial.constant int<1 + x> : !poly
    %1 = polynomial.constant int<-1 + x**8> : !poly
    %2 = polynomial.add %arg0, %0 : !poly
    %3 = polynomial.monic_monomial_mul %arg0, %arg1 : (!poly, index) -> !poly
    return
  }
}

// -----
!Z7_i8 = !mod_arith.int<7 : i8>
!Z9_i8 = !mod_arith.int<9 : i8>
!rns_L0 = !rns.rns<!Z9_i8>
!rns_L1 = !rns.rns<!Z7_i8, !Z9_i8>
module {
  func.func @ops(%arg0: tensor<3x!rns_L1>, %arg1: !Z7_i8, %arg2: !Z9_i8) {
    %0 = rns.constant <[#mod_arith.value<1 : !Z7_i8> : !Z7_i8, #mod_arith.value<2 : !Z9_i8> : !Z9_i8]> : !rns_L1
    %1 = rns.extract_slice %arg0 <start = 1, size = 1> : tensor<3x!rns_L1> -> tensor<3x!rns_L0>
    %2 = rns.extract_slice %arg0 <start = 1, size = 1> : tensor<3x!rns_L1> -> tensor<3x!rns_L0>
    %3 = rns.extract_residue %0 <index = 1> : !rns_L1 -> !Z9_i8
    %4 = rns.pack %arg1, %arg2 : !Z7_i8, !Z9_i8
    %5 = rns.convert_basis %4 <targetBasis = !rns_L0> : !rns_L1 -> !rns_L0
    return
  }
}

// -----
module {
  func.func @sequential(%arg0: index, %arg1: i8, %arg2: i1, %arg3: f32) {
    scf.for %arg4 = %arg0 to %arg0 step %arg0 {
      scf.if %arg2 {
      } {tag}
    }
    %0 = scf.for unsigned %arg4 = %arg1 to %arg1 step %arg1 iter_args(%arg5 = %arg3) -> (f32)  : i8 {
      %4 = scf.if %arg2 -> (f32) {
        scf.yield %arg5 : f32
      } else {
        scf.yield %arg3 : f32
      }
      scf.yield %4 : f32
    }
    %1 = scf.while (%arg4 = %arg3) : (f32) -> i8 {
      scf.condition(%arg2) %arg1 : i8
    } do {
    ^bb0(%arg4: i8):
      scf.yield %arg3 : f32
    } attributes {tag}
    %2 = scf.index_switch %arg0 -> f32 
    case -2 {
      scf.yield %arg3 : f32
    }
    default {
      scf.yield %0 : f32
    }
    scf.index_switch %arg0 
    default {
    }
    %3 = scf.execute_region -> i8 no_inline {
      cf.br ^bb1
    ^bb1:  // pred: ^bb0
      scf.yield %arg1 : i8
    }
    return
  }
  func.func @parallel(%arg0: index, %arg1: f32, %arg2: tensor<4xf32>) {
    scf.parallel (%arg3, %arg4) = (%arg0, %arg0) to (%arg0, %arg0) step (%arg0, %arg0) {
      scf.reduce 
    }
    %0 = scf.parallel (%arg3) = (%arg0) to (%arg0) step (%arg0) init (%arg1) -> f32 {
      scf.reduce(%arg1 : f32) {
      ^bb0(%arg4: f32, %arg5: f32):
        scf.reduce.return %arg4 : f32
      }
    }
    scf.forall (%arg3, %arg4) in (4, %arg0) {
    }
    %1 = scf.forall (%arg3) = (%arg0) to (8) step (2) shared_outs(%arg4 = %arg2) -> (tensor<4xf32>) {
      scf.forall.in_parallel {
      }
    }
    return
  }
}

// -----
module {
  func.func @making(%arg0: f32, %arg1: index) {
    %0 = tensor.empty(%arg1) : tensor<?x3xf32, "packed">
    %splat = tensor.splat %arg0 : tensor<5xf32>
    %splat_0 = tensor.splat %arg0[%arg1, %arg1] {note} : tensor<?x2x?xf32>
    %from_elements = tensor.from_elements %arg0, %arg0 : tensor<1x2xf32>
    %from_elements_1 = tensor.from_elements  : tensor<0xf32>
    %generated = tensor.generate %arg1 {
    ^bb0(%arg2: index, %arg3: index):
      tensor.yield %arg3 : index
    } : tensor<7x?xindex>
    %generated_2 = tensor.generate  {
      tensor.yield %arg0 : f32
    } {note} : tensor<f32>
    return
  }
  func.func @elements_and_types(%arg0: tensor<3x?xi16>, %arg1: tensor<*xi16>, %arg2: index) {
    %extracted = tensor.extract %arg0[%arg2, %arg2] : tensor<3x?xi16>
    %inserted = tensor.insert %extracted into %arg0[%arg2, %arg2] : tensor<3x?xi16>
    %dim = tensor.dim {note} %arg1, %arg2 : tensor<*xi16>
    %rank = tensor.rank %arg1 : tensor<*xi16>
    %cast = tensor.cast %arg1 : tensor<*xi16> to tensor<?xi16>
    %0 = tensor.bitcast %arg0 : tensor<3x?xi16> to tensor<?x5xbf16>
    return
  }
  func.func @slices(%arg0: tensor<9x?x6xf64>, %arg1: index, %arg2: tensor<7x2xi32>) {
    %extracted_slice = tensor.extract_slice %arg0[2, %arg1, 5] [1, %arg1, 3] [1, %arg1, -2] : tensor<9x?x6xf64> to tensor<?x3xf64>
    %inserted_slice = tensor.insert_slice %extracted_slice into %arg0[%arg1, 0, 0] [%arg1, 1, 3] [2, 1, 1] : tensor<?x3xf64> into tensor<9x?x6xf64>
    %gather = tensor.gather %arg0[%arg2] gather_dims([0, 1]) : (tensor<9x?x6xf64>, tensor<7x2xi32>) -> tensor<7x6xf64>
    %gather_0 = tensor.gather %arg0[%arg2] gather_dims([0, 2]) unique : (tensor<9x?x6xf64>, tensor<7x2xi32>) -> tensor<7x1x?x1xf64>
    %scatter = tensor.scatter %gather into %arg0[%arg2] scatter_dims([0, 1]) unique : (tensor<7x6xf64>, tensor<9x?x6xf64>, tensor<7x2xi32>) -> tensor<9x?x6xf64>
    %0 = scf.forall (%arg3) in (9) shared_outs(%arg4 = %arg0) -> (tensor<9x?x6xf64>) {
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %extracted_slice into %arg4[%arg3, 0, 0] [1, %arg1, 3] [1, 1, 1] : tensor<?x3xf64> into tensor<9x?x6xf64>
      }
    }
    return
  }
  func.func @reshapes(%arg0: tensor<?x6xi8>, %arg1: tensor<i8>, %arg2: tensor<3xindex>, %arg3: index, %arg4: i8) {
    %expanded = tensor.expand_shape %arg0 [[0, 1], [2, 3]] output_shape [%arg3, 5, 2, 3] : tensor<?x6xi8> into tensor<?x5x2x3xi8>
    %collapsed = tensor.collapse_shape %expanded [[0], [1, 2, 3]] : tensor<?x5x2x3xi8> into tensor<?x30xi8>
    %expanded_0 = tensor.expand_shape %arg1 [] output_shape [1, 1] : tensor<i8> into tensor<1x1xi8>
    %reshape = tensor.reshape %arg0(%arg2) : (tensor<?x6xi8>, tensor<3xindex>) -> tensor<?x?x2xi8>
    %concat = tensor.concat dim(1) %arg0, %collapsed : (tensor<?x6xi8>, tensor<?x30xi8>) -> tensor<4x36xi8>
    %padded = tensor.pad %arg0 nofold low[%arg3, 1] high[0, 2] {
    ^bb0(%arg5: index, %arg6: index):
      tensor.yield %arg4 : i8
    } : tensor<?x6xi8> to tensor<16x9xi8>
    return
  }
}

// -----
module {
  func.func @undefined() {
    %0 = ub.poison : i32
    %1 = ub.poison : vector<4xf32>
    ub.unreachable
  }
}

// -----
#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d1)>
#map2 = affine_map<(d0, d1) -> (d0)>
#map3 = affine_map<(d0, d1) -> (d1, 0, d0)>
module {
  func.func @shapes(%arg0: f32, %arg1: vector<4xf32>, %arg2: vector<2x4xf32>, %arg3: vector<f32>) {
    %0 = vector.broadcast %arg0 : f32 to vector<2x[4]xf32>
    %1 = vector.broadcast %arg1 : vector<4xf32> to vector<3x4xf32>
    %2 = vector.step : vector<8xindex>
    %vscale = vector.vscale
    %3 = vector.from_elements %arg0, %arg0 : vector<1x2xf32>
    %4:4 = vector.to_elements %arg1 : vector<4xf32>
    %5 = vector.shuffle %arg1, %arg1 [7, -1, 0] : vector<4xf32>, vector<4xf32>
    %6 = vector.shuffle %arg3, %arg3 [1, 0] : vector<f32>, vector<f32>
    %7 = vector.interleave %arg2, %arg2 : vector<2x4xf32> -> vector<2x8xf32>
    %res1, %res2 = vector.deinterleave %arg2 : vector<2x4xf32> -> vector<2x2xf32>
    %8 = vector.shape_cast %arg2 : vector<2x4xf32> to vector<8xf32>
    %9 = vector.bitcast %arg2 : vector<2x4xf32> to vector<2x16xi8>
    %10 = vector.transpose %arg2, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
    return
  }
  func.func @parts(%arg0: f32, %arg1: index, %arg2: vector<4xf32>, %arg3: vector<3x4xf32>, %arg4: vector<[8]xf32>) {
    %0 = vector.extract %arg3[%arg1, 2] : f32 from vector<3x4xf32>
    %1 = vector.extract %arg3[-1] : vector<4xf32> from vector<3x4xf32>
    %2 = vector.insert %arg0, %arg3 [1, %arg1] : f32 into vector<3x4xf32>
    %3 = vector.insert %arg2, %arg3 [2] : vector<4xf32> into vector<3x4xf32>
    %4 = vector.extract_strided_slice %arg3 {offsets = [1], sizes = [2], strides = [1]} : vector<3x4xf32> to vector<2x4xf32>
    %5 = vector.insert_strided_slice %arg2, %arg3 {offsets = [2, 0], strides = [1]} : vector<4xf32> into vector<3x4xf32>
    %6 = vector.scalable.extract %arg4[4] : vector<4xf32> from vector<[8]xf32>
    %7 = vector.scalable.insert %arg2, %arg4[4] : vector<4xf32> into vector<[8]xf32>
    return
  }
  func.func @combining(%arg0: f32, %arg1: vector<4xf32>, %arg2: vector<4x4xf32>) {
    %0 = vector.reduction <add>, %arg1, %arg0 fastmath<reassoc> : vector<4xf32> into f32
    %1 = vector.multi_reduction <maximumf>, %arg2, %arg1 [1] : vector<4x4xf32> to vector<4xf32>
    %dest, %accumulated_value = vector.scan <mul>, %arg2, %arg1 {inclusive = false, reduction_dim = 0 : i64} : vector<4x4xf32>, vector<4xf32>
    %2 = vector.fma %arg1, %arg1, %arg1 : vector<4xf32>
    %3 = vector.outerproduct %arg1, %arg0 : vector<4xf32>, f32
    %4 = vector.outerproduct %arg1, %arg1, %arg2 {kind = #vector.kind<add>} : vector<4xf32>, vector<4xf32>
    %5 = vector.contract {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "reduction"], kind = #vector.kind<add>} %arg2, %arg1, %arg1 {note} : vector<4x4xf32>, vector<4xf32> into vector<4xf32>
    return
  }
  func.func @memory(%arg0: memref<8x8xf32>, %arg1: tensor<?xf32>, %arg2: index, %arg3: vector<4xi1>, %arg4: vector<4xi32>) {
    %0 = vector.load %arg0[%arg2, %arg2] {alignment = 16 : i64, nontemporal = true} : memref<8x8xf32>, vector<4xf32>
    vector.store %0, %arg0[%arg2, %arg2] : memref<8x8xf32>, vector<4xf32>
    %1 = vector.maskedload %arg0[%arg2, %arg2], %arg3, %0 : memref<8x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.maskedstore %arg0[%arg2, %arg2], %arg3, %0 : memref<8x8xf32>, vector<4xi1>, vector<4xf32>
    %2 = vector.expandload %arg0[%arg2, %arg2], %arg3, %0 : memref<8x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.compressstore %arg0[%arg2, %arg2], %arg3, %0 : memref<8x8xf32>, vector<4xi1>, vector<4xf32>
    %3 = vector.gather %arg1[%arg2] [%arg4], %arg3, %0 : tensor<?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.scatter %arg0[%arg2, %arg2] [%arg4], %arg3, %0 : memref<8x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
    %4 = vector.scatter %arg1[%arg2] [%arg4], %arg3, %0 : tensor<?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> -> tensor<?xf32>
    %5 = vector.type_cast %arg0 : memref<8x8xf32> to memref<vector<8x8xf32>>
    return
  }
  func.func @transfers(%arg0: memref<?x?xf32>, %arg1: tensor<8x8xf32>, %arg2: index, %arg3: f32, %arg4: vector<4x2xi1>) {
    %0 = vector.transfer_read %arg0[%arg2, %arg2], %arg3 : memref<?x?xf32>, vector<4xf32>
    %1 = vector.transfer_read %arg1[%arg2, %arg2], %arg3, %arg4 {permutation_map = #map3} : tensor<8x8xf32>, vector<2x3x4xf32>
    vector.transfer_write %0, %arg0[%arg2, %arg2] {in_bounds = [true]} : vector<4xf32>, memref<?x?xf32>
    %2 = vector.transfer_write %0, %arg1[%arg2, %arg2] : vector<4xf32>, tensor<8x8xf32>
    return
  }
  func.func @masks(%arg0: memref<?xf32>, %arg1: index, %arg2: f32, %arg3: vector<4xf32>) {
    %0 = vector.constant_mask [3] : vector<4xi1>
    %1 = vector.create_mask %arg1, %arg1 : vector<2x[4]xi1>
    %2 = vector.mask %0 { vector.reduction <add>, %arg3 : vector<4xf32> into f32 } : vector<4xi1> -> f32
    vector.mask %0 { vector.transfer_write %arg3, %arg0[%arg1] : vector<4xf32>, memref<?xf32> } : vector<4xi1>
    %3 = vector.mask %0, %arg3 { vector.yield %arg3 : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
    return
  }
  func.func @printing(%arg0: f32) {
    vector.print %arg0 : f32
    vector.print %arg0 : f32 punctuation <comma>
    vector.print punctuation <open>
    vector.print str "done\0A"
    return
  }
}

// -----
#idxmap = #wave.index_mapping<[#wave.index_symbol<WG0>, #wave.symbol<"TILE">] -> (WG0 * TILE, 1, <NULL>)>
module {
  func.func private @constraints() attributes {wave.constraints = [#wave.hardware_constraint<threads_per_wave = 32, waves_per_block = [2, 1, 1], mma_type = <i32_16x16x16_i8>, vector_shapes = <@M = 4 : i64>>, #wave.workgroup_constraint<dim = <"M">, tile_size = <[#wave.symbol<"TILE">] -> (TILE)>, workgroup_dim = <x>>, #wave.workgroup_constraint<dim = <"N 2">, tile_size = <[#wave.symbol<"TILE">] -> (TILE)>, workgroup_dim = <x>, primary = false>, #wave.wave_constraint<dim = <"M">, tile_size = <[] -> (16)>>, #wave.tiling_constraint<dim = <"M">, tile_size = <[#wave.symbol<"TILE">] -> (TILE)>>, #wave.device_constraint<dim = <"M">, tile_size = <[#wave.symbol<"TILE">] -> (TILE)>, device_dim = 1>], wave.hyperparameters = #wave.hyperparameters<@M = 64 : i64, @"N 2" = 64 : i64, @TILE = #wave.expr_list<[#wave.symbol<"M">] -> (M ceildiv 2)>>}
  func.func @arithmetic(%arg0: f32, %arg1: !wave.tensor<[@M] of f32>, %arg2: !wave.tensor<any of f32>) {
    %0 = wave.register %arg0 index [#wave.symbol_mapping<@N = #idxmap, @M = #idxmap>] vector_shape [#wave.symbol_mapping<@M = 2 : i64>] : !wave.tensor<[@M, @N] of f32, <register>>
    %1 = wave.add %0, %0 : (!wave.tensor<[@M, @N] of f32, <register>>, !wave.tensor<[@M, @N] of f32, <register>>) -> !wave.tensor<[@M, @N] of f32, <register>>
    %2 = wave.sub %0, %0 : (!wave.tensor<[@M, @N] of f32, <register>>, !wave.tensor<[@M, @N] of f32, <register>>) -> !wave.tensor<[@M, @N] of f32, <register>>
    %3 = wave.mul %0, %0 : (!wave.tensor<[@M, @N] of f32, <register>>, !wave.tensor<[@M, @N] of f32, <register>>) -> !wave.tensor<[@M, @N] of f32, <register>>
    %4 = wave.div %0, %0 : (!wave.tensor<[@M, @N] of f32, <register>>, !wave.tensor<[@M, @N] of f32, <register>>) -> !wave.tensor<[@M, @N] of f32, <register>>
    %5 = wave.max %0, %0 : (!wave.tensor<[@M, @N] of f32, <register>>, !wave.tensor<[@M, @N] of f32, <register>>) -> !wave.tensor<[@M, @N] of f32, <register>>
    %6 = wave.min %0, %arg2 : (!wave.tensor<[@M, @N] of f32, <register>>, !wave.tensor<any of f32>) -> !wave.tensor<[@M, @N] of f32, <register>>
    %7 = wave.exp2 %0 : (!wave.tensor<[@M, @N] of f32, <register>>) -> !wave.tensor<[@M, @N] of f32, <register>>
    %8 = wave.reciprocal %0 : (!wave.tensor<[@M, @N] of f32, <register>>) -> !wave.tensor<[@M, @N] of f32, <register>>
    %9 = wave.self_index @M {elements_per_thread = 2 : i64} : !wave.tensor<[@M] of i32>
    %10 = wave.apply_expr(%9) lt <[#wave.operand<0>, #wave.symbol<"M">] -> (_Operand_0, M - 1)> : (!wave.tensor<[@M] of i32>) -> !wave.tensor<[@M] of i1>
    %11 = wave.cast %9 : !wave.tensor<[@M] of i32> to !wave.tensor<[@M] of f32>
    %12 = wave.select %10, %11, %arg1 : (!wave.tensor<[@M] of i1>, !wave.tensor<[@M] of f32>, !wave.tensor<[@M] of f32>) -> !wave.tensor<[@M] of f32>
    %13 = wave.shuffle down %0, 1, 64 : (!wave.tensor<[@M, @N] of f32, <register>>) -> !wave.tensor<[@M, @N] of f32, <register>>
    %14 = wave.sum %0, %0 init(%arg1) <warp> : (!wave.tensor<[@M, @N] of f32, <register>>, !wave.tensor<[@M, @N] of f32, <register>>, !wave.tensor<[@M] of f32>) -> !wave.tensor<[@M] of f32>
    %15 = wave.max_element %arg2 init(%arg1) along @N <block> : (!wave.tensor<any of f32>, !wave.tensor<[@M] of f32>) -> !wave.tensor<[@M] of f32>
    return
  }
  func.func @shapes(%arg0: !wave.tensor<[@M, @N] of f32, <register>>, %arg1: vector<2xf32>) {
    %0 = wave.permute %arg0 : !wave.tensor<[@M, @N] of f32, <register>> to !wave.tensor<[@N, @M] of f32>
    %1 = wave.extract %arg0[<[#wave.index_symbol<T0>] -> (T0 mod 4)>] : (!wave.tensor<[@M, @N] of f32, <register>>) -> !wave.tensor<[@M] of f32>
    %2 = wave.broadcast %1 : (!wave.tensor<[@M] of f32>) -> !wave.tensor<[@M, @N] of f32, <register>>
    %3 = wave.reshape %arg1, %arg1 {target_vector_shape = {}} : vector<2xf32> to vector<4xf32>
    %4 = wave.extract_slice %3 {offset = #wave.expr_list<[] -> (1)>, size = #wave.expr_list<[] -> (2)>, stride = #wave.expr_list<[] -> (1)>} : (vector<4xf32>) -> vector<2xf32>
    %5 = wave.bitcast %arg1 : vector<2xf32> to vector<8xi8>
    return
  }
  func.func @memory(%arg0: !wave.tensor<[@M, @N] of f32, <global>>, %arg1: !wave.tensor<[@M, @N] of f32, <register>>) {
    %0 = wave.allocate {distributed_shape = #wave.expr_list<[] -> (1024)>, tail_padding = 8 : i64} : !wave.tensor<[@M] of i8, <shared>>
    %1 = wave.allocate in %0 : !wave.tensor<[@M] of i8, <shared>> {distributed_shape = #wave.expr_list<[#wave.symbol<"TILE">] -> (TILE)>, offset = 16 : i64, padding = 1 : i64} : !wave.tensor<[@N, @M] of f32, <shared>>
    %2 = wave.iterate @N iter_args(%arg1) captures(%arg0) attributes {test.note} {
    ^bb0(%arg2: !wave.tensor<[@M, @N] of f32, <register>>, %arg3: !wave.tensor<[@M, @N] of f32, <global>>):
      %3 = wave.read %arg3 {bounds = #wave.symbol_mapping<@M = #wave.expr_list<[#wave.symbol<"TILE">] -> (TILE)>>} : (!wave.tensor<[@M, @N] of f32, <global>>) -> !wave.tensor<[@M, @N] of f32, <register>>
      wave.write %3, %1 {mapping = #wave.expr_list<[](d0, d1) -> (d1, d0)>} : !wave.tensor<[@M, @N] of f32, <register>>, !wave.tensor<[@N, @M] of f32, <shared>>
      wave.yield %3 : !wave.tensor<[@M, @N] of f32, <register>>
    } : (!wave.tensor<[@M, @N] of f32, <register>>, !wave.tensor<[@M, @N] of f32, <global>>) -> !wave.tensor<[@M, @N] of f32, <register>>
    wave.iterate @M {
      wave.yield
    } : () -> ()
    return
  }
  func.func @products(%arg0: vector<4xf16>, %arg1: vector<32xf4E2M1FN>, %arg2: vector<1xf8E8M0FNU>, %arg3: vector<4xf32>) {
    %0 = wave.mma %arg0, %arg0, %arg3 : (vector<4xf16>, vector<4xf16>, vector<4xf32>) -> vector<4xf32>
    %1 = wave.scaled_mma %arg1, %arg2, %arg1, %arg2, %arg3 {kind = #wave.mma_kind<f32_16x16x128_f8f6f4>} : (vector<32xf4E2M1FN>, vector<1xf8E8M0FNU>, vector<32xf4E2M1FN>, vector<1xf8E8M0FNU>, vector<4xf32>) -> vector<4xf32>
    return
  }
}

// -----
module {
  func.func @main() {
    %cst = arith.constant dense<[-32767, -2, 4660]> : tensor<3xi16>
    %cst_0 = arith.constant dense<-1.500000e+00> : tensor<2x2xf32>
    %cst_1 = arith.constant dense<[1.000000e+00, -2.500000e+00]> : tensor<2xf16>
    %cst_2 = arith.constant dense<[true, false, true]> : tensor<3xi1>
    %cst_3 = arith.constant dense<[1, -1]> : tensor<2xi24>
    %cst_4 = arith.constant dense<-56> : tensor<2xi8>
    %cst_5 = arith.constant dense<> : tensor<0x3xi32>
    %cst_6 = arith.constant dense<"0xFDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF"> : tensor<101xi8>
    return
  }
}

// -----
module {
  func.func @main() {
    %cst = arith.constant 0.318309873 : f32
    %cst_0 = arith.constant 0.30000000000000004 : f64
    %cst_1 = arith.constant 0x4B800000 : f32
    %cst_2 = arith.constant 0xFF800000 : f32
    %cst_3 = arith.constant 0x7FA00001 : f32
    %cst_4 = arith.constant 0x7E01 : f16
    %cst_5 = arith.constant 3.140630e+00 : bf16
    %cst_6 = arith.constant 4.940660e-324 : f64
    %cst_7 = arith.constant -0.000000e+00 : f32
    %cst_8 = arith.constant 0x423CBE991A140000 : f64
    %cst_9 = arith.constant dense<[0.000000e+00, -0.000000e+00]> : tensor<2xf32>
    %cst_10 = arith.constant dense<[0x7F800000, 0.707106769, 1.401300e-45]> : tensor<3xf32>
    return
  }
}

