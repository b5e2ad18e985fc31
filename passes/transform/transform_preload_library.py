from __future__ import annotations

from pathlib import Path
from weakref import WeakKeyDictionary

from pyopt.bytecode import read_source
from pyopt.dialects import transform
from pyopt.ir import IRError, Op, verify
from pyopt.pipeline import Option, Pass
from pyopt.syntax import Source

_libraries: WeakKeyDictionary[Op, dict[str, transform.NamedSequence]] = WeakKeyDictionary()


def library_of(op: Op) -> dict[str, transform.NamedSequence]:
    """The sequences that have been loaded for the file that holds an op."""
    return _libraries.setdefault([op, *op.ancestors()][-1], {})


class TransformPreloadLibrary(Pass, name="transform-preload-library"):
    """Reads named sequences from other files, for `transform-interpreter` to start at or to include."""

    transform_library_paths = Option(tuple[str, ...](), "Files, or folders whose `.mlir` files are all read.")

    example = """
        func.func private @f()
    """

    def run(self, op: Op) -> None:
        library, paths = library_of(op), map(Path, self.transform_library_paths)
        for file in [each for path in paths for each in (sorted(path.glob("*.mlir")) if path.is_dir() else [path])]:
            try:
                module = read_source(Source.read(str(file)))
            except OSError as error:
                raise IRError(f"cannot read the transform library '{file}': {error.strerror}") from None
            verify(module)
            for each in module.find(transform.NamedSequence):
                if not each.is_declaration and library.setdefault(each.sym_name, each) is not each:
                    first = library[each.sym_name]
                    raise each.error(f"is a doubly defined symbol @{each.sym_name}").note(
                        "previously defined here", first.loc
                    )
