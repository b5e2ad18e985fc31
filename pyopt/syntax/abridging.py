"""Takes long hex strings out of a file before it becomes text, and leaves a short mark for the digits of each."""

from __future__ import annotations

import re

from pyopt.input_files import Contents
from pyopt.ir.builtin.blobs import CHUNK, LARGE, Blob

# No decoded file has this half of a surrogate pair in it. The blob's number follows.
MARK = "\udbff"
MARKS = re.compile(rf"{MARK}(\d+)")
_OPENING = b'"0x'
_LONG_HEX = re.compile(rb'"0x[^"]{%d}' % (2 * LARGE))
_WINDOW = 32 * LARGE


def _next_quote(contents: Contents, start: int) -> int:
    step = _WINDOW
    while window := contents[start : start + step]:
        if (found := window.find(b'"')) >= 0:
            return start + found
        start, step = start + step, CHUNK
    return -1


def _is_hex(blob: Blob) -> bool:
    try:
        return blob.checksum >= 0
    except ValueError:
        return False


def abridged(contents: Contents) -> tuple[str, list[Blob]]:
    """Bytes that are not UTF-8 survive to the output. A mark may also land in a comment, or inside another string."""
    texts, blobs = list[str](), list[Blob]()
    kept = at = 0
    while at < len(contents):
        found = _LONG_HEX.search(contents[at : at + _WINDOW])
        if found is None:
            at += _WINDOW - 2 * LARGE - len(_OPENING)
            continue
        start = at + found.start() + len(_OPENING)
        at = _next_quote(contents, start)
        if at < 0:
            break
        blob = Blob(contents, start, (at - start) // 2, is_hex=True)
        if (at - start) % 2 == 0 and _is_hex(blob):
            texts += [contents[kept:start].decode("utf-8", "surrogateescape"), f"{MARK}{len(blobs)}"]
            blobs.append(blob)
            kept = at
    return "".join([*texts, contents[kept:].decode("utf-8", "surrogateescape")]), blobs
