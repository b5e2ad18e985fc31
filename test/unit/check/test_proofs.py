"""What the prover says by itself, with no tests before it, and what the commands make of that."""

import runpy
from random import Random

import pytest

import pyopt
from pyopt.process import tuned_process

from support import ROOT, command, module_of
from support.proofs import needs_solver, verdict
from support.vector_programs import Program

pytestmark = needs_solver


def function(signature, body, before=""):
    return f"{before}\nfunc.func @f{signature} {{\n{body.replace('; ', chr(10))}\n}}"


# %rare holds for one %x in 2^64, which no constant gives away.
RARE = (
    "%k = arith.constant 0x1E3779B97F4A7C15 : i64; %h = arith.constant 29 : i64; %0 = arith.shrui %x, %h : i64; "
    "%1 = arith.xori %x, %0 : i64; %rare = arith.cmpi eq, %1, %k : i64; %never = arith.cmpi ne, %x, %x : i64; "
    "%c0 = arith.constant 0 : index; %c1 = arith.constant 1 : index; %zero = arith.constant 0 : i64; "
)
FLAG = "%flag = arith.andi %never, %rare : i1; "


def flagged(arguments, result, body, before=""):
    """A program in which %flag is false, and one in which it is true for one input."""
    text = function(f"(%x: i64{arguments}) -> ({result})", RARE + FLAG + body, before)
    return text, text.replace("arith.andi %never", "arith.ori %never")


CHOSEN = "%r = arith.select %flag, %k, %x : i64; "
ON_ONE_INPUT = {
    "a result": flagged("", "i64", CHOSEN + "return %r : i64"),
    "poison": flagged("", "i64", "%p = ub.poison : i64; %r = arith.select %flag, %p, %x : i64; return %r : i64"),
    "undefined behaviour": flagged(
        "", "", "%d = arith.select %flag, %zero, %k : i64; %r = arith.divui %x, %d : i64; return"
    ),
    "an assertion": flagged(
        "", "", '%t = arith.constant true; %p = arith.xori %flag, %t : i1; cf.assert %p, "no"; return'
    ),
    "a leak": flagged(
        "", "", "%m = memref.alloc() : memref<i8>; scf.if %flag {} else { memref.dealloc %m : memref<i8> }; return"
    ),
    "a use after free": flagged(
        "",
        "",
        "%m = memref.alloc() : memref<i64>; scf.if %flag { memref.dealloc %m : memref<i64> }; memref.store %x, %m[] : memref<i64>; return",
    ),
    "output": flagged("", "", "scf.if %flag { vector.print %x : i64 }; return"),
    "a call": flagged("", "", CHOSEN + "call @g(%r) : (i64) -> (); return", "func.func private @g(i64)"),
    "a global": flagged(
        "",
        "",
        CHOSEN + "%g = memref.get_global @g : memref<i64>; memref.store %r, %g[] : memref<i64>; return",
        "memref.global @g : memref<i64> = dense<0>",
    ),
    "a branch": flagged("", "i64", "cf.cond_br %flag, ^a(%k : i64), ^a(%x : i64); ^a(%r: i64):; return %r : i64"),
    "a tensor of any size": flagged(
        ", %t: tensor<?x3xi64>, %i: index",
        "tensor<?x3xi64>",
        CHOSEN + "%u = tensor.insert %r into %t[%i, %c1] : tensor<?x3xi64>; return %u : tensor<?x3xi64>",
    ),
    "a strided buffer": flagged(
        ", %m: memref<3xi64, strided<[?], offset: ?>>",
        "",
        CHOSEN + "linalg.fill ins(%r : i64) outs(%m : memref<3xi64, strided<[?], offset: ?>>); return",
    ),
    "buffers that overlap": flagged(
        ", %a: memref<9xi64>, %b: memref<9xi64>",
        "i64",
        "%c7 = arith.constant 7 : index; %early = memref.load %b[%c7] : memref<9xi64>; memref.store %k, %a[%c0] : memref<9xi64>; "
        "%late = memref.load %b[%c7] : memref<9xi64>; %r = arith.select %flag, %early, %late : i64; return %r : i64",
    ),
    "a lane": flagged(
        ", %v: vector<4xi64>, %i: index",
        "i64",
        CHOSEN
        + "%w = vector.insert %r, %v[%i] : i64 into vector<4xi64>; %s = vector.reduction <xor>, %w : vector<4xi64> into i64; return %s : i64",
    ),
    "a late trip": flagged(
        "",
        "i64",
        "%n = arith.constant 50 : index; %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> i64 {; %c = arith.constant 49 : index; "
        "%last = arith.cmpi eq, %i, %c : index; %p = arith.andi %last, %flag : i1; %u = arith.select %p, %k, %t : i64; scf.yield %u : i64; }; return %r : i64",
    ),
    "a call that does not return": flagged(
        "",
        "",
        "cf.cond_br %flag, ^a, ^b; ^a:; call @panic() : () -> (); ub.unreachable; ^b:; return",
        "func.func private @panic()",
    ),
    "a global from elsewhere": (
        text := flagged("", "i64", CHOSEN + "return %r : i64", "memref.global @g : memref<i64>")[0].replace(
            "(%x: i64) -> (i64) {",
            "() -> i64 {\n%g = memref.get_global @g : memref<i64>\n%x = memref.load %g[] : memref<i64>",
        ),
        text.replace("arith.andi %never", "arith.ori %never"),
    ),
    "what a call gives": (
        text := flagged("", "i64", CHOSEN + "return %r : i64", "func.func private @g() -> i64")[0].replace(
            "(%x: i64) -> (i64) {", "() -> i64 {\n%x = call @g() : () -> i64"
        ),
        text.replace("arith.andi %never", "arith.ori %never"),
    ),
}


