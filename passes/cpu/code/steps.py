"""The kernel of a job, or of a chain of jobs. Each function gives a name for it."""

from __future__ import annotations

from pyopt.integers import ceil_div
from pyopt.ir import Type
from pyopt.ir.builtin.elements import storage_size
from pyopt.passes.cpu.code.kernel import Kernel
from pyopt.passes.cpu.code.loops import Span
from pyopt.passes.cpu.code.sweeps import sweep
from pyopt.passes.cpu.code.tiles import multiply, pack_ahead
from pyopt.passes.cpu.graph.chains import Chain
from pyopt.passes.cpu.graph.constants import static
from pyopt.passes.cpu.graph.expressions import Access, Expr, Load, placed, rewritten
from pyopt.passes.cpu.graph.jobs import Job
from pyopt.passes.cpu.graph.numbers import Axis, Number, Positions, Symbol, extent, substituted
from pyopt.passes.cpu.graph.products import Product, product_in
from pyopt.passes.processors import CACHE_LINE


def emit_job(kernel: Kernel, job: Job, packed: Load | None = None) -> str:
    if product := _product_in(kernel, job):
        multiply(kernel, product, packed)
        return _name(
            "product", extent(product.batch), extent(product.rows), product.columns.size, extent(product.depth)
        )
    sweep(kernel, job.roots, job.axes, is_shared=True)
    total = job.reduction
    return _name(
        "reduce" if total else "map" if job.stores else "check", extent(job.axes), extent(total.over if total else ())
    )


def emit_chain(kernel: Kernel, chain: Chain) -> str:
    """The last turn starts early enough to be whole. It falls to the same thread as the one that it overlaps."""
    *batch, rows = chain.axes
    count, turns, own = static(extent(batch)), ceil_div(static(rows.size), chain.block), Axis(chain.block)
    shares_turns = count % kernel.parts != 0 and turns >= (2 if static(rows.size) % chain.block else 1) * kernel.parts
    outer, inner = (Span(0, count), kernel.own(turns)) if shares_turns else (kernel.own(count), Span(0, turns))
    steps = {each: _row_step(static(each.size) // static(extent(chain.axes)), each.element) for each in chain.inner}
    pieces = {each: kernel.scratch(each.element, steps[each] * chain.block) for each in chain.inner}

    def in_piece(expr: Expr) -> Expr:
        if not isinstance(expr, Access) or expr.buffer not in pieces:
            return expr
        piece, within = pieces[expr.buffer], substituted(expr.number, dict.fromkeys(chain.axes, 0))
        return expr.but(buffer=piece.buffer, number=piece.number + own * steps[expr.buffer] + within)

    def turn(positions: Positions, start: Number) -> list[Job]:
        positions = {**positions, rows: start + own}
        return [
            Job([own, *job.axes[len(chain.axes) :]], placed(rewritten(job.roots, in_piece), positions), job.loc)
            for job in chain.jobs
        ]

    with kernel.unshared():
        for number in kernel.each(outer):
            positions = kernel.unflatten(number, batch)
            # With a start that is known, weights would cost less than in the turns, and another side might be packed.
            packed = [_packed_ahead(kernel, job, own) for job in turn(positions, Symbol() if turns > 1 else 0)]
            for counter in kernel.each(inner):
                start = kernel.least(counter * chain.block, rows.size - chain.block)
                for job, right in zip(turn(positions, start), packed, strict=True):
                    emit_job(kernel, job, right)
    return _name("chain", *(axis.size for axis in chain.axes))


def _packed_ahead(kernel: Kernel, job: Job, rows: Axis) -> Load | None:
    """The right side of its product, if that is the same for all rows."""
    product, total = _product_in(kernel, job), job.reduction
    # The job's factor is asked, since in the product's the rows may have merged with another axis.
    is_same = product and total and rows not in total.term.operands[product.side].axes
    return pack_ahead(kernel, product) if product and is_same else None


def _row_step(length: int, element: Type) -> int:
    """A long row starts a cache line, and an odd number of them apart, so that rows fall into different sets."""
    line = CACHE_LINE // storage_size(element)
    return length if length < line else (ceil_div(length, line) | 1) * line


def _product_in(kernel: Kernel, job: Job) -> Product | None:
    total = job.reduction if job.stores else None
    return product_in(job.roots, job.axes, kernel.processor.lanes(total.type)) if total else None


def _name(kind: str, *sizes: Number) -> str:
    return f"{kind}_{'x'.join(str(size) if isinstance(size, int) else 'n' for size in sizes if size != 1) or 1}"
