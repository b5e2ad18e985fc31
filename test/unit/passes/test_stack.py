"""No pass makes stack use grow with a trip count. Each program makes 2,000 trips, each with a buffer of 64 KiB."""

import pytest

import pyopt
from pyopt.dialects import func, memref, scf
from pyopt.ir import Loop

from support import module_of, needs_llvm
from support.native import run_with_mlir_runner
from support.running import outcome

CONSTANTS = """
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%n = arith.constant 2000 : index
"""
# Adds 1 to the total, through `%scratch`.
USE = """
%any = memref.cast %scratch : memref<8192xi64> to memref<?xi64>
func.call @count(%any, %total, %i) : (memref<?xi64>, memref<i64>, index) -> ()
"""
FIXED = "%scratch = memref.alloca() : memref<8192xi64>" + USE
SIZED = """
%least = arith.constant 8192 : index
%size = arith.addi %i, %least : index
%any = memref.alloca(%size) : memref<?xi64>
func.call @count(%any, %total, %i) : (memref<?xi64>, memref<i64>, index) -> ()
"""
UNRANKED = "%u = memref.cast %total : memref<i64> to memref<*xi64>\nfunc.call @out(%u) : (memref<*xi64>) -> ()"
CALL = "func.call @work(%total, %i) : (memref<i64>, index) -> ()"
IS_VALID = "%valid = arith.cmpi sge, %i, %c0 : index\n"

LOOPS = {
    "scf.for": "scf.for %i = %c0 to %n step %c1 { BODY }",
    "affine.for": "affine.for %i = 0 to 2000 { BODY }",
    "scf.if in scf.for": "scf.for %i = %c0 to %n step %c1 {" + IS_VALID + "scf.if %valid { BODY } }",
    "scf.while": """
        scf.while (%i = %c0) : (index) -> index {
          BODY
          %next = arith.addi %i, %c1 : index
          %more = arith.cmpi slt, %next, %n : index
          scf.condition(%more) %next : index
        } do {
        ^bb0(%j: index):
          scf.yield %j : index
        }""",
    "cf": """
          cf.br ^trip(%c0 : index)
        ^trip(%i: index):
          BODY
          %next = arith.addi %i, %c1 : index
          %more = arith.cmpi slt, %next, %n : index
          cf.cond_br %more, ^trip(%next : index), ^done
        ^done:""",
    "scf.parallel": "scf.parallel (%i) = (%c0) to (%n) step (%c1) { BODY }",
    "scf.forall": "scf.forall (%i) in (2000) { BODY }",
}
CALLEES = {
    "fixed": FIXED,
    "sized": SIZED,
    "with a loop": "%scratch = memref.alloca() : memref<8192xi64>\n"
    "scf.for %j = %c0 to %c2 step %c1 { %z = arith.constant 0 : i64\nmemref.store %z, %scratch[%j] : memref<8192xi64> }"
    + USE,
    "conditional": IS_VALID + "scf.if %valid {" + FIXED + "}",
    "several blocks": IS_VALID + "cf.cond_br %valid, ^a, ^b\n^a:\n" + FIXED + "cf.br ^b\n^b:",
    "through another": "func.call @inner(%total, %i) : (memref<i64>, index) -> ()",
    "scope at the end": "memref.alloca_scope {" + SIZED + "}",
}


def program(loop, callee=""):
    return f"""
    func.func @count(%m: memref<?xi64>, %total: memref<i64>, %i: index) attributes {{no_inline}} {{
      %one = arith.constant 1 : i64
      memref.store %one, %m[%i] : memref<?xi64>
      %x = memref.load %m[%i] : memref<?xi64>
      %old = memref.atomic_rmw addi %x, %total[] : (i64, memref<i64>) -> i64
      return
    }}
    func.func private @inner(%total: memref<i64>, %i: index) {{ {FIXED} return }}
    func.func private @work(%total: memref<i64>, %i: index) {{ {CONSTANTS} {callee} \n return }}
    func.func @main() {{
      {CONSTANTS}
      %total = memref.alloc() : memref<i64>
      %zero = arith.constant 0 : i64
      memref.store %zero, %total[] : memref<i64>
      {loop}
      %sum = memref.load %total[] : memref<i64>
      vector.print %sum : i64
      memref.dealloc %total : memref<i64>
      return
    }}"""


def assert_runs_natively(text, pipeline):
    assert run_with_mlir_runner(pyopt.to_text(module_of(text, pipeline))) == "2000\n"


def main_of(text, pipeline):
    return next(each for each in module_of(text, pipeline).find(func.Func) if each.sym_name == "main")


