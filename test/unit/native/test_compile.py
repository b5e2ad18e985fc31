"""`pyopt.compile`: values cross into machine code and back as they do into the interpreter."""

import gc
import subprocess

import ml_dtypes
import numpy as np
import pytest

import pyopt
from pyopt.execute.native import passing

from support import ROOT


def compiled(text, **options):
    return pyopt.compile(pyopt.parse(text), **options)


VALUES = {
    "i1": True,
    "i8": -100,
    "i25": -(1 << 24),
    "index": -3,
    "i128": -(1 << 100) - 1,
    "i200": 1 << 198,
    "f16": 1.5,
    "bf16": -2.25,
    "f64": 0.1,
    "complex<f32>": 1 - 2j,
    "vector<3xf32>": [1, 2, 3],
    "vector<2x3xi5>": [[1, -2, 3], [-16, 15, 0]],
    "vector<9xi1>": [1, 0, 0, 1, 1, 0, 1, 0, 1],
    "tensor<i32>": 7,
    "tensor<2x?xi1>": [[1, 0, 1], [0, 0, 1]],
    "tensor<?xi25>": [-1, 5, -(1 << 24)],
    "tensor<2xi128>": [-5, 1 << 90],
    "tensor<0x3xf32>": np.zeros((0, 3), np.float32),
    "tensor<2xbf16>": np.array([1, 3], ml_dtypes.bfloat16),
    "tensor<2xcomplex<f64>>": [1j, 2],
    "memref<2xvector<3xi32>>": [[1, 2, 3], [4, 5, 6]],
    "memref<2x2xf32, strided<[5, 2], offset: 3>>": [[1, 2], [3, 4]],
    "memref<3xi16, strided<[-1], offset: ?>>": [1, 2, 3],
}


@pytest.mark.parametrize("are_buffers", [False, True])
def test_each_kind_of_value_comes_back_as_from_the_interpreter(are_buffers):
    values = {type: value for type, value in VALUES.items() if type.startswith("memref") == are_buffers}
    types, names = ", ".join(values), ", ".join(f"%a{at}" for at in range(len(values)))
    arguments = ", ".join(f"%a{at}: {type}" for at, type in enumerate(values))
    module = pyopt.parse(f"func.func @f({arguments}) -> ({types}) {{ return {names} : {types} }}")
    found, expected = pyopt.compile(module).f(*values.values()), pyopt.run(module, *values.values())
    for type, ours, theirs in zip(values, found, expected, strict=True):
        assert np.array_equal(ours, theirs), type
        assert theirs.dtype in (object, np.asarray(ours).dtype), type


def test_the_code_reads_odd_elements_where_they_were_put():
    program = compiled("""
    func.func @f(%v: memref<2xvector<3xi5>>, %n: memref<2xi25>, %w: memref<2xi136>, %at: index) -> (i32, i32, i136) {
      %row = memref.load %v[%at] : memref<2xvector<3xi5>>
      %small = vector.extract %row[2] : i5 from vector<3xi5>
      %odd = memref.load %n[%at] : memref<2xi25>
      %wide = memref.load %w[%at] : memref<2xi136>
      %a = arith.extsi %small : i5 to i32
      %b = arith.extui %odd : i25 to i32
      %sum = arith.addi %odd, %odd : i25
      memref.store %sum, %n[%at] : memref<2xi25>
      return %a, %b, %wide : i32, i32, i136
    }""")
    odd = np.array([0, -1], np.int32)
    assert program.f([[0, 0, 0], [1, 2, -3]], odd, [1, -(1 << 130)], 1) == (-3, (1 << 25) - 1, -(1 << 130))
    assert odd.tolist() == [0, -2]


