"""Rewriting one structured op as others keeps the meaning."""

from random import Random

import numpy as np
import pytest

import pyopt
from pyopt.dialects import func, linalg, tensor
from pyopt.ir import IntegerAttr, dialect
from pyopt.passes import schedule

from support.structured_ops import PRODUCT_SUM, around, declines, generic, keeps_meaning

WINDOW_OPS = [kind for kind in dialect("linalg").ops.values() if "+" in getattr(kind, "layout", "")]
PLAIN_WINDOW_OPS = [kind for kind in WINDOW_OPS if "_" not in kind.layout]
COUNTING = "%i = linalg.index 0 : index\n%j = arith.index_cast %i : index to i32\n%p = arith.muli %a0, %j : i32\n"


def window_op(kind, random, element="i32", fixed=None, dynamic=""):
    """With random sizes, strides and dilations. `fixed` has the sizes of some letters of the layout."""
    loops, operands = kind.layout.split(":")
    sizes = {loop: random.randint(1, 3) for loop in loops} | (fixed or {})
    count, has_steps = operands.count("+"), issubclass(kind, linalg.WindowOp)
    strides, dilations = ([random.randint(1, 1 + has_steps) for _ in range(count)] for _ in range(2))
    steps = iter(zip(strides, dilations, strict=True))

    def size(word):
        return sizes.get(word) or 1 + sum(
            (sizes[loop] - 1) * step for loop, step in zip(word[::2], next(steps), strict=True)
        )

    words = [each.split() for each in operands.replace("->", ",").split(",")]
    hidden = {(at, dim) for at, each in enumerate(words) for dim, word in enumerate(each) if word in dynamic}
    type = f"tensor<{count}xi64>"
    attrs = f"{{strides = dense<{strides}> : {type}, dilations = dense<{dilations}> : {type}}}" * has_steps
    return around(f"{kind.name} {attrs} {{ins_outs}}", [[*map(size, each)] for each in words], element, hidden)


def named(name):
    return dialect("linalg").ops[f"linalg.{name}"]


@pytest.mark.parametrize("kind", PLAIN_WINDOW_OPS, ids=lambda kind: kind.name)
def test_specializing_undoes_generalizing(kind):
    module = pyopt.parse(window_op(kind, Random(kind.name)))
    (op,) = module.find(linalg.Structured)
    maps, back = op.indexing_maps, schedule.specialize(schedule.generalize(op))
    assert (back.name, back.indexing_maps) == (kind.name, maps)
    pyopt.verify(module)


@pytest.mark.parametrize(
    ("layout", "body", "name"),
    [
        ("km nk mn", PRODUCT_SUM, "matmul"),
        ("bmk bkn bmn", "%p = arith.muli %a1, %a0 : i32\n%r = arith.addi %p, %a2 : i32", "batch_matmul"),
        ("mn mn mn", "%r = arith.subi %a1, %a0 : i32", "sub"),
        ("kmn nkm", None, "transpose"),
        ("mn nkm", None, None),
        ("nm nkm", None, "broadcast"),
        ("mk kn mn", "%p = arith.muli %a0, %a0 : i32\n%r = arith.addi %p, %a2 : i32", None),
        ("mn mn mn", "%r = arith.subi %a0, %a2 : i32", None),
    ],
)
def test_specialize(layout, body, name):
    sizes = dict(zip(sorted(set(layout) - {" "}), [2, 3, 4, 5], strict=False))
    text = generic(layout, sizes, body or "", dynamic="m").replace("yield %r", f"yield {'%r' if body else '%a0'}")
    if name is None:
        declines(text, schedule.specialize, "none of the named ops")
    else:
        assert f"linalg.{name} " in str(keeps_meaning(text, schedule.specialize))


@pytest.mark.parametrize("seed", range(12))
def test_split_reduction(seed):
    random = Random(seed)
    layout, body = random.choice(
        [
            ("mk kn mn", PRODUCT_SUM),
            ("km m", "%r = arith.minui %a0, %a1 : i32"),
            ("mk m", COUNTING + "%r = arith.xori %p, %a1 : i32"),
        ]
    )
    sizes = {loop: random.choice([0, 1, 3]) for loop in sorted(set(layout) - {" "})} | {"k": random.choice([2, 6])}
    options = [{}, {"inner_parallel": True}, {"by_scaling": True}][seed % 3]
    text = generic(layout, sizes, body, dynamic=random.choice(["", "m"]))
    keeps_meaning(text, lambda op: schedule.split_reduction(op, 2, random.randint(0, 1), allocate=seed > 8, **options))


@pytest.mark.parametrize(("step", "factor", "why"), [("subi", 2, "order of terms"), ("addi", 3, "that 3 divides")])
def test_split_reduction_declines(step, factor, why):
    text = generic("k ", {"k": 4}, f"%r = arith.{step} %a0, %a1 : i32")
    declines(text, lambda op: schedule.split_reduction(op, factor), why)


@pytest.mark.parametrize("kind", [kind for kind in PLAIN_WINDOW_OPS if "conv" in kind.name], ids=lambda kind: kind.name)
def test_im2col(kind):
    random = Random(kind.name)
    text = window_op(kind, random, fixed={"n": 2}, dynamic="" if "depthwise" in kind.name else random.choice("nfx"))
    after = keeps_meaning(text, schedule.im2col)
    assert not after.find(kind)


@pytest.mark.parametrize("name", ["conv_2d", "conv_2d_nchw_fchw", "depthwise_conv_2d_nhwc_hwc", "pooling_nhwc_max"])
@pytest.mark.parametrize("unit", ["hH", "wW"])
def test_drop_unit_window(name, unit):
    text = window_op(named(name), Random(name), fixed=dict.fromkeys("hwHW", 2) | dict.fromkeys(unit, 1), dynamic="nc")
    keeps_meaning(text, schedule.drop_unit_window)