@needs_llvm
@pytest.mark.parametrize(
    ("loop", "callee"),
    [
        *((loop, "fixed") for loop in LOOPS),
        *((loop, callee) for loop in ("scf.for", "cf") for callee in [*CALLEES][1:]),
    ],
)
def test_inlining_into_a_loop(loop, callee):
    assert_runs_natively(program(LOOPS[loop].replace("BODY", CALL), CALLEES[callee]), "inline")


@pytest.mark.parametrize("callee", ["fixed", "with a loop", "conditional", "through another"])
def test_a_fixed_buffer_is_made_before_the_loop(callee):
    text = program(LOOPS["scf.for"].replace("BODY", CALL), CALLEES[callee]).replace("2000", "3")
    main, printed = main_of(text, "inline"), []
    assert [call.callee for call in main.find(func.Call)] == ["count"]
    assert [each.parent_op for each in main.find(memref.Alloca)] == [main]
    outcome(main.parent_op, entry="main", write=printed.append)
    assert "".join(printed) == "3\n"


@pytest.mark.parametrize(
    ("loop", "callee"),
    [
        (LOOPS["scf.parallel"], FIXED),
        (LOOPS["scf.for"], UNRANKED),
        ("%i = arith.constant 0 : index\nBODY\nfunc.call @main() : () -> ()", FIXED),
    ],
    ids=["threads would share it", "an unranked buffer", "a recursive caller"],
)
def test_calls_that_stay(loop, callee):
    text = program(loop.replace("BODY", CALL), callee) + "func.func private @out(memref<*xi64>)"
    assert "work" in [call.callee for call in main_of(text, "inline").find(func.Call)]


@needs_llvm
def test_a_loop_is_not_inlined_into_a_scope():
    scope = "memref.alloca_scope {" + CALL + "}"
    assert_runs_natively(program(LOOPS["scf.for"].replace("BODY", scope), CALLEES["with a loop"]), "inline")


@needs_llvm
@pytest.mark.parametrize("loop", ["scf.for", "scf.if in scf.for", "scf.parallel"])
@pytest.mark.parametrize("body", [FIXED, SIZED], ids=["fixed", "sized"])
def test_a_scope_in_a_loop_keeps_its_work(loop, body):
    assert_runs_natively(program(LOOPS[loop].replace("BODY", "memref.alloca_scope {" + body + "}")), "canonicalize")


def test_a_scope_around_a_loop_stays():
    scope = "memref.alloca_scope { scf.for %j = %c0 to %c2 step %c1 {" + FIXED + "} }"
    assert main_of(program(LOOPS["scf.while"].replace("BODY", scope)), "canonicalize").find(memref.AllocaScope)


@needs_llvm
@pytest.mark.parametrize(
    "loop",
    [
        LOOPS["scf.parallel"],
        LOOPS["scf.forall"],
        "scf.forall (%j) in (1000) { scf.for %i = %c0 to %c2 step %c1 { BODY } }",
        "scf.for %j = %c0 to %c2 step %c1 { affine.parallel (%i) = (0) to (1000) { BODY } }",
    ],
)
def test_a_parallel_loop_that_becomes_branches(loop):
    assert_runs_natively(program(loop.replace("BODY", FIXED)), "lower-affine,convert-scf-to-cf")


@needs_llvm
@pytest.mark.parametrize("loop", [LOOPS["scf.forall"], "scf.forall (%j) in (1) {" + LOOPS["scf.parallel"] + "}"])
def test_a_parallel_loop_with_a_sized_buffer_gets_a_scope(loop):
    assert_runs_natively(program(loop.replace("BODY", SIZED)), "convert-scf-to-cf")


def test_a_parallel_loop_whose_stack_must_grow_is_reported():
    warnings = []
    with pyopt.handling_diagnostics(warnings.append):
        body = SIZED + "scf.for %j = %c0 to %n step %c1 {}"
        module_of(program(LOOPS["scf.forall"].replace("BODY", body)), "convert-scf-to-cf")
    assert ["will take more stack" in str(each) for each in warnings] == [True]


@pytest.mark.parametrize(
    ("once", "pipeline"),
    [("scf.forall (%j) in (1) { BODY }", "canonicalize"), ("affine.parallel () = () to () { BODY }", "lower-affine")],
)
def test_a_parallel_body_with_one_trip_stays_in_a_loop(once, pipeline):
    main = main_of(program(LOOPS["scf.for"].replace("BODY", once.replace("BODY", FIXED))), pipeline)
    assert [isinstance(each.enclosing(Loop), scf.Forall | scf.Parallel) for each in main.find(memref.Alloca)] == [True]
