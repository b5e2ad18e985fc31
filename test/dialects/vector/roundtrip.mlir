// RUN: pyopt %s --mlir-print-op-generic | pyopt | FileCheck %s

// CHECK-LABEL: @shapes
func.func @shapes(%x: f32, %row: vector<4xf32>, %grid: vector<2x4xf32>, %point: vector<f32>) {
  // CHECK: vector.broadcast %arg0 : f32 to vector<2x[4]xf32>
  %0 = vector.broadcast %x : f32 to vector<2x[4]xf32>
  %1 = vector.broadcast %row : vector<4xf32> to vector<3x4xf32>
  %2 = vector.step : vector<8xindex>
  // CHECK: %vscale = vector.vscale
  %3 = vector.vscale
  %4 = vector.from_elements %x, %x : vector<1x2xf32>
  %5:4 = vector.to_elements %row : vector<4xf32>
  // CHECK: vector.shuffle %arg1, %arg1 [7, -1, 0] : vector<4xf32>, vector<4xf32>
  %6 = vector.shuffle %row, %row[7, -1, 0] : vector<4xf32>, vector<4xf32>
  %7 = vector.shuffle %point, %point [1, 0] : vector<f32>, vector<f32>
  %8 = vector.interleave %grid, %grid : vector<2x4xf32> -> vector<2x8xf32>
  // CHECK: %res1, %res2 = vector.deinterleave
  %9:2 = vector.deinterleave %grid : vector<2x4xf32> -> vector<2x2xf32>
  %10 = vector.shape_cast %grid : vector<2x4xf32> to vector<8xf32>
  %11 = vector.bitcast %grid : vector<2x4xf32> to vector<2x16xi8>
  %12 = vector.transpose %grid, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
  return
}

// CHECK-LABEL: @parts
func.func @parts(%x: f32, %i: index, %row: vector<4xf32>, %grid: vector<3x4xf32>, %long: vector<[8]xf32>) {
  // CHECK: vector.extract %arg3[%arg1, 2] : f32 from vector<3x4xf32>
  %0 = vector.extract %grid[%i, 2] : f32 from vector<3x4xf32>
  %1 = vector.extract %grid[-1] : vector<4xf32> from vector<3x4xf32>
  // CHECK: vector.insert %arg0, %arg3 [1, %arg1] : f32 into vector<3x4xf32>
  %2 = vector.insert %x, %grid[1, %i] : f32 into vector<3x4xf32>
  %3 = vector.insert %row, %grid[2] : vector<4xf32> into vector<3x4xf32>
  %4 = vector.extract_strided_slice %grid {offsets = [1], sizes = [2], strides = [1]} : vector<3x4xf32> to vector<2x4xf32>
  %5 = vector.insert_strided_slice %row, %grid {offsets = [2, 0], strides = [1]} : vector<4xf32> into vector<3x4xf32>
  %6 = vector.scalable.extract %long[4] : vector<4xf32> from vector<[8]xf32>
  %7 = vector.scalable.insert %row, %long[4] : vector<4xf32> into vector<[8]xf32>
  return
}

// CHECK-LABEL: @combining
func.func @combining(%x: f32, %row: vector<4xf32>, %grid: vector<4x4xf32>) {
  // CHECK: vector.reduction <add>, %arg1, %arg0 fastmath<reassoc> : vector<4xf32> into f32
  %0 = vector.reduction <add>, %row, %x fastmath<reassoc> : vector<4xf32> into f32
  %1 = vector.multi_reduction <maximumf>, %grid, %row [1] : vector<4x4xf32> to vector<4xf32>
  // CHECK: %dest, %accumulated_value = vector.scan <mul>
  %2:2 = vector.scan <mul>, %grid, %row {inclusive = false, reduction_dim = 0} : vector<4x4xf32>, vector<4xf32>
  %3 = vector.fma %row, %row, %row : vector<4xf32>
  %4 = vector.outerproduct %row, %x : vector<4xf32>, f32
  // CHECK: vector.outerproduct %arg1, %arg1, %arg2 {kind = #vector.kind<add>}
  %5 = vector.outerproduct %row, %row, %grid : vector<4xf32>, vector<4xf32>
  // CHECK: iterator_types = ["parallel", "reduction"], kind = #vector.kind<add>} %arg2, %arg1, %arg1 {note}
  %6 = vector.contract {
    indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
    iterator_types = ["parallel", "reduction"]
  } %grid, %row, %row {note} : vector<4x4xf32>, vector<4xf32> into vector<4xf32>
  return
}

