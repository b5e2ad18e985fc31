"""`expected-error-re` takes POSIX's regular expressions. mlir-opt confirms each verdict."""

import subprocess

import pytest

from support import LLVM, command, needs_llvm

# A name, a regex that matches it whole, and one that does not.
CASES = [
    ("aZ", "[[:alpha:]]+", "[[:lower:]]+"),
    ("a1_", "[[:alnum:]_]{2,}_", "[[:alnum:]]{2}[^_]"),
    ("fF 9", "[[:xdigit:][:blank:]]+", "[[:upper:][:digit:][:space:]]+"),
    ("[]`~", "[[:punct:]]+", "[^[:graph:]]+"),
    ("a b", "[[:print:]]*", "a[[:cntrl:]]b"),
    ("]a", "[]a]+", "[^]a]+"),
    ("a-", "[a-]+", "[a-c]+"),
    ("[", "[[]", "[]]"),
    ("&~|", "[&&~~||]+", "[+--]+"),
    ("d", r"[\d]", r"[^\d]"),
    ("dsw", r"\d\s\w", r"\w+"),
    ("7", "[0-9]", r"\d"),
    ("a.b", r"a\.b", r"a\*b"),
    ("- 0", "[[.hyphen.][.space.][.zero.]]+", "[[.comma.][.-.]]+"),
    ("b", "[[.a.]-[.c.]]", "[[=a=]]"),
    ("ab cd", "ab[[:>:]] [[:<:]]cd", "ab[[:<:]] cd"),
    ("a{,2}", "a{,2}()", "a{1,2}()"),
    ("abab", r"(a)(b)\2b", r"(a)(b)a\2"),
    ("ab", "x|a$?b", "a$b"),
    ("é", "..", "."),
]


CALL = """func.call @"NAME"() : () -> () // expected-error-re {{'{{REGEX}}' does not reference}}\n"""


def chunks(column):
    return "// -----\n".join(CALL.replace("NAME", case[0]).replace("REGEX", case[column]) for case in CASES)


@pytest.mark.parametrize("tool", ["pyopt", pytest.param("mlir-opt", marks=needs_llvm)])
@pytest.mark.parametrize(("column", "unmet"), [(1, 0), (2, len(CASES))])
def test_verdicts(tool, column, unmet):
    flags, text = ["--split-input-file", "--verify-diagnostics"], chunks(column)
    if tool == "pyopt":
        done = command(tool, *flags, stdin=text)
    else:
        done = subprocess.run([LLVM / tool, *flags], input=text, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("was not produced")) == (bool(unmet), unmet), done.stderr
    assert "Warning" not in done.stderr


@pytest.mark.parametrize(
    "regex",
    [
        "{{[[:word:]]}}",
        "{{[[.nope.]]}}",
        "{{(}}",
        "{{[z-a]}}",
        "{{[[:digit:]}}",
        "{{[[.a.][}}",
        "{{a{99999999999}b}}",
        "{{a",
    ],
)
def test_a_bad_regex_is_a_located_error(regex):
    done = command("pyopt", "--verify-diagnostics", stdin=f"// expected-error-re {{{{{regex}}}}}")
    assert done.returncode == 1
    assert done.stderr.startswith(("<stdin>:1:4: error: invalid regex", "<stdin>:1:4: error: found start of regex"))
