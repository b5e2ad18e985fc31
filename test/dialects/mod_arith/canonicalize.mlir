// RUN: pyopt %s --canonicalize --check-semantics | FileCheck %s

!c = !mod_arith.int<23 : i8>
!d = !mod_arith.int<5 : i8>
!r = !rns.rns<!c, !d>

// CHECK-LABEL: @constants
// CHECK-DAG: mod_arith.constant 18 :
// CHECK-DAG: mod_arith.constant dense<[22, 6]>
// CHECK-NOT: mod_arith.
func.func @constants() -> (!c, tensor<2x!c>) {
  %a = mod_arith.constant -3 : !c
  %b = mod_arith.constant 100 : !c
  %mac = mod_arith.mac %a, %b, %a : !c
  %r = mod_arith.reduce %mac : !c
  %one = mod_arith.constant 1 : !c
  %difference = mod_arith.sub %r, %one : !c
  %t = mod_arith.constant dense<[1, 8]> : tensor<2x!c>
  %two = mod_arith.constant dense<2> : tensor<2x!c>
  %u = mod_arith.sub %t, %two : tensor<2x!c>
  return %difference, %u : !c, tensor<2x!c>
}

// CHECK-LABEL: @limbs
// CHECK-NEXT: rns.constant <[#mod_arith.value<1 : !Z5_i8> : !Z5_i8]>
// CHECK-NEXT: return %0, %arg1 :
func.func @limbs(%x: !c, %y: !d) -> (!rns.rns<!d>, !d) {
  %a = rns.constant <[#mod_arith.value<7 : !c>, #mod_arith.value<4 : !d>]> : !r
  %square = mod_arith.mul %a, %a : !r
  %last = rns.extract_slice %square <start = 1, size = 1> : !r -> !rns.rns<!d>
  %packed = rns.pack %x, %y : !c, !d
  %limb = rns.extract_residue %packed <index = 1> : !r -> !d
  return %last, %limb : !rns.rns<!d>, !d
}

// CHECK-LABEL: @identities
// CHECK-NEXT: return %arg0
func.func @identities(%x: !c) -> !c {
  %zero = mod_arith.constant 23 : !c
  %one = mod_arith.constant 24 : !c
  %0 = mod_arith.mul %one, %x : !c
  %1 = mod_arith.mul %x, %zero : !c
  %2 = mod_arith.add %1, %0 : !c
  return %2 : !c
}

// CHECK-LABEL: @gathered
// CHECK-DAG: %[[FACTOR:.*]] = mod_arith.constant 12 :
// CHECK-DAG: %[[OFFSET:.*]] = mod_arith.constant 9 :
// CHECK: %[[PRODUCT:.*]] = mod_arith.mul %arg0, %[[FACTOR]]
// CHECK-NEXT: %[[DIFFERENCE:.*]] = mod_arith.sub %[[OFFSET]], %[[PRODUCT]]
// CHECK-NEXT: mod_arith.sub %[[DIFFERENCE]], %arg1
func.func @gathered(%x: !c, %y: !c) -> !c {
  %five = mod_arith.constant 5 : !c
  %seven = mod_arith.constant 7 : !c
  %minus_one = mod_arith.constant -1 : !c
  %0 = mod_arith.mul %x, %five : !c
  %1 = mod_arith.mul %seven, %0 : !c
  %2 = mod_arith.add %1, %five : !c
  %3 = mod_arith.sub %2, %seven : !c
  %4 = mod_arith.sub %seven, %3 : !c
  %5 = mod_arith.mul %y, %minus_one : !c
  %6 = mod_arith.add %5, %4 : !c
  return %6 : !c
}

// CHECK-LABEL: @negated_minuend
// CHECK-NEXT: %[[ZERO:.*]] = mod_arith.constant 0 :
// CHECK-NEXT: %[[SUM:.*]] = mod_arith.add %arg0, %arg1
// CHECK-NEXT: mod_arith.sub %[[ZERO]], %[[SUM]]
func.func @negated_minuend(%x: !c, %y: !c) -> !c {
  %minus_one = mod_arith.constant -1 : !c
  %0 = mod_arith.mul %x, %minus_one : !c
  %1 = mod_arith.sub %0, %y : !c
  return %1 : !c
}
