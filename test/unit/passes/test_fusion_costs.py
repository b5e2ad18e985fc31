"""Fusion in `tensors-to-loops` never multiplies work, and fusion never stops a loop from bufferizing."""

import math
from random import Random

import numpy as np
import pytest

from pyopt.dialects import linalg, memref, scf
from pyopt.ir import IRError, constant_int

from support import module_of
from support.running import run

FUSE = "linalg-fuse-elementwise-ops"
BUFFERIZE = "one-shot-bufferize{bufferize-function-boundaries}"
T = "tensor<4x4xi32>"
START = np.arange(16, dtype=np.int32).reshape(4, 4)


def generic(maps, ins, out, body="%r = arith.addi %a, %b : i32", types=(T, T, T)):
    """`maps` is such as "ij,ji,ij"; a loop that the output lacks is a reduction."""
    subscripts, loops = maps.split(","), sorted(set(maps) - {","})
    listed = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(each)})>" for each in subscripts)
    kinds = ", ".join('"parallel"' if loop in subscripts[-1] else '"reduction"' for loop in loops)
    return (
        f"linalg.generic {{indexing_maps = [{listed}], iterator_types = [{kinds}]}} "
        f"ins({ins} : {types[0]}, {types[1]}) outs({out} : {types[2]}) "
        f"{{ ^bb0(%a: i32, %b: i32, %o: i32): {body} linalg.yield %r : i32 }} -> {types[2]}\n"
    )


def function(body):
    constants = "".join(f"%c{number} = arith.constant {number} : index\n" for number in (0, 1, 3))
    return (
        f"func.func @main(%x: {T}, %y: {T}) -> {T} {{\n{constants}%e = tensor.empty() : {T}\n{body}return %z : {T}\n}}"
    )


COSTLY = "%r = math.ctpop %a : i32"
COPY = "%r = arith.ori %a, %a : i32"
ACCUMULATE = "%m = arith.muli %a, %b : i32 %r = arith.addi %m, %o : i32"
LOOP = f"%z = scf.for %i = %c0 to %c3 step %c1 iter_args(%s = %y) -> {T} {{\nBODY scf.yield %t : {T}\n}}\n"
SPLIT = "tensor<2x2x4xi32>"
PRODUCER = "%p = " + generic("ij,ij,ij", "%x, %x", "%e", COSTLY)
# The program, and how many buffers it needs.
WORK = {
    "a product": (PRODUCER + "%z = " + generic("ik,kj,ij", "%p, %x", "%y", ACCUMULATE), 1),
    "a loop": (PRODUCER + LOOP.replace("BODY", "%t = " + generic("ij,ij,ij", "%p, %s", "%s")), 1),
    "two uses": (PRODUCER + "%z = " + generic("ij,ji,ij", "%p, %p", "%e"), 2),
    "a reshape and a named product": (
        f"%h = tensor.expand_shape %x [[0, 1], [2]] output_shape [2, 2, 4] : {T} into {SPLIT}\n"
        f"%p = math.ctpop %h : {SPLIT}\n%q = tensor.collapse_shape %p [[0, 1], [2]] : {SPLIT} into {T}\n"
        f"%z = linalg.matmul ins(%q, %x : {T}, {T}) outs(%y : {T}) -> {T}\n",
        1,
    ),
    "a broadcast and a sum": (
        PRODUCER
        + "%w = tensor.empty() : tensor<4x4x4xi32>\n%q = "
        + generic("ij,ij,ijk", "%p, %x", "%w", types=(T, T, "tensor<4x4x4xi32>"))
        + "%z = "
        + generic("ijk,ij,ij", "%q, %x", "%y", ACCUMULATE, ("tensor<4x4x4xi32>", T, T)),
        2,
    ),
    "a transpose": (PRODUCER + "%z = " + generic("ji,ij,ij", "%p, %y", "%y", ACCUMULATE), 0),
}


def times_run(op):
    loops = [each for each in op.ancestors() if isinstance(each, scf.For)]
    return math.prod(constant_int(each.upper) for each in loops)


@pytest.mark.parametrize("name", WORK)
def test_each_element_is_computed_once(name):
    body, buffers = WORK[name]
    module = module_of(function(body), "tensors-to-loops")
    assert sum(times_run(op) for op in module.walk() if op.name == "math.ctpop") == 16
    assert run(module, START, START.T) == run(function(body), START, START.T)
    # One more holds a result that would be an argument's buffer.
    assert len(module.find(memref.Alloc)) <= buffers + 1


def test_the_pass_alone_recomputes_unless_told_not_to():
    text = function(WORK["a product"][0])
    counts = [len(module_of(text, FUSE + options).find(linalg.Generic)) for options in ("", "{recompute=false}")]
    assert counts == [1, 2]


