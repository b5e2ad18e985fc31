"""`--update-checks`: runs a test's RUN lines, without a shell, and rewrites its CHECK lines from the output."""

from __future__ import annotations

import codecs
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

from pyopt.cli.check_lines import comment_lines, sections_of
from pyopt.cli.files import SPLIT_MARKER, encode, write_output
from pyopt.cli.flags import UsageError
from pyopt.ir import IRError
from pyopt.ir.builtin.locations import FileLoc, Location
from pyopt.syntax import Source

_RUN = re.compile(r"\s*//\s*RUN:(.*)")
_PREFIX_FLAG = re.compile(r"-check-prefix(?:es)?[= ](\S+)")
_SUFFIXES = r"(-(NEXT|SAME|LABEL|DAG|NOT|EMPTY|COUNT-\d+))?(\{LITERAL\})?:"


class _Run(NamedTuple):
    loc: Location
    # The arguments of each pyopt in the pipe; None if anything else feeds FileCheck.
    commands: list[list[str]] | None
    prefixes: list[str]


def _runs(lines: list[str], path: str) -> list[_Run]:
    """The RUN lines that end in FileCheck."""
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
        if checker[0].lower() != "filecheck":
            continue
        prefixes = [prefix for listed in _PREFIX_FLAG.findall(" ".join(checker)) for prefix in listed.split(",")]
        is_plain = all(
            stage[0] == "pyopt" and not any(word[:1] in ("&", ";", "<", ">", "|") for word in stage) for stage in stages
        )
        commands = [[_substituted(word, path) for word in stage[1:]] for stage in stages]
        runs.append(_Run(loc, commands if stages and is_plain and "%s" in checker else None, prefixes or ["CHECK"]))
    return runs


def _substituted(word: str, path: str) -> str:
    meanings = {"%s": path, "%S": os.path.dirname(path) or ".", "%p": os.path.dirname(path) or ".", "%%": "%"}
    return re.sub("%[sSp%]", lambda match: meanings[match[0]], word)


def _output(run: _Run) -> str:
    data = b""
    for arguments in run.commands or ():
        if any(word.lstrip("-").startswith("update-checks") or word.partition("=")[0] == "-o" for word in arguments):
            raise IRError("this RUN line would write a file, so it is not run", run.loc)
        done = subprocess.run([sys.executable, "-P", "-m", "pyopt", *arguments], input=data, capture_output=True)
        if done.returncode:
            raise IRError(
                f"this RUN line fails, so nothing was changed:\n{done.stderr.decode(errors='replace').rstrip()}",
                run.loc,
            )
        data = done.stdout
    return data.decode("utf-8", "surrogateescape")


def _insertions(lines: list[str], prefix: str, output: str, into: dict[int, list[str]]) -> None:
    """Puts each section's checks above the function of its name, as far as the order of the output allows."""
    outputs = output.split(f"{SPLIT_MARKER}\n")
    starts = [0, *(at + 1 for at, line in enumerate(lines) if SPLIT_MARKER in line)] if len(outputs) > 1 else [0]
    for text, start, end in zip(outputs, starts, [*starts[1:], len(lines)], strict=False):
        code = [at for at in range(start, end) if lines[at].strip() and not lines[at].lstrip().startswith("//")]
        defined = {
            match[1]: at
            for at in reversed(code)
            if (match := re.search(r'\.(?:func|global)\b[^@]*(@[\w$.-]+|@"[^"]*")', lines[at]))
        }
        place = code[0] if code else end
        for section in sections_of(text):
            place = max(place, defined.get(section.symbol or "", place))
            above = place
            # An `expected-...` comment counts lines to its op, so nothing may come between them.
            while above > start and "expected-" in lines[above - 1] and lines[above - 1].lstrip().startswith("//"):
                above -= 1
            into[above] += comment_lines(section, prefix)


def update_checks(path: str) -> None:
    if path == "-":
        raise UsageError("--update-checks needs a file")
    lines = Source.read(path).text.split("\n")
    runs = _runs(lines, path)
    # A prefix that another tool's output is also checked with is left alone.
    foreign = {prefix for run in runs if run.commands is None for prefix in run.prefixes}
    runs = [run for run in runs if run.commands and run.prefixes[-1] not in foreign]
    if not runs:
        raise IRError(f"'{path}' has no RUN line of the form 'pyopt ... | FileCheck %s' with a prefix of its own")
    outputs: dict[str, str] = {}
    for run in runs:
        output = _output(run)
        if outputs.setdefault(run.prefixes[-1], output) != output:
            raise IRError(
                f"an earlier RUN line gives other output for {run.prefixes[-1]}; give this one its own --check-prefix",
                run.loc,
            )
    owned = "|".join(re.escape(prefix) for run in runs for prefix in run.prefixes if prefix not in foreign)
    stale = re.compile(rf"\s*//+\s*({owned}){_SUFFIXES}.*")
    kept = [stale.sub("", line) for line in lines if not stale.fullmatch(line)]
    insertions: dict[int, list[str]] = defaultdict(list)
    for prefix, output in outputs.items():
        _insertions(kept, prefix, output, insertions)
    updated = [each for at, line in enumerate(kept) for each in (*insertions[at], line)] + insertions[len(kept)]
    with open(path, "rb") as stream:
        original = stream.read()
    newline, mark = "\r\n" if b"\r\n" in original else "\n", codecs.BOM_UTF8 * original.startswith(codecs.BOM_UTF8)
    if updated != lines:
        write_output(path, mark + encode(newline.join(updated)))
