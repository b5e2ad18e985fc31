"""Each kind of undefined behaviour is an error at its op, with the values involved."""

import re

import pytest

import pyopt

from support.running import run

PRELUDE = """memref.global "private" constant @table : memref<2xi8> = dense<[1, 2]>
func.func @main(%x: i8, %i: index) -> i8 {
%zero = arith.constant 0 : i8 %minus = arith.constant -1 : i8 %c0 = arith.constant 0 : index
%m = memref.alloc() : memref<2xi8>
"""
LOAD, FREE = "%r = memref.load %m[%i] : memref<2xi8>", "memref.dealloc %m : memref<2xi8>"

# The ops, the inputs, and the error on the last of their lines; or on the return, if the result is undefined.
KINDS = [
    (LOAD, (0, 2), "'memref.load' op is out of bounds: index [2] in the shape [2]"),
    (LOAD, (0, 1), "'func.return' op result 0 depends on uninitialised memory"),
    (f"{FREE}\n{LOAD}", (0, 0), "'memref.load' op is a use after free"),
    (f"%r = arith.addi %x, %x : i8 {FREE}\n{FREE}", (0, 0), "'memref.dealloc' op is a double free"),
    (
        "%r = arith.addi %x, %x : i8 %t = memref.get_global @table : memref<2xi8>\nmemref.store %x, %t[%i] : memref<2xi8>",
        (0, 0),
        "is a write to a constant",
    ),
    ("%r = arith.remui %x, %zero : i8", (5, 0), "'arith.remui' op division by zero (the operands are 5 and 0)"),
    ("%r = arith.divsi %x, %minus : i8", (-128, 0), "signed division overflows (the operands are -128 and -1)"),
    ("%r = arith.shli %minus, %x : i8", (8, 0), "'func.return' op result 0 depends on"),
    ("%r = arith.addi %x, %x overflow<nsw> : i8", (64, 0), "'func.return' op result 0 depends on"),
    ('%r = ub.poison : i8 %c = arith.cmpi eq, %r, %x : i8\ncf.assert %c, "c"', (0, 0), "'cf.assert' op depends on"),
    ("%r = arith.addi %x, %x : i8\nscf.for %k = %c0 to %i step %i {}", (0, 0), "has the step 0, which is not positive"),
]


@pytest.mark.parametrize(("ops", "inputs", "message"), KINDS)
def test_it_is_reported(ops, inputs, message):
    with pytest.raises(pyopt.IRError, match=re.escape(message)) as caught:
        run(f"{PRELUDE}{ops}\nreturn %r : i8\n}}", *inputs)
    line = PRELUDE.count("\n") + 1 + ops.count("\n") + ("func.return" in message)
    assert caught.value.diagnostics[0].loc.position().line == line


def test_poison_names_its_origin_and_is_harmless_until_used():
    text = f"{PRELUDE}{LOAD}\n%c = arith.cmpi eq, %x, %zero : i8\n%s = arith.select %c, %r, %x : i8\nreturn %s : i8\n}}"
    assert run(text, 7, 0) == [7]
    with pytest.raises(pyopt.IRError, match=r":4:6: note: the uninitialised value comes from here"):
        run(text, 0, 0)


def test_leaks():
    assert run(f"{PRELUDE}{FREE} return %x : i8 }}", 3, 0, check_leaks=True) == [3]
    with pytest.raises(pyopt.IRError, match=r":4:6: error: 'memref.alloc' op leaks: 1 buffer"):
        run(f"{PRELUDE}return %x : i8 }}", 3, 0, check_leaks=True)


def test_endless_recursion_is_stopped():
    with pytest.raises(pyopt.IRError, match="calls are nested more than"):
        run("func.func @main() { call @main() : () -> () return }")
