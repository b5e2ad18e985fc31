// Each function goes wrong under some pass that misjudges an effect or an alias.
// RUN: pyopt %s --canonicalize -o %t && pyopt-run %s --same-as %t
// RUN: pyopt %s --loop-invariant-code-motion --cse -o %t && pyopt-run %s --same-as %t
// RUN: pyopt %s --eliminate-empty-tensors --one-shot-bufferize=bufferize-function-boundaries -o %t && pyopt-run %s --same-as %t
// RUN: pyopt %s --one-shot-bufferize="dialect-filter=tensor copy-before-write" -o %t && pyopt-run %s --same-as %t
// RUN: pyopt %s --tensors-to-loops -o %t && pyopt-run %s --same-as %t

func.func @clone_written(%m: memref<i32>, %x: i32) -> i32 {
  %c = bufferization.clone %m : memref<i32> to memref<i32>
  memref.store %x, %c[] : memref<i32>
  %r = memref.load %m[] : memref<i32>
  memref.dealloc %c : memref<i32>
  return %r : i32
}

func.func @licm_transfer_read(%t: tensor<?xf32>, %z: vector<4xf32>) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %p = arith.constant 0.0 : f32
  %n = tensor.dim %t, %c0 : tensor<?xf32>
  %r = scf.for %i = %c3 to %n step %c1 iter_args(%s = %z) -> vector<4xf32> {
    %v = vector.transfer_read %t[%c0], %p {in_bounds = [true]} : tensor<?xf32>, vector<4xf32>
    %u = arith.addf %s, %v : vector<4xf32>
    scf.yield %u : vector<4xf32>
  }
  return %r : vector<4xf32>
}

func.func @materialize_into_view(%m: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %v = memref.subview %m[0] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1]>>
  %e = tensor.empty() : tensor<2xi32>
  %f = linalg.fill ins(%x : i32) outs(%e : tensor<2xi32>) -> tensor<2xi32>
  %old = memref.load %m[%c0] : memref<4xi32>
  bufferization.materialize_in_destination %f in restrict writable %v : (tensor<2xi32>, memref<2xi32, strided<[1]>>) -> ()
  return %old : i32
}

func.func @materialize_then_store(%m: memref<2xi32>, %a: tensor<2xi32>, %y: i32, %i: index) -> i32 {
  %e = tensor.empty() : tensor<2xi32>
  %g = linalg.add ins(%a, %a : tensor<2xi32>, tensor<2xi32>) outs(%e : tensor<2xi32>) -> tensor<2xi32>
  bufferization.materialize_in_destination %g in restrict writable %m : (tensor<2xi32>, memref<2xi32>) -> ()
  memref.store %y, %m[%i] : memref<2xi32>
  %r = tensor.extract %g[%i] : tensor<2xi32>
  return %r : i32
}

func.func @to_tensor_snapshot(%m: memref<2xi32>, %x: i32, %i: index) -> i32 {
  %t = bufferization.to_tensor %m : memref<2xi32> to tensor<2xi32>
  memref.store %x, %m[%i] : memref<2xi32>
  %n = bufferization.to_buffer %t read_only : tensor<2xi32> to memref<2xi32>
  %a = memref.load %n[%i] : memref<2xi32>
  return %a : i32
}

func.func @scratch_buffers() -> (i32, i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %five = arith.constant 5 : i32
  %x = arith.constant 11 : i32
  %y = arith.constant 22 : i32
  %t0 = tensor.empty() : tensor<2xi32>
  %left = bufferization.to_buffer %t0 : tensor<2xi32> to memref<2xi32>
  %t1 = tensor.empty() : tensor<2xi32>
  %right = bufferization.to_buffer %t1 : tensor<2xi32> to memref<2xi32>
  memref.store %x, %left[%c0] : memref<2xi32>
  memref.store %y, %right[%c0] : memref<2xi32>
  %a = memref.load %left[%c0] : memref<2xi32>
  %b = memref.load %right[%c0] : memref<2xi32>
  // Each trip starts from a new tensor of fives, so each adds 6.
  %sum = scf.for %i = %c0 to %c3 step %c1 iter_args(%acc = %zero) -> i32 {
    %e = tensor.empty() : tensor<3xi32>
    %fives = linalg.fill ins(%five : i32) outs(%e : tensor<3xi32>) -> tensor<3xi32>
    %m = bufferization.to_buffer %fives : tensor<3xi32> to memref<3xi32>
    %old = memref.load %m[%c0] : memref<3xi32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %m[%c0] : memref<3xi32>
    %s = arith.addi %acc, %new : i32
    scf.yield %s : i32
  }
  return %a, %b, %sum : i32, i32, i32
}

