"""`pyopt-reduce` shrinks a program, and keeps what its test asks for."""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from pyopt.process import tuned_process
from pyopt.reduce.search import Reduction

from support import ROOT, command, module_of

MODELS = ROOT / "test/Inputs/models"
WRONG = """
from pyopt.dialects import arith
from pyopt.pipeline import Pass

class Swap(Pass, name="swap"):
    '''Is wrong.'''
    def run(self, op):
        for each in op.find(arith.SubI):
            each.set_operands(each.operands[::-1])

class Crash(Pass, name="crash"):
    '''Fails.'''
    def run(self, op):
        for each in op.find(arith.SubI):
            each.no_such_thing
"""
PROGRAM = """
func.func private @unused() { return }
func.func @f(%x: i32, %y: i32, %n: index) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %product = arith.muli %x, %y : i32
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%total = %x) -> i32 {
    %difference = arith.subi %total, %product : i32
    %mixed = arith.xori %difference, %y : i32
    scf.yield %mixed : i32
  }
  %wide = arith.extsi %last : i32 to i64
  %square = arith.muli %wide, %wide : i64
  return %square : i64
}
"""


# Each candidate for failing passes costs a start of pyopt.
SHORT = """
func.func @f(%x: i32, %y: i32) -> i64 {
  %difference = arith.subi %x, %y : i32
  %wide = arith.extsi %difference : i32 to i64
  return %wide : i64
}
"""
REPRODUCER = """
func.func private @unused() { return }
{-# external_resources: { mlir_reproducer: { pipeline: "builtin.module(cse,transform-interpreter)" } } #-}
"""


def script(folder, text):
    path = folder / "test.sh"
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def names(text):
    return [op.name for op in module_of(text).walk()[2:-1]]


def reduced(text, is_wanted):
    def choose(texts):
        return next((each for each in texts if is_wanted(each) and module_of(each)), None)

    with tuned_process():
        reduction = Reduction(module_of(text), choose, allow_unregistered=False)
        reduction.run()
    return reduction.text


@pytest.mark.parametrize(
    ("model", "op"),
    [("mlp", "linalg.matmul"), ("resnet", "tensor.pad"), ("resnet", "linalg.conv_2d_nchw_fchw"), ("gpt2", "math.tanh")],
)
def test_a_network_shrinks_to_the_chosen_op_through_valid_programs(model, op):
    text = reduced((MODELS / f"{model}.mlir").read_text(), lambda each: op in each)
    assert op in names(text) and len(module_of(text).walk()) <= 8
    assert "dense_resource" not in text and not re.search(r"\d\dx", text)


def test_an_op_leaves_its_loop():
    assert names(reduced(PROGRAM, lambda each: "subi" in each)) == ["arith.subi"]


def test_a_function_that_is_called_gets_constants():
    text = (
        f"{PROGRAM}func.func @g(%x: i32, %n: index) {{\n%r = call @f(%x, %x, %n) : (i32, i32, index) -> i64\nreturn }}"
    )
    small = reduced(text, lambda each: "call @f" in each and "extsi" in each)
    assert "scf.for" not in small and "muli" not in small


def test_a_reproducer_keeps_its_pipeline_for_a_script():
    assert "@unused" not in reduced(REPRODUCER, lambda each: "transform-interpreter" in each)


def test_a_reproducer_gives_the_passes():
    done = command("pyopt-reduce", "--run-reproducer", stdin=REPRODUCER)
    assert done.stdout == "// RUN: pyopt %s '--pass-pipeline=builtin.module(transform-interpreter)'\nmodule {\n}\n"


def test_a_wrong_output_path_is_an_error_before_the_work(tmp_path):
    test = script(tmp_path, f"echo >> {tmp_path}/runs")
    done = command("pyopt-reduce", "--test", test, "-o", tmp_path / "no/out", stdin=PROGRAM)
    assert "cannot write" in done.stderr and (tmp_path / "runs").read_text() == "\n"


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_script_decides(tmp_path, jobs):
    done = command("pyopt-reduce", "--test", script(tmp_path, 'grep -q xori "$1"'), "--jobs", jobs, stdin=PROGRAM)
    assert names(done.stdout) == ["arith.xori"]


@pytest.mark.parametrize(
    ("flags", "message"), [(["--swap", "--check-semantics"], "changes the meaning"), (["--crash"], "no_such")]
)
def test_failing_passes_shrink_with_their_program(tmp_path, flags, message):
    (tmp_path / "wrong.py").write_text(WRONG)
    passes = ["--load-plugin=wrong.py", "--cse", *flags, "--symbol-dce"]
    done = command("pyopt-reduce", *passes, "-o", "small.mlir", stdin=SHORT, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    text = (tmp_path / "small.mlir").read_text()
    assert names(text) == ["arith.subi"] and f"builtin.module({flags[0][2:]})" in text
    again = command("pyopt", "small.mlir", *shlex.split(text.splitlines()[0])[4:], cwd=tmp_path)
    assert message in again.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--test=false"], "must exit with 0 for the input"),
        (["--test=no-such-script"], "cannot run 'no-such-script'"),
        (["--cse"], "the passes do not fail"),
        ([], "say what to keep"),
    ],
)
def test_nothing_is_written_if_there_is_nothing_to_keep(tmp_path, flags, message):
    done = command("pyopt-reduce", *flags, "-o", tmp_path / "out", stdin=PROGRAM)
    assert done.returncode and message in done.stderr and not (tmp_path / "out").exists()


def test_a_test_that_hangs_is_given_up(tmp_path):
    test = script(tmp_path, 'grep -q func.func "$1" || sleep 1000')
    done = command("pyopt-reduce", "--test", test, "--timeout=1", stdin=PROGRAM, timeout=60)
    assert len(module_of(done.stdout).walk()) <= 3


def test_an_interrupted_run_keeps_its_best_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "in.mlir").write_text(PROGRAM)
    (tmp_path / "tmp").mkdir()
    test = script(
        tmp_path, 'grep -q subi "$1" || exit 1\ngrep -q xori "$1" && exit 0\necho $$ > new; mv new pid; exec sleep 1000'
    )
    flags = ["in.mlir", "--test", test, "--jobs=1", "--timeout=999", "-o", "out.mlir"]
    environment = {**os.environ, "TMPDIR": str(tmp_path / "tmp")}
    with subprocess.Popen([Path(sys.executable).parent / "pyopt-reduce", *flags], cwd=tmp_path, env=environment) as run:
        while not (tmp_path / "pid").exists() and run.poll() is None:
            time.sleep(0.02)
        run.send_signal(signal.SIGTERM)
    best = (tmp_path / "out.mlir").read_text()
    assert "subi" in best and "@unused" not in best and not [*(tmp_path / "tmp").iterdir()]
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)
