"""`--update-checks`: runs a test's RUN lines, without a shell, and rewrites its CHECK lines from the output."""

from __future__ import annotations

import codecs
import os
import re
import shlex
import sys
from collections import defaultdict
from itertools import groupby, product
from subprocess import PIPE, Popen
from typing import NamedTuple

from click import UsageError

from pyopt.cli.check_lines import Check, comment_line, definition_in, sections_of
from pyopt.cli.files import SPLIT_MARKER, encode, write_output
from pyopt.cli.signals import end_child, tidying_up, uninterrupted
from pyopt.ir import IRError
from pyopt.ir.builtin.locations import FileLoc, Location
from pyopt.syntax import Source

_RUN = re.compile(r"\s*//\s*RUN:(.*)")
_PREFIX_FLAG = re.compile(r"-check-prefix(?:es)?[= ](\S+)")
_SUFFIXES = r"(-(NEXT|SAME|LABEL|DAG|NOT|EMPTY|COUNT-\d+))?(\{LITERAL\})?:"
# FileCheck refuses a prefix that has no line.
_FILLER = ("-NOT", "{{^}}this prefix has no checks of its own")


class _Run(NamedTuple):
    loc: Location
    # The arguments of each pyopt in the pipe; None if anything else feeds FileCheck.
    commands: list[list[str]] | None
    prefixes: list[str]


def _runs(lines: list[str], path: str) -> list[_Run]:
    """The RUN lines that use FileCheck."""
    runs, pending = [], ""
    for number, line in enumerate(lines, 1):
        if not (match := _RUN.match(line)):
            continue
        pending += match[1].rstrip()
        if pending.endswith("\\"):
            pending = pending[:-1]
            continue
        loc, lexer, pending = FileLoc(path, number, 1), shlex.shlex(pending, posix=True, punctuation_chars="|&;<>"), ""
        lexer.whitespace_split, lexer.commenters = True, ""
        try:
            *stages, checker = [list(words) for is_pipe, words in groupby(lexer, "|".__eq__) if not is_pipe] or [[""]]
        except ValueError as error:
            raise IRError(f"cannot read this RUN line: {error}", loc) from None
        words = [word for stage in (*stages, checker) for word in stage]
        listed, checkers = _PREFIX_FLAG.findall(" ".join(words)), sum(word.lower() == "filecheck" for word in words)
        prefixes = ",".join(listed + ["CHECK"] * (checkers > len(listed))).split(",")
        is_plain = checker[0].lower() == "filecheck" and all(
            stage[0] == "pyopt" and not any(word[:1] in ("&", ";", "<", ">", "|") for word in stage) for stage in stages
        )
        commands = [[_substituted(word, path) for word in stage[1:]] for stage in stages]
        if checkers:
            runs.append(_Run(loc, commands if stages and is_plain and "%s" in checker else None, prefixes))
    return runs


def _substituted(word: str, path: str) -> str:
    meanings = {"%s": path, "%S": os.path.dirname(path) or ".", "%p": os.path.dirname(path) or ".", "%%": "%"}
    return re.sub("%[sSp%]", lambda match: meanings[match[0]], word)


def _output(run: _Run) -> str:
    data = b""
    for arguments in run.commands or ():
        if any(word.lstrip("-").startswith("update-checks") or word.partition("=")[0] == "-o" for word in arguments):
            raise IRError("this RUN line would write a file, so it is not run", run.loc)
        program = [sys.executable, "-P", "-m", "pyopt", "--mlir-disable-threading", *arguments]
        with tidying_up() as ending:
            with uninterrupted():
                child = Popen(program, stdin=PIPE, stdout=PIPE, stderr=PIPE)
                ending.callback(end_child, child.pid)
            data, errors = child.communicate(data)
            ending.pop_all()
        if child.returncode:
            shown = errors.decode(errors="replace").rstrip()
            raise IRError(f"this RUN line fails, so nothing was changed:\n{shown}", run.loc)
    return data.decode("utf-8", "surrogateescape")


