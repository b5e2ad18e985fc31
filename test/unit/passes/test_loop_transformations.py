"""Each transformation of a loop keeps its meaning: with no trips, with bounds the wrong way round, with a ragged end."""

import random
from itertools import product

import numpy as np
import pytest

import pyopt
from pyopt.dialects import affine, scf, vector
from pyopt.passes import schedule
from pyopt.passes.schedule import Declined

# Lower bound, upper bound and step.
RANGES = [(0, 0, 1), (3, 1, 3), (0, -1, 4), (2, 3, 2), (0, 8, 2), (-3, 8, 3), (1, 14, 1), (-9, -2, 2)]
CONSTANTS = "".join(f"%c{n} = arith.constant {n} : index\n" for n in range(9)) + "%pad = arith.constant 7 : i32\n"


def function(arguments, body, result=None):
    end = f"return %r : {result}" if result else "return"
    return f"func.func @main({arguments}) {f'-> {result}' if result else ''} {{\n{CONSTANTS}{body}\n{end}\n}}"


def outcome(module, arguments):
    arguments = [np.array(each) if isinstance(each, np.ndarray) else each for each in arguments]
    results = pyopt.run(module, *arguments, entry="main")
    return [np.asarray(each).tolist() for each in (*results, *arguments)]


def changed(text, change, inputs, kind=(scf.For, affine.For), at=0):
    """The module after the change, which must give what it gave before."""
    before, after = pyopt.parse(text), pyopt.parse(text)
    change(after.find(kind)[at])
    pyopt.verify(after)
    assert str(after) != str(before)
    for arguments in inputs:
        assert outcome(after, arguments) == outcome(before, arguments), f"{arguments}\n{after}"
    return after


def declined(text, change, reason, kind=(scf.For, affine.For)):
    module = pyopt.parse(text)
    printed = str(module)
    with pytest.raises(Declined, match=reason):
        change(module.find(kind)[0])
    assert str(module) == printed


def mixed(total, counter, name, type="index"):
    """A sum that depends on the order of the trips."""
    factor = f"%{name}f = arith.constant 3 : {type}\n%{name}m = arith.muli {total}, %{name}f : {type}"
    return f"{factor}\n%{name} = arith.addi %{name}m, {counter} : {type}"


def single_loop(bounds="", type="index", unsigned=""):
    extremum = "affine.min affine_map<(i)[u, s] -> (s, u - i)>(%i)[%ub, %step]"
    body = f"""{bounds}
    %r, %other = scf.for {unsigned} %i = %lb to %ub step %step iter_args(%a = %lb, %b = %ub) -> ({type}, {type}) : {type} {{
      %size = {extremum if type == "index" else f"arith.addi %a, %i : {type}"}
      {mixed("%b", "%i", "x", type)}
      {mixed("%x", "%size", "y", type)}
      scf.yield %y, %a : {type}, {type}
    }}"""
    return body


def dynamic_loop(type="index", unsigned=""):
    return function(f"%lb: {type}, %ub: {type}, %step: {type}", single_loop("", type, unsigned), type)


def constant_bounds(numbers, type="index"):
    return "\n".join(
        f"%{name} = arith.constant {n} : {type}" for name, n in zip(("lb", "ub", "step"), numbers, strict=True)
    )


CHANGES = {
    "unroll": lambda loop: schedule.unroll(loop, 3),
    "jam": lambda loop: schedule.unroll_and_jam(loop, 2),
    "peel": schedule.peel,
    "peel_front": schedule.peel_front,
    "for_to_while": schedule.for_to_while,
    "outline": lambda loop: schedule.outline(loop, "main"),
}


@pytest.mark.parametrize("name", CHANGES)
@pytest.mark.parametrize(("type", "unsigned"), [("index", ""), ("i64", ""), ("i64", "unsigned")])
def test_dynamic_bounds(name, type, unsigned):
    ranges = [each for each in RANGES if not unsigned or min(each) >= 0 or max(each[:2]) < 0]
    changed(dynamic_loop(type, unsigned), CHANGES[name], ranges)


@pytest.mark.parametrize("name", [*CHANGES, "full"])
@pytest.mark.parametrize("type", ["index", "i8"])
def test_constant_bounds(name, type):
    for numbers in [(-3, 8, 3), (1, 14, 2), (-100, 101, 25)]:
        text = function("", single_loop(constant_bounds(numbers, type), type), type)
        if (name, type, numbers[2]) != ("full", "i8", 25):
            changed(text, CHANGES.get(name, schedule.unroll), [()])
        else:
            declined(text, schedule.unroll, "its step would overflow")


