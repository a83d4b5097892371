"""The k-mers that weigh most for a class."""

from typing import Any

import numpy as np

from strkernels.classifier.classifier import SequenceClassifier
from strkernels.kernels.kmers.base import KmerKernel
from strkernels.kernels.kmers.words import Words, word_spans
from svm_core.items import take

_MOST_CANDIDATES = 300_000


def top_kmers(model: SequenceClassifier, label: Any, count: int = 50) -> list[tuple[str, float]]:
    """The k-mers of a class's support vectors that weigh most for it, with their weights before normalising.

    The list is empty if the kernel has no k-mer term.
    """
    support, weights, _ = model.machine(model.class_number(label))
    sequences, found = take(model.training_sequences, support), list[tuple[str, float]]()
    positives = take(sequences, np.flatnonzero(weights > 0))
    for factor, term in model.kernel_.terms():
        if isinstance(term, KmerKernel):
            kmers, scaled = _candidates(term, positives), factor * weights
            if term.normalize:
                scaled = scaled * term.scales(term.pack(sequences))
            values = term.unnormalized().expansion(sequences, scaled[:, None])(kmers, n_jobs=model.n_jobs)[:, 0]
            found += zip(kmers, values.tolist(), strict=True)
    return sorted(found, key=lambda pair: -pair[1])[:count]


def _candidates(kernel: KmerKernel, sequences: list[str]) -> list[str]:
    span, kmers = kernel.features().longest_span, dict[str, None]()
    for text in sequences:
        if isinstance(kernel, Words):
            words = [text[start:stop] for start, stop in word_spans(text)]
            lengths = range(1 if kernel.blend else span, span + 1)
            own = (" ".join(words[i : i + n]) for n in lengths for i in range(len(words) - n + 1))
        else:
            own = (text[i : i + span] for i in range(len(text) - span + 1))
        kmers.update(dict.fromkeys(own))
        if len(kmers) > _MOST_CANDIDATES:
            break
    if kernel.both_strands:
        complement = str.maketrans("ACGT", "TGCA")
        return list(dict.fromkeys(min(kmer, kmer[::-1].translate(complement)) for kmer in kmers))
    return list(kmers)
