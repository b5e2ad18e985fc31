"""The values that `pyopt-run` reads and writes: literals, .npy files, and text."""

from __future__ import annotations

import io
import json
import re
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.cli.files import write_output
from pyopt.ir import IRError

_SPELLINGS = {"nan": "NaN", "inf": "Infinity", "True": "true", "False": "false"}
_WORD_OR_NUMBER = re.compile(r"0x[0-9a-fA-F]+|[A-Za-z]+|\d*\.\d*(?:[eE][-+]?\d+)?|\d+(?:[eE][-+]?\d+)?")


def _as_json(match: re.Match[str]) -> str:
    text = match[0]
    if text.startswith("0x"):
        return str(int(text, 16))
    return json.dumps(float(text)) if "." in text else _SPELLINGS.get(text, text)


def read_input(text: str) -> Any:
    """A .npy file's array, or a literal number or nested list."""
    if text.endswith(".npy"):
        try:
            with open(text, "rb") as stream:
                return np.lib.format.read_array(io.BytesIO(stream.read()), allow_pickle=False)
        except (OSError, ValueError, EOFError) as error:
            raise IRError(f"cannot read '{text}': {getattr(error, 'strerror', None) or error}") from None
    try:
        return json.loads(_WORD_OR_NUMBER.sub(_as_json, text))
    except (ValueError, RecursionError):
        raise IRError(
            f"the input '{text[:80]}' is neither a .npy file nor a literal such as 3 or [[1,2],[3,4]]"
        ) from None


def _standard(data: Data) -> Data:
    """In a dtype that numpy itself has."""
    return data if data.dtype.isbuiltin == 1 else data.astype(np.float32)


def npy_bytes(data: Data) -> bytes:
    if data.dtype == object:
        try:
            data = data.astype(np.int64)
        except OverflowError:
            raise IRError("a .npy file cannot hold integers of more than 64 bits; use --json") from None
    stream = io.BytesIO()
    np.save(stream, _standard(data), allow_pickle=False)
    return stream.getvalue()


def save_arrays(arrays: list[tuple[str, Data]]) -> None:
    for path, contents in [(path, npy_bytes(data)) for path, data in arrays]:
        write_output(path, contents)


def _numbers(data: Data) -> Data:
    return data.astype(np.int8) if data.dtype == bool else _standard(data)


def as_json(results: list[Data]) -> str:
    return json.dumps([_numbers(data).tolist() for data in results], default=lambda number: [number.real, number.imag])


def as_text(data: Data) -> str:
    numbers = _numbers(data)
    if not data.ndim:
        return str(numbers[()])
    return np.array2string(numbers, separator=", ", max_line_width=120, threshold=10_000)
