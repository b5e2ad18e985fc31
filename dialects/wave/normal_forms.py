"""The stages that a kernel goes through on its way to being lowered."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from pyopt.dialects.normalform import Module, NormalForm
from pyopt.dialects.wave.base import WaveOp
from pyopt.dialects.wave.loops import Iterate
from pyopt.dialects.wave.memory import AccessOp, Allocate
from pyopt.dialects.wave.types import Tensor, is_tensor
from pyopt.ir import Attribute, FunctionLike, Op, Type
from pyopt.syntax import AttrPrinter, Parser


def _tensors_of(op: Op) -> list[Tensor]:
    return [each.type for each in (*op.operands, *op.results, *op.block_args) if isinstance(each.type, Tensor)]


def _unknown_shape(types: Iterable[Type]) -> str | None:
    unknown = (type for type in types if isinstance(type, Tensor) and type.shape is None)
    return next((f"the shape of '{type}' is not known" for type in unknown), None)


def _unknown_signature(op: Op) -> str | None:
    if not isinstance(op, FunctionLike):
        return None
    return _unknown_shape((*op.function_type.inputs, *op.function_type.results))


def _missing_index(op: Op) -> str | None:
    if not isinstance(op, WaveOp) or "index" in op.attrs or isinstance(op, Iterate):
        return None
    is_whole_buffer = isinstance(op, Allocate) and op.outer is None
    needs_one = isinstance(op, AccessOp) or (_tensors_of(op) and not is_whole_buffer)
    return f"'{op.name}' has no index" if needs_one else None


def _outside_memory(op: Op) -> str | None:
    outside = (type for type in _tensors_of(op) if type.space not in ("global", "shared"))
    return next((f"'{type}' is neither <global> nor <shared>" for type in outside), None)


def _unresolved(op: Op) -> str | None:
    return "'wave.allocate' gives a tensor, not a memref" if isinstance(op, Allocate) and is_tensor(op.result) else None


# In canonical order: each form's check.
_VIOLATIONS: dict[str, Callable[[Op], str | None]] = {
    "full_func_boundary": _unknown_signature,
    "full_op_types": lambda op: _unknown_shape(_tensors_of(op)),
    "index_exprs": _missing_index,
    "memory_only_types": _outside_memory,
    "resolved_allocations": _unresolved,
}


class WaveForm(NormalForm, name="wave.normal_form"):
    name: str

    def op_violation(self, op: Op) -> str | None:
        return _VIOLATIONS[self.name](op)

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        if p.peek(2) == "," or p.peek() in ("none", "full_types"):
            from pyopt.dialects.wave.legacy import parse_form_set

            return parse_form_set(p)
        return cls(p.parse_enclosed("<>", lambda: p.parse_choice(_VIOLATIONS)))

    def body(self, p: AttrPrinter) -> str:
        return f"<{self.name}>"


WAVE_FORMS = tuple(map(WaveForm, _VIOLATIONS))
FULL_FUNC_BOUNDARY, FULL_OP_TYPES, INDEX_EXPRS, MEMORY_ONLY_TYPES, RESOLVED_ALLOCATIONS = WAVE_FORMS


def set_forms(module: Module, forms: Iterable[NormalForm]) -> None:
    """Makes these the module's Wave forms; they come after those of other dialects."""
    chosen, foreign = set(forms), [form for form in module.normal_forms if not isinstance(form, WaveForm)]
    module.normal_forms = [*foreign, *(form for form in WAVE_FORMS if form in chosen)]
