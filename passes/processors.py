"""What the kernels of networks and of rings need to know of a CPU."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.diagnostics import did_you_mean
from pyopt.extras import import_extra
from pyopt.ir import IRError, Type
from pyopt.ir.builtin.elements import storage_size

_KB = 1024
CACHE_LINE = 64


class Processor(NamedTuple):
    """Sizes are in bytes, and caches are those that one core can count on."""

    vector_size: int
    registers: int
    l1: int
    l2: int

    @property
    def has_fma(self) -> bool:
        return self.vector_size * self.registers > 256  # all but SSE

    def lanes(self, element: Type) -> int:
        return self.vector_size // storage_size(element)


# By LLVM's names. The first of each line stands for a CPU that has its instructions and is not listed.
_FAMILIES = {
    "sse2 x86-64 x86-64-v2 nehalem westmere": Processor(16, 16, 32 * _KB, 256 * _KB),
    "avx2 x86-64-v3 haswell broadwell skylake": Processor(32, 16, 32 * _KB, 256 * _KB),
    "znver1 znver2 znver3": Processor(32, 16, 32 * _KB, 512 * _KB),
    "alderlake raptorlake meteorlake arrowlake": Processor(32, 16, 48 * _KB, 1280 * _KB),
    "avx512f x86-64-v4 skylake-avx512 cascadelake cooperlake znver4": Processor(64, 32, 32 * _KB, 1024 * _KB),
    "icelake-client rocketlake": Processor(64, 32, 48 * _KB, 512 * _KB),
    "icelake-server tigerlake znver5": Processor(64, 32, 48 * _KB, 1024 * _KB),
    "sapphirerapids emeraldrapids graniterapids": Processor(64, 32, 48 * _KB, 2048 * _KB),
    "neon cortex-a72 cortex-a76 cortex-a78": Processor(16, 32, 32 * _KB, 256 * _KB),
    "neoverse-n1 neoverse-n2 neoverse-v1 neoverse-v2": Processor(16, 32, 64 * _KB, 1024 * _KB),
    "apple-m1 apple-m2 apple-m3 apple-m4": Processor(16, 32, 128 * _KB, 2048 * _KB),
}
_PROCESSORS = {name: processor for names, processor in _FAMILIES.items() for name in names.split()}
_PROCESSORS["avx512"] = _PROCESSORS["avx512f"]


def processor_named(name: str, *others: str) -> Processor:
    """The first of them that is known."""
    if name == "native":
        return _this_machine()
    if name not in _PROCESSORS and others:
        return processor_named(*others)
    if name not in _PROCESSORS:
        advice = did_you_mean(name, _PROCESSORS) or "; name its instructions instead: avx2, avx512, neon or sse2"
        raise IRError(f"pyopt does not know the CPU '{name}'{advice}")
    return _PROCESSORS[name]


def _this_machine() -> Processor:
    llvm = import_extra("llvmlite.binding", "native", "without a `cpu` such as avx2, finding this machine's")
    features = llvm.get_host_cpu_features()
    usual = _PROCESSORS[next((each for each in ("avx512f", "avx2", "sse2") if features.get(each)), "neon")]
    # A virtual machine may hide instructions that its CPU has.
    named = _PROCESSORS.get(llvm.get_host_cpu_name(), usual)
    return usual._replace(l1=named.l1, l2=named.l2)
