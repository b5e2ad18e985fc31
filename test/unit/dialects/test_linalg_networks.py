"""Whole networks, as torch-mlir exports them, and every named op, against PyTorch and mlir-opt."""

import re

import numpy as np
import pytest

from pyopt.dialects import linalg
from pyopt.syntax import PrintOptions, print_op

from support import ROOT, llvm, module_of, needs_llvm
from support.running import outcome

MODELS = ROOT / "test/Inputs/models"
NETWORKS = pytest.mark.parametrize("name", ["mlp", "resnet", "bert", "gpt2"])
NAMED_OPS = ROOT / "test/dialects/linalg/roundtrip-named.mlir"
BUFFERIZE = "--one-shot-bufferize=bufferize-function-boundaries"


def assert_gives_pytorchs_output(name, text):
    (result,) = outcome(text, np.load(MODELS / f"{name}.input.npy")).results
    np.testing.assert_allclose(result, np.load(MODELS / f"{name}.expected.npy"), rtol=0, atol=1e-4)


@NETWORKS
def test_output_is_that_of_pytorch(name):
    assert_gives_pytorchs_output(name, (MODELS / f"{name}.mlir").read_text())


@needs_llvm
@NETWORKS
def test_output_on_buffers_is_that_of_pytorch(name):
    assert_gives_pytorchs_output(name, llvm("mlir-opt", MODELS / f"{name}.mlir", BUFFERIZE))


@needs_llvm
def test_output_of_mlir_opts_loops_is_that_of_pytorch():
    loops = llvm("mlir-opt", MODELS / "mlp.mlir", BUFFERIZE, "--convert-linalg-to-affine-loops")
    assert_gives_pytorchs_output("mlp", loops)


@needs_llvm
@NETWORKS
def test_loops_are_those_of_mlir_opt(name):
    buffers = llvm("mlir-opt", MODELS / f"{name}.mlir", BUFFERIZE)
    expected = llvm("mlir-opt", "--convert-linalg-to-affine-loops", stdin=buffers)
    assert print_op(module_of(buffers, "convert-linalg-to-affine-loops")) + "\n" == expected


@needs_llvm
@NETWORKS
def test_text_is_that_of_mlir_opt(name):
    module = module_of((MODELS / f"{name}.mlir").read_text())
    assert print_op(module) + "\n" == llvm("mlir-opt", MODELS / f"{name}.mlir")
    generic = llvm("mlir-opt", MODELS / f"{name}.mlir", "--mlir-print-op-generic")
    assert print_op(module, PrintOptions(generic=True)) + "\n" == generic


@needs_llvm
@pytest.mark.parametrize(
    "name", ["linalg-generalize-named-ops", "convert-linalg-to-loops", "convert-linalg-to-affine-loops"]
)
def test_named_ops_lower_as_in_mlir_opt(name):
    def without_constants(text):
        return re.sub(r".*arith.constant.*\n|(?<=%cst)_\d+|(?<=%dim)_\d+|(?<=%in)_\d+", "", text)

    ours = print_op(module_of(NAMED_OPS.read_text(), name)) + "\n"
    assert without_constants(ours) == without_constants(llvm("mlir-opt", NAMED_OPS, f"--{name}"))


def test_named_ops_store_neither_maps_nor_iterators():
    for path in (ROOT / "test/dialects/linalg").glob("roundtrip*.mlir"):
        generic_form = print_op(module_of(path.read_text()), PrintOptions(generic=True))
        for op in module_of(generic_form).find(linalg.NamedOp):
            is_remapped = isinstance(op, linalg.RemappableOp) and op.indexing_maps != op.usual_maps
            assert [name for name in op.attrs if "indexing" in name or "iterator" in name] == [
                "indexing_maps"
            ] * is_remapped
            assert type(op.iterator_types) is tuple
            assert all(isinstance(each, linalg.IteratorType) for each in op.iterator_types)