@pytest.mark.parametrize("kind", ON_ONE_INPUT)
def test_one_input_in_two_to_the_64_is_found(kind):
    before, after = ON_ONE_INPUT[kind]
    assert verdict(before, after) == "differs"
    assert verdict(before, before.replace("%never, %rare", "%never, %never")) == "proved"


def on(type, body, result=None):
    return function(f"(%x: T, %y: T) -> {result or type}", f"{body}; return %r : {result or type}").replace("T", type)


def loop(bound, step):
    return function(
        "(%n: index, %x: i32) -> i32",
        f"%c0 = arith.constant 0 : index; %c1 = arith.constant 1 : index; %c9 = arith.constant 9 : index; %few = arith.remui %n, %c9 : index; "
        f"%r = scf.for %i = %c0 to {bound} step %c1 iter_args(%t = %x) -> i32 {{; %late = arith.cmpi eq, %i, %c9 : index; "
        f"%u = {step} : i32; scf.yield %u : i32; }}; return %r : i32",
    )


SUM, LATE = "arith.addi %t, %x", "%sum = arith.addi %t, %x : i32"
BITS = "%r = arith.bitcast %t : T to i32"
DOT = function(
    "(%a: tensor<?xf32>, %b: tensor<?xf32>, %c: tensor<f32>) -> tensor<f32>",
    "%r = linalg.dot ins(%a, %b : tensor<?xf32>, tensor<?xf32>) outs(%c : tensor<f32>) -> tensor<f32>; return %r : tensor<f32>",
)
COUNTS = function(
    "(%m: memref<4xindex>, %t: memref<index>)",
    "affine.for %i = 0 to 4 {; memref.store %i, %m[%i] : memref<4xindex>; }; return",
)


def parallelized(text, expected):
    return text, text.replace("affine.for %i = 0 to 4", "affine.parallel (%i) = (0) to (4)"), expected


