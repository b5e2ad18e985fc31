// RUN: pyopt %s --one-shot-bufferize=bufferize-function-boundaries --check-semantics | FileCheck %s

// CHECK-LABEL: func @chain
// CHECK-NOT: memref.alloc
// CHECK: return %arg0
func.func @chain(%t: tensor<?xi32>, %x: i32, %i: index) -> tensor<?xi32> {
  %a = tensor.insert %x into %t[%i] : tensor<?xi32>
  %b = linalg.add ins(%a, %a : tensor<?xi32>, tensor<?xi32>) outs(%t : tensor<?xi32>) -> tensor<?xi32>
  return %b : tensor<?xi32>
}

// CHECK-LABEL: func @read_after_write
// CHECK: memref.copy %arg0, %alloc
// CHECK: memref.store %arg1, %alloc
// CHECK: memref.load %arg0
func.func @read_after_write(%t: tensor<4xi32>, %x: i32, %i: index) -> (tensor<4xi32>, i32) {
  %new = tensor.insert %x into %t[%i] : tensor<4xi32>
  %old = tensor.extract %t[%i] : tensor<4xi32>
  return %new, %old : tensor<4xi32>, i32
}

// A constant needs a new buffer, and a fill needs no copy.
// CHECK-LABEL: func @constant
// CHECK: memref.alloc
// CHECK-NEXT: linalg.fill ins(%arg0 : i32) outs(%alloc
func.func @constant(%x: i32) -> tensor<2xi32> {
  %c = arith.constant dense<[1, 2]> : tensor<2xi32>
  %r = linalg.fill ins(%x : i32) outs(%c : tensor<2xi32>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// The body ignores its output, but only the diagonal is overwritten.
// CHECK-LABEL: func @diagonal
// CHECK: memref.copy %arg0, %alloc
func.func @diagonal(%t: tensor<3x3xi32> {bufferization.writable = false}, %d: tensor<3xi32>) -> tensor<3x3xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%d : tensor<3xi32>) outs(%t : tensor<3x3xi32>) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %in : i32
  } -> tensor<3x3xi32>
  return %r : tensor<3x3xi32>
}

// CHECK-LABEL: func @transposed_onto_itself
// CHECK: linalg.transpose ins(%arg0 : {{.*}}) outs(%alloc
func.func @transposed_onto_itself(%t: tensor<3x3xi32>) -> tensor<3x3xi32> {
  %r = linalg.transpose ins(%t : tensor<3x3xi32>) outs(%t : tensor<3x3xi32>) permutation = [1, 0]
  return %r : tensor<3x3xi32>
}

// CHECK-LABEL: func @other_branch
// CHECK-NOT: memref.alloc
// CHECK: return
func.func @other_branch(%t: tensor<4xi32>, %x: i32, %i: index, %c: i1) -> (tensor<4xi32>, i32) {
  %r:2 = scf.if %c -> (tensor<4xi32>, i32) {
    %new = tensor.insert %x into %t[%i] : tensor<4xi32>
    scf.yield %new, %x : tensor<4xi32>, i32
  } else {
    %old = tensor.extract %t[%i] : tensor<4xi32>
    scf.yield %t, %old : tensor<4xi32>, i32
  }
  return %r#0, %r#1 : tensor<4xi32>, i32
}

// CHECK-LABEL: func @tiles
// CHECK-NOT: memref.alloc
// CHECK: return
func.func @tiles(%t: tensor<8xi32>) -> tensor<8xi32> {
  %r = affine.for %i = 0 to 8 step 4 iter_args(%u = %t) -> tensor<8xi32> {
    %s = tensor.extract_slice %u[%i] [4] [1] : tensor<8xi32> to tensor<4xi32>
    %d = linalg.add ins(%s, %s : tensor<4xi32>, tensor<4xi32>) outs(%s : tensor<4xi32>) -> tensor<4xi32>
    %v = tensor.insert_slice %d into %u[%i] [4] [1] : tensor<4xi32> into tensor<8xi32>
    affine.yield %v : tensor<8xi32>
  }
  return %r : tensor<8xi32>
}

