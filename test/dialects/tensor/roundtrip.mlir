// RUN: pyopt %s | pyopt | FileCheck %s

// CHECK-LABEL: @making
func.func @making(%x: f32, %n: index) {
  // CHECK: tensor.empty(%arg1) : tensor<?x3xf32, "packed">
  %0 = tensor.empty(%n) : tensor<?x3xf32, "packed">
  // CHECK: %splat = tensor.splat %arg0 : tensor<5xf32>
  %1 = tensor.splat %x : tensor<5xf32>
  // CHECK: tensor.splat %arg0[%arg1, %arg1] {note} : tensor<?x2x?xf32>
  %2 = tensor.splat %x[%n, %n] {note} : tensor<?x2x?xf32>
  // CHECK: %from_elements = tensor.from_elements %arg0, %arg0 : tensor<1x2xf32>
  %3 = tensor.from_elements %x, %x : tensor<1x2xf32>
  %4 = tensor.from_elements : tensor<0xf32>
  // CHECK: %generated = tensor.generate %arg1 {
  %5 = tensor.generate %n {
  ^bb0(%i: index, %j: index):
    tensor.yield %j : index
  } : tensor<7x?xindex>
  %6 = tensor.generate {
    tensor.yield %x : f32
  } {note} : tensor<f32>
  return
}

// CHECK-LABEL: @elements_and_types
func.func @elements_and_types(%t: tensor<3x?xi16>, %any: tensor<*xi16>, %i: index) {
  // CHECK: %extracted = tensor.extract %arg0[%arg2, %arg2] : tensor<3x?xi16>
  %0 = tensor.extract %t[%i, %i] : tensor<3x?xi16>
  // CHECK: %inserted = tensor.insert %extracted into %arg0[%arg2, %arg2] : tensor<3x?xi16>
  %1 = tensor.insert %0 into %t[%i, %i] : tensor<3x?xi16>
  // CHECK: %dim = tensor.dim {note} %arg1, %arg2 : tensor<*xi16>
  %2 = tensor.dim {note} %any, %i : tensor<*xi16>
  %3 = tensor.rank %any : tensor<*xi16>
  %4 = tensor.cast %any : tensor<*xi16> to tensor<?xi16>
  %5 = tensor.bitcast %t : tensor<3x?xi16> to tensor<?x5xbf16>
  return
}

// CHECK-LABEL: @slices
func.func @slices(%t: tensor<9x?x6xf64>, %i: index, %at: tensor<7x2xi32>) {
  // CHECK: tensor.extract_slice %arg0[2, %arg1, 5] [1, %arg1, 3] [1, %arg1, -2] : tensor<9x?x6xf64> to tensor<?x3xf64>
  %0 = tensor.extract_slice %t[2, %i, 5] [1, %i, 3] [1, %i, -2] : tensor<9x?x6xf64> to tensor<?x3xf64>
  %1 = tensor.insert_slice %0 into %t[%i, 0, 0] [%i, 1, 3] [2, 1, 1] : tensor<?x3xf64> into tensor<9x?x6xf64>
  // CHECK: tensor.gather %arg0[%arg2] gather_dims([0, 1]) : (tensor<9x?x6xf64>, tensor<7x2xi32>) -> tensor<7x6xf64>
  %2 = tensor.gather %t[%at] gather_dims([0, 1]) : (tensor<9x?x6xf64>, tensor<7x2xi32>) -> tensor<7x6xf64>
  %3 = tensor.gather %t[%at] gather_dims([0, 2]) unique : (tensor<9x?x6xf64>, tensor<7x2xi32>) -> tensor<7x1x?x1xf64>
  %4 = tensor.scatter %2 into %t[%at] scatter_dims([0, 1]) unique
      : (tensor<7x6xf64>, tensor<9x?x6xf64>, tensor<7x2xi32>) -> tensor<9x?x6xf64>
  %5 = scf.forall (%k) in (9) shared_outs(%out = %t) -> tensor<9x?x6xf64> {
    scf.forall.in_parallel {
      // CHECK: tensor.parallel_insert_slice %extracted_slice into
      tensor.parallel_insert_slice %0 into %out[%k, 0, 0] [1, %i, 3] [1, 1, 1] : tensor<?x3xf64> into tensor<9x?x6xf64>
    }
  }
  return
}

// CHECK-LABEL: @reshapes
func.func @reshapes(%t: tensor<?x6xi8>, %one: tensor<i8>, %shape: tensor<3xindex>, %n: index, %x: i8) {
  // CHECK: %expanded = tensor.expand_shape %arg0 {{\[\[}}0, 1], [2, 3]] output_shape [%arg3, 5, 2, 3]
  %0 = tensor.expand_shape %t [[0, 1], [2, 3]] output_shape [%n, 5, 2, 3] : tensor<?x6xi8> into tensor<?x5x2x3xi8>
  %1 = tensor.collapse_shape %0 [[0], [1, 2, 3]] : tensor<?x5x2x3xi8> into tensor<?x30xi8>
  %2 = tensor.expand_shape %one [] output_shape [1, 1] : tensor<i8> into tensor<1x1xi8>
  %3 = tensor.reshape %t(%shape) : (tensor<?x6xi8>, tensor<3xindex>) -> tensor<?x?x2xi8>
  // CHECK: %concat = tensor.concat dim(1) %arg0, %collapsed : (tensor<?x6xi8>, tensor<?x30xi8>) -> tensor<4x36xi8>
  %4 = tensor.concat dim(1) %t, %1 : (tensor<?x6xi8>, tensor<?x30xi8>) -> tensor<4x36xi8>
  // CHECK: %padded = tensor.pad %arg0 nofold low[%arg3, 1] high[0, 2] {
  %5 = tensor.pad %t nofold low[%n, 1] high[0, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : i8
  } : tensor<?x6xi8> to tensor<16x9xi8>
  return
}
