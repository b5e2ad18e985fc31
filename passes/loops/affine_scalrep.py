from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from pyopt.affine.simplify import simplify
from pyopt.analysis import LONGEST_SEARCH
from pyopt.dialects import affine, memref, scf
from pyopt.dialects.affine.compose import composed
from pyopt.ir import AffineExpr, AffineSymbol, Block, Loop, Op, RegionBranch, Type, Value
from pyopt.passes.loops.accesses import Access, Aliases, accesses_in, own_accesses, repeats_elements, uncast
from pyopt.passes.loops.dependences import conflict
from pyopt.passes.loops.integer_sets import Model
from pyopt.pipeline import Pass
from pyopt.rewrite import Declined, Rewriter, transformation


class ScalarReplacement(Pass, name="affine-scalrep"):
    """Replaces an affine load with the value that was last stored or loaded there, and drops overwritten stores.

    An allocation that is then only written is dropped too.
    """

    assumes_distinct_arguments = True
    example = """
        func.func @f(%x: f32) -> f32 {
          %m = memref.alloc() : memref<8xf32>
          affine.store %x, %m[3] : memref<8xf32>
          %0 = affine.load %m[3] : memref<8xf32>
          return %0 : f32
        }
    """

    def run(self, op: Op) -> None:
        replace_scalars(op)


@transformation
def replace_scalars(root: Op) -> None:
    """Removes the affine loads and stores within an op that are not needed, and the buffers that that leaves unread."""
    aliases, rewriter = Aliases(), Rewriter()
    forwarded = _Search(aliases).known_loads(root, from_stores=True)
    buffers = dict.fromkeys(load.memref for load in forwarded)
    _forward(forwarded, rewriter)
    search = _Search(aliases)
    blocks = [block for op in root.walk() for region in op.regions for block in region.blocks]
    for store in [store for block in blocks for store in search.overwritten_stores(block)]:
        rewriter.erase(store)
    for buffer in buffers:
        if isinstance(buffer.op, memref.AllocLikeOp) and all(_only_writes(user, buffer) for user in buffer.users):
            for op in (*buffer.users, buffer.op):
                rewriter.erase(op)
    _forward(_Search(aliases).known_loads(root, from_stores=False), rewriter)


def _forward(sources: dict[affine.AccessOp, Access], rewriter: Rewriter) -> None:
    for load, source in sources.items():
        rewriter.replace(load, source.moved)


def _only_writes(op: Op, buffer: Value) -> bool:
    is_store = isinstance(op, affine.Store | affine.VectorStore) and op.moved is not buffer
    return is_store or isinstance(op, memref.Dealloc)


class _Cell(NamedTuple):
    """What an access moves. The subscripts have one symbol for each value, so equal ones are the same."""

    subscripts: tuple[AffineExpr, ...]
    type: Type


# The latest accesses to each buffer whose effect still stands.
_Standing = dict[Value | None, dict[_Cell, Access]]


