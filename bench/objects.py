"""Compiles a function as a C programmer would, to an object file, and calls it with as little Python as can be."""

import ctypes
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

BIN = Path(sys.executable).parent
free = ctypes.CDLL(None).free
free.argtypes = [ctypes.c_void_p]


def descriptor(array):
    words = [array.ctypes.data] * 2 + [0, *array.shape, *(step // array.itemsize for step in array.strides)]
    return (ctypes.c_int64 * len(words))(*words)


class Compiled:
    """A function of tensors that gives one tensor, like `expected`. `passes` run before the lowering."""

    def __init__(self, source, inputs, expected, passes, name="forward"):
        with tempfile.TemporaryDirectory() as folder:
            lowered, code, library = (f"{folder}/forward.{suffix}" for suffix in ("mlir", "o", "so"))
            passes = [*passes, "--llvm-request-c-wrappers", "--lower-to-llvm"]
            start = time.perf_counter()
            subprocess.run([BIN / "pyopt", source, *passes, "-o", lowered], check=True)
            subprocess.run([BIN / "pyopt-translate", lowered, "--emit=object", "-o", code], check=True)
            self.compile_seconds = time.perf_counter() - start
            subprocess.run(["cc", "-shared", code, "-lm", "-o", library], check=True)
            self._forward = ctypes.CDLL(library)[f"_mlir_ciface_{name}"]
        self._inputs, self._arguments = inputs, [*map(descriptor, [expected, *inputs])]
        self._forward(*self._arguments)
        allocated, aligned, *_ = self._arguments[0]
        found = np.frombuffer(ctypes.string_at(aligned, expected.nbytes), expected.dtype).reshape(expected.shape)
        self.error = float(np.abs(found - expected).max())
        free(allocated)

    def __call__(self):
        self._forward(*self._arguments)
        free(self._arguments[0][0])
