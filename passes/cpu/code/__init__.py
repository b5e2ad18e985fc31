"""How each job becomes a function of loops and vector ops."""
