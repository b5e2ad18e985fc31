"""`--verify-diagnostics`: checks diagnostics against the `expected-...` comments in the input."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from pyopt.cli.files import encode
from pyopt.cli.posix_regex import from_posix
from pyopt.diagnostics import Diagnostic, IRError
from pyopt.ir.builtin.locations import FileLoc
from pyopt.syntax import Source

_EXPECTATION = re.compile(
    r"expected-(error|note|remark|warning)(-re)? *(?:@([+-][0-9]+|above|below|unknown))? *\{\{(.*)\}\}[ \t]*$"
)


class _Expectation(NamedTuple):
    severity: str
    text: str
    pattern: re.Pattern[bytes]
    written_at: FileLoc


def _pattern(text: str, has_regexes: bool, loc: FileLoc) -> re.Pattern[bytes]:
    parts = re.split(r"\{\{(.*?)\}\}", text) if has_regexes else [text]
    if has_regexes and "{{" in parts[-1]:
        raise IRError("found start of regex with no end '}}'", loc)
    try:
        pieces = [f"({from_posix(part)})" if at % 2 else re.escape(part) for at, part in enumerate(parts)]
        return re.compile(encode("".join(pieces)), re.DOTALL)
    except (re.error, OverflowError) as error:
        raise IRError(f"invalid regex: {error}", loc) from None


def _read(source: Source) -> dict[int | None, list[_Expectation]]:
    """By the line that each is about; None for one with no location."""
    expected: dict[int | None, list[_Expectation]] = defaultdict(list)
    last_plain, for_next_plain = 0, list[_Expectation]()
    for number, line in enumerate(source.abridged.split("\n"), source.first_line):
        match = _EXPECTATION.search(source.in_full(line)) if "expected-" in line else None
        if match is None:
            if for_next_plain:
                expected[number] += for_next_plain
            last_plain, for_next_plain = number, []
            continue
        severity, regex, where, text = match.groups()
        loc = FileLoc(source.name, number, match.start() + 1)
        expectation = _Expectation(severity, text, _pattern(text, bool(regex), loc), loc)
        if where == "below":
            for_next_plain.append(expectation)
        else:
            target = None if where == "unknown" else last_plain if where == "above" else number + int(where or 0)
            expected[target].append(expectation)
    expected[-1] += for_next_plain
    return expected


def mismatches(source: Source, diagnostics: list[Diagnostic], only_expected: bool = False) -> Iterator[Diagnostic]:
    """An error for each diagnostic that was not expected, and each expectation that was not met."""
    expected, met = _read(source), set()
    for diagnostic in diagnostics:
        # A note with no place of its own is about the same line as its diagnostic.
        for each in (diagnostic, *diagnostic.notes):
            loc = each.loc or diagnostic.loc
            position = loc.position() if loc else None
            here = expected[position.line if position else None] if not position or position.file == source.name else []
            matching = [
                one for one in here if one.severity == each.severity and one.pattern.search(encode(each.message))
            ]
            met.update([one for one in matching if one not in met][:1])
            is_advice = each.severity == "note" and each.loc is None
            if not matching and not only_expected and not is_advice:
                yield Diagnostic("error", f"unexpected {each.severity}: {each.message}", loc)
    unmet = [each for listed in expected.values() for each in listed if each not in met]
    for missed in sorted(unmet, key=lambda one: one.written_at.line):
        yield Diagnostic("error", f'expected {missed.severity} "{missed.text}" was not produced', missed.written_at)
