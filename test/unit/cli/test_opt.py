"""The command's contract: exit codes, streams, files and flags."""

import os
import pty
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support import command

GOOD = "func.func @f(%x: i32) -> i32 {\n  %0 = arith.addi %x, %x : i32\n  %1 = arith.addi %x, %x : i32\n  return %1 : i32\n}\n"
BAD = "func.func @f() {\n\treturn %missing : i32\n}\n"
PYOPT = str(Path(sys.executable).parent / "pyopt")


def pyopt(*arguments, stdin=GOOD, **options):
    return command("pyopt", *arguments, stdin=stdin, **options)


def test_an_error_shows_its_line_with_a_caret():
    done = pyopt(stdin=BAD)
    assert (done.returncode, done.stdout) == (1, "")
    message = "<stdin>:2:9: error: use of undeclared SSA value name '%missing'"
    assert done.stderr == f"{message}\n\treturn %missing : i32\n\t       ^\n"


@pytest.mark.parametrize(
    ("flag", "advice"),
    [
        ("--canonicalise", "did you mean '--canonicalize'?"),
        (
            "--pass-pipeline=builtin.module(func.fun(cse))",
            "did you mean 'func.func'?\n  builtin.module(func.fun(cse))\n" + " " * 17 + "^",
        ),
        ("--bufferize=bufferize-function-boundary", "did you mean 'bufferize-function-boundaries'?"),
        (
            "--pass-pipeline=cse,canonicalize{max-iterations=many}",
            "takes int, not 'many'\n  cse,canonicalize{max-iterations=many}\n" + " " * 19 + "^",
        ),
        ("--pass-pipeline=builtin.module(cse", "is a ')' or a pass missing?"),
        ("--pass-pipeline=cse,,cse", "unexpected ','"),
        ("--pass-pipeline=scf.for(cse)", "not isolated from above"),
        ("--pass-pipeline=func.func(bufferize)", "runs on 'builtin.module'"),
        ("--keep-names=maybe", "takes true or false"),
        ("-o", "-o needs a value"),
        ("-one-shot-bufferise", "did you mean '--one-shot-bufferize'?"),
        ("-max-steps=0", "--max-steps takes a whole number from 1 up, not '0'"),
    ],
)
def test_wrong_usage_names_its_fix(flag, advice):
    done = pyopt(flag)
    assert (done.returncode, done.stdout) == (2, "")
    assert advice in done.stderr


def test_passes_run_in_the_order_given_with_one_dash_or_two():
    flags = ["-cse", "--pass-pipeline", "func.func(canonicalize)", "--cse", "-canonicalize=top-down=0 test-convergence"]
    done = pyopt(*flags, "-dump-pass-pipeline", "--verify-each=0", "--mlir-disable-threading")
    assert "(cse,func.func(canonicalize),cse,canonicalize{top-down=false test-convergence=true})" in done.stderr
    assert done.stdout.count("arith.addi") == 1


def test_split_input_goes_on_after_a_failure():
    done = pyopt("--split-input-file", stdin=f"{GOOD}// -----\n{BAD}// -----\n{GOOD}")
    assert done.returncode == 1
    assert [bool(part) for part in done.stdout.split("// -----\n")] == [True, False, True]
    assert done.stderr.startswith("<stdin>:8:9: error:")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (BAD, "unexpected error: use of undeclared"),
        (GOOD + "// expected-warning {{never}}\n", 'expected warning "never" was not produced'),
        (BAD.replace("i32", "i32 // expected-remark {{undeclared}}"), "unexpected error"),
    ],
)
def test_an_unmet_or_unexpected_diagnostic_fails(text, problem):
    done = pyopt("--verify-diagnostics", stdin=text)
    assert done.returncode == 1
    assert problem in done.stderr


def test_a_flag_takes_the_next_word_only_if_it_needs_a_value(tmp_path):
    (tmp_path / "-cse").write_text(GOOD)
    (tmp_path / "in").write_text(f"{GOOD}// ---x\n{GOOD}")
    for flag in ("--cse", "-keep-names", "--verify-each", "--split-input-file", "--verify-diagnostics"):
        assert "@f" in pyopt(flag, "./-cse", stdin="", cwd=tmp_path).stdout
    assert pyopt("-o", "-keep-names", "--", "-cse", stdin="", cwd=tmp_path).returncode == 0
    assert (tmp_path / "-keep-names").read_text().count("arith.addi") == 2
    assert pyopt("-split-input-file=---x", "-p", "cse", "-o=-", stdin="---x").stdout.count("module") == 2
    assert pyopt("--keep-names", "-keep-names=false").stdout == pyopt().stdout


@pytest.mark.parametrize("name", ["missing.mlir", "."])
def test_an_input_that_cannot_be_read(tmp_path, name):
    done = pyopt(tmp_path / name)
    assert done.returncode == 1
    assert done.stderr.startswith("error: cannot open input file")


