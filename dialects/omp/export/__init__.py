"""Writes parallel regions and shared loops as LLVM IR. Each region becomes a function, and `pool` has the threads.

A member of a team never waits for a later one. So any thread can run any member, and one thread can run them all.
"""

from __future__ import annotations

from pyopt.dialects import omp
from pyopt.dialects.llvm.export import BodyWriter, export
from pyopt.dialects.llvm.export.names import Names
from pyopt.dialects.omp.export.pool import POOL
from pyopt.ir import IntegerType, Op, Region, SymbolTable

# Which member of how many this is, and the counter of those that have added their part of a reduction.
_PLACE = "i64 %member, i64 %team, ptr %turn"


@export(omp.Yield, omp.End)
def _leave(op: Op, w: BodyWriter) -> str:
    return f"ret {w.operands(op.operands) or 'void'}"


@export(omp.DeclareReduction)
def _written_where_used(op: Op, w: BodyWriter) -> str:
    return ""


def _reductions(op: omp.WsLoop) -> list[omp.DeclareReduction]:
    table = op.enclosing(SymbolTable)
    found = [table and table.find_symbol(name) for name in op.reductions or ()]
    return [each for each in found if isinstance(each, omp.DeclareReduction)]


def _needs_barrier(op: omp.WsLoop) -> bool:
    """What follows the loop must wait for all of it, and a part must start from the total as it was."""
    return not isinstance(op.next, omp.End) or any(each.initializer.args[0].users for each in _reductions(op))


def _resized(name: str, typed: str, old: int, new: int) -> str:
    return f"{name} = {'bitcast' if old == new else 'sext' if old < new else 'trunc'} {typed} to i{new}"


@export(omp.Parallel)
def _parallel(op: omp.Parallel, w: BodyWriter) -> str:
    w.names.declarations.update(POOL)
    w.names.finalizers.add("pyopt.stop")
    body = BodyWriter(w.names, op.body)
    layout = f"{{ {', '.join([w.type(each.type) for each in body.captured])} }}"
    context, stores, loads = w.slot(layout), [], []
    for at, each in enumerate(body.captured):
        stores.append(f"{context}.{at} = getelementptr {layout}, ptr {context}, i32 0, i32 {at}")
        stores.append(f"store {w.typed(each)}, ptr {context}.{at}")
        loads.append(f"  %field{at} = getelementptr {layout}, ptr %context, i32 0, i32 {at}")
        loads.append(f"  {body.value(each)} = load {w.type(each.type)}, ptr %field{at}")
    member = w.names.define("void", f"(ptr %context, {_PLACE})", [*loads, *body.lines()])
    size = "0"
    if any(_needs_barrier(each) for each in op.child_ops if isinstance(each, omp.WsLoop)):
        size = "1"
    elif op.num_threads:
        size = f"{context}.size"
        stores.append(_resized(size, w.typed(op.num_threads), op.num_threads.type.width, 64))
    return "\n  ".join([*stores, f"call void @pyopt.parallel(ptr {member}, ptr {context}, i64 {size})"])


def _pure_function(names: Names, region: Region) -> str:
    """What to call for a region of a reduction: its result type and name."""
    body, result = BodyWriter(names, region), names.type(region.args[0].type)
    return f"{result} {names.define(result, f'({body.operands(region.args)}) alwaysinline', body.lines())}"


def _count(dim: int, width: int) -> str:
    """From `%lowerD.own` and so on, the same in 64 bits, and `%countD`."""
    bounds = [_resized(f"%{each}D", f"i{width} %{each}D.own", width, 64) for each in ("lower", "upper", "step")]
    text = """
        %falls.D = icmp slt i64 %stepD, 0
        %low.D = select i1 %falls.D, i64 %upperD, i64 %lowerD
        %high.D = select i1 %falls.D, i64 %lowerD, i64 %upperD
        %back.D = sub i64 0, %stepD
        %pace.D = select i1 %falls.D, i64 %back.D, i64 %stepD
        %span.D = sub i64 %high.D, %low.D
        %reach.D = sub i64 %span.D, 1
        %further.D = udiv i64 %reach.D, %pace.D
        %trips.D = add i64 %further.D, 1
        %runs.D = icmp slt i64 %low.D, %high.D
        %countD = select i1 %runs.D, i64 %trips.D, i64 0
    """
    return "\n".join([*bounds, text]).replace("D", str(dim))


def _product(name: str, dims: range) -> str:
    steps = [f"{name}{dim + 1} = mul i64 {f'{name}{dim}' if dim > dims.start else 1}, %count{dim}" for dim in dims]
    return "\n".join([*steps, f"{name} = add i64 0, {f'{name}{dims.stop}' if dims else 1}"])


def _counter(dim: int, width: int) -> str:
    text = f"%moved{dim} = mul i64 %at{dim}, %step{dim}\n%wide{dim} = add i64 %lower{dim}, %moved{dim}\n"
    return text + _resized(f"%counter{dim}", f"i64 %wide{dim}", 64, width)


