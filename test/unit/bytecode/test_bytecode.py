"""Bytecode keeps a module whole, between pyopt and itself and between pyopt and mlir-opt."""

import subprocess
import tracemalloc
from random import Random

import pytest

import pyopt
from pyopt.bytecode import VERSION, read_source
from pyopt.bytecode.primitives import Buffer, Cursor
from pyopt.bytecode.writer import write_bytecode
from pyopt.cli.files import joined
from pyopt.process import tuned_process
from pyopt.syntax import PrintOptions, Source, print_op

from support import LLVM, ROOT, command, needs_llvm, python_calls

SAMPLE = (ROOT / "test/Inputs/every_encoding.mlir").read_bytes()
DIALECTS = "affine arith bufferization cf func linalg llvm memref omp scf tensor transform vector"
ROUNDTRIPS = [path for name in DIALECTS.split() for path in sorted(ROOT.glob(f"test/dialects/{name}/roundtrip*.mlir"))]


def load(data):
    with tuned_process():
        module = read_source(Source.of_bytes(data, "<stdin>"), allow_unregistered=True)
    pyopt.verify(module)
    return module


def dump(module, version=VERSION):
    with tuned_process():
        return joined(write_bytecode(module, version))


def in_full(module):
    return print_op(module, PrintOptions(generic=True, debug_info=True))


def mlir_opt(data, *flags):
    line = [LLVM / "mlir-opt", "--allow-unregistered-dialect", *flags]
    return subprocess.run(line, input=data, stdout=subprocess.PIPE, check=True).stdout


def sample_for(version):
    """Properties came with version 5."""
    return SAMPLE if version >= 5 else SAMPLE.replace(b"<{own = 3 : i8}>", b"").replace(b"overflow<nuw>", b"")


@pytest.mark.parametrize("number", [0, 127, 128, 2**14, 2**49 - 1, 2**56 - 1, 2**56, 2**64 - 1])
def test_numbers(number):
    b = Buffer()
    b.number(number)
    b.signed(-(number // 2) - 1)
    c = Cursor(joined(b.parts), 0, len(b), "a test")
    assert (c.number(), c.signed(), c.left) == (number, -(number // 2) - 1, 0)


@pytest.mark.parametrize("version", range(VERSION + 1))
def test_each_version_reads_back(version):
    module = load(sample_for(version))
    assert in_full(load(dump(module, version))) == in_full(module)


@needs_llvm
@pytest.mark.parametrize("version", range(VERSION + 1))
def test_each_version_is_traded_with_its_locations(version):
    flags, text = ["--mlir-print-debuginfo", "--mlir-print-local-scope"], sample_for(version)
    theirs = mlir_opt(text, "--emit-bytecode", f"--emit-bytecode-version={version}")
    assert mlir_opt(dump(load(text), version), *flags) == mlir_opt(theirs, *flags)
    assert in_full(load(theirs)) == in_full(load(text))


@needs_llvm
@pytest.mark.parametrize("path", ROUNDTRIPS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_the_properties_of_each_op_are_traded(path):
    theirs = mlir_opt(path.read_bytes(), "--emit-bytecode")
    expected = mlir_opt(theirs).decode()
    assert print_op(load(theirs)) + "\n" == expected
    assert mlir_opt(dump(load(path.read_bytes()))).decode() == expected


def users_of_first_argument(module):
    return [user.name for user in module.child_ops[0].body.args[0].users]


@needs_llvm
def test_the_order_of_uses_is_kept():
    ops = "".join(f"%{name} = arith.{name} %x, %x : i32\n" for name in ("addi", "subi", "muli", "andi", "ori"))
    module = load(f"func.func @f(%x: i32) {{ {ops} return }}".encode())
    order = ["arith.muli", "arith.addi", "arith.ori", "arith.subi", "arith.andi"]
    module.child_ops[0].body.args[0].sort_users(lambda user: order.index(user.name))
    assert users_of_first_argument(load(dump(module))) == order
    assert users_of_first_argument(load(mlir_opt(dump(module), "--emit-bytecode"))) == order


def test_every_command_reads_it_and_weights_stay_whole(tmp_path):
    data, path = Random(0).randbytes(1 << 21), tmp_path / "net.mlirbc"
    type = f"tensor<{len(data)}xi8>"
    text = f"""func.func @main() -> i8 {{
      %w = arith.constant dense<"0x{data.hex()}"> : {type}
      %last = arith.constant {len(data) - 1} : index
      %x = tensor.extract %w[%last] : {type}
      return %x : i8
    }}"""
    command("pyopt", "--emit-bytecode", "-o", path, stdin=text)
    assert command("pyopt", path, "--emit-bytecode", "-o", path).returncode == 0
    assert data in path.read_bytes()
    assert str(int.from_bytes(data[-1:], signed=True)) in command("pyopt-run", path).stdout
    assert pyopt.to_text(pyopt.parse_file(path)) == pyopt.to_text(pyopt.parse(text))
    path.write_bytes(dump(load(b"llvm.func @f() { llvm.return }")))
    assert "define void @f()" in command("pyopt-translate", path, "--mlir-to-llvmir").stdout


def test_a_file_that_is_cut_anywhere_is_refused():
    data = dump(load(SAMPLE))
    for size in range(4, len(data)):
        with pytest.raises(pyopt.IRError, match=r"<stdin>:0:0: error: malformed bytecode at byte \d+"):
            load(data[:size])


def mutated(data, random):
    data = bytearray(data)
    for _ in range(random.choice([1, 1, 1, 2, 4])):
        at = random.randrange(4, len(data))
        huge = b"\0" + random.choice([2**31, 2**40, 2**63, 2**64 - 1]).to_bytes(8, "little")
        change = random.choice([random.randbytes(1), bytes([data[at] ^ 2 << random.randrange(7)]), b"\x03", huge])
        data[at : at + len(change)] = change
    return bytes(data)


def read_or_refuse(data):
    """What is accepted can be printed, and read back from that."""
    try:
        module = load(data)
        text = print_op(module)
    except pyopt.IRError:
        return
    assert load(dump(module)) and text


def test_a_corrupt_file_costs_little_and_never_crashes():
    data, random = dump(load(SAMPLE)), Random(0)
    usual = python_calls(lambda: read_or_refuse(data))
    for _ in range(400):
        read_or_refuse(mutated(data, random))
    tracemalloc.start()
    most = max(python_calls(lambda: read_or_refuse(mutated(data, random))) for _ in range(25))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert most < 5 * usual
    assert peak < 20_000_000
