"""The flags and enumerations that ops carry."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from pyopt.ir import Attr, Attribute, AttrKind, Enum, Flags, IntegerAttr, IntegerEnum, Op, i32
from pyopt.syntax import AttrPrinter, Parser


class _Bits(AttrKind[frozenset[str]]):
    """A set of keywords that is stored as the bits of an i32. One keyword's bits may include another's."""

    def __init__(self, bits: Mapping[str, int], separator: str, keyword: str = "") -> None:
        self._bits, self._separator, self._keyword = bits, separator, keyword
        self.description = f"flags among {', '.join(bits)}"

    def matches(self, attr: Attribute) -> bool:
        return isinstance(attr, IntegerAttr) and attr.type is i32 and self.wrap(self.unwrap(attr)) is attr

    def wrap(self, value: Iterable[str]) -> Attribute:
        number = 0
        for flag in value:
            number |= self._bits.get(flag, 0)
        return IntegerAttr(number, i32)

    def unwrap(self, attr: IntegerAttr) -> frozenset[str]:
        return frozenset(flag for flag, bits in self._bits.items() if attr.value & bits == bits)

    def starts(self, p: Parser) -> bool:
        return p.token == self._keyword if self._keyword else p.token in (*self._bits, "none")

    def parse(self, p: Parser) -> Attribute:
        if self._keyword:
            p.expect(self._keyword, "<")
        flags = [p.parse_choice([*self._bits, "none"])]
        while p.accept(self._separator.strip()):
            flags.append(p.parse_choice([*self._bits, "none"]))
        if self._keyword:
            p.expect(">")
        return self.wrap(flags)

    def text(self, p: AttrPrinter, attr: IntegerAttr) -> str:
        shown, left = [], attr.value
        for flag, bits in self._bits.items():
            if left & bits == bits:
                shown.append(flag)
                left &= ~bits
        listed = self._separator.join(shown) or "none"
        return f"{self._keyword}<{listed}>" if self._keyword else listed


OVERFLOW = _Bits({"nsw": 1, "nuw": 2}, ", ", "overflow")
NO_WRAP = _Bits({"inbounds": 3, "nusw": 2, "nuw": 4}, "|")
FASTMATH = Flags("llvm.fastmath", ["nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"], every="fast")
LINKAGE = Enum(
    "llvm.linkage",
    [
        *("private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr"),
        *("common", "appending", "extern_weak", "external"),
    ],
)
CALLING_CONVENTION = Enum(
    "llvm.cconv",
    [
        *("ccc", "fastcc", "coldcc", "cc_10", "cc_11", "anyregcc", "preserve_mostcc", "preserve_allcc", "swiftcc"),
        *("tailcc", "ptx_kernelcc", "ptx_devicecc", "spir_funccc", "spir_kernelcc", "amdgpu_kernelcc"),
        *("x86_64_sysvcc", "win64cc", "x86_vectorcallcc", "aarch64_vectorcallcc", "aarch64_sve_vectorcallcc"),
        *("cxx_fast_tlscc", "cfguard_checkcc", "swifttailcc", "intel_ocl_bicc", "wasm_emscripten_invokecc"),
        *("x86_stdcallcc", "x86_fastcallcc", "x86_thiscallcc", "x86_regcallcc", "x86_intrcc"),
        *("arm_apcscc", "arm_aapcscc", "arm_aapcs_vfpcc"),
        *(f"amdgpu_{stage}cc" for stage in ("vs", "gs", "ps", "cs", "hs", "ls", "es", "gfx")),
    ],
)
TAIL_CALL = Enum("llvm.tailcallkind", ["none", "notail", "musttail", "tail"])
FRAME_POINTER = Enum("llvm.framePointerKind", ["none", "non-leaf", "all", "reserved", "non-leaf-no-reserve"])
UNWIND_TABLE = Enum("llvm.uwtableKind", ["none", "sync", "async"])
VISIBILITY = IntegerEnum(["default", "hidden", "protected"])
UNNAMED_ADDRESS = IntegerEnum(["none", "local_unnamed_addr", "unnamed_addr"])
ORDERING = IntegerEnum(
    {"not_atomic": 0, "unordered": 1, "monotonic": 2, "acquire": 4, "release": 5, "acq_rel": 6, "seq_cst": 7}
)
ATOMIC_OPERATIONS = (
    *("xchg", "add", "sub", "_and", "nand", "_or", "_xor", "max", "min", "umax", "umin", "fadd", "fsub", "fmax"),
    *("fmin", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat", "fmaximum", "fminimum"),
)


class FillerAttr(Attribute):
    """The same in every part of a constant."""


class ZeroAttr(FillerAttr, name="llvm.zero"):
    """As a constant's value: all bits zero."""


class UndefAttr(FillerAttr, name="llvm.undef"):
    """As a constant's value: any."""


class PoisonAttr(FillerAttr, name="llvm.poison"):
    """As a constant's value: poison."""


class FastMath(Op):
    fastmath = Attr(FASTMATH, "fastmathFlags", default=())


class MayOverflow(Op):
    """With `nsw` or `nuw`, a signed or unsigned overflow gives poison."""

    overflow = Attr(OVERFLOW, "overflowFlags", default=())
