"""A click command that takes flags as mlir-opt does: one dash or two, `--flag=false`, and a flag for each pass."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import click

from pyopt.ir.diagnostics import did_you_mean
from pyopt.memo import F
from pyopt.pipeline.passes import all_passes, find_pass, pass_names
from pyopt.plugins import load_installed_plugins, load_plugin

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# Pass flags and pipelines all become values of this hidden option, which keeps their order.
STEP_FLAG = "--step"
PIPELINE_FLAG = "--pass-pipeline"
PLUGIN_FLAG = "--load-plugin"
_OFF, _ON = ("0", "false"), ("1", "true")


class OptionalValue(click.Option):
    """`--flag` or `--flag=value`; never `--flag value`, where the value would be the input file."""

    def __init__(self, *args: Any, bare_value: str, **named: Any) -> None:
        super().__init__(*args, **named)
        self.bare_value = bare_value


def switch(name: str, help: str = "") -> Callable[[F], F]:
    """A flag with no value; with no help, a hidden one."""
    return click.option(name, is_flag=True, help=help, hidden=not help)


plugin_option = click.option(PLUGIN_FLAG, multiple=True, metavar="PLUGIN", help="Load a .py file, or a module by name.")


class LlvmStyleCommand(click.Command):
    def __init__(self, *args: Any, **named: Any) -> None:
        settings = {"help_option_names": ["--help", "-h"], "max_content_width": 120}
        super().__init__(*args, **{**named, "context_settings": settings})
        self._takes_passes = any(STEP_FLAG in each.opts for each in self.params)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {name: each for each in self.get_params(ctx) if isinstance(each, click.Option) for name in each.opts}
        try:
            items = list(_flags_and_values(args, options))
            # Plugins come first, wherever they are named, because they bring flags of their own.
            load_installed_plugins()
            for plugin in [value for flag, value in items if flag == PLUGIN_FLAG and not ctx.resilient_parsing]:
                load_plugin(plugin or "")
            args = [part for flag, value in items for part in self._for_click(flag, value, options)]
        except click.UsageError:
            if not ctx.resilient_parsing:
                raise
        return super().parse_args(ctx, args)

    def _for_click(self, flag: str, value: str | None, options: dict[str, click.Option]) -> list[str]:
        if not flag:
            return [value or ""]
        option = options.get(flag)
        if option is None or flag == PIPELINE_FLAG:
            if self._takes_passes and (option or find_pass(flag[2:])):
                return [STEP_FLAG, f"{flag[2:]}={value or ''}"]
            known = [*options, *(f"--{name}" for name in (pass_names() if self._takes_passes else ()))]
            raise click.UsageError(
                f"unknown {'pass or ' * self._takes_passes}option '{flag}'{did_you_mean(flag, known)}"
            )
        if isinstance(option, OptionalValue):
            return [flag, option.bare_value if value is None else value]
        if not option.is_flag:
            return [flag, value or ""]
        if value is not None and value.lower() not in (*_OFF, *_ON):
            raise click.UsageError(f"{flag} takes true or false, not '{value}'")
        return [] if value is not None and value.lower() in _OFF else [flag]

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self._takes_passes:
            with formatter.section("Passes (see --list-passes and --help-pass)"):
                # Non-breaking hyphens keep each name on one line.
                start = len(formatter.buffer)
                formatter.write_text(" ".join(f"--{each.name}" for each in all_passes()).replace("-", "\u2011"))
                formatter.buffer[start:] = [part.replace("\u2011", "-") for part in formatter.buffer[start:]]

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        from click.shell_completion import CompletionItem

        flags = [f"--{name}" for name in pass_names()] if self._takes_passes and incomplete.startswith("-") else []
        return [
            *super().shell_complete(ctx, incomplete),
            *(CompletionItem(flag) for flag in flags if flag.startswith(incomplete)),
        ]


def _flags_and_values(args: list[str], options: dict[str, click.Option]) -> Iterator[tuple[str, str | None]]:
    """Each flag with two dashes and its value, if any. What is no flag is the value of the flag ""."""
    remaining = iter(args)
    for arg in remaining:
        if arg == "--":
            yield from (("", each) for each in [arg, *remaining])
        elif arg == "-" or not arg.startswith("-"):
            yield "", arg
        else:
            dashed, equals, attached = arg.partition("=")
            flag = dashed if dashed in options else "--" + dashed.lstrip("-")
            option, value = options.get(flag), attached if equals else None
            if option and value is None and not option.is_flag and not isinstance(option, OptionalValue):
                value = next(remaining, None)
                if value is None:
                    raise click.UsageError(f"{flag} needs a value")
            yield flag, value
