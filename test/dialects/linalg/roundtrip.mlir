// RUN: pyopt %s | pyopt | FileCheck %s

!v = tensor<4xf32>
!m = tensor<4x4xf32>
!b = tensor<2x4x4xf32>
#row = affine_map<(i, j) -> (i)>
#all = affine_map<(i, j) -> (i, j)>

// CHECK-LABEL: func.func @generic
func.func @generic(%m: !m, %v: !v, %at: tensor<4xindex>, %x: f32, %buffer: memref<?xvector<2xf32>>) {
  // CHECK: doc = "rows", {{.*}} iterator_types = ["parallel", "reduction"], library_call = "f"} {{.*}} attrs = {a, b}
  // CHECK-NEXT: ^bb0(%in: f32, %in_0: f32, %out: f32, %out_1: index):
  %0:2 = linalg.generic {indexing_maps = [#all, affine_map<(i, j) -> ()>, #row, #row], a, doc = "rows",
                         iterator_types = ["parallel", "reduction"], library_call = "f"}
      ins(%m, %x : !m, f32) outs(%v, %at : !v, tensor<4xindex>) attrs = {b} {
  ^bb0(%e: f32, %s: f32, %o: f32, %p: index):
    %j = linalg.index 1 : index
    linalg.yield %e, %j {c} : f32, index
  } -> (!v, tensor<4xindex>)
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%buffer : memref<?xvector<2xf32>>) {
  ^bb0(%e: vector<2xf32>):
    linalg.yield
  }
  return
}

// CHECK-LABEL: func.func @products
func.func @products(%v: !v, %m: !m, %b: !b, %bytes: tensor<4x4xi8>, %bits: tensor<4x4xi1>) {
  // CHECK-NEXT: linalg.matmul ins(
  %0 = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
                                      affine_map<(m, n, k) -> (m, n)>] ins(%m, %m : !m, !m) outs(%m : !m) -> !m
  // CHECK-NEXT: linalg.matmul indexing_maps = [
  %1 = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k)>, affine_map<(m, n, k) -> (n, k)>,
                                      affine_map<(m, n, k) -> (m, n)>] ins(%v, %m : !v, !m) outs(%m : !m) -> !m
  %2 = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%bytes, %bits : tensor<4x4xi8>, tensor<4x4xi1>)
      outs(%m : !m) -> !m
  %3 = linalg.matmul ins(%bits, %bits : tensor<4x4xi1>, tensor<4x4xi1>) outs(%bits : tensor<4x4xi1>) -> tensor<4x4xi1>
  %4 = linalg.batch_matmul ins(%b, %b : !b, !b) outs(%b : !b) -> !b
  %5 = linalg.batch_reduce_matmul ins(%b, %b : !b, !b) outs(%m : !m) {note} -> !m
  %6 = linalg.contract indexing_maps = [#all, affine_map<(i, j) -> (j)>, #row] ins(%m, %v : !m, !v) outs(%v : !v) -> !v
  return
}

// CHECK-LABEL: func.func @pointwise
func.func @pointwise(%x: f32, %v: !v, %m: !m, %z: tensor<4xcomplex<f64>>, %w: tensor<4xcomplex<f32>>) {
  %0 = linalg.fill ins(%x : f32) outs(%m : !m) -> !m
  %1 = linalg.copy ins(%v : !v) outs(%z : tensor<4xcomplex<f64>>) -> tensor<4xcomplex<f64>>
  %2 = linalg.copy ins(%z : tensor<4xcomplex<f64>>) outs(%w : tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
  // CHECK: linalg.elementwise kind=#linalg.elementwise_kind<square> ins(
  %3 = linalg.elementwise kind=#linalg.elementwise_kind<square> ins(%m : !m) outs(%m : !m) -> !m
  %4 = linalg.elementwise kind=#linalg.elementwise_kind<max_signed> indexing_maps = [#row, #all, #all]
      ins(%v, %m : !v, !m) outs(%m : !m) -> !m
  return
}

// CHECK-LABEL: func.func @primitives
func.func @primitives(%v: !v, %m: !m, %i: memref<?xi8>, %total: memref<i8>) {
  // CHECK-NEXT: %mapped = linalg.map { arith.subf } ins(
  %0 = linalg.map ins(%m, %m : !m, !m) outs(%m : !m) (%a: f32, %b: f32, %o: f32) {
    %d = arith.subf %a, %b : f32
    linalg.yield %d : f32
  }
  // CHECK-NEXT: linalg.map ins(
  %1 = linalg.map ins(%m, %m : !m, !m) outs(%m : !m) (%a: f32, %b: f32, %o: f32) {
    %d = arith.subf %b, %a : f32
    linalg.yield %d : f32
  }
  linalg.map { arith.addi } ins(%i, %i : memref<?xi8>, memref<?xi8>) outs(%i : memref<?xi8>) {note}
  linalg.reduce { arith.maxsi } ins(%i : memref<?xi8>) outs(%total : memref<i8>) dimensions = [0]
  %2 = linalg.reduce { arith.addf {fastmath = #arith.fastmath<fast>} } ins(%m : !m) outs(%v : !v) dimensions = [1]
  %3:2 = linalg.reduce ins(%m, %m : !m, !m) outs(%v, %v : !v, !v) dimensions = [0] (%a: f32, %b: f32, %c: f32, %d: f32) {
    linalg.yield %b, %c : f32, f32
  }
  %4 = linalg.transpose ins(%m : !m) outs(%m : !m) permutation = [1, 0] {note}
  %5 = linalg.broadcast ins(%v : !v) outs(%m : !m) dimensions = [0]
  return
}

// CHECK-LABEL: func.func @packing
func.func @packing(%m: !m, %tiles: tensor<?x2x?x3xf32>, %rows: tensor<2x4x2xf32>, %n: index, %x: f32) {
  // CHECK-NEXT: padding_value(%arg4 : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [%arg3, 3]
  %0 = linalg.pack %m padding_value(%x : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [%n, 3]
      into %tiles : !m -> tensor<?x2x?x3xf32>
  %1 = linalg.unpack %rows inner_dims_pos = [0] inner_tiles = [2] into %m {note} : tensor<2x4x2xf32> -> !m
  return
}

!filter = tensor<2x3x3x5xf32>
!image = tensor<1x6x6x5xf32>
!tiles = tensor<4x4x2x2x1x5xf32>
// CHECK-LABEL: func.func @aggregates
func.func @aggregates(%m: !m, %buffer: memref<?xf32>, %f: !filter, %g: tensor<4x4x5x2xf32>, %i: !image, %t: !tiles,
                      %o: tensor<1x4x4x5xf32>) {
  %0 = linalg.softmax dimension(1) ins(%m : !m) outs(%m : !m) -> !m
  linalg.softmax dimension(0) ins(%buffer : memref<?xf32>) outs(%buffer : memref<?xf32>)
  // CHECK: linalg.winograd_filter_transform fmr(F_2_3) ins(
  %1 = linalg.winograd_filter_transform fmr(F_2_3) ins(%f : !filter) outs(%g : tensor<4x4x5x2xf32>) -> tensor<4x4x5x2xf32>
  %2 = linalg.winograd_input_transform fmr(F_2_3) ins(%i : !image) outs(%t : !tiles) -> !tiles
  %3 = linalg.winograd_output_transform fmr(F_2_3) ins(%t : !tiles) outs(%o : tensor<1x4x4x5xf32>) -> tensor<1x4x4x5xf32>
  return
}