VERDICTS = {
    "independent trips": parallelized(COUNTS, "proved"),
    "trips that write one place": parallelized(COUNTS.replace("%m[%i] : memref<4x", "%t[] : memref<"), "differs"),
    "trips that share a scratch buffer": parallelized(
        COUNTS.replace("affine.for", "%s = memref.alloca() : memref<index>\naffine.for").replace(
            "memref.store %i,",
            "memref.store %i, %s[] : memref<index>\n%v = memref.load %s[] : memref<index>\nmemref.store %v,",
        ),
        "unconfirmed",
    ),
    "a map with no results": (
        text := function("(%m: memref<i8>) -> i8", "%r = affine.load %m[] : memref<i8>; return %r : i8"),
        text.replace("affine", "memref"),
        "proved",
    ),
    "a buffer that has become a tensor": (
        COUNTS,
        function("(%m: tensor<4xindex>, %t: memref<index>)", "return"),
        "no encoding",
    ),
    "a letter that has become a call": (
        function("()", 'vector.print str "g"; return', "func.func private @g()"),
        function("()", "call @g() : () -> (); return", "func.func private @g()"),
        "differs",
    ),
    "less poison": (
        on("i8", "%r = arith.addi %x, %y overflow<nsw> : T"),
        on("i8", "%r = arith.addi %y, %x : T"),
        "proved",
    ),
    "more poison": (
        on("i8", "%r = arith.addi %x, %y : T"),
        on("i8", "%r = arith.addi %y, %x overflow<nuw> : T"),
        "differs",
    ),
    "doubling": (
        on("f32", "%r = arith.addf %x, %x : T"),
        on("f32", "%k = arith.constant 2.0 : T; %r = arith.mulf %x, %k : T"),
        "proved",
    ),
    "a tenth": (
        on("f32", "%k = arith.constant 10.0 : T; %r = arith.divf %x, %k : T"),
        on("f32", "%k = arith.constant 0.1 : T; %r = arith.mulf %x, %k : T"),
        "differs",
    ),
    "the sign of a NaN": (
        on(
            "f32",
            f"%p = arith.cmpf uno, %x, %x : T; %n = arith.negf %x : T; %t = arith.select %p, %n, %x : T; {BITS}",
            "i32",
        ),
        on("f32", BITS.replace("%t", "%x"), "i32"),
        "differs",
    ),
    "a library function": (
        on("f32", "%t = math.exp %x : T; %r = arith.addf %t, %y : T"),
        on("f32", "%t = math.exp %x : T; %r = arith.addf %y, %t : T"),
        "proved",
    ),
    "what only a library knows": (
        on("f32", "%r = math.cos %x : T"),
        on("f32", "%t = arith.negf %x : T; %r = math.cos %t : T"),
        "unconfirmed",
    ),
    "any number of trips": (loop("%n", SUM), loop("%n", "arith.addi %x, %t"), "bounded"),
    "a trip beyond the bound": (
        loop("%n", SUM),
        loop("%n", "arith.select %late, %t, %sum").replace("%u =", LATE + "\n%u ="),
        "bounded",
    ),
    "trips that are known to be few": (loop("%few", SUM), loop("%few", "arith.addi %x, %t"), "proved"),
    "a reduction with the same step": (DOT, DOT.replace("%a, %b :", "%b, %a :"), "proved"),
    "a reduction with another": (DOT, DOT.replace("%a, %b :", "%a, %a :"), "differs"),
    "a narrower result": (
        on("i64", "%r = arith.addi %x, %y : T"),
        on("i64", "%t = arith.addi %x, %y : T; %r = arith.trunci %t : T to i32", "i32"),
        "no encoding",
    ),
    "an op with no encoding": (
        text := on("i8", "%r = llvm.freeze %x : T"),
        text.replace("%x :", "%y :"),
        "no encoding",
    ),
}


@pytest.mark.parametrize("kind", VERDICTS)
def test_verdicts(kind):
    before, after, expected = VERDICTS[kind]
    assert verdict(before, after) == expected


def test_a_loop_is_bounded_in_any_form():
    before, after, _ = VERDICTS["a trip beyond the bound"]
    for pipeline in ("scf-for-to-while", "convert-scf-to-cf"):
        assert verdict(module_of(before, pipeline), module_of(after, pipeline)) == "bounded"
    assert verdict(loop("%c9", SUM), module_of(loop("%c9", SUM), "convert-scf-to-cf")) == "proved"


@pytest.mark.parametrize("seed", range(6))
def test_lowerings_of_vectors_are_proved(seed):
    text = Program(Random(seed), 4, "i8").text("main")
    assert (
        verdict(text, module_of(text, ("decompose-vector-ops", "convert-vector-to-scf")[seed % 2]), "main_body")
        == "proved"
    )


def test_no_mutant_is_both_caught_and_proved():
    with tuned_process():
        outcomes = runpy.run_path(str(ROOT / "bench" / "mutants.py"))["run"](16, 40)
    assert outcomes["caught by the tests"] > 8
    assert outcomes["proved equivalent"]
    assert {*outcomes} <= {"caught by the tests", "caught by the prover", "proved equivalent", "undecided: bounded"}


@pytest.mark.parametrize(
    ("pair", "code", "message"),
    [
        (VERDICTS["doubling"], 0, "1 proved (1 by the solver), 0 tested"),
        (
            [on("i8", f"%z = arith.constant 0 : T; %r = arith.divui {each}, %z : T") for each in ("%x", "%y")],
            0,
            "only because the first program is never defined",
        ),
        (ON_ONE_INPUT["a result"], 1, "changes the meaning of @f: result 0 was"),
        (VERDICTS["any number of trips"], 3, "0 proved, 1 tested, 0 partly tested, 0 skipped; 1 undecided (1 bounded)"),
    ],
)
def test_exit_codes(tmp_path, pair, code, message):
    for name, text in zip("ab", pair, strict=False):
        (tmp_path / name).write_text(text)
    done = command("pyopt-run", tmp_path / "a", "--same-as", tmp_path / "b", "--prove")
    assert (done.returncode, message in done.stderr) == (code, True), done.stderr


def test_a_pipeline_is_proved_pass_by_pass():
    done = command(
        "pyopt", ROOT / "examples" / "dense_layer.mlir", "--tensors-to-loops", "--check-semantics", "--prove"
    )
    assert done.returncode == 0, done.stderr
    assert ": 18 proved" in done.stderr
    assert pyopt.parse(done.stdout)
