from __future__ import annotations

from typing import Any

from pyopt.dialects import ub
from pyopt.execute import Array, Machine, Translator, UndefinedBehaviour, evaluate, translate
from pyopt.ir import TensorType, VectorType


@evaluate(ub.Poison)
def _poison(op: ub.Poison, machine: Machine) -> Any:
    poison, type = machine.poison(op, "the poison comes from here"), op.result.type
    if isinstance(type, TensorType | VectorType) and type.is_static:
        return Array.splat(poison, type.static_shape, type.element)
    return poison


@translate(ub.Unreachable)
def _unreachable(op: ub.Unreachable, t: Translator) -> None:
    t.line(f"raise {t.constant(UndefinedBehaviour)}('was reached')")