def test_peeling_removes_the_minimum():
    assert not changed(dynamic_loop(), schedule.peel, []).find(affine.Min)


@pytest.mark.parametrize("upper", ["%n", "11", "affine_map<()[n] -> (n * 6 + 2)>()[%n]"])
@pytest.mark.parametrize(("factor", "step"), [(2, 3), (3, 1), (3, 3)])
def test_affine_unrolling(upper, factor, step):
    loop = f"affine.for %i = 2 to {upper} step {step} iter_args(%a = %c1) -> index"
    text = function("%n: index", f"%r = {loop} {{ {mixed('%a', '%i', 'x')}\naffine.yield %x : index }}", "index")
    changed(text, lambda loop: schedule.unroll(loop, factor), [(n,) for n in (-5, -1, 0, 1, 2, 3, 9)])


def test_unrolling_has_a_limit():
    text = function("", single_loop(constant_bounds((0, 10**9, 1))), "index")
    declined(text, schedule.unroll, "the limit is 200,000 ops")
    declined(dynamic_loop(), schedule.unroll, "not constant")


def row_sums(dialect, written="%i"):
    head = "%c0 to {} step %c1" if dialect == "scf" else "0 to {}"
    access = "memref" if dialect == "scf" else "affine"
    body = f"""
    %r = {dialect}.for %i = {head.format("%n")} iter_args(%all = %c1) -> index {{
      %sum = {dialect}.for %j = {head.format("%c3")} iter_args(%a = %i) -> index {{
        %e = {access}.load %m[%i, %j] : memref<8x3xindex>
        {mixed("%a", "%e", "x")}
        {access}.store %x, %m[{written}, %j] : memref<8x3xindex>
        {dialect}.yield %x : index
      }}
      {mixed("%all", "%sum", "y")}
      {dialect}.yield %y : index
    }}"""
    return function("%m: memref<8x3xindex>, %n: index", body, "index")


@pytest.mark.parametrize("dialect", ["scf", "affine"])
def test_jamming(dialect):
    inputs = [(np.arange(24).reshape(8, 3), n) for n in (-1, 0, 2, 7, 8)]
    after = changed(row_sums(dialect), lambda loop: schedule.unroll_and_jam(loop, 3), inputs)
    assert [len(loop.results) for loop in after.find((scf.For, affine.For))] == [1, 3, 1, 1]
    racing = row_sums(dialect, "%c0").replace("[%c0, %j]", "[%c0, %c2]")
    declined(racing, lambda loop: schedule.unroll_and_jam(loop, 3), "may touch the same element")


@pytest.mark.parametrize("used", ["%k", "%a", "%b"])
def test_coalescing(used):
    body = f"""
    %r = scf.for %i = %c1 to %n step %c2 iter_args(%a = %c1) -> index {{
      %s = scf.for %j = %c0 to %m step %c1 iter_args(%b = %a) -> index {{
        %t = scf.for %k = %n to %c8 step %c3 iter_args(%c = %b) -> index {{
          {mixed("%c", "%i", "x")} {mixed("%j", "%x", "y")} {mixed(used, "%y", "z")}
          scf.yield %z : index
        }}
        scf.yield %t : index
      }}
      scf.yield %s : index
    }}"""
    after = changed(
        function("%n: index, %m: index", body, "index"), schedule.coalesce, product((-3, 1, 4, 12), (-2, 0, 2))
    )
    assert len(after.find(scf.For)) == 1


def test_affine_coalescing():
    body = f"""
    %r = affine.for %i = 0 to %n iter_args(%a = %c1) -> index {{
      %s = affine.for %j = 0 to min affine_map<()[m] -> (m, 3)>()[%m] iter_args(%b = %a) -> index {{
        {mixed("%b", "%i", "x")} {mixed("%j", "%x", "y")}
        affine.yield %y : index
      }}
      affine.yield %s : index
    }}"""
    changed(function("%n: index, %m: index", body, "index"), schedule.coalesce, product((-3, 0, 3), (-2, 0, 2, 5)))


def test_an_affine_loop_of_no_trips_is_not_coalesced_since_its_count_would_be_a_divisor():
    body = """affine.for %i = 0 to 3 {
      affine.for %j = 0 to 0 { affine.store %pad, %m[%i, %j] : memref<3x3xi32> }
    }"""
    declined(function("%m: memref<3x3xi32>", body), schedule.coalesce, "no perfectly nested loops")


