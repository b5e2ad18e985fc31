import re
import shutil
import subprocess
import sys
import venv
import zipfile

import pytest

from support import ROOT


@pytest.fixture
def source(tmp_path):
    for folder in ("pyopt", "dialects", "passes"):
        shutil.copytree(ROOT / folder, tmp_path / "source" / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, tmp_path / "source")
    return tmp_path / "source"


def test_the_wheel_is_whole_and_has_one_top_level_name(tmp_path, source):
    expected = {path.relative_to(source).as_posix() for path in source.glob("*/**/*") if path.is_file()}
    pip = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--no-build-isolation", "-w", tmp_path, source]
    subprocess.run(pip, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert names == {name if name.startswith("pyopt/") else f"pyopt/{name}" for name in expected}


def installed(source, *flags):
    """The Python of a new environment that has only pyopt."""
    venv.create(folder := source.with_name("venv"))
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    subprocess.run([*pip, "--prefix", folder, *flags, source], check=True, capture_output=True)
    return folder / "bin" / "python"


@pytest.mark.parametrize("flags", [[], ["-e"]], ids=["wheel", "editable"])
def test_mypy_passes_the_example_plugins_and_finds_each_planted_mistake(tmp_path, source, flags):
    mistakes = ROOT / "test/Inputs/typing_mistakes.py"
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", installed(source, *flags)]
    plugins = [shutil.copy(path, tmp_path) for path in (mistakes, *ROOT.glob("examples/plugins/*.py"))]
    report = subprocess.run([*mypy, *plugins], cwd=tmp_path, capture_output=True, text=True).stdout
    planted = {
        f"{mistakes.name}:{at}" for at, line in enumerate(mistakes.read_text().split("\n"), 1) if "# wrong" in line
    }
    assert set(re.findall(r"^(\S+): error", report, re.MULTILINE)) == planted, report


def test_an_editable_install_runs_files_that_are_added_later(tmp_path, source):
    python = installed(source, "-e")
    (source / "passes/later.py").write_text("from pyopt.pipeline import Pass\nclass Later(Pass, name='later'): ...")
    code = "from pyopt import *; from pyopt.pipeline import create_pass; print(create_pass('later'), parse.__name__)"
    assert subprocess.run([python, "-c", code], cwd=tmp_path, capture_output=True, text=True).stdout == "later parse\n"


def test_python_started_in_a_clone_finds_the_dialects_and_passes():
    code = "import pyopt; print(pyopt.run_passes(pyopt.parse('func.func private @f()'), [pyopt.pipeline.create_pass('cse')]))"
    done = subprocess.run([sys.executable, "-S", "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert "func.func private @f()" in done.stdout, done.stderr
