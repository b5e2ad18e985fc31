// RUN: pyopt %s --one-shot-bufferize=bufferize-function-boundaries --check-semantics | FileCheck %s
// RUN: pyopt %s --one-shot-bufferize="copy-before-write unknown-type-conversion=identity-layout-map" --check-semantics

// CHECK-NOT: tensor<
// CHECK-LABEL: func @elementwise
// CHECK: math.absf %in : f32
func.func @elementwise(%t: tensor<?xf32>, %c: tensor<?xi1>) -> tensor<?xindex> {
  %abs = math.absf %t : tensor<?xf32>
  %chosen = arith.select %c, %abs, %t : tensor<?xi1>, tensor<?xf32>
  %bits = tensor.bitcast %chosen : tensor<?xf32> to tensor<?xi32>
  %indices = arith.index_cast %bits : tensor<?xi32> to tensor<?xindex>
  return %indices : tensor<?xindex>
}

// No op of arith changes an integer's signedness.
// CHECK-LABEL: func @unsigned
// CHECK: builtin.unrealized_conversion_cast %{{.*}} : i32 to ui32
func.func @unsigned(%t: tensor<2xf32>) -> tensor<2xui32> {
  %r = tensor.bitcast %t : tensor<2xf32> to tensor<2xui32>
  return %r : tensor<2xui32>
}

// CHECK-LABEL: func @made
// CHECK: memref.alloc(%{{.*}}) {alignment = 64 : i64} : memref<?x2xi32>
func.func @made(%t: tensor<?x1xi32>, %x: i32, %y: i32) -> tensor<?x2xi32> {
  %padded = tensor.pad %t low[1, 1] high[2, 0] {
  ^bb0(%i: index, %j: index):
    %n = arith.index_cast %i : index to i32
    tensor.yield %n : i32
  } : tensor<?x1xi32> to tensor<?x2xi32>
  %listed = tensor.from_elements %x, %y, %y, %x : tensor<2x2xi32>
  %r = tensor.concat dim(0) %listed, %padded, %listed : (tensor<2x2xi32>, tensor<?x2xi32>, tensor<2x2xi32>) -> tensor<?x2xi32>
  return %r : tensor<?x2xi32>
}

// The slice is not contiguous, so it is copied before it is collapsed.
// CHECK-LABEL: func @reshaped
// CHECK: memref.copy %subview, %alloc
// CHECK: memref.collapse_shape %alloc
// CHECK: memref.reshape
func.func @reshaped(%t: tensor<4x4xi32>) -> (tensor<?x?xi32>, index) {
  %part = tensor.extract_slice %t[1, 1] [2, 3] [1, 1] : tensor<4x4xi32> to tensor<2x3xi32>
  %flat = tensor.collapse_shape %part [[0, 1]] : tensor<2x3xi32> into tensor<6xi32>
  %shape = arith.constant dense<[3, 2]> : tensor<2xindex>
  %r = tensor.reshape %flat(%shape) : (tensor<6xi32>, tensor<2xindex>) -> tensor<?x?xi32>
  %unranked = tensor.cast %r : tensor<?x?xi32> to tensor<*xi32>
  %rank = tensor.rank %unranked : tensor<*xi32>
  return %r, %rank : tensor<?x?xi32>, index
}

// CHECK-LABEL: func @coordinates
// CHECK: linalg.map
// CHECK: scf.for
func.func @coordinates(%t: tensor<3x4xi32>) -> (tensor<2x3xi32>, tensor<3x4xi32>) {
  %from = arith.constant dense<[[3], [0]]> : tensor<2x1xi32>
  %to = arith.constant dense<[[1], [3]]> : tensor<2x1xindex>
  %columns = tensor.gather %t[%from] gather_dims([1]) : (tensor<3x4xi32>, tensor<2x1xi32>) -> tensor<2x3xi32>
  %kept = tensor.gather %t[%from] gather_dims([1]) : (tensor<3x4xi32>, tensor<2x1xi32>) -> tensor<2x3x1xi32>
  %r = tensor.scatter %kept into %t[%to] scatter_dims([1]) unique
      : (tensor<2x3x1xi32>, tensor<3x4xi32>, tensor<2x1xindex>) -> tensor<3x4xi32>
  return %columns, %r : tensor<2x3xi32>, tensor<3x4xi32>
}

