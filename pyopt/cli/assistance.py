"""A command's help and its shell completion, which click makes from the table of flags."""

from __future__ import annotations

import textwrap

import click
from click.shell_completion import CompletionItem, shell_complete

from pyopt.cli.flags import Command, Flag
from pyopt.pipeline.passes import all_passes, pass_names
from pyopt.plugins import load_installed_plugins


def _complete_pass(ctx: click.Context, option: click.Parameter, start: str) -> list[str]:
    return [name for name in pass_names() if name.startswith(start)]


def _option(flag: Flag) -> click.Option:
    takes_next = flag.bare is None
    return click.Option(
        [flag.name],
        help=f"{flag.help} Also {flag.name}={flag.metavar}." if flag.metavar and not takes_next else flag.help,
        hidden=not flag.help,
        is_flag=not takes_next,
        metavar=flag.metavar if takes_next else None,
        type=click.Path() if takes_next else None,
        shell_complete=_complete_pass if flag.metavar.startswith("PASS") else None,
    )


class _Described(click.Command):
    def __init__(self, command: Command) -> None:
        params = [click.Argument(["file"], required=False, type=click.Path()), *map(_option, command.flags.values())]
        settings = {"ignore_unknown_options": True, "allow_extra_args": True}
        super().__init__(command.name, settings, params=params, help=command.run.__doc__, add_help_option=False)
        self._takes_passes = command.takes_passes

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self._takes_passes:
            names = " ".join(f"--{each.name}" for each in all_passes())
            lines = textwrap.wrap(names, formatter.width - 2, break_on_hyphens=False)
            formatter.write("\n  ".join(["\nPasses (see --list-passes and --help-pass):", *lines]))

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        flags = [f"--{name}" for name in pass_names()] if self._takes_passes and incomplete.startswith("-") else []
        passes = [CompletionItem(flag) for flag in flags if flag.startswith(incomplete)]
        return [*super().shell_complete(ctx, incomplete), *passes]


def help_text(command: Command) -> str:
    described = _Described(command)
    return described.get_help(click.Context(described, info_name=command.name, max_content_width=120))


def complete(command: Command, variable: str, request: str) -> int:
    load_installed_plugins()
    return shell_complete(_Described(command), {}, command.name, variable, request)
