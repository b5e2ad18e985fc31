"""What was written against release 0.1 still works. The files in test/Inputs/release-0.1 say what that is.

names.txt has a `[module]` line, then a line for each name: its parameters (`=` marks an optional one), the name in the IR
if it is an op, and its own `.members`. passes.txt has each pass with its options: the default, then the other choices.
"""

import importlib
import inspect
import re
from inspect import Parameter

import pytest

import pyopt
from pyopt.ir import Attribute, Op
from pyopt.pipeline.passes import pass_class

from support import ROOT, command

RELEASE = ROOT / "test/Inputs/release-0.1"
_, *_SECTIONS = re.split(r"^\[(.*)\]\n", (RELEASE / "names.txt").read_text(), flags=re.MULTILINE)
NAMES = dict(zip(_SECTIONS[::2], _SECTIONS[1::2], strict=True))


def parameters_of(found):
    """Those of an op or an attribute follow from its fields."""
    if isinstance(found, type) and issubclass(found, Op) and found.name:
        operands = [field.name for field in found.spec.operands]
        return [*operands, "*", *(name for name in found.spec.fields if name not in operands)]
    if isinstance(found, type) and issubclass(found, Attribute):
        return [*found.field_names]
    marks = {Parameter.VAR_POSITIONAL: "*", Parameter.VAR_KEYWORD: "**"}
    words = []
    for each in inspect.signature(found).parameters.values():
        if each.kind is Parameter.KEYWORD_ONLY and not any(word[0] == "*" for word in words):
            words.append("*")
        words.append(marks.get(each.kind, "") + each.name + "=" * (each.default is not each.empty))
    return words


def accepts(found, released, is_method=False):
    """Whether each call that fitted the `released` parameters still fits, and means the same."""
    old, new = [word for word in released.split(",") if word], parameters_of(found)[is_method:]
    positional = next((at for at, word in enumerate(old) if word[0] == "*"), len(old))
    has_fields = isinstance(found, type) and issubclass(found, Op | Attribute)
    return (
        [word.rstrip("=") for word in old[:positional]] == [word.rstrip("=") for word in new[:positional]]
        and all(word in (*new, "*") or f"{word}=" in new for word in old)
        and (has_fields or all(word in old or word[0] == "*" or word[-1] == "=" for word in new))
    )


def broken_parts(module, line):
    """The words of a line of names.txt that no longer hold."""
    head, *rest = line.split()
    found = getattr(module, head.partition("(")[0], None)
    for word in (head, *rest) if found is not None else (head,):
        name, is_called, parameters = word.removesuffix(")").partition("(")
        if word is head:
            holds = found is not None and (not is_called or accepts(found, parameters))
        elif word[0] == ".":
            is_method = inspect.isfunction(inspect.getattr_static(found, name[1:], None))
            holds = hasattr(found, name[1:]) and (
                not is_called or accepts(getattr(found, name[1:]), parameters, is_method)
            )
        else:
            holds = found.name == word
        if not holds:
            yield word if word is head else f"{head.partition('(')[0]} {word}"


@pytest.mark.parametrize("name", NAMES)
def test_names(name):
    module, lines = importlib.import_module(name), NAMES[name].splitlines()
    assert [part for line in lines for part in broken_parts(module, line)] == []
    if hasattr(module, "__all__"):
        assert {re.match(r"\w+", line)[0] for line in lines} <= set(module.__all__)


@pytest.mark.parametrize(
    ("line", "broken"),
    [
        ("Builder(loc=) .before(op) .clone(op)", []),
        ("Gone", ["Gone"]),
        ("Builder(place=) .gone .before(anchor)", ["Builder(place=)", "Builder .gone", "Builder .before(anchor)"]),
        (
            "Builder .clone(mapping=,op) .clone() .clone(op=)",
            ["Builder .clone(mapping=,op)", "Builder .clone()", "Builder .clone(op=)"],
        ),
    ],
)
def test_a_break_would_be_seen(line, broken):
    assert [*broken_parts(pyopt.ir, line)] == broken


@pytest.mark.parametrize("line", (RELEASE / "passes.txt").read_text().splitlines(), ids=lambda line: line.split()[0])
def test_passes_and_their_options(line):
    name, *settings = line.split()
    found = pass_class(name)
    defaults = dict(reversed([setting.split("=") for setting in settings]))
    assert vars(found.with_options(" ".join(map("=".join, defaults.items())))) == vars(found())
    for setting in settings:
        option, value = setting.split("=")
        assert (setting in str(found.with_options(setting))) == (value != defaults[option])


FUNCTION = "func.func @main(%x: i32, %m: memref<1xi32>) -> i32 { return %x : i32 }"
OPT_FLAGS = """-o=- --pass-pipeline=cse --allow-unregistered-dialect --check-semantics --max-steps=1000 --verify-each=false
    --split-input-file --verify-diagnostics --keep-names --mlir-print-op-generic --mlir-print-local-scope
    --mlir-print-debuginfo --mlir-elide-elementsattrs-if-larger=4 --mlir-print-ir-before=cse --mlir-print-ir-after=cse
    --mlir-print-ir-before-all --mlir-print-ir-after-all --mlir-print-ir-after-change --mlir-print-ir-after-failure
    --print-ir-diff --trace-patterns --mlir-timing --dump-pass-pipeline --mlir-disable-threading --load-plugin=math"""
RUN_FLAGS = """--entry=main --input=3 --input=[4] --output=y.npy --save-arg=1=m.npy --json --check-leaks --max-steps=9
    --allow-unregistered-dialect --load-plugin=math"""


@pytest.mark.parametrize("dashes", ["-", "--"])
@pytest.mark.parametrize(
    ("program", "flags", "shown"),
    [
        ("pyopt", OPT_FLAGS, '"func.return"(%x)'),
        ("pyopt", "--list-passes", "--cse"),
        ("pyopt", "--help-pass=cse", "becomes:"),
        ("pyopt", "--show-dialects", "arith"),
        ("pyopt", "--update-checks=false --version", "pyopt 0."),
        ("pyopt-run", RUN_FLAGS, "[3]"),
        ("pyopt-run", "--same-as=in.mlir", "same-as:"),
        ("pyopt-run", "--grid=1,1 --block=2x2 --wave-size=32 --help", "Usage: pyopt-run"),
    ],
    ids=lambda value: value.split()[0],
)
def test_flags(program, flags, shown, dashes, tmp_path):
    (tmp_path / "in.mlir").write_text(FUNCTION)
    done = command(program, *[dashes + flag.lstrip("-") for flag in flags.split()], "in.mlir", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert shown in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("plugin", "flag"),
    [("saturating", "--sat-to-arith"), ("shifts", "--multiply-by-shifting"), ("tiled_layout", "--flatten-tiles")],
)
def test_the_example_plugins_as_they_were(plugin, flag):
    text, code = (RELEASE / "plugins" / f"{plugin}.{suffix}" for suffix in ("mlir", "py"))
    done = command("pyopt", text, "--load-plugin", code, flag, "--check-semantics")
    assert done.returncode == 0, done.stderr
    assert command("filecheck", text, stdin=done.stdout).returncode == 0


@pytest.mark.parametrize(("name", "generic"), [("printed.mlir", False), ("printed-generic.mlir", True)])
def test_printed_ir_reads_back_as_itself(name, generic):
    for text in (RELEASE / name).read_text().split("// -----\n"):
        assert pyopt.to_text(pyopt.parse(text, allow_unregistered=True), generic=generic) + "\n" == text
