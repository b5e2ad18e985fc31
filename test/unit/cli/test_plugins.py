import os

import pytest

from support import command

INPUT = "func.func @f(%x: i32) -> i32 {\n  %0 = arith.addi %x, %x : i32\n  return %0 : i32\n}\n"
PLUGIN = '''
from pyopt.dialects import arith
from pyopt.ir import StringAttr
from pyopt.pipeline import Option, Pass, Pipeline, create_pass
from pyopt.rewrite import Patterns, apply_patterns

class Tag(Pass, name="tag"):
    """Tags each function."""
    anchor = "func.func"
    text = Option("hello", "What the tag says.")
    def run(self, op):
        op.attrs["demo.tag"] = StringAttr(self.text)

class TagAndClean(Pipeline, name="tag-and-clean"):
    def steps(self):
        return [Tag(text="clean"), create_pass("cse")]

patterns = Patterns()

@patterns(arith.AddI)
def faulty(op, rewriter):
    return op.operands[5]

class Faulty(Pass, name="faulty"):
    def run(self, op):
        apply_patterns(op, patterns)

class Breaks(Pass, name="breaks"):
    def run(self, op):
        op.find(arith.AddI)[0].attrs["overflowFlags"] = StringAttr("no")
'''


def with_plugin(tmp_path, *flags, source=PLUGIN):
    (tmp_path / "mine.py").write_text(source)
    return command("pyopt", *flags, "--load-plugin", tmp_path / "mine.py", stdin=INPUT)


def test_its_passes_get_flags_and_help(tmp_path):
    assert 'demo.tag = "a b"' in with_plugin(tmp_path, "--tag=text='a b'").stdout
    assert 'demo.tag = "clean"' in with_plugin(tmp_path, "--pass-pipeline=tag-and-clean").stdout
    assert "--tag-and-clean" in with_plugin(tmp_path, "--help").stdout
    assert "What the tag says." in with_plugin(tmp_path, "--help-pass", "tag").stdout


def test_an_exception_shows_the_pass_the_op_and_only_the_plugins_frames(tmp_path):
    done = with_plugin(tmp_path, "--faulty")
    assert done.returncode == 1
    assert "<stdin>:2:8: error: a plugin failed in the pass 'faulty' at 'arith.addi': IndexError" in done.stderr
    assert "  %0 = arith.addi %x, %x : i32\n" in done.stderr
    assert "return op.operands[5]" in done.stderr
    assert "greedy.py" not in done.stderr


def test_invalid_ir_is_blamed_on_its_pass(tmp_path):
    done = with_plugin(tmp_path, "--breaks", "--cse", "--mlir-print-ir-after-failure")
    assert done.returncode == 1
    assert "the IR was valid before the pass 'breaks'" in done.stderr
    assert "IR Dump After Breaks Failed (breaks)" in done.stderr


def test_plugins_that_do_not_load(tmp_path):
    for source in ("def broken(:\n", "import no_such_module\n"):
        done = with_plugin(tmp_path, source=source)
        assert done.returncode == 1
        assert "a plugin failed" in done.stderr
        assert "mine.py" in done.stderr
    assert "there is no such file" in command("pyopt", "--load-plugin", tmp_path / "other.py").stderr
    assert "nor a module" in command("pyopt", "--load-plugin", "no.such.module").stderr


def test_by_module_name_and_by_entry_point(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    options = {"stdin": INPUT, "env": {**os.environ, "PYTHONPATH": str(tmp_path)}}
    assert command("pyopt", "--tag", **options).returncode == 2
    assert "demo.tag" in command("pyopt", "--tag", "--load-plugin=mine", **options).stdout
    metadata = tmp_path / "mine-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[pyopt.plugins]\nmine = mine\n")
    assert "demo.tag" in command("pyopt", "--tag", **options).stdout


@pytest.mark.parametrize(
    ("code", "problem"),
    [
        ('syntax = "$lsh `,` $rhs attr-dict `:` type($lhs)"', "unknown element '$lsh'"),
        ('syntax = "$lhs attr-dict `:` type($lhs)"', "$rhs is missing"),
        ('syntax = "$lhs `,` $rhs `:` type($lhs)"', "attr-dict is missing"),
        ("result = Result()", "gives no type for result"),
        ("lhs = Operand(FloatType)", "operand #0 must be FloatType"),
    ],
)
def test_a_mistake_in_a_declaration_is_named(tmp_path, code, problem):
    imports = "from pyopt.dialects.arith import IntegerBinaryOp\nfrom pyopt.ir import FloatType, Operand, Result"
    (tmp_path / "mine.py").write_text(f"{imports}\nclass Add(IntegerBinaryOp, name='my.add'):\n    {code}\n")
    done = command("pyopt", "--load-plugin", tmp_path / "mine.py", stdin=INPUT.replace("arith.addi", "my.add"))
    assert done.returncode == 1
    assert done.stderr.startswith("<stdin>:2:8: error: ")
    assert problem in done.stderr


def test_a_mistake_in_a_pass_is_named(tmp_path):
    source = PLUGIN.replace(
        'op.find(arith.AddI)[0].attrs["overflowFlags"] = StringAttr("no")',
        "[add] = op.find(arith.AddI); arith.MulI(add.lhs, 2)",
    )
    stderr = with_plugin(tmp_path, "--breaks", source=source).stderr
    assert "<stdin>:2:8: error: a plugin failed in the pass 'breaks' at 'arith.addi'" in stderr
    assert "the operand 'rhs' of arith.muli must be a value" in stderr
    assert (
        "defines no method run"
        in with_plugin(tmp_path, "--faulty", source=PLUGIN.replace("def run", "def apply")).stderr
    )
