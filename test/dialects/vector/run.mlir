// RUN: pyopt-run %s | FileCheck %s --match-full-lines

memref.global "private" @grid : memref<3x4xi32> = dense<[[0, 1, 2, 3], [10, 11, 12, 13], [20, 21, 22, 23]]>

func.func private @printing() {
  %flags = arith.constant dense<[true, false]> : vector<2xi1>
  // CHECK: ( 1, 0 )
  vector.print %flags : vector<2xi1>
  %point = arith.constant dense<-2.5> : vector<f32>
  // CHECK-NEXT: ( -2.5 )
  vector.print %point : vector<f32>
  %last = arith.constant -1 : index
  %byte = arith.constant -1 : i8
  // CHECK-NEXT: pair: ( 18446744073709551615, -1 )
  vector.print str "pair: "
  vector.print punctuation <open>
  vector.print %last : index punctuation <comma>
  vector.print %byte : i8 punctuation <close>
  vector.print
  return
}

func.func private @transfers() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant -1 : i32
  %grid = memref.get_global @grid : memref<3x4xi32>
  %turned = vector.transfer_read %grid[%c1, %c2], %pad {permutation_map = affine_map<(i, j) -> (j, i)>}
    : memref<3x4xi32>, vector<3x2xi32>
  // CHECK-NEXT: ( ( 12, 22 ), ( 13, 23 ), ( -1, -1 ) )
  vector.print %turned : vector<3x2xi32>
  %mask = vector.create_mask %c1, %c2 : vector<2x3xi1>
  %masked = vector.transfer_read %grid[%c0, %c1], %pad, %mask {permutation_map = affine_map<(i, j) -> (j, i)>}
    : memref<3x4xi32>, vector<3x2xi32>
  // CHECK-NEXT: ( ( 1, -1 ), ( 2, -1 ), ( -1, -1 ) )
  vector.print %masked : vector<3x2xi32>
  %zeros = arith.constant dense<0> : tensor<2x3xi32>
  %written = vector.transfer_write %turned, %zeros[%c0, %c2] : vector<3x2xi32>, tensor<2x3xi32>
  %all = vector.transfer_read %written[%c0, %c0], %pad : tensor<2x3xi32>, vector<2x3xi32>
  // CHECK-NEXT: ( ( 0, 0, 12 ), ( 0, 0, 13 ) )
  vector.print %all : vector<2x3xi32>
  return
}

func.func private @buffers_of_vectors() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %grid = memref.get_global @grid : memref<3x4xi32>
  %rows = vector.type_cast %grid : memref<3x4xi32> to memref<3xvector<4xi32>>
  %row = memref.load %rows[%c2] : memref<3xvector<4xi32>>
  vector.store %row, %rows[%c0] : memref<3xvector<4xi32>>, vector<4xi32>
  %first = vector.load %grid[%c0, %c2] : memref<3x4xi32>, vector<2xi32>
  // CHECK-NEXT: ( 22, 23 )
  vector.print %first : vector<2xi32>
  %pad = arith.constant dense<-1> : vector<4xi32>
  %two = vector.transfer_read %rows[%c2], %pad : memref<3xvector<4xi32>>, vector<2x4xi32>
  // CHECK-NEXT: ( ( 20, 21, 22, 23 ), ( -1, -1, -1, -1 ) )
  vector.print %two : vector<2x4xi32>
  return
}

func.func private @masked() {
  %v = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %acc = arith.constant dense<[100, 200]> : vector<2xi32>
  %row = arith.constant dense<[1, 10, 100]> : vector<3xi32>
  %box = vector.constant_mask [1, 2] : vector<2x3xi1>
  %sums = vector.mask %box { vector.multi_reduction <add>, %v, %acc [1] : vector<2x3xi32> to vector<2xi32> }
    : vector<2x3xi1> -> vector<2xi32>
  // CHECK-NEXT: ( 103, 200 )
  vector.print %sums : vector<2xi32>
  %product = vector.mask %box {
    vector.contract {
      indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]
    } %v, %row, %acc : vector<2x3xi32>, vector<3xi32> into vector<2xi32>
  } : vector<2x3xi1> -> vector<2xi32>
  // CHECK-NEXT: ( 121, 200 )
  vector.print %product : vector<2xi32>
  %outer = vector.mask %box { vector.outerproduct %acc, %row, %v : vector<2xi32>, vector<3xi32> }
    : vector<2x3xi1> -> vector<2x3xi32>
  // CHECK-NEXT: ( ( 101, 1002, 3 ), ( 4, 5, 6 ) )
  vector.print %outer : vector<2x3xi32>
  %none = vector.constant_mask [0] : vector<3xi1>
  %least = vector.mask %none { vector.reduction <minsi>, %row : vector<3xi32> into i32 } : vector<3xi1> -> i32
  // CHECK-NEXT: 2147483647
  vector.print %least : i32
  return
}

func.func private @scans() {
  %v = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %start = arith.constant dense<[100, 200]> : vector<2xi32>
  %before:2 = vector.scan <add>, %v, %start {inclusive = false, reduction_dim = 1} : vector<2x3xi32>, vector<2xi32>
  // CHECK-NEXT: ( ( 100, 101, 103 ), ( 200, 204, 209 ) )
  vector.print %before#0 : vector<2x3xi32>
  %upto:2 = vector.scan <mul>, %v, %start {inclusive = true, reduction_dim = 1} : vector<2x3xi32>, vector<2xi32>
  // CHECK-NEXT: ( 6, 120 )
  vector.print %upto#1 : vector<2xi32>
  return
}

func.func private @rounding() {
  // (1 + 2^-12)^2 - 1 keeps its last term only if it is rounded once.
  %a = arith.constant dense<1.000244140625> : vector<1xf32>
  %minus_one = arith.constant dense<-1.0> : vector<1xf32>
  %fused = vector.fma %a, %a, %minus_one : vector<1xf32>
  // CHECK-NEXT: ( 0.000488341 )
  vector.print %fused : vector<1xf32>
  return
}

func.func @main() {
  call @printing() : () -> ()
  call @transfers() : () -> ()
  call @buffers_of_vectors() : () -> ()
  call @masked() : () -> ()
  call @scans() : () -> ()
  call @rounding() : () -> ()
  return
}
