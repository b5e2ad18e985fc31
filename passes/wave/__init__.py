"""From Wave kernels to upstream dialects: the three inferences, the lowering, and the wrapping for a GPU."""
