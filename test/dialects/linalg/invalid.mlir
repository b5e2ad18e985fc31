// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @missing_map(%a: memref<4xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{expected the number of indexing_map (1) to be equal}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : memref<4xf32>) outs(%b : memref<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @symbols(%a: memref<4xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{unexpected symbols in indexing_map #0}}
  linalg.generic {indexing_maps = [affine_map<(i)[s] -> (i + s)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : memref<4xf32>) outs(%b : memref<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @rank(%a: memref<4xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{expected operand #0 rank (1) to match the result rank of indexing_map (2)}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : memref<4xf32>) outs(%b : memref<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @loop_count(%a: memref<4xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{expected indexing_map #0 to have 2 dim(s)}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel", "parallel"]}
      ins(%a : memref<4xf32>) outs(%b : memref<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @unbounded_loop(%a: memref<4xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{invalid indexing maps are non-invertible}}
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i + j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
      ins(%a : memref<4xf32>) outs(%b : memref<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @sizes_disagree(%a: memref<4xf32>, %b: memref<5xf32>) {
  // expected-error @+1 {{operand #1 has shape's dimension #0 to be 4, but found 5}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : memref<4xf32>) outs(%b : memref<5xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @past_the_end(%a: memref<4xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{to be greater than or equal to 7, but found 4}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i * 2)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : memref<4xf32>) outs(%b : memref<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @before_the_start(%a: memref<4xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{unexpected result less than 0 at expression #0}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (2 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : memref<4xf32>) outs(%b : memref<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @division_by_zero(%a: memref<4xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{indexing_map #0 divides by zero}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i floordiv 0)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : memref<4xf32>) outs(%b : memref<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @mixed(%a: tensor<4xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{expected to have pure tensor or buffer semantics}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<4xf32>) outs(%b : memref<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @unranked(%a: memref<*xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{operand #0 must have a rank}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : memref<*xf32>) outs(%b : memref<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @no_result(%a: tensor<4xf32>, %b: tensor<4xf32>) {
  // expected-error @+1 {{to match those of the tensor inits}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<4xf32>) outs(%b : tensor<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @iterator(%a: memref<4xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{expected "iterator_types" array attribute}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["window"]}
      ins(%a : memref<4xf32>) outs(%b : memref<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @argument_count(%a: memref<4xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{expected as many non-induction variable region arguments}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : memref<4xf32>) outs(%b : memref<4xf32>) {
  ^bb0(%x: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @argument_type(%a: memref<4xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{expected type of bb argument #1 ('f64')}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : memref<4xf32>) outs(%b : memref<4xf32>) {
  ^bb0(%x: f32, %y: f64):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @yield_count(%a: memref<4xf32>, %b: memref<4xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : memref<4xf32>) outs(%b : memref<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    // expected-error @+1 {{expected number of yield values (2)}}
    linalg.yield %x, %y : f32, f32
  }
  return
}

// -----

func.func @yield_type(%a: memref<4xi8>, %b: memref<4xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : memref<4xi8>) outs(%b : memref<4xf32>) {
  ^bb0(%x: i8, %y: f32):
    // expected-error @+1 {{type of yield operand 1 ('i8')}}
    linalg.yield %x : i8
  }
  return
}

// -----

func.func @no_such_loop(%a: memref<4xf32>, %b: memref<4xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : memref<4xf32>) outs(%b : memref<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    // expected-error @+1 {{expected dim (1) to be lower than the number of loops (1)}}
    %i = linalg.index 1 : index
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @index_outside() {
  // expected-error @+1 {{expected parent op with LinalgOp interface}}
  %i = linalg.index 0 : index
  return
}

// -----

func.func @operand_count(%a: memref<4xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{expected 2 input(s) and 1 output, but found 1 and 1}}
  linalg.add ins(%a : memref<4xf32>) outs(%b : memref<4xf32>)
  return
}

// -----

func.func @exp_of_integers(%a: memref<4xi8>, %b: memref<4xi8>) {
  // expected-error @+1 {{'exp' needs floats}}
  linalg.exp ins(%a : memref<4xi8>) outs(%b : memref<4xi8>)
  return
}

// -----

func.func @mixed_kinds(%a: memref<4xf32>, %b: memref<4xi8>, %c: memref<4xf32>) {
  // expected-error @+1 {{Cannot build binary Linalg operation}}
  linalg.mul ins(%a, %b : memref<4xf32>, memref<4xi8>) outs(%c : memref<4xf32>)
  return
}

// -----

func.func @bool_division(%a: memref<4xi1>, %b: memref<4xi1>, %c: memref<4xi1>) {
  // expected-error @+1 {{unsupported operation: div on 'i1'}}
  linalg.div ins(%a, %b : memref<4xi1>, memref<4xi1>) outs(%c : memref<4xi1>)
  return
}

// -----

func.func @no_cast(%a: memref<4xf16>, %b: memref<4xbf16>) {
  // expected-error @+1 {{could not cast operand of type 'f16' to 'bf16'}}
  linalg.copy ins(%a : memref<4xf16>) outs(%b : memref<4xbf16>)
  return
}

// -----

func.func @fill_from_buffer(%a: memref<f32>, %b: memref<4xf32>) {
  // expected-error @+1 {{expected op with scalar input}}
  linalg.fill ins(%a : memref<f32>) outs(%b : memref<4xf32>)
  return
}

// -----

func.func @fill_converts(%a: f64, %b: memref<4xf32>) {
  // expected-error @+1 {{expected fill value type ('f64') to match output element type ('f32')}}
  linalg.fill ins(%a : f64) outs(%b : memref<4xf32>)
  return
}

// -----

func.func @stride_count(%a: memref<?x?x?xf32>, %b: memref<?x?x?xf32>, %c: memref<?x?x?xf32>) {
  // expected-error @+1 {{attribute 'strides' failed to satisfy constraint}}
  linalg.conv_1d_nwc_wcf {strides = dense<1> : tensor<2xi64>}
      ins(%a, %b : memref<?x?x?xf32>, memref<?x?x?xf32>) outs(%c : memref<?x?x?xf32>)
  return
}

// -----

func.func @zero_dilation(%a: memref<?x?x?xf32>, %b: memref<?x?x?xf32>, %c: memref<?x?x?xf32>) {
  // expected-error @+1 {{attribute 'dilations' must not contain 0}}
  linalg.conv_1d_nwc_wcf {dilations = dense<0> : tensor<1xi64>}
      ins(%a, %b : memref<?x?x?xf32>, memref<?x?x?xf32>) outs(%c : memref<?x?x?xf32>)
  return
}

// -----

func.func @foreign_attribute(%a: memref<4xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{attribute 'linalg.x' not supported by the linalg dialect}}
  linalg.copy {linalg.x} ins(%a : memref<4xf32>) outs(%b : memref<4xf32>)
  return
}

// -----

func.func @matmul_broadcast(%a: memref<4xf32>, %b: memref<4x4xf32>, %c: memref<4x4xf32>) {
  // expected-error @+1 {{indexing map #0 is no valid transpose or broadcast}}
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : memref<4xf32>, memref<4x4xf32>) outs(%c : memref<4x4xf32>)
  return
}

// -----

func.func @no_contraction(%a: memref<4xf32>, %b: memref<4xf32>, %c: memref<4xf32>) {
  // expected-error @+1 {{do not specify a contracting dimension}}
  linalg.contract indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]
      ins(%a, %b : memref<4xf32>, memref<4xf32>) outs(%c : memref<4xf32>)
  return
}

// -----

func.func @one_sided_sum(%a: memref<4x4xf32>, %b: memref<4xf32>, %c: memref<4xf32>) {
  // expected-error @+1 {{dim at index 1 is neither a contracting dim nor of parallel}}
  linalg.contract indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>]
      ins(%a, %b : memref<4x4xf32>, memref<4xf32>) outs(%c : memref<4xf32>)
  return
}

// -----

func.func @not_a_product(%a: memref<4xf32>, %b: memref<f32>) {
  // expected-error @+1 {{expected add/mul op in the body}}
  "linalg.dot"(%a, %a, %b) <{operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%x: f32, %y: f32, %z: f32):
    linalg.yield %x : f32
  }) : (memref<4xf32>, memref<4xf32>, memref<f32>) -> ()
  return
}

// -----

func.func @stale_cache(%a: memref<4x4xf32>, %b: memref<4xf32>, %c: memref<4xf32>) {
  // expected-error @+1 {{does not hold the op's indexing maps}}
  linalg.matvec {linalg.memoized_indexing_maps = []}
      ins(%a, %b : memref<4x4xf32>, memref<4xf32>) outs(%c : memref<4xf32>)
  return
}

// -----

func.func @output_count(%a: memref<4xf32>, %b: memref<f32>) {
  // expected-error @+1 {{expected 2 output(s), but found 1}}
  linalg.reduce { arith.addf } ins(%a, %a, %a : memref<4xf32>, memref<4xf32>, memref<4xf32>)
      outs(%b : memref<f32>) dimensions = [0]
  return
}

// -----

func.func @map_shapes(%a: memref<?xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{expected shape of input (?) to match shape of output (4)}}
  linalg.map { math.exp } ins(%a : memref<?xf32>) outs(%b : memref<4xf32>)
  return
}

// -----

func.func @reduce_order(%a: memref<4x4x4xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{should be in increasing order}}
  linalg.reduce { arith.addf } ins(%a : memref<4x4x4xf32>) outs(%b : memref<4xf32>) dimensions = [1, 0]
  return
}

// -----

func.func @reduce_range(%a: memref<4x4xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{dimensions for reduction should be in the range [0, 1]}}
  linalg.reduce { arith.addf } ins(%a : memref<4x4xf32>) outs(%b : memref<4xf32>) dimensions = [2]
  return
}

// -----

func.func @reduce_shape(%a: memref<4x4xf32>, %b: memref<4x4xf32>) {
  // expected-error @+1 {{doesn't match input dimensions after reduction (4)}}
  linalg.reduce { arith.addf } ins(%a : memref<4x4xf32>) outs(%b : memref<4x4xf32>) dimensions = [0]
  return
}

// -----

func.func @permutation(%a: memref<4x4xf32>, %b: memref<4x4xf32>) {
  // expected-error @+1 {{permutation is not valid}}
  linalg.transpose ins(%a : memref<4x4xf32>) outs(%b : memref<4x4xf32>) permutation = [1, 1]
  return
}

// -----

func.func @transposed_shape(%a: memref<2x3xf32>, %b: memref<2x3xf32>) {
  // expected-error @+1 {{dim(result, 0) = 2 doesn't match dim(input, permutation[0]) = 3}}
  linalg.transpose ins(%a : memref<2x3xf32>) outs(%b : memref<2x3xf32>) permutation = [1, 0]
  return
}

// -----

func.func @broadcast_rank(%a: memref<4xf32>, %b: memref<4x4x4xf32>) {
  // expected-error @+1 {{input rank plus added dimensions does not match init rank}}
  linalg.broadcast ins(%a : memref<4xf32>) outs(%b : memref<4x4x4xf32>) dimensions = [0]
  return
}

// -----

func.func @broadcast_twice(%a: memref<4xf32>, %b: memref<4x4x4xf32>) {
  // expected-error @+1 {{dimensions must be distinct}}
  linalg.broadcast ins(%a : memref<4xf32>) outs(%b : memref<4x4x4xf32>) dimensions = [0, 0]
  return
}

// -----

func.func @softmax_dimension(%a: memref<4xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{incorrect dimension specified}}
  linalg.softmax dimension(1) ins(%a : memref<4xf32>) outs(%b : memref<4xf32>)
  return
}

