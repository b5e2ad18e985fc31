"""`pyopt-run --native` and `pyopt-translate`, as commands."""

import ctypes
import re
import subprocess
import sys

import numpy as np
import pytest

import pyopt
from pyopt.cli import run, translate
from pyopt.cli.crash import run_command

from support import ROOT, command

PROGRAM = """func.func @main(%m: memref<2xi25>, %by: i32) -> (i32, tensor<2xi1>) {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %zero = arith.constant 0 : i32
  vector.print %by : i32
  %is_fine = arith.cmpi sge, %by, %zero : i32
  cf.assert %is_fine, "it is negative"
  %quotient = arith.divsi %seven, %by : i32
  %old = memref.load %m[%c0] : memref<2xi25>
  %new = arith.addi %old, %old : i25
  memref.store %new, %m[%c0] : memref<2xi25>
  %flags = arith.constant dense<[true, false]> : tensor<2xi1>
  return %quotient, %flags : i32, tensor<2xi1>
}"""


def test_it_prints_and_saves_what_the_interpreter_does_with_nothing_on_the_path(tmp_path):
    flags = ["--input=[-3,4]", "--input=2", f"--save-arg=0={tmp_path / 'm.npy'}"]
    expected = command("pyopt-run", *flags, stdin=PROGRAM)
    (tmp_path / "m.npy").unlink()
    done = command("pyopt-run", "--native", "--repeat=3", *flags, stdin=PROGRAM, env={"PATH": ""})
    assert (done.returncode, done.stdout) == (0, expected.stdout)
    assert np.load(tmp_path / "m.npy").tolist() == [-6, 4]
    assert re.fullmatch(r"best \S+ ms, median \S+ ms, of 3 runs\n", done.stderr)


def test_json_is_alone_on_standard_output():
    done = command("pyopt-run", "--native", "--json", "--input=[1,2]", "--input=2", stdin=PROGRAM)
    assert (done.stdout, done.stderr) == ("[3, [1, 0]]\n", "2\n")


def test_a_crash_is_explained_after_what_was_printed():
    done = command("pyopt-run", "--native", "--input=[1,2]", "--input=-1", stdin=PROGRAM)
    assert (done.returncode, done.stdout) == (1, "-1\nit is negative\n")
    assert re.match(
        r"<stdin>:1:1: error: the native code of @main crashed with an abort.*without --native", done.stderr
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ((ROOT / "examples/wave_matmul.mlir").read_text(), "is a GPU kernel; run it without --native"),
        ("llvm.func @main(%p: !llvm.ptr) { llvm.return }", "give the module as it was before lowering"),
    ],
    ids=["kernel", "pointer"],
)
def test_what_it_cannot_run(text, message):
    done = command("pyopt-run", "--native", stdin=text)
    assert done.returncode == 1 and message in done.stderr


@pytest.mark.parametrize(
    ("module", "flags", "message"),
    [
        (run, ["--repeat=2"], "--repeat needs --native"),
        (run, ["--native", "--check-leaks"], "--check-leaks does not go with --native"),
        (translate, [], "either --mlir-to-llvmir or --emit"),
        (translate, ["--emit=exe"], "takes asm, object or header, not 'exe'"),
    ],
)
def test_wrong_usage(module, flags, message, capsys):
    assert run_command(module.command, flags) == 2
    assert message in capsys.readouterr().err


ADD = "llvm.func @add(%x: vector<8xf32>) -> vector<8xf32> { %0 = llvm.fadd %x, %x : vector<8xf32>\n llvm.return %0 : vector<8xf32> }"


@pytest.mark.parametrize(
    ("flag", "code", "text"),
    [
        ("--mlir-to-llvmir", 0, "fadd <8 x float> %0, %0"),
        ("--emit=asm", 1, "error: native code needs llvmlite: pip install 'pyopt-mlir[native]'\n"),
    ],
)
def test_without_llvmlite(flag, code, text):
    script = "import sys; sys.modules['llvmlite'] = None; from pyopt import cli; cli.pyopt_translate()"
    done = subprocess.run([sys.executable, "-c", script, flag], input=ADD, capture_output=True, text=True)
    assert done.returncode == code and text in done.stdout + done.stderr and done.stderr.count("\n") == code


