"""`--verify-roundtrip`: a module must come back the same from its generic text and from bytecode."""

from __future__ import annotations

from pyopt.bytecode import read_source
from pyopt.bytecode.writer import write_bytecode
from pyopt.cli.files import joined
from pyopt.ir import IRError, Op
from pyopt.syntax import PrintOptions, Source, print_op

_EVERYTHING = PrintOptions(generic=True, debug_info=True)


def verify_roundtrip(root: Op, allow_unregistered: bool) -> None:
    text = print_op(root, _EVERYTHING)
    for form, parts in (("text", [text]), ("bytecode", write_bytecode(root))):
        again = read_source(Source.of_bytes(joined(parts), f"<{form}>"), allow_unregistered, implicit_module=False)
        if print_op(again, _EVERYTHING) != text:
            raise IRError(f"roundTrip testing roundtripped module differs from reference, as {form}", root.loc)