def _placed_checks(lines: list[str], output: str, prefixes: set[str]) -> dict[int, list[Check]]:
    """By the line that they go above: that of the section's function, as far as the order of the output allows."""
    placed: dict[int, list[Check]] = defaultdict(list)
    outputs = output.split(f"{SPLIT_MARKER}\n")
    starts = [0, *(at + 1 for at, line in enumerate(lines) if SPLIT_MARKER in line)] if len(outputs) > 1 else [0]
    for text, start, end in zip(outputs, starts, [*starts[1:], len(lines)], strict=False):
        code = [at for at in range(start, end) if lines[at].strip() and not lines[at].lstrip().startswith("//")]
        defined = {match[2]: at for at in reversed(code) if (match := definition_in(lines[at]))}
        place = code[0] if code else end
        for section in sections_of(text, prefixes):
            place = max(place, defined.get(section.symbol or "", place))
            above = place
            # An `expected-...` comment counts lines to its op, so nothing may come between them.
            while above > start and "expected-" in lines[above - 1] and lines[above - 1].lstrip().startswith("//"):
                above -= 1
            placed[above] += section.checks
    return placed


def _cover(runs: set[int], candidates: dict[str, set[int]]) -> list[str] | None:
    """Prefixes, the earlier the better, such that each of the runs uses exactly one."""
    for prefix, users in candidates.items() if runs else ():
        if min(runs) in users and users <= runs and (rest := _cover(runs - users, candidates)) is not None:
            return [prefix, *rest]
    return None if runs else []


def _comments(runs: list[_Run], placed: list[dict[int, list[Check]]]) -> dict[int, list[str]]:
    """Runs share the checks that they agree on, but a prefix that has none yet goes first."""
    users = {
        prefix: {at for at, run in enumerate(runs) if prefix in run.prefixes} for run in runs for prefix in run.prefixes
    }
    comments: dict[int, list[str]] = defaultdict(list)
    unused, places = set(users), sorted({place for each in placed for place in each})
    # A label can often be shared when what follows it cannot.
    for place, part in product(places, (slice(1), slice(1, None))):
        checks = [tuple(each[place][part]) for each in placed]
        ranked = sorted(users, key=lambda prefix: (prefix not in unused, -len(users[prefix])))
        agreed = {prefix: users[prefix] for prefix in ranked if len({checks[at] for at in users[prefix]}) == 1}
        needy = {at for at, each in enumerate(checks) if each}
        if (chosen := _cover(needy, agreed)) is None:
            run = runs[max(at for at in needy if not any(users[prefix] == {at} for prefix in users))]
            problem = f"{','.join(run.prefixes)} cannot check both this RUN line's output and another's"
            raise IRError(f"{problem}; give this one its own --check-prefix", run.loc)
        comments[place] += [comment_line(check, prefix) for prefix in chosen for check in checks[min(users[prefix])]]
        unused -= set(chosen)
    comments[max(places, default=0)] += [comment_line(_FILLER, prefix) for prefix in sorted(unused)]
    return comments


def update_checks(path: str) -> None:
    if path == "-":
        raise UsageError("--update-checks needs a file")
    lines = Source.read(path).text.split("\n")
    runs = _runs(lines, path)
    prefixes = {prefix for run in runs for prefix in run.prefixes}
    # A prefix that another tool's output is also checked with is left alone, and so is each RUN line that uses it.
    foreign: set[str] = set()
    while others := [run for run in runs if run.commands is None or foreign.intersection(run.prefixes)]:
        foreign.update(prefix for run in others for prefix in run.prefixes)
        runs = [run for run in runs if run not in others]
    if not runs:
        raise IRError(f"'{path}' has no RUN line of the form 'pyopt ... | FileCheck %s' with a prefix of its own")
    owned = "|".join(map(re.escape, prefixes - foreign))
    stale = re.compile(rf"\s*//+\s*({owned}){_SUFFIXES}.*")
    kept = [stale.sub("", line) for line in lines if not stale.fullmatch(line)]
    insertions = _comments(runs, [_placed_checks(kept, _output(run), prefixes) for run in runs])
    updated = [each for at, line in enumerate(kept) for each in (*insertions[at], line)] + insertions[len(kept)]
    with open(path, "rb") as stream:
        original = stream.read()
    newline, mark = "\r\n" if b"\r\n" in original else "\n", codecs.BOM_UTF8 * original.startswith(codecs.BOM_UTF8)
    if updated != lines:
        write_output(path, mark + encode(newline.join(updated)))
