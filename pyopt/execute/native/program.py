"""A module as Python functions that run its machine code."""

from __future__ import annotations

import ctypes
import sys
import time
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.diagnostics import did_you_mean
from pyopt.execute.calling import converted_inputs, signature_error
from pyopt.execute.native.compiler import binding
from pyopt.execute.native.loading import C_LIBRARY, Image
from pyopt.execute.native.passing import Allocation, Passage
from pyopt.ir import FALSE, FunctionLike, FunctionType, IRError, Location, Op, StringAttr, Type
from pyopt.pipeline.linking import avoid_c_names, inner_modules
from pyopt.pipeline.lowering import (
    TIMED_CALLS,
    TIMES_FUNCTION,
    Caller,
    functions_in,
    lower,
    lower_types,
    mark_tensor_arguments,
    public_functions,
)
from pyopt.pipeline.runner import run_pass

_CALLER = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


class Run(NamedTuple):
    results: list[Data]
    # The memory that each argument had.
    arguments: list[Data]
    seconds: float


class Tuning(NamedTuple):
    optimize: bool = False
    threads: int = 1
    profile: bool = False


class KernelTime(NamedTuple):
    """The time that one call of a kernel has taken, over all runs. `loc` is that of the last op fused into it."""

    kernel: str
    loc: Location
    seconds: float


class NativeFunction:
    """Takes numpy arrays and numbers, and gives None, the one result, or a tuple. It releases Python's lock."""

    _image: Image
    _call: Any

    def __init__(
        self, function: FunctionLike, symbol: str, signature: FunctionType, declared: FunctionType | None = None
    ) -> None:
        self.function, declared = function, declared or function.function_type
        self.inputs = [*map(self._passage, declared.inputs, signature.inputs)]
        self.results = [*map(self._passage, declared.results, signature.results)]
        # The code finds its arguments one after another in one block of bytes, and writes its results behind them.
        *reads, end = accumulate((size for each in self.inputs for size in each.parts), initial=0)
        self._writes = [*accumulate((sum(each.parts) for each in self.results), initial=end)]
        self.caller = Caller(symbol, f"pyopt.call.{symbol}", reads, self._writes[:-1])

    def _passage(self, declared: Type, type: Type) -> Passage:
        try:
            return Passage(declared, type)
        except IRError as error:
            advice = "; to pass arrays, give the module as it was before lowering" * (self.function.dialect == "llvm")
            raise signature_error(self.function, error.message + advice) from None

    def bind(self, image: Image) -> None:
        self._image, self._call = image, _CALLER(image.address(self.caller.name))

    def run(self, stored: Sequence[Data]) -> Run:
        """On arrays that fit their passages."""
        kept: list[object] = []
        arguments = b"".join([each.argument(array, kept) for each, array in zip(self.inputs, stored, strict=True)])
        frame = ctypes.create_string_buffer(arguments, self._writes[-1] + 1)
        if sys.stdout:  # Python and C each have a buffer
            sys.stdout.flush()
        start = time.perf_counter()
        self._call(frame)
        seconds = time.perf_counter() - start
        C_LIBRARY.fflush(None)
        data, allocations = frame.raw, dict[int, Allocation]()
        places = zip(self.results, self._writes, self._writes[1:], strict=False)
        return Run([each.result(data[start:end], allocations) for each, start, end in places], [*stored], seconds)

    def checked(self, inputs: Sequence[Any]) -> list[Data]:
        """The inputs as stored elements, or an error that shows the signature."""
        return converted_inputs(self.function, inputs, lambda at, given: self.inputs[at].checked(given))

    def __call__(self, *inputs: Any) -> Any:
        stored = self.checked(inputs)
        placed = converted_inputs(self.function, inputs, lambda at, given: self._placed(at, given, stored[at]))
        run = self.run(placed)
        for at, (passage, given) in enumerate(zip(self.inputs, inputs, strict=True)):
            if passage.is_buffer and isinstance(given, np.ndarray) and not np.may_share_memory(given, placed[at]):
                self._write_back(at, given, stored[at], placed[at])
        results = [each if each.ndim else each[()] for each in run.results]
        return tuple(results) if len(results) > 1 else results[0] if results else None

    def _placed(self, at: int, given: Any, stored: Data) -> Data:
        """A buffer is used where it lies, since it may be written, unless it had to be converted or must not be."""
        passage = self.inputs[at]
        if passage.is_buffer:
            is_callers = isinstance(given, np.ndarray) and np.may_share_memory(given, stored)
            if not is_callers or not stored.flags.writeable:
                return passage.copied(stored)
            if not passage.fits(stored):
                strides = [stride / stored.itemsize for stride in stored.strides]
                found = f"has the strides [{', '.join(f'{each:g}' for each in strides)}]"
                raise IRError(f"it {found if stored.flags.aligned else 'is unaligned'}, unlike '{passage.declared}'")
        return stored if not passage.has_descriptor or passage.fits(stored) else passage.copied(stored)

    def _write_back(self, at: int, given: Data, before: Data, after: Data) -> None:
        if before.tobytes() == after.tobytes():
            return
        if not given.flags.writeable:
            raise signature_error(self.function, f"input {at} is read-only, but the function writes to it")
        np.copyto(given, self.inputs[at].numbers(after), casting="unsafe")

    def __repr__(self) -> str:
        return f"<native function @{self.function.sym_name} : {self.function.function_type}>"


