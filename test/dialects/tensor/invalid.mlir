// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @f(%t: tensor<3xi8>) {
  // expected-error @+1 {{cast incompatible}}
  tensor.cast %t : tensor<3xi8> to tensor<5xi8>
  return
}

// -----

func.func @f(%t: tensor<3xi8>) {
  // expected-error @+1 {{cast incompatible}}
  tensor.bitcast %t : tensor<3xi8> to tensor<3xf16>
  return
}

// -----

func.func @f(%t: tensor<i8>, %i: index) {
  // expected-error @+1 {{must be non-0-ranked or unranked tensor}}
  tensor.dim %t, %i : tensor<i8>
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @+1 {{incorrect number of dynamic sizes, has 1, expected 2}}
  tensor.empty(%i) : tensor<?x?xi8>
  return
}

// -----

func.func @f(%x: i8) {
  // expected-error @+1 {{incorrect number of dynamic sizes, has 0, expected 1}}
  tensor.splat %x : tensor<?xi8>
  return
}

// -----

func.func @f(%x: i8) {
  // expected-error @+1 {{got 1 operands for 2}}
  tensor.from_elements %x : tensor<2xi8>
  return
}

// -----

func.func @f(%t: tensor<3x3xi8>, %i: index) {
  // expected-error @+1 {{incorrect number of indices}}
  tensor.extract %t[%i] : tensor<3x3xi8>
  return
}

// -----

func.func @f(%t: tensor<i8>, %i: index, %x: i8) {
  // expected-error @+1 {{incorrect number of indices}}
  tensor.insert %x into %t[%i] : tensor<i8>
  return
}

// -----

func.func @f(%x: i8) {
  // expected-error @+1 {{expected the block to have 2 arguments}}
  tensor.generate { ^bb0(%j: index): tensor.yield %x : i8 } : tensor<3x3xi8>
  return
}

// -----

func.func @f(%x: i8) {
  // expected-error @+1 {{expected yield type to match}}
  tensor.generate { ^bb0(%j: index): tensor.yield %x : i8 } : tensor<3xf32>
  return
}

// -----

func.func @f(%t: tensor<6x6xi8>) {
  // expected-error @+1 {{expected 2 offset values, got 1}}
  tensor.extract_slice %t[0] [2] [1] : tensor<6x6xi8> to tensor<2xi8>
  return
}

// -----

func.func @f(%t: tensor<6xi8>) {
  // expected-error @+1 {{expected offsets to be non-negative}}
  tensor.extract_slice %t[-1] [2] [1] : tensor<6xi8> to tensor<2xi8>
  return
}

// -----

func.func @f(%t: tensor<6xi8>) {
  // expected-error @+1 {{or a rank-reduced version}}
  tensor.extract_slice %t[0] [2] [1] : tensor<6xi8> to tensor<?xi8>
  return
}

// -----

func.func @f(%t: tensor<6xi8>) {
  // expected-error @+1 {{expected element type to be 'i8'}}
  tensor.extract_slice %t[0] [2] [1] : tensor<6xi8> to tensor<2xi1>
  return
}

// -----

func.func @f(%t: tensor<6xi8>) {
  // expected-error @+1 {{offset 0 is out-of-bounds: 6 >= 6}}
  tensor.extract_slice %t[6] [1] [1] : tensor<6xi8> to tensor<i8>
  return
}

// -----

func.func @f(%s: tensor<3xi8>, %t: tensor<6xi8>) {
  // expected-error @+1 {{runs out-of-bounds: 7 >= 6}}
  tensor.insert_slice %s into %t[1] [3] [3] : tensor<3xi8> into tensor<6xi8>
  return
}

// -----

func.func @f(%t: tensor<2x3xi8>) {
  // expected-error @+1 {{valid and contiguous}}
  tensor.collapse_shape %t [[1, 0]] : tensor<2x3xi8> into tensor<6xi8>
  return
}

// -----

func.func @f(%t: tensor<2x3xi8>) {
  // expected-error @+1 {{static value of 6}}
  tensor.collapse_shape %t [[0, 1]] : tensor<2x3xi8> into tensor<?xi8>
  return
}

