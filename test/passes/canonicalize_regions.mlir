// RUN: pyopt %s --canonicalize=region-simplify=disabled | FileCheck %s --check-prefix=DISABLED
// RUN: pyopt %s --canonicalize --check-semantics | FileCheck %s --check-prefixes=CHECK,NORMAL
// RUN: pyopt %s --canonicalize=region-simplify=aggressive --check-semantics | FileCheck %s --check-prefixes=CHECK,MERGED

// The product only feeds itself.
// DISABLED: arith.muli
// CHECK-LABEL: @dead_cycle
// CHECK: cf.br ^bb1(%c0 : index)
// CHECK-NOT: arith.muli
// CHECK: return
func.func @dead_cycle(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  cf.br ^loop(%c0, %n : index, index)
^loop(%i: index, %product: index):
  %next = arith.addi %i, %c1 : index
  %larger = arith.muli %product, %next : index
  %more = arith.cmpi slt, %next, %n : index
  cf.cond_br %more, ^loop(%next, %larger : index, index), ^end
^unreachable:
  %self = arith.muli %self, %n : index
  cf.br ^loop(%self, %self : index, index)
^end:
  return %i : index
}

// CHECK-LABEL: @equal_blocks
// NORMAL-NEXT: cf.cond_br
// MERGED-NEXT: %[[CHOSEN:.*]] = arith.select %arg0, %arg1, %arg2
// MERGED-NEXT: %[[R:.*]] = arith.subi %[[CHOSEN]], %arg3
// MERGED-NEXT: return %[[R]]
func.func @equal_blocks(%c: i1, %x: i32, %y: i32, %z: i32) -> i32 {
  cf.cond_br %c, ^left, ^right
^left:
  %a = arith.subi %x, %z : i32
  return %a : i32
^right:
  %b = arith.subi %y, %z : i32
  return %b : i32
}