def test_a_closed_pipe_ends_the_run_quietly():
    text = "".join(GOOD.replace("@f", f"@f{at}") for at in range(2000))
    done = subprocess.run(f"{shlex.quote(PYOPT)} | head -c 6", shell=True, input=text, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("module", "")


@pytest.mark.parametrize(
    "saved",
    [
        GOOD.replace("\n", "\r\n").encode(),
        b"\xef\xbb\xbf" + GOOD.encode(),
        GOOD.replace("  ", "\t").rstrip().encode(),
        "// größe 世界\n".encode() + b"// \xff\xfe\x00\n" + GOOD.encode() + b"// no last newline",
    ],
)
def test_files_as_users_save_them(saved):
    assert pyopt(stdin=saved).stdout == pyopt(stdin=GOOD.encode()).stdout != b""


def test_any_bytes_in_a_string_come_back():
    assert b'a.b = "\\FF\\C3\\A9\\0D\\00"' in pyopt(stdin=b'module attributes {a.b = "\xff\xc3\xa9\r\x00"} {}').stdout


def test_empty_input_and_bytecode():
    assert pyopt(stdin="").stdout == "module {\n}\n\n"
    done = pyopt(stdin=b"ML\xefR\x0d\x00\x01")
    assert done.returncode == 1
    assert b"malformed bytecode" in done.stderr


def test_listings():
    assert "--cse " in pyopt("--list-passes").stdout
    assert "bufferization,builtin" in pyopt("--show-dialects").stdout
    assert pyopt("--version").stdout.startswith("pyopt 0.")
    assert len(pyopt("--help").stdout.partition("\nPasses")[0].splitlines()) < 60
    assert "--mlir-print-skip-regions" in pyopt("--help-hidden").stdout
    shown = pyopt("--help-pass", "bufferize").stdout
    assert "bufferize-function-boundaries (bool; default false)" in shown
    assert "becomes:" in shown


def test_shell_completion_knows_the_passes():
    environment = {
        **os.environ,
        "_PYOPT_COMPLETE": "bash_complete",
        "COMP_WORDS": "pyopt --cse --canon",
        "COMP_CWORD": "2",
    }
    assert pyopt(env=environment).stdout == "plain,--canonicalize\n"
    assert pyopt(env={**environment, "COMP_WORDS": "pyopt --help-pass canon"}).stdout == "plain,canonicalize\n"
    assert pyopt(env={**environment, "COMP_WORDS": "pyopt --cse in"}).stdout == "file,in\n"


@pytest.mark.parametrize(("setting", "is_coloured"), [("", True), ("1", False)])
def test_colour_only_on_a_terminal_that_wants_it(setting, is_coloured):
    reader, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": setting}
    subprocess.run(
        [PYOPT, "--split-input-file"],
        input=f"{GOOD}// -----\n{BAD}".encode(),
        stdout=terminal,
        stderr=terminal,
        env=environment,
    )
    os.close(terminal)
    shown = os.read(reader, 65536)
    os.close(reader)
    assert b"arith.addi" in shown
    assert (b"\x1b[1;31merror:" in shown) == (b"\x1b[36m%arg0" in shown) == is_coloured


def test_a_bug_names_its_pass_and_op_and_leaves_a_reproducer(tmp_path):
    sabotage = "import pyopt.passes.cse as cse; cse.equivalence_key = None; from pyopt.cli import pyopt; pyopt()"
    text = GOOD.replace("return %1", "%zero = arith.constant 0 : i32\n%2 = arith.addi %1, %zero : i32\nreturn %2")
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    arguments = [sys.executable, "-c", sabotage, "--canonicalize", "--cse"]
    done = subprocess.run(arguments, input=text, capture_output=True, text=True, env=environment, cwd=tmp_path)
    assert done.returncode == 70
    assert "<stdin>:3:8: error: internal error in the pass 'cse' at 'arith.addi'" in done.stderr
    (reproducer,) = tmp_path.glob("pyopt-reproducer-*.mlir")
    assert f"pyopt {reproducer} '--pass-pipeline=builtin.module(cse)'" in done.stderr
    assert "arith.constant" not in reproducer.read_text()
    assert pyopt(reproducer, "--cse").returncode == 0


def test_a_large_split_input_gives_the_same_in_parallel():
    padding = "// " + "." * 5000 + "\n"
    text = "// -----\n".join(padding + (BAD if at % 7 == 3 else GOOD.replace("@f", f"@f{at}")) for at in range(60))
    one, many = (pyopt("--split-input-file", "--cse", *flag, stdin=text) for flag in (["--mlir-disable-threading"], []))
    assert (many.returncode, many.stdout, many.stderr) == (1, one.stdout, one.stderr)
    assert many.stderr.count("error:") == 9
