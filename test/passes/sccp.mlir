// RUN: pyopt %s --sccp --check-semantics | FileCheck %s

// CHECK-LABEL: @untaken_edge
// CHECK: return %c4_i32
func.func @untaken_edge(%x: i32) -> i32 {
  %two = arith.constant 2 : i32
  %same = arith.cmpi eq, %two, %two : i32
  cf.cond_br %same, ^join(%two : i32), ^join(%x : i32)
^join(%y: i32):
  %sum = arith.addi %y, %y : i32
  return %sum : i32
}

// CHECK-LABEL: @switches
// CHECK: return %c7_i32
func.func @switches(%x: i32) -> i32 {
  %seven = arith.constant 7 : i32
  %one = arith.constant 1 : index
  %y = scf.index_switch %one -> i32
  case 1 { scf.yield %seven : i32 }
  default { scf.yield %x : i32 }
  cf.switch %y : i32, [default: ^end(%x : i32), 3: ^end(%x : i32), 7: ^end(%y : i32)]
^end(%z: i32):
  return %z : i32
}

// The first value stays 1 on every trip; the second only starts as 1.
// CHECK-LABEL: @loop
// CHECK: return %c1_i32, %{{.*}}#1
func.func @loop() -> (i32, i32) {
  %one = arith.constant 1 : i32
  %r:2 = affine.for %i = 0 to 5 iter_args(%a = %one, %b = %one) -> (i32, i32) {
    %square = arith.muli %a, %a : i32
    %next = arith.addi %b, %square : i32
    affine.yield %square, %next : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}

// CHECK-LABEL: @never_repeats
// CHECK: return %c3_i32
func.func @never_repeats() -> i32 {
  %three = arith.constant 3 : i32
  %r = scf.while (%a = %three) : (i32) -> i32 {
    %more = arith.cmpi slt, %a, %three : i32
    scf.condition(%more) %a : i32
  } do {
  ^bb0(%b: i32):
    %next = arith.addi %b, %b : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// Its callers all pass 5, but that is not known of a function that is public or is taken as a value.
// CHECK-LABEL: @hidden
// CHECK: return %c5_i32
func.func private @hidden(%x: i32) -> i32 {
  return %x : i32
}
// CHECK-LABEL: @visible
// CHECK-NEXT: return %arg0
func.func @visible(%x: i32) -> i32 {
  return %x : i32
}
// CHECK-LABEL: @escapes
// CHECK-NEXT: return %arg0
func.func private @escapes(%x: i32) -> i32 {
  return %x : i32
}

// CHECK-LABEL: @calls
// CHECK: return %c5_i32, %1, %2, %3
func.func @calls(%x: i32) -> (i32, i32, i32, i32) {
  %five = arith.constant 5 : i32
  %0 = call @hidden(%five) : (i32) -> i32
  %1 = call @visible(%five) : (i32) -> i32
  %2 = call @escapes(%five) : (i32) -> i32
  %f = constant @escapes : (i32) -> i32
  %3 = call_indirect %f(%x) : (i32) -> i32
  return %0, %1, %2, %3 : i32, i32, i32, i32
}
