"""The command that shows a difference again, and the way back from its flags to the inputs."""

from __future__ import annotations

import json
import shlex
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data, fit_array
from pyopt.check.compare import Miscompile
from pyopt.check.inputs import Inputs, Place
from pyopt.cli import arrays
from pyopt.cli.files import encode, write_output
from pyopt.cli.flags import Values
from pyopt.execute.boundary import from_numbers, number_type
from pyopt.execute.calling import checked_numbers, converted_inputs
from pyopt.execute.values import Array
from pyopt.ir import FunctionLike, IRError, MemRefType
from pyopt.memo import cache
from pyopt.syntax import print_op

_LONGEST_LITERAL = 64


def _has_literal(data: Data) -> bool:
    """Text would lose an empty array's shape, a complex number, and the payload of a NaN."""
    if data.dtype.kind in "iuO":
        return 0 < data.size <= _LONGEST_LITERAL or (data.dtype == object and data.size > 0)
    if data.dtype.kind == "c" or not 0 < data.size <= _LONGEST_LITERAL:
        return False
    return np.array(json.loads(_literal(data)), data.dtype).tobytes() == data.tobytes()


def _literal(data: Data) -> str:
    return arrays.as_json([data])[1:-1].replace(" ", "")


def _setting(inputs: Inputs) -> dict[str, Any]:
    """All but the arguments' numbers, as far as it is not the default."""

    def plain(numbers: Array) -> Any:
        return [numbers.shape, json.loads(_literal(numbers.data.reshape(-1)))]

    setting = {
        "scattered": inputs.scattered,
        "places": dict(inputs.places),
        "replies": [[*map(plain, reply)] for reply in inputs.replies],
        "seed": inputs.seed,
        "globals": {name: plain(numbers) for name, numbers in inputs.globals.items()},
    }
    return {name: value for name, value in setting.items() if value}


def note_command(failure: Miscompile, paths: Sequence[str], flags: Values) -> None:
    """What has no file yet, or is too long for a command line, is written into a new temporary folder."""
    if (replay := failure.replay) is None:
        return

    @cache
    def folder() -> Path:
        return Path(tempfile.mkdtemp(prefix="pyopt-difference-"))

    def saved(name: str, contents: bytes) -> str:
        write_output(path := str(folder() / name), contents)
        return path

    modules = {"before.mlir": replay.before, "after.mlir": replay.after}
    try:
        before, after = (
            path if path != "-" and Path(path).is_file() else saved(name, encode(print_op(module)))
            for path, (name, module) in zip(paths or "--", modules.items(), strict=True)
        )
        given = [
            _literal(each.data) if _has_literal(each.data) else saved(f"input{at}.npy", arrays.npy_bytes(each.data))
            for at, each in enumerate(replay.inputs.numbers)
        ]
    except (IRError, OSError):
        return
    words = ["pyopt-run", before, "--same-as", after, "--entry", replay.entry, *(f"--input={each}" for each in given)]
    if setting := _setting(replay.inputs):
        words.append(f"--setting={json.dumps(setting, separators=(',', ':'))}")
    words += [f"--{name.replace('_', '-')}" for name in ("allow_unregistered_dialect", "prove") if flags[name]]
    words += [f"--load-plugin={each}" for each in flags["load_plugin"]]
    failure.note(f"to see it again: {shlex.join(words)}")


def given_inputs(function: FunctionLike, texts: Sequence[str], setting: str | None) -> Inputs:
    types = function.function_type.inputs

    def numbers(at: int, text: str) -> Array:
        array = Array(fit_array(checked_numbers(arrays.read_input(text), types[at]), number_type(types[at])))
        from_numbers(array, types[at])  # checks the shape
        return array

    def array(shape: list[int], items: list[Any]) -> Array:
        return Array(
            np.array(items, float if any(isinstance(each, float) for each in items) else object).reshape(shape)
        )

    inputs = Inputs(converted_inputs(function, texts, numbers))
    try:
        fields = json.loads(setting or "{}")
        places = {
            int(at): Place(int(within), int(start), layout and (int(layout[0]), [*map(int, layout[1])]))
            for at, (within, start, layout) in fields.get("places", {}).items()
        }
        for at, place in places.items():
            rank, element = types[at].expect(MemRefType).rank, types[place.within].scalar
            if at < 0 or types[at].scalar is not element or (place.layout and len(place.layout[1]) != rank):
                raise ValueError
        replies = [[array(*each) for each in reply] for reply in fields.get("replies", ())]
        held = {name: array(*each) for name, each in fields.get("globals", {}).items()}
        return Inputs(inputs.numbers, bool(fields.get("scattered")), places, replies, int(fields.get("seed", 0)), held)
    except (ValueError, TypeError, LookupError, AttributeError, AssertionError, IRError):
        raise IRError(f"--setting is not one that a difference in @{function.sym_name} has shown") from None
