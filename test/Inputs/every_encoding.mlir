#map = affine_map<(d0) -> (d0 + 1)>
func.func @f(%x: i32 loc("first"), %c: i1, %m: memref<?x4xf32, 1>) -> (i32, tensor<3xi32>) {
  %k = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %r = arith.constant dense_resource<w> : tensor<2xi8> loc("weights"("a.py":3:4))
  %both:2 = scf.if %c -> (i32, i32) {
    %a = arith.addi %x, %x overflow<nsw> : i32 loc(callsite("f"("a.py":1:2) at fused["b.py":3:4 to 5:6, "c"]))
    %z = arith.constant 1 : i32 loc(unknown)
    scf.yield %a, %z : i32, i32
  } else {
    %z = arith.constant 1 : i32
    %b = arith.muli %x, %z {m = #map} : i32 loc(fused<"why">["b.py":3:4 to :9, "b.py":7:1])
    scf.yield %b, %b : i32, i32
  } loc("pair")
  %view = memref.subview %m[0, 1] [2, 2] [1, 1] : memref<?x4xf32, 1> to memref<2x2xf32, strided<[4, 1], offset: 1>, 1>
  cf.br ^late
^early(%y: i32):
  %sum = arith.addi %y, %forward : i32
  return %sum, %k : i32, tensor<3xi32>
^late:
  %forward = llvm.add %both#0, %x overflow<nuw> : i32
  cf.br ^early(%forward : i32)
}
func.func @g(%x: i32) {
  %z = arith.constant 1 : i32
  "other.op"(%x) <{own = 3 : i8}> {
    numbers = [-1 : i128, 300 : ui9, -5 : si64, 1.5 : f80, 2.0 : f8E5M2, true, 18446744073709551615 : ui64],
    dense = [dense<[true, false]> : vector<2xi1>, dense<true> : tensor<9xi1>, dense<["a", "b"]> : tensor<2x!other.t>,
             dense<(1.0, 2.0)> : tensor<2xcomplex<f32>>, sparse<[[0], [2]], [1, 2]> : tensor<4xi16>,
             array<i1: true, true>, array<f64: 1.0, -2.0>, array<i32>, dense_resource<absent> : tensor<1xf32>],
    others = [@a::@b, "typed" : i32, unit, distinct[0]<1>, distinct[0]<1>, #other.a<x>, {k = none}],
    types = [tuple<tensor<*xf16>, memref<*xbf16, 2>>, (vector<2x[4]xindex>) -> tensor<?xf64, "e">, memref<2xi8, #map>]
  } : (i32) -> ()
  return
}
{-#
  dialect_resources: {builtin: {w: "0x080000000102"}},
  external_resources: {tool: {text: "abcdefghijklmnop", flag: true, blob: "0x04000000AABB"}}
#-}
