// More subjects for test_declared_effects.py: forms that declare something else than those of the roundtrip files,
// or that sampled inputs can make defined.

memref.global @counter : memref<i32> = dense<0>

func.func private @count(%from: memref<i32>, %to: memref<?xi32>, %unused: memref<i32>) {
  %c0 = arith.constant 0 : index
  %view = memref.subview %to[0] [1] [1] : memref<?xi32> to memref<1xi32, strided<[1]>>
  %x = memref.load %from[] : memref<i32>
  memref.store %x, %view[%c0] : memref<1xi32, strided<[1]>>
  vector.print %x : i32
  return
}

func.func private @replace(%old: memref<i32>) -> memref<i32> {
  %new = bufferization.clone %old : memref<i32> to memref<i32>
  memref.dealloc %old : memref<i32>
  return %new : memref<i32>
}

func.func @calls(%cell: memref<i32>, %m: memref<?xi32>) {
  call @count(%cell, %m, %cell) {test.subject} : (memref<i32>, memref<?xi32>, memref<i32>) -> ()
  %0 = call @replace(%cell) {test.subject} : (memref<i32>) -> memref<i32>
  return
}

func.func @buffers(%m: memref<4xi32>, %t: tensor<4xi32>, %c: i1, %n: index, %shape: memref<1xindex>) {
  %0 = bufferization.to_buffer %t {test.subject} : tensor<4xi32> to memref<4xi32>
  %1 = bufferization.materialize_in_destination %t in %t {test.subject} : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  bufferization.materialize_in_destination %t in writable %m {test.subject} : (tensor<4xi32>, memref<4xi32>) -> ()
  %2 = arith.select %c, %m, %m {test.subject} : memref<4xi32>
  %3 = scf.for %i = %n to %n step %n iter_args(%carried = %m) -> memref<4xi32> {
    scf.yield %0 : memref<4xi32>
  } {test.subject}
  %4 = builtin.unrealized_conversion_cast %m : memref<4xi32> to memref<4xi32> {test.subject}
  %5 = memref.reshape %m(%shape) {test.subject} : (memref<4xi32>, memref<1xindex>) -> memref<?xi32>
  memref.copy %m, %m {test.subject} : memref<4xi32> to memref<4xi32>
  return
}

func.func @tensors(%t: tensor<4xi32>, %one: tensor<1xi32>, %at: tensor<1x1xindex>, %shape: tensor<1xindex>, %x: i32,
                   %i: index, %part: tensor<1x1xi32>, %tiles: tensor<2x3xi32>) {
  %0 = tensor.cast %t {test.subject} : tensor<4xi32> to tensor<?xi32>
  %1 = tensor.cast %0 {test.subject} : tensor<?xi32> to tensor<4xi32>
  %2 = tensor.reshape %one(%shape) {test.subject} : (tensor<1xi32>, tensor<1xindex>) -> tensor<?xi32>
  %3 = tensor.scatter %part into %t[%at] scatter_dims([0]) unique {test.subject}
      : (tensor<1x1xi32>, tensor<4xi32>, tensor<1x1xindex>) -> tensor<4xi32>
  %4 = tensor.pad %t low[1] high[1] {
  ^bb0(%j: index):
    tensor.yield %x : i32
  } {test.subject} : tensor<4xi32> to tensor<6xi32>
  %5 = tensor.pad %t low[-1] high[2] {
  ^bb0(%j: index):
    tensor.yield %x : i32
  } {test.subject} : tensor<4xi32> to tensor<5xi32>
  %6 = tensor.extract_slice %t[1] [2] [1] {test.subject} : tensor<4xi32> to tensor<2xi32>
  %7 = tensor.insert_slice %6 into %t[1] [2] [1] {test.subject} : tensor<2xi32> into tensor<4xi32>
  %8 = vector.transfer_read %t[%i], %x {in_bounds = [true], test.subject} : tensor<4xi32>, vector<4xi32>
  %9 = vector.transfer_write %8, %t[%i] {in_bounds = [true], test.subject} : vector<4xi32>, tensor<4xi32>
  %10 = vector.transfer_read %t[%i], %x {test.subject} : tensor<4xi32>, vector<4xi32>
  %11 = linalg.pack %t padding_value(%x : i32) inner_dims_pos = [0] inner_tiles = [3] into %tiles {test.subject}
      : tensor<4xi32> -> tensor<2x3xi32>
  %12 = vector.create_mask %i {test.subject} : vector<4xi1>
  %13 = mod_arith.encapsulate %x {reduced, test.subject} : i32 -> !mod_arith.int<17 : i32>
  return
}

func.func @loops() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c1 step %c1 {
  } {test.subject}
  scf.parallel (%i) = (%c0) to (%c1) step (%c1) {
  } {test.subject}
  affine.for %i = 0 to 1 {
  } {test.subject}
  return
}