def test_random_siblings_are_fused_only_where_that_is_right():
    rng, fused = random.Random(0), 0

    def loop(name):
        def place(role):
            offset, factor = rng.choice([0, 0, 0, 1, 2, 8]), rng.choice([1, 1, 1, 0, 2])
            return f"%{role} = affine.apply affine_map<(i) -> (i * {factor} + {offset})>(%i)"

        return f"""scf.for %i = %c0 to %c6 step %c2 {{ {place("from")} {place("to")}
          %v = vector.load %{rng.choice("ab")}[%from] : memref<20xindex>, vector<{name}xindex>
          %w = arith.muli %v, %v : vector<{name}xindex>
          vector.store %w, %{rng.choice("ab")}[%to] : memref<20xindex>, vector<{name}xindex>
        }}"""

    for _ in range(80):
        text = function(
            "%a: memref<20xindex>, %b: memref<20xindex>", loop(rng.choice([1, 2])) + loop(rng.choice([2, 3]))
        )
        at = rng.randrange(2)
        try:
            inputs = [(np.arange(2, 22), np.arange(30, 50))]
            changed(
                text, lambda loop, at=at: schedule.fuse_sibling(loop, loop.prev if at else loop.next), inputs, at=at
            )
            fused += 1
        except Declined:
            pass
    assert 5 < fused < 70


def forall(name, source):
    return f"""%{name} = scf.forall (%i, %j) in (2, 1) shared_outs(%out = %t) -> tensor<2x2xi32> {{
      %row = tensor.extract_slice {source}[%i, %j] [1, 2] [1, 1] : tensor<2x2xi32> to tensor<2xi32>
      %new = arith.{name} %row, %row : tensor<2xi32>
      scf.forall.in_parallel {{
        tensor.parallel_insert_slice %new into %out[%i, %j] [1, 2] [1, 1] : tensor<2xi32> into tensor<2x2xi32>
      }}
    }}"""


def test_foralls_on_tensors():
    def program(source):
        body = f"{forall('addi', '%out')} {forall('muli', source)} %r = arith.subi %addi, %muli : tensor<2x2xi32>"
        return function("%t: tensor<2x2xi32>", body, "tensor<2x2xi32>")

    def fuse(loop):
        return schedule.fuse_sibling(loop, loop.next)

    for change in (fuse, schedule.forall_to_for):
        changed(program("%t"), change, [(np.array([[3, 4], [5, 6]], np.int32),)], scf.Forall)
    declined(program("%addi"), fuse, "used before it is defined", scf.Forall)
    declined(program("%t"), schedule.forall_to_parallel, "shared outputs", scf.Forall)


@pytest.mark.parametrize("whole_tiles", [False, True])
def test_parallel_tiles(whole_tiles):
    body = """scf.parallel (%i, %j) = (%lb, %c1) to (%ub, %c4) step (%step, %c1) {
      %at = affine.apply affine_map<(i) -> (i + 9)>(%i)
      %old = memref.atomic_rmw addi %pad, %m[%at, %j] : (i32, memref<40x8xi32>) -> i32
    }"""
    text = function("%m: memref<40x8xi32>, %lb: index, %ub: index, %step: index", body)
    inputs = [(np.zeros((40, 8), np.int32), *each) for each in RANGES]
    changed(text, lambda loop: schedule.tile_parallel(loop, [3, 2], whole_tiles), inputs, scf.Parallel)


@pytest.mark.parametrize(("interval", "latency"), [(1, 1), (1, 3), (2, 3), (9, 1)])
def test_pipelining(interval, latency):
    body = """scf.for %i = %c1 to %ub step %c2 {
      %v = vector.transfer_read %m[%i], %pad : memref<20xi32>, vector<2xi32>
      %square = arith.muli %v, %v : vector<2xi32>
      %sum = arith.addi %square, %v : vector<2xi32>
      vector.transfer_write %sum, %m[%i] : vector<2xi32>, memref<20xi32>
    }"""
    text = function("%m: memref<20xi32>", f"%ub = arith.constant 18 : index\n{body}")

    def change(loop):
        return schedule.pipeline(loop, interval, latency)

    changed(text, change, [(np.arange(20, dtype=np.int32),)])
    declined(text.replace("step %c2", "step %c1"), change, "may touch the same element")


