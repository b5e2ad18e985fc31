"""What was imported first, and what else is in the file, never decide which rule wins."""

import subprocess
import sys

import pytest

from pyopt.ir import registry
from pyopt.rewrite import fold, pattern

from support import ROOT, command

DIALECTS = sorted(path.parent.name for path in ROOT.glob("dialects/*/__init__.py"))


def python(script, *arguments):
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


ALL_TABLES = """
import gc, importlib, random, sys
from pyopt.ir import registry
names = sys.argv[2:]
random.Random(sys.argv[1]).shuffle(names)
for name in names:
    importlib.import_module(name)
tables = [each for each in gc.get_objects() if isinstance(each, registry.OpTable)]
name_of = lambda entry: f"{getattr(entry, '__module__', '')}.{getattr(entry, '__name__', '')}"
for op in registry.all_ops():
    print(op.name, *sorted([*map(name_of, found)] for table in tables if (found := table.all_for(op))))
"""


def test_tables_are_the_same_after_any_order_of_imports():
    paths = [path for folder in ("dialects", "passes") for path in sorted(ROOT.glob(f"{folder}/**/[a-z]*.py"))]
    modules = [".".join(["pyopt", *path.relative_to(ROOT).with_suffix("").parts]) for path in paths]
    first, *others = [python(ALL_TABLES, seed, *modules) for seed in "abc"]
    assert "pad_of_fill" in first
    assert others == [first, first]


ALONE = """
import sys
from pyopt.ir import registry
from pyopt.rewrite import fold, pattern
from pyopt.syntax.formats import parser_of
for op in [*registry.find_dialect(sys.argv[1]).ops.values()]:
    if op.syntax:
        parser_of(op)
    print(*[f"{op.name}:{rule.__module__}.{rule.__name__}" for table in (fold, pattern) for rule in table.all_for(op)])
"""


def dialect_of(rule):
    return rule.__module__.split(".")[2]


@pytest.mark.parametrize("name", DIALECTS)
def test_a_dialect_alone_has_every_rule_that_could_apply(name):
    """A rule that comes with another dialect must need one of that dialect's ops, whose presence loads it."""
    for each in DIALECTS:
        registry.load_companion(each, "canonicalize")
    alone = python(ALONE, name).split()
    for op in registry.find_dialect(name).ops.values():
        for rule in (*fold.all_for(op), *pattern.all_for(op)):
            is_missing = f"{op.name}:{rule.__module__}.{rule.__name__}" not in alone
            # That one needs a fill too, but further up a chain.
            if is_missing and rule.__module__.startswith("pyopt.") and rule.__name__ != "insert_pad_into_fill":
                producers = getattr(rule, "fed_by", [()])[0]
                assert producers and all(dialect_of(each) == dialect_of(rule) for each in producers), (op, rule)


CAST = """
func.func @g(%t: tensor<4xf32>) -> tensor<?xf32> {
  %c = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
  return %c : tensor<?xf32>
}
"""
# Both tensor and linalg have a rule for each of these pads.
PAD_OF_FILL = """
func.func @f(%t: tensor<?xf32>, %v: f32) -> tensor<?xf32> {
  %f = linalg.fill ins(%v : f32) outs(%t : tensor<?xf32>) -> tensor<?xf32>
  %p = tensor.pad %f low[0] high[0] {
  ^bb0(%i: index):
    tensor.yield %v : f32
  } : tensor<?xf32> to tensor<?xf32>
  return %p : tensor<?xf32>
}
"""
OLD_WAVE_MODULE = "module attributes {wave.normal_form = []} {}\n"


@pytest.mark.parametrize(("other", "text"), [(CAST, PAD_OF_FILL), (OLD_WAVE_MODULE, OLD_WAVE_MODULE)])
def test_an_earlier_chunk_changes_nothing(other, text):
    alone = command("pyopt", "--canonicalize", stdin=text)
    after = command("pyopt", "--canonicalize", "--split-input-file", stdin=f"{other}// -----\n{text}")
    assert (alone.returncode, after.returncode) == (0, 0)
    assert after.stdout.split("// -----\n")[1] == alone.stdout


def test_another_function_changes_nothing():
    alone, beside = (
        command("pyopt", "--canonicalize", stdin=text).stdout for text in (PAD_OF_FILL, CAST + PAD_OF_FILL)
    )
    assert "tensor.empty" in alone
    assert alone.partition("@f")[2] == beside.partition("@f")[2]


PLUGIN = """
import pyopt
from pyopt.dialects import arith
from pyopt.ir import IntegerAttr
from pyopt.rewrite import fold
{before}
fold(arith.AddI)(lambda op: IntegerAttr(7, op.result.type))

class Sum(arith.IntegerBinaryOp, pyopt.ir.Commutative, name="demo.sum"):
    pass

print(len(fold.all_for(Sum)))
text = "func.func @f(%x: i8) -> i8 {{ %0 = arith.constant 0 : i8  %1 = arith.addi %x, %0 : i8  return %1 : i8 }}"
print(pyopt.to_text(pyopt.run_passes(pyopt.parse(text), "canonicalize")))
"""


def test_a_plugin_wins_and_has_its_family_s_rules_whenever_it_is_loaded():
    early, late = (python(PLUGIN.format(before=each)) for each in ("", "import pyopt.dialects.arith.canonicalize"))
    assert "constant 7" in early
    assert early == late


MADE_BY_A_RULE = """
import pyopt
from pyopt.dialects import linalg, tensor
from pyopt.rewrite import apply_patterns, pattern

@pattern(tensor.Insert)
def as_fill(op, rewriter):
    return rewriter.replace(op, linalg.Fill.of(op.scalar, op.dest))

module = pyopt.parse('''func.func @f(%t: tensor<f32>, %v: f32) -> f32 {
  %0 = tensor.insert %v into %t[] : tensor<f32>
  %1 = tensor.extract %0[] : tensor<f32>
  return %1 : f32
}''')
apply_patterns(module, pattern, top_down=True, max_iterations=1)
print(pyopt.to_text(module))
"""


def test_an_op_that_a_rule_makes_brings_its_dialect_s_rules():
    assert "return %arg1" in python(MADE_BY_A_RULE)
