"""From any module to the text of LLVM IR. This needs neither llvmlite nor numpy."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol, cast

from pyopt.ir import Attribute, BaseTensorType, DictAttr, FunctionLike, FunctionType, Op, StringAttr
from pyopt.ir.interfaces.functions import dictionaries_or_none
from pyopt.pipeline.passes import create_pass
from pyopt.pipeline.runner import flatten, run_steps

_ALGEBRAIC = ("polynomial", "mod_arith", "rns")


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


def run_pass(op: Op, name: str) -> None:
    run_steps(op, list(flatten([create_pass(name)])))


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


def _is_algebraic(op: Op) -> bool:
    types = [*op.result_types, *(value.type for value in op.block_args)]
    return any(type.scalar.mnemonic.startswith(_ALGEBRAIC) for type in types)


def lower_types(module: Op) -> None:
    """Replaces polynomials and modular integers with the tensors and integers that hold them."""
    if any(map(_is_algebraic, module.walk())):
        run_pass(module, "polynomial-to-standard")


def lower(module: Op) -> dict[str, FunctionType]:
    """Lowers in place, after `lower_types`. Gives the signature that each function had."""
    signatures = {name: function.function_type for name, function in functions_in(module).items()}
    for name, function in functions_in(module).items():
        if function.is_declaration and name.startswith("printMemref"):
            mark_tensor_arguments(function, "bufferization.access", StringAttr("read"))
    if any(op.dialect != "llvm" for op in module.walk()[1:]):
        run_pass(module, "lower-to-llvm")
    return signatures


def lower_for_c(module: Op) -> dict[str, FunctionType]:
    """As `lower`, with a C wrapper for each public function. Declarations keep the convention that they have."""
    lower_types(module)
    for function in public_functions(module):
        if function.dialect != "llvm":
            run_pass(function, "llvm-request-c-wrappers")
    return lower(module)