def accumulation(kind, extra="", mask=""):
    """The lanes are reversed, so that one outside the buffer would be seen."""
    type = f"{kind}<?xi32>"
    on_tensor = kind == "tensor"

    def carrying(name, init):
        return f"iter_args({name} = {init}) -> {type}" * on_tensor

    def yielding(name):
        return f"scf.yield {name} : {type}" * on_tensor

    body = f"""%mask = vector.create_mask %n : vector<4xi1>
    {"%r =" * on_tensor} scf.for %i = %c0 to %n step %c1 {carrying("%s", "%m")} {{
      {"%inner =" * on_tensor} scf.for %j = %c1 to %k step %c1 {carrying("%t", "%s")} {{
        %v = vector.transfer_read {"%t" if on_tensor else "%m"}[%at], %pad {mask} : {type}, vector<4xi32>
        %back = vector.shuffle %v, %v [3, 2, 1, 0] : vector<4xi32>, vector<4xi32>
        %sum = arith.addi %v, %back : vector<4xi32>
        {"%u =" * on_tensor} vector.transfer_write %sum, {"%t" if on_tensor else "%m"}[%at] {mask} : vector<4xi32>, {type}
        {extra} {yielding("%u")}
      }}
      {yielding("%inner")}
    }}"""
    return function(f"%m: {type}, %n: index, %k: index, %at: index", body, type if on_tensor else None)


def hoist_everything(function):
    schedule.hoist_redundant_vector_transfers(function)
    pyopt.run_passes(function.parent_op, "loop-invariant-subset-hoisting")


def loops_around_first_read(module):
    return sum(isinstance(op, scf.For) for op in module.find(vector.TransferRead)[0].ancestors())


@pytest.mark.parametrize("kind", ["memref", "tensor"])
@pytest.mark.parametrize("mask", ["", ", %mask", "{in_bounds = [true]}"])
def test_hoisting(kind, mask):
    counts = [
        (n, k, at) for n, k in product((0, 2), (0, 3)) for at in (1, 4) if "true" not in mask or at < 4 or not n * k
    ]
    inputs = [(np.arange(6, dtype=np.int32), *each) for each in counts]
    after = changed(accumulation(kind, mask=mask), hoist_everything, inputs, pyopt.dialects.func.Func)
    assert loops_around_first_read(after) == 0


@pytest.mark.parametrize(
    ("extra", "loops"),
    [
        ("%next = arith.addi %at, %c4 : index memref.store %pad, %m[%next] : memref<?xi32>", 0),
        ("%next = arith.addi %at, %c3 : index memref.store %pad, %m[%next] : memref<?xi32>", 2),
        ("%view = memref.subview %m[2] [1] [1] : memref<?xi32> to memref<1xi32, strided<[1], offset: 2>>\n"
         "%seen = memref.load %view[%c0] : memref<1xi32, strided<[1], offset: 2>>", 2),
        ("func.call @unknown() : () -> ()", 2),
    ],
)  # fmt: skip
def test_what_stops_hoisting(extra, loops):
    module = pyopt.parse(f"{accumulation('memref', extra)} func.func private @unknown()")
    schedule.hoist_redundant_vector_transfers(module)
    assert loops_around_first_read(module) == loops


def test_hoisting_broadcasts():
    body = """%r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %v) -> vector<2x2xi32> {
      %row = vector.extract %a[1] : vector<2xi32> from vector<2x2xi32>
      %square = arith.muli %row, %row : vector<2xi32>
      %rows = vector.broadcast %square : vector<2xi32> to vector<2x2xi32>
      scf.yield %rows : vector<2x2xi32>
    }"""
    text = function("%v: vector<2x2xi32>, %n: index", body, "vector<2x2xi32>")
    inputs = [(np.array([[1, 2], [3, 4]], np.int32), n) for n in (0, 1, 2)]
    after = changed(text, schedule.hoist_redundant_vector_broadcasts, inputs)
    assert [op.name for op in after.find(scf.For)[0].child_ops] == ["arith.muli", "scf.yield"]


def test_the_only_trip_starts_at_the_greatest_lower_bound():
    body = """affine.for %i = 0 to 3 {
      affine.for %j = max affine_map<(i) -> (i, i + 1)>(%i) to affine_map<(i) -> (i + 2)>(%i) {
        affine.store %pad, %m[%j] : memref<4xi32>
      }
    }"""
    changed(function("%m: memref<4xi32>", body), schedule.promote_if_one_iteration, [[np.zeros(4, "i")]], at=1)


