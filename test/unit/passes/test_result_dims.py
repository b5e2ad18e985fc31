"""The size of a result is asked of the first tensor that has it."""

import pyopt

from support import module_of, python_calls

PASS = "resolve-shaped-type-result-dims"
TYPE = "tensor<?x?xf32>"


def transposes(count):
    """The sizes are asked for behind the whole chain, the last first."""
    lines = [
        f"%t{at + 1} = linalg.transpose ins(%t{at} : {TYPE}) outs(%t0 : {TYPE}) permutation = [1, 0]"
        for at in range(count)
    ]
    for at in range(count, 0, -1):
        lines += [f"%d{at} = tensor.dim %t{at}, %c0 : {TYPE}", f"vector.print %d{at} : index"]
    body = "\n".join(lines)
    return module_of(f"func.func @f(%t0: {TYPE}) {{ %c0 = arith.constant 0 : index\n{body}\nreturn }}")


def test_each_size_follows_its_axis():
    ops = pyopt.run_passes(transposes(3), PASS).walk()
    sizes = [op.operands[0].op for op in ops if op.name == "vector.print"]
    assert [(each.source.op, each.constant_dim) for each in sizes] == [(None, 1), (None, 0), (None, 1)]


def test_a_chain_is_followed_once():
    pyopt.run_passes(transposes(2), PASS)
    short, long = transposes(25), transposes(100)
    assert python_calls(lambda: pyopt.run_passes(long, PASS)) < 5 * python_calls(lambda: pyopt.run_passes(short, PASS))
