"""Each planted miscompile is caught, and blamed on the pass that planted it and not on its neighbours."""

import pytest

import pyopt
from pyopt.pipeline import Pass, create_pass

SCALARS = "func.func @f(%x: i32, %y: i32) -> i32 {{\n{}\nreturn %r : i32\n}}"
SUM = """
func.func @f(%m: memref<?xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %n = memref.dim %m, %c0 : memref<?xi32>
  %last = arith.subi %n, %c1 : index
  %past = arith.addi %n, %c1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> i32 {
    %x = memref.load %m[%i] : memref<?xi32>
    %next = arith.addi %sum, %x : i32
    scf.yield %next : i32
  }
  return %r : i32
}"""
COPY = """
func.func @f(%m: memref<4xf32>) -> f32 {
  %c2 = arith.constant 2 : index
  %own = memref.alloc() : memref<4xf32>
  memref.copy %m, %own : memref<4xf32> to memref<4xf32>
  %x = memref.load %own[%c2] : memref<4xf32>
  %y = arith.addf %x, %x : f32
  memref.store %y, %own[%c2] : memref<4xf32>
  %r = memref.load %own[%c2] : memref<4xf32>
  memref.dealloc %own : memref<4xf32>
  return %r : f32
}"""
STRIDES = """
func.func @f(%m: memref<6xi8>, %i: index, %j: index) -> i8 {
  %v = memref.reinterpret_cast %m to offset: [0], sizes: [2, 2], strides: [3, 1] : memref<6xi8> to memref<2x2xi8, strided<[3, 1]>>
  %r = memref.load %v[%i, %j] : memref<2x2xi8, strided<[3, 1]>>
  return %r : i8
}"""
GLOBAL = """
memref.global @count : memref<i32> = dense<0>
func.func @f(%x: i32) {
  %g = memref.get_global @count : memref<i32>
  memref.store %x, %g[] : memref<i32>
  vector.print %x : i32
  return
}"""
LIMIT = "func.func @f(%x: i32) -> i1 {\n%c = arith.constant 1000 : i32\n%r = arith.cmpi slt, %x, %c : i32\nreturn %r : i1\n}"
MAXIMUM = "func.func @f(%x: f32, %y: f32) -> f32 {\n%r = arith.maximumf %x, %y : f32\nreturn %r : f32\n}"
MODULO = "func.func @f(%x: index) -> index {\n%c = arith.constant 4 : index\n%r = affine.apply affine_map<(x) -> (x mod 4)>(%x)\nreturn %r : index\n}"
WHILE = "func.func @f() {\n%t = arith.constant false\ncf.br ^a\n^a:\ncf.cond_br %t, ^a, ^b\n^b:\nreturn\n}"

# The program, the text to replace and its replacement, and what the report must say.
PLANTED = {
    "a missing copy": (COPY, "memref.copy %m, %own : memref<4xf32> to memref<4xf32>", "", "is now uninitialised"),
    "a write to the caller's buffer": (COPY, "%own[%c2]", "%m[%c2]", r"argument 0 at \[2\] was"),
    "an early free": (COPY, "%r = ", "memref.dealloc %own : memref<4xf32>\n%r = ", "use after free"),
    "freeing an argument": (COPY, "dealloc %own", "dealloc %m", "argument 0 is now freed"),
    "a swapped stride": (STRIDES, "[3, 1]", "[1, 3]", "result 0 was"),
    "one trip too few": (SUM, "to %n", "to %last", "result 0 was"),
    "one trip too many": (SUM, "to %n", "to %past", "out of bounds"),
    "signed for unsigned": (SCALARS.format("%r = arith.divui %x, %y : i32"), "divui", "divsi", "result 0 was"),
    "swapped operands": (SCALARS.format("%r = arith.subi %x, %y : i32"), "%x, %y :", "%y, %x :", "result 0 was"),
    "an invented overflow flag": (
        SCALARS.format("%r = arith.addi %x, %y : i32"),
        "%y : ",
        "%y overflow<nsw> : ",
        "poison",
    ),
    "a boundary moved by one": (LIMIT, "slt", "sle", "input 0 : i32 = 1000"),
    "a lost NaN": (MAXIMUM, "maximumf", "maxnumf", "was nan"),
    "a remainder for a modulo": (
        MODULO,
        "affine.apply affine_map<(x) -> (x mod 4)>(%x)",
        "arith.remsi %x, %c : index",
        "is now -",
    ),
    "a lost store to a global": (GLOBAL, "memref.store %x, %g[] : memref<i32>", "", "the global @count was"),
    "lost output": (GLOBAL, "vector.print %x : i32", "", "now prints ''"),
    "an endless loop": (WHILE, "false", "true", "now does not end"),
}


class Plant(Pass):
    name = "plant"

    def __init__(self, text):
        self.text = text

    def run(self, op):
        body = op.regions[0].block
        for old in body.ops:
            old.erase()
        for new in pyopt.parse(self.text).regions[0].block.ops:
            body.insert(new.detach())


@pytest.mark.parametrize("kind", PLANTED)
def test_it_is_caught(kind):
    text, old, new, says = PLANTED[kind]
    steps = [Plant(text), create_pass("cse"), Plant(text.replace(old, new)), create_pass("canonicalize")]
    steps[0].name = "harmless"
    with pytest.raises(pyopt.IRError, match=rf"(?s)the pass 'plant' changes the meaning of @f: .*{says}") as caught:
        pyopt.run_passes(pyopt.parse(text), steps, check_semantics=True)
    assert ("note: input 0 : " in str(caught.value)) == ("@f()" not in text)


def test_what_cannot_run_is_skipped_with_its_reason():
    text = """
    func.func @scalable() -> index { %r = vector.vscale %unused = vector.vscale return %r : index }
    func.func @undefined(%x: i32) -> i32 { %z = arith.constant 0 : i32 %r = arith.divui %x, %z : i32 %s = arith.divui %x, %z : i32 return %r : i32 }
    """
    report = pyopt.compare(pyopt.parse(text), pyopt.parse(text))
    assert not report.checked
    assert "depends on the hardware" in report.skipped["scalable"]
    assert "division by zero" in report.skipped["undefined"]
    with pytest.raises(pyopt.IRError, match="nothing could be compared"):
        pyopt.run_passes(pyopt.parse(text), "cse", check_semantics=True)


def test_making_undefined_inputs_defined_is_allowed():
    before = SCALARS.format("%r = arith.divsi %x, %x : i32")
    assert pyopt.compare(pyopt.parse(before), pyopt.parse(SCALARS.format("%r = arith.constant 1 : i32"))).checked
