import shutil
import subprocess
import sys
import zipfile

from support import ROOT


def test_the_wheel_is_whole_and_has_one_top_level_name(tmp_path):
    source = tmp_path / "source"
    for folder in ("pyopt", "dialects", "passes"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    expected = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    pip = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--no-build-isolation", "-w", tmp_path, source]
    subprocess.run(pip, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert names == {name if name.startswith("pyopt/") else f"pyopt/{name}" for name in expected}


def test_python_started_in_a_clone_finds_the_dialects_and_passes():
    code = "import pyopt; print(pyopt.run_passes(pyopt.parse('func.func private @f()'), [pyopt.pipeline.create_pass('cse')]))"
    done = subprocess.run([sys.executable, "-S", "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert "func.func private @f()" in done.stdout, done.stderr
