"""A kernel whose values another program computed."""

import os
import re
import warnings
from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy.sparse import issparse

from strkernels.files.similarities import Similarities, file_version, read_similarities
from strkernels.files.text import Source, is_path
from strkernels.sequences.records import as_items, as_strings
from svm_core.errors import InputError, check_choice
from svm_core.gram.normalization import normalize_in_place
from svm_core.kernels.base import Kernel
from svm_core.kernels.identity import differ
from svm_core.parallel import Progress

# MMseqs2 shortens such an id to its accession.
_DATABASE_ID = re.compile(r"(?:sp|tr|gb|ref|lcl)\|([^|]+)(?:\|.*)?")
_ABSENT, _REPEATED = -1, -2


class Precomputed(Kernel):
    """Values from a file, looked up by the ids of records. A bare string is taken for an id.

    Parameters
    ----------
    path : path
        A table with ids above and beside it; a matrix in NumPy's or LIBSVM's format, with its ids in
        ``path + ".ids"``; or a hit table, where a pair has its best bit score in either direction, or else 0.
    normalize : bool
        Divide by √(K(x, x) K(y, y)), for which the file must hold each sequence's value with itself.
    symmetrize : bool
        Use the mean of both orders where a matrix has both. Otherwise an asymmetric one is refused.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "scores.csv").write_text("id,a,b\\na,5,1\\nb,1,7\\n")
    ...     Precomputed(Path(folder, "scores.csv"))(["b", "a"])
    array([[7., 1.],
           [1., 5.]])
    """

    takes_ids: ClassVar[bool] = True

    def __init__(self, path: Source, *, normalize: bool = False, symmetrize: bool = False) -> None:
        self.path = path
        self.normalize = normalize
        self.symmetrize = symmetrize

    def check(self) -> None:
        if not is_path(self.path) or os.fspath(self.path) == "-":
            raise InputError(f"Precomputed needs the path of a file, not {self.path!r:.60}")
        check_choice("normalize", self.normalize, (True, False))
        check_choice("symmetrize", self.symmetrize, (True, False))

    def use_matrix(self, path: Source | None) -> None:
        """Read `path` from now on; with None, refuse to give values until a matrix is given."""
        self.path, self._awaits_matrix = path or self.path, path is None

    def __call__(
        self, X: Any, Y: Any = None, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> np.ndarray:
        table, square = self._table(), Y is None or Y is X
        rows = _sequences_by_id(X)
        columns = rows if square else _sequences_by_id(Y)
        if issparse(table.found.values):
            gram = table.hits(rows, columns)
        else:
            gram = table.block(rows.ids, columns.ids, self.symmetrize)
        if not np.isfinite(gram).all():
            i, j = np.argwhere(~np.isfinite(gram))[0]
            raise InputError(f"{table.found.name} has {gram[i, j]} for {rows.ids[i]!r} and {columns.ids[j]!r}")
        if square:
            gram = _symmetric(gram, rows.ids, table.found.name)
        if self.normalize:
            normalize_in_place(gram, table.selves(rows.ids, True), table.selves(columns.ids, True))
        return gram

    def diag(self, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        selves = self._table().selves(_sequences_by_id(X).ids, self.normalize)
        return (selves > 0).astype(float) if self.normalize else selves

    def scorable(self, X: Any) -> np.ndarray:
        """False for a sequence that a hit table never mentions. In other files its absence is an error."""
        table, ids = self._table(), _sequences_by_id(X).ids
        return table.has(ids) if issparse(table.found.values) else np.ones(len(ids), bool)

    def _table(self) -> "_Index":
        self.check()
        if getattr(self, "_awaits_matrix", False):
            raise InputError(
                f"this model was trained on the matrix {os.fspath(self.path)}, and needs one of the new sequences "
                "against its training set: give --kernel MATRIX, or load(path, matrix=...)"
            )
        path = Path(self.path).expanduser()
        return _index(path, file_version(path))


class _Sequences(NamedTuple):
    """Ids in order, and the sequence of each where the items have one."""

    ids: list[str]
    letters: dict[str, str]


def _sequences_by_id(X: Any) -> _Sequences:
    items, ids = as_items(X), []
    letters: dict[str, str] = {}
    for item, text in zip(items, as_strings(items), strict=True):
        ids.append(str(getattr(item, "id", text)))
        if hasattr(item, "id") and letters.setdefault(ids[-1], text) != text:
            raise InputError(f"different sequences have the id {ids[-1]!r}, so a matrix cannot tell them apart")
    return _Sequences(ids, letters)


def _symmetric(gram: np.ndarray, ids: list[str], name: str) -> np.ndarray:
    if len(unequal := np.argwhere(differ(gram, gram.T, np.abs(gram).max(initial=0)))):
        i, j = unequal[0]
        raise InputError(
            f"{name} is not symmetric: it has {gram[i, j]:.8g} for {ids[i]!r} and {ids[j]!r}, but {gram[j, i]:.8g} "
            "in the other order. Use Precomputed(..., symmetrize=True) for the mean of the two"
        )
    return (gram + gram.T) / 2


@lru_cache(maxsize=4)
def _index(path: Path, version: tuple[Any, ...]) -> "_Index":
    """A file is read once, however many folds and batches look into it."""
    return _Index(read_similarities(path))


class _Index:
    """A file's values by id."""

    def __init__(self, found: Similarities) -> None:
        self.found, self._rows, self._columns = found, _numbered(found.row_ids), _numbered(found.column_ids)

    def has(self, ids: list[str]) -> np.ndarray:
        return self._places(self._rows, ids) >= 0

    def block(self, rows: list[str], columns: list[str], symmetrize: bool) -> np.ndarray:
        """The file may have the rows as its columns."""
        direct = self._places(self._rows, rows), self._places(self._columns, columns)
        turned = self._places(self._rows, columns), self._places(self._columns, rows)
        has_direct, has_turned = (all((places >= 0).all() for places in way) for way in (direct, turned))
        if not (has_direct or has_turned):
            side = int((direct[0] >= 0).all())
            raise self._missing((rows, columns)[side], direct[side], ("row", "column")[side])
        ways = [self.found.values[np.ix_(*direct)]] if has_direct else []
        if has_turned and (symmetrize or not has_direct):
            ways.append(self.found.values[np.ix_(*turned)].T)
        return np.array(ways[0], float, order="C") if len(ways) == 1 else np.add(*ways, dtype=float) / 2

    def hits(self, rows: _Sequences, columns: _Sequences) -> np.ndarray:
        i, j = self._places(self._rows, rows.ids), self._places(self._rows, columns.ids)
        if 2 * (j < 0).sum() > len(j) and (rows is columns or (j < 0).all()):
            raise self._missing(columns.ids, j, "hit")
        if len(i) and (i < 0).all():
            warnings.warn(f"{self.found.name} has no hit for {rows.ids[0]!r} or the rest of its batch", stacklevel=3)
        elif rows is columns and (j < 0).any():
            warnings.warn(str(self._missing(columns.ids, j, "hit")), stacklevel=3)
        forward, backward = self.found.values[i][:, j].toarray(), self.found.values[j][:, i].toarray().T
        # A query that only shares its id with a training sequence is not the target of that sequence's hits.
        texts = ((rows.letters.get(name), columns.letters.get(name)) for name in rows.ids)
        backward[np.array([None not in pair and pair[0] != pair[1] for pair in texts], bool)] = 0
        gram = np.where((forward == 0) | ((backward != 0) & (backward > forward)), backward, forward)
        gram[i < 0], gram[:, j < 0] = 0, 0
        return np.ascontiguousarray(gram)

    def selves(self, ids: list[str], to_normalize: bool) -> np.ndarray:
        i, j = self._places(self._rows, ids), self._places(self._columns, ids)
        if issparse(self.found.values):
            selves = np.where(i < 0, 0, self.found.values.diagonal()[i])
            lacking = (i >= 0) & (selves == 0) & to_normalize
        else:
            lacking = (i < 0) | (j < 0)
            selves = np.zeros(len(ids)) if lacking.any() else np.array(self.found.values[i, j], float)
        for place in np.flatnonzero(lacking | ~np.isfinite(selves) | ((selves < 0) & to_normalize))[:1]:
            raise InputError(
                f"{self.found.name} has no usable value of {ids[place]!r} with itself, which normalising needs: "
                "add it, or set normalize=False"
            )
        return selves

    def _places(self, numbers: dict[str, int], ids: list[str]) -> np.ndarray:
        places = np.array(
            [numbers[name] if name in numbers else numbers.get(_accession(name), _ABSENT) for name in ids], np.intp
        )
        for place in np.flatnonzero(places == _REPEATED)[:1]:
            raise InputError(f"{self.found.name} lists the id {ids[place]!r} more than once")
        return places

    def _missing(self, ids: list[str], places: np.ndarray, what: str) -> InputError:
        absent = [ids[place] for place in np.flatnonzero(places < 0)]
        known = self.found.column_ids if what == "column" else self.found.row_ids
        return InputError(
            f"{self.found.name} has no {what} for {len(absent):,} of {len(ids):,} ids, such as {absent[:3]!r:.200}. "
            f"Its own are like {known[:3]!r:.200}"
        )


def _numbered(ids: list[str]) -> dict[str, int]:
    counts = Counter(ids)
    return {name: place if counts[name] == 1 else _REPEATED for place, name in enumerate(ids)}


def _accession(name: str) -> str:
    return match[1] if (match := _DATABASE_ID.fullmatch(name)) else name