@pytest.fixture(scope="module")
def program():
    return compiled("""
    memref.global "private" constant @table : memref<2xi32> = dense<[4, 5]>
    func.func @set(%t: tensor<?x2xf32>, %x: f32) -> tensor<?x2xf32> {
      %c0 = arith.constant 0 : index
      %new = tensor.insert %x into %t[%c0, %c0] : tensor<?x2xf32>
      return %new : tensor<?x2xf32>
    }
    func.func @fill(%m: memref<?xf32>, %x: f32) {
      linalg.fill ins(%x : f32) outs(%m : memref<?xf32>)
      return
    }
    func.func @fill_strided(%m: memref<?xf32, strided<[?], offset: ?>>, %x: f32) {
      linalg.fill ins(%x : f32) outs(%m : memref<?xf32, strided<[?], offset: ?>>)
      return
    }
    func.func @address(%m: memref<?xf32>) -> index {
      %address = memref.extract_aligned_pointer_as_index %m : memref<?xf32> -> index
      return %address : index
    }
    func.func @global() -> memref<2xi32> {
      %table = memref.get_global @table : memref<2xi32>
      return %table : memref<2xi32>
    }
    func.func @unranked(%any: memref<*xf32>) -> memref<*xf32> {
      %matrix = memref.cast %any : memref<*xf32> to memref<1x2xf32>
      %copy = memref.alloc() : memref<1x2xf32>
      memref.copy %matrix, %copy : memref<1x2xf32> to memref<1x2xf32>
      %result = memref.cast %copy : memref<1x2xf32> to memref<*xf32>
      return %result : memref<*xf32>
    }
    func.func @floor(%x: f64) -> f64 {
      %sine = math.sin %x : f64
      return %sine : f64
    }
    func.func @sin(%x: f64) -> f64 { return %x : f64 }
    func.func @quotient(%x: i128, %y: i128) -> i128 {
      %q = arith.divsi %x, %y : i128
      return %q : i128
    }
    func.func @narrow(%x: f64) -> (bf16, bf16) {
      %single = arith.truncf %x : f64 to f32
      %once = arith.truncf %x : f64 to bf16
      %twice = arith.truncf %single : f32 to bf16
      return %once, %twice : bf16, bf16
    }
    func.func private @hidden() { return }""")


def test_a_tensor_is_a_value_in_any_layout(program):
    given = np.arange(6, dtype=np.float32).reshape(2, 3).T
    for each in (given, given.copy()):
        assert program.set(each, 9).tolist() == [[9, 3], [1, 4], [2, 5]]
        assert each[0, 0] == 0


def test_a_buffer_is_used_where_it_lies(program):
    data = np.zeros(5, np.float32)
    assert program.address(data) == data.ctypes.data
    assert program.fill(data[:2], 1) is None
    program["fill_strided"](data[:1:-2], 2)
    assert data.tolist() == [1, 1, 2, 0, 2]


@pytest.mark.parametrize(
    ("name", "inputs", "message"),
    [
        ("set", [np.zeros((1, 2)), 1], "input 0 is wrong: it has the dtype float64, where 'f32' needs float32"),
        ("set", [np.zeros((2, 3), np.float32), 1], r"the shape \[2, 3\] does not fit"),
        ("set", [np.zeros((2, 2), np.float32)], "expected 2 inputs, but got 1"),
        ("fill", [np.zeros(4, np.float32)[::2], 1], r"it has the strides \[2\], unlike 'memref<\?xf32>'"),
        ("fill", [np.frombuffer(bytes(8), np.float32), 1], "input 0 is read-only, but the function writes to it"),
    ],
)
def test_a_wrong_input_is_refused(program, name, inputs, message):
    with pytest.raises(pyopt.IRError, match=message):
        program[name](*inputs)


def test_unranked_buffers_cross_both_ways(program):
    assert program.unranked([[1, 2]]).tolist() == [[1, 2]]


def test_only_public_functions_are_there(program):
    assert "fill" in program and "hidden" not in program
    with pytest.raises(AttributeError, match="no public function @fil; did you mean 'fill'"):
        program.fil()


def test_a_result_is_freed_with_its_last_view_and_a_global_never(program, monkeypatch):
    freed, free = [], passing.C_LIBRARY.free
    monkeypatch.setattr(passing.C_LIBRARY, "free", lambda address: (freed.append(address), free(address)))
    view = program.set(np.ones((3, 2), np.float32), 2)[0]
    assert (freed, view.tolist()) == ([], [2, 1])
    del view
    assert len(freed) == 1
    program["global"]()[0] = 0
    assert program["global"]().tolist() == [4, 5]


def test_functions_may_have_the_names_of_the_c_library(program):
    assert (program.floor(0.5), program.sin(0.5)) == (pytest.approx(np.sin(0.5)), 0.5)


