// RUN: pyopt %s | pyopt | FileCheck %s

// CHECK: normalform.module @outer [#wave.normal_form<index_exprs>] attributes {test.note} {
// CHECK-NEXT: normalform.module [] {
normalform.module @outer [#wave.normal_form<index_exprs>] attributes {test.note} {
  normalform.module [] {
  }
}
