"""Compiles IR to native code with LLVM's tools, and calls it on numpy arrays."""

import ctypes
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from pyopt.execute import dtype_of
from pyopt.execute.calling import find_entry
from pyopt.ir import MemRefType, RankedType

from support import LLVM, llvm, module_of

BUFFERIZE = [
    "--lower-affine",
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map "
    "allow-return-allocs-from-loops",
    "--convert-bufferization-to-memref",
    "--convert-linalg-to-loops",
]
TO_LLVM = [
    "--convert-vector-to-scf",
    "--convert-complex-to-standard",
    "--expand-strided-metadata",
    "--lower-affine",
    "--arith-expand",
    "--convert-scf-to-cf",
    "--convert-vector-to-llvm",
    "--convert-math-to-llvm",
    "--convert-math-to-libm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]


def run_with_mlir_runner(text):
    """What `func.func @main()` prints under mlir-runner."""
    return run_lowered(llvm("mlir-opt", *BUFFERIZE, *TO_LLVM, stdin=text))


def run_lowered(lowered):
    """The same for a module of the `llvm` dialect."""
    libraries = [next((LLVM.parent / "lib").glob(f"libmlir_{name}_utils.so*")) for name in ("runner", "c_runner")]
    return llvm(
        "mlir-runner", "--entry-point-result=void", f"--shared-libs={','.join(map(str, libraries))}", stdin=lowered
    )


def _descriptor_type(rank):
    fields = [("allocated", ctypes.c_void_p), ("aligned", ctypes.c_void_p), ("offset", ctypes.c_int64)]
    return _struct([*fields, ("sizes", ctypes.c_int64 * rank), ("strides", ctypes.c_int64 * rank)])


def _struct(fields):
    return type("Struct", (ctypes.Structure,), {"_fields_": fields})


def _c_type(type_):
    return (
        _descriptor_type(type_.rank) if isinstance(type_, RankedType) else np.ctypeslib.as_ctypes_type(dtype_of(type_))
    )


def _to_numpy(value, type_):
    """Integers narrower than their storage come back as unsigned numbers."""
    dtype = dtype_of(type_.scalar)
    if isinstance(type_, RankedType):
        sizes, strides = list(value.sizes), list(value.strides)
        length = 1 + sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True)) if all(sizes) else 0
        flat = np.frombuffer(
            ctypes.string_at((value.aligned or 0) + value.offset * dtype.itemsize, length * dtype.itemsize), dtype
        )
        value = np.lib.stride_tricks.as_strided(flat, sizes, [stride * dtype.itemsize for stride in strides])
    value = np.array(value, dtype)
    width = type_.scalar.width
    return value & dtype.type((1 << width) - 1) if dtype.kind == "i" and width < 8 * dtype.itemsize else value


class Native:
    """`Native(text)(*arrays)` gives the results. A buffer argument of the right dtype is written in place."""

    def __init__(self, text, entry=None, optimize="-O1"):
        buffers = llvm("mlir-opt", *BUFFERIZE, stdin=text)
        function = find_entry(module_of(buffers), entry)
        self.signature = function.function_type
        wrap = "--pass-pipeline=builtin.module(func.func(llvm-request-c-wrappers))"
        lowered = llvm("mlir-opt", *TO_LLVM, stdin=llvm("mlir-opt", wrap, stdin=buffers))
        with tempfile.TemporaryDirectory() as folder:
            object_file, library = Path(folder, "code.o"), Path(folder, "code.so")
            optimized = llvm("opt", optimize, "-S", stdin=llvm("mlir-translate", "--mlir-to-llvmir", stdin=lowered))
            llvm("llc", optimize, "--relocation-model=pic", "--filetype=obj", "-o", object_file, stdin=optimized)

            runtime = next((LLVM.parent / "lib").glob("libmlir_c_runner_utils.so*"))
            subprocess.run(
                ["cc", "-shared", object_file, runtime, f"-Wl,-rpath,{runtime.parent}", "-lm", "-o", library],
                check=True,
            )
            self.function = getattr(ctypes.CDLL(str(library)), f"_mlir_ciface_{function.sym_name}")

    def __call__(self, *inputs):
        arrays = [
            np.require(each, dtype_of(type_.scalar), "CW")
            for each, type_ in zip(inputs, self.signature.inputs, strict=True)
        ]
        arguments = list(map(self._argument, arrays, self.signature.inputs))
        types = self.signature.results
        if len(types) == 1 and not isinstance(types[0], MemRefType):
            self.function.restype = _c_type(types[0])
            return [_to_numpy(self.function(*arguments), types[0])]
        packed = _struct([(f"r{at}", _c_type(type_)) for at, type_ in enumerate(types)])()
        self.function.restype = None
        self.function(*[ctypes.byref(packed)] * bool(types), *arguments)
        return [_to_numpy(getattr(packed, f"r{at}"), type_) for at, type_ in enumerate(types)]

    @staticmethod
    def _argument(array, type_):
        if not isinstance(type_, MemRefType):
            return _c_type(type_)(array.item())
        strides = tuple(stride // array.itemsize for stride in array.strides)
        return ctypes.byref(_descriptor_type(array.ndim)(array.ctypes.data, array.ctypes.data, 0, array.shape, strides))
