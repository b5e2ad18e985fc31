"""What the tests of a comparison find without a solver, what they let pass, and what they say they left out."""

import re
import shlex

import pytest

import pyopt
from pyopt.check import natively, trial
from pyopt.check.report import summary

from support import command


def function(signature, body, before=""):
    """`;` parts the ops, and the last is returned."""
    return f"{before}\nfunc.func @f{signature} {{\n{body.replace('; ', chr(10))}\n}}"


def on_i32(body):
    return function("(%x: i32, %y: i32) -> i32", f"{body}; return %r : i32")


def on_floats(body, type="f32"):
    return function("(%x: T, %y: T) -> T", f"{body}; return %r : T").replace("T", type)


LOG = "func.func private @note(i32) -> i32\nfunc.func private @other(i32) -> i32\nfunc.func private @fill(memref<i32>)"
MOVED_LOAD = function(
    "(%a: memref<2xi32>, %b: memref<2xi32>) -> i32",
    "%i = arith.constant 0 : index; %j = arith.constant 1 : index; %v = arith.constant 7 : i32; "
    "%early = memref.load %b[%j] : memref<2xi32>; memref.store %v, %a[%i] : memref<2xi32>; "
    "%late = memref.load %b[%j] : memref<2xi32>; return %late : i32",
)
FILL = function(
    "(%m: memref<?xi8>)",
    "%c0 = arith.constant 0 : index; %c1 = arith.constant 1 : index; %v = arith.constant 7 : i8; "
    "%n = memref.dim %m, %c0 : memref<?xi8>; %u = affine.min affine_map<(n) -> (n, 100)>(%n); "
    "scf.for %i = %c0 to %n step %c1 { memref.store %v, %m[%i] : memref<?xi8> }; return",
)
NESTED = on_i32(
    "%a = arith.constant 4242 : i32; %b = arith.constant -977 : i32; %p = arith.cmpi eq, %x, %a : i32; "
    "%r = scf.if %p -> i32 {; %q = arith.cmpi eq, %y, %b : i32; %s = scf.if %q -> i32 {; scf.yield %a : i32; } else {; "
    "scf.yield %y : i32; }; scf.yield %s : i32; } else {; scf.yield %y : i32; }"
)
LINEAR = on_i32(
    "%a = arith.constant 37 : i32; %b = arith.constant 456765 : i32; %t = arith.muli %x, %a : i32; "
    "%p = arith.cmpi eq, %t, %b : i32; %r = arith.select %p, %a, %y : i32"
)
CALLS = function(
    "(%x: i32, %y: i32) -> i32",
    "%a = call @note(%x) : (i32) -> i32; %b = call @note(%y) : (i32) -> i32; return %b : i32",
    LOG,
)
FILLED = function(
    "(%x: i32) -> i32",
    "%m = memref.alloca() : memref<i32>; memref.store %x, %m[] : memref<i32>; call @fill(%m) : (memref<i32>) -> (); "
    "%r = memref.load %m[] : memref<i32>; return %r : i32",
    LOG,
)
FREES = function("()", "%m = memref.alloc() : memref<2xi32>; memref.dealloc %m : memref<2xi32>; return")
SUM = on_floats("%t = arith.addf %x, %y : T; %r = arith.addf %t, %y : T")
REASSOCIATED = "%x, %y : f32\n%r = arith.addf %t, %y", "%y, %y : f32\n%r = arith.addf %t, %x"
REDUCTION = function(
    "(%v: vector<8xf32>) -> f32", "%r = vector.reduction <add>, %v : vector<8xf32> into f32; return %r : f32"
)
HALVED = (
    "%r = vector.reduction <add>, %v : vector<8xf32>",
    "%a, %b = vector.deinterleave %v : vector<8xf32> -> vector<4xf32>\n%w = arith.addf %a, %b : vector<4xf32>\n"
    "%r = vector.reduction <add>, %w : vector<4xf32>",
)
SHIFTS = function(
    "(%m: memref<4xi32>)",
    "affine.for %i = 0 to 3 {; %v = affine.load %m[%i] : memref<4xi32>; affine.store %v, %m[%i + 1] : memref<4xi32>; }; return",
)
IN_PARALLEL = "affine.for %i = 0 to 3", "affine.parallel (%i) = (0) to (3)"
GLOBAL = "%g = memref.get_global @g : memref<i32>; "

