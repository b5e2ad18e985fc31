import json

import numpy as np
import pytest

from support import command

PROGRAM = """
func.func private @printMemrefF32(memref<*xf32>)
func.func @main(%t: tensor<2x?xi8>, %m: memref<2xf32>, %k: f32) -> (tensor<2x?xi8>, i1) {
  %c0 = arith.constant 0 : index
  memref.store %k, %m[%c0] : memref<2xf32>
  %any = memref.cast %m : memref<2xf32> to memref<*xf32>
  call @printMemrefF32(%any) : (memref<*xf32>) -> ()
  %twice = arith.addi %t, %t : tensor<2x?xi8>
  %is_number = arith.cmpf ord, %k, %k : f32
  return %twice, %is_number : tensor<2x?xi8>, i1
}
"""
INPUTS = ["--input", "[[100],[-3]]", "--input", "[0, .5]", "--input", "-2.5"]
SIGNATURE = "@main has the signature (tensor<2x?xi8>, memref<2xf32>, f32) -> (tensor<2x?xi8>, i1)"


def run(*arguments, stdin=PROGRAM):
    return command("pyopt-run", "-", *arguments, stdin=stdin)


def test_printed_and_json_results():
    printed = "sizes = [2] strides = [1] data = \n[-2.5,  0.5]\nresult 0 : tensor<2x?xi8> =\n[[-56],\n [ -6]]\nresult 1 : i1 = 1\n"
    assert run(*INPUTS).stdout.endswith(printed)
    assert json.loads(run(*INPUTS, "--json").stdout) == [[[-56], [-6]], 1]


def test_npy_files_in_and_out(tmp_path):
    np.save(tmp_path / "t.npy", np.array([[1, 2], [3, 4]], np.int8))
    files = [tmp_path / name for name in ("twice.npy", "flag.npy", "buffer.npy")]
    done = run(
        "--input",
        tmp_path / "t.npy",
        *INPUTS[2:],
        "--output",
        files[0],
        "--output",
        files[1],
        "--save-arg",
        f"1={files[2]}",
    )
    assert done.returncode == 0
    assert [np.load(file).tolist() for file in files] == [[[2, 4], [6, 8]], True, [-2.5, 0.5]]


@pytest.mark.parametrize(
    ("first", "problem"),
    [
        (None, "expected 3 inputs, but got 2"),
        ("[1, 2]", "the shape [2] does not fit"),
        ("[[1], [2, 3]]", "its rows differ in length"),
        ("[[1.5], [2]]", "1.5 is not a value of 'i8'"),
        ("[[256], [2]]", "256 is out of the range of 'i8'"),
        (np.zeros((2, 2), np.int64), "it has the dtype int64, where 'i8' needs int8"),
    ],
)
def test_a_wrong_input_shows_the_signature(tmp_path, first, problem):
    if isinstance(first, np.ndarray):
        np.save(tmp_path / "t.npy", first)
        first = tmp_path / "t.npy"
    done = run(*(["--input", first] if first else []), *INPUTS[2:])
    assert done.returncode == 1
    assert problem in done.stderr
    assert SIGNATURE in done.stderr


def test_choosing_the_entry():
    two = "func.func @a() { return }\nfunc.func @answer() -> i8 { %0 = arith.constant 42 : i8 return %0 : i8 }"
    assert "name one with --entry; the functions with a body are a, answer" in run(stdin=two).stderr
    assert "did you mean 'answer'?" in run("--entry", "anser", stdin=two).stderr
    assert run("--json", stdin=two.replace("@a(", "private @a(")).stdout == "[42]\n"


def test_the_step_limit_ends_an_endless_loop():
    done = run("--max-steps", "1000", stdin="func.func @main() {\n cf.br ^again\n^again:\n cf.br ^again\n}")
    assert done.returncode == 1
    assert "was stopped after 1000 steps" in done.stderr


@pytest.mark.parametrize(
    ("old", "new", "code", "message"),
    [
        ("arith.addi %t, %t", "arith.addi %t, %t {tag}", 0, "1 checked on"),
        ("arith.addi", "arith.subi", 1, "changes the meaning of @main: result 0 at ["),
        ("@main(", "@other(", 1, "no longer defines the public function @main"),
        ("printMemrefF32", "unknown", 1, "nothing could be compared"),
    ],
)
def test_same_as(tmp_path, old, new, code, message):
    (tmp_path / "after.mlir").write_text(PROGRAM.replace(old, new))
    done = run("--same-as", tmp_path / "after.mlir")
    assert done.returncode == code
    assert message in done.stderr