// Each trip needs its own scratch tensor, as they may run at the same time.
// CHECK-LABEL: func @private_scratch
// CHECK: scf.forall
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: linalg.fill
func.func @private_scratch(%t: tensor<2xi32>, %x: i32) -> tensor<2xi32> {
  %scratch = tensor.empty() : tensor<1xi32>
  %r = scf.forall (%i) in (2) shared_outs(%o = %t) -> tensor<2xi32> {
    %f = linalg.fill ins(%x : i32) outs(%scratch : tensor<1xi32>) -> tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %f into %o[%i] [1] [1] : tensor<1xi32> into tensor<2xi32>
    }
  }
  return %r : tensor<2xi32>
}

// CHECK-LABEL: func @blocks
// CHECK-NOT: memref.alloc
// CHECK: ^bb1(%{{.*}}: memref<4xi32, strided<[?], offset: ?>>):
func.func @blocks(%t: tensor<4xi32>, %x: i32, %i: index, %c: i1) -> tensor<4xi32> {
  cf.cond_br %c, ^write(%t : tensor<4xi32>), ^keep
^write(%u: tensor<4xi32>):
  %new = tensor.insert %x into %u[%i] : tensor<4xi32>
  return %new : tensor<4xi32>
^keep:
  return %t : tensor<4xi32>
}

func.func private @table() -> tensor<2xi32> {
  %c = arith.constant dense<[3, 4]> : tensor<2xi32>
  return %c : tensor<2xi32>
}

// CHECK-LABEL: func @returned_constant
// CHECK: %[[TABLE:.*]] = call @table
// CHECK: memref.copy %[[TABLE]], %alloc
func.func @returned_constant(%x: i32, %i: index) -> tensor<2xi32> {
  %t = call @table() : () -> tensor<2xi32>
  %r = tensor.insert %x into %t[%i] : tensor<2xi32>
  return %r : tensor<2xi32>
}

func.func private @twice(%x: i32) -> (tensor<2xi32>, tensor<2xi32>) {
  %t = tensor.splat %x : tensor<2xi32>
  return %t, %t : tensor<2xi32>, tensor<2xi32>
}

// CHECK-LABEL: func @results_in_one_buffer
// CHECK: memref.copy
func.func @results_in_one_buffer(%x: i32, %y: i32, %i: index) -> (tensor<2xi32>, tensor<2xi32>) {
  %a, %b = call @twice(%x) : (i32) -> (tensor<2xi32>, tensor<2xi32>)
  %r = tensor.insert %y into %a[%i] : tensor<2xi32>
  return %r, %b : tensor<2xi32>, tensor<2xi32>
}

func.func private @both(%t: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  return %t, %t : tensor<2xi32>, tensor<2xi32>
}

// Copying the argument would not part the two results.
// CHECK-LABEL: func @results_in_one_argument
// CHECK: call @both(%arg0)
// CHECK: memref.copy
func.func @results_in_one_argument(%t: tensor<2xi32>, %x: i32, %i: index) -> (tensor<2xi32>, tensor<2xi32>) {
  %a, %b = call @both(%t) : (tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>)
  %r = tensor.insert %x into %a[%i] : tensor<2xi32>
  return %r, %b : tensor<2xi32>, tensor<2xi32>
}

// With no `restrict`, a tensor is copied out of a buffer only if the buffer may change before the tensor is read.
// CHECK-LABEL: func @snapshot
// CHECK: memref.copy %arg0, %alloc
// CHECK-NEXT: memref.store
// CHECK-NEXT: memref.load %alloc
// CHECK-NEXT: memref.load %arg0
func.func @snapshot(%m: memref<i32>, %x: i32) -> (i32, i32) {
  %before = bufferization.to_tensor %m : memref<i32> to tensor<i32>
  memref.store %x, %m[] : memref<i32>
  %after = bufferization.to_tensor %m : memref<i32> to tensor<i32>
  %old = tensor.extract %before[] : tensor<i32>
  %new = tensor.extract %after[] : tensor<i32>
  return %old, %new : i32, i32
}

// CHECK-LABEL: func @returned_snapshot
// CHECK: return %alloc
func.func @returned_snapshot(%m: memref<i32>) -> tensor<i32> {
  %t = bufferization.to_tensor %m : memref<i32> to tensor<i32>
  return %t : tensor<i32>
}
