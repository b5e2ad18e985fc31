// RUN: pyopt %s --canonicalize --check-semantics | FileCheck %s

// CHECK-LABEL: @sizes_become_static
// CHECK: %[[A:.*]] = memref.alloc() : memref<4xi32>
// CHECK-NEXT: memref.copy %arg0, %[[A]] : memref<4xi32> to memref<4xi32>
// CHECK-NEXT: memref.load %[[A]]
// CHECK-NEXT: memref.dealloc %[[A]]
// CHECK-NEXT: return %{{.*}}, %c4
func.func @sizes_become_static(%m: memref<4xi32>) -> (i32, index) {
  %c0 = arith.constant 0 : index
  %any = memref.cast %m : memref<4xi32> to memref<?xi32>
  %n = memref.dim %any, %c0 : memref<?xi32>
  %a = memref.alloc(%n) : memref<?xi32>
  memref.copy %any, %a : memref<?xi32> to memref<?xi32>
  memref.copy %a, %a : memref<?xi32> to memref<?xi32>
  %x = memref.load %a[%c0] : memref<?xi32>
  %size = memref.dim %a, %c0 : memref<?xi32>
  memref.dealloc %a : memref<?xi32>
  return %x, %size : i32, index
}

// CHECK-LABEL: @never_read
// CHECK-NEXT: memref.dealloc %arg1
// CHECK-NEXT: return
func.func @never_read(%x: i32, %old: memref<2xi32>) {
  %a = memref.alloc() : memref<i32>
  memref.store %x, %a[] : memref<i32>
  memref.dealloc %a : memref<i32>
  %r = memref.realloc %old : memref<2xi32> to memref<4xi32>
  memref.dealloc %r : memref<4xi32>
  return
}

// CHECK-LABEL: @dim_of_reduced_subview
// CHECK-NEXT: return %arg1
func.func @dim_of_reduced_subview(%m: memref<3x8xi32>, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %s = memref.subview %m[0, 0] [1, %n] [1, 1] : memref<3x8xi32> to memref<?xi32, strided<[1]>>
  %d = memref.dim %s, %c0 : memref<?xi32, strided<[1]>>
  return %d : index
}

// CHECK-LABEL: @subview_of_cast
// CHECK: memref.subview %arg0[1, 2] [1, 3] [1, 2] : memref<4x8xi32> to memref<3xi32, strided<[2], offset: 10>>
func.func @subview_of_cast(%m: memref<4x8xi32>, %out: memref<3xi32>) {
  %c2 = arith.constant 2 : index
  %any = memref.cast %m : memref<4x8xi32> to memref<?x?xi32>
  %s = memref.subview %any[1, %c2] [1, 3] [1, %c2] : memref<?x?xi32> to memref<3xi32, strided<[?], offset: ?>>
  memref.copy %s, %out : memref<3xi32, strided<[?], offset: ?>> to memref<3xi32>
  return
}

// Casts that contradict each other may be in code that never runs; merged, they would not verify.
// CHECK-LABEL: @contradicting_casts
// CHECK-COUNT-2: memref.cast
func.func @contradicting_casts(%m: memref<4xi32>) -> memref<5xi32> {
  %any = memref.cast %m : memref<4xi32> to memref<?xi32>
  %five = memref.cast %any : memref<?xi32> to memref<5xi32>
  return %five : memref<5xi32>
}

// CHECK-LABEL: @taken_apart_and_put_together
// CHECK-NEXT: return %arg0
func.func @taken_apart_and_put_together(%m: memref<?xi32>) -> memref<?xi32> {
  %base, %offset, %size, %stride = memref.extract_strided_metadata %m : memref<?xi32> -> memref<i32>, index, index, index
  %r = memref.reinterpret_cast %base to offset: [0], sizes: [%size], strides: [1] : memref<i32> to memref<?xi32>
  return %r : memref<?xi32>
}

// The type is the same, but the offset that it does not state is another.
// CHECK-LABEL: @same_type_other_offset
// CHECK: memref.reinterpret_cast
func.func @same_type_other_offset(%m: memref<2xi32, strided<[1], offset: ?>>) -> i32 {
  %c0 = arith.constant 0 : index
  %r = memref.reinterpret_cast %m to offset: [0], sizes: [2], strides: [1]
    : memref<2xi32, strided<[1], offset: ?>> to memref<2xi32, strided<[1], offset: ?>>
  %x = memref.load %r[%c0] : memref<2xi32, strided<[1], offset: ?>>
  return %x : i32
}

// CHECK-LABEL: @transposes
// CHECK-NEXT: memref.transpose %arg0 (d0, d1, d2) -> (d2, d1, d0)
// CHECK-NEXT: return
func.func @transposes(%m: memref<2x3x4xi8>) -> memref<4x3x2xi8, strided<[1, 4, 12]>> {
  %a = memref.transpose %m (i, j, k) -> (j, k, i) : memref<2x3x4xi8> to memref<3x4x2xi8, strided<[4, 1, 12]>>
  %b = memref.transpose %a (i, j, k) -> (j, i, k) : memref<3x4x2xi8, strided<[4, 1, 12]>> to memref<4x3x2xi8, strided<[1, 4, 12]>>
  return %b : memref<4x3x2xi8, strided<[1, 4, 12]>>
}

// CHECK-LABEL: @scopes
// CHECK: %[[A:.*]] = memref.alloca()
// CHECK-NEXT: scf.if
// CHECK-NOT: memref.alloca
// CHECK: return
func.func @scopes(%c: i1, %in: memref<i32>, %out: memref<i32>) {
  scf.if %c {
    memref.alloca_scope {
      %a = memref.alloca() : memref<i32>
      memref.copy %in, %a : memref<i32> to memref<i32>
      memref.copy %a, %out : memref<i32> to memref<i32>
    }
  }
  return
}