class _Search:
    """Goes through blocks whose ops do not change meanwhile."""

    def __init__(self, aliases: Aliases) -> None:
        self._aliases = aliases
        self._symbols: dict[Value, AffineExpr] = {}
        self._cells: dict[Op, _Cell] = {}
        self._models: dict[Block, Model] = {}
        self._live: dict[Block, bool] = {}

    def _cell(self, access: Access) -> _Cell:
        if access.op not in self._cells:
            assert access.subscripts is not None
            map, operands = composed(access.subscripts)
            leaves = [self._symbols.setdefault(value, AffineSymbol(len(self._symbols))) for value in operands]
            subscripts = (simplify(expr.substitute(leaves[: map.dims], leaves[map.dims :])) for expr in map.results)
            self._cells[access.op] = _Cell(tuple(subscripts), access.moved.type)
        return self._cells[access.op]

    def _model(self, block: Block) -> Model:
        return self._models.get(block) or self._models.setdefault(block, Model(block))

    def _may_meet(self, earlier: Access, later: Access) -> bool:
        """Within one run of the earlier one's block, which holds the other."""
        if not later.subscripts or earlier.buffer is not later.buffer or not later.buffer:
            return True
        one, other = self._cell(earlier), self._cell(later)
        gaps = [simplify(left - right).constant for left, right in zip(one.subscripts, other.subscripts, strict=True)]
        is_plain = all(isinstance(each.op, affine.Load | affine.Store) for each in (earlier, later))
        if is_plain and not repeats_elements(uncast(later.buffer)) and (any(gaps) or None not in gaps):
            return not any(gaps)
        model = self._model(earlier.op.block)
        try:
            return not conflict(model, earlier, later).instances.intersect_params(model.context()).is_empty()
        except Declined:
            return True

    def _disturb(self, standing: _Standing, accesses: Iterable[Access]) -> None:
        for access in accesses:
            # An op of unknown effects may be a barrier, behind which other threads have run.
            for buffer in [each for each in standing if not access.buffer or self._overlap(each, access.buffer)]:
                kept = {cell: each for cell, each in standing.pop(buffer).items() if not self._may_meet(each, access)}
                standing.update({buffer: kept} if kept else {})

    def _overlap(self, one: Value | None, other: Value) -> bool:
        return one is other or self._aliases.may_overlap(one, other)

    def _note(self, standing: _Standing, access: Access) -> None:
        cells = standing[access.buffer] = standing.pop(access.buffer, {})
        cells[self._cell(access)] = access
        if len(cells) > LONGEST_SEARCH:
            del cells[next(iter(cells))]
        if len(standing) > LONGEST_SEARCH:
            del standing[next(iter(standing))]

    def known_loads(self, root: Op, from_stores: bool) -> dict[affine.AccessOp, Access]:
        """Each load that gives what an earlier store, or else load, moved; the earlier come first."""
        found: dict[affine.AccessOp, Access] = {}
        pending = [(block, _Standing()) for region in root.regions for block in region.blocks]
        for block, standing in pending:
            for op in block.ops:
                if op.regions:
                    pending += self._enter(op, standing)
                    continue
                for access in () if op.is_pure else own_accesses(op):
                    if access.is_write:
                        self._disturb(standing, [access])
                    if not isinstance(op, affine.AccessOp):
                        continue
                    source = standing.get(access.buffer, {}).get(self._cell(access))
                    if source and not access.is_write and self._may_run(block):
                        found[op] = source
                    elif access.is_write is from_stores:
                        self._note(standing, access)
        return found

    def _may_run(self, block: Block) -> bool:
        """Code that plainly never runs is left alone."""
        if block not in self._live:
            self._live[block] = not self._model(block).context().is_empty()
        return self._live[block]

    def _enter(self, op: Op, standing: _Standing) -> list[tuple[Block, _Standing]]:
        """Passes an op, and gives what stands at the start of each of its blocks."""
        before = {buffer: {**cells} for buffer, cells in standing.items()}
        if standing:
            self._disturb(standing, (each for each in accesses_in(op) if each.is_write))
        runs_one_block = isinstance(op, affine.If | scf.If | scf.IndexSwitch)
        inside = before if runs_one_block else standing
        is_inline = isinstance(op, RegionBranch | Loop) and not op.is_isolated
        blocks = [block for region in op.regions for block in region.blocks]
        return [(block, {key: {**cells} for key, cells in inside.items() if is_inline}) for block in blocks]

    def overwritten_stores(self, block: Block) -> list[Op]:
        found, standing = [], _Standing()
        for op in block.ops:
            if not isinstance(op, affine.Store | affine.VectorStore):
                if standing:
                    self._disturb(
                        standing, (each for each in accesses_in(op) if not (each.is_write and each.subscripts))
                    )
                continue
            (access,) = own_accesses(op)
            if earlier := standing.get(access.buffer, {}).pop(self._cell(access), None):
                found.append(earlier.op)
            self._note(standing, access)
        return found
