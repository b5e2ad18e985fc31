"""Formulas over unknown inputs, which simplify as they are built, and the solver that decides them.

`nodes` has conditions, `integers` exact integers and `floats` IEEE numbers. What is known is a plain `bool` or `int`,
and Python's operators work on both kinds. `smtlib` writes a formula for a solver, and `solver` asks one.
"""
