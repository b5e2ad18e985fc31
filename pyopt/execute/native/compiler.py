"""Optimizes a module of the `llvm` dialect and turns it into an object file or assembly, with llvmlite."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from pyopt.execute.native.library import BFLOAT_SUPPORT, library_text
from pyopt.extras import import_extra
from pyopt.ir import IRError, Op, StringAttr, SymbolTables
from pyopt.memo import cache
from pyopt.pipeline.lowering import Build, Caller, exporter
from pyopt.process import redirected

# What stands at the start of a large constant until the object file is written, followed by its number.
_MARK = b"\x01pyopt holds this back:"
# LLVM rounds to bf16 with their instructions, which turn subnormal numbers into zero.
_FLUSHING_FEATURES = ["-avx512bf16", "-avxneconvert"]


@cache
def binding() -> Any:
    """llvmlite's interface to LLVM."""
    llvm = import_extra("llvmlite.binding", "native", "native code")
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    llvm.initialize_native_asmparser()
    return llvm


class Target(NamedTuple):
    """With neither a triple nor a CPU, this machine. `features` are as in `+avx2,-fma`."""

    triple: str = ""
    cpu: str = ""
    features: str = ""

    def machine(self) -> Any:
        llvm, cpu = binding(), self.cpu
        features = [each if each[0] in "+-" else f"+{each}" for each in self.features.split(",") if each]
        if cpu == "native" or not (self.triple or cpu):
            cpu, features = llvm.get_host_cpu_name(), [llvm.get_host_cpu_features().flatten(), *features]
        triple = self.triple or llvm.get_process_triple()
        if re.match("x86_64|i.86", triple):
            features += _FLUSHING_FEATURES
        try:
            target = llvm.Target.from_triple(triple)
        except RuntimeError:
            raise IRError(f"llvmlite cannot generate code for the triple '{self.triple}'") from None
        create = partial(target.create_target_machine, cpu, ",".join(filter(None, features)), 3, "pic", "default")
        machine = _without_unknown_names(create) if self.cpu or self.features else create()
        if str(machine.target_data).startswith("E"):
            raise IRError(f"the triple '{self.triple}' is big-endian, but pyopt lays out constants as little-endian")
        return machine


def _without_unknown_names(create: Callable[[], Any]) -> Any:
    """LLVM only warns of a CPU or feature that it does not know, and then compiles for another than was meant."""
    with tempfile.TemporaryFile() as warnings:
        with redirected(2, warnings.fileno()):
            machine = create()
        warnings.seek(0)
        if text := warnings.read().decode(errors="replace"):
            raise IRError(text.partition(" (ignoring")[0].strip())
    return machine


class Compilation:
    """A module on its way through LLVM. `provided` tells which functions a library of the user's defines."""

    def __init__(
        self,
        module: Op,
        target: Target = Target(),
        callers: Sequence[Caller] = (),
        provided: Callable[[str], object] = lambda _: False,
    ) -> None:
        named = module.attrs.get("llvm.target_triple")
        if isinstance(named, StringAttr) and not target.triple:
            target = target._replace(triple=named.value)
        self.machine = target.machine()
        self._module, self._callers, self._provided = module, callers, provided
        # The functions and globals that the optimized code takes from elsewhere.
        self.imports: list[str] = []

    def assembly(self) -> str:
        return str(self.machine.emit_assembly(self._optimized(None)))

    def object_file(self) -> bytearray:
        """LLVM reserves the room for each large constant, and its bytes are put there afterwards."""
        held: list[bytes] = []

        def hold(data: bytes) -> bytes:
            held.append(data)
            return _MARK + b"%d;" % (len(held) - 1)

        image = bytearray(self.machine.emit_object(self._optimized(hold)))
        for start, number in [(each.start(), int(each[1])) for each in re.finditer(_MARK + rb"(\d+);", image)]:
            image[start : start + len(held[number])] = held[number]
        return image

    def _optimized(self, hold: Callable[[bytes], bytes] | None) -> Any:
        llvm = binding()
        head = f'target datalayout = "{self.machine.target_data}"\ntarget triple = "{self.machine.triple}"\n'
        text, context = exporter().module_text(self._module, Build(head, hold, self._callers)), llvm.create_context()
        try:
            code = llvm.parse_assembly(text, context)
            code.verify()
        except RuntimeError as error:
            raise IRError(f"LLVM rejects the module: {str(error).strip()[:2000]}", self._module.loc) from None
        wanted = [name for name in _declared(code) if not self._provided(name)]
        library = llvm.parse_assembly(head + library_text([*wanted, *BFLOAT_SUPPORT * ("bfloat" in text)]), context)
        self._check_declarations(code, library)
        code.link_in(library)
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.slp_vectorization = True
        builder = llvm.create_pass_builder(self.machine, tuning)
        builder.getModulePassManager().run(code, builder)
        self.imports = _declared(code)
        return code

    def _check_declarations(self, code: Any, library: Any) -> None:
        provided = {each.name: str(each.global_value_type) for each in library.functions if not each.is_declaration}
        for each in code.functions:
            declared = str(each.global_value_type)
            if each.is_declaration and each.name in provided and re.search("-p:(?!64)", str(self.machine.target_data)):
                raise self.error_at(each.name, "is provided only for targets whose pointers have 64 bits")
            if each.is_declaration and provided.get(each.name, declared) != declared:
                problem = f"is declared as '{declared}' in LLVM's terms, but pyopt provides '{provided[each.name]}'"
                raise self.error_at(each.name, problem)

    def error_at(self, symbol: str, problem: str) -> IRError:
        return IRError(f"@{symbol} {problem}", SymbolTables().symbols_in(self._module).get(symbol, self._module).loc)


def _declared(code: Any) -> list[str]:
    symbols = [*code.functions, *code.global_variables]
    return [each.name for each in symbols if each.is_declaration and not each.name.startswith("llvm.")]
