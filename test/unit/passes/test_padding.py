"""Padding, its hoisting and promotion keep the meaning, on sizes that are ragged, dynamic or zero."""

from random import Random

import pytest

from pyopt.dialects import linalg, memref, scf, tensor
from pyopt.passes import schedule

from support.structured_ops import PRODUCT_SUM, around, declines, generic, keeps_meaning

BODIES = {"mk kn mn": PRODUCT_SUM, "km m": "%r = arith.maxsi %a0, %a1 : i32", "n nm": "%r = arith.subi %a0, %a1 : i32"}


@pytest.mark.parametrize("seed", range(12))
def test_random_paddings(seed):
    random = Random(seed)
    layout = random.choice([*BODIES])
    sizes = {loop: random.choice([0, 1, 3, 4, 5]) for loop in sorted(set(layout) - {" "})}
    dynamic, loops = random.sample([*sizes], random.randint(0, 2)), random.sample(range(len(sizes)), 2)

    def change(op):
        if seed % 3 == 0:
            schedule.pad_to_sizes(op, [7, 0] if seed % 2 else [2, 3], multiples=not seed % 2)
        else:
            back = random.choice(["linalg.copy", "none", "bufferization.materialize_in_destination"])
            schedule.pad(op, loops, [2, 3], nofold=[0], copy_back=back, dynamic=seed % 3 == 1)

    keeps_meaning(generic(layout, sizes, BODIES[layout], dynamic=dynamic), change)


@pytest.mark.parametrize("hidden", [(), [(0, 0), (2, 0)]])
def test_a_window_grows_with_its_loops(hidden):
    text = around("linalg.conv_1d {ins_outs}", [[7], [3], [5]], hidden=hidden)
    after = keeps_meaning(text, lambda op: schedule.pad(op, multiples=[4, 2]))
    assert [type.shape for type in after.find(linalg.Structured)[0].operand_types] == [(11,), (4,), (8,)]


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"multiples": [1, 1, 2], "values": [1, 1, 0]}, "not neutral"),
        ({"multiples": [0, 1, 2]}, "positive"),
        ({"loops": [3]}, "has 3 loops"),
        ({"values": [0]}, "1 padding values"),
    ],
)
def test_padding_declines(options, why):
    declines(generic("mk kn mn", dict.fromkeys("mnk", 3)), lambda op: schedule.pad(op, **options), why)


def tiled_product(rows, terms, kind="tensor", opaque=False):
    """A product in tiles of 2 rows and 3 terms. With `opaque`, no bound of its sizes can be found."""
    strided = ", strided<[?, 1], offset: ?>" * (kind == "memref")
    tile, whole = f"{kind}<?x?xi32{strided}>", f"{kind}<?x?xi32>"
    cut = "memref.subview" if strided else "tensor.extract_slice"
    carries = (lambda new, old: "") if strided else lambda new, old: f"iter_args({new} = {old}) -> {whole}"
    product = f"linalg.matmul ins(%p, %q : {tile}, {tile}) outs(%r : {tile})"
    update = f"""%s = {product} -> {tile}
        %t = tensor.insert_slice %s into %w[%i, 0] [%h, %n] [1, 1] : {tile} into {whole}
        scf.yield %t : {whole} }}
        scf.yield %y : {whole} }}
        return %z : {whole} }}"""
    types = [f"{kind}<{shape}xi32>" for shape in (f"{rows}x{terms}", f"{terms}x4", f"{rows}x4")]
    casts = "\n".join(
        f"%{name} = {kind}.cast %{name}0 : {type} to {whole}" for name, type in zip("abc", types, strict=True)
    )
    return f"""func.func @f(%a0: {types[0]}, %b0: {types[1]}, %c0: {types[2]}) {f"-> {whole}" * (not strided)} {{
        {casts}
        %0 = arith.constant 0 : index
        %1 = arith.constant 1 : index
        %2 = arith.constant 2 : index
        %3 = arith.constant 3 : index
        %n = arith.constant 4 : index
        %m0 = {kind}.dim %a, %0 : {whole}
        %k0 = {kind}.dim %a, %1 : {whole}
        %m = arith.{"ori" if opaque else "addi"} %m0, %0 : index
        %k = arith.{"ori" if opaque else "addi"} %k0, %0 : index
        {"%z = " * (not strided)} scf.for %i = %0 to %m step %2 {carries("%v", "%c")} {{
        {"%y = " * (not strided)} scf.for %j = %0 to %k step %3 {carries("%w", "%v")} {{
        %h = affine.min affine_map<(i)[m] -> (2, m - i)>(%i)[%m]
        %d = affine.min affine_map<(j)[k] -> (3, k - j)>(%j)[%k]
        %p = {cut} %a[%i, %j] [%h, %d] [1, 1] : {whole} to {tile}
        %q = {cut} %b[%j, 0] [%d, %n] [1, 1] : {whole} to {tile}
        %r = {cut} {"%c" if strided else "%w"}[%i, 0] [%h, %n] [1, 1] : {whole} to {tile}
        {product + "}} return }" if strided else update}"""


