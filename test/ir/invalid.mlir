// RUN: pyopt %s --split-input-file --verify-diagnostics

func.func @one_path_only(%c: i1) -> i32 {
  cf.cond_br %c, ^define, ^use
^define:
  // expected-note@below {{operand defined here}}
  %x = arith.constant 1 : i32
  cf.br ^use
^use:
  // expected-error@below {{operand #0 does not dominate this use}}
  return %x : i32
}

// -----

%outside = arith.constant 1 : i32
// expected-note@+1 {{required by region isolation constraints}}
func.func @isolated() -> i32 {
  return %outside : i32
  // expected-error@above {{'func.return' op using value defined outside the region}}
}

// -----

func.func @unterminated() {
  %x = arith.constant 1 : i32 // expected-error {{block with no terminator}}
}

// -----

func.func private @twice() // expected-note {{see existing symbol definition here}}
func.func private @twice() // expected-error {{redefinition of symbol named 'twice'}}

// -----

func.func @caller() {
  // expected-error-re@+1 {{'func.call' op '{{.*}}' does not reference a valid function}}
  call @missing() : () -> ()
  return
}

// -----

func.func @wrong_yield(%c: i1, %x: f32) -> i32 {
  // expected-error@+1 {{(f32) is passed where (i32) is expected}}
  %0 = scf.if %c -> i32 {
    scf.yield %x : f32
  } else {
    scf.yield %x : f32
  }
  return %0 : i32
}

// -----

func.func @wrong_branch(%x: f32) {
  // expected-error@+1 {{branch has 1 operands for successor #0, but target block has 0}}
  cf.br ^next(%x : f32)
^next:
  return
}

// -----

func.func @generic_form(%x: i32, %y: i64) {
  // expected-error@+1 {{requires 'rhs' to have the type (i32) that follows from 'lhs'}}
  %0 = "arith.addi"(%x, %y) : (i32, i64) -> i32
  return
}

// -----

func.func @narrowing_extension(%x: i32) {
  // expected-error@+1 {{operand type 'i32' and result type 'i8' are cast incompatible}}
  %0 = arith.extsi %x : i32 to i8
  return
}

// -----

// expected-error@+1 {{symbol declaration cannot have public visibility}}
func.func @declared()
