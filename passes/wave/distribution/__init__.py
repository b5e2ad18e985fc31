"""How `wave-distribute` spreads whole tensors over threads.

`shares` says which part of each dimension a wave has, and `spreads` how that part lies in its lanes. `planning` chooses
a layout for each value, `pieces` moves a thread's vectors in and out of memory, and `rules` rewrites each op.
"""