func.func private @pick(%dest: tensor<6xi32>, %other: tensor<?xi32>, %n: index, %width: index, %use_fresh: i1) -> (tensor<6xi32>, i32) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %e = tensor.empty(%n) : tensor<?xi32>
  %ramp = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%e : tensor<?xi32>) {
  ^bb0(%o: i32):
    %i = linalg.index 0 : index
    %v = arith.index_cast %i : index to i32
    linalg.yield %v : i32
  } -> tensor<?xi32>
  %start = tensor.from_elements %zero : tensor<i32>
  %total = linalg.reduce { arith.addi } ins(%ramp : tensor<?xi32>) outs(%start : tensor<i32>) dimensions = [0]
  %sum = tensor.extract %total[] : tensor<i32>
  %part = scf.if %use_fresh -> tensor<?xi32> {
    %marked = tensor.insert %sum into %ramp[%c0] : tensor<?xi32>
    scf.yield %marked : tensor<?xi32>
  } else {
    scf.yield %other : tensor<?xi32>
  }
  %r = tensor.insert_slice %part into %dest[0] [%width] [1] : tensor<?xi32> into tensor<6xi32>
  return %r, %sum : tensor<6xi32>, i32
}
func.func @other_size() -> (tensor<6xi32>, i32) {
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %no = arith.constant false
  %dest = arith.constant dense<0> : tensor<6xi32>
  %eights = arith.constant dense<8> : tensor<2xi32>
  %other = tensor.cast %eights : tensor<2xi32> to tensor<?xi32>
  %r:2 = call @pick(%dest, %other, %c5, %c2, %no) : (tensor<6xi32>, tensor<?xi32>, index, index, i1) -> (tensor<6xi32>, i32)
  return %r#0, %r#1 : tensor<6xi32>, i32
}

func.func @written_after_it_is_materialized(%m: memref<2xi32>, %x: i32, %y: i32, %i: index) -> i32 {
  %e = tensor.empty() : tensor<2xi32>
  %all = linalg.fill ins(%x : i32) outs(%e : tensor<2xi32>) -> tensor<2xi32>
  bufferization.materialize_in_destination %all in restrict writable %m : (tensor<2xi32>, memref<2xi32>) -> ()
  %c0 = arith.constant 0 : index
  %later = tensor.insert %y into %all[%c0] : tensor<2xi32>
  %r = tensor.extract %later[%i] : tensor<2xi32>
  return %r : i32
}

func.func private @read_the_other(%m: memref<i32>, %other: memref<i32>, %x: i32) -> i32 {
  %e = tensor.empty() : tensor<i32>
  %all = linalg.fill ins(%x : i32) outs(%e : tensor<i32>) -> tensor<i32>
  %old = memref.load %other[] : memref<i32>
  bufferization.materialize_in_destination %all in restrict writable %m : (tensor<i32>, memref<i32>) -> ()
  return %old : i32
}

func.func @one_buffer_for_two_arguments(%m: memref<i32>, %x: i32) -> i32 {
  %r = call @read_the_other(%m, %m, %x) : (memref<i32>, memref<i32>, i32) -> i32
  return %r : i32
}

func.func @restricted_view_of_a_changing_buffer(%m: memref<i32>, %x: i32) -> i32 {
  %t = bufferization.to_tensor %m restrict : memref<i32> to tensor<i32>
  memref.store %x, %m[] : memref<i32>
  %r = tensor.extract %t[] : tensor<i32>
  return %r : i32
}

func.func @tensor_outlives_the_stack(%x: i32) -> tensor<i32> {
  %inner = memref.alloca_scope -> tensor<i32> {
    %m = memref.alloca() : memref<i32>
    memref.store %x, %m[] : memref<i32>
    %t = bufferization.to_tensor %m : memref<i32> to tensor<i32>
    memref.alloca_scope.return %t : tensor<i32>
  }
  %y = tensor.extract %inner[] : tensor<i32>
  %m = memref.alloca() : memref<i32>
  memref.store %y, %m[] : memref<i32>
  %t = bufferization.to_tensor %m : memref<i32> to tensor<i32>
  return %t : tensor<i32>
}

func.func private @as_buffer(%t: tensor<i32>) -> memref<i32, strided<[], offset: ?>> {
  %m = bufferization.to_buffer %t read_only : tensor<i32> to memref<i32, strided<[], offset: ?>>
  return %m : memref<i32, strided<[], offset: ?>>
}

