// RUN: pyopt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{the modulus 40961 is too large for its storage type i16}}
!c = !mod_arith.int<40961 : i16>

// -----

// expected-error @+1 {{the modulus must be positive}}
!c = !mod_arith.int<0 : i16>

// -----

// expected-error @+1 {{constant value does not fit in storage type}}
%0 = mod_arith.constant 256 : !mod_arith.int<7 : i8>

// -----

// expected-error @+1 {{must have shaped type iff value is `dense`}}
%0 = mod_arith.constant 1 : tensor<2x!mod_arith.int<7 : i8>>

// -----

func.func @f(%x: tensor<2xi16>) {
  // expected-error @+1 {{expected the integer type 'tensor<2xi8>'}}
  %0 = mod_arith.encapsulate %x : tensor<2xi16> -> tensor<2x!mod_arith.int<7 : i8>>
  return
}

// -----

!r = !rns.rns<!mod_arith.int<7>, !mod_arith.int<9>>
func.func @f(%x: !r) {
  // expected-error @+1 {{the product of the RNS moduli must be the modulus of the result}}
  %0 = mod_arith.mod_switch %x : !r to !mod_arith.int<64>
  return
}

// -----

func.func @f(%x: i6) {
  // expected-error @+1 {{input bitwidth must be at least 7}}
  %0 = mod_arith.barrett_reduce %x <modulus = 97> : i6
  return
}
