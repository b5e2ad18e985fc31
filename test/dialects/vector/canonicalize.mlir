// RUN: pyopt %s --canonicalize --check-semantics | FileCheck %s

// CHECK-LABEL: @element_from_where_it_began
// CHECK-NEXT: %[[E:.*]] = vector.extract %arg0[2, 1] : f32 from vector<3x2xf32>
// CHECK-NEXT: return %[[E]], %arg1
func.func @element_from_where_it_began(%v: vector<3x2xf32>, %x: f32) -> (f32, f32) {
  %0 = vector.insert %x, %v[0, 1] : f32 into vector<3x2xf32>
  %1 = vector.transpose %0, [1, 0] : vector<3x2xf32> to vector<2x3xf32>
  %2 = vector.shape_cast %1 : vector<2x3xf32> to vector<6xf32>
  %3 = vector.shuffle %2, %2 [11, 3] : vector<6xf32>, vector<6xf32>
  %4 = vector.extract %3[0] : f32 from vector<2xf32>
  %5 = vector.extract %3[1] : f32 from vector<2xf32>
  return %4, %5 : f32, f32
}

// CHECK-LABEL: @constants
// CHECK-NEXT: arith.constant dense<[6, 9, 2]> : vector<3xi8>
func.func @constants() -> vector<3xi8> {
  %v = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi8>
  %x = arith.constant 9 : i8
  %0 = vector.insert %x, %v[1, 1] : i8 into vector<2x3xi8>
  %1 = vector.extract_strided_slice %0 {offsets = [0, 1], sizes = [2, 2], strides = [1, 1]} : vector<2x3xi8> to vector<2x2xi8>
  %2 = vector.shape_cast %1 : vector<2x2xi8> to vector<4xi8>
  %3 = vector.shuffle %2, %2 [3, 6, 0] : vector<4xi8>, vector<4xi8>
  return %3 : vector<3xi8>
}

// CHECK-LABEL: @every_element_inserted
// CHECK-NEXT: vector.from_elements %arg2, %arg1 : vector<2xi32>
func.func @every_element_inserted(%v: vector<2xi32>, %x: i32, %y: i32) -> vector<2xi32> {
  %0 = vector.insert %x, %v[1] : i32 into vector<2xi32>
  %1 = vector.insert %y, %0[0] : i32 into vector<2xi32>
  return %1 : vector<2xi32>
}

// CHECK-LABEL: @elements_in_order
// CHECK-NEXT: vector.extract %arg0[1] : vector<2xi32> from vector<2x2xi32>
// CHECK-NEXT: return
func.func @elements_in_order(%v: vector<2x2xi32>) -> vector<2xi32> {
  %0 = vector.extract %v[1, 0] : i32 from vector<2x2xi32>
  %1 = vector.extract %v[1, 1] : i32 from vector<2x2xi32>
  %2 = vector.from_elements %0, %1 : vector<2xi32>
  return %2 : vector<2xi32>
}

// CHECK-LABEL: @lanes_below_a_bound
// CHECK-NOT: vector.step
// CHECK: vector.load %arg0
// CHECK-NEXT: return
func.func @lanes_below_a_bound(%m: memref<4xf32>, %else: vector<4xf32>) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %bound = arith.constant dense<4> : vector<4xindex>
  %lanes = vector.step : vector<4xindex>
  %on = arith.cmpi ult, %lanes, %bound : vector<4xindex>
  %0 = vector.gather %m[%c0][%lanes], %on, %else : memref<4xf32>, vector<4xindex>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  return %0 : vector<4xf32>
}

// Where the mask is off the accumulator is kept, and with nothing to reduce it is still combined.
// CHECK-LABEL: @accumulator_is_kept
// CHECK: %[[SUM:.*]] = arith.addi %arg1,
// CHECK-NEXT: arith.select %{{.*}}, %[[SUM]], %arg1
// CHECK-NEXT: arith.muli %arg1, %arg1
func.func @accumulator_is_kept(%v: vector<2x1xi32>, %acc: vector<2xi32>, %on: vector<2x1xi1>) -> (vector<2xi32>, vector<2xi32>) {
  %0 = vector.mask %on { vector.multi_reduction <add>, %v, %acc [1] : vector<2x1xi32> to vector<2xi32> }
    : vector<2x1xi1> -> vector<2xi32>
  %1 = vector.multi_reduction <mul>, %acc, %acc [] : vector<2xi32> to vector<2xi32>
  return %0, %1 : vector<2xi32>, vector<2xi32>
}

