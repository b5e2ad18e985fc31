"""What a block of tensor ops computes, as jobs: loop nests that each store the value of an expression."""
