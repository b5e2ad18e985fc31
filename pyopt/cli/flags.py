"""A click command that takes flags as mlir-opt does: one dash or two, `--flag=false`, and a flag for each pass."""

from __future__ import annotations

import click

from pyopt.ir.diagnostics import did_you_mean
from pyopt.pipeline.passes import find_pass, pass_names

# Pass flags and pipelines all become values of this hidden option, which keeps their order.
STEP_FLAG = "--step"
PIPELINE_FLAG = "--pass-pipeline"
_OFF, _ON = ("0", "false"), ("1", "true")


class LlvmStyleCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {name: each for each in self.get_params(ctx) if isinstance(each, click.Option) for name in each.opts}
        rewritten, remaining = [], iter(args)
        for arg in remaining:
            if arg == "--":
                rewritten += [arg, *remaining]
            elif arg == "-" or not arg.startswith("-"):
                rewritten.append(arg)
            else:
                dashed, equals, value = arg.partition("=")
                flag = dashed if dashed in options else "--" + dashed.lstrip("-")
                option = options.get(flag)
                if option and not option.is_flag and not equals and not isinstance(option, OptionalValue):
                    value = next(remaining, None)  # type: ignore[assignment]
                    if value is None:
                        raise click.UsageError(f"{flag} needs a value")
                    equals = "="
                rewritten += self._rewrite(flag, value if equals else None, options)
        return super().parse_args(ctx, rewritten)

    def _rewrite(self, flag: str, value: str | None, options: dict[str, click.Option]) -> list[str]:
        option = options.get(flag)
        if option is None or flag == PIPELINE_FLAG:
            takes_passes = STEP_FLAG in options
            if takes_passes and (option or find_pass(flag[2:])):
                return [STEP_FLAG, f"{flag[2:]}={value or ''}"]
            known = [*options, *(f"--{name}" for name in pass_names() if takes_passes)]
            raise click.UsageError(
                f"unknown {'pass or option' if takes_passes else 'option'} '{flag}'{did_you_mean(flag, known)}"
            )
        if isinstance(option, OptionalValue):
            return [flag, option.bare_value if value is None else value]
        if not option.is_flag:
            return [flag, value or ""]
        if value is not None and value.lower() not in (*_OFF, *_ON):
            raise click.UsageError(f"{flag} takes true or false, not '{value}'")
        return [] if value is not None and value.lower() in _OFF else [flag]


class OptionalValue(click.Option):
    """`--flag` or `--flag=value`; never `--flag value`, where the value would be the input file."""

    def __init__(self, *args: list[str], bare_value: str, **named: object) -> None:
        super().__init__(*args, **named)  # type: ignore[arg-type]
        self.bare_value = bare_value
