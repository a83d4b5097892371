"""The kernel protocol, and kernels that need no knowledge of sequences."""
