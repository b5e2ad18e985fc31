// tensors-to-loops
func.func @dense_layer(%x: tensor<3x4xf32>, %w: tensor<4x2xf32>, %bias: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %zero = arith.constant dense<0.0> : tensor<3x2xf32>
  %0 = linalg.matmul ins(%x, %w : tensor<3x4xf32>, tensor<4x2xf32>) outs(%zero : tensor<3x2xf32>) -> tensor<3x2xf32>
  %1 = arith.addf %0, %bias : tensor<3x2xf32>
  %2 = arith.maximumf %1, %zero : tensor<3x2xf32>
  return %2 : tensor<3x2xf32>
}

// -----
// tensors-to-loops
func.func @padded_convolution(%x: tensor<1x2x4x4xi8>, %w: tensor<2x2x3x3xi8>) -> tensor<1x2x2x2xi32> {
  %c0 = arith.constant 0 : i8
  %zero = arith.constant 0 : i32
  %p = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 0, 0] {
  ^bb0(%a: index, %b: index, %c: index, %d: index):
    tensor.yield %c0 : i8
  } : tensor<1x2x4x4xi8> to tensor<1x2x5x5xi8>
  %e = tensor.empty() : tensor<1x2x2x2xi32>
  %f = linalg.fill ins(%zero : i32) outs(%e : tensor<1x2x2x2xi32>) -> tensor<1x2x2x2xi32>
  %r = linalg.conv_2d_nchw_fchw {strides = dense<2> : tensor<2xi64>}
    ins(%p, %w : tensor<1x2x5x5xi8>, tensor<2x2x3x3xi8>) outs(%f : tensor<1x2x2x2xi32>) -> tensor<1x2x2x2xi32>
  return %r : tensor<1x2x2x2xi32>
}

// -----
// tensors-to-loops,convert-scf-to-cf
func.func @argmax(%x: tensor<3x5xf32>) -> (tensor<3xf32>, tensor<3xi32>) {
  %lowest = arith.constant dense<0xFF800000> : tensor<3xf32>
  %none = arith.constant dense<-1> : tensor<3xi32>
  %r:2 = linalg.generic {
    indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
    iterator_types = ["parallel", "reduction"]
  } ins(%x : tensor<3x5xf32>) outs(%lowest, %none : tensor<3xf32>, tensor<3xi32>) {
  ^bb0(%v: f32, %best: f32, %at: i32):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i32
    %wins = arith.cmpf ogt, %v, %best : f32
    %0 = arith.select %wins, %v, %best : f32
    %1 = arith.select %wins, %here, %at : i32
    linalg.yield %0, %1 : f32, i32
  } -> (tensor<3xf32>, tensor<3xi32>)
  return %r#0, %r#1 : tensor<3xf32>, tensor<3xi32>
}

// -----
// tensors-to-loops
func.func @product_of_any_size(%a: tensor<?x?xi32>, %b: tensor<?x?xi32>, %c: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = linalg.matmul ins(%a, %b : tensor<?x?xi32>, tensor<?x?xi32>) outs(%c : tensor<?x?xi32>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// -----
// affine-loop-tile{tile-size=4},lower-affine,canonicalize,cse
func.func @tiled_stencil(%in: memref<7x10xi32>, %out: memref<7x10xi32>) {
  affine.for %i = 1 to 7 {
    affine.for %j = 0 to 9 {
      %a = affine.load %in[%i - 1, %j] : memref<7x10xi32>
      %b = affine.load %in[%i, %j + 1] : memref<7x10xi32>
      %d = arith.subi %a, %b : i32
      affine.store %d, %out[%i, %j] : memref<7x10xi32>
    }
  }
  return
}

// -----
// affine-loop-unroll{unroll-factor=4},lower-affine,canonicalize,cse
func.func @unrolled_sum(%m: memref<?xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %n = memref.dim %m, %c0 : memref<?xi32>
  %r = affine.for %i = 0 to %n iter_args(%sum = %zero) -> i32 {
    %x = affine.load %m[%i] : memref<?xi32>
    %next = arith.addi %sum, %x : i32
    affine.yield %next : i32
  }
  return %r : i32
}

// -----
// arith-expand,canonicalize,cse
func.func @divisions(%a: i16, %b: i16) -> (i16, i16, i16) {
  %0 = arith.ceildivsi %a, %b : i16
  %1 = arith.floordivsi %a, %b : i16
  %2 = arith.ceildivui %a, %b : i16
  return %0, %1, %2 : i16, i16, i16
}

// -----
// mod-arith-to-arith,canonicalize,cse
!q = !mod_arith.int<3329 : i16>
func.func @butterfly(%a: !q, %b: !q, %w: !q) -> (!q, !q) {
  %t = mod_arith.mul %b, %w : !q
  %0 = mod_arith.add %a, %t : !q
  %1 = mod_arith.sub %a, %t : !q
  return %0, %1 : !q, !q
}

// -----
// convert-vector-to-scf,lower-affine,canonicalize,cse
func.func @ragged_tile(%in: memref<5x6xf32>, %out: memref<5x6xf32>, %i: index, %j: index) {
  %pad = arith.constant 1.5 : f32
  %v = vector.transfer_read %in[%i, %j], %pad : memref<5x6xf32>, vector<2x4xf32>
  %w = arith.mulf %v, %v : vector<2x4xf32>
  vector.transfer_write %w, %out[%j, %i] : vector<2x4xf32>, memref<5x6xf32>
  return
}

// -----
// convert-scf-to-cf
func.func private @report(i32)
func.func @classify(%x: i32, %y: i32) -> i32 {
  %limit = arith.constant 1000 : i32
  %code = arith.constant 77 : i32
  %fine = arith.cmpi ne, %y, %code : i32
  cf.assert %fine, "reserved"
  %large = arith.cmpi sgt, %x, %limit : i32
  %r = scf.if %large -> i32 {
    func.call @report(%x) : (i32) -> ()
    %low = arith.minsi %y, %limit : i32
    scf.yield %low : i32
  } else {
    %t = arith.xori %x, %code : i32
    %same = arith.cmpi eq, %t, %y : i32
    %s = arith.select %same, %limit, %t : i32
    scf.yield %s : i32
  }
  return %r : i32
}

// -----
// tensors-to-loops,expand-strided-metadata,lower-affine,canonicalize,cse
func.func @slices(%x: tensor<6x4xi16>, %at: index) -> tensor<4x3xi16> {
  %s = tensor.extract_slice %x[%at, 0] [3, 4] [1, 1] : tensor<6x4xi16> to tensor<3x4xi16>
  %e = tensor.empty() : tensor<4x3xi16>
  %t = linalg.transpose ins(%s : tensor<3x4xi16>) outs(%e : tensor<4x3xi16>) permutation = [1, 0]
  %corner = tensor.extract_slice %x[0, 1] [2, 2] [2, 1] : tensor<6x4xi16> to tensor<2x2xi16>
  %r = tensor.insert_slice %corner into %t[1, 1] [2, 2] [1, 1] : tensor<2x2xi16> into tensor<4x3xi16>
  return %r : tensor<4x3xi16>
}

// -----
// convert-complex-to-standard,canonicalize,cse
func.func @complex_product(%a: complex<f32>, %b: complex<f32>, %n: i8) -> complex<f32> {
  %x = arith.sitofp %n : i8 to f32
  %c = complex.create %x, %x : complex<f32>
  %0 = complex.mul %a, %b : complex<f32>
  %1 = complex.sub %0, %c : complex<f32>
  return %1 : complex<f32>
}
