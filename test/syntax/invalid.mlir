// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @undeclared() -> i32 {
  // expected-error@+1 {{use of undeclared SSA value name '%x'}}
  return %x : i32
}

// -----

// expected-note@+1 {{previously defined here}}
func.func @redefined(%x: i32) {
  // expected-error@+1 {{redefinition of SSA value '%x'}}
  %x = arith.constant 1 : i32
  return
}

// -----

// expected-note@+1 {{prior use here}}
func.func @mistyped(%x: i32) {
  // expected-error@+1 {{expects different type than prior uses: 'i64' vs 'i32'}}
  %y = arith.addi %x, %x : i64
  return
}

// -----

func.func @misspelt(%x: i32) {
  // expected-error@+1 {{custom op 'arith.adddi' is unknown; did you mean 'arith.addi'?}}
  %y = arith.adddi %x, %x : i32
}

// -----

// expected-error@+1 {{use --allow-unregistered-dialect}}
"other.op"() : () -> ()

// -----

// expected-error@+1 {{use --allow-unregistered-dialect}}
func.func private @f(!other.type)

// -----

// expected-error@+1 {{integer constant out of range}}
%0 = arith.constant 256 : i8

// -----

// expected-error@+1 {{does not match type}}
%0 = arith.constant dense<[1, 2, 3]> : tensor<2xi8>

// -----

// expected-error@+1 {{non-affine expression}}
#map = affine_map<(i, j) -> (i * j)>

// -----

// expected-error@+1 {{expected the number of strides to match the rank}}
func.func private @f(memref<2x2xf32, strided<[1]>>)

// -----

func.func @nowhere() {
  // expected-error@+1 {{reference to an undefined block}}
  cf.br ^missing
}

// -----

func.func @counter_in_its_own_bound(%n: index) {
  // expected-error@+2 {{operand #1 does not dominate this use}}
  // expected-note@+1 {{operand defined as a block argument}}
  scf.for %i = %n to %i step %n {
  }
  return
}