// -----

func.func @softmax_shape(%a: memref<4xf32>, %b: memref<4x4xf32>) {
  // expected-error @+1 {{incompatible output shape}}
  linalg.softmax dimension(0) ins(%a : memref<4xf32>) outs(%b : memref<4x4xf32>)
  return
}

// -----

func.func @filter_size(%a: tensor<1x2x3x1xf32>, %b: tensor<4x4x1x1xf32>) {
  // expected-error @+1 {{expect filter height either equals to r or 1}}
  %r = linalg.winograd_filter_transform fmr(F_2_3) ins(%a : tensor<1x2x3x1xf32>) outs(%b : tensor<4x4x1x1xf32>) -> tensor<4x4x1x1xf32>
  return
}

// -----

func.func @tile_count(%a: tensor<1x6x6x1xf32>, %b: tensor<4x4x3x2x1x1xf32>) {
  // expected-error @+1 {{the output shape is not expected}}
  %r = linalg.winograd_input_transform fmr(F_2_3) ins(%a : tensor<1x6x6x1xf32>) outs(%b : tensor<4x4x3x2x1x1xf32>) -> tensor<4x4x3x2x1x1xf32>
  return
}

// -----

func.func @zero_tile(%a: tensor<6xf32>, %b: tensor<?x0xf32>) {
  // expected-error @+1 {{invalid zero tile factor}}
  %r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [0] into %b : tensor<6xf32> -> tensor<?x0xf32>
  return
}

