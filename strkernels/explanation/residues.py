"""What each letter adds to one machine's score, for each term of a kernel."""

from itertools import pairwise
from typing import Any

import numpy as np

from strkernels.kernels.alignment.kernels import AlignmentKernel
from strkernels.kernels.alignment.traceback import Aligner
from strkernels.kernels.kmers.base import KmerKernel
from strkernels.kernels.kmers.tables import mask_tables
from strkernels.kernels.kmers.windows import window_reader
from strkernels.kernels.kmers.words import Words, word_spans
from strkernels.sequences.alphabets import DNA, PROTEIN, Alphabet
from strkernels.sequences.packed import Packed
from svm_core.errors import InputError
from svm_core.kernels.base import Kernel

_MOST_BLOCKS = 50


def contributions(
    kernel: Kernel, alphabet: Alphabet, queries: list[str], support: list[str], weights: np.ndarray, n_jobs: int | None
) -> list[np.ndarray]:
    """For each query, a value for each letter. They sum to Σ weight × K(query, support)."""
    totals = [np.zeros(len(query)) for query in queries]
    for factor, term in kernel.terms():
        if isinstance(term, KmerKernel):
            parts = _by_kmers(term, queries, support, weights)
        elif isinstance(term, AlignmentKernel):
            parts = _by_alignments(term, queries, support, weights, n_jobs)
        else:
            parts = _by_hiding(term, alphabet, queries, support, weights, n_jobs)
        for total, part in zip(totals, parts, strict=True):
            total += factor * part
    return totals


def _by_kmers(kernel: KmerKernel, queries: list[str], support: list[str], weights: np.ndarray) -> list[np.ndarray]:
    """Each masked k-mer's weight is shared equally among the letters that it reads."""
    features, (known, known_weights), plain = (
        kernel.features(),
        kernel.weighted(support, weights[:, None]),
        kernel.pack(queries),
    )
    known, (items, share) = features.whole(known), features.facing(plain)
    windows, owners = window_reader(known, features.letters)(items), np.repeat(np.arange(len(items)), items.lengths)
    values = np.zeros(len(items.codes) + features.longest_span)
    for vocabulary, table in mask_tables(features, known, known_weights):
        numbers = vocabulary.every(windows)
        gains = table[numbers, 0] / len(vocabulary.kept)
        if features.presence:
            _, inverse, counts = np.unique(
                owners * (vocabulary.size + 1) + numbers, return_inverse=True, return_counts=True
            )
            gains /= counts[inverse]
        for place in vocabulary.kept:
            values[place : place + len(gains)] += gains
    parts = _split(values[: len(owners)] * (share * kernel.scales(plain))[owners], items)
    if items is not plain:
        parts = [part[:length] + part[::-1][:length] for part, length in zip(parts, plain.lengths, strict=True)]
    return (
        [_over_words(part, query) for part, query in zip(parts, queries, strict=True)]
        if isinstance(kernel, Words)
        else parts
    )


def _split(values: np.ndarray, items: Packed) -> list[np.ndarray]:
    return np.split(values, items.starts[1:-1])


def _over_words(values: np.ndarray, text: str) -> np.ndarray:
    spread = np.zeros(len(text))
    for value, (start, stop) in zip(values, word_spans(text), strict=True):
        spread[start:stop] = value / (stop - start)
    return spread


def _by_alignments(
    kernel: AlignmentKernel, queries: list[str], support: list[str], weights: np.ndarray, n_jobs: int | None
) -> list[np.ndarray]:
    """Each support vector's term is shared among the letters of its best alignment, by their scores."""
    align, parts = Aligner(kernel), []
    for query, terms in zip(queries, kernel(queries, support, n_jobs=n_jobs) * weights, strict=True):
        parts.append(part := np.zeros(len(query)))
        for other, term in zip(support, terms, strict=True):
            alignment = align(query, other)
            if alignment.score > 0:
                part[alignment.pairs[:, 0]] += term * alignment.gains / alignment.gains.sum()
            else:
                part += term / len(query)
    return parts


def _by_hiding(
    kernel: Kernel, alphabet: Alphabet, queries: list[str], support: list[str], weights: np.ndarray, n_jobs: int | None
) -> list[np.ndarray]:
    """The score lost when a block of letters is hidden. What that leaves unexplained is shared by all letters."""
    if any(leaf.takes_ids for leaf in kernel.leaves()):
        raise InputError(f"{kernel!r} looks sequences up by id, so it cannot say what their letters add")
    blank = {PROTEIN: "X", DNA: "N"}.get(alphabet, "\ufffd")
    score: Any = kernel.expansion(support, weights[:, None])
    parts = []
    for query in queries:
        edges = np.linspace(0, len(query), min(len(query), _MOST_BLOCKS) + 1).astype(int)
        hidden = [query[:start] + blank * (stop - start) + query[stop:] for start, stop in pairwise(edges.tolist())]
        whole, *rest = score([query, *hidden], n_jobs=n_jobs)[:, 0]
        part = np.repeat((whole - np.array(rest)) / np.diff(edges), np.diff(edges))
        parts.append(part + (whole - part.sum()) / len(query))
    return parts
