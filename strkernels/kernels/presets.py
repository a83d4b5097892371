"""Kernel expressions that go by one word. Both are for proteins; docs/sensitivity.md says how they were chosen."""

PRESETS = {
    "fast": "Mismatch(k=5, m=1)",
    "sensitive": "LocalAlignment() + 0.5 * Embedding()",
}
