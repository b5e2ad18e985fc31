// RUN: pyopt %s --symbol-dce --allow-unregistered-dialect | FileCheck %s
// RUN: pyopt %s --symbol-dce --allow-unregistered-dialect | FileCheck %s --check-prefix=GONE

// GONE-NOT: @dead

// CHECK: @table
memref.global "private" @table : memref<i32> = dense<1>
memref.global "private" @dead_table : memref<i32> = dense<2>

// CHECK: func.func private @reads
func.func private @reads() {
  %0 = memref.get_global @table : memref<i32>
  return
}

func.func private @dead_ping() {
  %0 = memref.get_global @dead_table : memref<i32>
  call @dead_pong() : () -> ()
  return
}
func.func private @dead_pong() {
  call @dead_ping() : () -> ()
  return
}
func.func nested @dead_at_the_top()

// CHECK: module @library
module @library attributes {sym_visibility = "private"} {
  // CHECK-NEXT: @named_from_outside
  func.func nested @named_from_outside()
  func.func nested @dead_inside()
  // Another symbol than the @reads above.
  // CHECK-NOT: @reads
  func.func private @reads()
}

// CHECK: func.func @main
func.func @main() {
  "demo.region"() ({
    func.call @reads() : () -> ()
  }) {uses = [@library::@named_from_outside]} : () -> ()
  return
}
