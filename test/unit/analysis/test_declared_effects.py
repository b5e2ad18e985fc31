"""What each op declares about its effects and its undefined cases is what running it shows.

The ops are those of the roundtrip files, so a new op is covered by itself, and of Inputs/effects.mlir, which has the
forms in which an op declares something else. Each is also tried with other types, constants and region contents.
"""

from collections import defaultdict
from functools import cache

import pytest

from pyopt.analysis import Calls, may_alias
from pyopt.dialects import arith, bufferization, linalg, memref, tensor, vector
from pyopt.ir import (
    Effect,
    Elementwise,
    FunctionLike,
    MemRefType,
    Op,
    Pure,
    ShapedType,
    SymbolTable,
    TensorType,
    constant_int,
    i32,
    registry,
)
from pyopt.process import tuned_process

from support import GPU_DIALECTS, ROOT, module_of
from support.probing import Probe

# Their ops run only as kernels, or on pointers, which a probe cannot make, or not at all.
NOT_INTERPRETED = {*GPU_DIALECTS, "llvm", "normalform", "omp", "transform"}
DIALECTS = sorted(set(registry.dialect_names()) - NOT_INTERPRETED)
UNREACHED = {
    # They are run by the op around them.
    *("builtin.module", "func.func", "linalg.index", "memref.global", "tensor.parallel_insert_slice"),
    # The interpreter refuses them.
    *("affine.dma_start", "affine.dma_wait", "memref.dma_start", "memref.dma_wait"),
    *("vector.scalable.extract", "vector.scalable.insert", "vector.vscale"),
}
# These declare effects that no run shows, in order to stay where they are.
UNSEEN = {"memref.prefetch", "random.init_prng"}


def without_sizes(type_):
    return type_.replace(shape=(None,) * type_.rank) if isinstance(type_, TensorType | MemRefType) else type_


def as_tensor(type_):
    return TensorType((None,), type_.scalar if isinstance(type_, ShapedType) else type_)


def increment(builder, cell):
    old = builder(memref.Load(cell, []))
    builder.insert(memref.Store(builder(arith.AddI(old, builder(arith.Constant.of(1, i32)))), cell, []))


FORMS = {
    "as it is": lambda probe: True,
    "with dynamic sizes": lambda probe: probe.retype(without_sizes),
    "on tensors": lambda probe: isinstance(probe.op, Elementwise) and probe.retype(as_tensor),
    "with a store inside": lambda probe: probe.plant([MemRefType((), i32)], increment),
    "with a print inside": lambda probe: probe.plant([i32], lambda builder, x: builder.insert(vector.Print(x))),
    "with a division inside": lambda probe: probe.plant([i32], lambda builder, x: builder(arith.DivUI(x, x))),
    **{
        f"with {count} operands of {value}": lambda probe, count=count, value=value: (
            not probe.op.can_speculate() and probe.make_constant(count, value) and probe.op.can_speculate()
        )
        for count in (1, 9)
        for value in (-1, 0, 1, 9)
    },
}


@cache
def instances():
    """For each op's name, each such op with its module."""
    found = defaultdict(list)
    paths = [path for name in DIALECTS for path in sorted(ROOT.glob(f"test/dialects/{name}/roundtrip*.mlir"))]
    for path in [*paths, ROOT / "test/Inputs/effects.mlir"]:
        for text in path.read_text().split("// -----"):
            module = module_of(text, allow_unregistered=True)
            for op in module.walk():
                is_subject = op.dialect == path.parent.name or "test.subject" in op.attrs
                if is_subject and not op.is_terminator and not isinstance(op, FunctionLike | SymbolTable):
                    found[op.name].append((op, module))
    return found


