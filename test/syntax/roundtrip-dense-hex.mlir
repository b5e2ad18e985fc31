// RUN: pyopt %s | FileCheck %s

// CHECK-LABEL: func.func @main(
// CHECK-SAME:    ) {
// CHECK-NEXT:    %[[CST:[^ ,:]+]] = arith.constant dense<[-32767, -2, 4660]> : tensor<3xi16>
// CHECK-NEXT:    %[[CST_0:[^ ,:]+]] = arith.constant dense<-1.500000e+00> : tensor<2x2xf32>
// CHECK-NEXT:    %[[CST_1:[^ ,:]+]] = arith.constant dense<[1.000000e+00, -2.500000e+00]> : tensor<2xf16>
// CHECK-NEXT:    %[[CST_2:[^ ,:]+]] = arith.constant dense<[true, false, true]> : tensor<3xi1>
// CHECK-NEXT:    %[[CST_3:[^ ,:]+]] = arith.constant dense<[1, -1]> : tensor<2xi24>
// CHECK-NEXT:    %[[CST_4:[^ ,:]+]] = arith.constant dense<-56> : tensor<2xi8>
// CHECK-NEXT:    %[[CST_5:[^ ,:]+]] = arith.constant dense<> : tensor<0x3xi32>
// CHECK-NEXT:    %[[CST_6:[^ ,:]+]] = arith.constant dense<"0xFDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF00010203FDFEFF"> : tensor<101xi8>
// CHECK-NEXT:    return
// CHECK-NEXT:  }
func.func @main() {
  %0 = arith.constant dense<"0x0180FEFF3412"> : tensor<3xi16>
  %1 = arith.constant dense<"0x0000C0BF"> : tensor<2x2xf32>
  %2 = arith.constant dense<"0x003C00C1"> : tensor<2xf16>
  %3 = arith.constant dense<"0x05"> : tensor<3xi1>
  %4 = arith.constant dense<"0x010000FFFFFF"> : tensor<2xi24>
  %5 = arith.constant dense<[200, 200]> : tensor<2xi8>
  %6 = arith.constant dense<> : tensor<0x3xi32>
  %7 = arith.constant dense<[-3, -2, -1, 0, 1, 2, 3, -3, -2, -1, 0, 1, 2, 3, -3, -2, -1, 0, 1, 2, 3, -3, -2, -1, 0, 1, 2, 3, -3, -2, -1, 0, 1, 2, 3, -3, -2, -1, 0, 1, 2, 3, -3, -2, -1, 0, 1, 2, 3, -3, -2, -1, 0, 1, 2, 3, -3, -2, -1, 0, 1, 2, 3, -3, -2, -1, 0, 1, 2, 3, -3, -2, -1, 0, 1, 2, 3, -3, -2, -1, 0, 1, 2, 3, -3, -2, -1, 0, 1, 2, 3, -3, -2, -1, 0, 1, 2, 3, -3, -2, -1]> : tensor<101xi8>
  return
}
