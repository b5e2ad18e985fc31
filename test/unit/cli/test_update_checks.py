import re
import subprocess

import pytest

from support import LLVM, command, needs_llvm

FLAGS = ["--split-input-file", "--one-shot-bufferize", "--canonicalize"]
TEST = f"""\
// RUN: pyopt %s {" ".join(FLAGS[:1])} \\
// RUN:   {" ".join(FLAGS[1:])} | FileCheck %s
// RUN: other-tool %s | FileCheck %s --check-prefix=OTHER

// A comment about the function, in größe.
// CHECK: stale
// OTHER: kept
func.func @first(%i: index) -> (i32, index) {{
  %t = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32> // CHECK-NEXT: stale too
  %j = affine.apply affine_map<(i) -> (i floordiv 2)>(%i)
  %x = tensor.extract %t[%i, %j] : tensor<2x2xi32>
  return %x, %j : i32, index
}}

// -----

func.func @second(%c: i1, %n: index) -> index {{
  %r:2 = scf.for %i = %n to %n step %n iter_args(%a = %n, %b = %n) -> (index, index) {{
    scf.yield %b, %i : index, index
  }}
  cf.cond_br %c, ^loop(%r#0 : index), ^done
^loop(%k: index):
  %next = arith.muli %k, %k : index
  cf.cond_br %c, ^loop(%next : index), ^done
^done:
  return %r#1 : index
}}
"""


def updated(path, data):
    path.write_bytes(data)
    done = command("pyopt", "--update-checks", path)
    assert done.returncode == 0, done.stderr
    return path.read_bytes()


def passes(checker, path, output, *flags):
    if checker == "python":
        return command("filecheck", path, *flags, stdin=output).returncode == 0
    return (
        subprocess.run([LLVM / "FileCheck", path, *flags], input=output, text=True, capture_output=True).returncode == 0
    )


@pytest.mark.parametrize("checker", ["python", pytest.param("llvm", marks=needs_llvm)])
def test_the_checks_hold_under_other_names_and_fail_on_a_change(tmp_path, checker):
    path = tmp_path / "test.mlir"
    updated(path, TEST.encode())
    output = command("pyopt", path, *FLAGS).stdout
    assert passes(checker, path, output)
    assert passes(checker, path, command("pyopt", path, *FLAGS, "--keep-names").stdout)
    assert not passes(checker, path, output.replace("floordiv", "ceildiv"))


def test_only_its_own_lines_change_and_only_once(tmp_path):
    path = tmp_path / "test.mlir"
    first = updated(path, b"\xef\xbb\xbf" + TEST.replace("\n", "\r\n").encode())
    assert first.startswith(b"\xef\xbb\xbf")
    assert first.count(b"\n") == first.count(b"\r\n")
    assert b"stale" not in first
    kept = [line for line in first[3:].decode().splitlines() if not line.startswith("// CHECK")]
    assert kept == [line.partition(" // CHECK")[0] for line in TEST.splitlines() if not line.startswith("// CHECK")]
    assert updated(path, first) == first


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("// RUN: pyopt %s | FileCheck %s\n// CHECK: x\nnonsense\n", "this RUN line fails"),
        ("// RUN: pyopt %s; touch made | FileCheck %s\n", "has no RUN line"),
        ("// RUN: pyopt %s -o made | FileCheck %s\n", "would write a file"),
        (
            "// RUN: pyopt %s | FileCheck %s\n// RUN: pyopt %s --mlir-print-op-generic | FileCheck %s\n",
            "its own --check-prefix",
        ),
    ],
)
def test_a_refusal_leaves_the_file_alone(tmp_path, text, problem):
    path = tmp_path / "test.mlir"
    path.write_text(text)
    done = command("pyopt", "--update-checks", path, cwd=tmp_path)
    assert done.returncode == 1
    assert problem in done.stderr
    assert path.read_text() == text
    assert list(tmp_path.iterdir()) == [path]


FUNCTIONS = """\
func.func @differs(%a: i32) -> i32 {
  %b = arith.addi %a, %a : i32
  return %a : i32
}
func.func private @dropped()
func.func @same(%b: i32) -> i32 {
  %run = arith.muli %b, %b : i32
  return %run : i32
}
"""


@pytest.mark.parametrize("checker", ["python", pytest.param("llvm", marks=needs_llvm)])
@pytest.mark.parametrize(
    "runs",
    [
        {"": "--check-prefixes=CHECK,A", "--cse": "--check-prefixes=CHECK,B"},
        {"--keep-names": "-check-prefix A -check-prefix CHECK", "--cse --keep-names": "--check-prefixes B,CHECK"},
        {"": "--check-prefixes=CHECK,A,B,ARG0,LAST"},
        {"--cse": "", "--canonicalize": "--check-prefixes=CHECK,A"},
        {"--mlir-print-op-generic": "--check-prefixes=ALL,A", "--symbol-dce": "--check-prefixes=ALL,B"},
        {"": "--check-prefixes=ALL,A", "--cse": "--check-prefixes=ALL,OPT", "--cse --cse": "--check-prefixes=OPT,ALL"},
        {"--cse": "--check-prefixes=X,A", "--cse --cse": "--check-prefixes=X,Y", "--canonicalize": "--check-prefix=Y"},
    ],
)
def test_each_run_line_passes_however_prefixes_are_shared(tmp_path, runs, checker):
    path = tmp_path / "test.mlir"
    header = "".join(f"// RUN: pyopt %s {flags} | FileCheck %s {prefixes}\n" for flags, prefixes in runs.items())
    first = updated(path, (header + FUNCTIONS).encode())
    assert first.count(b"RUN:") == len(runs)
    for flags, prefixes in runs.items():
        output = command("pyopt", path, *flags.split()).stdout
        spelled = "--check-prefixes=" + (",".join(re.findall(r"[A-Z]\w*", prefixes)) or "CHECK")
        assert passes(checker, path, output, spelled)
        assert not passes(checker, path, output.replace("muli", "subi"), spelled)
        assert not passes(checker, path, output.replace("return", "yield", 1), spelled)
    assert updated(path, first) == first


def test_what_runs_agree_on_is_written_once(tmp_path):
    header = "// RUN: pyopt %s | FileCheck %s --check-prefixes=CHECK,A\n// RUN: pyopt %s --cse | FileCheck %s --check-prefixes=CHECK,B\n"
    text = updated(tmp_path / "test.mlir", (header + FUNCTIONS).encode()).decode()
    assert re.findall(r"// (\w+)-NEXT:.* arith\.(\w+)", text) == [("A", "addi"), ("CHECK", "muli")]


@pytest.mark.parametrize("other", ["other %s | FileCheck %s", "other %s > %t && FileCheck %s < %t"])
def test_a_run_line_that_shares_a_prefix_with_another_tool_is_left_alone(tmp_path, other):
    runs = [other, "pyopt %s | FileCheck %s --check-prefixes=CHECK,A", "pyopt %s | FileCheck %s --check-prefix=B"]
    header = "".join(f"// RUN: {run}\n" for run in runs) + "// CHECK: kept\n// A: kept\n"
    text = updated(tmp_path / "test.mlir", (header + FUNCTIONS).encode()).decode()
    assert text.startswith(header)
    assert set(re.findall(r"// (\w+)-", text)) == {"B"}
