"""Passes and named pipelines, and the lazy registry that finds them."""

from __future__ import annotations

import importlib
import os
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from pyopt.diagnostics import did_you_mean
from pyopt.pipeline.options import Option
from pyopt.pipeline.reading import PipelineError, read

if TYPE_CHECKING:
    from pyopt.ir.core import Op

_BUILT_IN = "pyopt.passes"
_passes: dict[str, type[Pass]] = {}


class Pass:
    """A subclass with `name=` is a pass: its docstring is its help, and its `Option`s are its options.

    A built-in pass is found by its file, which has the pass's name with underscores.
    """

    name: ClassVar[str] = ""
    options: ClassVar[dict[str, Option[Any]]] = {}
    # The op that it runs on; elsewhere it is nested onto the ops of that name. None is any op.
    anchor: ClassVar[str | None] = None
    # Whether it may change what a function that is not public does on inputs that no caller passes.
    specializes_functions: ClassVar[bool] = False
    # Whether it takes the buffers that a function is given not to overlap, unless a call in the module shows so.
    assumes_distinct_arguments: ClassVar[bool] = False
    # Whether it may round floats differently also where no op or flag leaves that open.
    reorders_floats: ClassVar[bool] = False
    # Whether it may remove a public function, or change a signature that is seen from outside.
    changes_interface: ClassVar[bool] = False
    # Whether it may allocate buffers that it leaves to a later pass to free.
    leaves_deallocation: ClassVar[bool] = False
    # IR that shows what it does, for its help and the manual.
    example: ClassVar[str] = ""

    def __init_subclass__(cls, name: str = "") -> None:
        declared = [each for base in reversed(cls.__mro__) for each in vars(base).values() if isinstance(each, Option)]
        cls.options = {option.name: option for option in declared}
        if name:
            cls.name = name
            _passes[name] = cls

    def __init__(self, **values: object) -> None:
        for option in self.options.values():
            setattr(self, option.attribute, values.pop(option.attribute, option.default))
        if values:
            raise TypeError(f"the pass '{self.name}' has no option '{next(iter(values))}'")

    @classmethod
    def with_options(cls, text: str) -> Self:
        return cls.with_settings(read("options", text).children if text else (), text)

    @classmethod
    def with_settings(cls, settings: Sequence[Any], text: str) -> Self:
        """From the `setting` trees that were read from `text`."""
        values = {}
        for setting in settings:
            name, *given = setting.children
            value = "".join(given[0].children) if given else ""
            try:
                if name not in cls.options:
                    known = f"; its options are {', '.join(cls.options)}" if cls.options else "; it has none"
                    raise PipelineError(
                        f"the pass '{cls.name}' has no option '{name}'{did_you_mean(name, cls.options) or known}"
                    )
                values[cls.options[name].attribute] = cls.options[name].read(value)
            except PipelineError as error:
                raise PipelineError(error.message, text, name.start_pos) from None
        return cls(**values)

    def run(self, op: Op) -> None:
        """Changes `op` in place, or raises IRError."""
        raise PipelineError(f"the pass '{self.name}' defines no method run(self, op)")

    def __str__(self) -> str:
        values = {option: getattr(self, option.attribute) for option in self.options.values()}
        given = " ".join(
            f"{option.name}={option.write(value)}" for option, value in values.items() if value != option.default
        )
        return f"{self.name}{{{given}}}" if given else self.name


class Nested(NamedTuple):
    """Steps to run on each op named `anchor` that is directly inside; "any" is each op that is isolated from above."""

    anchor: str
    steps: Sequence[Pass | Nested]


class Pipeline(Pass):
    """A name for a list of passes."""

    def steps(self) -> Sequence[Pass | Nested]:
        raise NotImplementedError


@cache
def _built_in_modules() -> dict[str, str]:
    """Each module that could hold a pass, by the name that the pass would have."""
    (top,) = importlib.import_module(_BUILT_IN).__path__
    folders = {
        "": top,
        **{f".{entry.name}": entry.path for entry in os.scandir(top) if entry.is_dir() and entry.name[0] != "_"},
    }
    return {
        file[:-3].replace("_", "-"): f"{_BUILT_IN}{package}.{file[:-3]}"
        for package, folder in folders.items()
        for file in os.listdir(folder)
        if file.endswith(".py") and file[0] != "_"
    }


def pass_aliases() -> dict[str, str]:
    aliases: dict[str, str] = importlib.import_module(_BUILT_IN).ALIASES
    return aliases


def find_pass(name: str) -> type[Pass] | None:
    name = name if name in _passes else pass_aliases().get(name, name)
    if name not in _passes and name in _built_in_modules():
        importlib.import_module(_built_in_modules()[name])
    return _passes.get(name)


def all_passes() -> list[type[Pass]]:
    for name in _built_in_modules():
        find_pass(name)
    return [_passes[name] for name in sorted(_passes)]


def pass_names() -> list[str]:
    return [*(each.name for each in all_passes()), *pass_aliases()]


def missing_pass(name: str) -> str | None:
    """What to say of a name that is no typo."""
    from pyopt.upstream import PASSES

    return f"'{name}' is a pass of mlir-opt that pyopt lacks" if name in PASSES.split() else None


def pass_class(name: str) -> type[Pass]:
    found = find_pass(name)
    if found is None:
        raise PipelineError(
            missing_pass(name)
            or f"'{name}' does not refer to a registered pass or pass pipeline{did_you_mean(name, pass_names())}"
        )
    return found


def create_pass(name: str, **options: object) -> Pass:
    return pass_class(name)(**options)
