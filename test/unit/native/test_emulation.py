"""What LLVM has no instruction for gives the interpreter's results all the same."""

from itertools import product

import numpy as np
import pytest

import pyopt
from pyopt.ir import FloatType

from support import module_of

NARROW = [
    "f8E5M2",
    "f8E4M3",
    "f8E4M3FN",
    "f8E5M2FNUZ",
    "f8E4M3FNUZ",
    "f8E4M3B11FNUZ",
    "f8E3M4",
    "f8E8M0FNU",
    "f6E2M3FN",
    "f6E3M2FN",
    "f4E2M1FN",
]
MODES = ["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"]


def assert_same(bodies, source, *inputs):
    """Each body makes `%r`, an f64, from `%x` and `%y`."""
    given, made = f"memref<?x{source}>", "memref<?x?xf64>"
    steps = "".join(
        f"scf.execute_region {{ %row = arith.constant {row} : index\n{body}\n"
        f"memref.store %r, %out[%row, %i] : {made}\nscf.yield }}\n"
        for row, body in enumerate(bodies)
    )
    module = module_of(f"""func.func @f(%xs: {given}, %ys: {given}, %out: {made}, %n: index) {{
      affine.for %i = 0 to %n {{
        %x = memref.load %xs[%i] : {given}
        %y = memref.load %ys[%i] : {given}
        {steps} }}
      return }}""")
    expected, found = np.zeros((2, len(bodies), len(inputs[0])))
    pyopt.run(module, inputs[0], inputs[-1], expected, len(inputs[0]))
    pyopt.compile(module).f(inputs[0], inputs[-1], found, len(inputs[0]))
    for body, ours, theirs in zip(bodies, found, expected, strict=True):
        assert [*map(repr, ours.tolist())] == [*map(repr, theirs.tolist())], body


def numbers_around(type, dtype):
    """Numbers of the type, the midpoints between them, and the neighbours of both."""
    format = FloatType(type).encoding
    codes = [*range(20), *range(0, 1 << format.width, max(1 << format.width >> 5, 1) + 1)]
    pairs = np.array([[format.decode((each + step) % (1 << format.width)) for step in (0, 1)] for each in codes])
    with np.errstate(all="ignore"):
        edges = [format.largest * each for each in (1, 1.001, 1.04, 1.1, 1.5, 9)] + [np.inf, np.nan, 0, 1e-44, 1e38]
        marks = np.concatenate([pairs[:, 0], pairs.mean(axis=1), edges]).astype(dtype)
        marks = np.concatenate([marks, np.nextafter(marks, dtype(0)), np.nextafter(marks, dtype(np.inf))])
    return np.concatenate([marks, -marks])


@pytest.mark.parametrize(
    ("source", "target"), [*(("f32", each) for each in (*NARROW, "f16", "bf16")), ("f64", "f32"), ("f64", "f8E4M3FN")]
)
def test_truncation_in_each_mode(source, target):
    bodies = [
        f"%t = arith.truncf %x {mode} : {source} to {target}\n%r = arith.extf %t : {target} to f64" for mode in MODES
    ]
    assert_same(bodies, source, numbers_around(target, np.float32 if source == "f32" else np.float64))


@pytest.mark.parametrize("type", ["f8E4M3FN", "f8E5M2FNUZ", "f4E2M1FN", "f8E8M0FNU"])
def test_arithmetic(type):
    operands = f"%a = arith.bitcast %x : i{FloatType(type).width} to {type}\n"
    operands += operands.replace("%a", "%b").replace("%x", "%y")
    ops = [f"arith.{name} %a, %b :" for name in ("addf", "divf", "maximumf")]
    ops += [
        "arith.negf %a :",
        "math.exp %a :",
        "math.fma %a, %b, %a :",
        f"arith.sitofp %x : i{FloatType(type).width} to",
    ]
    bodies = [f"{operands}%t = {op} {type}\n%r = arith.extf %t : {type} to f64" for op in ops]
    bodies.append(f"{operands}%t = arith.cmpf ult, %a, %b : {type}\n%r = arith.uitofp %t : i1 to f64")
    bodies.append(f"{operands}%t = math.isnormal %a : {type}\n%r = arith.uitofp %t : i1 to f64")
    half = 1 << FloatType(type).width - 1
    codes = np.resize(np.arange(-half, half, dtype=np.int8), 256)
    assert_same(bodies, f"i{FloatType(type).width}", codes, np.random.default_rng(0).permutation(codes))


