"""From screened sequences to the matrices that machines are trained on."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from strkernels.classifier.hits import Chance, alignment_leaf
from strkernels.classifier.screening import screen
from strkernels.classifier.training_set import Comparison, TrainingSet
from strkernels.kernels.kmers.kernels import GappedKmer
from strkernels.kernels.likeness import quick_likeness_kernel, similar_groups
from strkernels.kernels.precomputed import Precomputed
from strkernels.sequences.alphabets import DNA, Alphabet
from strkernels.sequences.folds import variety
from strkernels.sequences.records import as_items, as_strings
from svm_core.errors import InputError
from svm_core.gram.batch import distinct
from svm_core.gram_cache import GramCache, Matrix
from svm_core.items import take
from svm_core.kernels.base import Kernel
from svm_core.kernels.landmarks import Landmarks
from svm_core.kernels.similarity import Similarity
from svm_core.solver.rows import Rows, submatrix


@dataclass(frozen=True)
class Prepared:
    """A fitted kernel with its training set, the solver's rows, and raw alignment scores if it aligns."""

    kernel: Kernel
    training: TrainingSet
    rows: Rows
    raw: Matrix | None

    @classmethod
    def of(
        cls, cache: GramCache, kernel: Kernel, ids: list[str], classes: np.ndarray, rng: np.random.Generator
    ) -> "Prepared":
        """`classes` are those of the first items. Any others have none yet, and the kernel learns nothing from them."""
        refuse_distances(cache, kernel, np.arange(len(classes)), classes)
        fitted, rows = cache.train(kernel, np.arange(len(classes)), classes)
        leaf, strings, added = alignment_leaf(kernel), cache.items, len(ids) - len(classes)
        raw, chance = (cache.raw(leaf), Chance.measure(leaf, strings, rng)) if leaf else (None, None)
        training = TrainingSet.plain(ids, strings, np.pad(classes, (0, added)))
        selves = None if raw is None else raw.diagonal().copy()
        return cls(fitted, replace(training, selves=selves, chance=chance, added=added), rows, raw)

    def own(self, places: np.ndarray) -> Comparison:
        """Some training sequences against all of them."""
        gram, training = submatrix(self.rows, places, np.arange(len(self.rows.slots))), self.training
        queries = take(training.sequences, places)
        if self.raw is None or training.selves is None:
            return Comparison(queries, gram)
        return Comparison(queries, gram, self.raw[places], training.selves[places])

    def refitted(self, cache: GramCache, places: np.ndarray) -> "Prepared":
        """With a kernel that has learned from `places` alone.

        Landmarks would cost as much again each time, so they stay, and are `untriable` instead.
        """
        if not self.kernel.learns or self.kernel.samples_parts:
            return self
        kernel, rows = cache.train(self.kernel, places, self.training.classes[places])
        return replace(self, kernel=kernel, rows=rows)

    def untriable(self) -> np.ndarray:
        """The places of sequences that would not fare like new ones, if held out."""
        return self.kernel.places_ if isinstance(self.kernel, Landmarks) else np.empty(0, np.intp)


def close_relatives(cache: GramCache, kernel: Kernel, alphabet: Alphabet) -> np.ndarray:
    """Groups for cross-validation, from the kernel's own matrix where that tells relatives, or else from k-mers."""
    aligner = alignment_leaf(kernel)
    long_dna = alphabet == DNA and isinstance(kernel, GappedKmer) and kernel.length >= 10 and kernel.k >= 6
    raw = cache.raw(aligner or (kernel if long_dna else quick_likeness_kernel(alphabet)))
    groups = similar_groups(cache.items, alphabet, raw, aligned=bool(aligner))
    cache.keep_only([kernel])
    return groups


def refuse_distances(cache: GramCache, kernel: Kernel, places: np.ndarray, classes: np.ndarray) -> None:
    """A machine would learn a distance backwards. `classes` are those of the training items at `places`."""
    for _, term in kernel.terms():
        if not isinstance(term, Similarity | Precomputed) or (raw := cache.raw(term)).diagonal().any():
            continue
        some = np.arange(0, len(places), len(places) // 200 + 1)
        block, same = raw[np.ix_(places[some], places)], classes[some, None] == classes
        kin, others = block[same & (places[some, None] != places)], block[~same]
        # Hits without self-hits have no diagonal either, so a matrix is judged only by its classes.
        backwards = kin.mean() < others.mean() if len(kin) and len(others) else isinstance(term, Similarity)
        if backwards and block.min() >= 0 and block.any():
            raise InputError(
                f"{term!r} looks like a distance, since it is 0 for each item with itself and larger for unlike ones. "
                "A similarity must be largest for alike items: negate it, or use Exponential(sigma, distance=...)"
            )


def training_items(X: Any) -> list[Any]:
    if not (items := as_items(X)):
        raise InputError("there are no training sequences")
    return items


def screened_training(kernel: Kernel, alphabet: Alphabet, items: list[Any]) -> tuple[list[str], list[str]]:
    """As `screen`, but some sequence must be usable."""
    strings, notes = screen(kernel, alphabet, items)
    if all(notes):
        raise InputError(f"no training sequence can be used: the first {notes[0]}")
    return strings, notes


def refuse_swapped(items: list[Any], labels: list[Any]) -> None:
    """Class names pass for short proteins, and sequences for class names, so nothing else would notice."""
    sequences, names = set(as_strings(items)), set(map(str, labels))
    if len(sequences) < len(names) and sum(map(len, names)) / len(names) > max(map(len, sequences)):
        raise InputError("the labels look like sequences, and the sequences like labels: are they swapped?")


def usable_weights(weights: np.ndarray, notes: list[str], classes: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """`weights`, with 0 for unscorable sequences, which would teach the machines that nothing looks like a class."""
    weights = np.where([bool(note) for note in notes], 0, weights)
    for number in np.flatnonzero(np.bincount(numbers, weights) == 0)[:1]:
        note = notes[np.flatnonzero(numbers == number)[0]] or "has no weight"
        raise InputError(f"class {classes.tolist()[number]!r} has no usable sequence: its first {note}")
    return weights


def conflicts(strings: list[str], numbers: np.ndarray, ids: list[str]) -> np.ndarray:
    """The places of sequences that occur in several classes, with a warning if there are any."""
    same = distinct(strings)[1]
    torn = variety(same, numbers) > 1
    places = np.flatnonzero(torn[same] & [bool(text) for text in strings])
    if len(places):
        names = ", ".join(take(ids, places[np.argsort(same[places], kind="stable")][:6]))
        warnings.warn(f"{len(places):,} sequences equal one of another class, such as {names}", stacklevel=3)
    return places
