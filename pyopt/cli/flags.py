"""Reads a command line as mlir-opt does: one dash or two, `--flag=false`, and a flag for each pass.

A command is a table of flags. click turns the table into help and shell completion; it is not imported otherwise,
because that would be a quarter of the time to start.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pyopt.diagnostics import did_you_mean
from pyopt.pipeline.passes import find_pass, pass_names
from pyopt.plugins import load_installed_plugins, load_plugin

# What a command is given: each flag's value under its name with underscores, `file`, and `steps`.
Values = dict[str, Any]

PIPELINE_FLAG = "--pass-pipeline"
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


class UsageError(Exception):
    pass


def boolean(text: str) -> bool:
    if text.lower() not in _BOOLEANS:
        raise ValueError("true or false")
    return _BOOLEANS[text.lower()]


def at_least(lowest: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not text.isdecimal() or int(text) < lowest:
            raise ValueError(f"a whole number from {lowest} up")
        return int(text)

    return read


class Flag:
    """With no `metavar`, a switch; with no `help`, hidden. `read` raises ValueError with what it would take.

    A flag with a `bare` value stands for that when it has no `=value`, and never takes the next argument.
    """

    def __init__(
        self,
        name: str,
        help: str = "",
        metavar: str = "",
        read: Callable[[str], Any] = str,
        default: Any = None,
        bare: str | None = None,
        repeats: bool = False,
    ) -> None:
        self.name, self.help, self.metavar, self.repeats = name, help, metavar, repeats
        self.read: Callable[[str], Any] = read if metavar else boolean
        self.default: Any = default if metavar else False
        self.bare = bare if metavar else "true"
        self.key = name.lstrip("-").replace("-", "_")


PLUGIN_FLAG = Flag("--load-plugin", "Load a .py file, or a module by name.", "PLUGIN", repeats=True)
_COMMON = (PLUGIN_FLAG, Flag("--version", "Show the version."), Flag("--help", "Show this message."))


class Command:
    """`run` returns the exit code, and its docstring opens the help."""

    def __init__(self, name: str, run: Callable[[Values], int], flags: Sequence[Flag]) -> None:
        self.name, self.run = name, run
        self.flags = {flag.name: flag for flag in (*flags, *_COMMON)}
        self.takes_passes = PIPELINE_FLAG in self.flags

    def read(self, arguments: Sequence[str]) -> Values:
        given = list(self._flags_and_texts(arguments))
        # Plugins come first, wherever they are named, because they bring flags of their own.
        load_installed_plugins()
        for plugin in [text for name, text in given if name == PLUGIN_FLAG.name]:
            load_plugin(plugin)
        files = [text for name, text in given if not name]
        if len(files) > 1:
            raise UsageError(f"expected one input file, but got {' and '.join(map(repr, files))}")
        values: Values = {flag.key: [] if flag.repeats else flag.default for flag in self.flags.values()}
        values.update(file=files[0] if files else "-", steps=[])
        for name, text in given:
            if name:
                self._store(name, text, values)
        return values

    def _store(self, name: str, text: str, values: Values) -> None:
        flag = self.flags.get(name)
        if self.takes_passes and (name == PIPELINE_FLAG or (flag is None and find_pass(name[2:]))):
            values["steps"].append((name[2:], text))
        elif flag is None:
            known = [*self.flags, *(f"--{each}" for each in (pass_names() if self.takes_passes else ()))]
            raise UsageError(f"unknown {'pass or ' * self.takes_passes}option '{name}'{did_you_mean(name, known)}")
        else:
            try:
                value = flag.read(text)
            except ValueError as error:
                raise UsageError(f"{name} takes {error}, not '{text}'") from None
            values[flag.key] = [*values[flag.key], value] if flag.repeats else value

    def _flags_and_texts(self, arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Each flag under its name in the table, with its value. A file is the value of the flag ""."""
        remaining = iter(arguments)
        for argument in remaining:
            if argument == "--":
                yield from (("", each) for each in remaining)
            elif argument == "-" or not argument.startswith("-"):
                yield "", argument
            else:
                dashed, equals, attached = argument.partition("=")
                bare = dashed.lstrip("-")
                name = "--help" if bare == "h" else f"-{bare}" if f"-{bare}" in self.flags else f"--{bare}"
                flag, text = self.flags.get(name), attached if equals else None
                if flag is not None and text is None:
                    text = next(remaining, None) if flag.bare is None else flag.bare
                    if text is None:
                        raise UsageError(f"{name} needs a value")
                yield name, text or ""
