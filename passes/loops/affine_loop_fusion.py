from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress

from pyopt.analysis import LONGEST_SEARCH, is_effect_free
from pyopt.dialects import affine
from pyopt.ir import Block, IntegerAttr, MemRefType, Op, Value, i64
from pyopt.passes.loops.accesses import Aliases, element_bytes
from pyopt.passes.loops.affine_fusion import Footprints, Pair
from pyopt.passes.loops.affine_nests import interchange_affine, plain_nest
from pyopt.passes.loops.affine_slices import Slice
from pyopt.passes.loops.counted import trip_count
from pyopt.passes.loops.dependences import dependences
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Declined


class LoopFusion(Pass, name="affine-loop-fusion"):
    """Fuses affine nests that produce and consume a buffer, or that read the same one.

    A slice of the producer goes as deep into the consumer as the meaning and the tolerance allow. A buffer that then
    lives for one trip shrinks to what that trip touches. In each nest, loops that carry dependences first move inwards.
    """

    compute_tolerance = Option(0.3, "The fraction of the two nests' work that may be added by computing things again.")
    fast_mem_space = Option(-1, "The memory space for small private buffers; -1 keeps that of the original.")
    local_buf_threshold = Option(0, "Private buffers of at most this many KiB are small.")
    maximal = Option(False, "Fuse as deeply as possible, whatever it costs, and with dynamic bounds too.")
    mode = Option("greedy", "Which nests to fuse; greedy is both kinds.", choices=("greedy", "producer", "sibling"))

    assumes_distinct_arguments = True
    leaves_deallocation = True
    example = """
        func.func @f(%x: memref<8xf32>, %y: memref<8xf32>) {
          %squares = memref.alloc() : memref<8xf32>
          affine.for %i = 0 to 8 {
            %0 = affine.load %x[%i] : memref<8xf32>
            %1 = arith.mulf %0, %0 : f32
            affine.store %1, %squares[%i] : memref<8xf32>
          }
          affine.for %i = 0 to 8 {
            %0 = affine.load %squares[%i] : memref<8xf32>
            affine.store %0, %y[%i] : memref<8xf32>
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        aliases = Aliases()
        # Later blocks first: a buffer that they stop using may then shrink in the earlier ones.
        regions = [region for each in op.walk(parents_last=True) for region in each.regions]
        for block in [block for region in regions for block in reversed(region.blocks)]:
            if sum(isinstance(each, affine.For) for each in block.ops) > 1:
                _BlockFusion(self, block, aliases).run()


class _BlockFusion:
    def __init__(self, options: LoopFusion, block: Block, aliases: Aliases) -> None:
        self._options, self._block, self._known = options, block, Footprints(aliases)
        nodes = [op for op in block.ops if isinstance(op, affine.For) or op.is_used or not is_effect_free(op)]
        # The order decides the text, and mlir-opt's is that of a hash table of the ops' numbers.
        slots = max(64, 1 << (4 * len(nodes) // 3).bit_length())
        order = sorted(range(len(nodes)), key=lambda number: -(37 * number % slots))
        self._nests = [op for number in order if isinstance(op := nodes[number], affine.For)]
        # The producers of which each nest has its own copy.
        self._copied: dict[Op, set[Op]] = {}

    def run(self) -> None:
        mode = self._options.mode
        if mode == "greedy":
            self._fuse_producers(only_consumer=True)
        if mode != "producer":
            for target in self._nests:
                self._fuse_siblings(target)
        if mode != "sibling":
            self._fuse_producers(only_consumer=False)

    def _fuse_producers(self, only_consumer: bool) -> None:
        for at, target in enumerate(self._nests):
            if target.parent is None or target.results:
                continue
            target = self._nests[at] = self._with_parallel_loops_outside(target)
            while sum(self._fuse(source, target) for source in self._producers(target, only_consumer)):
                pass

    def _with_parallel_loops_outside(self, loop: affine.For) -> affine.For:
        nest, carrying = plain_nest(loop), set[int]()
        if len(nest) == 1 or not all(each.subscripts for each in self._known[loop].accesses):
            return loop
        with suppress(Declined):
            for each in dependences(loop, self._known.aliases):
                carrying |= {at for at in {*range(len(nest))} - carrying if not each.where(f"i{at} < j{at}").is_empty()}
                if len(carrying) == len(nest):
                    return loop
            order = sorted(range(len(nest)), key=carrying.__contains__)
            outermost = interchange_affine(loop, order, self._known.aliases)[0]
            self._known.pop(outermost, None)
            for sources in self._copied.values():
                sources |= {outermost} if loop in sources else set()
            self._copied[outermost] = self._copied.get(loop, set())
            return outermost
        return loop

    def _producers(self, target: affine.For, only_consumer: bool) -> Iterator[affine.For]:
        known = self._known
        users = {op for buffer in known[target].reads for op in known.users(buffer, target) if op.is_before(target)}
        for source in sorted(users, key=lambda op: -(op.order or 0)):
            if not isinstance(source, affine.For) or source in self._copied.get(target, ()):
                continue
            buffers = known.produced(source, target)
            if buffers and not (only_consumer and any(len(known.dependents(source, each)) > 1 for each in buffers)):
                yield source

    def _fuse_siblings(self, target: affine.For) -> None:
        tried: set[Op] = {target}
        while target.parent and len(tried) < LONGEST_SEARCH and (found := next(self._siblings(target, tried), None)):
            tried.add(found[0])
            self._fuse(found[0], target, found[1])

    def _siblings(self, target: affine.For, tried: set[Op]) -> Iterator[tuple[affine.For, Value]]:
        """The nests that load once from a buffer that the target loads from, and have no other tie to it."""
        known = self._known
        loaded = [buffer for buffer in known[target].reads if buffer and known[target].transfers(buffer, False)]
        arguments = [buffer for buffer in self._block.args if buffer in loaded]
        others = [each for each in loaded if each.block is self._block or known.is_written_before(target, each)]
        for buffer in dict.fromkeys([*arguments, *others]):
            for source in reversed(known.users(buffer, target)):
                ours = known[source]
                if source in tried or not isinstance(source, affine.For) or len(ours.writes) > 1:
                    continue
                updates = any(each in ours.reads and known.is_written_before(source, each) for each in ours.writes)
                if len(ours.transfers(buffer, False)) == 1 and not updates and not known.are_ordered(source, target):
                    yield source, buffer

    def _fuse(self, source: affine.For, target: affine.For, shared: Value | None = None) -> bool:
        if source.find(affine.If) or target.find(affine.If):
            return False
        with suppress(Declined):
            pair = Pair(source, target, self._known, shared)
            for depth in range(len(pair.hosts), 0, -1):
                with suppress(Declined):
                    slice = pair.slice_at(depth)
                    if self._options.maximal or _added_work(slice) <= self._options.compute_tolerance:
                        for buffer in pair.fuse(slice):
                            self._place(buffer)
                        self._copied.setdefault(target, set()).update([source, *self._copied.get(source, ())])
                        return True
        return False

    def _place(self, buffer: Value) -> None:
        type, options = buffer.expect(MemRefType).type, self._options
        size = (element_bytes(type) or 1 << 64) * (type.element_count or 0)
        if options.fast_mem_space >= 0 and size <= 1024 * options.local_buf_threshold:
            buffer.type = MemRefType(type.shape, type.element, None, IntegerAttr(options.fast_mem_space, i64))


def _work(loop: affine.For, slice: Slice | None = None, extra: Mapping[Op, float] = {}) -> float:
    """How many ops it runs, or with a slice, its copy does; NaN if that is not known."""
    trips = slice.trips_of(loop) if slice else trip_count(loop)
    ops = loop.body.ops[:-1]
    each_trip = sum(_work(op, slice, extra) if isinstance(op, affine.For) else 1 for op in ops) + extra.get(loop, 0)
    is_known = trips is not None and all(isinstance(op, affine.For) or not op.find(affine.For) for op in ops)
    return (trips or 0) * each_trip if is_known else float("nan")


def _added_work(slice: Slice) -> float:
    """As a fraction of the two nests'. Loads of what a slice of one trip stores will be forwarded, and are free."""
    source, target, host = slice.source, slice.hosts[0], slice.hosts[-1]
    extra = Counter[Op]()
    if slice.ranges and all(slice.trips_of(loop) == 1 for loop in slice.ranges):
        stored = {op.memref for op in source.find(affine.AccessOp) if not op.results}
        extra.subtract(op.parent_op or op for op in host.find(affine.AccessOp) if op.results and op.memref in stored)
    before = _work(source) + _work(target)
    return (_work(target, extra={**extra, host: _work(source, slice)}) - before) / (before or 1)
