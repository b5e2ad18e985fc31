"""A module's names meet those of the C library and of other modules, and its hints reach LLVM."""

import ctypes
import math
import re
import subprocess

import numpy as np
import pytest

import pyopt
from pyopt.dialects.llvm.export import header_text, module_text
from pyopt.execute.native.compiler import Compilation, Target
from pyopt.ir import IRError
from pyopt.pipeline.lowering import lower_for_linker

from support import llvm, module_of, needs_llvm

C_NAMES = """
memref.global "private" constant @free : memref<f64> = dense<10.0>
func.func private @abort(%x: f64) -> f64 {
  %is_number = arith.cmpf ord, %x, %x : f64
  cf.assert %is_number, "NaN"
  %global = memref.get_global @free : memref<f64>
  %ten = memref.load %global[] : memref<f64>
  %sum = arith.addf %x, %ten : f64
  return %sum : f64
}
func.func @malloc(%n: index) -> memref<?xi8> {
  %new = memref.alloc(%n) : memref<?xi8>
  return %new : memref<?xi8>
}
func.func @erf(%x: f64) -> f64 {
  %0 = math.erf %x : f64
  return %0 : f64
}
func.func @exp(%x: f64) -> f64 {
  %0 = math.exp %x : f64
  %1 = call @abort(%0) : (f64) -> f64
  return %1 : f64
}"""


def library_of(module, folder, target=Target()):
    (folder / "k.o").write_bytes(Compilation(module, target).object_file())
    subprocess.run("cc -shared k.o -lm -Wl,--no-undefined -o k.so", shell=True, cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "k.so"))


def test_functions_with_the_names_of_cs(tmp_path):
    module = module_of(C_NAMES)
    program = pyopt.compile(module)
    assert (program.exp(0.0), program.erf(1.0), program.malloc(3).shape) == (11, math.erf(1), (3,))
    header = header_text(module, lower_for_linker(module, with_wrappers=True))
    assert re.findall(r"(\w+)\(.*\);", header) == [f"_mlir_ciface_{name}" for name in ("malloc", "erf", "exp")]
    assert "pyopt_memref_1d_i8 *result" in header
    function = library_of(module, tmp_path)._mlir_ciface_exp
    function.restype = ctypes.c_double
    assert function(ctypes.c_double(0)) == 11


def inner(name, number):
    return f"""module {{
      func.func private @getpid() -> i32
      func.func private @own() -> vector<2x2xi32> {{
        %0 = arith.constant dense<{number}> : vector<2x2xi32>
        return %0 : vector<2x2xi32>
      }}
      func.func @{name}() -> i32 {{
        %zero = arith.constant 0 : i32
        %unused = call @getpid() : () -> i32
        %0 = call @own() : () -> vector<2x2xi32>
        %1 = vector.multi_reduction <add>, %0, %zero [0, 1] : vector<2x2xi32> to i32
        return %1 : i32
      }} }}"""


@pytest.mark.parametrize("pipeline", ["", "llvm-request-c-wrappers,lower-to-llvm"])
def test_nested_modules_become_one(pipeline, tmp_path):
    module = module_of(f"module {{ {inner('f', 1)} module {{ {inner('g', 2)} }} {inner('h', 3)} }}", pipeline)
    lower_for_linker(module, with_wrappers=True)
    library = library_of(module, tmp_path)
    assert [library[name]() for name in "fgh"] == [4, 8, 12]


def test_one_public_name_in_two_modules_is_refused():
    with pytest.raises(IRError, match="@f is in two modules"):
        lower_for_linker(module_of(inner("f", 1) + inner("f", 2)), with_wrappers=False)


@pytest.mark.parametrize("cpu", ["x86-64", "x86-64-v3"])
def test_half_floats_need_no_other_library(cpu, tmp_path):
    pairs = [(wide, half) for wide in ("f32", "f64") for half in ("f16", "bf16")]
    module = module_of(
        "".join(
            f"""func.func @{wide}_{half}(%x: {wide}) -> {wide} {{
              %0 = arith.truncf %x : {wide} to {half}
              %1 = arith.mulf %0, %0 : {half}
              %2 = arith.extf %1 : {half} to {wide}
              return %2 : {wide} }}"""
            for wide, half in pairs
        ),
        "lower-to-llvm",
    )
    library = library_of(module, tmp_path, Target(cpu=cpu))
    for wide, half in pairs:
        function = library[f"{wide}_{half}"]
        function.restype = ctypes.c_float if wide == "f32" else ctypes.c_double
        assert function(function.restype(1.5001)) == 2.25


