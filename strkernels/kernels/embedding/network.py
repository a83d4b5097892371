"""Running ESM-2 (Lin et al. 2023): an embedding of each residue from chosen layers. This file alone uses torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from transformers import EsmModel
from transformers.utils import logging

from strkernels.kernels.embedding.checkpoint import Checkpoint
from svm_core.errors import InputError
from svm_core.parallel import worker_count

WINDOW = 1022
"""The most residues that ESM-2 saw at once in training."""
_OVERLAP = 256
# On a CPU, a batch whose activations stay in the cache beats a larger one.
_BATCH_TOKENS = {"cpu": 1024, "cuda": 16384, "mps": 4096}


def windows(length: int) -> list[tuple[slice, slice]]:
    """Overlapping windows, and the part of each that is kept. Each residue is kept once, where it is most central."""
    count = max(-(-(length - _OVERLAP) // (WINDOW - _OVERLAP)), 1)
    starts = np.linspace(0, max(length - WINDOW, 0), count).round().astype(int).tolist()
    cuts = [0, *((left + WINDOW + right) // 2 for left, right in pairwise(starts)), length]
    return [
        (slice(start, start + WINDOW), slice(first - start, last - start))
        for start, (first, last) in zip(starts, pairwise(cuts), strict=True)
    ]


def embed_residues(
    checkpoint: Checkpoint, sequences: list[str], layers: tuple[int, ...], n_jobs: int | None
) -> Iterator[dict[str, np.ndarray]]:
    """A batch at a time, an array of layers × residues × width for each sequence."""
    network = _load(checkpoint, max(layers))
    for batch in _batches(sequences, _BATCH_TOKENS[network.device]):
        with _threads(worker_count(n_jobs)):
            states = network.run(batch, layers) if len(batch[-1]) <= WINDOW else [network.run_long(batch[0], layers)]
        yield dict(zip(batch, states, strict=True))


def _batches(sequences: list[str], tokens: int) -> Iterator[list[str]]:
    """Sequences of like length go together, so that little is padding. One that needs windows goes alone."""
    batch: list[str] = []
    for sequence in sorted(sequences, key=len):
        if batch and (len(sequence) > WINDOW or (len(batch) + 1) * (len(sequence) + 2) > tokens):
            yield batch
            batch = []
        batch.append(sequence)
    if batch:
        yield batch


class _Network:
    def __init__(self, checkpoint: Checkpoint, depth: int) -> None:
        self.device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        model = _read_weights(checkpoint)
        if depth < checkpoint.depth:  # Later layers need not run, and the final normalisation belongs to the last.
            model.encoder.layer = model.encoder.layer[:depth]
            model.encoder.emb_layer_norm_after = torch.nn.Identity()
        self.model = model.float().eval().to(self.device)
        vocabulary = (checkpoint.folder / "vocab.txt").read_text("utf-8").split()
        self.tokens = {token: number for number, token in enumerate(vocabulary)}

    def run(self, sequences: list[str], layers: tuple[int, ...]) -> list[np.ndarray]:
        tokens, padding = self.tokens, self.tokens["<pad>"]
        numbers = torch.full((len(sequences), max(map(len, sequences)) + 2), padding)
        for row, sequence in zip(numbers, sequences, strict=True):
            residues = [tokens.get(letter, tokens["X"]) for letter in sequence]
            row[: len(sequence) + 2] = torch.tensor([tokens["<cls>"], *residues, tokens["<eos>"]])
        with torch.inference_mode():
            numbers = numbers.to(self.device)
            output = self.model(numbers, attention_mask=(numbers != padding).long(), output_hidden_states=True)
            states = torch.stack([output.hidden_states[layer] for layer in layers], dim=1).cpu().numpy()
        return [state[:, 1 : len(sequence) + 1] for state, sequence in zip(states, sequences, strict=True)]

    def run_long(self, sequence: str, layers: tuple[int, ...]) -> np.ndarray:
        parts = [self.run([sequence[window]], layers)[0][:, kept] for window, kept in windows(len(sequence))]
        return np.concatenate(parts, axis=1)


_load = lru_cache(maxsize=1)(_Network)


def _read_weights(checkpoint: Checkpoint) -> Any:
    try:
        with _quiet():
            loaded: Any = EsmModel.from_pretrained(
                checkpoint.folder,
                add_pooling_layer=False,
                use_safetensors=True,
                trust_remote_code=False,
                local_files_only=True,
                output_loading_info=True,
            )
    except Exception as error:  # Damage can surface in safetensors, torch or transformers.
        raise InputError(f"cannot load the checkpoint in {checkpoint.folder}: {error}") from error
    model, report = loaded
    # transformers fills a missing weight with random numbers. The contact head is never run.
    if missing := sorted(name for name in report["missing_keys"] if "contact_head" not in name):
        raise InputError(f"the checkpoint in {checkpoint.folder} lacks {len(missing)} weights, such as {missing[0]}")
    return model


@contextmanager
def _quiet() -> Iterator[None]:
    """transformers would print a progress bar, and list the weights of the head that we leave out."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


@contextmanager
def _threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
