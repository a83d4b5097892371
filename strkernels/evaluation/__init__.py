"""Benchmarks, cross-validation and their scores."""
