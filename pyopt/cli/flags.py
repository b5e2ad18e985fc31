"""Teaches click mlir-opt's conventions: one dash or two, `--flag=false`, and a flag for each pass."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import click

from pyopt.diagnostics import did_you_mean
from pyopt.pipeline.options import BOOLEANS
from pyopt.pipeline.passes import all_passes, find_pass, pass_names
from pyopt.plugins import load_installed_plugins, load_plugin
from pyopt.syntax import Source

# What a command is given: each flag's value under its name with underscores, `file`, and `steps`.
Values = dict[str, Any]

_SHORT_NAMES = {"h": "help", "p": "pass-pipeline"}


def refusal(wanted: str, text: str) -> click.BadParameter:
    return click.BadParameter(f"takes {wanted}, not '{text}'")


def boolean(text: str) -> bool:
    if text.lower() not in BOOLEANS:
        raise refusal("true or false", text)
    return BOOLEANS[text.lower()]


def at_least(lowest: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not text.isdecimal() or int(text) < lowest:
            raise refusal(f"a whole number from {lowest} up", text)
        return int(text)

    return read


def one_of(*choices: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if text not in choices:
            raise refusal(f"{', '.join(choices[:-1])} or {choices[-1]}", text)
        return text

    return read


def _words_in(path: str, open_files: Sequence[str]) -> list[str]:
    """The arguments in a response file, which are quoted as for a shell."""
    import shlex

    if path in open_files:
        raise click.UsageError(f"the response file '{path}' includes itself")
    try:
        return shlex.split(Source.read(path).text)
    except ValueError as error:
        raise click.UsageError(f"cannot read the response file '{path}': {str(error).lower()}") from None


def _files(ctx: click.Context, flag: click.Parameter, start: str) -> list[Any]:
    return click.Path().shell_complete(ctx, flag, start)


def _passes(ctx: click.Context, flag: click.Parameter, start: str) -> list[Any]:
    return [name for name in pass_names() if name.startswith(start)]


class Flag(click.Option):
    """With no `metavar`, a switch; with no `help`, hidden. With a `bare` value, it never takes the next argument."""

    def __init__(
        self, name: str, help: str = "", metavar: str = "", type: Any = str, bare: str | None = None, **more: Any
    ) -> None:
        if not metavar:
            type, bare, more = boolean, "true", {"default": "false"}
        self.spelling, self.bare = name, bare
        more["shell_complete"] = _passes if metavar.startswith("PASS") else _files
        super().__init__([f"--{name.lstrip('-')}"], type=type, help=help, hidden=not help, metavar=metavar, **more)

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        value = f" {self.metavar}" if self.bare is None else f"[={self.metavar}]" if self.metavar else ""
        return (self.spelling + value, self.help) if self.help else None


class RareFlag(Flag):
    """Only `--help-hidden` lists it."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        return super().get_help_record(ctx) if ctx.obj == "help-hidden" else None


def _one_file(ctx: click.Context, argument: click.Parameter, files: Sequence[str]) -> str:
    if len(files) > 1:
        raise click.UsageError(f"expected one input file, but got {' and '.join(map(repr, files))}")
    return files[0] if files else "-"


PIPELINE_FLAG = Flag("--pass-pipeline", "Run 'a,b{x=1}', or 'OP(a,b)' on each OP.", "TEXT", multiple=True)
_COMMON = (
    click.Argument(["file"], nargs=-1, metavar="[FILE]", callback=_one_file, shell_complete=_files),
    Flag("--load-plugin", "Load a .py file, or a module by name.", "PLUGIN", multiple=True),
    Flag("--version", "Show the version."),
    Flag("--help", "Show this message."),
)


class Command(click.Command):
    """`run` returns the exit code, and its docstring opens the help."""

    name: str

    def __init__(self, name: str, run: Callable[[Values], int], flags: Sequence[Flag]) -> None:
        super().__init__(name, params=[*flags, *_COMMON], help=run.__doc__, add_help_option=False)
        self.run, self._takes_passes = run, PIPELINE_FLAG in flags
        self._flags = {flag.opts[0][2:]: flag for flag in self.params if isinstance(flag, Flag)}

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*self.params, *ctx.meta.get("passes", ())]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = [*self._respelled(args)]
        self._declare_passes(ctx, words)
        try:
            # Only the parser itself tells in which order different flags came.
            texts, _, order = self.make_parser(ctx).parse_args([*words])
            steps = [flag for flag in order if flag in (PIPELINE_FLAG, *ctx.meta["passes"])]
            left = {flag: iter(texts[str(flag.name)]) for flag in steps}
            ctx.params["steps"] = [(flag.opts[0][2:], next(left[flag])) for flag in steps]
            return super().parse_args(ctx, words)
        except click.NoSuchOption as error:
            passes = [f"--{name}" for name in pass_names()] if self._takes_passes else []
            known = [flag.spelling for flag in self._flags.values()] + passes
            name = error.option_name
            problem = f"unknown {'pass or ' * self._takes_passes}option '{name}'{did_you_mean(name, known)}"
            if self._takes_passes:
                from pyopt.cli.refused_flags import why_refused

                problem = why_refused(name[2:]) or problem
        except click.BadOptionUsage as error:
            problem = f"{self._flags[error.option_name[2:]].spelling} needs a value"
        except click.BadParameter as error:
            problem = f"{error.param.opts[0] if error.param else ''} {error.message}"
        raise click.UsageError(problem)

    def _respelled(self, args: list[str], open_files: tuple[str, ...] = ()) -> Iterator[str]:
        """click wants two dashes, and a value for each flag that can have one."""
        words = iter(args)
        for word in words:
            name, equals, text = word.lstrip("-").partition("=")
            name = _SHORT_NAMES.get(name, name)
            bare = self._flags[name].bare if name in self._flags else ""
            if word == "--":
                yield from (word, *words)
            elif word.startswith("@") and os.path.exists(word[1:]):
                yield from self._respelled(_words_in(word[1:], open_files), (*open_files, word[1:]))
            elif word == "-" or not word.startswith("-"):
                yield word
            elif bare is None and not equals:
                yield from (f"--{name}", *islice(words, 1))
            else:
                yield f"--{name}={text if equals else bare}"

    def _declare_passes(self, ctx: click.Context, words: list[str]) -> None:
        """Plugins load first, wherever they are named, since they bring passes. Only the passes named are imported."""
        load_installed_plugins()
        names = {word[2:].partition("=")[0] for word in words if word.startswith("--")}
        if ctx.resilient_parsing:  # for shell completion
            names = set(pass_names())
        elif "load-plugin" in names:
            lenient = self.make_parser(click.Context(self, ignore_unknown_options=True, resilient_parsing=True))
            for plugin in lenient.parse_args([*words])[0].get("load_plugin", ()):
                load_plugin(plugin)
        ctx.meta["passes"] = [
            click.Option([f"--{name}", f"pass{at}"], shell_complete=_files, multiple=True, expose_value=False)
            for at, name in enumerate(sorted(names - self._flags.keys()))
            if self._takes_passes and find_pass(name)
        ]

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        import textwrap

        if self._takes_passes:
            names = " ".join(f"--{each.name}" for each in all_passes())
            lines = textwrap.wrap(names, formatter.width - 2, break_on_hyphens=False)
            formatter.write("\n  ".join(["\nPasses (see --list-passes and --help-pass):", *lines]))
