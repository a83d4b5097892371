"""Kernel expressions that go by one word. Both are for proteins; docs/sensitivity.md says how they were chosen."""

PRESETS = {
    "fast": "GappedKmer(length=8, k=3)",
    "sensitive": "LocalAlignment() + 0.5 * Embedding()",
}