func.func @buffer_outlives_the_call(%t: tensor<i32>, %x: i32) -> (i32, tensor<i32>) {
  %m = call @as_buffer(%t) : (tensor<i32>) -> memref<i32, strided<[], offset: ?>>
  %new = tensor.insert %x into %t[] : tensor<i32>
  %old = memref.load %m[] : memref<i32, strided<[], offset: ?>>
  return %old, %new : i32, tensor<i32>
}

func.func @padding_is_loaded(%t: tensor<1xi32>, %m: memref<i32>, %x: i32) -> (tensor<2xi32>, tensor<2xi32>) {
  %before = tensor.pad %t low[1] high[0] {
  ^bb0(%i: index):
    %y = memref.load %m[] : memref<i32>
    tensor.yield %y : i32
  } : tensor<1xi32> to tensor<2xi32>
  memref.store %x, %m[] : memref<i32>
  %after = tensor.pad %t low[1] high[0] {
  ^bb0(%i: index):
    %y = memref.load %m[] : memref<i32>
    tensor.yield %y : i32
  } : tensor<1xi32> to tensor<2xi32>
  return %before, %after : tensor<2xi32>, tensor<2xi32>
}

func.func @masked_and_not(%v: vector<4xi32>, %on: vector<4xi1>) -> (i32, i32) {
  %all = vector.reduction <add>, %v : vector<4xi32> into i32
  %some = vector.mask %on { vector.reduction <add>, %v : vector<4xi32> into i32 } : vector<4xi1> -> i32
  return %all, %some : i32, i32
}

func.func @counters_of_nested_ops(%out: tensor<3xindex>) -> tensor<3xindex> {
  %r = linalg.map outs(%out : tensor<3xindex>) (%unused: index) {
    %outer = linalg.index 0 : index
    %e = tensor.empty() : tensor<3xindex>
    %ramp = linalg.map outs(%e : tensor<3xindex>) (%also_unused: index) {
      %inner = linalg.index 0 : index
      linalg.yield %inner : index
    }
    %c1 = arith.constant 1 : index
    %one = tensor.extract %ramp[%c1] : tensor<3xindex>
    %sum = arith.addi %outer, %one : index
    linalg.yield %sum : index
  }
  return %r : tensor<3xindex>
}

func.func @sizes_agree_only_if_the_loop_runs(%a: tensor<?xi32>, %b: tensor<?xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : tensor<?xi32>
  %n = tensor.dim %b, %c0 : tensor<?xi32>
  %agree = arith.cmpi eq, %m, %n : index
  %trips = arith.select %agree, %n, %c0 : index
  %r = scf.for %i = %c0 to %trips step %c1 iter_args(%sum = %x) -> i32 {
    %both = arith.addi %a, %b : tensor<?xi32>
    %again = linalg.add ins(%a, %b : tensor<?xi32>, tensor<?xi32>) outs(%a : tensor<?xi32>) -> tensor<?xi32>
    %y = tensor.extract %both[%i] : tensor<?xi32>
    %z = tensor.extract %again[%i] : tensor<?xi32>
    %product = arith.muli %y, %z : i32
    %next = arith.addi %sum, %product : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// The body would be out of bounds anywhere but in the padding.
func.func @padding_from_a_table(%t: tensor<2x3xi32>, %table: tensor<1xi32>) -> tensor<3x3xi32> {
  %r = tensor.pad %t low[1, 0] high[0, 0] {
  ^bb0(%i: index, %j: index):
    %x = tensor.extract %table[%i] : tensor<1xi32>
    vector.print %j : index
    tensor.yield %x : i32
  } : tensor<2x3xi32> to tensor<3x3xi32>
  return %r : tensor<3x3xi32>
}

memref.global @cell : memref<i32> = dense<0>

func.func @one_global_by_two_names(%x: i32, %y: i32) -> i32 {
  %m = memref.get_global @cell : memref<i32>
  %n = memref.get_global @cell : memref<i32>
  %e = tensor.empty() : tensor<i32>
  %first = tensor.insert %x into %e[] : tensor<i32>
  bufferization.materialize_in_destination %first in restrict writable %m : (tensor<i32>, memref<i32>) -> ()
  %f = tensor.empty() : tensor<i32>
  %second = tensor.insert %y into %f[] : tensor<i32>
  bufferization.materialize_in_destination %second in restrict writable %n : (tensor<i32>, memref<i32>) -> ()
  %r = tensor.extract %first[] : tensor<i32>
  return %r : i32
}
