// RUN: pyopt %s --lower-affine --convert-scf-to-cf --split-input-file --verify-diagnostics

func.func @negative_modulus(%x: index) -> index {
  // expected-error @+1 {{modulo by non-positive value is not supported}}
  %0 = affine.apply affine_map<(x) -> (x mod -2)>(%x)
  return %0 : index
}

// -----

func.func @any_trip_wins(%x: f32) -> f32 {
  // expected-error @+1 {{has no counterpart in arith}}
  %0 = affine.parallel (%i) = (0) to (4) reduce ("assign") -> f32 {
    affine.yield %x : f32
  }
  return %0 : f32
}

// -----

func.func @shared_outputs(%t: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{it has shared outputs; bufferize it first}}
  %0 = scf.forall (%i) in (4) shared_outs(%out = %t) -> tensor<4xf32> {
    scf.forall.in_parallel {}
  }
  return %0 : tensor<4xf32>
}

// -----

func.func @one_block_only(%c: i1, %x: f32) -> tensor<4xf32> {
  %0 = tensor.generate {
  ^bb0(%i: index):
    // expected-error @+1 {{the op around it can hold only one block}}
    scf.if %c {
    }
    tensor.yield %x : f32
  } : tensor<4xf32>
  return %0 : tensor<4xf32>
}
