"""The manual's commands and code run, its links lead somewhere, and its generated pages are current."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import LLVM, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A block of commands or code, and perhaps straight after it one with what it prints.
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)
# These would run this suite again, or take minutes or the network, so they are only checked to be well formed.
REHEARSED = f"""
make() {{ command make -n -C {ROOT} "$@" > /dev/null; }}
pip() {{ command pip "$@" --help > /dev/null; }}
"""


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_its_blocks_run_and_print_what_it_says(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "test").symlink_to(ROOT / "test")
    folders = [Path(sys.executable).parent, LLVM, os.environ["PATH"]]
    environment = {**os.environ, "PATH": os.pathsep.join(map(str, filter(None, folders)))}
    for language, code, shown in BLOCK.findall(page.read_text()):
        if LLVM is None and re.search(r"mlir-opt|mlir-translate|FileCheck", code):
            continue
        program = (
            ["bash", "-eo", "pipefail", "-c", REHEARSED + code] if language == "sh" else [sys.executable, "-c", code]
        )
        done = subprocess.run(
            program, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert done.returncode in ((1, 2) if "error:" in shown else (0,)), f"{code}\n{done.stdout}"
        for line in shown.splitlines():
            assert line.strip() == "..." or line.strip() in done.stdout, f"{code}\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([\w./-]+\.\w+|[\w./-]+/)(?:#[\w-]+)?\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_generated_pages_are_current(tmp_path):
    subprocess.run([sys.executable, shutil.copy(ROOT / "docs/generate.py", tmp_path)], check=True)
    for name in ("passes.md", "dialects.md"):
        assert (ROOT / "docs" / name).read_text() == (tmp_path / name).read_text(), "run `make docs`"
