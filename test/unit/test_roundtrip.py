"""Every `roundtrip*.mlir` under test/ reads back as itself, prints as mlir-opt prints it, and they cover every op."""

import pytest

from pyopt.ir import registry
from pyopt.syntax import PrintOptions, print_op

from support import ROOT, llvm, module_of, needs_llvm

FILES = sorted((ROOT / "test").rglob("roundtrip*.mlir"))
NOT_UPSTREAM = {"ckks", "flow", "hal", "mod_arith", "normalform", "polynomial", "random", "rns", "stream", "wave"}
GENERIC = PrintOptions(generic=True)


def name(path):
    return f"{path.parent.name}/{path.name}"


def chunks(path):
    return path.read_text().split("// -----")


def read(text):
    return module_of(text, allow_unregistered=True)


@pytest.mark.parametrize("path", FILES, ids=name)
def test_both_forms_read_back(path):
    for text in chunks(path):
        module = read(text)
        custom = print_op(module)
        assert print_op(read(custom)) == custom
        assert print_op(read(print_op(module, GENERIC))) == custom


@needs_llvm
@pytest.mark.parametrize("path", [each for each in FILES if each.parent.name not in NOT_UPSTREAM], ids=name)
@pytest.mark.parametrize("options", [PrintOptions(), GENERIC], ids=["custom", "generic"])
def test_text_is_that_of_mlir_opt(path, options):
    flags = ["--allow-unregistered-dialect", "--split-input-file", *["--mlir-print-op-generic"] * options.generic]
    ours = "// -----\n".join(print_op(read(text), options) + "\n" for text in chunks(path))
    assert ours == llvm("mlir-opt", path, *flags)


@pytest.mark.parametrize("dialect", registry.dialect_names())
def test_every_op_is_in_a_roundtrip_file(dialect):
    paths = [path for path in FILES if path.parent.name == dialect]
    mentioned = {op.name for path in paths for text in chunks(path) for op in read(text).walk()}
    assert sorted(registry.find_dialect(dialect).ops.keys() - mentioned) == []