@pytest.mark.parametrize("seed", range(12))
def test_random_hoistings(seed):
    random = Random(seed)

    def change(op):
        for pad in schedule.pad(op).pads[:2]:
            hoisted = schedule.hoist_pad(pad, random.randint(1, 2), random.choice([(), (1, 0)]))
            assert not op_of(hoisted.pad).find(linalg.Matmul)

    def op_of(pad):
        return pad.enclosing(scf.For) or pad

    rows, terms = random.choice([0, 3, 4]), random.choice([0, 3, 7])
    keeps_meaning(tiled_product(rows, terms, opaque=not (rows and terms and seed % 2)), change)


@pytest.mark.parametrize("copy_back", ["none", "linalg.copy", "bufferization.materialize_in_destination"])
def test_a_padded_output_is_carried(copy_back):
    def change(op):
        loop = op.parent_op
        schedule.hoist_pad(schedule.pad(op, copy_back=copy_back).pads[2])
        assert len(loop.find(tensor.Pad)) == 2

    keeps_meaning(tiled_product(5, 7), change)


def test_hoisting_declines():
    def padded(rows, terms):
        return str(keeps_meaning(tiled_product(rows, terms), schedule.pad))

    declines(padded(3, 4), lambda op: schedule.hoist_pad(op, 3), "not right inside 3", tensor.Pad)
    declines(padded(3, 4), lambda op: schedule.hoist_pad(op, 2), "only leave one loop", tensor.Pad)
    declines(padded(3, 0), schedule.hoist_pad, "may have no trips", tensor.Pad)


@pytest.mark.parametrize("loops", [1, 2])
def test_a_pad_becomes_independent_of_loops(loops):
    pad = """%e = arith.constant 7 : i32
        %big = tensor.pad %p0 low[%d, 0] high[0, %j] { ^bb0(%x: index, %u: index): tensor.yield %e : i32 }
            : tensor<?x?xi32> to tensor<?x?xi32>
        %p = tensor.extract_slice %big[1, %j] [%h, %d] [1, 1] : tensor<?x?xi32> to tensor<?x?xi32>
        %q ="""

    def change(op):
        loop = [*op.ancestors()][loops - 1]
        whole = schedule.make_loop_independent(op, loops).source.op
        assert whole.low == [3, 0]
        assert not any(map(loop.contains, whole.high[1].op.operands))

    keeps_meaning(tiled_product(3, 7).replace("%p =", "%p0 =").replace("%q =", pad), change, tensor.Pad)


@pytest.mark.parametrize(
    "options",
    [{}, {"operands": [1]}, {"full_tiles": [0, 1, 2]}, {"exact_sizes": True, "on_stack": True}, {"alignment": 64}],
)
@pytest.mark.parametrize(("rows", "terms"), [(3, 7), (0, 2)])
def test_promotion(options, rows, terms):
    keeps_meaning(tiled_product(rows, terms, "memref"), lambda op: schedule.promote(op, **options))


def test_promoted_buffers_leave_the_loops():
    def change(op):
        schedule.hoist_allocations([*schedule.promote(op).ancestors()][-1])

    after = keeps_meaning(tiled_product(3, 7, "memref"), change)
    assert [each.enclosing(scf.For) for each in (*after.find(memref.Alloc), *after.find(memref.Dealloc))] == [None] * 6


def test_a_full_tile_must_not_outgrow_another_operand():
    declines(tiled_product(3, 7, "memref"), lambda op: schedule.promote(op, full_tiles=[0, 2]), "operand #1 lacks")