def test_an_atomic_update_with_branches_and_a_cast_in_a_long_loop():
    text = """
    func.func private @rank(%m: memref<*xf32>) -> index attributes {no_inline} {
      %0 = memref.rank %m : memref<*xf32>
      return %0 : index
    }
    func.func @f(%m: memref<f32>, %n: index) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %one = arith.constant 1.0 : f32
      %most = arith.constant 50000.0 : f32
      scf.for %i = %c0 to %n step %c1 {
        %any = memref.cast %m : memref<f32> to memref<*xf32>
        %rank = func.call @rank(%any) : (memref<*xf32>) -> index
      }
      scf.parallel (%i) = (%c0) to (%n) step (%c1) {
        memref.generic_atomic_rmw %m[] : memref<f32> {
        ^bb0(%old: f32):
          %is_full = arith.cmpf oge, %old, %most : f32
          %new = scf.if %is_full -> f32 { scf.yield %one : f32 } else {
            %more = arith.addf %old, %one : f32
            scf.yield %more : f32
          }
          memref.atomic_yield %new : f32
        }
      }
      return
    }"""
    lowered, total = module_of(text, "lower-to-llvm"), np.zeros((), np.float32)
    assert [op.block.is_entry for op in lowered.walk() if op.name == "llvm.alloca"] == [True]
    pyopt.compile(module_of(text, "convert-scf-to-openmp{num-threads=2}")).f(total, 170_000)
    assert total == 20_000


@pytest.mark.parametrize(
    ("type", "numbers"), [("i1", [1, 0, 1, 1, 0, 1]), ("i4", [1, 2, 3, 4, -5, 6]), ("i24", [1, 2, 3, 4, -5, 6])]
)
def test_accesses_to_elements_that_llvm_packs_in_a_vector(type, numbers):
    buffer, row = f"memref<6x{type}>", f"vector<4x{type}>"
    text = f"""func.func @f(%from: {buffer}, %to: {buffer}, %packed: {buffer}) -> {row} {{
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %on = arith.constant dense<[true, false, true, true]> : vector<4xi1>
      %row = vector.load %from[%c1] : {buffer}, {row}
      vector.store %row, %to[%c2] : {buffer}, {row}
      vector.compressstore %packed[%c1], %on, %row : {buffer}, vector<4xi1>, {row}
      %some = vector.maskedload %from[%c2], %on, %row : {buffer}, vector<4xi1>, {row} into {row}
      return %some : {row} }}"""
    dtype = {"i1": bool, "i4": np.int8, "i24": np.int32}[type]
    (_, a, b, c, d, e), (stored, packed) = numbers, np.zeros((2, 6), dtype)
    assert pyopt.compile(module_of(text)).f(numbers, stored, packed).tolist() == [b, b, d, e]
    assert (stored.tolist(), packed.tolist()) == ([0, 0, a, b, c, d], [0, a, c, d, 0, 0])


def test_integer_powers_of_a_float_are_as_close_as_pow():
    power = pyopt.compile(
        module_of("func.func @f(%x: f32, %n: i32) -> f32 { %r = math.fpowi %x, %n : f32, i32\n return %r : f32 }")
    ).f
    assert (power(2.0, -130), power(-2.0, 3)) == (2.0**-130, -8)
    assert power(1 + 2**-23, 10**8) == np.float32((1 + 2**-23) ** 10**8)


@pytest.mark.parametrize("width", [32, 64, 200])
def test_an_integer_is_rounded_to_a_float_once(width):
    bodies = [
        f"%t = arith.{sign}itofp %x : i{width} to {type}\n%r = arith.extf %t : {type} to f64"
        for sign, type in product("su", ("bf16", "f16", "f32", "f8E8M0FNU"))
    ]
    ties = [(1 << top) + (1 << top - below) for top in (30, width - 4, width - 2) for below in (1, 8, 24)]
    numbers = [side * each + step for each in [0, *ties] for side in (1, -1) for step in (-1, 0, 1)]
    assert_same(bodies, f"i{width}", [*numbers, -(1 << width - 1)])


@pytest.mark.parametrize("type", ["vector<2xf16>", "vector<2xbf16>"])
def test_a_fused_product_of_halves_is_not_rounded(type):
    text = f"""func.func @f(%a: {type}, %b: {type}, %c: {type}) -> {type} {{
      %r = vector.fma %a, %b, %c : {type}
      return %r : {type} }}"""
    assert pyopt.compile(module_of(text)).f([1.0625, 33], [1.0625, 65], [-1.125, -2144]).tolist() == [2**-8, 1]


def doubled_as_one_vector(shape):
    numbers, view = f"memref<{shape}xf32>", f"memref<vector<{shape}xf32>>"
    return module_of(f"""func.func @f(%numbers: {numbers}) {{
      %view = vector.type_cast %numbers : {numbers} to {view}
      %x = memref.load %view[] : {view}
      %twice = arith.addf %x, %x : vector<{shape}xf32>
      memref.store %twice, %view[] : {view}
      return }}""")


def test_numbers_seen_as_a_vector_need_not_be_aligned_as_one():
    numbers = np.arange(17, dtype=np.float32)
    pyopt.compile(doubled_as_one_vector("16")).f(numbers[1:])
    assert numbers.tolist() == [*range(0, 34, 2)]


def test_numbers_are_not_seen_as_vectors_with_padding():
    with pytest.raises(pyopt.IRError, match=r"'vector\.type_cast' op cannot be lowered"):
        pyopt.compile(doubled_as_one_vector("2x3"))
