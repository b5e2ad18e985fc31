"""Lowers `polynomial` to tensors of `mod_arith` and `rns` values, and those to integers."""
