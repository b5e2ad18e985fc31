"""Functions around one structured op, and a check that a transformation keeps what they compute."""

import pytest

import pyopt
from pyopt.dialects import linalg
from pyopt.rewrite import Declined

PRODUCT_SUM = "%p = arith.muli %a0, %a1 : i32\n%r = arith.addi %a2, %p : i32"


def shaped(shape, element, kind="tensor"):
    return f"{kind}<{''.join(f'{size}x' for size in shape)}{element}>"


def around(op, shapes, element="i32", hidden=(), kind="tensor"):
    """`op` has `{ins_outs}` in it. The sizes at the (operand, dimension) pairs `hidden` are dynamic for it."""
    static = [shaped(shape, element, kind) for shape in shapes]
    seen = [
        shaped(["?" if (at, dim) in hidden else size for dim, size in enumerate(shape)], element, kind)
        for at, shape in enumerate(shapes)
    ]
    names = [f"%x{at}" for at in range(len(shapes))]
    casts = "\n".join(f"{names[at]} = {kind}.cast %arg{at} : {static[at]} to {seen[at]}" for at in range(len(shapes)))
    ins = f"ins({', '.join(names[:-1])} : {', '.join(seen[:-1])})" if names[1:] else ""
    text = op.replace("{ins_outs}", f"{ins} outs({names[-1]} : {seen[-1]})")
    head = f"func.func @f({', '.join(f'%arg{at}: {type}' for at, type in enumerate(static))})"
    if kind == "memref":
        return f"{head} {{\n{casts}\n{text}\nreturn\n}}"
    return f"{head} -> {seen[-1]} {{\n{casts}\n%y = {text} -> {seen[-1]}\nreturn %y : {seen[-1]}\n}}"


def generic(layout, sizes, body=PRODUCT_SUM, element="i32", dynamic="", kind="tensor"):
    """`layout` is as in `"mk kn mn"`, the last being the output. `sizes` maps each letter to its range."""
    operands, loops = layout.split(" "), ", ".join(sizes)
    maps = ", ".join(f"affine_map<({loops}) -> ({', '.join(each)})>" for each in operands)
    kinds = ", ".join('"parallel"' if loop in operands[-1] else '"reduction"' for loop in sizes)
    args = ", ".join(f"%a{at}: {element}" for at in range(len(operands)))
    op = (
        f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} {{ins_outs}} "
        f"{{\n^bb0({args}):\n{body}\nlinalg.yield %r : {element}\n}}"
    )
    hidden = {(at, dim) for at, each in enumerate(operands) for dim, loop in enumerate(each) if loop in dynamic}
    return around(op, [[sizes[loop] for loop in each] for each in operands], element, hidden, kind)


def keeps_meaning(text, change, kind=linalg.Structured):
    """Calls `change` on the last op of a kind, and gives the changed module."""
    before, after = pyopt.parse(text), pyopt.parse(text)
    change(after.find(kind)[-1])
    pyopt.verify(after)
    assert str(after) != str(before)
    assert pyopt.compare(before, after).checked
    return after


def declines(text, change, why, kind=linalg.Structured):
    module = pyopt.parse(text)
    before = str(module)
    with pytest.raises(Declined, match=why):
        change(module.find(kind)[-1])
    assert str(module) == before
