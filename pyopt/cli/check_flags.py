"""The flags that go with both `pyopt --check-semantics` and `pyopt-run --same-as`."""

from __future__ import annotations

from click import UsageError

from pyopt.cli.flags import Flag, Values, at_least

CHECK_FLAGS = (
    Flag("--check-effort", "Try N times as many inputs.", "N", at_least(1)),
    Flag("--distinct-arguments", "Take buffer arguments never to overlap."),
    Flag("--fail-on-skip", "Fail if a function cannot be compared."),
    Flag("--prove", "Ask a solver about all inputs; exit 3 if it cannot tell."),
    Flag("--prove-timeout", "The seconds for each function's proof; 30 by default.", "N", at_least(1)),
    Flag("--prove-trips", "The trips to unroll where their number is not known; 4 by default.", "N", at_least(1)),
)


def check_flags_given(flags: Values, needed: str) -> list[str]:
    """As they would be typed. They are wrong usage without the flag `needed`."""
    given = {flag.spelling: value for flag in CHECK_FLAGS if (value := flags.get(flag.name or ""))}
    for spelling in given:
        wanted = "--prove" if spelling.startswith("--prove-") else needed
        if not flags[wanted[2:].replace("-", "_")]:
            raise UsageError(f"{spelling} needs {wanted}")
    return [spelling if value is True else f"{spelling}={value}" for spelling, value in given.items()]
