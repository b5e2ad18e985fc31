"""The `wave.*` attributes that a function or module carries for all the ops inside it."""

from __future__ import annotations

from weakref import WeakSet

from pyopt.diagnostics import did_you_mean
from pyopt.dialects import gpu
from pyopt.dialects.wave.constraints import Constraints
from pyopt.dialects.wave.expressions import MentionsSymbols, PlainSymbol
from pyopt.dialects.wave.mappings import NO_HYPERPARAMETERS, Hyperparameters
from pyopt.dialects.wave.types import Tensor
from pyopt.ir import AffineMap, Attribute, FunctionLike, IntegerAttr, IRError, MemRefType, Op, dialect, require
from pyopt.memo import cache

HYPERPARAMETERS = "wave.hyperparameters"
CONSTRAINTS = "wave.constraints"
_ELEMENTS_PER_THREAD = "wave.elements_per_thread"
# The ops whose unused hyperparameters have been looked for: once is enough, however many passes verify them.
_warned: WeakSet[Op] = WeakSet()


def carrier_of(op: Op, name: str) -> Op | None:
    """The op itself, or the one around it, that has an attribute."""
    holder: Op | None = op
    while holder is not None and name not in holder.attrs:
        holder = holder.parent_op
    return holder


def hyperparameters_of(op: Op) -> Hyperparameters:
    carrier = carrier_of(op, HYPERPARAMETERS)
    found = carrier.attrs[HYPERPARAMETERS] if carrier else NO_HYPERPARAMETERS
    require(isinstance(found, Hyperparameters), f"{HYPERPARAMETERS} must be a #wave.hyperparameters attribute")
    return found.expect(Hyperparameters)


@cache
def _constraints(listed: Attribute, hyperparameters: Hyperparameters) -> Constraints:
    return Constraints(listed, hyperparameters)


def constraints_of(op: Op) -> Constraints | None:
    carrier = carrier_of(op, CONSTRAINTS)
    return _constraints(carrier.attrs[CONSTRAINTS], hyperparameters_of(op)) if carrier else None


def required_constraints(op: Op) -> Constraints:
    found = constraints_of(op)
    if found is None:
        raise op.error(f"needs the attribute {CONSTRAINTS} on a function or module around it")
    return found


def _open_dims(function: FunctionLike) -> list[tuple[str, int, int]]:
    """Each dimension of a tensor argument that is no hyperparameter, with the argument's position and its own."""
    known, tensors = hyperparameters_of(function).mapping, enumerate(function.function_type.inputs)
    shapes = [(at, type.mentioned) for at, type in tensors if isinstance(type, Tensor) and type.space == "global"]
    return [(dim, at, place) for at, shape in shapes for place, dim in enumerate(shape) if dim not in known]


def dynamic_sizes(function: FunctionLike) -> dict[str, tuple[int, int]]:
    """The dimensions that have a tile but no size, each with the first argument and position that tells it."""
    constraints = constraints_of(function)
    tiled = {*constraints.workgroups, *constraints.tilings} if constraints else ()
    return {dim: (at, place) for dim, at, place in reversed(_open_dims(function)) if dim in tiled}


def _dynamic_at(op: Op) -> set[str]:
    """In the function that the op is in, or else in any function inside it."""
    function = op.enclosing(FunctionLike)
    return {dim for each in ([function] if function else op.find(FunctionLike)) for dim in dynamic_sizes(each)}


def grid_of(function: FunctionLike) -> AffineMap:
    """From the dynamic sizes of all the arguments, in order."""
    symbols = [PlainSymbol(dim) for dim, _, _ in _open_dims(function)]
    return AffineMap.of(0, [each.over(symbols) for each in required_constraints(function).grid], len(symbols))


def memref_type(type: Tensor, hyperparameters: Hyperparameters) -> MemRefType:
    space = {"global": gpu.GLOBAL, "shared": gpu.WORKGROUP}.get(type.space)
    require(type.shape is not None and space, f"'{type}' has no memref type")
    sizes = [hyperparameters.values.get(PlainSymbol(dim)) for dim in type.mentioned]
    return MemRefType(tuple(sizes), type.element, None, space)


def _mentioned(attr: Attribute) -> list[str]:
    return [name for each in attr.walk() if isinstance(each, MentionsSymbols) for name in each.mentioned]


def _verify_hyperparameters(root: Op) -> None:
    hyperparameters = hyperparameters_of(root)
    defined = hyperparameters.mapping
    used = {name for value in defined.values() for name in _mentioned(value)}
    dynamic, seen = set[str](), set[Attribute]()
    for op in root.walk():
        if op is root or isinstance(op, FunctionLike) or not op.enclosing(FunctionLike):
            dynamic, seen = _dynamic_at(op), {hyperparameters}
        arguments = [arg.type for arg in op.block_args]
        own = [attr for name, attr in op.attrs.items() if name != HYPERPARAMETERS]
        for attr in (*op.result_types, *arguments, *own):
            for name in _mentioned(attr) if attr not in seen else ():
                if name not in defined and name not in dynamic:
                    problem = f"uses the symbol {name}, which is not a hyperparameter{did_you_mean(name, defined)}"
                    raise op.error(problem).note(f"the hyperparameters are: {', '.join(defined) or 'none'}", root.loc)
                used.add(name)
            seen.add(attr)
    unused = [name for name in defined if name not in used]
    if unused and root not in _warned:
        root.warn(f"unused hyperparameter{'s' * (len(unused) > 1)}: {', '.join(unused)}")
    _warned.add(root)


def _verify_attribute(op: Op, name: str, value: Attribute) -> None:
    if name == _ELEMENTS_PER_THREAD:
        require(isinstance(value, IntegerAttr), f"{name} must be an integer")
        return
    if name not in (HYPERPARAMETERS, CONSTRAINTS):
        raise IRError(f"has the unexpected attribute '{name}'{did_you_mean(name, (HYPERPARAMETERS, CONSTRAINTS))}")
    if op.parent_op and (outer := carrier_of(op.parent_op, name)):
        raise op.error(f"cannot have {name}, since an op around it has").note("they are given here", outer.loc)
    if name == HYPERPARAMETERS:
        _verify_hyperparameters(op)
    else:
        required_constraints(op).verify(_dynamic_at(op), any(each.body.blocks for each in op.find(FunctionLike)))


dialect("wave").verify_attribute = _verify_attribute
