// RUN: pyopt %s | FileCheck %s

// CHECK-DAG: !Z17_i32 = !mod_arith.int<17 : i32>
// CHECK-DAG: !Z97_i64 = !mod_arith.int<97 : i64>
!c = !mod_arith.int<17 : i32>
!wide = !mod_arith.int<97>

func.func @ops(%x: !c, %t: tensor<?x!c>, %i: i32) attributes {root = #mod_arith.value<2 : !c>} {
  // CHECK: root = #mod_arith.value<2 : !Z17_i32> : !Z17_i32
  // CHECK: mod_arith.constant -3 : !Z17_i32
  %0 = mod_arith.constant -3 : !c
  // CHECK: mod_arith.constant dense<{{\[\[}}1, 2], [3, 40]]> : tensor<2x2x!Z17_i32>
  %1 = mod_arith.constant dense<[[1, 2], [3, 40]]> : tensor<2x2x!c>
  // CHECK: mod_arith.encapsulate %arg2 : i32 -> !Z17_i32
  %2 = mod_arith.encapsulate %i : i32 -> !c
  // CHECK: mod_arith.lift centered %arg1 : tensor<?x!Z17_i32> -> tensor<?xi32>
  %3 = mod_arith.lift centered %t : tensor<?x!c> -> tensor<?xi32>
  %4 = mod_arith.reduce %x : !c
  %5 = mod_arith.add %x, %x : !c
  %6 = mod_arith.sub %t, %t : tensor<?x!c>
  %7 = mod_arith.mul %x, %x : !c
  // CHECK: mod_arith.mac %arg0, %arg0, %0 : !Z17_i32
  %8 = mod_arith.mac %x, %x, %0 : !c
  // CHECK: mod_arith.mod_switch %arg0 : !Z17_i32 to !Z97_i64
  %9 = mod_arith.mod_switch %x : !c to !wide
  // CHECK-COUNT-2: mod_arith.barrett_reduce %arg2 <modulus = 17 : i64> : i32
  %10 = mod_arith.barrett_reduce %i <modulus = 17> : i32
  %11 = mod_arith.barrett_reduce %i {modulus = 17} : i32
  %12 = mod_arith.subifge %i, %i : i32
  // CHECK: mod_arith.extract %arg1 : tensor<?x!Z17_i32> -> tensor<?xi32>
  %13 = mod_arith.extract %t : tensor<?x!c> -> tensor<?xi32>
  return
}
