"""Alignment kernels, swept in vector lanes."""