@pytest.mark.parametrize(
    ("flags", "code", "text"),
    [
        (["--mtriple=x86_64-linux-gnu"], 0, "\taddps\t%xmm"),
        (["--mtriple=x86_64-linux-gnu", "--mcpu=x86-64-v3"], 0, "\tvaddps\t%ymm"),
        (["--mtriple=x86_64-linux-gnu", "--mattr=avx2"], 0, "\tvaddps\t%ymm"),
        (["--mtriple=abacus"], 1, "cannot generate code for the triple 'abacus'"),
        (["--mtriple=x86_64-linux-gnu", "--mcpu=abacus"], 1, "error: 'abacus' is not a recognized processor"),
        (["--mtriple=aarch64-linux-gnu", "--mcpu=abacus"], 1, "error: 'abacus' is not a recognized processor"),
        (["--mattr=-beads"], 1, "error: '-beads' is not a recognized feature"),
        (["--mtriple=aarch64_be-linux-gnu"], 1, "error: the triple 'aarch64_be-linux-gnu' is big-endian"),
    ],
)
def test_the_target_can_be_named(flags, code, text):
    done = command("pyopt-translate", "--emit=asm", *flags, stdin=ADD)
    assert done.returncode == code and text in done.stdout + done.stderr


def test_the_runners_functions_need_wide_pointers():
    text = "func.func @f(%x: i64) { vector.print %x : i64\n return }"
    done = command("pyopt-translate", "--emit=asm", "--mtriple=i686-linux-gnu", stdin=text)
    assert done.returncode == 1 and "is provided only for targets whose pointers have 64 bits" in done.stderr


def emit(kind, text, path):
    done = command("pyopt-translate", f"--emit={kind}", "-o", path, stdin=text)
    assert done.returncode == 0, done.stderr


def test_the_c_example_gives_pytorchs_results(tmp_path):
    stem, program = ROOT / "test/Inputs/models/mlp", tmp_path / "call_network"
    emit("object", stem.with_suffix(".mlir").read_text(), tmp_path / "mlp.o")
    emit("header", stem.with_suffix(".mlir").read_text(), tmp_path / "mlp.h")
    sources = [ROOT / "examples/call_network.c", tmp_path / "mlp.o"]
    subprocess.run(["cc", "-Wall", "-Wextra", "-Werror", f"-I{tmp_path}", *sources, "-lm", "-o", program], check=True)
    numbers = " ".join(map(str, np.load(f"{stem}.input.npy").flat))
    printed = subprocess.run([program], input=numbers, capture_output=True, text=True, check=True).stdout
    np.testing.assert_allclose(np.loadtxt(printed.splitlines()), np.load(f"{stem}.expected.npy"), atol=1e-5)


def test_an_object_holds_its_weights_and_needs_only_the_c_library(tmp_path):
    weights = np.random.default_rng(0).standard_normal((2, 3000), np.float32)
    text = f"""
    memref.global "private" constant @w : memref<2x3000xf32> = dense<"0x{weights.tobytes().hex()}">
    func.func @step(%at: index) -> (f32) {{
      %w = memref.get_global @w : memref<2x3000xf32>
      %column = memref.subview %w[0, %at] [2, 1] [1, 1] : memref<2x3000xf32> to memref<2xf32, strided<[3000], offset: ?>>
      %copy = memref.alloca() : memref<2xf32>
      memref.copy %column, %copy : memref<2xf32, strided<[3000], offset: ?>> to memref<2xf32>
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %picked = memref.load %copy[%c1] : memref<2xf32>
      %first = memref.load %w[%c0, %c0] : memref<2x3000xf32>
      %sum = arith.addf %picked, %first : f32
      vector.print %sum : f32
      return %sum : f32
    }}"""
    emit("object", text, tmp_path / "k.o")
    subprocess.run(["cc", "-shared", "-Wl,-z,defs", "k.o", "-lm", "-o", "k.so"], cwd=tmp_path, check=True)
    step = ctypes.CFUNCTYPE(ctypes.c_float, ctypes.c_int64)(("_mlir_ciface_step", ctypes.CDLL(tmp_path / "k.so")))
    assert step(2999) == pyopt.compile(pyopt.parse(text)).step(2999) == weights[1, 2999] + weights[0, 0]