def test_verifying_and_shapes(capfd):
    program = pyopt.compile(
        module_of("""
        func.func private @verifyMemRefF32(memref<*xf32>, memref<*xf32>) -> i64
        func.func private @verifyMemRefC32(memref<*xcomplex<f32>>, memref<*xcomplex<f32>>) -> i64
        func.func private @verifyMemRefI8(tensor<*xi8>, tensor<*xi8>) -> i64 attributes {llvm.emit_c_interface}
        func.func private @printMemrefShapeF32(memref<*xf32>) attributes {llvm.emit_c_interface}
        func.func @floats(%x: memref<*xf32>, %y: memref<*xf32>) -> i64 {
          call @printMemrefShapeF32(%x) : (memref<*xf32>) -> ()
          %0 = call @verifyMemRefF32(%x, %y) : (memref<*xf32>, memref<*xf32>) -> i64
          return %0 : i64
        }
        func.func @pairs(%x: memref<*xcomplex<f32>>, %y: memref<*xcomplex<f32>>) -> i64 {
          %0 = call @verifyMemRefC32(%x, %y) : (memref<*xcomplex<f32>>, memref<*xcomplex<f32>>) -> i64
          return %0 : i64
        }
        func.func @bytes(%x: tensor<*xi8>, %y: tensor<*xi8>) -> i64 {
          %0 = call @verifyMemRefI8(%x, %y) : (tensor<*xi8>, tensor<*xi8>) -> i64
          return %0 : i64
        }""")
    )
    found = np.float32([[1, 2.000001, 3.0001], [np.nan, np.inf, 1]])
    assert program.floats(found, np.float32([[1, 2, 3], [np.nan, np.inf, np.inf]])) == 4
    assert capfd.readouterr().out == "Unranked Memref base@ = 0x0 rank = 2 offset = 0 sizes = [2, 3] strides = [3, 1]\n"
    assert program.pairs(np.complex64([1j, 2j]), np.complex64([1j, 3j])) == 1
    others = [[1, 2], [1, 3], [1, 2, 3], [[1, 2]]]
    assert [program.bytes(np.int8([1, 2]), np.int8(each)) for each in others] == [0, 1, -1, -1]


HINTED = """
#group = #llvm.access_group<id = distinct[0]<>>
#domain = #llvm.alias_scope_domain<id = distinct[1]<>>
#first = #llvm.alias_scope<id = distinct[2]<>, domain = #domain>
#second = #llvm.alias_scope<id = "second", domain = #domain>
#int = #llvm.tbaa_type_desc<id = "int", members = {<#llvm.tbaa_root<id = "root">, 0>}>
#tag = #llvm.tbaa_tag<base_type = #int, access_type = #int, offset = 0>
#after = #llvm.loop_annotation<disableNonforced = true>
#loop = #llvm.loop_annotation<
  vectorize = <disable = false, predicateEnable = false, scalableEnable = true, width = 8 : i32, followupAll = #after>,
  interleave = <count = 2 : i32>, unroll = <disable = true, count = 3 : i32, full = false>,
  unrollAndJam = <disable = false, count = 4 : i32, followupRemainderOuter = #after>,
  licm = <disable = true, versioningDisable = true>, distribute = <disable = true>,
  pipeline = <disable = true, initiationinterval = 5 : i32>, peeled = <count = 6 : i32>,
  unswitch = <partialDisable = true>, mustProgress = true, isVectorized = true, parallelAccesses = #group>
llvm.func @f(%p: !llvm.ptr, %c: i1) {
  llvm.br ^loop
^loop:
  %0 = llvm.load %p {access_groups = [#group], alias_scopes = [#first], noalias_scopes = [#second], tbaa = [#tag]}
    : !llvm.ptr -> i32
  llvm.cond_br %c weights([7, 1]), ^loop, ^end {loop_annotation = #loop}
^end:
  llvm.return
}"""


@needs_llvm
def test_hints_are_those_that_mlir_translate_writes():
    def imported(text):
        found = llvm("mlir-translate", "--import-llvm", "--mlir-print-local-scope", stdin=text)
        return re.sub(r"distinct\[\d+\]", "", found[found.index("llvm.func") :])

    theirs = imported(llvm("mlir-translate", "--mlir-to-llvmir", stdin=HINTED))
    assert "followupRemainderOuter" in theirs and "tbaa_root" in theirs
    assert imported(module_text(module_of(HINTED))) == theirs
