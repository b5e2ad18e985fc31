"""`vector.print`, with the text that mlir-runner gives."""

from __future__ import annotations

from typing import Any

from pyopt.dialects import vector
from pyopt.execute import Machine, as_array, evaluate
from pyopt.execute.runtime import c_text
from pyopt.ir import IntegralType, Type, VectorType, index

MARKS = {"no_punctuation": "", "newline": "\n", "comma": ", ", "open": "( ", "close": " )"}


def _number_text(number: Any, type: Type) -> str:
    if not isinstance(type, IntegralType):
        return c_text(float(number))
    return str(type.unsigned(number) if type is index or type.width == 1 else number)


def _value_text(value: Any, type: Type) -> str:
    array = as_array(value, type)
    texts = [_number_text(number, type.scalar) for number in array.defined().reshape(-1).tolist()]
    for size in reversed(type.shape or (1,)) if isinstance(type, VectorType) else ():
        texts = [f"( {', '.join(texts[at : at + size])} )" for at in range(0, len(texts), size)]
    return texts[0]


@evaluate(vector.Print)
def _print(op: vector.Print, machine: Machine, source: Any) -> None:
    if op.text is not None:
        machine.write(op.text)
    else:
        machine.write((_value_text(source, op.source.type) if op.source else "") + MARKS[op.punctuation])
