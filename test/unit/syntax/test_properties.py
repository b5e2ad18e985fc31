"""Random types and attributes read back as themselves, and no damaged text ends in anything but a located error."""

import contextlib
import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pyopt
from pyopt import ir
from pyopt.ir.builtin.elements import pack_numbers
from pyopt.ir.builtin.floats import FLOAT_FORMATS

from support import ROOT, llvm, needs_llvm, seeded

integers = st.builds(
    ir.IntegerType, st.sampled_from([1, 2, 7, 8, 24, 32, 64, 65, 130]), st.sampled_from(["", "s", "u"])
)
floats = st.builds(ir.FloatType, st.sampled_from([name for name in FLOAT_FORMATS if name != "f80"]))
numbers = st.one_of(integers, floats, st.just(ir.index))
sizes = st.none() | st.integers(0, 1 << 40)
shapes = st.lists(sizes, max_size=3)


def bits_of(type):
    return st.integers(0, (1 << type.width) - 1)


@st.composite
def memrefs(draw):
    shape = draw(shapes)
    strides = st.lists(st.none() | st.integers(-9, 9), min_size=len(shape), max_size=len(shape))
    layout = st.none() | st.builds(ir.StridedLayout, strides, sizes)
    return ir.MemRefType(
        shape, draw(numbers), draw(layout), draw(st.none() | st.builds(ir.IntegerAttr, st.integers(0, 3)))
    )


@st.composite
def vectors(draw):
    dims = draw(st.lists(st.tuples(st.integers(1, 9), st.booleans()), max_size=3))
    return ir.VectorType([size for size, _ in dims], draw(numbers), [flag for _, flag in dims])


@st.composite
def dense(draw):
    type = ir.TensorType(draw(st.lists(st.sampled_from([0, 1, 2, 11]), max_size=2)), draw(numbers))
    pool = draw(st.lists(bits_of(type.element), min_size=1, max_size=5))
    return ir.DenseAttr(
        type, pack_numbers(type.element, [pool[at * at % len(pool)] for at in range(type.element_count)])
    )


types = st.recursive(
    st.one_of(
        numbers,
        memrefs(),
        vectors(),
        st.builds(ir.TensorType, shapes, numbers | vectors()),
        st.builds(ir.ComplexType, floats),
    ),
    lambda inner: (
        st.builds(ir.TupleType, st.lists(inner, max_size=3))
        | st.builds(ir.FunctionType, st.lists(inner, max_size=2), st.lists(inner, max_size=2))
    ),
    max_leaves=5,
)
names = st.text(min_size=1, max_size=4)
attributes = st.recursive(
    st.one_of(
        types,
        dense(),
        integers.flatmap(lambda type: st.builds(ir.IntegerAttr, bits_of(type), st.just(type))),
        floats.flatmap(lambda type: st.builds(ir.FloatAttr, bits_of(type), st.just(type))),
        st.builds(ir.StringAttr, st.binary(max_size=6).map(lambda data: data.decode("utf-8", "surrogateescape"))),
        st.builds(ir.SymbolRefAttr, names, st.lists(names, max_size=2)),
        st.builds(ir.DenseArrayAttr, st.just(ir.i16), st.lists(st.integers(-9, 9), max_size=3)),
    ),
    lambda inner: (
        st.builds(ir.ArrayAttr, st.lists(inner, max_size=3))
        | st.dictionaries(names, inner, max_size=3).map(ir.DictAttr.of)
    ),
    max_leaves=6,
)


@seeded(400)
@given(attributes)
def test_print_then_parse_is_the_identity(attr):
    assert pyopt.parse(f"module attributes {{a.b = {attr}}} {{}}").attrs["a.b"] is attr


@needs_llvm
@pytest.mark.parametrize("name", [name for name in FLOAT_FORMATS if name != "f80"])
def test_floats_print_as_mlir_opt_prints_them(name):
    type = ir.FloatType(name)
    patterns = {(at * 0x9E3779B97F4A7C15F39CC0605CEDC835) % (1 << type.width) for at in range(300)}
    literals = [f"0x{bits:X}" for bits in patterns if type.width <= 64] + [
        f"{digits}.0e{power}" for digits in (1, 25, 999999) for power in range(-9, 9)
    ] * (type.width >= 16)
    text = f"module attributes {{a.b = [{', '.join(f'{literal} : {name}' for literal in literals)}]}} {{}}"
    assert str(pyopt.parse(text)).split(", ") == llvm("mlir-opt", stdin=text)[:-1].split(", ")


SAMPLES = [
    function
    for path in sorted((ROOT / "test").rglob("roundtrip*.mlir"))
    for chunk in re.sub(r"(?m)^\s*// (?!-----).*", "", path.read_text()).split("// -----")
    for function in (re.split(r"(?m)^(?=func\.func)", chunk) if not re.search(r"(?m)^[#!]", chunk) else [chunk])
    if function.strip()
]
TOKEN = re.compile(r"[%@#!^]?[\w.]+|\S")


def reads_or_is_refused_with_a_place(text):
    try:
        module = pyopt.parse(text, allow_unregistered=True)
    except pyopt.IRError as error:
        assert error.diagnostics[0].loc.position() is not None
    else:
        assert pyopt.to_text(module)


@seeded(1500)
@given(st.integers())
def test_mutated_text_never_causes_a_traceback(seed):
    random = Random(seed)
    text = random.choice(SAMPLES)
    if random.random() < 0.4:
        with contextlib.suppress(pyopt.IRError):
            text = pyopt.to_text(pyopt.parse(text, allow_unregistered=True), generic=True)
    tokens = list(TOKEN.finditer(text))
    target = random.choice(tokens)
    alike = [each[0] for each in tokens if each[0][0] == target[0][0] or each[0][0].isdigit() == target[0][0].isdigit()]
    replacement = random.choice(
        ["", "0", "-1", "?", "99999999999999999999", target[0] * 2, *random.choices(alike, k=6)]
    )
    reads_or_is_refused_with_a_place(text[: target.start()] + replacement + text[target.end() :])


def test_a_file_cut_off_anywhere():
    for path in ("builtin", "scf"):
        text = re.sub(r"(?m)^\s*//.*", "", (ROOT / f"test/dialects/{path}/roundtrip.mlir").read_text())
        for end in range(len(text)):
            reads_or_is_refused_with_a_place(text[:end])
