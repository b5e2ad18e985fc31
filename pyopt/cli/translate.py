"""The `pyopt-translate` command."""

from __future__ import annotations

import os

from click import UsageError

from pyopt.cli.crash import reporting
from pyopt.cli.files import SPLIT_MARKER, encode, verified_module, write_output
from pyopt.cli.flags import Command, Flag, Values, one_of
from pyopt.extras import import_extra
from pyopt.ir import IRError, Op, StringAttr
from pyopt.pipeline.lowering import exporter, lower_for_linker
from pyopt.pipeline.runner import run_pass
from pyopt.syntax import Source

# On a module that is lowered for a GPU.
_CHIP = "pyopt.chip"


FLAGS = (
    Flag("--mlir-to-llvmir", "Write LLVM IR, not optimized."),
    Flag(
        "--emit",
        "Write optimized code as asm or an object, or the C header for it.",
        "KIND",
        one_of("asm", "object", "header"),
    ),
    Flag("-o", "Where to write; by default standard output.", "FILE", default="-"),
    Flag("--mcpu", "The CPU or GPU, such as x86-64-v3 or sm_80; by default this CPU.", "NAME", default=""),
    Flag("--mtriple", "The system to compile for, such as x86_64-linux-gnu.", "TRIPLE", default=""),
    Flag("--mattr", "Features to add or remove, such as +avx2,-fma.", "LIST", default=""),
    Flag("--split-input-file", "With --mlir-to-llvmir, translate each part between '// -----' lines."),
    Flag("--allow-unregistered-dialect", "Read unknown attributes and ops; such an op cannot be translated."),
)


def _translate(flags: Values) -> int:
    """Turn the MLIR in FILE or standard input into LLVM IR or machine code. It is lowered first if it needs it."""
    kind = flags["emit"]
    if bool(kind) == flags["mlir_to_llvmir"]:
        raise UsageError("say what to write, with either --mlir-to-llvmir or --emit=asm|object|header")
    if kind and flags["split_input_file"]:
        raise UsageError("--split-input-file goes only with --mlir-to-llvmir")
    if not kind and (flags["mcpu"] or flags["mtriple"] or flags["mattr"]):
        raise UsageError("--mcpu, --mtriple and --mattr go only with --emit")
    if kind == "object" and flags["o"] == "-" and os.isatty(1):
        raise UsageError("an object file is not for a terminal; name a file with -o")
    source = Source.read(flags["file"], lazily=True)
    chunks = source.split(SPLIT_MARKER) if flags["split_input_file"] else [source]

    def write() -> int:
        with reporting(source):
            modules = (verified_module(each, flags["allow_unregistered_dialect"]) for each in chunks)
            write_output(flags["o"], b"".join([_translated(each, flags) for each in modules]))
        return 0

    if kind not in ("asm", "object"):
        return write()
    from pyopt.cli.isolation import isolated

    import_extra("llvmlite", "native", "native code")
    return isolated(lambda starting: write())


def _cpu_to_tune_for(module: Op, flags: Values) -> str:
    """LLVM IR and a header are for no CPU in particular."""
    if flags["emit"] not in ("asm", "object"):
        return ""
    is_elsewhere = flags["mtriple"] or "llvm.target_triple" in module.attrs
    return "generic" if "-" in flags["mattr"] else flags["mcpu"] or ("generic" if is_elsewhere else "native")


def _lower_for_gpu(module: Op, flags: Values) -> str:
    """Gives the name of the chip."""
    if flags["emit"] == "header":
        raise IRError("a GPU kernel has no C header", module.loc)
    if not isinstance(module.attrs.get(_CHIP), StringAttr):
        run_pass(module, "lower-gpu-to-llvm", chip=flags["mcpu"], triple=flags["mtriple"])
    chip: str = module.attrs[_CHIP].expect(StringAttr).value
    if flags["mcpu"] not in ("", chip):
        raise IRError(f"this is already lowered for {chip}, so it cannot be compiled for {flags['mcpu']}", module.loc)
    if flags["emit"] == "object" and chip.startswith("sm_"):
        raise IRError(
            "LLVM makes no object file for an NVIDIA GPU; give the PTX of --emit=asm to its driver", module.loc
        )
    return chip


def _translated(module: Op, flags: Values) -> bytes | bytearray:
    cpu = flags["mcpu"]
    if _CHIP in module.attrs or any(op.dialect in ("gpu", "wave") for op in module.walk()):
        cpu, signatures = _lower_for_gpu(module, flags), {}
    else:
        signatures = lower_for_linker(module, bool(flags["emit"]), _cpu_to_tune_for(module, flags))
    if not flags["emit"]:
        return encode(exporter().module_text(module))
    if flags["emit"] == "header":
        return encode(exporter().header_text(module, signatures))
    from pyopt.execute.native.compiler import Compilation, Target

    compilation = Compilation(module, Target(flags["mtriple"], cpu, flags["mattr"]))
    return compilation.object_file() if flags["emit"] == "object" else encode(compilation.assembly())


command = Command("pyopt-translate", _translate, FLAGS)
