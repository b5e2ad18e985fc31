// RUN: pyopt %s | pyopt | FileCheck %s

// CHECK: func.func private @external(i32 {demo.tag}, f32) -> (i1 {demo.id = 3 : i64})
func.func private @external(i32 {demo.tag}, f32) -> (i1 {demo.id = 3})

// CHECK-LABEL: func.func nested @pair(%arg0: i32 {demo.map = affine_map<(d0) -> (d0)>}) -> (i32, i32) attributes {no_inline}
func.func nested @pair(%x: i32 {demo.map = affine_map<(i) -> (i)>}) -> (i32, i32) attributes {no_inline} {
  func.return %x, %x : i32, i32
}

// CHECK-LABEL: func.func @"calls of all kinds"
func.func @"calls of all kinds"(%x: i32) -> ((i32) -> (i32, i32)) {
  // CHECK: %0:2 = call @pair(%arg0)
  %a, %b = call @pair(%x) : (i32) -> (i32, i32)
  // CHECK: %f = constant @pair
  %g = constant @pair : (i32) -> (i32, i32)
  // CHECK: call_indirect %f(%0#1)
  %c:2 = call_indirect %g(%b) : (i32) -> (i32, i32)
  return %g : (i32) -> (i32, i32)
}