// -----

func.func @f(%t: tensor<2x3xi8>) {
  // expected-error @+1 {{number of reassociation maps}}
  tensor.collapse_shape %t [[0], [1]] : tensor<2x3xi8> into tensor<6xi8>
  return
}

// -----

func.func @f(%t: tensor<2x3xi8>) {
  // expected-error @+1 {{expected collapsed type to be 'tensor<6xi8>'}}
  tensor.collapse_shape %t [[0, 1]] : tensor<2x3xi8> into tensor<6xi1>
  return
}

// -----

func.func @f(%t: tensor<6xi8>) {
  // expected-error @+1 {{equal to the output rank (2)}}
  tensor.expand_shape %t [[0, 1]] output_shape [2] : tensor<6xi8> into tensor<2x3xi8>
  return
}

// -----

func.func @f(%t: tensor<6xi8>, %s: tensor<1xi32>) {
  // expected-error @+1 {{same number of elements}}
  tensor.reshape %t(%s) : (tensor<6xi8>, tensor<1xi32>) -> tensor<7xi8>
  return
}

// -----

func.func @f(%t: tensor<6xi8>, %s: tensor<2xi32>) {
  // expected-error @+1 {{length of shape operand differs}}
  tensor.reshape %t(%s) : (tensor<6xi8>, tensor<2xi32>) -> tensor<?xi8>
  return
}

// -----

func.func @f(%t: tensor<6xi8>, %x: i8) {
  // expected-error @+1 {{does not match the inferred type 'tensor<9xi8>'}}
  tensor.pad %t low[1] high[2] { ^bb0(%j: index): tensor.yield %x : i8 } : tensor<6xi8> to tensor<8xi8>
  return
}

// -----

func.func @f(%t: tensor<6xi8>, %x: i8) {
  // expected-error @+1 {{expected 1 low and high paddings}}
  tensor.pad %t low[1, 1] high[2] { ^bb0(%j: index): tensor.yield %x : i8 } : tensor<6xi8> to tensor<9xi8>
  return
}

// -----

func.func @f(%t: tensor<6xi8>) {
  // expected-error @+1 {{concatenation dim must be less than the tensor rank}}
  tensor.concat dim(-1) %t : (tensor<6xi8>) -> tensor<6xi8>
  return
}

// -----

func.func @f(%s: tensor<1x2xi8>, %t: tensor<1x3xi8>) {
  // expected-error @+1 {{non-concatenated dimension 1}}
  tensor.concat dim(0) %s, %t : (tensor<1x2xi8>, tensor<1x3xi8>) -> tensor<2x?xi8>
  return
}

// -----

func.func @f(%t: tensor<6xi8>) {
  // expected-error @+1 {{does not match inferred shape}}
  tensor.concat dim(0) %t, %t : (tensor<6xi8>, tensor<6xi8>) -> tensor<6xi8>
  return
}

// -----

func.func @f(%t: tensor<6x6xi8>, %i: tensor<2xi32>) {
  // expected-error @+1 {{strictly increasing}}
  tensor.gather %t[%i] gather_dims([1, 0]) : (tensor<6x6xi8>, tensor<2xi32>) -> tensor<i8>
  return
}

// -----

func.func @f(%t: tensor<6x6xi8>, %i: tensor<1xi32>) {
  // expected-error @+1 {{result type mismatch}}
  tensor.gather %t[%i] gather_dims([1]) : (tensor<6x6xi8>, tensor<1xi32>) -> tensor<1x6xi8>
  return
}

// -----

func.func @f(%s: tensor<i8>, %t: tensor<6xi8>, %i: tensor<1xi32>) {
  // expected-error @+1 {{requires 'unique'}}
  tensor.scatter %s into %t[%i] scatter_dims([0]) : (tensor<i8>, tensor<6xi8>, tensor<1xi32>) -> tensor<6xi8>
  return
}

// -----

func.func @f(%t: tensor<6xi8>) {
  // expected-error @+1 {{expects parent op 'scf.forall.in_parallel'}}
  tensor.parallel_insert_slice %t into %t[0] [6] [1] : tensor<6xi8> into tensor<6xi8>
  return
}
