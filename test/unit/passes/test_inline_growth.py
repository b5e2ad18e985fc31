"""Inlining takes time in proportion to what goes in and comes out, whatever the shape of the call graph."""

import pytest

import pyopt
from pyopt.dialects import func

from support import module_of, python_calls
from support.running import run

STEP = "%r = arith.muli %x, %x : i32\n%t = arith.xori %r, %x : i32\n"
CALL = "%s = func.call @g{next}(%t) : (i32) -> i32\n"
RETURN = "return %s : i32"
SIGN = "%zero = arith.constant 0 : i32\n%c = arith.cmpi eq, %t, %zero : i32\n"
# The body of each level, and what else each level adds to the module.
SHAPES = {
    "chain": (STEP + CALL + RETURN, ""),
    "work after the call": (STEP + CALL + "%u = arith.subi %s, %r : i32\nreturn %u : i32", ""),
    "several blocks": (STEP + SIGN + "cf.cond_br %c, ^a, ^b\n^a:\nreturn %x : i32\n^b:\n" + CALL + RETURN, ""),
    "nested": (
        STEP + SIGN + "%u = scf.if %c -> i32 {{ scf.yield %x : i32 }} else {{" + CALL + "scf.yield %s : i32 }}\n"
        "return %u : i32",
        "",
    ),
    "shared leaf": ("%t = call @leaf(%x) : (i32) -> i32\n" + CALL + RETURN, ""),
    "dead callers": (STEP + CALL + RETURN, "func.func private @dead{at}(%t: i32) -> i32 {{" + CALL + RETURN + "}}"),
    "dead calls": (
        STEP
        + "%no = arith.constant false\nscf.if %no {{ %d = func.call @g{next}(%x) : (i32) -> i32 }}\n"
        + CALL
        + RETURN,
        "",
    ),
    "diamonds that fold": ("%t = call @g{next}(%x) : (i32) -> i32\n" + CALL + "return %x : i32", ""),
}


def program(shape, levels):
    body, beside = SHAPES[shape]
    text = "func.func private @leaf(%x: i32) -> i32 {" + STEP + "return %t : i32 }\n"
    for at in range(levels):
        header = f"func.func {'private' if at else ''} @g{at}(%x: i32) -> i32"
        text += f"{header} {{\n{body.format(next=at + 1)}\n}}\n{beside.format(at=at, next=at + 1)}\n"
    return text + f"func.func private @g{levels}(%x: i32) -> i32 {{ return %x : i32 }}"


@pytest.mark.parametrize(("shape", "visibility"), [*((shape, "private") for shape in SHAPES), ("chain", "nested")])
def test_work_is_linear(shape, visibility):
    def work(levels):
        module = module_of(program(shape, levels).replace("private", visibility))
        return python_calls(lambda: pyopt.run_passes(module, "inline"))

    work(2)
    levels = 150 if shape == "nested" else 80
    assert work(2 * levels) < 2.4 * work(levels)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_call_is_inlined_and_the_result_kept(shape):
    text = program(shape, 8 if "diamonds" in shape else 40)
    module = module_of(text, "inline")
    assert not module.find(func.Call)
    assert run(module, 7, entry="g0") == run(text, 7, entry="g0")


def test_a_function_that_waited_in_vain_is_still_inlined_into():
    text = program("chain", 60).replace("call @g5(%t)", "call @g5(%t) {no_inline}")
    assert [call.callee for call in module_of(text, "inline").find(func.Call)] == ["g5"]


@pytest.mark.parametrize("shape", ["chain", "nested"])
def test_a_long_chain_reads_back_with_its_locations(shape):
    text = pyopt.to_text(module_of(program(shape, 1300), "inline"), debug_info=True)
    assert module_of(text).find(func.Func)
