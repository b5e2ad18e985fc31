"""The layering, the completeness of what stands beside the ops, and the costs that keep pyopt quick."""

import ast
import graphlib
import inspect
import subprocess
import sys

import pytest

import pyopt
from pyopt.algebra import meaning
from pyopt.dialects import llvm
from pyopt.execute import elementwise, evaluate, kernel, translate
from pyopt.execute.grid import simulate
from pyopt.ir import registry
from pyopt.pipeline.passes import all_passes

from support import GPU_DIALECTS, ROOT, python_calls

COMPANIONS = {"canonicalize", "evaluate", "bufferize", "bytecode", "ranges", "semantics", "simulate", "encode"}


def imports_of(path):
    """Every module that the file may import, lazily too."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [("pyopt", ("pyopt.dialects", "pyopt.passes")), ("dialects", ("pyopt.passes", "pyopt.cli"))],
)
def test_layers(folder, forbidden):
    paths = (ROOT / folder).rglob("*.py")
    assert [(path.name, name) for path in paths for name in imports_of(path) if name.startswith(forbidden)] == []


# Each imports only those before it.
ORDER = "memo integers upstream codegen disjoint_sets diagnostics input_files extras process affine ir syntax bytecode algebra analysis rewrite plugins pipeline execute check reduce api cli __main__".split()  # noqa: SIM905


def test_the_parts_of_the_core_import_in_one_direction():
    """Imports inside functions count, and so do those for type checkers."""
    upward = []
    for path in (ROOT / "pyopt").rglob("*.py"):
        own = path.relative_to(ROOT / "pyopt").parts[0].removesuffix(".py")
        imported = {name.split(".")[1] for name in imports_of(path) if name.startswith("pyopt.")} - {"__version__"}
        if own != "__init__":
            upward += [(str(path), name) for name in imported if name not in ORDER[: ORDER.index(own) + 1]]
    assert upward == []


def test_the_core_spells_no_name_of_an_op():
    names = {op.name for op in registry.all_ops()}
    trees = {path: ast.parse(path.read_text()) for path in (ROOT / "pyopt").rglob("*.py")}
    strings = [
        (path.name, node.value)
        for path, tree in trees.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant)
    ]
    assert [each for each in strings if each[1] in names] == []


def test_an_op_has_one_rule():
    """A load or store also has the translator's shortcut, and an op on pointers a kernel that runs it on addresses."""
    tables = (meaning, elementwise, kernel, evaluate, translate, simulate)
    twice = [op.name for op in registry.all_ops() if sum(len(table.all_for(op)) for table in tables) > 1]
    on_pointers = [f"llvm.{name}" for name in ("addrspacecast", "getelementptr", "icmp", "inttoptr", "ptrtoint")]
    assert sorted(twice) == [*on_pointers, "memref.load", "memref.store"]


def loaded_by(code):
    script = f"{code}\nimport sys; print(*sys.modules, file=sys.stderr)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr.split()
    )


def test_op_definitions_have_no_cycles_among_dialects():
    graph = {}
    for name in loaded_by("from pyopt.ir import registry; registry.all_ops()"):
        parts = name.split(".")
        if parts[:2] == ["pyopt", "dialects"] and len(parts) > 2:
            assert not COMPANIONS & set(parts), f"{name} is loaded with the ops"
            path = ROOT.joinpath(*parts[1:])
            imported = imports_of(path / "__init__.py" if path.is_dir() else path.with_suffix(".py"))
            others = {each.split(".")[2] for each in imported if each.startswith("pyopt.dialects.")}
            graph.setdefault(parts[2], set()).update(others - {parts[2]})
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) > 10


def test_every_op_and_pass_is_documented():
    assert [each.name for each in (*registry.all_ops(), *all_passes()) if not each.__doc__] == []


@pytest.mark.parametrize("found", all_passes(), ids=lambda each: each.name)
def test_every_pass_has_an_example_that_runs(found):
    assert found.example
    with pyopt.handling_diagnostics(lambda diagnostic: None):
        module = pyopt.run_passes(pyopt.parse(inspect.cleandoc(found.example), allow_unregistered=True), [found()])
    assert pyopt.to_text(module)


def test_every_op_that_can_run_has_an_evaluation():
    """Terminators, definitions and linalg.index are run by the op around them, and kernels by the simulator."""
    tables = (evaluate, translate, elementwise, kernel, meaning)
    ops = [op for op in registry.all_ops() if op.dialect not in (*GPU_DIALECTS, "normalform", "transform")]
    ops = [op for op in ops if not issubclass(op, llvm.ForeignOp) and op.__module__ != llvm.Comdat.__module__]
    missing = {op.name for op in ops if not op.is_terminator and not any(table.get(op) for table in tables)}
    assert sorted(missing) == sorted(
        [
            "builtin.module",
            "func.func",
            "memref.global",
            "omp.declare_reduction",
            "llvm.func",
            "llvm.intr.vscale",
            "llvm.landingpad",
            "llvm.mlir.global",
            "linalg.index",
            "vector.scalable.extract",
            "vector.scalable.insert",
        ]
    )


SCALARS = "func.func @f(%x: i32) -> i32 {{\n{}return %v{} : i32\n}}"


def chain(length):
    lines = "".join(
        f"%v{at + 1} = arith.{['muli', 'xori'][at % 2]} %v{at}, %v{at // 2} : i32\n" for at in range(length)
    )
    return SCALARS.format(lines, length).replace("%x", "%v0")


def test_a_round_trip_imports_little(tmp_path):
    (tmp_path / "in.mlir").write_text(chain(3))
    arguments = [str(tmp_path / "in.mlir"), "-o", str(tmp_path / "out.mlir")]
    loaded = loaded_by(f"from pyopt.cli import crash, opt; assert not crash.run_command(opt.command, {arguments})")
    assert not loaded & {
        "numpy",
        "rich",
        "lark",
        "importlib.metadata",
        "pyopt.dialects.linalg",
        "pyopt.rewrite",
    }
    assert len([name for name in loaded if name.startswith("pyopt")]) <= 90


@pytest.mark.parametrize(
    "arguments",
    [
        "dense_layer.mlir --tensors-to-loops --inline --sccp",
        "rlwe.mlir --polynomial-to-standard",
        "wave_matmul.mlir --wave-compile",
    ],
)
def test_a_lowering_imports_no_dialect_that_it_has_no_use_for(arguments, tmp_path):
    name, *flags = arguments.split()
    arguments = [str(ROOT / "examples" / name), *flags, "-o", str(tmp_path / "out.mlir")]
    loaded = loaded_by(f"from pyopt.cli import crash, opt; assert not crash.run_command(opt.command, {arguments})")
    others = [
        "bgv",
        "ckks",
        "complex",
        "flow",
        "hal",
        "index",
        "iree_codegen",
        "llvm",
        "nvgpu",
        "omp",
        "random",
        "rocdl",
        "stream",
        "transform",
    ]
    assert [each for each in others if f"pyopt.dialects.{each}" in loaded] == []


@pytest.mark.parametrize(("passes", "most"), [("", 12), ("canonicalize,cse", 24)])
def test_python_calls_for_each_op(passes, most):
    def calls(length):
        text = chain(length)
        return python_calls(lambda: pyopt.to_text(pyopt.run_passes(pyopt.parse(text), passes)))

    calls(10)
    assert (calls(2000) - calls(1000)) / 1000 <= most
