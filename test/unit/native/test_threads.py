"""Parallel loops run on the exported pool of threads, in this process and from an object file."""

import gc
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pyopt
from pyopt.ir import IRError

from support import command, module_of

# Counts the visits of each cell, and sums and maximizes what it saw. The inner loop is a region within a region.
GRID = """
func.func @visit(%cells: memref<?x?xi64>, %low: index, %rows: index, %columns: index, %step: index) -> (i64, i64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = arith.constant 100 : i64
  %sum, %most = scf.parallel (%i, %j) = (%low, %c0) to (%rows, %columns) step (%step, %c1) init (%start, %start) -> (i64, i64) {
    %old = memref.load %cells[%i, %j] : memref<?x?xi64>
    %new = scf.parallel (%k) = (%c0) to (%i) step (%c1) init (%old) -> i64 {
      %term = arith.index_cast %k : index to i64
      scf.reduce(%term : i64) { ^bb0(%a: i64, %b: i64): %r = arith.addi %a, %b : i64  scf.reduce.return %r : i64 }
    }
    %more = arith.addi %new, %start : i64
    memref.store %more, %cells[%i, %j] : memref<?x?xi64>
    scf.reduce(%new, %more : i64, i64) {
      ^bb0(%a: i64, %b: i64): %r = arith.addi %a, %b : i64  scf.reduce.return %r : i64
    }, { ^bb0(%a: i64, %b: i64): %r = arith.maxsi %a, %b : i64  scf.reduce.return %r : i64 }
  }
  return %sum, %most : i64, i64
}"""
# Each trip sleeps, so that every member is taken by a thread of its own.
THREADS = """
func.func private @gettid() -> i32
func.func private @usleep(i32) -> i32
func.func @ids() -> memref<6xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %while = arith.constant 40000 : i32
  %ids = memref.alloc() : memref<6xi32>
  scf.parallel (%i) = (%c0) to (%c6) step (%c1) {
    %id = func.call @gettid() : () -> i32
    func.call @usleep(%while) : (i32) -> i32
    memref.store %id, %ids[%i] : memref<6xi32>
  }
  return %ids : memref<6xi32>
}"""


def threaded(text, count):
    return module_of(text, f"convert-scf-to-openmp{{num-threads={count}}}")


def visited(function, *bounds):
    cells = np.arange(63).reshape(9, 7)
    return [int(each) for each in function(cells, *bounds)], cells.tolist()


@pytest.mark.parametrize("count", [0, 1, 5])
def test_each_trip_runs_once_whoever_else_calls(count):
    serial, program = module_of(GRID), pyopt.compile(threaded(GRID, count))
    cases = [(0, 9, 7, 1), (1, 9, 3, 3), (2, 3, 1, 5), (4, 4, 7, 1), (5, 2, 7, 1), (0, 9, 0, 2)]
    expected = [visited(lambda *inputs: pyopt.run(serial, *inputs), *each) for each in cases]
    with ThreadPoolExecutor(3) as callers:
        assert [*callers.map(lambda each: visited(program.visit, *each), cases * 50)] == expected * 50


def test_the_team_has_the_size_that_was_asked_and_ends_with_the_program():
    program = pyopt.compile(threaded(THREADS, 3))
    workers = {str(each) for each in program.ids()} - {str(os.getpid())}
    assert len(workers) >= 2 and len(set(program.ids().tolist())) == 3
    child = os.fork()
    if not child:
        os._exit(len(set(program.ids().tolist())))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1
    before = set(os.listdir("/proc/self/task"))
    del program
    gc.collect()
    assert len((before - set(os.listdir("/proc/self/task"))) & workers) == 2


def test_an_object_needs_no_library_and_can_be_unloaded(tmp_path):
    made = command("pyopt-translate", "--emit=object", "-o", tmp_path / "k.o", stdin=str(threaded(THREADS, 0)))
    assert made.returncode == 0, made.stderr
    (tmp_path / "main.c").write_text("""
        #include <dlfcn.h>
        #include <stdio.h>
        #include <unistd.h>
        int main(void) {
          struct { int *allocated, *ids; long rest[3]; } found;
          void *library = dlopen("./k.so", RTLD_NOW);
          ((void (*)(void *))dlsym(library, "_mlir_ciface_ids"))(&found);
          dlclose(library);
          usleep(10000);
          for (int i = 0; i < 6; i++) printf("%d ", found.ids[i]);
        }""")
    steps = "cc -shared k.o -lm -Wl,--no-undefined -o k.so && cc main.c && OMP_NUM_THREADS=3 ./a.out"
    assert len(set(subprocess.check_output(steps, shell=True, cwd=tmp_path).split())) == 3


def written_by_hand(body):
    constants = "".join(f"%c{each} = arith.constant {each} : index\n" for each in (0, 1, 8))
    return f"func.func @f(%m: memref<9x9xindex>) {{ {constants} %four = arith.constant 4 : i32\n{body}\nreturn }}"


# Each row is a running sum, so its trips must stay in order. The second loop reads what others wrote in the first.
SCAN = """omp.wsloop { omp.loop_nest (%i, %j) : index = (%c0, %c0) to (%c8, %c8) step (%c1, %c1) {
    %k = arith.addi %j, %c1 : index
    %a = memref.load %m[AT(%j)] : memref<9x9xindex>
    %b = memref.load %m[AT(%k)] : memref<9x9xindex>
    %sum = arith.addi %a, %b : index
    memref.store %sum, %m[AT(%k)] : memref<9x9xindex>
    omp.yield } }
"""
ROWS = SCAN.replace("AT(%j)", "%i, %j").replace("AT(%k)", "%i, %k")
COLUMNS = SCAN.replace("AT(%j)", "%j, %i").replace("AT(%k)", "%k, %i")


@pytest.mark.parametrize("loops", [ROWS, ROWS + COLUMNS], ids=["not collapsed", "with a barrier"])
def test_orders_that_the_program_relies_on(loops):
    module = module_of(written_by_hand(f"omp.parallel num_threads(%four : i32) {{ {loops} omp.terminator }}"))
    expected, found = np.arange(81).reshape(9, 9), np.arange(81).reshape(9, 9)
    pyopt.run(module, expected)
    pyopt.compile(module).f(found)
    assert found.tolist() == expected.tolist()


def test_a_loop_with_no_team_around_it_is_refused():
    with pytest.raises(IRError, match=r"'omp\.wsloop' op .* only directly in an 'omp\.parallel'"):
        pyopt.compile(module_of(written_by_hand(ROWS)))
