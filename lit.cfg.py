# ruff: noqa: F821 (lit provides `config` and `lit_config`)
"""Runs the .mlir files under test/. `-Dfilecheck=llvm` checks with LLVM's FileCheck instead of the Python one."""

import os
import shutil
import sys
from pathlib import Path

import lit.formats

root = Path(__file__).parent
config.name = "pyopt"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.excludes = ["Inputs", "unit"]
config.test_source_root = str(root)
config.test_exec_root = str(root / "build" / "lit")

folders = [str(Path(sys.executable).parent)]
if mlir_opt := shutil.which("mlir-opt-22"):
    config.available_features.add("llvm")
    llvm = Path(mlir_opt).resolve().parent
    folders.append(str(llvm))
    config.substitutions.append(("%llvm_lib", str(llvm.parent / "lib")))
config.environment["PATH"] = os.pathsep.join([*folders, os.environ["PATH"]])

if lit_config.params.get("filecheck") != "llvm":
    config.substitutions.append((r"\bFileCheck\b", "filecheck"))
elif not mlir_opt:
    lit_config.fatal("LLVM's FileCheck needs the packages mlir-22-tools and llvm-22-tools")
config.substitutions.append((r"\bnot (?=pyopt|mlir-opt)", f"{sys.executable} {root / 'test' / 'fails.py'} "))
