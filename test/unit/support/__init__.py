"""What the tests share: running pyopt in this process or as a command, and LLVM's tools as judges."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from pyopt.ir import verify
from pyopt.pipeline.grammar import parse_pipeline
from pyopt.pipeline.runner import flatten, run_steps
from pyopt.process import tuned_process
from pyopt.syntax import Source, parse_source

ROOT = Path(__file__).parents[3]
GPU_DIALECTS = ("amdgpu", "flow", "gpu", "hal", "nvgpu", "rocdl", "stream", "wave")
_MLIR_OPT = shutil.which("mlir-opt-22")
LLVM = Path(_MLIR_OPT).resolve().parent if _MLIR_OPT else None

needs_llvm = pytest.mark.skipif(LLVM is None, reason="REQUIRES: mlir-22-tools and llvm-22")


def seeded(examples):
    """Hypothesis settings that try the same examples on every run."""
    return settings(
        max_examples=examples, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )


def module_of(text, pipeline="", allow_unregistered=False):
    """The verified module after the pipeline."""
    with tuned_process():
        module = parse_source(Source(text), allow_unregistered)
        verify(module)
        run_steps(module, list(flatten(parse_pipeline(pipeline))))
    return module


def command(name, *arguments, stdin="", **options):
    """Runs `pyopt` or `pyopt-run`, and returns the finished process."""
    program = str(Path(sys.executable).parent / name)
    is_text = isinstance(stdin, str)
    return subprocess.run([program, *map(str, arguments)], input=stdin, capture_output=True, text=is_text, **options)


def llvm(tool, *arguments, stdin=""):
    """The output of one of LLVM's tools, which must succeed."""
    done = subprocess.run([str(LLVM / tool), *map(str, arguments)], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, f"{tool} failed:\n{done.stderr[:3000]}"
    return done.stdout


def python_calls(function):
    """A measure of work that does not depend on the machine."""
    count = 0

    def profile(frame, event, arg):
        nonlocal count
        count += event == "call"

    sys.setprofile(profile)
    try:
        function()
    finally:
        sys.setprofile(None)
    return count
