"""The embedding kernel: exp(γ (cos(u, v) − 1)) on standardised embeddings u and v.

That is a Gaussian kernel on the unit sphere. Embedding costs about two operations for each of the network's
weights and each residue, once; after that a pair costs one dot product.
"""

import os
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.preprocessing import normalize

from strkernels.files.text import is_path
from strkernels.kernels.base import SequenceKernel
from strkernels.kernels.embedding.checkpoint import Checkpoint, find_checkpoint
from strkernels.kernels.embedding.pooling import POOLINGS, Recipe
from strkernels.kernels.embedding.tables import names_vectors, read_vectors
from strkernels.sequences.alphabets import PROTEIN
from strkernels.sequences.records import as_items, describe
from svm_core.errors import InputError, check_choice, check_number, check_whole
from svm_core.gram.batch import Batch, distinct
from svm_core.gram.tiles import Tiling
from svm_core.parallel import Progress

DEFAULT_MODEL = "facebook/esm2_t12_35M_UR50D"
# The last layer serves the guessing of residues; layers at these shares of the depth say more about the fold.
_DEFAULT_DEPTHS = (5 / 12, 10 / 12)
# Each coordinate's variance leans toward the typical one, as if by this many more sequences.
_PRIOR_SEQUENCES = 2


class Embedding(SequenceKernel):
    """A Gaussian kernel on the embeddings that a protein language model gives, pooled over each sequence.

    It needs `fit`, which standardises each coordinate over the training sequences; estimators call it for you.
    A checkpoint needs the extra ``plm``. Its embeddings are kept on disk, so no sequence is embedded twice.

    Parameters
    ----------
    model : str or path
        An ESM-2 checkpoint, by its name on the Hugging Face hub or as a folder. Or your own embeddings: an
        ``.npz``, ``.h5`` or ``.hdf5`` file with an array under each sequence's id.
    layers : int or tuple of int, optional
        The checkpoint's layers to read, from 1; −1 is the last. Left out, 5 and 10 of 12, or the like.
    pooling : {"mean", "max"} or a tuple of these
        What is kept of each coordinate over the residues of a segment.
    segments : int
        A sequence is pooled in so many equal parts, which keeps some of its order.
    gamma : float
        The larger it is, the faster the value falls with the angle between two embeddings.
    alphabet : str, optional
        A checkpoint reads proteins only. With your own embeddings it may be any alphabet.

    Attributes
    ----------
    mean_, scale_ : ndarray
        The standardisation.
    vectors_, keys_ : ndarray, list
        The training sequences' embeddings, and whose they are. A saved model never embeds these again.
    fingerprint_ : str or None
        A SHA-256 digest of the checkpoint. A fitted kernel refuses any other.

    Examples
    --------
    >>> import tempfile
    >>> from strkernels import Record
    >>> folder = tempfile.TemporaryDirectory()
    >>> np.savez(f"{folder.name}/own.npz", a=[1, 0], b=[0, 1])
    >>> records = [Record("a", "a", "MKV"), Record("b", "b", "GHW")]
    >>> Embedding(f"{folder.name}/own.npz").fit(records)(records).round(2)
    array([[1.  , 0.14],
           [0.14, 1.  ]])
    >>> folder.cleanup()
    """

    longest = 100_000

    def __init__(
        self,
        model: str | os.PathLike[str] = DEFAULT_MODEL,
        *,
        layers: int | Sequence[int] | None = None,
        pooling: str | Sequence[str] = "mean",
        segments: int = 3,
        gamma: float = 1.0,
        alphabet: str | None = None,
    ) -> None:
        self.model = model
        self.layers = layers
        self.pooling = pooling
        self.segments = segments
        self.gamma = gamma
        self.alphabet = alphabet

    @property
    def takes_ids(self) -> bool:  # type: ignore[override]
        return names_vectors(str(self.model))

    def check(self) -> None:
        super().check()
        if not is_path(self.model) or not str(self.model):
            raise InputError(f"model must name a checkpoint or a file of embeddings, not {self.model!r:.60}")
        check_number("gamma", self.gamma)
        check_whole("segments", self.segments, least=1, most=16)
        for layer in [] if self.layers is None else _listed("layers", self.layers):
            check_whole("a layer", layer, least=-1000, most=1000)
        for name in _listed("pooling", self.pooling):
            check_choice("pooling", name, POOLINGS)
        if not self.takes_ids and self._alphabet != PROTEIN:
            raise InputError(f"{self.model} embeds proteins, not {self._alphabet.name}: choose another kernel")

    def fit(self, X: Any, y: Any = None, *, n_jobs: int | None = None, progress: Progress | None = None) -> Self:
        """Embed the training sequences, and learn the mean and spread of each coordinate."""
        self.check()
        keys = self._keys(X)[0]
        checkpoint = None if self.takes_ids else find_checkpoint(str(self.model))
        vectors = np.array(self._fetch(keys, checkpoint, n_jobs, progress))
        real = vectors[vectors.any(axis=-1)] if keys else vectors
        if len(real) < 2:
            raise InputError(f"Embedding needs two or more different training sequences, and has {len(real)}")
        variances = real.var(axis=0, dtype=float)
        # Otherwise a coordinate that happens to be nearly constant in a small set would rule the rest.
        shrunk = variances + np.median(variances) * _PRIOR_SEQUENCES / len(real)
        self.mean_, self.scale_ = real.mean(axis=0, dtype=float), np.sqrt(np.where(shrunk > 0, shrunk, 1))
        self.keys_, self.vectors_, self.settings_ = keys, vectors, self._settings()
        self.fingerprint_ = checkpoint.fingerprint if checkpoint else None
        return self

    def __call__(
        self, X: Any, Y: Any = None, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> np.ndarray:
        self.check()
        first = self._batch(X, n_jobs, progress)
        second = None if Y is None or Y is X else self._batch(Y, n_jobs, progress)
        return self._gram(first, second, None, n_jobs, progress)

    def against(self, Y: Any, *, n_jobs: int | None = None) -> Callable[[Any], np.ndarray]:
        self.check()
        second = self._batch(Y, n_jobs)
        return lambda X: self._gram(self._batch(X, n_jobs), second, None, n_jobs, None)

    def diag(self, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        self.check()
        batch = self._batch(X, n_jobs)
        return self._selves(batch.items)[batch.inverse]

    def _settings(self) -> list[Any]:
        """The parameters that decide what a sequence's vector is."""
        return [_listed("layers", self.layers), _listed("pooling", self.pooling), self.segments]

    def _recipe(self, checkpoint: Checkpoint) -> Recipe:
        usual = sorted({max(round(share * checkpoint.depth), 1) for share in _DEFAULT_DEPTHS})
        layers = usual if self.layers is None else _listed("layers", self.layers)
        numbers = tuple(_layer_number(layer, checkpoint) for layer in layers)
        return Recipe(checkpoint, numbers, tuple(_listed("pooling", self.pooling)), self.segments)

    def _keys(self, X: Any) -> tuple[list[str], np.ndarray]:
        """What distinct items are known by, and each item's place among them. A key is the sequence, after any id."""
        items = as_items(X)
        if not self.takes_ids:
            batch = super()._batch(items)
            return batch.items, batch.inverse
        sequences: dict[str, str] = {}
        for place, (item, text) in enumerate(zip(items, self._alphabet.spell(items), strict=True)):
            if not hasattr(item, "id"):
                raise InputError(f"{describe(item, place)} has no id to look up in {self.model}: pass records")
            if sequences.setdefault(item.id, text) != text:
                raise InputError(f"{describe(item, place)} shares its id with another, and {self.model} goes by id")
        return distinct([f"{item.id}\n{sequences[item.id]}" for item in items])

    def _fetch(
        self, keys: list[str], checkpoint: Checkpoint | None, n_jobs: int | None, progress: Progress | None
    ) -> list[np.ndarray]:
        if checkpoint is None:
            vectors = read_vectors(str(self.model), [key.partition("\n")[0] for key in keys])
            self._check_widths(vectors)
            return vectors
        found = self._recipe(checkpoint).vectors(keys, n_jobs, progress)
        return [found[key] for key in keys]

    def _check_widths(self, vectors: list[np.ndarray]) -> None:
        if len(widths := sorted(set(map(len, vectors)))) > 1:
            raise InputError(f"{self.model} gives embeddings of {widths[0]} and {widths[-1]} numbers: use one model")

    def _trained_checkpoint(self) -> Checkpoint | None:
        checkpoint = None if self.takes_ids else find_checkpoint(str(self.model))
        if (fingerprint := checkpoint.fingerprint if checkpoint else None) != self.fingerprint_:
            raise InputError(
                f"{self.model} is not the checkpoint that this model was trained with (fingerprint "
                f"{fingerprint!s:.12}, not {self.fingerprint_!s:.12}): restore that one, or train again"
            )
        return checkpoint

    def _batch(self, X: Any, n_jobs: int | None = None, progress: Progress | None = None) -> Batch:
        keys, inverse = self._keys(X)
        return Batch(self._directions(keys, n_jobs, progress), np.ones(len(keys)), inverse)

    def pack(self, strings: list[str]) -> Any:
        """The strings as they are, since the checkpoint has its own vocabulary."""
        return strings

    def _directions(self, keys: list[str], n_jobs: int | None, progress: Progress | None) -> np.ndarray:
        """Standardised embeddings of length 1, or zeros where there is nothing to compare.

        They stay in single precision, as networks give them, which halves the work of every fold.
        """
        if getattr(self, "settings_", None) != self._settings():
            raise InputError(
                "Embedding standardises over training sequences: call fit(sequences) first, or give it to an estimator"
            )
        checkpoint, known = self._trained_checkpoint(), dict(zip(self.keys_, self.vectors_, strict=True))
        if new := [key for key in keys if key not in known]:
            fetched = self._fetch(new, checkpoint, n_jobs, progress)
            self._check_widths([self.mean_, *fetched])
            known.update(zip(new, fetched, strict=True))
        vectors = np.array([known[key] for key in keys], np.float32).reshape(len(keys), len(self.mean_))
        absent = ~vectors.any(axis=1)
        vectors -= self.mean_.astype(np.float32)
        vectors /= self.scale_.astype(np.float32)
        vectors[absent] = 0
        return normalize(vectors, copy=False) if keys else vectors

    def _tiling(self) -> Tiling:
        return Tiling(work=1e6, width=256)

    def _tile(self, rows: np.ndarray, columns: np.ndarray, triangular: bool) -> np.ndarray:
        values = np.exp(self.gamma * (rows @ columns.T - 1))
        values[~rows.any(axis=1)] = values[:, ~columns.any(axis=1)] = 0
        return values.astype(float)

    def _selves(self, items: np.ndarray) -> np.ndarray:
        return items.any(axis=1).astype(float)


def _listed(name: str, value: Any) -> list[Any]:
    values = list(value) if isinstance(value, list | tuple) else [value]
    if not values:
        raise InputError(f"{name} must hold at least one value")
    return values


def _layer_number(layer: int, checkpoint: Checkpoint) -> int:
    if not 1 <= abs(layer) <= checkpoint.depth:
        raise InputError(f"there is no layer {layer}: the checkpoint has layers 1 to {checkpoint.depth}")
    return int(layer) % (checkpoint.depth + 1)
