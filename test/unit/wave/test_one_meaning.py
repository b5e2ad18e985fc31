"""A kernel's threads each do what the interpreter does with that thread's id."""

import numpy as np
import pytest

from pyopt.execute import UndefinedBehaviour

from support.running import outcome
from support.wave_kernels import simulate

THREADS = 6
ROW, DATA = "vector<4xi32>", "memref<6x4xi32>"
PRELUDE = f"""%c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %id = arith.index_cast %t : index to i32
  %low = arith.remui %t, %c3 : index
  %odd = arith.trunci %id : i32 to i1
  %row = vector.load %in[%t, %c0] : {DATA}, {ROW}
  %first = vector.load %in[%c0, %c0] : {DATA}, {ROW}"""
BODIES = {
    "shuffle": f"%y = vector.shuffle %row, %first [7, 0, 2, 2] : {ROW}, {ROW}",
    "unused poison": f"%p = ub.poison : {ROW}\n %q = vector.bitcast %p : {ROW} to vector<8xi16>\n %y = arith.addi %row, %row : {ROW}",
    "bits": f"""%b = vector.bitcast %row : {ROW} to vector<32xi4>
      %c = arith.addi %b, %b : vector<32xi4>
      %y = vector.bitcast %c : vector<32xi4> to {ROW}""",
    "transpose": f"""%m = vector.shape_cast %row : {ROW} to vector<2x2xi32>
      %n = vector.transpose %m, [1, 0] : vector<2x2xi32> to vector<2x2xi32>
      %y = vector.shape_cast %n : vector<2x2xi32> to {ROW}""",
    "own position": f"%x = vector.extract %row[%low] : i32 from {ROW}\n %y = vector.insert %x, %first[%c3] : i32 into {ROW}",
    "reduction": f"%x = vector.reduction <maxsi>, %row, %id : {ROW} into i32\n %y = vector.broadcast %x : i32 to {ROW}",
    "scan": f"""%z = arith.constant dense<0> : vector<i32>
      %y, %total = vector.scan <add>, %row, %z {{inclusive = true, reduction_dim = 0}} : {ROW}, vector<i32>""",
    "masked": f"""%mask = vector.create_mask %low : vector<4xi1>
      %y = vector.maskedload %in[%low, %c1], %mask, %row : {DATA}, vector<4xi1>, {ROW} into {ROW}""",
    "transfer": f"""%mask = vector.create_mask %t : vector<4xi1>
      %y = vector.transfer_read %in[%t, %low], %id, %mask {{permutation_map = affine_map<(i, j) -> (i)>}} : {DATA}, {ROW}""",
    "select": f"%y = arith.select %odd, %row, %first : {ROW}",
    "own view": f"""%view = memref.subview %in[%low, 0] [1, 4] [1, 1] : {DATA} to memref<4xi32, strided<[1], offset: ?>>
      %y = vector.load %view[%c0] : memref<4xi32, strided<[1], offset: ?>>, {ROW}""",
    "private": f"""%own = memref.alloca() : memref<8xi32>
      vector.store %first, %own[%c0] : memref<8xi32>, {ROW}
      vector.store %row, %own[%low] : memref<8xi32>, {ROW}
      %unwritten = vector.load %own[%c3] : memref<8xi32>, {ROW}
      %y = vector.load %own[%c0] : memref<8xi32>, {ROW}""",
    "branch": f"""%y = scf.if %odd -> {ROW} {{
        %own = memref.alloca() : memref<i32>
        memref.store %id, %own[] : memref<i32>
        %x = memref.load %own[] : memref<i32>
        %all = vector.broadcast %x : i32 to {ROW}
        scf.yield %all : {ROW}
      }} else {{ scf.yield %first : {ROW} }}""",
    "loop": f"""%y = scf.for %i = %low to %t step %c1 iter_args(%sum = %first) -> {ROW} {{
        %each = vector.load %in[%i, %c0] : {DATA}, {ROW}
        %next = func.call @add(%sum, %each) : ({ROW}, {ROW}) -> {ROW}
        scf.yield %next : {ROW} }}""",
    "affine": f"""%y = affine.for %i = 0 to 4 iter_args(%so_far = %row) -> {ROW} {{
        %x = affine.load %in[symbol(%t) floordiv 2, 3 - %i] : {DATA}
        %next = vector.insert %x, %so_far[%i] : i32 into {ROW}
        affine.yield %next : {ROW} }}""",
    "digits": f"""%digits:2 = affine.delinearize_index %t into (2, 3) : index, index
      %at = affine.linearize_index [%digits#1, %digits#0] by (3, 2) : index
      %y = vector.load %in[%at, %c0] : {DATA}, {ROW}""",
    "atomic": f"""%old = memref.atomic_rmw addi %id, %out[%c0, %c0] : (i32, {DATA}) -> i32
      %y = vector.insert %id, %row[0] : i32 into {ROW}""",
}


def program(body, thread, signature=""):
    return f"""func.func private @add(%a: {ROW}, %b: {ROW}) -> {ROW} {{
      %sum = arith.addi %a, %b : {ROW}
      return %sum : {ROW} }}
    func.func @kernel({signature}%in: {DATA}, %out: {DATA}) {{
      {thread}
      {PRELUDE}
      {body}
      vector.store %y, %out[%t, %c0] : {DATA}, {ROW}
      return }}"""


INPUT = np.random.default_rng(0).integers(-1000, 1000, (THREADS, 4), np.int32)


def simulated(body):
    return simulate(program(body, "%t = gpu.thread_id x"), INPUT, np.zeros_like(INPUT), block=(THREADS, 1, 1))


@pytest.mark.parametrize("name", BODIES)
def test_threads_agree_with_the_interpreter(name):
    text = program(BODIES[name], "", "%t: index, ")
    rows = [outcome(text, at, INPUT, np.zeros_like(INPUT)).buffers[2].data[at] for at in range(THREADS)]
    np.testing.assert_array_equal(simulated(BODIES[name]), rows)


def test_atomics_take_turns():
    body = f"%y = arith.addi %row, %row : {ROW}"
    text = program(body, "%t = gpu.thread_id x").replace(
        "return }", f"%old = memref.atomic_rmw addi %id, %out[%c1, %c1] : (i32, {DATA}) -> i32\n return }}"
    )
    assert simulate(text, INPUT, np.zeros_like(INPUT), block=(THREADS, 1, 1))[1, 1] == 2 * INPUT[1, 1] + 15


def test_undefined_arithmetic_names_its_thread():
    body = f"%three = arith.subi %t, %c3 : index\n %bad = arith.divui %t, %three : index\n %y = arith.addi %row, %row : {ROW}"
    with pytest.raises(UndefinedBehaviour, match=r"division by zero.*thread \(3, 0, 0\)"):
        simulated(body)
