"""One vector for each sequence, pooled over its residues' embeddings. No sequence is embedded twice."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from strkernels.kernels.embedding.checkpoint import Checkpoint
from strkernels.kernels.embedding.store import VectorStore
from svm_core.parallel import Progress, reporter

POOLINGS: dict[str, Callable[..., np.ndarray]] = {"mean": np.mean, "max": np.max}


@dataclass(frozen=True)
class Recipe:
    """All that decides a sequence's vector. The vector runs through layers, within them poolings, then segments."""

    checkpoint: Checkpoint
    layers: tuple[int, ...]
    poolings: tuple[str, ...]
    segments: int

    @property
    def store(self) -> VectorStore:
        parts = self.checkpoint.fingerprint[:32], *self.layers, *self.poolings, self.segments
        return VectorStore("-".join(map(str, parts)))

    def vectors(self, sequences: list[str], n_jobs: int | None, progress: Progress | None) -> dict[str, np.ndarray]:
        """The vector of each of some distinct sequences, from the cache if it is there. An empty one gets zeros."""
        store, report = self.store, reporter(progress, "Embedding sequences")
        width = len(self.layers) * len(self.poolings) * self.segments * self.checkpoint.width
        vectors = store.read(sequences) | {"": np.zeros(width, np.float32)}
        if missing := [sequence for sequence in sequences if sequence not in vectors]:
            report(0.0)
            from strkernels.kernels.embedding.network import embed_residues

            done, total = 0, sum(map(len, missing))
            for batch in embed_residues(self.checkpoint, missing, self.layers, n_jobs):
                pooled = {sequence: self._pool(states) for sequence, states in batch.items()}
                store.write(pooled)
                vectors |= pooled
                done += sum(map(len, batch))
                report(done / total)
        return vectors

    def _pool(self, states: np.ndarray) -> np.ndarray:
        if states.shape[1] < self.segments:
            states = states.repeat(self.segments, axis=1)
        parts = np.array_split(states, self.segments, axis=1)
        return np.stack([POOLINGS[name](part, axis=1) for name in self.poolings for part in parts], axis=1).ravel()
