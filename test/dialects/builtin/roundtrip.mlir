// RUN: pyopt %s --allow-unregistered-dialect --split-input-file | FileCheck %s

// CHECK: module @outer attributes {demo.tag} {
module @outer attributes {demo.tag} {
  module {
  }
  // CHECK: %0 = unrealized_conversion_cast %1#1 : f32 to i32
  %early = builtin.unrealized_conversion_cast %late#1 : f32 to i32
  %late:2 = unrealized_conversion_cast to i8, f32
}

// -----

// CHECK: #map = affine_map<(d0, d1)[s0] -> (d0 + d1 mod 4, d0 * 3 - s0, (d1 + s0) ceildiv 2)>
// CHECK: #set = affine_set<(d0)[s0] : (-d0 + s0 >= 0, d0 mod 2 == 0)>
"demo.attributes"() {
  map = affine_map<(i, j)[n] -> (i + j - (j floordiv 4) * 4, 2 * i + i - n, (n + j) ceildiv 2)>,
  set = affine_set<(i)[n] : (i <= n, i mod 2 == 0)>,
  numbers = [1, 2.5, 3 : ui8, -4 : si16, 0x7F800000 : f32, 1.0 : f8E8M0FNU, 3.0 : f80, 0.1 : f128, 1.0e-5 : tf32],
  arrays = [array<i1: true, false>, array<f32: 1.5>, array<i64>, dense<1> : tensor<0xi8>, dense<[1, 0]> : tensor<2xui1>, dense<[(1, 2)]> : tensor<1xcomplex<i8>>],
  elements = [dense<["a", "b"]> : tensor<2x!demo.string>, sparse<[[0, 1], [1, 0]], [5, 6]> : tensor<2x2xi32>],
  "odd key" = "tab\09 quote\" é",
  references = [@a::@"b c", distinct[7]<>, distinct[2]<unit>, distinct[7]<>, loc(callsite("f" at "a.py":1:2 to :9))],
  blob = dense_resource<weights> : tensor<2xi8>,
  opaque = [#demo.plain, #demo<"quoted" [1 -> 2]>, #demo.typed<a // b> : i32]
} : () -> ()

// CHECK: memref<?x4xf32, strided<[4, 1], offset: ?>, 3>
%0:8 = "demo.types"() <{unsorted = 1}> : () -> (
  memref<?x4xf32, strided<[4, 1], offset: ?>, 3>, memref<*xi8, "space">, memref<2xi1, affine_map<(i) -> (i)>, 0>,
  tensor<0x4 x bf16, "encoding">, vector<2x[4]xindex>, tuple<none, complex<f64>>, () -> (() -> ()), tensor<*x!demo<a b>>)

// CHECK: ^bb1(%{{.*}}: i1):  // 2 preds: ^bb0, ^bb1
"demo.regions"() ({
  "demo.jump"()[^loop] : () -> ()
^loop(%flag: i1):
  "demo.jump"(%flag)[^loop] : (i1) -> ()
}, {}, {
^empty:
}) : () -> ()

// CHECK: weights: "0x010000000102"
{-# dialect_resources: { builtin: { weights: "0x010000000102", unused: "0x01000000FF" } } #-}
