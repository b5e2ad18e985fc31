"""From any module to the text of LLVM IR. This needs neither llvmlite nor numpy."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol, cast

from pyopt.ir import Attribute, BaseTensorType, DictAttr, FunctionLike, FunctionType, Op, StringAttr, SymbolTables
from pyopt.ir.interfaces.functions import dictionaries_or_none
from pyopt.pipeline.linking import avoid_c_names, merge_inner_modules
from pyopt.pipeline.runner import run_pass

# What a module that has callers defines, to be called before its code is unloaded.
FINALIZER = "pyopt.finalize"
C_INTERFACE_PREFIX = "_mlir_ciface_"
# What a global's descriptor has for the pointer to free, so that freeing it fails where one can see why.
GLOBAL_ALLOCATION = 0xDEADBEEF
# Marks a function whose scratch space is worth keeping from call to call.
KEEPS_SCRATCH = "pyopt.keeps_scratch"
# What `time-kernels` adds: a function, and its attribute that says what each of its numbers is the time of.
TIMES_FUNCTION, TIMED_CALLS = "pyopt.times", "pyopt.calls"


class Caller(NamedTuple):
    """Asks for `void name(ptr)`, which calls `function` on what lies at the offsets `reads`, and fills `writes`."""

    function: str
    name: str
    reads: Sequence[int]
    writes: Sequence[int]


class Build(NamedTuple):
    """What the compiler wants of a module's text."""

    # The lines that name the target.
    target: str
    # Takes the bytes of a large global, and gives the few that stand at its start in their place.
    hold: Callable[[bytes], bytes] | None
    # If there are any, nothing else is called from outside.
    callers: Sequence[Caller]


class Exporter(Protocol):
    """The `export` companion of the `llvm` dialect, which is found by name."""

    def module_text(self, module: Op, build: Build | None = None) -> str: ...

    def header_text(self, module: Op, signatures: Mapping[str, FunctionType]) -> str: ...


def exporter() -> Exporter:
    return cast(Exporter, importlib.import_module("pyopt.dialects.llvm.export"))


def functions_in(module: Op) -> dict[str, FunctionLike]:
    return {op.sym_name: op for op in module.child_ops if isinstance(op, FunctionLike)}


def public_functions(module: Op) -> list[FunctionLike]:
    return [each for each in functions_in(module).values() if each.visibility == "public" and not each.is_declaration]


def mark_tensor_arguments(function: FunctionLike, key: str, value: Attribute) -> None:
    types = function.function_type.inputs
    function.arg_attrs = dictionaries_or_none(
        DictAttr.of({**each.mapping, key: value}) if isinstance(type, BaseTensorType) else each
        for each, type in zip(function.arg_attrs or [DictAttr(())] * len(types), types, strict=True)
    )


def lower_types(module: Op, cpu: str = "") -> None:
    """Gives functions on a dialect's own types, such as polynomials, the tensors and integers that hold those.

    Ring code is tuned for `cpu`, which is LLVM's name of one. One that pyopt does not know may lack FMA.
    """
    signatures = [each.function_type for each in functions_in(module).values() if each.dialect != "llvm"]
    has_own_types = any(type.scalar.mnemonic for each in signatures for type in (*each.inputs, *each.results))
    if has_own_types or any(op.dialect == "polynomial" for op in module.walk()):
        run_pass(module, "polynomial-to-standard", cpu=(cpu, "sse2") if cpu else ())


def lower(module: Op) -> dict[str, FunctionType]:
    """Lowers in place, after `lower_types`. Gives the signature that each function had."""
    signatures = {name: function.function_type for name, function in functions_in(module).items()}
    if any(op.dialect != "llvm" for op in module.walk()[1:]):
        run_pass(module, "lower-to-llvm")
    return signatures


def lower_for_linker(module: Op, with_wrappers: bool, cpu: str = "") -> dict[str, FunctionType]:
    """As `lower`, into one module, and perhaps with a C wrapper for each public function that is defined."""
    merge_inner_modules(module)
    renamed = avoid_c_names(module, lambda symbol: symbol.visibility == "public")
    symbols = SymbolTables().symbols_in(module)
    for old, new in renamed.items():
        if not with_wrappers or not isinstance(symbols[new], FunctionLike):
            symbols[new].warn(f"is written as @{new}, since the C library has a function @{old}")
    lower_types(module, cpu)
    for function in public_functions(module) if with_wrappers else ():
        if function.dialect != "llvm":
            run_pass(function, "llvm-request-c-wrappers")
    signatures = lower(module)
    functions = functions_in(module)
    for old, new in renamed.items():
        if wrapper := functions.get(C_INTERFACE_PREFIX + new):
            wrapper.sym_name = C_INTERFACE_PREFIX + old
            functions[new].attrs["sym_visibility"] = StringAttr("private")
    return signatures
