"""Whole networks through bufferization, its interface as a plugin uses it, and the dialect's own ops when run."""

from functools import cache

import numpy as np
import pytest

from pyopt.dialects import arith, bufferization, memref
from pyopt.dialects.bufferization.interface import Bufferizable, Use, bufferizable
from pyopt.ir import AnyTensor, AnyType, IRError, Operand, Pure, Result, TensorType, f32, i1, i32, registry, same_as
from pyopt.process import tuned_process

from support import ROOT, module_of, needs_llvm
from support.native import Native
from support.running import assert_same_meaning, outcome, run

MODELS = ROOT / "test/Inputs/models"
BUFFERIZE = "convert-elementwise-to-linalg,one-shot-bufferize{bufferize-function-boundaries}"
THREE_PASSES = f"{BUFFERIZE},convert-linalg-to-affine-loops"
# The allocations and copies that mlir-opt 22 leaves after the three passes.
UPSTREAM = {"mlp": (14, 2), "resnet": (56, 34), "bert": (111, 63), "gpt2": (108, 55)}
NETWORKS = pytest.mark.parametrize("name", UPSTREAM)


@cache
def lowered(name, pipeline):
    return module_of((MODELS / f"{name}.mlir").read_text(), pipeline)


def assert_gives_pytorchs_output(name, function):
    (result,) = function(np.load(MODELS / f"{name}.input.npy"))
    np.testing.assert_allclose(result, np.load(MODELS / f"{name}.expected.npy"), rtol=0, atol=1e-4)


@NETWORKS
def test_no_more_allocations_or_copies_than_upstream(name):
    module, (allocations, copies) = lowered(name, THREE_PASSES), UPSTREAM[name]
    assert len(module.find(memref.Alloc)) <= allocations
    assert len(module.find(memref.Copy)) <= copies


def test_lowering_a_network_keeps_its_meaning():
    assert_same_meaning((MODELS / "mlp.mlir").read_text(), THREE_PASSES)


@needs_llvm
@NETWORKS
def test_native_code_gives_pytorchs_output(name):
    assert_gives_pytorchs_output(name, Native(str(lowered(name, THREE_PASSES)), optimize="-O0"))


@NETWORKS
def test_tensors_to_loops_copies_only_to_pad_and_leaks_nothing(name):
    module = lowered(name, "tensors-to-loops")
    assert len(module.find(memref.Copy)) == (18 if name == "resnet" else 0)
    assert_gives_pytorchs_output(name, lambda given: outcome(module, given, check_leaks=True).results)


def test_every_op_on_tensors_can_be_bufferized():
    def takes_tensors(field):
        types = [TensorType((2,) * rank, element) for rank in range(7) for element in (i32, i1, f32)]
        return field.constraint not in (None, AnyType) and any(map(field.constraint.accepts, types))

    dialects = ("arith", "math", "tensor", "linalg", "scf", "cf", "affine", "vector", "bufferization")
    missing = {
        op.name
        for name in dialects
        for op in registry.find_dialect(name).ops.values()
        if any(map(takes_tensors, (*op.spec.operands, *op.spec.results))) and bufferizable.get(op) is None
    }
    assert missing == {f"linalg.winograd_{part}_transform" for part in ("filter", "input", "output")}


def test_a_plugins_op_is_handed_a_copy_only_when_it_needs_one(monkeypatch):
    monkeypatch.setitem(registry._dialects, "plugin", registry.Dialect("plugin"))

    class Clear(Pure, name="plugin.clear"):
        source = Operand(AnyTensor)
        result = Result(same_as(source))
        syntax = "$source attr-dict `:` type($source)"

    @bufferizable(Clear)
    class _(Bufferizable[Clear]):
        def use(self, at):
            return Use(writes=True, aliases=self.op.results)

        def rewrite(self, rewriter):
            buffer = rewriter.buffer(self.op.source)
            first = arith.index_value(rewriter, 0)
            rewriter.insert(memref.Store(rewriter(arith.Constant.of(0, i32)), buffer, [first]))
            rewriter.replace_with_buffers(self.op, [buffer])

    text = """
        func.func @main(%t: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
          %once = plugin.clear %t : tensor<2xi32>
          %twice = plugin.clear %once : tensor<2xi32>
          return %t, %twice : tensor<2xi32>, tensor<2xi32>
        }
    """
    module = module_of(text, BUFFERIZE)
    assert len(module.find(memref.Copy)) == 1
    assert run(module, [5, 6]) == [[5, 6], [0, 6]]


