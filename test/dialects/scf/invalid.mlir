// RUN: pyopt %s --allow-unregistered-dialect --verify-diagnostics

func.func @insert_with_no_destination() {
  scf.forall (%i) in (2) {
    // expected-error @+1 {{expected only ops that insert in parallel}}
    scf.forall.in_parallel {
      "other.parallel_insert_slice"() : () -> ()
    }
  }
  return
}
