// RUN: pyopt %s --canonicalize --check-semantics | FileCheck %s

// CHECK-LABEL: @same_condition
// CHECK-NEXT: %[[R:.*]] = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: return %[[R]]
func.func @same_condition(%c: i1, %x: i32, %y: i32) -> i32 {
  cf.cond_br %c, ^again, ^end(%y : i32)
^again:
  cf.assert %c, "it led here"
  cf.cond_br %c, ^end(%x : i32), ^end(%y : i32)
^end(%r: i32):
  return %r : i32
}

// CHECK-LABEL: @switches
// CHECK-NEXT: cf.switch %arg0 : i8, [
// CHECK-NEXT: default: ^[[END:.*]](%arg1 : i32),
// CHECK-NEXT: 2: ^[[END]](%arg2 : i32)
// CHECK-NEXT: ]
func.func @switches(%flag: i8, %x: i32, %y: i32) -> i32 {
  cf.switch %flag : i8, [default: ^end(%x : i32), 1: ^end(%x : i32), 2: ^two]
^two:
  cf.switch %flag : i8, [default: ^end(%x : i32), 2: ^end(%y : i32)]
^end(%r: i32):
  return %r : i32
}

// CHECK-LABEL: @never_taken
// CHECK-NEXT: return %arg1
func.func @never_taken(%c: i1, %x: i32) -> i32 {
  cf.cond_br %c, ^never, ^end
^never:
  ub.unreachable
^end:
  return %x : i32
}

// CHECK-LABEL: @empty_cycle
// CHECK: ^[[LOOP:.*]]: // 2 preds
// CHECK-NEXT: cf.br ^[[LOOP]]
func.func @empty_cycle() {
  cf.br ^a
^a:
  cf.br ^b
^b:
  cf.br ^a
}