// CHECK-LABEL: @memory
func.func @memory(%m: memref<8x8xf32>, %t: tensor<?xf32>, %i: index, %on: vector<4xi1>, %at: vector<4xi32>) {
  // CHECK: vector.load %arg0[%arg2, %arg2] {alignment = 16 : i64, nontemporal = true}
  %0 = vector.load %m[%i, %i] {alignment = 16, nontemporal = true} : memref<8x8xf32>, vector<4xf32>
  vector.store %0, %m[%i, %i] : memref<8x8xf32>, vector<4xf32>
  %1 = vector.maskedload %m[%i, %i], %on, %0 : memref<8x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%i, %i], %on, %0 : memref<8x8xf32>, vector<4xi1>, vector<4xf32>
  %2 = vector.expandload %m[%i, %i], %on, %0 : memref<8x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.compressstore %m[%i, %i], %on, %0 : memref<8x8xf32>, vector<4xi1>, vector<4xf32>
  %3 = vector.gather %t[%i][%at], %on, %0 : tensor<?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.scatter %m[%i, %i][%at], %on, %0 : memref<8x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  %4 = vector.scatter %t[%i][%at], %on, %0 : tensor<?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> -> tensor<?xf32>
  %5 = vector.type_cast %m : memref<8x8xf32> to memref<vector<8x8xf32>>
  return
}

// CHECK-LABEL: @transfers
func.func @transfers(%m: memref<?x?xf32>, %t: tensor<8x8xf32>, %i: index, %x: f32, %on: vector<4x2xi1>) {
  // CHECK: vector.transfer_read %arg0[%arg2, %arg2], %arg3 : memref<?x?xf32>, vector<4xf32>
  %0 = vector.transfer_read %m[%i, %i], %x {in_bounds = [false], permutation_map = affine_map<(i, j) -> (j)>}
    : memref<?x?xf32>, vector<4xf32>
  %1 = vector.transfer_read %t[%i, %i], %x, %on {permutation_map = affine_map<(i, j) -> (j, 0, i)>}
    : tensor<8x8xf32>, vector<2x3x4xf32>
  vector.transfer_write %0, %m[%i, %i] {in_bounds = [true]} : vector<4xf32>, memref<?x?xf32>
  %2 = vector.transfer_write %0, %t[%i, %i] : vector<4xf32>, tensor<8x8xf32>
  return
}

// CHECK-LABEL: @masks
func.func @masks(%m: memref<?xf32>, %i: index, %x: f32, %row: vector<4xf32>) {
  %0 = vector.constant_mask [3] : vector<4xi1>
  %1 = vector.create_mask %i, %i : vector<2x[4]xi1>
  // CHECK: vector.mask %0 { vector.reduction <add>, %arg3 : vector<4xf32> into f32 } : vector<4xi1> -> f32
  %2 = vector.mask %0 { vector.reduction <add>, %row : vector<4xf32> into f32 } : vector<4xi1> -> f32
  vector.mask %0 { vector.transfer_write %row, %m[%i] : vector<4xf32>, memref<?xf32> } : vector<4xi1>
  // CHECK: vector.mask %0, %arg3 { vector.yield %arg3 : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  %3 = vector.mask %0, %row { vector.yield %row : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  return
}

// CHECK-LABEL: @printing
func.func @printing(%x: f32) {
  vector.print %x : f32
  // CHECK: vector.print %arg0 : f32 punctuation <comma>
  vector.print %x : f32 punctuation <comma>
  vector.print punctuation <open>
  // CHECK: vector.print str "done\0A"
  vector.print str "done\n"
  return
}
