// RUN: pyopt %s --heir-polynomial-to-llvm | FileCheck %s
// RUN: pyopt %s --apply-folders | FileCheck %s --check-prefix=FOLDED

!c = !mod_arith.int<17 : i32>

func.func private @scaled(%x: !c) -> !c {
  // FOLDED: %[[EIGHT:.*]] = mod_arith.constant 8
  // FOLDED-NEXT: %[[ONCE:.*]] = mod_arith.mul %arg0, %[[EIGHT]]
  // FOLDED-NEXT: mod_arith.mul %[[ONCE]], %[[EIGHT]]
  %five = mod_arith.constant 5 : !c
  %square = mod_arith.mul %five, %five : !c
  %once = mod_arith.mul %x, %square : !c
  %twice = mod_arith.mul %once, %square : !c
  return %twice : !c
}

// CHECK-NOT: _mlir_ciface_scaled
// CHECK: llvm.func @_mlir_ciface_entry(
func.func @entry(%x: !c) -> !c {
  %y = call @scaled(%x) : (!c) -> !c
  return %y : !c
}
