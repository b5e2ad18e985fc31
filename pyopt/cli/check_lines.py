"""Turns printed IR into FileCheck lines that hold whatever its values and aliases are called."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from pyopt.ir import Symbol, SymbolTable, registry
from pyopt.ir.interfaces.traits import TopLevel

_PIECE = re.compile(r'"(?:[^"\\]|\\.)*"|[%^#!][\w$.-]+|  // .*')
_SPECIAL = re.compile(r"\[{2,}|\{{2,}")
_NAMED_OP = re.compile(r'\s*(\w+\.[\w.]+) [^@%]*(@[\w$.-]+|@"[^"]*")\(?')
_ALIAS_DEFINITION = re.compile(r"([#!][\w$-]+) = ")
_RESULTS = re.compile(r"\s*(%[\w$.-]+(:\d+)?(, )?)+ = ")

# A directive's suffix, such as "-NEXT", and its pattern.
Check = tuple[str, str]


class Section(NamedTuple):
    """The checks for one function or global, or for what comes before the first."""

    symbol: str | None
    checks: list[Check]


def definition_in(line: str) -> re.Match[str] | None:
    """The start of a function or global, with its name as group 2. A plugin's op counts if it opens a region."""
    if match := _NAMED_OP.match(line):
        op = registry.find_op(match[1])
        if (issubclass(op, Symbol) and not issubclass(op, SymbolTable)) if op else line.rstrip().endswith("{"):
            return match
    return None


def _literal(text: str) -> str:
    return _SPECIAL.sub(lambda run: "{{" + f"\\{run[0][0]}" * len(run[0]) + "}}", text)


class _Captures:
    """The FileCheck variable for each name, while it is in scope."""

    def __init__(self, prefixes: Iterable[str]) -> None:
        self.aliases: dict[str, str] = {}
        self.values: dict[str, str] = {}
        # The name that each variable was made for, so that no two share one. `[[PREFIX:` would read as a directive.
        self._names = {mark + prefix: "" for prefix in prefixes for mark in ("", "$")}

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
            variable = variable.replace("RUN", "Run").replace("COM", "Com")  # or the line would read as a comment
            while self._names.setdefault(variable, name) != name:
                variable += "_"
            scope[name] = variable
        return f"{name[0]}[[{scope[name]}:[^ ,:]+]]"


def sections_of(output: str, prefixes: Iterable[str]) -> list[Section]:
    """For the text of one module."""
    sections, captures, follows = [Section(None, [])], _Captures(prefixes), False
    lines = output.partition("\n{-#\n")[0].rstrip("\n").split("\n")
    opening = registry.builtin_op(TopLevel).name.partition(".")[2] + " {"
    is_wrapped = opening in lines and lines[-1] == "}"
    for line in lines[:-1] if is_wrapped else lines:
        if not line.strip() or (is_wrapped and line == opening):
            follows = False
        elif function := definition_in(line):
            captures.values.clear()
            label, rest = function[0].strip(), captures.pattern(line[function.end() :]).strip()
            sections.append(
                Section(function[2], [("-LABEL", _literal(label)), *([("-SAME", f"  {rest}")] if rest else [])])
            )
            follows = True
        else:
            indent = len(line) - len(line.lstrip()) - 2 * is_wrapped
            sections[-1].checks.append(
                ("-NEXT" if follows else "", " " * max(indent, 0) + captures.pattern(line).strip())
            )
            follows = True
    return [section for section in sections if section.checks]


def comment_line(check: Check, prefix: str) -> str:
    return f"// {prefix}{check[0]}:".ljust(len(f"// {prefix}-LABEL: ")) + check[1]
