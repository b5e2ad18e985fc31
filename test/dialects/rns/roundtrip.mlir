// RUN: pyopt %s | FileCheck %s

!a = !mod_arith.int<7 : i8>
!b = !mod_arith.int<9 : i8>
// CHECK: !rns_L0 = !rns.rns<!Z9_i8>
// CHECK: !rns_L1 = !rns.rns<!Z7_i8, !Z9_i8>
!r = !rns.rns<!a, !b>

func.func @ops(%t: tensor<3x!r>, %x: !a, %y: !b) {
  // CHECK: rns.constant <[#mod_arith.value<1 : !Z7_i8> : !Z7_i8, #mod_arith.value<2 : !Z9_i8> : !Z9_i8]> : !rns_L1
  %0 = rns.constant <[#mod_arith.value<1 : !a>, #mod_arith.value<2 : !b>]> : !r
  // CHECK-COUNT-2: rns.extract_slice %arg0 <start = 1, size = 1> : tensor<3x!rns_L1> -> tensor<3x!rns_L0>
  %1 = rns.extract_slice %t <start = 1, size = 1> : tensor<3x!r> -> tensor<3x!rns.rns<!b>>
  %2 = rns.extract_slice %t {start = 1 : index, size = 1 : index} : tensor<3x!r> -> tensor<3x!rns.rns<!b>>
  // CHECK: rns.extract_residue %0 <index = 1> : !rns_L1 -> !Z9_i8
  %3 = rns.extract_residue %0 <index = 1> : !r -> !b
  // CHECK: rns.pack %arg1, %arg2 : !Z7_i8, !Z9_i8
  %4 = rns.pack %x, %y : !a, !b
  // CHECK: rns.convert_basis %4 <targetBasis = !rns_L0> : !rns_L1 -> !rns_L0
  %5 = rns.convert_basis %4 <targetBasis = !rns.rns<!b>> : !r -> <!b>
  return
}