def faults(probe, seen):
    """Where the declaration promises too much."""
    op, arguments = probe.op, probe.block.args
    if seen.undefined and op.can_speculate():
        yield f"can be speculated, but {seen.undefined}"
    for result, at in seen.aliases:
        if not may_alias(op.results[result], arguments[at]):
            yield f"hides that result {result} is a view of argument {at}"
    declared = Calls().effects(op)
    if declared is None:
        return
    for kind, at in sorted(seen.effects):
        kinds = {each.kind for each in declared if each.is_on_memory and each.value in (None, arguments[at])}
        if not kinds if kind == "touch" else kind not in kinds:
            yield f"does not declare a {kind} of argument {at}"
    if seen.allocated and not any(each.kind == "allocate" for each in declared):
        yield "does not declare an allocation"
    if seen.prints and not any(each.kind == "write" and not each.is_on_memory for each in declared):
        yield "does not declare that it prints"


def audit(name, forms=FORMS):
    """The op's faults, whether it ever ran, and whether it declares effects on memory but never showed one."""
    found, is_reached, declares, shows = [], False, False, False
    for op, module in instances()[name]:
        for form in forms:
            probe = Probe(op, module)
            if FORMS[form](probe) and probe.is_valid():
                seen = probe.observe(studies=2 if form == "as it is" else 1)
                found += [f"{name} on line {op.loc.position().line}, {form}, {fault}" for fault in faults(probe, seen)]
                is_reached |= seen.is_reached
                declares |= seen.is_reached and any(each.is_on_memory for each in probe.op.effects() or ())
                shows |= bool(seen.effects or seen.allocated)
            probe.function.erase()
    return found, is_reached, declares and not shows


@pytest.mark.parametrize("dialect", DIALECTS)
def test_ops_do_what_they_declare(dialect):
    found, unreached, unseen, families = [], set(), set(), set()
    for name, kind in registry.find_dialect(dialect).ops.items():
        # Of the many rows of linalg's table, which share their declarations, one is tried in every form.
        is_repeat = issubclass(kind, linalg.Structured) and kind.__bases__ in families
        families.add(kind.__bases__)
        if not kind.is_terminator:
            with tuned_process():
                its_faults, is_reached, is_unseen = audit(name, ["as it is"] if is_repeat else FORMS)
            found += its_faults
            unreached |= set() if is_reached else {name}
            unseen |= {name} if is_unseen else set()
    assert found == []
    assert unreached == {name for name in UNREACHED if name.startswith(f"{dialect}.")}
    assert unseen == {name for name in UNSEEN if name.startswith(f"{dialect}.")}


def without(kind):
    return lambda op: [each for each in Op.effects(op) if each.kind != kind]


@pytest.mark.parametrize(
    ("op", "method", "wrong", "complaint"),
    [
        (arith.DivSI, "can_speculate", lambda op: constant_int(op.rhs) not in (None, 0), "can be speculated"),
        (vector.TransferRead, "can_speculate", Pure.can_speculate, "can be speculated"),
        (tensor.Concat, "can_speculate", Pure.can_speculate, "can be speculated"),
        (memref.Copy, "effects", without("read"), "declare a read of argument 0"),
        (memref.Copy, "effects", without("write"), "declare a write of argument 1"),
        (memref.Reshape, "effects", without("read"), "declare a touch of argument 1"),
        (memref.Dealloc, "effects", lambda op: [Effect("write", op.memref)], "declare a free"),
        (bufferization.ToBuffer, "effects", Pure.effects, "declare an allocation"),
        (vector.Print, "effects", Pure.effects, "declare that it prints"),
        (tensor.Pad, "effects", Pure.effects, "store inside, does not declare a write"),
        (memref.Cast, "view_source", property(lambda op: new_buffer()), "hides that result 0 is a view"),
    ],
    ids=lambda each: each if isinstance(each, str) else getattr(each, "name", ""),
)
def test_a_wrong_declaration_is_found(monkeypatch, op, method, wrong, complaint):
    monkeypatch.setattr(op, method, wrong, raising=False)
    assert any(complaint in fault for fault in audit(op.name)[0])


def new_buffer():
    return module_of("memref.alloc() : memref<f32>").find(memref.Alloc)[0].result
