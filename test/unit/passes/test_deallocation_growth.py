"""With n buffers and n exits, freeing takes time and ops in proportion to n."""

import pytest

import pyopt

from support import module_of, python_calls
from support.running import outcome

PASS = "buffer-deallocation-pipeline"
T = "memref<1xi64>"


def allocate(at):
    return f"%m{at} = memref.alloc() : {T}\n%k{at} = arith.constant {at} : i64\naffine.store %k{at}, %m{at}[0] : {T}\n"


def read_all(count):
    return "".join(f"memref.copy %m{at}, %given : {T} to {T}\n" for at in range(count))


def ladder(count, leave, between=allocate):
    """Block `at` leaves if `%n` is `at`."""
    return "".join(
        f"{between(at)}%i{at} = arith.constant {at} : i64\n%c{at} = arith.cmpi eq, %n, %i{at} : i64\n"
        f"cf.cond_br %c{at}, ^leave{at}, ^stay{at}\n^leave{at}:\n{leave.format(at=at, half=at // 2)}\n^stay{at}:\n"
        for at in range(count)
    ) + read_all(count)


def returning(value):
    return f"return {value} : {T}"


def switch(count):
    cases = ", ".join(f"{at}: ^case{at}" for at in range(count))
    exits = "".join(f"^case{at}:\n{returning(f'%m{at}')}\n" for at in range(count))
    start = "".join(map(allocate, range(count)))
    return f"{start}cf.switch %n : i64, [default: ^rest, {cases}]\n{exits}^rest:\n{read_all(count)}{GIVEN}"


def loop(count):
    """Each exit goes back to the start, once."""
    body = ladder(count, "%never{at} = arith.constant -1 : i64\ncf.br ^again(%never{at} : i64)").replace("%n,", "%now,")
    return f"cf.br ^again(%n : i64)\n^again(%now: i64):\n{body}{GIVEN}"


GIVEN = returning("%given")
NEW = "%new{at} = bufferization.clone %m{half} : " + f"{T} to {T}\n" + returning("%new{at}")
VIEW = f"""%bytes = memref.alloc() : memref<16xi8>
    %eight = arith.constant 8 : index
    %view = memref.view %bytes[%eight][] : memref<16xi8> to {T}
    affine.store %n, %view[0] : {T}
"""
BY_HAND = f"%own = memref.alloc() : {T}\nmemref.dealloc %own : {T}\n"
SHAPES = {
    "beside a view and a free": lambda count: VIEW + BY_HAND + ladder(count, returning("%m{half}")) + GIVEN,
    "and one return of a view": lambda count: VIEW + ladder(count, returning("%m{half}")) + returning("%view"),
    "returns": lambda count: ladder(count, GIVEN) + GIVEN,
    "returns of an earlier buffer": lambda count: ladder(count, returning("%m{half}")) + returning("%m0"),
    "returns of a new buffer": lambda count: ladder(count, NEW) + returning("%m0"),
    "all allocated first": lambda count: (
        "".join(map(allocate, range(count))) + ladder(count, returning("%m{at}"), lambda at: "") + GIVEN
    ),
    "one last block": lambda count: (
        ladder(count, f"cf.br ^end(%m{{half}} : {T})") + f"cf.br ^end(%given : {T})\n^end(%r: {T}):\n{returning('%r')}"
    ),
    "yields": lambda count: (
        f"%r = scf.execute_region -> {T} {{\n{ladder(count, f'scf.yield %m{{at}} : {T}')}scf.yield %given : {T}\n}}\n"
        + returning("%r")
    ),
    "dead ends": lambda count: ladder(count, "ub.unreachable").replace("%n,", "%k0,").replace("eq", "sgt") + GIVEN,
    "a switch": switch,
    "a loop": loop,
}


def function(body):
    return f"func.func @f(%n: i64, %given: {T}) -> {T} {{\n{body}\n}}"


@pytest.mark.parametrize("shape", SHAPES)
def test_time_and_size_are_linear(shape):
    def cost(count):
        module = module_of(function(SHAPES[shape](count)))
        return python_calls(lambda: pyopt.run_passes(module, PASS)), len(module.walk())

    cost(2)
    (few_calls, few_ops), (calls, ops) = cost(80), cost(160)
    assert calls < 2.3 * few_calls
    assert ops < min(2.1 * few_ops, 30 * 160)


def assert_each_exit_is_right(text, count):
    before, after = module_of(text), module_of(text, PASS)
    for taken in range(count + 1):
        expected, got = outcome(before, taken, [-5]), outcome(after, taken, [-5], check_leaks=True)
        assert got.results[0].tolist() == expected.results[0].tolist()


@pytest.mark.parametrize("shape", SHAPES)
def test_each_exit_frees_everything_once(shape):
    assert_each_exit_is_right(function(SHAPES[shape](12)), 12)


def test_a_buffer_that_is_freed_by_hand_can_still_be_returned():
    body = f"%own = memref.alloc() : {T}\nmemref.copy %given, %own : {T} to {T}\n" + ladder(12, returning("%own"))
    assert_each_exit_is_right(function(f"{body}memref.dealloc %own : {T}\n{GIVEN}"), 12)


def test_many_exits_that_pass_on_views_and_other_buffers_need_no_comparison():
    body = VIEW + ladder(24, f"cf.br ^end(%m{{half}} : {T})").replace("^end(%m11 :", "^end(%view :")
    body = body.replace(read_all(24), "") + f"cf.br ^end(%given : {T})\n^end(%r: {T}):\n{returning('%r')}"
    assert_each_exit_is_right(function(body), 24)


def test_a_copy_of_an_unranked_buffer_takes_no_stack_and_leaks_nothing():
    body = f"""%u = memref.cast %given : {T} to memref<*xi64>
        %copy = bufferization.clone %u : memref<*xi64> to memref<*xi64>
        %r = memref.cast %copy : memref<*xi64> to {T}
        {returning("%r")}"""
    assert "alloca" not in pyopt.to_text(module_of(function(body), PASS))
    assert_each_exit_is_right(function(body), 0)
