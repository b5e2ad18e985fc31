"""Times whole processes, pyopt beside a peer, and prints one table. Words select the rows that have them."""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import workloads

CLEAN_UP = ("--canonicalize", "--cse")
TO_LOOPS = (
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries",
    "--convert-linalg-to-affine-loops",
)
AS_PIPELINE = (
    "--pass-pipeline=builtin.module(convert-elementwise-to-linalg,one-shot-bufferize{bufferize-function-boundaries},"
    "convert-linalg-to-affine-loops)"
)
TO_LLVM = ("--lower-to-llvm",)
# The steps of that pass which mlir-opt has and the networks need.
UPSTREAM_TO_LLVM = (
    "--pass-pipeline=builtin.module(convert-elementwise-to-linalg,canonicalize,linalg-fuse-elementwise-ops,"
    "linalg-fuse-elementwise-ops,canonicalize,cse,eliminate-empty-tensors,"
    "one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map},"
    "drop-equivalent-buffer-results,canonicalize,cse,canonicalize,convert-linalg-to-loops,buffer-deallocation-pipeline,"
    "canonicalize,cse,expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-math-to-llvm,convert-math-to-libm,"
    "convert-to-llvm,reconcile-unrealized-casts)",
)
TIDYING = "--sccp --int-range-optimizations --remove-dead-values --control-flow-sink --duplicate-function-elimination"
LOOP_PASSES = "--affine-loop-tile=tile-size=8 --affine-parallelize --affine-loop-unroll"
DENSE_LAYER = Path(__file__).parents[1] / "examples/dense_layer.mlir"
TEN_TIMES = "10 x size"


class Row(NamedTuple):
    """pyopt on `make(size)`, beside a peer tool on the same text, or beside itself on ten times as much."""

    name: str
    make: object
    size: int
    flags: tuple
    peer: str
    # The most that the ratio of times, and of peak memory, may be.
    time_goal: float
    memory_goal: float | None = None
    peer_flags: tuple = ()


ROWS = [
    Row("start-up: one layer, three passes", lambda size: DENSE_LAYER.read_text(), 1, (AS_PIPELINE,), "mlir-opt", 6),
    Row("100 ops, round trip", workloads.scalar_ops, 100, (), "xdsl-opt", 0.5),
    Row("10,000 ops, round trip", workloads.scalar_ops, 10_000, (), "xdsl-opt", 1 / 12),
    Row("10,000 ops, canonicalize and cse", workloads.scalar_ops, 10_000, CLEAN_UP, "xdsl-opt", 1 / 12),
    Row(
        "100,000 arith ops, round trip", partial(workloads.scalar_ops, with_memory=False), 100_000, (), "mlir-opt", 2.5
    ),
    Row("100,000 ops, round trip", workloads.scalar_ops, 100_000, (), "mlir-opt", 2.5, 2),
    Row("100,000 ops, canonicalize and cse", workloads.scalar_ops, 100_000, CLEAN_UP, "mlir-opt", 2.7),
    Row("10 networks to affine loops", workloads.networks, 10, TO_LOOPS, "mlir-opt", 2.5),
    Row("200 MB of weights as resources, to loops", workloads.weighted_layers, 200, TO_LOOPS, "mlir-opt", 1, 1),
    Row(
        "200 MB of weights inline, to loops",
        partial(workloads.weighted_layers, inline=True),
        200,
        TO_LOOPS,
        "mlir-opt",
        1,
        1,
    ),
    *(
        Row(f"{name} to llvm", partial(workloads.network, name), 1, TO_LLVM, "mlir-opt", 4, None, UPSTREAM_TO_LLVM)
        for name in ("mlp", "resnet", "gpt2", "bert")
    ),
    Row("100,000 ops, round trip", workloads.scalar_ops, 100_000, (), TEN_TIMES, 11, 11),
    Row("100,000 ops, canonicalize and cse", workloads.scalar_ops, 100_000, CLEAN_UP, TEN_TIMES, 11, 11),
    Row("10 networks to affine loops", workloads.networks, 10, TO_LOOPS, TEN_TIMES, 11, 11),
    Row("500 layers in one function, to loops", workloads.tensor_chain, 500, TO_LOOPS, TEN_TIMES, 11, 11),
    Row("500 layers in one function, to llvm", workloads.tensor_chain, 500, TO_LLVM, TEN_TIMES, 11, 11),
    Row("3 networks to llvm", workloads.networks, 3, TO_LLVM, TEN_TIMES, 11, 11),
    Row("chain of 2,000 ops, canonicalize", workloads.dependent_chain, 2_000, CLEAN_UP, TEN_TIMES, 11, 11),
    Row("5,000 uses of a value, canonicalize", workloads.many_uses, 5_000, CLEAN_UP, TEN_TIMES, 11, 11),
    Row("500 polynomial ops, lowered", workloads.polynomials, 500, ("--polynomial-to-standard",), TEN_TIMES, 11, 11),
    Row("50 Wave kernels, lowered", workloads.wave_kernels, 50, ("--wave-lowering",), TEN_TIMES, 11, 11),
    *(
        Row(name, make, size, tuple(flags.split()), TEN_TIMES, 11, 11)
        for name, make, size, flags in [
            ("10 Wave matmuls, compiled", workloads.wave_matmuls, 10, "--wave-to-gpu-module"),
            ("10,000 ops, to bytecode", workloads.scalar_ops, 10_000, "--emit-bytecode"),
            ("5,000 ops, tidied", workloads.scalar_ops, 5_000, TIDYING),
            ("chain of 2,000 ops, tidied", workloads.dependent_chain, 2_000, TIDYING),
            ("1,000 ops, checked", workloads.scalar_ops, 1_000, "--canonicalize --check-semantics"),
            ("100 layers in one function, for the CPU", workloads.tensor_chain, 100, "--optimize-for-cpu=cpu=avx2"),
            ("30 loop nests, tiled and unrolled", workloads.loop_nests, 30, LOOP_PASSES),
            ("30 loop nests, fused", workloads.loop_nests, 30, "--affine-loop-fusion --affine-scalrep"),
        ]
    ),
]