# The program, the text to replace and its replacement, and what the report must say.
DIFFERENT = {
    "an index beyond the usual": (
        function(
            "(%x: index) -> i1",
            "%k = arith.constant 70000 : index; %r = arith.cmpi slt, %x, %k : index; return %r : i1",
        ),
        "slt",
        "ne",
        "input 0 : index = 70001",
    ),
    "a constant of the second program": (
        on_i32("%r = arith.addi %x, %y : i32"),
        "%r = arith.addi",
        "%k = arith.constant 987654 : i32\n%p = arith.cmpi eq, %y, %k : i32\n%r = arith.select %p, %k, %y : i32\n%u = arith.addi",
        "result 0",
    ),
    "a size beyond a tile": (FILL, "to %n", "to %u", r"argument 0 at \[100\] was 7"),
    "buffers that overlap in part": (MOVED_LOAD, "return %late", "return %early", "starts at element 1"),
    "a branch within a branch": (NESTED, "scf.yield %a", "scf.yield %b", "4242\n.*-977"),
    "a comparison of a product": (LINEAR, "select %p, %a", "select %p, %b", "input 0 : i32 = 12345"),
    "the sign of zero": (
        on_floats("%z = arith.constant 0.0 : T; %r = arith.addf %x, %z : T"),
        "return %r",
        "return %x",
        "was 0.0, and is now -0.0",
    ),
    "the last bit of a float": (
        on_floats("%k = arith.constant 0.1 : T; %r = arith.mulf %x, %k : T", "f64"),
        "0.1",
        "0.10000000000000002",
        "result 0",
    ),
    "a sum in another order": (SUM, *REASSOCIATED, "result 0"),
    "a printed integer": (
        function(
            "()",
            "%f = arith.constant 0.5 : f32; vector.print %f : f32; %k = arith.constant 7000000 : i32; vector.print %k : i32; return",
        ),
        "7000000",
        "7000001",
        "now prints",
    ),
    "a dropped assertion": (
        function("(%p: i1)", 'cf.assert %p, "no"; return'),
        'cf.assert %p, "no"',
        "",
        "now goes on",
    ),
    "a leak": (FREES, "memref.dealloc %m : memref<2xi32>", "", "leaks 1 buffer"),
    "a dropped call": (CALLS, "%a = call @note(%x) : (i32) -> i32", "", "external call"),
    "another callee": (CALLS, "@note(%x)", "@other(%x)", "was to @note, and is now to @other"),
    "another argument": (CALLS, "@note(%x)", "@note(%y)", "argument 0 of external call 1"),
    "another call's result": (CALLS, "return %b", "return %a", "result 0"),
    "a buffer that a call may write": (FILLED, "return %r", "return %x", "result 0"),
    "trips that depend on one another": (SHIFTS, *IN_PARALLEL, "made backwards, argument 0"),
    "a global that only the second program writes": (
        function("(%x: i32)", "// memref.store; return", "memref.global @g : memref<i32> = dense<7>"),
        "// memref.store",
        GLOBAL.replace("; ", "\n") + "memref.store %x, %g[] : memref<i32>",
        "the global @g was 7",
    ),
    "a global that is taken for its initial value": (
        function(
            "() -> i32",
            GLOBAL + "%r = memref.load %g[] : memref<i32>; %k = arith.constant 7 : i32; return %r : i32",
            "memref.global @g : memref<i32> = dense<7>",
        ),
        "return %r",
        "return %k",
        "result 0",
    ),
    "a global that only the second program reads": (
        function(
            "() -> i32", "%r = arith.constant 7 : i32; return %r : i32", "memref.global @g : memref<i32> = dense<7>"
        ),
        "%r = arith.constant 7 : i32",
        GLOBAL.replace("; ", "\n") + "%r = memref.load %g[] : memref<i32>",
        "result 0",
    ),
    "a global from elsewhere, with no arguments": (
        function(
            "() -> i32",
            GLOBAL + "%r = memref.load %g[] : memref<i32>; %a = math.absi %r : i32; return %r : i32",
            "memref.global @g : memref<i32>",
        ),
        "return %r",
        "return %a",
        "result 0",
    ),
    "a dropped call that does not return": (
        function(
            "(%p: i1)",
            "cf.cond_br %p, ^a, ^b; ^a:; call @panic() : () -> (); ub.unreachable; ^b:; return",
            "func.func private @panic()",
        ),
        "cf.cond_br %p, ^a, ^b",
        "cf.br ^b",
        "now goes on",
    ),
    "output before an assertion fails": (
        function("(%x: i32, %y: i32)", 'vector.print %x : i32; %p = arith.constant false; cf.assert %p, "no"; return'),
        "print %x",
        "print %y",
        "now prints",
    ),
}
SAME = {
    "trips that are independent": (SHIFTS.replace("%i + 1", "%i"), *IN_PARALLEL),
    "a race that was there before": (SHIFTS.replace(*IN_PARALLEL), "%v", "%w"),
    "buffers that are marked distinct": (
        MOVED_LOAD.replace("%b: memref<2xi32>", "%b: memref<2xi32> {llvm.noalias}"),
        "return %late",
        "return %early",
    ),
    "a sum that may be reassociated": (
        SUM.replace(" : f32\n", " fastmath<reassoc> : f32\n", 2),
        " fastmath<reassoc> : f32\n%r = arith.addf %t, %y",
        " fastmath<reassoc> : f32\n%r = arith.addf %y, %t",
    ),
    "a reduction in another order": (REDUCTION, *HALVED),
    "a leak that is mended": (FREES.replace("memref.dealloc", "//"), "//", "memref.dealloc"),
}


