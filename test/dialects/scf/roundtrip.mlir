// RUN: pyopt %s | pyopt | FileCheck %s

// CHECK-LABEL: @sequential
func.func @sequential(%n: index, %k: i8, %c: i1, %x: f32) {
  scf.for %i = %n to %n step %n {
    scf.if %c {
    } {tag}
  }
  // CHECK: scf.for unsigned %{{.*}} -> (f32) : i8 {
  %0 = scf.for unsigned %i = %k to %k step %k iter_args(%a = %x) -> f32 : i8 {
    %r = scf.if %c -> f32 {
      scf.yield %a : f32
    } else {
      scf.yield %x : f32
    }
    scf.yield %r : f32
  }
  %1 = scf.while (%a = %x) : (f32) -> i8 {
    scf.condition(%c) %k : i8
  } do {
  ^bb0(%b: i8):
    scf.yield %x : f32
  } attributes {tag}
  // CHECK: case -2 {
  %2 = scf.index_switch %n -> f32
  case -2 {
    scf.yield %x : f32
  }
  default {
    scf.yield %0 : f32
  }
  scf.index_switch %n
  default {
  }
  %3 = scf.execute_region -> i8 no_inline {
    cf.br ^next
  ^next:
    scf.yield %k : i8
  }
  return
}

// CHECK-LABEL: @parallel
func.func @parallel(%n: index, %x: f32, %t: tensor<4xf32>) {
  scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) {
  }
  %0 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> f32 {
    scf.reduce(%x : f32) {
    ^bb0(%a: f32, %b: f32):
      scf.reduce.return %a : f32
    }
  }
  // CHECK: scf.forall (%{{.*}}, %{{.*}}) in (4, %arg0) {
  scf.forall (%i, %j) = (0, 0) to (4, %n) step (1, 1) {
  }
  %1 = scf.forall (%i) = (%n) to (8) step (2) shared_outs(%o = %t) -> tensor<4xf32> {
    scf.forall.in_parallel {
    }
  }
  return
}