def _share(nest: omp.LoopNest, width: int, trip: str) -> str:
    """Runs a member's part of the trips, row by row: only the start of a row takes a division."""
    rank, shared, last = len(nest.body.args), nest.collapsed or 1, len(nest.body.args) - 1
    position = [f"%rest{last} = udiv i64 %flat, %count{last}"]
    for dim in reversed(range(last)):
        position.append(f"%rest{dim} = udiv i64 %rest{dim + 1}, %count{dim}")
        position += [f"%at{dim} = urem i64 %rest{dim + 1}, %count{dim}", _counter(dim, width)]
    counts, outer_counters = "\n".join([_count(dim, width) for dim in range(rank)]), "\n".join(position)
    return f"""
        {counts}
        {_product("%shared", range(shared))}
        {_product("%inner", range(shared, rank))}
        %each = udiv i64 %shared, %team
        %spare = urem i64 %shared, %team
        %has.spare = icmp ult i64 %member, %spare
        %extra = zext i1 %has.spare to i64
        %own = add i64 %each, %extra
        %spares = select i1 %has.spare, i64 %member, i64 %spare
        %evenly = mul i64 %each, %member
        %before = add i64 %evenly, %spares
        %through = add i64 %before, %own
        %begin = mul i64 %before, %inner
        %end = mul i64 %through, %inner
        br label %start
        start: br label %test
        test:
        %flat = phi i64 [%begin, %start], [%flat.next, %trip.done]
        %more = icmp ult i64 %flat, %end
        br i1 %more, label %row, label %done
        row:
        {outer_counters}
        %first = urem i64 %flat, %count{last}
        %left = sub i64 %end, %flat
        %room = sub i64 %count{last}, %first
        %ends = icmp ult i64 %left, %room
        %length = select i1 %ends, i64 %left, i64 %room
        %stop = add i64 %first, %length
        br label %trip
        trip:
        %at{last} = phi i64 [%first, %row], [%following, %trip]
        {_counter(last, width)}
        {trip}
        %following = add nuw i64 %at{last}, 1
        %goes.on = icmp ult i64 %following, %stop
        br i1 %goes.on, label %trip, label %trip.done
        trip.done:
        %flat.next = add i64 %flat, %length
        br label %test
        done:
    """


@export(omp.WsLoop)
def _shared_loop(op: omp.WsLoop, w: BodyWriter) -> str:
    op.check(isinstance(op.parent_op, omp.Parallel), "can be written as LLVM IR only directly in an 'omp.parallel'")
    (nest,) = op.find(omp.LoopNest)[:1]
    width = nest.bounds[0].type.expect(IntegerType).width
    nest.check(width <= 64, "cannot be written as LLVM IR with counters of more than 64 bits")
    body = BodyWriter(w.names, nest.body)
    trip = w.names.define("void", f"({body.operands([*body.captured, *nest.body.args])}) alwaysinline", body.lines())

    parts = {each: f"ptr %part{at}" for at, each in enumerate(op.body.args)}
    passed = [parts.get(each) or body.typed(each) for each in body.captured]
    passed += [f"i{width} %counter{dim}" for dim in range(len(nest.body.args))]
    starts, ends = [], []
    for at, each in enumerate(_reductions(op)):
        type = w.type(each.type)
        starts += [f"%part{at} = alloca {type}", f"%mold{at} = load {type}, ptr %total{at}"]
        starts.append(f"%start{at} = call {_pure_function(w.names, each.initializer)}({type} %mold{at})")
        starts.append(f"store {type} %start{at}, ptr %part{at}")
        ends += [f"%old{at} = load {type}, ptr %total{at}", f"%own{at} = load {type}, ptr %part{at}"]
        ends.append(f"%new{at} = call {_pure_function(w.names, each.combiner)}({type} %old{at}, {type} %own{at})")
        ends.append(f"store {type} %new{at}, ptr %total{at}")
    if ends:  # in the order of the members, so that floats are rounded the same way in each run
        ends.insert(0, "call void @pyopt.await(ptr %turn, i64 %member)")
        ends.append("atomicrmw add ptr %turn, i64 1 release")

    outer = [each for each in body.captured if each not in parts]
    bounds = [f"i{width} %{each}{dim}.own" for each in ("lower", "upper", "step") for dim in range(len(nest.body.args))]
    parameters = [_PLACE, *bounds, *(f"ptr %total{at}" for at in range(len(parts))), *map(body.typed, outer)]
    text = "\n".join([*starts, _share(nest, width, f"call void {trip}({', '.join(passed)})"), *ends, "ret void"])
    lines = [f"  {line.strip()}" for line in text.splitlines() if line.strip()]
    loop = w.names.define("void", f"({', '.join(parameters)}) alwaysinline", lines)
    return f"call void {loop}({_PLACE}, {w.operands([*nest.bounds, *op.reduction_vars, *outer])})"