def tool(name):
    return shutil.which(name, path=Path(sys.executable).parent) or shutil.which(f"{name}-22") or shutil.which(name)


# A child's peak memory starts at its parent's, so each command is started by a process that has done nothing else.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
discard_output = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=discard_output), 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def measure(command, by_processor):
    """Seconds of wall or processor time, and peak megabytes."""
    report = subprocess.run([sys.executable, "-S", "-c", _LAUNCHER, *command], stdout=subprocess.PIPE, check=True)
    wall, processor, memory = map(float, report.stdout.split())
    return processor if by_processor else wall, memory


def commands(row, folder):
    """The command to judge, and the one to divide it by."""

    def command(program, size, flags):
        path = Path(folder, f"{size}.mlir")
        if not path.exists():
            path.write_text(row.make(size))
        return [tool(program), str(path), *flags]

    if row.peer == TEN_TIMES:
        return command("pyopt", 10 * row.size, row.flags), command("pyopt", row.size, row.flags)
    flags = ("-p", ",".join(flag[2:] for flag in row.flags)) if row.peer == "xdsl-opt" and row.flags else row.flags
    return command("pyopt", row.size, row.flags), command(row.peer, row.size, row.peer_flags or flags)


def line(row, runs, by_processor):
    if row.peer != TEN_TIMES and tool(row.peer) is None:
        return f"| {row.name} | {row.peer} is not installed | | | | | |"
    with tempfile.TemporaryDirectory() as folder:
        pair = commands(row, folder)
        samples = [
            [measure(command, by_processor) for command in pair]
            for _ in range(min(runs, 3) if row.peer == TEN_TIMES else runs)
        ]
    (seconds, memory), (peer_seconds, peer_memory) = (
        map(statistics.median, zip(*side, strict=True)) for side in zip(*samples, strict=True)
    )
    ratios = seconds / peer_seconds, memory / peer_memory
    met = ratios[0] <= row.time_goal and ratios[1] <= (row.memory_goal or ratios[1])
    cells = [
        row.name,
        "itself, at 10 times the size" if row.peer == TEN_TIMES else row.peer,
        f"{seconds:.2f} s / {peer_seconds:.2f} s",
        f"{ratios[0]:.3g}",
        f"{memory:.0f} MB / {peer_memory:.0f} MB",
        f"{ratios[1]:.3g}",
        f"{row.time_goal:.3g}{'' if met else ', missed'}",
    ]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--runs", type=int, default=5, help="alternating runs; at most 3 at ten times the size")
    parser.add_argument("--processor-time", action="store_true", help="for a machine that is busy with other work")
    options = parser.parse_args()
    print("| Workload | Beside | Time | Ratio | Peak memory | Ratio | Goal for time |\n|---|---|---|---|---|---|---|")
    for row in ROWS:
        if all(word in f"{row.name} {row.peer}" for word in options.words):
            print(line(row, options.runs, options.processor_time), flush=True)


if __name__ == "__main__":
    main()
