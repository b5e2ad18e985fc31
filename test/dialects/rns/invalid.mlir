// RUN: pyopt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{their moduli are not coprime}}
!r = !rns.rns<!mod_arith.int<6>, !mod_arith.int<9>>

// -----

// expected-error @+1 {{their storage types differ}}
!r = !rns.rns<!mod_arith.int<7 : i8>, !mod_arith.int<9>>

// -----

!r = !rns.rns<!mod_arith.int<7>, !mod_arith.int<9>>
func.func @f(%x: !r) {
  // expected-error @+1 {{slice of size 2 starting at 1 is out of bounds for 2 limbs}}
  %0 = rns.extract_slice %x <start = 1, size = 2> : !r -> !r
  return
}

// -----

!r = !rns.rns<!mod_arith.int<7>, !mod_arith.int<9>>
func.func @f(%x: !r) {
  // expected-error @+1 {{is incompatible with return type}}
  %0 = rns.extract_residue %x <index = 1> : !r -> !mod_arith.int<7>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{an RNS type needs at least one limb}}
  %0 = rns.pack :
  return
}
