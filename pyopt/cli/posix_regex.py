"""Writes a POSIX extended regular expression, the kind that mlir-opt takes, as one of Python's."""

import re
import unicodedata

_CLASSES = {
    "alpha": "A-Za-z",
    "alnum": "0-9A-Za-z",
    "blank": r" \t",
    "cntrl": r"\0-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
# Most characters have their Unicode names.
_NAMES = {
    unicodedata.name(char).lower().replace(" ", "-").removeprefix("digit-"): char for char in map(chr, range(32, 127))
}
_NAMES |= {"hyphen": "-", "period": ".", "slash": "/", "backslash": "\\", "circumflex": "^", "underscore": "_"}
_NAMES |= {"left-brace": "{", "right-brace": "}", "newline": "\n", "tab": "\t"}
_ANCHORS = {"[[:<:]]": r"(?:\b(?=\w))", "[[:>:]]": r"(?:\b(?<=\w))", "^": r"\A", "$": r"(?:\Z)", "{": r"\{"}
_NAMED = r"\[\..+?\.\]|\[=.+?=\]"
_MEMBER = re.compile(rf"\[:(\w*):\]|({_NAMED}|.)(?:-({_NAMED}|.))?")
# What Python would read differently: an anchor, a brace that starts no count, an escape, or a bracket expression.
_SPECIAL = re.compile(rf"\[\[:[<>]:\]\]|[$^]|\{{(?!\d)|\\([^1-9])|\[(\^?)(\]?(?:\[:\w*:\]|{_NAMED}|[^\]])*)(\]?)")


def _member(match: re.Match[str]) -> str:
    try:
        if match[1] is not None:
            return _CLASSES[match[1]]
        names = [text[2:-2] or text for text in match.groups() if text]
        return "-".join(re.escape(_NAMES[name] if name[1:] else name) for name in names)
    except KeyError as error:
        raise re.error(f"no class or character is named {error}") from None


def _special(match: re.Match[str]) -> str:
    escaped, negation, members, closing = match.groups()
    if closing == "":
        raise re.error("a '[' is not closed")
    if members is not None:
        return f"[{negation}{_MEMBER.sub(_member, members)}]"
    return re.escape(escaped) if escaped else _ANCHORS[match[0]]


def from_posix(regex: str) -> str:
    """To be compiled as bytes, with DOTALL. Raises `re.error`."""
    return _SPECIAL.sub(_special, regex)
