"""Puts compiled code into this process, and links it with the C library and the user's own."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Sequence

from pyopt.execute.native.compiler import Compilation, binding
from pyopt.ir import IRError, Op
from pyopt.pipeline.lowering import FINALIZER, Caller

C_LIBRARY = ctypes.CDLL(None)
C_LIBRARY.free.argtypes, C_LIBRARY.free.restype = [ctypes.c_void_p], None


def _opened(path: str) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(os.path.abspath(path) if os.path.exists(path) else path)
    except OSError as error:
        raise IRError(f"cannot load the library '{path}': {error}") from None


def _address(name: str, libraries: Sequence[ctypes.CDLL]) -> int | None:
    for library in libraries:
        try:
            return ctypes.cast(library[name], ctypes.c_void_p).value
        except AttributeError:
            continue
    return None


class Image:
    """The code of a module of the `llvm` dialect with its callers. It is unloaded with this object."""

    def __init__(self, module: Op, callers: Sequence[Caller], library_paths: Sequence[str] = ()) -> None:
        llvm, libraries = binding(), [*map(_opened, library_paths)]
        if sys.platform == "linux":  # where 128-bit division and the like are not in the C library
            llvm.load_library_permanently("libgcc_s.so.1")
        compilation = Compilation(module, callers=callers, provided=lambda name: _address(name, libraries))
        linker = llvm.JITLibraryBuilder().add_object_img(compilation.object_file()).add_current_process()
        for name in compilation.imports:
            if (address := _address(name, [*libraries, C_LIBRARY])) is None:
                raise compilation.error_at(name, "has no definition, and no library that is loaded has one")
            linker.import_symbol(name, address)
        for name in [each.name for each in callers] + [FINALIZER] * bool(callers):
            linker.export_symbol(name)
        self._jit = llvm.create_lljit_compiler(compilation.machine, use_jit_link=True)
        try:
            self._code = linker.link(self._jit, "program")
        except RuntimeError as error:
            raise IRError(f"cannot link the compiled code: {error}", module.loc) from None
        self._finalize = ctypes.CFUNCTYPE(None)(self.address(FINALIZER)) if callers else lambda: None

    def address(self, entry: str) -> int:
        return int(self._code[entry])

    def __del__(self) -> None:
        """Its threads must go before the code, and that before the linker that holds it."""
        if hasattr(self, "_finalize"):
            self._finalize()
            self._code.close()