#dot = {
  indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
  iterator_types = ["reduction"]
}

// CHECK-LABEL: @only_integer_sums_move_into_a_contraction
// CHECK: vector.contract {{.*}} %arg0, %arg0, %arg1
// CHECK-NEXT: vector.contract
// CHECK-NEXT: arith.addf
func.func @only_integer_sums_move_into_a_contraction(%v: vector<3xi32>, %x: i32, %w: vector<3xf32>, %y: f32) -> (i32, f32) {
  %zero = arith.constant 0 : i32
  %0 = vector.contract #dot %v, %v, %zero : vector<3xi32>, vector<3xi32> into i32
  %1 = arith.addi %0, %x : i32
  %nought = arith.constant 0.0 : f32
  %2 = vector.contract #dot %w, %w, %nought : vector<3xf32>, vector<3xf32> into f32
  %3 = arith.addf %2, %y : f32
  return %1, %3 : i32, f32
}

// The second write is a column, which crosses the row that the first wrote; the third is elsewhere.
// CHECK-LABEL: @read_after_writes
// CHECK: %[[CROSSED:.*]] = vector.transfer_read
// CHECK-NEXT: return %[[CROSSED]], %arg1
func.func @read_after_writes(%t: tensor<4x4xi32>, %v: vector<2xi32>, %w: vector<2xi32>) -> (vector<2xi32>, vector<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0 : i32
  %0 = vector.transfer_write %v, %t[%c1, %c0] : vector<2xi32>, tensor<4x4xi32>
  %1 = vector.transfer_write %w, %0[%c0, %c0] {permutation_map = affine_map<(i, j) -> (i)>} : vector<2xi32>, tensor<4x4xi32>
  %2 = vector.transfer_read %1[%c1, %c0], %pad : tensor<4x4xi32>, vector<2xi32>
  %3 = vector.transfer_write %w, %0[%c0, %c0] : vector<2xi32>, tensor<4x4xi32>
  %4 = vector.transfer_read %3[%c1, %c0], %pad : tensor<4x4xi32>, vector<2xi32>
  return %2, %4 : vector<2xi32>, vector<2xi32>
}

// CHECK-LABEL: @copy_of_a_whole_tensor
// CHECK: %[[MASKED:.*]] = vector.transfer_write
// CHECK-NEXT: return %arg0, %[[MASKED]]
func.func @copy_of_a_whole_tensor(%from: tensor<4xi32>, %to: tensor<4xi32>, %on: vector<4xi1>) -> (tensor<4xi32>, tensor<4xi32>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %v = vector.transfer_read %from[%c0], %pad : tensor<4xi32>, vector<4xi32>
  %0 = vector.transfer_write %v, %to[%c0] : vector<4xi32>, tensor<4xi32>
  %1 = vector.transfer_write %v, %to[%c0], %on : vector<4xi32>, tensor<4xi32>
  return %0, %1 : tensor<4xi32>, tensor<4xi32>
}

// CHECK-LABEL: @parts_into_a_constant
// CHECK-NEXT: arith.constant dense<{{\[\[}}0, 1, 2], [7, 3, -4], [5, 5, 5]]> : vector<3x3xi24>
func.func @parts_into_a_constant() -> vector<3x3xi24> {
  %zeros = arith.constant dense<0> : vector<3x3xi24>
  %box = arith.constant dense<[[1, 2], [3, -4]]> : vector<2x2xi24>
  %row = arith.constant dense<5> : vector<3xi24>
  %seven = arith.constant 7 : i24
  %0 = vector.insert_strided_slice %box, %zeros {offsets = [0, 1], strides = [1, 1]} : vector<2x2xi24> into vector<3x3xi24>
  %1 = vector.insert %row, %0[2] : vector<3xi24> into vector<3x3xi24>
  %2 = vector.insert %seven, %1[1, 0] : i24 into vector<3x3xi24>
  return %2 : vector<3x3xi24>
}