def test_what_the_instruction_selector_calls_is_there(program):
    assert program.quotient(-(1 << 120), 3) == -((1 << 120) // 3)
    assert program.narrow(1 + 2**-8 + 2**-40) == (1 + 2**-7, 1)
    assert np.isnan(program.narrow(np.nan)[0])


def test_a_function_outlives_its_program_and_the_module_is_unchanged():
    module = pyopt.parse_file(ROOT / "examples/dense_layer.mlir")
    text, function = str(module), pyopt.compile(module).dense_layer
    gc.collect()
    inputs = [np.ones(shape, np.float32) for shape in ((2, 3), (3, 2), (2, 2))]
    assert (function(*inputs).tolist(), str(module)) == ([[4, 4], [4, 4]], text)


def test_polynomials_cross_as_their_coefficients():
    module = pyopt.parse("""
    !p = !polynomial.polynomial<ring = <coefficientType = !mod_arith.int<17 : i32>, polynomialModulus = <1 + x**4>>>
    func.func @f(%a: !p, %b: !p) -> !p {
      %product = polynomial.mul %a, %b : !p
      return %product : !p
    }""")
    inputs = np.array([[1, 2, 3, 16], [5, 0, 7, 1]], np.int32)
    assert pyopt.compile(module).f(*inputs).tolist() == pyopt.run(module, *inputs)[0].tolist()
    assert inputs.tolist() == [[1, 2, 3, 16], [5, 0, 7, 1]]


@pytest.mark.parametrize("dtype", [np.int32, np.int64, object])
def test_each_limb_of_an_input_is_checked_against_its_own_modulus(dtype):
    program = compiled("""
    !limbs = !rns.rns<!mod_arith.int<17 : i32>, !mod_arith.int<41 : i32>>
    !p = !polynomial.polynomial<ring = <coefficientType = !limbs, polynomialModulus = <1 + x**2>>>
    func.func @f(%a: !p) -> !p {
      %twice = polynomial.add %a, %a : !p
      return %twice : !p
    }""")
    assert program.f(np.array([[16, 40], [0, 17]], dtype)).tolist() == [[15, 39], [0, 34]]
    for wrong in ([[17, 0], [0, 0]], [[0, 0], [0, 41]], [[0, -1], [0, 0]]):
        with pytest.raises(pyopt.IRError, match="is not in"):
            program.f(np.array(wrong, dtype))


PRINTING = """
func.func private @printMemrefF32(memref<*xf32>)
func.func private @printMemrefI16(memref<*xi16>) attributes {llvm.emit_c_interface}
func.func private @printMemref1dF64(memref<?xf64>) attributes {llvm.emit_c_interface}
func.func private @printMemrefI32(tensor<*xi32>)
func.func private @printMemref3dF32(memref<2x3x4xf32>) attributes {llvm.emit_c_interface}
func.func private @printMemrefC32(memref<*xcomplex<f32>>)
func.func private @printMemrefShapeF32(memref<*xf32>)
func.func private @verifyMemRefF32(memref<*xf32>, memref<*xf32>) -> i64 attributes {llvm.emit_c_interface}
func.func private @verifyMemRefC32(memref<*xcomplex<f32>>, memref<*xcomplex<f32>>) -> i64
func.func private @nanoTime() -> i64 attributes {llvm.emit_c_interface}
func.func private @rtclock() -> f64
memref.global constant @pairs : memref<2xcomplex<f32>> = dense<[(1.0, 2.0), (0x7FC00000, -4.5)]>
func.func @main(%m: memref<2x3x4xf32>, %s: memref<i16>, %e: memref<?xf64>) {
  %part = memref.subview %m[0, 1, 0] [2, 2, 2] [1, 1, 3] : memref<2x3x4xf32> to memref<2x2x2xf32, strided<[12, 4, 3], offset: 4>>
  %rows = memref.subview %m[0, 0, 1] [2, 2, 2] [1, 2, 1] : memref<2x3x4xf32> to memref<2x2x2xf32, strided<[12, 8, 1], offset: 1>>
  %copy = memref.alloca() : memref<2x2x2xf32>
  %0 = memref.cast %copy : memref<2x2x2xf32> to memref<*xf32>
  memref.copy %part, %copy : memref<2x2x2xf32, strided<[12, 4, 3], offset: 4>> to memref<2x2x2xf32>
  call @printMemrefF32(%0) : (memref<*xf32>) -> ()
  memref.copy %rows, %copy : memref<2x2x2xf32, strided<[12, 8, 1], offset: 1>> to memref<2x2x2xf32>
  call @printMemrefF32(%0) : (memref<*xf32>) -> ()
  %1 = memref.cast %part : memref<2x2x2xf32, strided<[12, 4, 3], offset: 4>> to memref<*xf32>
  call @printMemrefF32(%1) : (memref<*xf32>) -> ()
  %2 = memref.cast %s : memref<i16> to memref<*xi16>
  call @printMemrefI16(%2) : (memref<*xi16>) -> ()
  call @printMemref1dF64(%e) : (memref<?xf64>) -> ()
  call @printMemref3dF32(%m) : (memref<2x3x4xf32>) -> ()
  call @printMemrefShapeF32(%1) : (memref<*xf32>) -> ()
  %differing = call @verifyMemRefF32(%0, %1) : (memref<*xf32>, memref<*xf32>) -> i64
  vector.print %differing : i64
  %pairs = memref.get_global @pairs : memref<2xcomplex<f32>>
  %z = memref.cast %pairs : memref<2xcomplex<f32>> to memref<*xcomplex<f32>>
  call @printMemrefC32(%z) : (memref<*xcomplex<f32>>) -> ()
  %unknown = call @verifyMemRefC32(%z, %z) : (memref<*xcomplex<f32>>, memref<*xcomplex<f32>>) -> i64
  vector.print %unknown : i64
  %before = call @nanoTime() : () -> i64
  %has_begun = arith.cmpi sgt, %before, %unknown : i64
  vector.print %has_begun : i1
  %constant = arith.constant dense<[1, 2]> : tensor<2xi32>
  %3 = tensor.cast %constant : tensor<2xi32> to tensor<*xi32>
  call @printMemrefI32(%3) : (tensor<*xi32>) -> ()
  %halves = arith.constant dense<[[1.5, -2.0]]> : vector<1x2xf16>
  %coarse = arith.constant 3.0e20 : bf16
  %large = arith.constant -1 : index
  vector.print %halves : vector<1x2xf16>
  vector.print %coarse : bf16
  vector.print %large : index
  vector.print str "100%d\\n"
  %start = call @rtclock() : () -> f64
  %year = arith.constant 1.5e9 : f64
  %is_late = arith.cmpf ogt, %start, %year : f64
  vector.print %is_late : i1
  return
}"""


def test_the_runners_functions_print_what_the_interpreter_prints(capfd):
    module, inputs = pyopt.parse(PRINTING), [np.arange(24, dtype=np.float32).reshape(2, 3, 4) / 3, -7, np.zeros(0)]
    pyopt.run(module, *inputs)
    expected = capfd.readouterr().out
    assert "\nMemref base@ = 0x0 rank = 3" in expected
    pyopt.compile(module).main(*inputs)
    assert capfd.readouterr().out == expected
    pyopt.run_passes(module, "lower-to-llvm", check_semantics=True)


CALLS_OUT = """func.func private @rtclock() -> f64
func.func private @twice(f64) -> f64
func.func @f() -> f64 {
  %0 = call @rtclock() : () -> f64
  %1 = call @twice(%0) : (f64) -> f64
  return %1 : f64
}"""


def test_the_users_library_comes_first(tmp_path):
    source = "double rtclock(void) { return 4; } double twice(double x) { return 2 * x; }"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "own.so"], input=source, text=True, check=True
    )
    assert compiled(CALLS_OUT, shared_libs=[tmp_path / "own.so"]).f() == 8
    with pytest.raises(pyopt.IRError, match="<string>:2:1: error: @twice has no definition"):
        compiled(CALLS_OUT)
    with pytest.raises(pyopt.IRError, match="cannot load the library"):
        compiled(CALLS_OUT, shared_libs=[tmp_path / "absent.so"])