// CHECK-LABEL: func @packed
// CHECK: scf.if
// CHECK: arith.remui
func.func @packed(%t: tensor<5x6xi32>, %x: i32) -> (tensor<3x2x2x3xi32>, tensor<5x6xi32>) {
  %empty = tensor.empty() : tensor<3x2x2x3xi32>
  %p = linalg.pack %t padding_value(%x : i32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [2, 3]
      into %empty : tensor<5x6xi32> -> tensor<3x2x2x3xi32>
  %twice = arith.addi %p, %p : tensor<3x2x2x3xi32>
  %u = linalg.unpack %twice outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [2, 3]
      into %t : tensor<3x2x2x3xi32> -> tensor<5x6xi32>
  return %p, %u : tensor<3x2x2x3xi32>, tensor<5x6xi32>
}

// CHECK-LABEL: func @poison
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: linalg.fill
func.func @poison(%x: i32) -> tensor<2xi32> {
  %t = ub.poison : tensor<2xi32>
  %r = linalg.fill ins(%x : i32) outs(%t : tensor<2xi32>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// CHECK-LABEL: func @softmax
// CHECK: linalg.softmax dimension(0) ins(%arg0 : {{.*}}) outs(%alloc
func.func @softmax(%t: tensor<4xf32>) -> tensor<4xf32> {
  %r = linalg.softmax dimension(0) ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// The copy for a masked write goes before the mask.
// CHECK-LABEL: func @vectors
// CHECK: memref.copy
// CHECK-NEXT: vector.mask %arg2 { vector.transfer_write %arg1, %alloc
// CHECK: vector.scatter %arg0
func.func @vectors(%t: tensor<4xi32>, %v: vector<4xi32>, %m: vector<4xi1>) -> (tensor<4xi32>, tensor<4xi32>, vector<4xi32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %lanes = arith.constant dense<[3, 2, 1, 0]> : vector<4xi32>
  %w = vector.mask %m { vector.transfer_write %v, %t[%c0] : vector<4xi32>, tensor<4xi32> } : vector<4xi1> -> tensor<4xi32>
  %g = vector.gather %t[%c0] [%lanes], %m, %v : tensor<4xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  %s = vector.scatter %t[%c0] [%lanes], %m, %v : tensor<4xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> -> tensor<4xi32>
  return %w, %s, %g : tensor<4xi32>, tensor<4xi32>, vector<4xi32>
}

// CHECK-LABEL: func @reduced
// CHECK: scf.reduce(%{{.*}} : memref<2xi32>)
func.func @reduced(%t: tensor<3x2xi32>, %start: tensor<2xi32>) -> tensor<2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %sum = scf.parallel (%i) = (%c0) to (%c3) step (%c1) init (%start) -> tensor<2xi32> {
    %row = tensor.extract_slice %t[%i, 0] [1, 2] [1, 1] : tensor<3x2xi32> to tensor<2xi32>
    scf.reduce(%row : tensor<2xi32>) {
    ^bb0(%a: tensor<2xi32>, %b: tensor<2xi32>):
      %both = arith.addi %a, %b : tensor<2xi32>
      scf.reduce.return %both : tensor<2xi32>
    }
  }
  return %sum : tensor<2xi32>
}

// CHECK-LABEL: func @regions
// CHECK: affine.if #{{.*}} -> memref<2xi32, strided<[?], offset: ?>>
// CHECK: memref.alloca_scope {{ *}}-> (memref<2xi32>)
func.func @regions(%t: tensor<2xi32>, %i: index) -> tensor<2xi32> {
  %r = affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%i) -> tensor<2xi32> {
    affine.yield %t : tensor<2xi32>
  } else {
    %s = memref.alloca_scope -> tensor<2xi32> {
      %square = arith.muli %t, %t : tensor<2xi32>
      memref.alloca_scope.return %square : tensor<2xi32>
    }
    affine.yield %s : tensor<2xi32>
  }
  return %r : tensor<2xi32>
}

// CHECK-LABEL: func @materialized
// CHECK: memref.copy %arg0, %alloc
// CHECK-NEXT: memref.copy %alloc, %arg1
// CHECK-NEXT: memref.dealloc %alloc
// CHECK-NOT: tensor<
func.func @materialized(%t: tensor<2xi32>, %m: memref<2xi32>) {
  %new = bufferization.alloc_tensor() : tensor<2xi32>
  %held = bufferization.materialize_in_destination %t in %new : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  bufferization.materialize_in_destination %held in writable %m : (tensor<2xi32>, memref<2xi32>) -> ()
  bufferization.dealloc_tensor %held : tensor<2xi32>
  return
}
