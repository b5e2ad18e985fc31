"""Random programs pass buffers through every kind of control flow; freeing them must change and leak nothing."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyopt.dialects import memref, scf
from pyopt.syntax import print_op

from support import module_of, needs_llvm, seeded
from support.native import Native
from support.running import outcome

PASS = "buffer-deallocation-pipeline"
T = "memref<2xi64>"
STATE = "memref<3xi64>"

# The state holds a random number, a checksum of all that was read, and fuel for loops.
PRELUDE = f"""
func.func private @flip(%s: {STATE}) -> i1 {{
  %x = affine.load %s[0] : {STATE}
  %a = arith.constant 6364136223846793005 : i64
  %y = arith.muli %x, %a : i64
  %z = arith.addi %y, %a : i64
  affine.store %z, %s[0] : {STATE}
  %c = arith.cmpi slt, %z, %x : i64
  return %c : i1
}}
func.func private @again(%s: {STATE}) -> i1 {{
  %fuel = affine.load %s[2] : {STATE}
  %one = arith.constant 1 : i64
  %left = arith.subi %fuel, %one : i64
  affine.store %left, %s[2] : {STATE}
  %more = arith.cmpi sgt, %left, %one : i64
  %c = call @flip(%s) : ({STATE}) -> i1
  %go = arith.andi %more, %c : i1
  return %go : i1
}}
func.func private @fill(%s: {STATE}, %m: {T}) {{
  %c = call @flip(%s) : ({STATE}) -> i1
  %x = affine.load %s[0] : {STATE}
  affine.store %x, %m[0] : {T}
  affine.store %x, %m[1] : {T}
  return
}}
func.func private @read(%s: {STATE}, %m: {T}) {{
  %x = affine.load %m[1] : {T}
  %sum = affine.load %s[1] : {STATE}
  %twice = arith.addi %sum, %sum : i64
  %next = arith.addi %twice, %x : i64
  affine.store %next, %s[1] : {STATE}
  return
}}
"""


def types(count):
    return ", ".join([T] * count)


def typed(values):
    return f"{', '.join(values)} : {types(len(values))}" if values else ""


class Program:
    """Each method that writes ops takes the buffers in scope, and returns the buffers that it defines."""

    def __init__(self, seed):
        self.random, self.lines, self.names, self.callees = random.Random(seed), [PRELUDE], 0, []
        for name in ("helper0", "helper1")[: self.random.randrange(3)]:
            self.function(name, "private", depth=1)
        self.function("main", "", depth=2)
        self.text = "\n".join(self.lines)

    def fresh(self, count):
        self.names += count
        return [f"%v{self.names - at}" for at in range(count)]

    def pick(self, scope, count):
        return [self.random.choice(scope[-3:] if self.random.random() < 0.7 else scope) for _ in range(count)]

    def define(self, count, text):
        names = self.fresh(count)
        self.lines.append(f"{', '.join(names)} = {text}" if names else text)
        return names

    def condition(self, function="flip"):
        return self.define(1, f"func.call @{function}(%s) : ({STATE}) -> i1")[0]

    def use(self, function, buffer):
        self.lines.append(f"func.call @{function}(%s, {buffer}) : ({STATE}, {T}) -> ()")

    def function(self, name, visibility, depth):
        count = self.random.randrange(3)
        self.lines.append(f"func.func {visibility} @{name}(%s: {STATE}, %a: {T}) -> ({types(count)}) {{")
        self.lines += [f"%c{number} = arith.constant {number} : index" for number in range(4)]
        if visibility:
            self.callees.append((name, count))
        self.current = name
        (self.branching if self.random.random() < 0.4 else self.block)(["%a"], depth, "func.return", count)
        self.lines.append("}")

    def ops(self, scope, depth):
        scope = list(scope)
        kinds = ["alloc", "alloc", "select", "view", "read", "write", "call"]
        kinds += ["branch", "loop", "while_loop", "region"] * (depth > 0)
        for _ in range(self.random.randrange(5)):
            scope += getattr(self, self.random.choice(kinds))(scope, depth - 1)
        for buffer in self.pick(scope, self.random.randrange(3)):
            self.use("read", buffer)
        return scope

    def block(self, scope, depth, terminator, count):
        self.lines.append(f"{terminator} {typed(self.pick(self.ops(scope, depth), count))}")

    def branching(self, scope, depth, terminator, count):
        """Blocks with random edges. Each may go on to a later one, and back only while there is fuel."""
        size, label = self.random.randrange(2, 6), self.fresh(1)[0][1:]
        arguments = [self.fresh(self.random.randrange(3) if at else 0) for at in range(size)]
        edges = [
            [self.random.randrange(1, size)] * self.random.randrange(2) + [self.random.randrange(at + 1, size)]
            for at in range(size - 1)
        ] + [[]]
        ends = {}
        for at, targets in enumerate(edges):
            if at:
                self.lines.append(f"^{label}_{at}({', '.join(f'{each}: {T}' for each in arguments[at])}):")
            above = [each for other in ends if at not in reachable(edges, without=other) for each in ends[other]]
            visible = [*scope, *above, *arguments[at]]
            if not targets:
                self.block(visible, depth, terminator, count)
                continue
            inside = self.ops(visible, depth)
            ends[at] = [*arguments[at], *inside[len(visible) :]]
            jumps = [(f"^{label}_{to}", typed(self.pick(inside, len(arguments[to])))) for to in targets]
            jumps = ", ".join(f"{block}({passed})" if passed else block for block, passed in jumps)
            is_choice = len(targets) > 1
            self.lines.append(f"cf.cond_br {self.condition('again')}, {jumps}" if is_choice else f"cf.br {jumps}")

    def alloc(self, scope, depth):
        new = self.define(1, f"memref.alloc() : {T}")
        self.use("fill", *new)
        return new

    def select(self, scope, depth):
        return self.define(1, f"arith.select {self.condition()}, {', '.join(self.pick(scope, 2))} : {T}")

    def view(self, scope, depth):
        return self.define(1, f"memref.subview {self.pick(scope, 1)[0]}[0] [2] [1] : {T} to {T}")

    def read(self, scope, depth):
        self.use("read", self.random.choice(scope))
        return []

    def write(self, scope, depth):
        self.use("fill", self.random.choice(scope))
        return []

    def call(self, scope, depth):
        if not self.callees:
            return []
        name, count = self.random.choice(self.callees)
        text = f"func.call @{name}(%s, {self.pick(scope, 1)[0]}) : ({STATE}, {T}) -> ({types(count)})"
        if name != self.current:
            return self.define(count, text)
        results = self.define(count, f"scf.if {self.condition('again')} -> ({types(count)}) {{")
        self.lines += [f"scf.yield {typed(self.define(count, text))}", "} else {"]
        self.lines += [f"scf.yield {typed(self.pick(scope, count))}", "}"]
        return results

    def branch(self, scope, depth):
        count, kind = self.random.randrange(3), self.random.choice(["scf", "affine"])
        holds = f"affine_set<() : ({self.random.choice([-1, 1])} >= 0)>()"
        results = self.define(count, f"{kind}.if {self.condition() if kind == 'scf' else holds} -> ({types(count)}) {{")
        for end in ("} else {", "}"):
            self.block(scope, depth, f"{kind}.yield", count)
            self.lines.append(end)
        return results

    def carried(self, scope, count):
        names = self.fresh(count)
        return names, ", ".join(map(" = ".join, zip(names, self.pick(scope, count), strict=True)))

    def loop(self, scope, depth):
        count, trips, kind = self.random.randint(1, 2), self.random.randrange(4), self.random.choice(["scf", "affine"])
        bounds = f"%c0 to %c{trips} step %c1" if kind == "scf" else f"0 to {trips}"
        names, inits = self.carried(scope, count)
        results = self.define(
            count, f"{kind}.for {self.fresh(1)[0]} = {bounds} iter_args({inits}) -> ({types(count)}) {{"
        )
        self.block([*scope, *names], depth, f"{kind}.yield", count)
        self.lines.append("}")
        return results

    def while_loop(self, scope, depth):
        before, after = self.random.randint(1, 2), self.random.randint(1, 2)
        names, inits = self.carried(scope, before)
        results = self.define(after, f"scf.while ({inits}) : ({types(before)}) -> ({types(after)}) {{")
        self.block([*scope, *names], depth, f"scf.condition({self.condition('again')})", after)
        names = self.fresh(after)
        self.lines.append(f"}} do {{ ^body({', '.join(f'{each}: {T}' for each in names)}):")
        self.block([*scope, *names], depth, "scf.yield", before)
        self.lines.append("}")
        return results

    def region(self, scope, depth):
        count = self.random.randrange(3)
        results = self.define(count, f"scf.execute_region -> ({types(count)}) {{")
        self.branching(scope, depth, "scf.yield", count)
        self.lines.append("}")
        return results


def reachable(edges, without):
    seen, pending = set(), [0]
    while pending:
        block = pending.pop()
        if block != without and block not in seen:
            seen.add(block)
            pending += edges[block]
    return seen


def observed(module, seed, **options):
    ran = outcome(module, [seed, 0, 12], [5, 6], entry="main", **options)
    return [each.tolist() for each in ran.results], {at: each.data.tolist() for at, each in ran.buffers.items()}


def caller_that_frees(count):
    """A caller frees each result, so none may be an argument, or be returned twice."""
    results = [f"%r{at}" for at in range(count)]
    call = f"{', '.join(results)}{' =' * bool(count)} call @main(%s, %a) : ({STATE}, {T}) -> ({types(count)})"
    frees = "\n".join(f"memref.dealloc {each} : {T}" for each in results)
    return f"""func.func @caller(%s: {STATE}) {{
      %a = memref.alloc() : {T}
      call @fill(%s, %a) : ({STATE}, {T}) -> ()
      {call}
      {frees}
      memref.dealloc %a : {T}
      return
    }}"""


def check(seed):
    text = Program(seed).text
    before, after = module_of(text), module_of(text, PASS)
    main = after.regions[0].block.last
    declared = f"func.func private @fill({STATE}, {T})\nfunc.func private @main{main.function_type}"
    caller = module_of(f"{declared}\n{caller_that_frees(len(main.function_type.results))}").regions[0].block.last
    main.block.insert(caller.detach())
    for start in range(3):
        assert observed(after, start, check_leaks=True) == observed(before, start)
    outcome(after, [seed, 0, 12], entry="caller", check_leaks=True)


@seeded(40)
@given(st.integers(0, 1 << 32))
def test_each_allocation_is_freed_once_and_nothing_else_changes(seed):
    check(seed)


@needs_llvm
@pytest.mark.parametrize("seed", range(4))
def test_the_result_runs_as_native_code(seed):
    text, state = Program(seed).text, np.array([seed, 0, 12])
    results = Native(print_op(module_of(text, PASS)), "main")(state, [5, 6])
    expected, buffers = observed(module_of(text), seed)
    assert [each.tolist() for each in results] == expected
    assert state.tolist() == buffers[0]


@pytest.mark.parametrize("length", [1, 50])
def test_a_chain_of_loops_that_replace_their_buffer_needs_no_flag(length):
    loops = "".join(
        f"""%m{at + 1} = affine.for %i = 0 to 2 iter_args(%old = %m{at}) -> {T} {{
          %new = memref.alloc() : {T}
          memref.copy %old, %new : {T} to {T}
          affine.yield %new : {T}
        }}\n"""
        for at in range(length)
    )
    start = f"%m0 = memref.alloc() : {T}\nmemref.copy %a, %m0 : {T} to {T}"
    module = module_of(f"func.func @f(%a: {T}) -> {T} {{ {start}\n{loops} return %m{length} : {T} }}", PASS)
    assert len(module.find(memref.Dealloc)) == length
    assert not module.find(scf.If)
    assert outcome(module, [3, 4], check_leaks=True).results[0].tolist() == [3, 4]
