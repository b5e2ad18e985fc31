"""The vector ops' evaluation against mlir-runner, their canonicalization against their evaluation, and their faults."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyopt.execute import CannotRun, UndefinedBehaviour

from support import llvm, needs_llvm, seeded
from support.native import run_with_mlir_runner
from support.running import outcome, run
from support.vector_programs import Program

SEEDS = st.integers(0, 1 << 32)
ELEMENTS = ["i8", "i32", "i64", "f32"]


def printed(text, **options):
    pieces = []
    outcome(text, entry="main", write=pieces.append, **options)
    return "".join(pieces)


def printed_natively(text):
    return run_with_mlir_runner(llvm("mlir-opt", "--lower-vector-multi-reduction", "--lower-vector-mask", stdin=text))


@needs_llvm
@seeded(5)
@given(SEEDS)
def test_random_programs_print_what_mlir_runner_prints(seed):
    source = random.Random(seed)
    functions = [Program(source, 12, each, only_lowerable=True).text(f"on_{each}") for each in ELEMENTS]
    calls = "".join(f"call @on_{each}() : () -> ()\n" for each in ELEMENTS)
    text = f"{''.join(functions)}func.func @main() {{\n{calls}return\n}}"
    assert printed(text) == printed_natively(text)


@seeded(100)
@given(SEEDS, st.sampled_from(ELEMENTS))
def test_canonicalize_keeps_what_random_programs_print(seed, element):
    text = Program(random.Random(seed), 15, element).text("main")
    assert printed(text, pipeline="cse,canonicalize{test-convergence}") == printed(text)


def program(body):
    return f"""
      func.func @main() -> vector<4xi32> {{
        %c0 = arith.constant 0 : index
        %c3 = arith.constant 3 : index
        %c9 = arith.constant 9 : index
        %x = arith.constant 7 : i32
        %v = arith.constant dense<[0, 1, 2, 9]> : vector<4xi32>
        %all = vector.constant_mask [4] : vector<4xi1>
        %three = vector.constant_mask [3] : vector<4xi1>
        %m = memref.alloc() : memref<6xi32>
        vector.store %v, %m[%c0] : memref<6xi32>, vector<4xi32>
        {body}
        return %r : vector<4xi32>
      }}"""


LANES = "memref<6xi32>, vector<4xi1>, vector<4xi32>"
SCATTERED = "memref<6xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32>"
LOAD = "%r = vector.load %m[%c0] : memref<6xi32>, vector<4xi32>"


@pytest.mark.parametrize(
    "body",
    [
        "%r = vector.load %m[%c3] : memref<6xi32>, vector<4xi32>",
        f"vector.store %v, %m[%c3] : memref<6xi32>, vector<4xi32> {LOAD}",
        f"%r = vector.maskedload %m[%c3], %all, %v : {LANES} into vector<4xi32>",
        f"vector.compressstore %m[%c3], %all, %v : {LANES} {LOAD}",
        f"%r = vector.gather %m[%c0][%v], %all, %v : {SCATTERED} into vector<4xi32>",
        f"vector.scatter %m[%c0][%v], %all, %v : {SCATTERED} {LOAD}",
        "%r = vector.transfer_read %m[%c3], %x {in_bounds = [true]} : memref<6xi32>, vector<4xi32>",
        f"vector.transfer_write %v, %m[%c9] {{in_bounds = [true]}} : vector<4xi32>, memref<6xi32> {LOAD}",
    ],
)
def test_a_lane_out_of_bounds_is_undefined(body):
    with pytest.raises(
        UndefinedBehaviour, match=r"'vector\.\w+' op is out of bounds: index \[\d+\] in the shape \[6\]"
    ):
        run(program(body))


def test_a_lane_that_is_off_may_be_out_of_bounds():
    gather = f"%r = vector.gather %m[%c0][%v], %three, %v : {SCATTERED} into vector<4xi32>"
    assert run(program(gather)) == [[0, 1, 2, 9]]
    assert run(program("%r = vector.transfer_read %m[%c9], %x : memref<6xi32>, vector<4xi32>")) == [[7] * 4]


@pytest.mark.parametrize("access", [LOAD, f"vector.store %v, %m[%c0] : memref<6xi32>, vector<4xi32> {LOAD}"])
def test_an_access_after_free_is_undefined(access):
    with pytest.raises(UndefinedBehaviour, match="use after free"):
        run(program(f"memref.dealloc %m : memref<6xi32> {access}"))


@pytest.mark.parametrize(
    "body",
    [
        f"%r = vector.maskedload %m[%c3], %three, %v : {LANES} into vector<4xi32>",
        "%r = vector.shuffle %v, %v [0, -1, 2, 3] : vector<4xi32>, vector<4xi32>",
        "%r = vector.insert %x, %v[%c9] : i32 into vector<4xi32>",
        "%e = vector.extract %v[%c9] : i32 from vector<4xi32> %r = vector.broadcast %e : i32 to vector<4xi32>",
        "%p = vector.shuffle %v, %v [0, -1] : vector<4xi32>, vector<4xi32>"
        "%w = vector.bitcast %p : vector<2xi32> to vector<1xi64>"
        "%n = arith.trunci %w : vector<1xi64> to vector<1xi32>"
        "%r = vector.broadcast %n : vector<1xi32> to vector<4xi32>",
    ],
)
def test_a_result_with_a_poison_lane_is_undefined(body):
    with pytest.raises(UndefinedBehaviour, match="uninitialised memory or poison"):
        run(program(body))


def test_a_poison_lane_that_is_dropped_does_no_harm():
    body = """%p = vector.shuffle %v, %v [3, -1] : vector<4xi32>, vector<4xi32>
              %r = vector.shuffle %p, %v [0, 0, 3, 4] : vector<2xi32>, vector<4xi32>"""
    assert run(program(body)) == [[9, 9, 1, 2]]


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("%s = vector.vscale", "'vector.vscale' op .*scalable"),
        ("%s = vector.step : vector<[4]xindex>", "'vector.step' op .*scalable"),
        ("%b = memref.alloca() : memref<8xi25> %s = vector.load %b[%c0] : memref<8xi25>, vector<4xi25>", "packs"),
        (
            "%b = memref.alloca() : memref<8xi1> vector.transfer_write %all, %b[%c0] : vector<4xi1>, memref<8xi1>",
            "packs",
        ),
        ("%s = vector.type_cast %m : memref<6xi32> to memref<vector<6xi32>>", "pads"),
    ],
)
def test_what_depends_on_the_machine_is_refused(body, why):
    with pytest.raises(CannotRun, match=why):
        run(program(f"{body} {LOAD}"))


def test_a_buffer_of_wide_integers_holds_vectors():
    body = """%b = memref.alloca() : memref<7xi128>
              %wide = arith.extsi %v : vector<4xi32> to vector<4xi128>
              vector.store %wide, %b[%c3] : memref<7xi128>, vector<4xi128>
              %back = vector.load %b[%c3] : memref<7xi128>, vector<4xi128>
              %r = arith.trunci %back : vector<4xi128> to vector<4xi32>"""
    assert run(program(body)) == [[0, 1, 2, 9]]
