"""How alike sequences are, from 0 to 1, and groups of alike ones that a fold must not separate."""

from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from strkernels.kernels.alignment.kernels import SmithWaterman
from strkernels.kernels.alignment.matrices import BLAST_LAMBDA
from strkernels.kernels.base import SequenceKernel
from strkernels.kernels.kmers.kernels import Spectrum
from strkernels.sequences.alphabets import DNA, PROTEIN, Alphabet
from svm_core.gram.batch import distinct
from svm_core.gram_cache import Matrix
from svm_core.kernels.expansions import row_blocks

GROUPING_THRESHOLD = 0.35
"""For proteins, a normalised alignment score of 0.35 is about 40% identity over the whole length."""


def likeness_kernel(alphabet: Alphabet) -> SequenceKernel:
    """The kernel whose normalised value says how alike two sequences are."""
    return SmithWaterman(alphabet="protein") if alphabet == PROTEIN else quick_likeness_kernel(alphabet)


def quick_likeness_kernel(alphabet: Alphabet) -> SequenceKernel:
    """The share of long k-mers in common. It finds close relatives and overlaps only, at almost no cost."""
    if alphabet == DNA:
        # To a kernel on both strands, a reverse complement in another fold would be a copy.
        return Spectrum(k=12, alphabet=alphabet.name, both_strands=True)
    return Spectrum(k=4 if alphabet == PROTEIN else 10, alphabet=alphabet.name)


def similar_groups(
    items: list[Any], alphabet: Alphabet, raw: Matrix, *, aligned: bool, threshold: float = GROUPING_THRESHOLD
) -> np.ndarray:
    """A group number for each sequence. Equal sequences, and chains of pairs as alike as `threshold`, share one.

    `raw` is their unnormalised Gram matrix. If it holds alignment scores, a pair must also score more than
    the best of so many would by chance, or short peptides would all chain together.
    """
    spelled = alphabet.spell(items)
    norms, log_lengths = np.sqrt(raw.diagonal()), np.log([max(len(text), 1) for text in spelled])
    groups = distinct(spelled)[1]
    for rows in row_blocks(len(raw), 8 * len(raw)):
        block = raw[rows]
        row, column = np.divmod(np.flatnonzero(block > np.outer(threshold * norms[rows], norms)), len(raw))
        chance = (log_lengths[rows][row] + log_lengths[column] + np.log(len(raw))) / BLAST_LAMBDA if aligned else 0
        linked = block[row, column] > chance
        # Joining after each block keeps one large family from filling memory with its pairs.
        links = coo_array((np.ones(linked.sum(), bool), (groups[rows][row[linked]], groups[column[linked]])), raw.shape)
        groups = connected_components(links, directed=False)[1][groups]
    return np.unique(groups, return_inverse=True)[1]
