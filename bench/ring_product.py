"""Times one product in Z_q[x]/(x^n + 1) as native code: pyopt's lowering beside HEIR's best route.

pyopt-translate compiles ours, and LLVM 22's `opt -O3` and `llc` compile HEIR's, both for one CPU. A ring with no full
transform is timed beside ours for one that has it. Each result is checked against exact arithmetic.
"""

import argparse
import ctypes
import importlib.util
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Ring(NamedTuple):
    degree: int
    modulus: int
    width: int


# Each with the least speed-up over HEIR that the project accepts.
BESIDE_HEIR = [
    (Ring(1024, 33538049, 32), 10),
    (Ring(4096, 786433, 32), 10),
    (Ring(65536, 786433, 32), 10),
    (Ring(4096, 1125899906826241, 64), 3),
    (Ring(4096, 1152921504606830593, 64), 3),
]
# Each with a modulus of its storage that has a full transform, and the most time that it may take beside that.
WITHOUT_TRANSFORM = [
    (Ring(256, 3329, 16), 7681, 1.3),
    (Ring(2048, 2**62, 64), 1152921504606830593, 3.5),
    (Ring(8192, 2**61 - 1, 64), 1152921504606830593, 4.5),
]
HEIR_ROUTE = ["--convert-polynomial-mul-to-ntt", "--attach-ntt-roots", "--heir-polynomial-to-llvm"]
# Repeats the product, and frees each result, without Python in between. It is compiled on its own.
REPEAT = """
llvm.func @_mlir_ciface_product(!llvm.ptr, !llvm.ptr, !llvm.ptr)
llvm.func @free(!llvm.ptr)
func.func @repeat(%result: !llvm.ptr, %a: !llvm.ptr, %b: !llvm.ptr, %count: index) {
  affine.for %done = 0 to %count {
    llvm.call @_mlir_ciface_product(%result, %a, %b) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
    %allocated = llvm.load %result : !llvm.ptr -> !llvm.ptr
    llvm.call @free(%allocated) : (!llvm.ptr) -> ()
  }
  return
}
"""
BATCH_SECONDS = 0.001


def program(ring):
    return f"""
!c = !mod_arith.int<{ring.modulus} : i{ring.width}>
!p = !polynomial.polynomial<ring = <coefficientType = !c, polynomialModulus = <1 + x**{ring.degree}>>>
!t = tensor<{ring.degree}x!c>
func.func @product(%a: !t, %b: !t) -> !t attributes {{llvm.emit_c_interface}} {{
  %x = polynomial.from_tensor %a : !t -> !p
  %y = polynomial.from_tensor %b : !t -> !p
  %z = polynomial.mul %x, %y : !p
  %c = polynomial.to_tensor %z : !p -> !t
  return %c : !t
}}
"""


def exact_product(a, b, modulus):
    """By one multiplication of big integers, into which the coefficients are packed."""
    n, size = len(a), (len(a) * modulus**2).bit_length() // 8 + 1
    left, right = (int.from_bytes(b"".join(x.to_bytes(size, "little") for x in each), "little") for each in (a, b))
    data = (left * right).to_bytes(2 * n * size, "little")
    full = [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]
    return [(full[at] - full[n + at]) % modulus for at in range(n)]


def find_heir():
    package = importlib.util.find_spec("heir")
    folders = package.submodule_search_locations or [] if package else []
    return next(filter(None, (shutil.which("heir-opt", path=each) for each in [*folders, None])), None)


def run(*command, stdin=""):
    done = subprocess.run(list(map(str, command)), input=stdin, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr[:2000]}")
    return done.stdout


class Descriptor(ctypes.Structure):
    """A memref of one dimension."""

    _fields_ = [(name, ctypes.c_int64) for name in ("allocated", "aligned", "offset", "size", "stride")]


def translate(text, kind, path, cpu):
    command = "from pyopt.cli import pyopt_translate; pyopt_translate()"
    run(sys.executable, "-P", "-c", command, f"--emit={kind}", f"--mcpu={cpu}", "-o", path, stdin=text)


def compile_with_heir(heir, llvm, source, stem, cpu):
    lowered = run(llvm / "mlir-translate", "--mlir-to-llvmir", stdin=run(heir, *HEIR_ROUTE, stdin=source))
    triple = run(llvm / "llc", "--version").partition("Default target:")[2].split()[0]
    target = ["-O3", f"--mtriple={triple}", f"--mcpu={cpu}"]
    optimized = run(llvm / "opt", *target, "-S", stdin=lowered)
    for kind, suffix in (("asm", "s"), ("obj", "o")):
        flags = ["--relocation-model=pic", f"--filetype={kind}", "-o", f"{stem}.{suffix}"]
        run(llvm / "llc", *target, *flags, stdin=optimized)