def compared(text, old, new):
    assert old in text
    return pyopt.compare(pyopt.parse(text), pyopt.parse(text.replace(old, new)))


@pytest.mark.parametrize("kind", DIFFERENT)
def test_it_is_told_apart(kind):
    *pair, says = DIFFERENT[kind]
    with pytest.raises(pyopt.IRError, match=rf"(?s)changes the meaning of @f: .*{says}"):
        compared(*pair)


@pytest.mark.parametrize("kind", SAME)
def test_it_is_allowed(kind):
    assert compared(*SAME[kind]).checked["f"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (SHIFTS, function("(%m: tensor<4xi32>)", "return")),
        (
            function("(%x: i64) -> i64", "return %x : i64"),
            function("(%x: i64) -> i8", "%r = arith.trunci %x : i64 to i8; return %r : i8"),
        ),
    ],
)
def test_an_interface_that_shows_less_is_skipped(before, after):
    assert "changed from" in compared(before, before, after).skipped["f"]


def test_the_body_of_a_parallel_loop_must_be_reached():
    text = SHIFTS.replace(*IN_PARALLEL).replace("(3)", "(0)")
    assert "the body of 'affine.parallel'" in compared(text, "@f", "@f").partly_tested["f"].text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("type", ["f16", "bf16", "f32"])
def test_edge_values_raise_no_warning(type):
    text = on_floats("%k = arith.constant 1.0e+30 : f64; %r = arith.addf %x, %y : T", f"tensor<99x{type}>")
    assert compared(text, "%x, %y :", "%y, %x :").checked["f"]


def test_a_tolerance_is_for_one_result():
    text = REDUCTION.replace(") -> f32", ", %x: f64) -> (f32, f64)").replace(
        "return %r : f32", "%k = arith.constant 3.0 : f64\n%s = arith.mulf %x, %k : f64\nreturn %r, %s : f32, f64"
    )
    with pytest.raises(pyopt.IRError, match="result 1"):
        pyopt.compare(pyopt.parse(text), pyopt.parse(text.replace(*HALVED).replace("3.0", "3.0000000001")))


def test_a_branch_that_no_input_reaches_is_named():
    text = NESTED.replace("eq, %y, %b", "eq, %x, %b")
    report = compared(text, "@f", "@f")
    assert "the then side of 'scf.if' at line 8 in the first program" in report.partly_tested["f"].text
    assert "0 tested, 1 partly tested (1 with branches never reached), 0 skipped" in summary([("", report)])[-1]
    assert not compared(NESTED, "@f", "@f").partly_tested


@pytest.mark.parametrize("kind", ["buffers that overlap in part", "another call's result", "a size beyond a tile"])
def test_the_command_shows_it_again(tmp_path, monkeypatch, kind):
    text, old, new, _ = DIFFERENT[kind]
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (tmp_path / "after.mlir").write_text(text.replace(old, new))
    first = command("pyopt-run", "-", "--same-as", tmp_path / "after.mlir", stdin=text)
    again = command(*shlex.split(first.stderr.partition("to see it again: ")[2]))
    assert (first.returncode, again.returncode) == (1, 1)
    assert re.findall("changes the meaning.*", first.stderr) == re.findall("changes the meaning.*", again.stderr) != []


def test_a_skip_can_be_a_failure():
    text = SUM + "\nfunc.func @g() -> index {\n%r = vector.vscale\n%unused = vector.vscale\nreturn %r : index\n}"
    lenient, strict = (
        command("pyopt", "--cse", "--check-semantics", *more, stdin=text) for more in ([], ["--fail-on-skip"])
    )
    assert (lenient.returncode, strict.returncode) == (0, 1)
    assert lenient.stderr.endswith("1 proved (1 unchanged), 0 tested, 0 partly tested, 1 skipped (1 cannot be run)\n")


@pytest.mark.skipif(not natively.is_installed(), reason="REQUIRES: the extra `native`")
def test_long_loops_run_as_native_code(monkeypatch):
    monkeypatch.setattr(trial, "_NATIVE", 1000)
    text = function(
        "(%a: tensor<40x40xi32>, %c: tensor<40x40xi32>) -> tensor<40x40xi32>",
        "%r = linalg.matmul ins(%a, %a : T, T) outs(%c : T) -> T; return %r : T".replace("T", "tensor<40x40xi32>"),
    )
    loops = pyopt.to_text(
        pyopt.run_passes(pyopt.parse(text), "one-shot-bufferize{bufferize-function-boundaries},convert-linalg-to-loops")
    )
    assert "no bounds, poison" in pyopt.compare(pyopt.parse(text), pyopt.parse(loops)).partly_tested["f"].text
    with pytest.raises(pyopt.IRError, match="result 0 at"):
        pyopt.compare(pyopt.parse(text), pyopt.parse(loops.replace("arith.addi", "arith.subi")))