def test_a_provided_function_must_be_declared_as_it_is():
    with pytest.raises(pyopt.IRError, match=r"@rtclock is declared as 'float \(\)'.* provides 'double \(\)'"):
        compiled(CALLS_OUT.replace("f64", "f32"))


def test_a_network_gives_pytorchs_results():
    stem = ROOT / "test/Inputs/models/resnet"
    found = pyopt.compile(pyopt.parse_file(f"{stem}.mlir")).forward(np.load(f"{stem}.input.npy"))
    np.testing.assert_allclose(found, np.load(f"{stem}.expected.npy"), rtol=1e-4, atol=1e-5)


def test_a_reshape_to_any_rank_reads_a_strided_shape():
    program = compiled("""
    !sizes = memref<?xindex, strided<[2], offset: 1>>
    func.func @f(%buffer: memref<6xf32>, %all: memref<4xindex>, %rank: index) -> memref<*xf32> {
      %sizes = memref.subview %all[1] [%rank] [2] : memref<4xindex> to !sizes
      %reshaped = memref.reshape %buffer(%sizes) : (memref<6xf32>, !sizes) -> memref<*xf32>
      return %reshaped : memref<*xf32>
    }""")
    assert program.f(np.arange(6, dtype=np.float32), np.array([1, 2, 6, 3]), 2).tolist() == [[0, 1, 2], [3, 4, 5]]