// -----

func.func @tiled_dimension(%a: tensor<6xf32>, %b: tensor<3x2xf32>) {
  // expected-error @+1 {{invalid inner_dims_pos vector}}
  %r = linalg.pack %a inner_dims_pos = [1] inner_tiles = [2] into %b : tensor<6xf32> -> tensor<3x2xf32>
  return
}

// -----

func.func @outer_order(%a: tensor<6xf32>, %b: tensor<3x2xf32>) {
  // expected-error @+1 {{invalid outer_dims_perm vector}}
  %r = linalg.pack %a outer_dims_perm = [1] inner_dims_pos = [0] inner_tiles = [2] into %b : tensor<6xf32> -> tensor<3x2xf32>
  return
}

// -----

func.func @tile_size(%a: tensor<6xf32>, %b: tensor<3x3xf32>) {
  // expected-error @+1 {{mismatch in inner tile sizes}}
  %r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [2] into %b : tensor<6xf32> -> tensor<3x3xf32>
  return
}

// -----

func.func @too_many_tiles(%a: tensor<6xf32>, %b: tensor<4x2xf32>) {
  // expected-error @+1 {{expected 'tensor<3x2xf32>' for the packed domain value}}
  %r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [2] into %b : tensor<6xf32> -> tensor<4x2xf32>
  return
}

// -----

func.func @partial_tile(%a: tensor<6xf32>, %b: tensor<2x4xf32>) {
  // expected-error @+1 {{Only full tiles are supported when padding_value is not set}}
  %r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [4] into %b : tensor<6xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @padding_type(%a: tensor<6xf32>, %b: tensor<2x4xf32>, %x: i8) {
  // expected-error @+1 {{expected padding_value has 'f32' but got: 'i8'}}
  %r = linalg.pack %a padding_value(%x : i8) inner_dims_pos = [0] inner_tiles = [4] into %b : tensor<6xf32> -> tensor<2x4xf32>
  return
}
