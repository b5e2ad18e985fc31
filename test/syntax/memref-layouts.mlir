// RUN: pyopt %s --allow-unregistered-dialect --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: @older(memref<?x10xf32, strided<[1, ?]>>, memref<4xi8, strided<[2], offset: ?>, 1>)
func.func private @older(memref<?x10xf32, offset: 0, strides: [1, ?]>, memref<4xi8, offset: ?, strides: [2], 1>)

// CHECK: @unregistered(memref<4xf32, #other.layout<1>, #other.space>, memref<4xf32, #other.either>, memref<4xf32, #other.layout, 2>)
func.func private @unregistered(memref<4xf32, #other.layout<1>, #other.space>, memref<4xf32, #other.either>, memref<4xf32, #other.layout, 2>)

// -----

func.func @needs_the_layout(%m: memref<4xf32, #other.either>) {
  // expected-error@+1 {{cannot tell whether #other.either in 'memref<4xf32, #other.either>' is a layout or a memory space}}
  %0 = memref.subview %m[0] [2] [1] : memref<4xf32, #other.either> to memref<2xf32, #other.either>
  return
}
