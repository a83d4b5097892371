"""Filling Gram matrices: cut into tiles, run on joblib, written to a store."""
