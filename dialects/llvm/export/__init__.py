"""Writes a module of this dialect as the text of LLVM IR, and as a C header. `pyopt.pipeline.lowering` calls it."""

from pyopt.dialects.llvm.export import instructions, intrinsics
from pyopt.dialects.llvm.export.header import header_text
from pyopt.dialects.llvm.export.module import module_text
from pyopt.dialects.llvm.export.writer import BodyWriter, export

__all__ = ["BodyWriter", "export", "header_text", "instructions", "intrinsics", "module_text"]
