// RUN: pyopt %s --decompose-vector-ops --check-semantics | FileCheck %s

// Vectors of rank 0, buffers of vectors, mixed types and the sign of a zero.
// CHECK-NOT: vector.transfer
// CHECK-NOT: vector.contract
// CHECK-NOT: vector.mask %
// CHECK: vector.print str "done

func.func private @body(%i: index, %a: vector<2x3xi8>, %on: vector<2x2xi1>, %f: vector<2xf32>, %h: vector<2xf16>, %b: vector<2xbf16>) {
  %c0 = arith.constant 0 : index
  %x = arith.constant 7 : i32
  %z = memref.alloca() : memref<i32>
  %v0 = vector.broadcast %x : i32 to vector<i32>
  vector.transfer_write %v0, %z[] : vector<i32>, memref<i32>
  %r0 = vector.transfer_read %z[], %x : memref<i32>, vector<i32>
  vector.print %r0 : vector<i32>
  %r1 = vector.transfer_read %z[], %x : memref<i32>, vector<1xi32>
  vector.print %r1 : vector<1xi32>
  %red = vector.reduction <add>, %r0 : vector<i32> into i32
  vector.print %red : i32
  %sh = vector.shuffle %r0, %v0 [1, 0] : vector<i32>, vector<i32>
  vector.print %sh : vector<2xi32>
  %il = vector.interleave %r0, %v0 : vector<i32> -> vector<2xi32>
  vector.print %il : vector<2xi32>
  %bc = vector.bitcast %r0 : vector<i32> to vector<f32>
  vector.print %bc : vector<f32>
  %cm = vector.create_mask %i : vector<i1>
  vector.print %cm : vector<i1>
  %sc = vector.shape_cast %r0 : vector<i32> to vector<1x1xi32>
  vector.print %sc : vector<1x1xi32>
  %vb = memref.alloca() : memref<3xvector<2x3xi8>>
  %three = vector.broadcast %a : vector<2x3xi8> to vector<3x2x3xi8>
  vector.transfer_write %three, %vb[%c0] : vector<3x2x3xi8>, memref<3xvector<2x3xi8>>
  %pad = arith.constant dense<9> : vector<2x3xi8>
  %rv = vector.transfer_read %vb[%i], %pad : memref<3xvector<2x3xi8>>, vector<3x2x3xi8>
  vector.print %rv : vector<3x2x3xi8>
  %acc = arith.constant dense<1> : vector<2x2xi32>
  %c = vector.contract {indexing_maps = [affine_map<(i,j,k)->(i,k)>, affine_map<(i,j,k)->(j,k)>, affine_map<(i,j,k)->(i,j)>], iterator_types=["parallel","parallel","reduction"]} %a, %a, %acc : vector<2x3xi8>, vector<2x3xi8> into vector<2x2xi32>
  vector.print %c : vector<2x2xi32>
  %fa = arith.constant dense<0.5> : vector<2x2xf32>
  %o = vector.mask %on { vector.outerproduct %f, %f, %fa : vector<2xf32>, vector<2xf32> } : vector<2x2xi1> -> vector<2x2xf32>
  vector.print %o : vector<2x2xf32>
  %mz = arith.constant dense<-0.0> : vector<2xf32>
  %s = vector.reduction <add>, %mz : vector<2xf32> into f32
  vector.print %s : f32
  vector.print %h : vector<2xf16>
  vector.print %b : vector<2xbf16>
  %st = vector.step : vector<3xindex>
  %si = vector.reduction <maxsi>, %st : vector<3xindex> into index
  vector.print %si : index
  %ib = memref.alloca() : memref<4xindex>
  vector.transfer_write %st, %ib[%i] : vector<3xindex>, memref<4xindex>
  %ri = vector.transfer_read %ib[%i], %c0 : memref<4xindex>, vector<4xindex>
  vector.print %ri : vector<4xindex>
  %sq = memref.alloca() : memref<2x2xf32>
  %tc = vector.type_cast %sq : memref<2x2xf32> to memref<vector<2x2xf32>>
  memref.store %o, %tc[] : memref<vector<2x2xf32>>
  %e = memref.load %sq[%i, %i] : memref<2x2xf32>
  vector.print %e : f32
  %one = vector.extract %f[1] : vector<1xf32> from vector<2xf32>
  vector.print %one : vector<1xf32>
  vector.print str "done\n"
  return
}
func.func @main() {
  %i = arith.constant 1 : index
  %a = arith.constant dense<[[100,-120,3],[4,5,-6]]> : vector<2x3xi8>
  %on = arith.constant dense<[[true,false],[false,true]]> : vector<2x2xi1>
  %f = arith.constant dense<[1.5,2.0]> : vector<2xf32>
  %h = arith.constant dense<[1.5,2.0]> : vector<2xf16>
  %b = arith.constant dense<[1.5,2.0]> : vector<2xbf16>
  call @body(%i, %a, %on, %f, %h, %b) : (index, vector<2x3xi8>, vector<2x2xi1>, vector<2xf32>, vector<2xf16>, vector<2xbf16>) -> ()
  return
}