def test_siblings_count_in_one_type():
    body = """%zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    scf.for %i = %zero to %pad step %one : i32 { memref.store %i, %m[%c0] : memref<8xi32> }
    scf.for %i = %c0 to %c7 step %c1 { vector.print %i : index }"""
    declined(function("%m: memref<8xi32>", body), lambda loop: schedule.fuse_sibling(loop, loop.next), "other bounds")


def test_a_coalesced_loop_that_is_never_reached_may_have_any_step():
    body = """%r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %c1) -> index {
      %inner = scf.for %j = %c0 to %c4 step %step iter_args(%b = %a) -> index {
        %next = arith.addi %b, %j : index
        scf.yield %next : index
      }
      scf.yield %inner : index
    }"""
    changed(function("%n: index, %step: index", body, "index"), schedule.coalesce, [[0, 0], [0, -1], [2, 3]])


def test_a_while_loop_ends_where_the_counter_would_wrap():
    body = """%low = arith.constant 100 : i8
    %high = arith.constant 127 : i8
    %step = arith.constant 10 : i8
    %r = scf.for %i = %low to %high step %step iter_args(%last = %low) -> i8 : i8 { scf.yield %i : i8 }"""
    assert outcome(changed(function("", body, "i8"), schedule.for_to_while, [[]]), []) == [120]


def test_the_trips_of_a_forall_do_not_see_each_other():
    body = """%r = scf.forall (%i) in (3) shared_outs(%shared = %t) -> tensor<3xi32> {
      %first = tensor.extract_slice %shared[0] [1] [1] : tensor<3xi32> to tensor<1xi32>
      %twice = arith.addi %first, %first : tensor<1xi32>
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %twice into %shared[%i] [1] [1] : tensor<1xi32> into tensor<3xi32>
      }
    }"""
    text, ones = function("%t: tensor<3xi32>", body, "tensor<3xi32>"), np.ones(3, "i")
    assert outcome(changed(text, schedule.forall_to_for, [[ones]], scf.Forall), [ones])[0] == [2, 2, 2]


@pytest.mark.parametrize("change", [schedule.hoist_redundant_vector_transfers, schedule.erase_dead_alloc_and_stores])
def test_lanes_that_share_an_element_go_through_memory(change):
    type = "memref<2x2xi32, strided<[1, 1]>>"
    read = f"vector.transfer_read %m[%c0, %c0], %pad {{in_bounds = [true, true]}} : {type}, vector<2x2xi32>"
    write = f"vector.transfer_write %sum, %m[%c0, %c0] {{in_bounds = [true, true]}} : vector<2x2xi32>, {type}"
    update = f"%old = {read}\n%sum = arith.addi %old, %v : vector<2x2xi32>\n{write}"
    body = f"scf.for %i = %c0 to %c3 step %c1 {{ {update} }}\n{update}\n%r = {read}"
    module = pyopt.parse(function(f"%m: {type}, %v: vector<2x2xi32>", body, "vector<2x2xi32>"))
    before = str(module)
    change(module)
    assert str(module) == before


def test_the_digits_of_a_symbol_stay_subscripts():
    body = """affine.for %i = 0 to 2 {
      %digits:2 = affine.delinearize_index %n into (3) : index, index
      affine.store %pad, %m[%digits#0, %digits#1] : memref<3x3xi32>
    }"""
    text, inputs = function("%m: memref<3x3xi32>, %n: index", body), [[np.zeros((3, 3), "i"), 5]]
    changed(text, lambda loop: pyopt.run_passes(loop.parent_op.parent_op, "affine-expand-index-ops"), inputs)


def test_a_long_chain_of_parallel_loops_is_fused_in_pieces():
    buffers = "".join(f"%{name} = memref.alloca() : memref<8xi32>\n" for name in "abcd")
    bodies = [f"memref.store %pad, %{name}[%i] : memref<8xi32>\n" * 100 for name in "abcd"]
    loops = "".join(f"scf.parallel (%i) = (%c0) to (%c8) step (%c1) {{ {body} }}\n" for body in bodies)
    module = pyopt.parse(function("", buffers + loops))
    pyopt.run_passes(module, "scf-parallel-loop-fusion")
    assert len(module.find(scf.Parallel)) == 2