def test_unknown_ops_keep_their_tensors():
    text = """
        func.func @main(%t: tensor<2xi32>, %x: i32, %i: index) -> tensor<2xi32> {
          %made = "other.make"(%t) : (tensor<2xi32>) -> tensor<2xi32>
          %r = tensor.insert %x into %made[%i] : tensor<2xi32>
          return %r : tensor<2xi32>
        }
    """
    module = module_of(text, "one-shot-bufferize{bufferize-function-boundaries allow-unknown-ops}", True)
    assert [len(module.find(kind)) for kind in (bufferization.ToTensor, bufferization.ToBuffer, memref.Copy)] == [
        1,
        1,
        1,
    ]


def test_deep_nesting():
    depth, type_ = 990, "tensor<1xi32>"
    heads = [
        f"%r{at} = scf.for %i{at} = %c0 to %c1 step %c1 iter_args(%t{at + 1} = %t{at}) -> {type_} {{"
        for at in range(depth)
    ]
    tails = [f"scf.yield %r{at} : {type_}\n}}" for at in range(depth, 0, -1)]
    body = "\n".join([*heads, f"%r{depth} = tensor.insert %x into %t{depth}[%c0] : {type_}", *tails])
    text = (
        f"func.func @f(%t0: {type_}, %x: i32, %c0: index, %c1: index) -> {type_} {{\n{body}\nreturn %r0 : {type_}\n}}"
    )
    with tuned_process():
        ops = module_of(text, BUFFERIZE).walk()
    assert [op.name for op in ops if op.dialect == "memref"] == ["memref.store"]


DEALLOC = """
    func.func @main(%owned: i1, %keep: i1) -> i1 {
      %a = memref.alloc() : memref<2xi32>
      %b = memref.alloca() : memref<2xi32>
      %kept = arith.select %keep, %a, %b : memref<2xi32>
      %r = bufferization.dealloc (%a, %a : memref<2xi32>, memref<2xi32>) if (%owned, %owned)
          retain (%kept : memref<2xi32>)
      return %r : i1
    }
"""


def test_dealloc_frees_once_what_is_owned_and_not_retained():
    assert run(DEALLOC, True, False, check_leaks=True) == [False]
    assert run(DEALLOC, True, True) == [True]
    for inputs in ((True, True), (False, False)):
        with pytest.raises(IRError, match="leak"):
            run(DEALLOC, *inputs, check_leaks=True)


def test_a_read_only_buffer_of_a_tensor_cannot_be_written():
    text = """
        func.func @main(%t: tensor<2x2xi32>, %x: i32, %i: index) -> tensor<2x2xi32> {
          %m = bufferization.to_buffer %t FLAG : tensor<2x2xi32> to memref<2x2xi32, strided<[1, ?], offset: 3>>
          memref.store %x, %m[%i, %i] : memref<2x2xi32, strided<[1, ?], offset: 3>>
          %r = bufferization.to_tensor %m : memref<2x2xi32, strided<[1, ?], offset: 3>> to tensor<2x2xi32>
          return %r : tensor<2x2xi32>
        }
    """
    assert run(text.replace("FLAG", ""), [[1, 2], [3, 4]], 9, 1) == [[[1, 2], [3, 9]]]
    with pytest.raises(IRError, match="write to a constant"):
        run(text.replace("FLAG", "read_only"), [[1, 2], [3, 4]], 9, 1)
