"""The one op of the LLVM dialect that GPU kernels need: a call to an intrinsic."""

from __future__ import annotations

from pyopt.ir import DENSE_I32S, STRING, Attr, Derived, Flags, Op, Operands, OptionalResult, dialect

dialect("llvm").partial = True

FASTMATH = Flags("llvm.fastmath", ["nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"], every="fast")


class CallIntrinsic(Op, name="llvm.call_intrinsic"):
    """Calls an LLVM intrinsic by its name."""

    arguments = Operands()
    # Operand bundles are not supported, but the generic form has their empty segment.
    bundle_operands = Operands(Derived(list))
    intrin = Attr(STRING)
    fastmath = Attr(FASTMATH, "fastmathFlags", default=())
    op_bundle_sizes = Attr(DENSE_I32S, default=())
    output = OptionalResult()
    syntax = "$intrin `(` $arguments `)` attr-dict `:` functional-type($arguments, results)"

    def verify_types(self) -> None:
        self.check(self.intrin.startswith("llvm."), "intrinsic name must start with 'llvm.'")
        self.check(not self.op_bundle_sizes, "operand bundles are not supported")
