"""Turns printed IR into FileCheck lines that hold whatever its values and aliases are called."""

from __future__ import annotations

import re
from typing import NamedTuple

_PIECE = re.compile(r'"(?:[^"\\]|\\.)*"|[%^#!][\w$.-]+|  // .*')
_SPECIAL = re.compile(r"\[{2,}|\{{2,}")
_FUNCTION = re.compile(r'\s*(?:\w+\.func|memref\.global)\b[^@]*?(@[\w$.-]+|@"[^"]*")\(?')
_ALIAS_DEFINITION = re.compile(r"([#!][\w$-]+) = ")
_RESULTS = re.compile(r"\s*(%[\w$.-]+(:\d+)?(, )?)+ = ")


class Section(NamedTuple):
    """The checks for one function or global, or for what comes before the first."""

    symbol: str | None
    # The directive's suffix, such as "-NEXT", and its pattern.
    checks: list[tuple[str, str]]


def _literal(text: str) -> str:
    return _SPECIAL.sub(lambda run: "{{" + f"\\{run[0][0]}" * len(run[0]) + "}}", text)


class _Captures:
    """The FileCheck variable for each name, while it is in scope."""

    def __init__(self) -> None:
        self.aliases: dict[str, str] = {}
        self.values: dict[str, str] = {}
        # The name that each variable was made for, so that no two share one.
        self._names: dict[str, str] = {}

    def pattern(self, line: str) -> str:
        results, alias = _RESULTS.match(line), _ALIAS_DEFINITION.match(line)
        pieces, done = [], 0
        for match in _PIECE.finditer(line):
            name, follows = match[0], line[match.end() :]
            if name[0] == " ":
                line = line[: match.start()]
                break
            if name[0] in "%^":
                is_result = results is not None and match.start() < results.end()
                redefines = name[0] == "%" and (is_result or follows.startswith((" = ", ": ")))
                text = self._variable(self.values, name, "", redefines)
            elif name in self.aliases or (alias and match.start() == 0):
                text = self._variable(self.aliases, name, "$", redefines=False)
            else:
                continue
            pieces += [_literal(line[done : match.start()]), text]
            done = match.end()
        return "".join([*pieces, _literal(line[done:])])

    def _variable(self, scope: dict[str, str], name: str, mark: str, redefines: bool) -> str:
        if name in scope and not redefines:
            return f"{name[0]}[[{scope[name]}]]"
        if name not in scope:
            variable = mark + re.sub(r"\W", "_", name[1:].upper() if name[1].isalpha() else f"V{name[1:]}")
            while self._names.setdefault(variable, name) != name:
                variable += "_"
            scope[name] = variable
        return f"{name[0]}[[{scope[name]}:[^ ,:]+]]"


def sections_of(output: str) -> list[Section]:
    """For the text of one module."""
    sections, captures, follows = [Section(None, [])], _Captures(), False
    lines = output.partition("\n{-#\n")[0].rstrip("\n").split("\n")
    is_wrapped = "module {" in lines and lines[-1] == "}"
    for line in lines[:-1] if is_wrapped else lines:
        if not line.strip() or (is_wrapped and line == "module {"):
            follows = False
        elif function := _FUNCTION.match(line):
            captures.values.clear()
            label, rest = function[0].strip(), captures.pattern(line[function.end() :]).strip()
            sections.append(
                Section(function[1], [("-LABEL", _literal(label)), *([("-SAME", f"  {rest}")] if rest else [])])
            )
            follows = True
        else:
            indent = len(line) - len(line.lstrip()) - 2 * is_wrapped
            sections[-1].checks.append(
                ("-NEXT" if follows else "", " " * max(indent, 0) + captures.pattern(line).strip())
            )
            follows = True
    return [section for section in sections if section.checks]


def comment_lines(section: Section, prefix: str) -> list[str]:
    width = len(f"{prefix}-LABEL:")
    return [f"// {f'{prefix}{suffix}:':<{width}} {pattern}" for suffix, pattern in section.checks]
