"""From linalg on tensors to vector kernels for one CPU."""