@pytest.mark.parametrize("maps", ["ij,ij,ij", "ji,ij,ij", "ij,ij,ji"])
def test_what_only_moves_elements_is_fused_even_into_a_product(maps):
    moved = generic(maps, "%x, %x", "%e", COPY)
    text = function(f"%p = {moved}%z = " + generic("ik,kj,ij", "%p, %x", "%y", ACCUMULATE))
    module = module_of(text, f"canonicalize,{FUSE}{{recompute=false}}")
    assert len(module.find(linalg.Generic)) == 1
    assert run(module, START, START.T) == run(text, START, START.T)


def test_a_chain_on_a_carried_tensor_becomes_one_update_in_place():
    chain = f"%p = arith.muli %s, %x : {T}\n%q = arith.addi %p, %x : {T}\n%t = arith.xori %q, %x : {T}\n"
    text = function(LOOP.replace("BODY", chain))
    module = module_of(text, f"convert-elementwise-to-linalg,{FUSE},{BUFFERIZE}")
    assert (len(module.find(linalg.Generic)), module.find(memref.Alloc)) == (1, [])
    assert run(module, START, START.T) == run(text, START, START.T)


UPDATES = {
    "a copy back": f"%p = linalg.matmul ins(%s, %x : {T}, {T}) outs(%x : {T}) -> {T}\n%t = "
    + generic("ij,ij,ij", "%p, %p", "%s", COPY),
    "an update of an update": "%p = "
    + generic("ij,ij,ij", "%x, %x", "%s", ACCUMULATE)
    + "%t = "
    + generic("ij,ij,ij", "%p, %x", "%p"),
}


@pytest.mark.parametrize("name", UPDATES)
def test_the_last_update_stays_in_the_carried_buffer(name):
    text = function(LOOP.replace("BODY", UPDATES[name]))
    assert run(text, START, START.T, pipeline=f"{FUSE},{BUFFERIZE}") == run(text, START, START.T)


def random_loop(random):
    """Each op updates the carried tensor or makes a temporary one."""
    state, temporaries, lines = "%s", ["%x"], []
    for at in range(random.randint(1, 4)):
        name, is_update = f"%v{at}", random.random() < 0.5
        first, second = (random.choice([state, *temporaries[-2:]]) for _ in range(2))
        kind = random.choice(
            ["same", "same", "same", "transposed", "reshaped", "conditional", "insert", "extract", "copy", "sum"]
        )
        if kind == "reshaped":
            lines.append(
                f"%h{at} = tensor.expand_shape {first} [[0, 1], [2]] output_shape [2, 2, 4] : {T} into {SPLIT}\n"
                f"%n{at} = tensor.empty() : {SPLIT}\n%g{at} = "
                + generic("ijk,ijk,ijk", f"%h{at}, %h{at}", f"%n{at}", types=[SPLIT] * 3)
                + f"%f{at} = tensor.collapse_shape %g{at} [[0, 1], [2]] : {SPLIT} into {T}\n"
            )
            first = f"%f{at}"
        lines.append(f"%e{at} = tensor.empty() : {T}\n")
        maps, out = f"{'ji' if kind == 'transposed' else 'ij'},ij,ij", state if is_update else f"%e{at}"
        op = generic(maps, f"{first}, {second}", out)
        if kind == "copy":
            op = generic(maps, f"{first}, {second}", out, COPY)
        elif kind == "sum" and is_update:
            op = generic(maps, f"{first}, {second}", out, ACCUMULATE)
        elif kind == "extract":
            body = f"%l = tensor.extract {second}[%c0, %c1] : {T} %r = arith.addi %a, %l : i32"
            op = generic(maps, f"{first}, %x", out, body)
        if kind == "conditional" and is_update:
            lines.append(f"%b{at} = arith.cmpi eq, %i, %c1 : index\n")
            op = f"scf.if %b{at} -> {T} {{ %u = {op} scf.yield %u : {T} }} else {{ scf.yield {state} : {T} }}\n"
        elif kind == "insert" and is_update:
            lines.append(f"%k{at} = arith.constant 5 : i32\n")
            op = f"tensor.insert %k{at} into {state}[%i, %c1] : {T}\n"
        lines.append(f"{name} = {op}")
        state, temporaries = (name, temporaries) if is_update else (state, [*temporaries, name])
    last = generic("ij,ij,ij", f"{temporaries[-1]}, {random.choice([state, '%x'])}", state)
    return function(LOOP.replace("BODY", f"{''.join(lines)}%t = {last}"))


def test_a_loop_that_bufferized_still_does():
    checked = 0
    for seed in range(200):
        text = random_loop(Random(seed))
        try:
            module_of(text, BUFFERIZE)
        except IRError:
            continue
        checked += 1
        assert run(text, START, START.T, pipeline=f"{FUSE},{BUFFERIZE}") == run(text, START, START.T), text
    assert checked > 60
