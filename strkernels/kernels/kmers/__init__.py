"""Kernels that compare k-mers."""
