"""Random chains of views, judged by numpy's views and by mlir-runner."""

import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyopt.dialects import arith, build, func, memref
from pyopt.ir import Builder, IRError, MemRefType, StridedLayout, i32, index
from pyopt.ir.interfaces.reassociation import groups_of
from pyopt.ir.interfaces.slices import Slice

from support import module_of, needs_llvm, seeded
from support.native import run_with_mlir_runner
from support.running import outcome, run

SHAPE = (4, 6, 4)
BASE = MemRefType(SHAPE, i32)
seeds = st.integers(0, 1 << 32)


def numbered():
    return np.arange(np.prod(SHAPE), dtype=np.int32).reshape(SHAPE)


class Views:
    """A function that views its buffer, returns a copy of the view and an element of it, and zeroes that element.

    The buffer holds each element's position, so `model`, numpy's view, says where each element of `view` lies.
    """

    def __init__(self, seed, for_llvm=False):
        self.random, self.numbers, self.for_llvm = random.Random(seed), [], for_llvm
        self.function = func.Func.define(f"views{seed}", [BASE], [])
        self.b = b = Builder().at_end(self.function.body.block)
        self.view, self.model = self.function.body.args[0], numbered()
        steps = [self.subview, self.subview, self.transpose, self.expand, self.collapse, self.cast, self.reinterpret]
        for _ in range(self.random.randint(1, 5)):
            self.random.choice(steps)()
        self.place = tuple(map(self.random.randrange, self.model.shape))
        indices = [arith.index_value(b, self.entry(at)) for at in self.place]
        copy = build.empty_like(b, self.view)
        b.insert(memref.Copy(self.view, copy))
        element = b(memref.Load(self.view, indices))
        b.insert(memref.Store(b(arith.Constant.of(0, i32)), self.view, indices))
        b.insert(func.Return([copy, element]))
        self.function.set_signature(self.function.body.block.arg_types, [copy.type, i32])

    def entry(self, number, is_dynamic=None):
        """The number itself, a constant, or an argument that will have that value."""
        if not (self.random.random() < 0.4 if is_dynamic is None else is_dynamic):
            return number
        if self.random.random() < 0.4:
            return arith.index_value(self.b, number)
        self.numbers.append(number)
        return self.function.body.block.add_arg(index)

    def subview(self):
        offsets = [self.random.randrange(size) for size in self.model.shape]
        steps = [self.random.choice([1, 1, 1, 2, -1]) for _ in offsets]
        rest = self.model[(*map(slice, offsets, [None] * len(steps), steps), ...)]
        sizes = [self.random.choice([size, self.random.randint(1, size)]) for size in rest.shape]
        part = Slice(*[list(map(self.entry, each)) for each in (offsets, sizes, steps)])
        dropped = [dim for dim, size in enumerate(part.shape) if size == 1 and self.random.random() < 0.5]
        # mlir-opt can crash where it has to work out which of the unit dimensions are dropped.
        if self.for_llvm and dropped:
            dropped = [dim for dim, size in enumerate(part.shape) if size == 1]
        self.view = self.b(memref.SubView.dropping(self.view, part, dropped))
        self.model = rest[(*map(slice, sizes), ...)].squeeze(tuple(dropped))

    def transpose(self):
        order = self.random.sample(range(self.model.ndim), self.model.ndim)
        if order:
            self.view, self.model = self.b(memref.Transpose.of(self.view, order)), self.model.transpose(order)

    def expand(self):
        groups, entries = [], []
        for size, stated in zip(self.model.shape, self.view.type.shape, strict=True):
            factor = self.random.choice([each for each in range(1, size + 1) if size % each == 0])
            groups.append([factor, size // factor] if self.random.random() < 0.5 else [size])
            dynamic = self.random.randrange(len(groups[-1])) if stated is None else None
            entries += [self.entry(part, at == dynamic) for at, part in enumerate(groups[-1])]
        self.view = self.b(memref.ExpandShape.of(self.view, groups_of(map(len, groups)), entries))
        self.model = self.model.reshape([size for group in groups for size in group])

    def collapse(self):
        if self.model.ndim < 2:
            return
        at, shape = self.random.randrange(self.model.ndim - 1), self.model.shape
        groups = groups_of([1] * at + [2] + [1] * (len(shape) - at - 2))
        merged = self.model.reshape(*shape[:at], -1, *shape[at + 2 :])
        # mlir-opt's lowering of collapse_shape takes the stride of a dynamic dimension even if its size is one.
        has_dynamic_unit = any(shape[dim] == 1 and self.view.type.shape[dim] is None for dim in (at, at + 1))
        is_allowed = memref.collapsed_type(self.view.type, groups) and not (self.for_llvm and has_dynamic_unit)
        # numpy copies exactly where the dimensions are not contiguous.
        if is_allowed and np.shares_memory(merged, self.model):
            self.view, self.model = self.b(memref.CollapseShape.of(self.view, groups)), merged

    def cast(self):
        type = self.view.type
        offset, *rest = [None if self.random.random() < 0.5 else each for each in memref.layout_numbers(type)]
        vaguer = type.replace(shape=tuple(rest[: type.rank]), layout=StridedLayout(tuple(rest[type.rank :]), offset))
        self.view = self.b(memref.Cast(self.view, result=vaguer))

    def reinterpret(self):
        offset, sizes, strides = self.random.randrange(20), [3, 4], [self.random.randint(4, 12), 1]
        entries = [list(map(self.entry, each)) for each in (sizes, strides)]
        self.view = self.b(memref.ReinterpretCast.of(self.view, self.entry(offset), *entries))
        self.model = np.lib.stride_tricks.as_strided(numbered().ravel()[offset:], sizes, [4 * each for each in strides])


@pytest.mark.parametrize("pipeline", ["", "canonicalize", "expand-strided-metadata", "fold-memref-alias-ops"])
@seeded(60)
@given(seeds)
def test_views_are_numpys(pipeline, seed):
    views = Views(seed)
    ran = outcome(str(views.function), numbered(), *views.numbers, pipeline=pipeline)
    position = views.model[views.place]
    assert [each.tolist() for each in ran.results] == [views.model.tolist(), position]
    assert ran.buffers[0].data.tolist() == np.where(numbered() == position, 0, numbered()).tolist()


def printing_call(views, at):
    """Runs the function on a fresh numbered buffer, and prints its results and the buffer."""
    signature, numbers = views.function.function_type, views.numbers
    constants = [f"%n{at}_{each} = arith.constant {number} : index" for each, number in enumerate(numbers)]
    arguments = "".join(f", %n{at}_{each}" for each in range(len(numbers)))
    printed = [(f"%r{at}#0", signature.results[0]), ("%buffer", BASE)]
    return "\n".join(
        [
            *constants,
            f"memref.copy %numbered, %buffer : {BASE} to {BASE}",
            f"%r{at}:2 = func.call @{views.function.sym_name}(%buffer{arguments}) : {signature}",
            f"vector.print %r{at}#1 : i32",
            *[
                f"%any{at}_{each} = memref.cast {value} : {type} to memref<*xi32>\n"
                f"func.call @printMemrefI32(%any{at}_{each}) : (memref<*xi32>) -> ()"
                for each, (value, type) in enumerate(printed)
            ],
        ]
    )


@needs_llvm
@pytest.mark.parametrize("first", [0, 40])
def test_views_are_mlir_runners(first):
    programs = [Views(first + at, for_llvm=True) for at in range(40)]
    functions = "\n".join(str(views.function) for views in programs)
    calls = "\n".join(printing_call(views, at) for at, views in enumerate(programs))
    text = f"""{functions}
    memref.global "private" constant @numbered : {BASE} = dense<{numbered().tolist()}>
    func.func private @printMemrefI32(memref<*xi32>)
    func.func @main() {{
      %numbered = memref.get_global @numbered : {BASE}
      %buffer = memref.alloc() : {BASE}
      {calls}
      return
    }}"""
    printed = []
    run(module_of(text), write=printed.append)
    assert len(printed) >= 3 * len(programs)
    ours, native = [re.sub(r"base@ = \w+", "", each).split() for each in ("".join(printed), run_with_mlir_runner(text))]
    assert ours == native


def test_reinterpret_cast_derives_its_operands_from_a_type():
    function = func.Func.define("f", [BASE, index, index], [])
    buffer, start, rows = function.body.args
    type = MemRefType((None, 3), i32, StridedLayout((3, 1), None))
    cast = memref.ReinterpretCast.to(buffer, type, [start, rows])
    assert (cast.offset, cast.sizes, cast.strides) == (start, [rows, 3], [3, 1])
    assert memref.ReinterpretCast.of(buffer, start, [rows, 3], [3, 1]).result.type is type
    with pytest.raises(IRError, match="needs 2 dynamic values, but got 1"):
        memref.ReinterpretCast.to(buffer, type, [start])