@pytest.mark.parametrize("kind", ["tensor", "memref"])
@pytest.mark.parametrize(
    ("name", "shapes", "change"),
    [
        ("matmul", [[2, 3], [3, 4], [2, 4]], schedule.transpose_matmul),
        ("batch_matmul", [[2, 1, 3], [2, 3, 0], [2, 1, 0]], lambda op: schedule.transpose_matmul(op, 1)),
        ("conv_2d_nhwc_fhwc", [[2, 4, 3, 5], [6, 2, 3, 5], [2, 3, 1, 6]], schedule.transpose_conv2d),
        ("sub", [[2, 3, 4]] * 3, schedule.flatten_elementwise),
        ("sub", [[2, 3]] * 3, lambda op: schedule.flatten_elementwise(schedule.generalize(op))),
    ],
)
def test_operand_layouts(name, shapes, change, kind):
    keeps_meaning(around(f"linalg.{name} {{ins_outs}}", shapes, hidden=[(0, 0), (2, 0)], kind=kind), change)


@pytest.mark.parametrize("kind", ["tensor", "memref"])
def test_softmax(kind):
    text = around("linalg.softmax dimension(1) {ins_outs}", [[2, 3, 4]] * 2, "f32", [(0, 0), (1, 1)], kind)
    keeps_meaning(text, schedule.decompose_softmax, linalg.Softmax)


@pytest.mark.parametrize(
    ("fmr", "window"), [("F_2_3", (3, 3)), ("F_4_3", (3, 1)), ("F_4_3", (1, 3)), ("F_2_5", (5, 5))]
)
def test_winograd(fmr, window):
    shapes = [[2, 4 + window[0], 3 + window[1], 3], [2, *window, 3], [2, 5, 4, 2]]
    module = pyopt.parse(around("linalg.conv_2d_nhwc_fhwc {ins_outs}", shapes, "f64"))
    inputs = [np.random.default_rng(0).normal(size=shape) for shape in shapes]
    (expected,) = pyopt.run(module, *inputs, entry="f")
    schedule.winograd_conv2d(module.find(linalg.Structured)[0], fmr)
    transforms = module.find(linalg.WinogradOp)
    assert len(transforms) == 3
    for each in transforms:
        schedule.decompose_winograd(each)
        pyopt.verify(module)
        np.testing.assert_allclose(pyopt.run(module, *inputs, entry="f")[0], expected, atol=1e-9)


def making(op, type):
    return f"""func.func @f(%t: tensor<3x2xi32>, %x: i32, %y: i32) -> {type} {{
        %0 = arith.constant 0 : index
        %1 = arith.constant 1 : index
        %u = tensor.cast %t : tensor<3x2xi32> to tensor<?x2xi32>
        %v = vector.broadcast %x : i32 to vector<2xi32>
        %mask = vector.create_mask %1 : vector<2xi1>
        %r = {op}
        return %r : {type} }}"""


def pad(amounts, body):
    op = f"tensor.pad %u {amounts} {{ ^bb0(%i: index, %j: index): {body} }} : tensor<?x2xi32> to tensor<?x?xi32>"
    return making(op, "tensor<?x?xi32>"), tensor.Pad


PADS = [
    pad("low[1, %1] high[2, 0]", "tensor.yield %x : i32"),
    pad("nofold low[0, %0] high[0, 0]", "tensor.yield %x : i32"),
    # It would divide by zero inside the source.
    pad(
        "low[0, %0] high[2, 0]",
        "%k = arith.divui %j, %i : index\n%e = arith.index_cast %k : index to i32\ntensor.yield %e : i32",
    ),
]
GENERATE = "tensor.generate %1 { ^bb0(%i: index, %j: index): tensor.yield %j : index } : tensor<?x3xindex>"
MASKED = "vector.mask %mask { vector.transfer_write %v, %u[%1, %0] : vector<2xi32>, tensor<?x2xi32> }"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        *PADS,
        (making(GENERATE, "tensor<?x3xindex>"), tensor.Generate),
        (making("tensor.from_elements %x, %y, %y, %y : tensor<2x2xi32>", "tensor<2x2xi32>"), tensor.FromElements),
    ],
)
def test_destination_style(text, kind):
    assert not keeps_meaning(text, schedule.to_destination_style, kind).find(kind)


@pytest.mark.parametrize(
    "options",
    [
        {"free": True},
        {"copy_op": "linalg.copy", "on_stack": True},
        {"destination_only": True, "memory_space": IntegerAttr(3)},
    ],
)
@pytest.mark.parametrize(
    "text",
    [
        *(text for text, _ in PADS[::2]),
        making("tensor.insert %x into %u[%1, %0] : tensor<?x2xi32>", "tensor<?x2xi32>"),
        making(f"{MASKED} : vector<2xi1> -> tensor<?x2xi32>", "tensor<?x2xi32>"),
        making("bufferization.alloc_tensor() copy(%u) : tensor<?x2xi32>", "tensor<?x2xi32>"),
        generic("mk kn mn", {"m": 2, "n": 3, "k": 4}, dynamic="m"),
    ],
)
def test_bufferize_to_allocation(text, options):
    after = keeps_meaning(text, lambda end: schedule.bufferize_to_allocation(end.prev, **options), func.Return)
    pyopt.run_passes(after, "one-shot-bufferize{bufferize-function-boundaries}", check_semantics=True)


def test_promote_tensor():
    text = generic("mk kn mn", {"m": 2, "n": 3, "k": 4}, dynamic="m")
    keeps_meaning(text, lambda op: [schedule.promote_tensor(each, IntegerAttr(1)) for each in op.operands])
