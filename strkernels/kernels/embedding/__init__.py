"""Kernels on protein language-model embeddings. Nothing here imports torch until a sequence needs embedding."""