class Program:
    """Compiled functions, as attributes or by name: `program.forward(x)`, `program["forward"](x)`."""

    def __init__(
        self,
        module: Op,
        entries: Sequence[FunctionLike],
        libraries: Sequence[str] = (),
        tuning: Tuning = Tuning(),
        once: FunctionType | None = None,
    ) -> None:
        """`once` is the signature that the only entry had, if it has been lowered since."""
        binding()
        if not tuning.optimize and tuning != Tuning():
            raise IRError("threads and profiles are for kernels, which only `optimize` makes")
        module, names = module.clone(), {each.sym_name for each in entries}
        for name, function in functions_in(module).items():
            if name in names:
                function.attrs.pop("sym_visibility", None)
            elif function.dialect != "llvm":
                function.attrs["sym_visibility"] = StringAttr("private")
        for inner in inner_modules(module):  # no call can reach into one
            inner.erase()
        run_pass(module, "symbol-dce")
        symbols = {name: name for name in names} | avoid_c_names(module, lambda _: True)
        lower_types(module, "native")
        if tuning.optimize:
            run_pass(module, "optimize-for-cpu", threads=tuning.threads)
        if tuning.profile:
            run_pass(module, "time-kernels")
        readers = [functions_in(module)[TIMES_FUNCTION].clone()] if tuning.profile else []
        for function in public_functions(module):
            # A tensor is a value: the code copies one before it would overwrite it.
            mark_tensor_arguments(function, "bufferization.writable", FALSE)
        signatures = lower(module)
        self._functions = {
            each.sym_name: NativeFunction(
                each, symbols[each.sym_name], once or signatures[symbols[each.sym_name]], once
            )
            for each in entries
        }
        self._timers = [NativeFunction(each, TIMES_FUNCTION, signatures[TIMES_FUNCTION]) for each in readers]
        functions = [*self._functions.values(), *self._timers]
        image = Image(module, [each.caller for each in functions], libraries)
        for each in functions:
            each.bind(image)

    def __getitem__(self, name: str) -> NativeFunction:
        return self._functions[name]

    def __getattr__(self, name: str) -> NativeFunction:
        functions: dict[str, NativeFunction] = vars(self).get("_functions", {})
        if name not in functions:
            raise AttributeError(f"the module has no public function @{name}{did_you_mean(name, functions)}")
        return functions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._functions)

    def __dir__(self) -> list[str]:
        return [*self._functions]

    def _kernel_times(self) -> list[KernelTime]:
        """Public names are those of the module's functions."""
        if not self._timers:
            raise IRError("the program was compiled without `profile`")
        (timer,) = self._timers
        calls: Any = timer.function.attrs[TIMED_CALLS]
        timed = zip((each.elements for each in calls.elements), timer(), strict=True)
        return [KernelTime(name.value, loc, float(seconds)) for (name, loc), seconds in timed]
