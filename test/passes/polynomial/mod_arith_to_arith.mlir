// RUN: pyopt %s --mod-arith-to-arith --check-semantics | FileCheck %s

!c = !mod_arith.int<2147483647 : i32>
!r = !rns.rns<!mod_arith.int<127 : i8>, !mod_arith.int<64 : i8>, !mod_arith.int<15 : i8>>
!whole = !mod_arith.int<121920 : i18>
!other = !rns.rns<!mod_arith.int<9223372036854775783>, !mod_arith.int<15>>

// CHECK-LABEL: @sum(%arg0: i32, %arg1: i32) -> i32
// CHECK-NEXT: arith.addi
// CHECK: arith.minui
func.func @sum(%x: !c, %y: !c) -> !c {
  %sum = mod_arith.add %x, %y : !c
  return %sum : !c
}

// CHECK-LABEL: @limbs(%arg0: tensor<?x3xi8>, %arg1: tensor<3xi8>)
func.func @limbs(%t: tensor<?x!r>, %integers: tensor<3xi8>) -> (tensor<?x!r>, !r, !r, tensor<?x!mod_arith.int<64 : i8>>) {
  %squares = mod_arith.mac %t, %t, %t : tensor<?x!r>
  %x = mod_arith.encapsulate %integers : tensor<3xi8> -> !r
  %a = rns.extract_residue %x <index = 0> : !r -> !mod_arith.int<127 : i8>
  %b = mod_arith.constant -1 : !mod_arith.int<64 : i8>
  %c = mod_arith.constant 20 : !mod_arith.int<15 : i8>
  %packed = rns.pack %a, %b, %c : !mod_arith.int<127 : i8>, !mod_arith.int<64 : i8>, !mod_arith.int<15 : i8>
  %middle = rns.extract_residue %t <index = 1> : tensor<?x!r> -> tensor<?x!mod_arith.int<64 : i8>>
  return %squares, %x, %packed, %middle : tensor<?x!r>, !r, !r, tensor<?x!mod_arith.int<64 : i8>>
}

// CHECK-LABEL: @switches
func.func @switches(%t: tensor<16x!r>, %x: !r, %y: tensor<16x!c>) -> (tensor<16x!whole>, tensor<16x!r>, tensor<16x!other>, !other, tensor<16x!whole>) {
  %joined = mod_arith.mod_switch %t : tensor<16x!r> to tensor<16x!whole>
  %split = mod_arith.mod_switch %y : tensor<16x!c> to tensor<16x!r>
  %converted = rns.convert_basis %t <targetBasis = !other> : tensor<16x!r> -> tensor<16x!other>
  %one = rns.convert_basis %x <targetBasis = !other> : !r -> !other
  %smaller = mod_arith.mod_switch %y : tensor<16x!c> to tensor<16x!whole>
  return %joined, %split, %converted, %one, %smaller : tensor<16x!whole>, tensor<16x!r>, tensor<16x!other>, !other, tensor<16x!whole>
}

// CHECK-LABEL: @integers
func.func @integers(%t: tensor<8xi14>, %v: vector<4xi8>, %w: vector<4xi8>) -> (tensor<8xi14>, vector<4xi8>) {
  %rough = mod_arith.barrett_reduce %t <modulus = 97> : tensor<8xi14>
  %q = arith.constant dense<97> : tensor<8xi14>
  %reduced = mod_arith.subifge %rough, %q : tensor<8xi14>
  %less = mod_arith.subifge %v, %w : vector<4xi8>
  return %reduced, %less : tensor<8xi14>, vector<4xi8>
}

// CHECK-LABEL: @sums_of_limbs
// CHECK-COUNT-2: scf.for
// CHECK-NOT: scf.for
// CHECK: return
func.func @sums_of_limbs(%x: tensor<3x4x!r>, %y: tensor<3x4x!r>) -> (tensor<3x4x!r>, tensor<3x4x!r>) {
  %sum = mod_arith.add %x, %y : tensor<3x4x!r>
  %twice = mod_arith.add %sum, %sum : tensor<3x4x!r>
  %less = mod_arith.sub %y, %twice : tensor<3x4x!r>
  return %sum, %less : tensor<3x4x!r>, tensor<3x4x!r>
}

!p = !polynomial.polynomial<ring = <coefficientType = !c, polynomialModulus = <1 + x**4>>>
// CHECK-LABEL: @polynomials_stay
// CHECK-NEXT: polynomial.add
func.func @polynomials_stay(%p: !p) -> !p {
  %sum = polynomial.add %p, %p : !p
  return %sum : !p
}
