"""Random programs agree in three ways: interpreted, interpreted after `lower-to-llvm`, and as machine code.

For a longer run: `PYTHONPATH=test/unit python test/unit/passes/test_lower_to_llvm.py FIRST_SEED COUNT`.
"""

import sys
import tempfile
from contextlib import contextmanager
from itertools import product
from random import Random
from unittest.mock import patch

import numpy as np
import pytest

import pyopt
from pyopt.check.differences import differences
from pyopt.check.inputs import Inputs
from pyopt.check.observing import Subject
from pyopt.check.outside import StandIn
from pyopt.check.tolerance import EXACT
from pyopt.execute.calling import checked_numbers
from pyopt.execute.native.loading import Image
from pyopt.execute.values import Array
from pyopt.ir import IRError
from pyopt.process import redirected, tuned_process

from support import ROOT, module_of
from support.aliasing_programs import random_program
from support.control_programs import control_program
from support.mixed_programs import mixed_program
from support.seeds import run_seeds
from support.tensor_programs import STRUCTURED_STEPS, random_chain
from support.vector_programs import Program

ARRAYS = np.arange(1, 9, dtype=np.int32), np.arange(11, 99, 11, dtype=np.int32), np.int32([-5, 6, -7, 9])
# Each index and each flag for which a program of aliases is defined.
EVERY_PATH = [[*ARRAYS, at, flag, 1000 + at] for at, flag in product(range(4), (False, True))]


def control(seed):
    source = Random(seed)
    flags = [*product((False, True), repeat=2)] * 2
    cases = [[source.randint(-3, 5), source.randint(0, 5), *each, np.arange(8, dtype=np.int64)] for each in flags]
    return control_program(source), cases


def tensors(seed):
    text, inputs = random_chain(Random(seed), STRUCTURED_STEPS)
    return text, [inputs]


def vectors(seed):
    source = Random(seed)
    return Program(source, 8, source.choice(["i8", "i32", "f32"]), only_lowerable=True).text("main"), [[]]


def aliasing(seed):
    return random_program(seed), EVERY_PATH


def mixed(seed):
    return mixed_program(seed), EVERY_PATH


KINDS = [aliasing, control, mixed, tensors, vectors]


@contextmanager
def c_output():
    """Gives a list, to which what C's `printf` wrote is added."""
    sys.stdout.flush()
    printed = []
    with tempfile.TemporaryFile() as file:
        with redirected(1, file.fileno()):
            yield printed
        file.seek(0)
        printed.append(file.read().decode())


def check_case(before, after, program, inputs):
    types = before.signature.inputs
    given = Inputs([Array(checked_numbers(*each)) for each in zip(inputs, types, strict=True)], scattered=False)
    expected = before.observe(given, 10**7)
    assert not [*differences(expected, after.observe(given, 10**7), before, after, lambda result: EXACT)]

    own = [np.copy(each) if isinstance(each, np.ndarray) else each for each in inputs]
    with c_output() as printed:
        results = program.main(*own)
    results = () if results is None else results if isinstance(results, tuple) else [results]
    assert [each.tolist() for each in results] == [each.numbers.data.tolist() for each in expected.results]
    assert printed == [expected.printed]
    for at, each in enumerate(inputs):
        left = expected.buffer_arguments[at].numbers.data if at in expected.buffer_arguments else each
        assert np.array_equal(own[at], left)


def check_program(seed):
    text, cases = KINDS[seed % len(KINDS)](seed)
    module = module_of(text)
    # Lowering takes most of the time, so the interpreter gets the very module that is compiled.
    with tuned_process(), patch("pyopt.execute.native.program.Image", wraps=Image) as loading:
        program = pyopt.compile(module)
        lowered, *linked_with = loading.call_args.args
        pyopt.verify(lowered)
        mains = [each.find_symbol("main") for each in (module, lowered)]
        before, after = (Subject(each, StandIn(), mains[0]) for each in mains)
        for number, inputs in enumerate(cases):
            if number and "memref.get_global" in text:  # machine code keeps its globals from one call to the next
                program.main.bind(Image(lowered, *linked_with))
            check_case(before, after, program, inputs)


@pytest.mark.parametrize("seed", range(20))
def test_three_ways_agree(seed):
    check_program(seed)


def test_buffers_are_freed_and_no_library_is_called():
    text = str(module_of((ROOT / "test/Inputs/models/mlp.mlir").read_text(), "lower-to-llvm"))
    assert text.count("llvm.call @malloc") == text.count("llvm.call @free") + 1
    assert "memrefCopy" not in text


def test_equal_nests_share_a_function_unless_their_constants_or_aliases_differ():
    def nest(source, target, factor):
        return f"""affine.for %i = 0 to 31 {{
          %x = affine.load {source}[%i] : memref<32xi64>
          %y = arith.muli %x, {factor} : i64
          affine.store %y, {target}[%i + 1] : memref<32xi64> }}\n"""

    steps = [("%a", "%new", "%three"), ("%new", "%b", "%three"), ("%b", "%new", "%five"), ("%new", "%a", "%n")]
    steps = [*steps, ("%a", "%b", "%three")] * 7
    module = module_of(f"""func.func @f(%a: memref<32xi64>, %b: memref<32xi64>, %n: i64) {{
      %three = arith.constant 3 : i64
      %five = arith.constant 5 : i64
      %new = memref.alloc() : memref<32xi64>
      memref.copy %a, %new : memref<32xi64> to memref<32xi64>
      {"".join(nest(*each) for each in steps)} return }}""")
    lowered = module_of(str(module), "lower-to-llvm")
    nests = [op for op in lowered.child_ops if op.sym_name.startswith("nest")]
    assert [str(each).count("llvm.noalias") for each in nests] == [2, 2, 2, 0]
    expected, found = np.arange(1, 33), np.arange(1, 33)
    named = {"%a": expected, "%b": expected, "%new": expected.copy(), "%three": 3, "%five": 5, "%n": 7}
    for (source, target, factor), at in product(steps, range(31)):
        named[target][at + 1 : at + 2] = named[source][at : at + 1] * named[factor]
    pyopt.compile(module).f(found, found, 7)
    assert found.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "%0 = memref.atomic_rmw addf %x, %m[] : (f8E5M2, memref<f8E5M2>) -> f8E5M2",
            r"'memref\.atomic_rmw' op cannot be lowered to llvm: LLVM has no arithmetic on 'f8E5M2'",
        ),
        ("gpu.barrier\n %0 = arith.bitcast %x : f8E5M2 to f8E5M2", r"'gpu\.barrier' op .* --wave-to-gpu-module"),
    ],
)
def test_what_cannot_be_lowered_is_a_located_error(body, message):
    with pytest.raises(IRError, match=f"<string>:2:.*{message}"):
        module_of(
            f"func.func @f(%x: f8E5M2, %m: memref<f8E5M2>) -> f8E5M2 {{\n{body}\n return %0 : f8E5M2 }}",
            "lower-to-llvm",
        )


if __name__ == "__main__":
    run_seeds(check_program)