class Product:
    """An object file, linked and ready to multiply two arrays."""

    def __init__(self, stem, arrays):
        run("cc", "-shared", f"{stem}.o", stem.with_name("repeat.o"), "-o", f"{stem}.so")
        self.library, self.arrays, self.result = ctypes.CDLL(f"{stem}.so"), arrays, Descriptor()
        descriptors = [Descriptor(each.ctypes.data, each.ctypes.data, 0, len(each), 1) for each in arrays]
        self.arguments = [ctypes.byref(each) for each in (self.result, *descriptors)]
        self.best = float("inf")

    def coefficients(self):
        self.library._mlir_ciface_product(*self.arguments)
        dtype = self.arrays[0].dtype
        data = ctypes.string_at(self.result.aligned + self.result.offset * dtype.itemsize, self.arrays[0].nbytes)
        return np.frombuffer(data, dtype).tolist()

    def time_batch(self):
        count, start = max(1, int(BATCH_SECONDS / self.best)), time.perf_counter()
        self.library.repeat(*self.arguments, ctypes.c_int64(count))
        self.best = min(self.best, (time.perf_counter() - start) / count)


def checked(ring, stem):
    draw, edges = random.Random(ring.degree).randrange, [0, 1, ring.modulus - 1]
    a, b = (edges + [draw(ring.modulus) for _ in range(ring.degree - len(edges))] for _ in range(2))
    product = Product(stem, [np.array(each, f"int{ring.width}") for each in (a, b)])
    if product.coefficients() != exact_product(a, b, ring.modulus):
        sys.exit(f"the product of {stem.name} is wrong")
    return product


def ours(ring, folder, options):
    """The product, and the seconds of pyopt's whole run."""
    stem, start = folder / f"pyopt_n{ring.degree}_q{ring.modulus}", time.perf_counter()
    translate(program(ring), "object", f"{stem}.o", options.cpu)
    compiling = time.perf_counter() - start
    if options.keep:
        translate(program(ring), "asm", f"{stem}.s", options.cpu)
    return checked(ring, stem), compiling


def microseconds(products, seconds):
    """The least for each. They take turns, so that a busy machine slows them alike."""
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        for product in products:
            product.time_batch()
    return [product.best * 1e6 for product in products]


def report(ring, compiling, times, ratio, goal, is_met):
    cells = [ring.degree, ring.modulus, f"i{ring.width}", f"{compiling:.1f} s", *(f"{each:.2f} µs" for each in times)]
    print("|", " | ".join(map(str, cells)), f"| {ratio:.2f} | {goal}, {'met' if is_met else 'missed'} |", flush=True)
    return is_met


def beside_heir(folder, options):
    mlir_opt, heir = shutil.which("mlir-opt-22"), find_heir()
    if not (heir and mlir_opt):
        print("HEIR is not timed without mlir-22-tools, llvm-22 and heir-opt: pip install --no-deps heir-py==2026.11.1")
        return
    print("| n | q | type | compiling | pyopt | HEIR | speed-up | goal |\n|--:|--:|---|--:|--:|--:|--:|---|")
    for ring, goal in BESIDE_HEIR:
        (product, compiling), stem = ours(ring, folder, options), folder / f"heir_n{ring.degree}_q{ring.modulus}"
        compile_with_heir(heir, Path(mlir_opt).resolve().parent, program(ring), stem, options.cpu)
        times = microseconds([product, checked(ring, stem)], options.seconds)
        yield report(ring, compiling, times, times[1] / times[0], goal, times[1] >= goal * times[0])


def beside_a_full_transform(folder, options):
    print("\n| n | q | type | compiling | pyopt | full NTT | ratio | goal |\n|--:|--:|---|--:|--:|--:|--:|---|")
    for ring, modulus, goal in WITHOUT_TRANSFORM:
        (product, compiling), (peer, _) = (
            ours(each, folder, options) for each in (ring, ring._replace(modulus=modulus))
        )
        times = microseconds([product, peer], options.seconds)
        yield report(ring, compiling, times, times[0] / times[1], goal, times[0] <= goal * times[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3, help="how long to time each ring (default: 3)")
    parser.add_argument("--cpu", default="native", help="LLVM's name of the CPU to compile for; x86-64-v3 is AVX2")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the assembly")
    options = parser.parse_args()
    if not shutil.which("cc"):
        sys.exit("this needs cc, to link")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        translate(REPEAT, "object", folder / "repeat.o", options.cpu)
        return int(not all([*beside_heir(folder, options), *beside_a_full_transform(folder, options)]))


if __name__ == "__main__":
    sys.exit(main())
