// RUN: pyopt %s | FileCheck %s

// CHECK-LABEL: func.func @main(
// CHECK-SAME:    ) {
// CHECK-NEXT:    %[[CST:[^ ,:]+]] = arith.constant 0.318309873 : f32
// CHECK-NEXT:    %[[CST_0:[^ ,:]+]] = arith.constant 0.30000000000000004 : f64
// CHECK-NEXT:    %[[CST_1:[^ ,:]+]] = arith.constant 0x4B800000 : f32
// CHECK-NEXT:    %[[CST_2:[^ ,:]+]] = arith.constant 0xFF800000 : f32
// CHECK-NEXT:    %[[CST_3:[^ ,:]+]] = arith.constant 0x7FA00001 : f32
// CHECK-NEXT:    %[[CST_4:[^ ,:]+]] = arith.constant 0x7E01 : f16
// CHECK-NEXT:    %[[CST_5:[^ ,:]+]] = arith.constant 3.140630e+00 : bf16
// CHECK-NEXT:    %[[CST_6:[^ ,:]+]] = arith.constant 4.940660e-324 : f64
// CHECK-NEXT:    %[[CST_7:[^ ,:]+]] = arith.constant -0.000000e+00 : f32
// CHECK-NEXT:    %[[CST_8:[^ ,:]+]] = arith.constant 0x423CBE991A140000 : f64
// CHECK-NEXT:    %[[CST_9:[^ ,:]+]] = arith.constant dense<[0.000000e+00, -0.000000e+00]> : tensor<2xf32>
// CHECK-NEXT:    %[[CST_10:[^ ,:]+]] = arith.constant dense<[0x7F800000, 0.707106769, 1.401300e-45]> : tensor<3xf32>
// CHECK-NEXT:    return
// CHECK-NEXT:  }
func.func @main() {
  %0 = arith.constant 0.318309873 : f32
  %1 = arith.constant 0.30000000000000004 : f64
  %2 = arith.constant 16777217.0 : f32
  %3 = arith.constant 0xFF800000 : f32
  %4 = arith.constant 0x7FA00001 : f32
  %5 = arith.constant 0x7E01 : f16
  %6 = arith.constant 0x4049 : bf16
  %7 = arith.constant 4.9e-324 : f64
  %8 = arith.constant -0.0 : f32
  %9 = arith.constant 123456789012.0 : f64
  %10 = arith.constant dense<[0.0, -0.0]> : tensor<2xf32>
  %11 = arith.constant dense<[0x7F800000, 0.707106769, 1.0e-45]> : tensor<3xf32>
  return
}
