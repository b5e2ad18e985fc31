"""Each flag that pyopt shares with mlir-opt gives its output, and the others are refused with a reason."""

import io
import re
import subprocess
from contextlib import redirect_stderr
from types import SimpleNamespace

import pytest

from pyopt.cli import opt
from pyopt.cli.crash import run_command
from pyopt.pipeline.passes import all_passes
from pyopt.upstream import PASSES

from support import LLVM, ROOT, llvm, needs_llvm
from support.running import assert_same_meaning, run

SAMPLE = ROOT / "test/Inputs/every_encoding.mlir"
LAYER = ROOT / "examples/dense_layer.mlir"
FAILING = "--pass-pipeline=builtin.module(cse,transform-interpreter,canonicalize)"


@pytest.fixture
def pyopt(tmp_path):
    """Runs the command in this process, which is much quicker."""

    def call(*arguments):
        output = tmp_path / "output"
        output.write_text("")
        with redirect_stderr(io.StringIO()) as errors:
            code = run_command(opt.command, ["-o", str(output), *map(str, arguments)])
        return SimpleNamespace(code=code, output=output.read_text(), errors=errors.getvalue())

    return call


@pytest.fixture
def write(tmp_path):
    def write(text, name="input.mlir"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def errors_of_mlir_opt(*arguments):
    return subprocess.run([LLVM / "mlir-opt", *map(str, arguments)], capture_output=True, text=True).stderr


@needs_llvm
@pytest.mark.parametrize(
    "flags",
    [
        "--mlir-print-op-generic",
        "--mlir-print-local-scope",
        "--mlir-print-debuginfo",
        "--mlir-elide-elementsattrs-if-larger=2",
        *(f"--mlir-elide-resource-strings-if-larger={limit}" for limit in (0, 15, 16, 18)),
        *(f"--mlir-print-elementsattrs-with-hex-if-larger={limit}" for limit in (-1, 0, 2)),
        "--mlir-print-skip-regions",
        "--mlir-print-skip-regions --mlir-print-op-generic",
        "--mlir-print-unique-ssa-ids",
        "--mlir-use-nameloc-as-prefix",
        "--mlir-print-assume-verified",
        "--verify-roundtrip",
        "--verify-each=false --cse",
        "--mlir-disable-threading -p builtin.module(func.func(cse))",
    ],
)
def test_the_output_is_the_same(pyopt, flags):
    arguments = [SAMPLE, "--allow-unregistered-dialect", *flags.split()]
    assert pyopt(*arguments).output == llvm("mlir-opt", *arguments)


@needs_llvm
def test_markers_and_response_files(pyopt, write):
    inner = write("--output-split-marker='// next one'\r\n", "inner")
    outer = write(f'--split-input-file="// cut"\t@{inner}', "outer")
    arguments = [write("module @a {}\n// cut\nmodule @b {}"), f"@{outer}"]
    assert pyopt(*arguments).output == llvm("mlir-opt", *arguments)
    inner.write_text(f"@{outer}")
    assert "includes itself" in pyopt(*arguments).errors


@needs_llvm
@pytest.mark.parametrize("flags", [[], ["-p", "func.func(cse)"], ["--canonicalize"]])
def test_no_implicit_module(pyopt, write, flags):
    function = "func.func @f(%x: i32) { %a = arith.addi %x, %x : i32\n return }"
    arguments = [write(function), "--no-implicit-module", *flags]
    assert pyopt(*arguments).output == llvm("mlir-opt", *arguments)
    write(function * 2)
    assert "must contain a single top-level operation" in pyopt(*arguments).errors


@needs_llvm
def test_bytecode_without_resources(pyopt, write, tmp_path):
    path = write(re.sub(",\n  external_resources.*", "", SAMPLE.read_text()))
    flags = [path, "--allow-unregistered-dialect", "--emit-bytecode", "--elide-resource-data-from-bytecode", "-o"]
    pyopt(*flags, tmp_path / "ours")
    llvm("mlir-opt", *flags, tmp_path / "theirs")
    ours, theirs = (llvm("mlir-opt", tmp_path / name, flags[1]) for name in ("ours", "theirs"))
    assert ours == theirs
    assert "dialect_resources" not in ours


@needs_llvm
def test_the_op_of_a_diagnostic(pyopt, write):
    path = write("func.func @f(%x: i32) -> i64 { return %x : i32 }")
    (note,) = re.findall(".*see current operation.*", errors_of_mlir_opt(path, "--mlir-print-op-on-diagnostic"))
    assert note in pyopt(path, "--mlir-print-op-on-diagnostic").errors
    assert "note" not in pyopt(path, "--mlir-print-op-on-diagnostic", "--mlir-disable-diagnostic-notes").errors


def test_verbosity(pyopt):
    assert "warning" in pyopt(LAYER, "--convert-linalg-to-loops").errors
    assert not pyopt(LAYER, "--convert-linalg-to-loops", "--mlir-diagnostic-verbosity-level=errors").errors


@needs_llvm
def test_dumps_of_the_whole_module(pyopt, write):
    path = write("func.func @a() { return }\nfunc.func @b() { return }")
    flags = ["-p", "builtin.module(func.func(cse))", "--mlir-print-ir-after-all", "--mlir-print-ir-module-scope"]
    theirs = errors_of_mlir_opt(path, *flags, "--mlir-disable-threading")
    assert re.sub(r"After \w+", "After CSE", pyopt(path, *flags).errors).split() == theirs.split()


@needs_llvm
@pytest.mark.parametrize("local", [[], ["--mlir-pass-pipeline-local-reproducer", "--mlir-disable-threading"]])
def test_each_tool_runs_the_reproducer_of_the_other(pyopt, tmp_path, local):
    ours, theirs, cause = tmp_path / "ours", tmp_path / "theirs", "could not find a nested named sequence"
    assert pyopt(LAYER, FAILING, f"--mlir-pass-pipeline-crash-reproducer={ours}", *local).code == 1
    errors_of_mlir_opt(LAYER, FAILING, f"--mlir-pass-pipeline-crash-reproducer={theirs}", *local)
    assert cause in errors_of_mlir_opt(ours, "--run-reproducer")
    assert cause in pyopt(theirs, "--run-reproducer").errors
    assert ("canonicalize" in ours.read_text()) == (not local)


@needs_llvm
def test_a_reproducer_without_a_failure(pyopt, tmp_path):
    path = tmp_path / "reproducer"
    done = pyopt(LAYER, "--convert-elementwise-to-linalg", "--buffer-loop-hoisting", "--mlir-generate-reproducer", path)
    assert pyopt(path, "--run-reproducer").output == done.output == llvm("mlir-opt", path, "--run-reproducer")


@needs_llvm
@pytest.mark.parametrize("flag", ["--mlir-print-debuginfo", "--mlir-print-op-generic"])
def test_a_reproducer_is_printed_as_asked(pyopt, tmp_path, flag):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    pyopt(LAYER, FAILING, flag, f"--mlir-pass-pipeline-crash-reproducer={ours}")
    errors_of_mlir_opt(LAYER, FAILING, flag, f"--mlir-pass-pipeline-crash-reproducer={theirs}")
    assert ours.read_text().partition("{-#")[0] == theirs.read_text().partition("{-#")[0]


@needs_llvm
def test_mlir_opt_runs_the_pipeline_that_pyopt_dumps(pyopt):
    done = pyopt(LAYER, "--cse", "--buffer-loop-hoisting", "--dump-pass-pipeline")
    assert llvm("mlir-opt", LAYER, "-p", done.errors.splitlines()[1]) == done.output


def dumped_pipeline(names):
    flags = [f"--{name}" for name in names]
    return (
        errors_of_mlir_opt("/dev/null", "--dump-pass-pipeline", *flags).partition("passes:")[2].partition("\n)")[0]
        + ")"
    )


@needs_llvm
def test_a_dumped_pipeline_has_only_options_that_pyopt_takes():
    names = [each.name for each in all_passes() if each.name in PASSES.split()]
    assert len(opt.steps_of([("pass-pipeline", dumped_pipeline(names))])) >= len(names)


@needs_llvm
def test_a_dumped_pipeline_runs():
    names = ["convert-elementwise-to-linalg", "one-shot-bufferize=bufferize-function-boundaries"]
    names += ["buffer-deallocation-pipeline", "convert-linalg-to-affine-loops", "affine-loop-fusion", "inline"]
    text = """func.func @f(%t: tensor<4xf32>) -> f32 {
      %square = arith.mulf %t, %t : tensor<4xf32>
      %buffer = memref.alloc() : memref<4xf32>
      bufferization.materialize_in_destination %square in writable %buffer : (tensor<4xf32>, memref<4xf32>) -> ()
      %longer = memref.realloc %buffer : memref<4xf32> to memref<8xf32>
      %x = affine.load %longer[1] : memref<8xf32>
      return %x : f32
    }"""
    lowered = assert_same_meaning(text, dumped_pipeline(names))
    assert run(lowered, [1, 2, 3, 4], check_leaks=True) == [4]


@needs_llvm
def test_every_general_flag_is_known(pyopt):
    general = (
        "mlir-|remark|load-|log-|irdl|emit-bytecode|elide-res|no-impl|run-rep|output-split|verify-(round|each|diag)"
    )
    names = set(re.findall(rf"(?m)^  (--(?:{general})[\w-]*)", llvm("mlir-opt", "--help")))
    assert len(names) > 50
    assert [name for name in names if "unknown" in pyopt(f"{name}=?", "--version").errors] == []


def test_what_pyopt_lacks_is_named_as_such(pyopt, write):
    assert "not supported: a dialect is written in Python" in pyopt("--irdl-file=x").errors
    assert "a pass of mlir-opt that pyopt lacks" in pyopt("--tosa-to-linalg").errors
    assert "a pass of mlir-opt that pyopt lacks" in pyopt("-p", "cse,sparsification").errors
    assert "a dialect of MLIR that pyopt lacks" in pyopt(write("spirv.module Logical GLSL450 {}")).errors
    assert "'test-analysis-only' cannot be 'true'" in pyopt("--one-shot-bufferize=test-analysis-only").errors
