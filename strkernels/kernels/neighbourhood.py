"""The neighbourhood kernel (Weston et al. 2005): a sequence stands for the mean of itself and its relatives.

K(x, y) = Σ k(x′, y′) / (|N(x)| |N(y)|) over x′ in N(x) and y′ in N(y), where N(x) holds x and its significant
Smith-Waterman hits among unlabelled sequences. It costs that search, and k on all members of the neighbourhoods.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from strkernels.files.fasta import read_fasta
from strkernels.files.text import is_path
from strkernels.kernels.alignment.kernels import SmithWaterman
from strkernels.kernels.alignment.matrices import BLAST_K, BLAST_LAMBDA
from strkernels.sequences.alphabets import PROTEIN, is_nucleotides
from strkernels.sequences.records import as_items, as_strings
from svm_core.errors import InputError, check_choice, check_number, check_whole
from svm_core.gram.batch import distinct
from svm_core.gram.normalization import normalize_in_place
from svm_core.gram.tiles import plan_runs
from svm_core.kernels.base import Kernel, check_inner
from svm_core.kernels.expansions import row_blocks
from svm_core.parallel import Progress, reporter

_LARGEST_SQUARE, _MEMBERS_FOR_SELVES = 8192, 32


@dataclass(frozen=True)
class _Groups:
    """Distinct `members`, and a row of `shares` in them for each neighbourhood."""

    members: list[str]
    shares: csr_array

    @classmethod
    def of(cls, groups: list[list[str]]) -> "_Groups":
        members, columns = distinct([member for group in groups for member in group])
        sizes = np.array(list(map(len, groups)), np.intp)
        rows = np.repeat(np.arange(len(groups)), sizes)
        return cls(members, csr_array((1 / sizes[rows], (rows, columns)), shape=(len(groups), len(members))))

    def means(self, gram: np.ndarray, columns: "_Groups") -> np.ndarray:
        return np.ascontiguousarray(self.shares @ gram @ columns.shares.T)


class Neighbourhood(Kernel):
    """Any kernel on proteins, averaged over each sequence and its close relatives among unlabelled sequences.

    Parameters
    ----------
    kernel : Kernel
    unlabelled : str, path or list of sequences
        A FASTA file, or the sequences themselves. `fit` keeps them, so a saved model does not need the file.
    evalue : float
        A neighbour is a hit that chance would give at most this many times in a search of `unlabelled`.
    most : int
        Only so many of the best hits count.
    normalize : bool
        Divide K(x, y) by √(K(x, x) K(y, y)).

    Examples
    --------
    Two halves of a protein share no 3-mer, and are linked by the whole.

    >>> from strkernels import Spectrum
    >>> left, right = "MKWVTFISLLFHCAYSRG", "DPEQNHWCEYMHTKQWPN"
    >>> Neighbourhood(Spectrum(3), unlabelled=[left + right])([left], [right]).round(2)
    array([[0.7]])
    """

    def __init__(
        self, kernel: Kernel, unlabelled: Any, *, evalue: float = 0.05, most: int = 10, normalize: bool = True
    ) -> None:
        self.kernel = kernel
        self.unlabelled = _plain(unlabelled)
        self.evalue = evalue
        self.most = most
        self.normalize = normalize

    def check(self) -> None:
        check_inner(self, self.kernel)
        check_number("evalue", self.evalue)
        check_whole("most", self.most, least=1, most=1000)
        check_choice("normalize", self.normalize, (True, False))
        for leaf in self.leaves():
            if leaf.takes_ids or str(getattr(leaf, "alphabet", None) or "protein").lower() != "protein":
                raise InputError(f"Neighbourhood needs a kernel that reads protein sequences, not {leaf!r}")

    def parts(self) -> dict[str, Kernel]:
        """None that a cache could stand in for, since `kernel` also sees sequences from outside the data."""
        return {}

    def leaves(self) -> list[Kernel]:
        return self.kernel.leaves()

    @property
    def learns(self) -> bool:
        return self.kernel.learns

    def fit(self, X: Any, y: Any = None, *, n_jobs: int | None = None) -> Self:
        """Keep the unlabelled sequences, and the neighbours and own values of `X`, which every prediction needs."""
        self.check()
        self.kernel.fit(X, y, n_jobs=n_jobs)
        self.search_: tuple[Any, ...] | None = None
        pool, queries = self._pool(), _proteins(X)
        self.pool_, self.neighbours_ = list(pool), self._neighbours(queries, pool, n_jobs, None)
        self.selves_: dict[str, float] = {}
        self.search_ = self._settings()
        if self.normalize:
            selves = self._selves(self._groups(queries, n_jobs, None), n_jobs)
            self.selves_ = dict(zip(queries, selves.tolist(), strict=True))
        return self

    def __call__(
        self, X: Any, Y: Any = None, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> np.ndarray:
        self.check()
        rows = self._groups(X, n_jobs, progress)
        columns = rows if Y is None or Y is X else self._groups(Y, n_jobs, progress)
        if columns is not rows or len((whole := _Groups.of(rows)).members) > _LARGEST_SQUARE:
            return self._comparer(columns, n_jobs)(rows, progress)
        gram = whole.means(self.kernel(whole.members, n_jobs=n_jobs, progress=progress), whole)
        gram = (gram + gram.T) / 2  # Sums in two orders differ by rounding.
        if self.normalize:
            selves = gram.diagonal().copy()
            normalize_in_place(gram, selves, selves)
        return gram

    def against(self, Y: Any, *, n_jobs: int | None = None) -> Callable[[Any], np.ndarray]:
        self.check()
        compare = self._comparer(self._groups(Y, n_jobs, None), n_jobs)
        return lambda X: compare(self._groups(X, n_jobs, None), None)

    def diag(self, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        self.check()
        selves = self._selves(self._groups(X, n_jobs, None), n_jobs)
        return (selves > 0).astype(float) if self.normalize else selves

    def _comparer(self, groups: list[list[str]], n_jobs: int | None) -> Callable[..., np.ndarray]:
        columns = _Groups.of(groups)
        against = self.kernel.against(columns.members, n_jobs=n_jobs)
        column_selves = self._selves(groups, n_jobs) if self.normalize else None

        def compare(rows: list[list[str]], progress: Progress | None) -> np.ndarray:
            gram, report = np.empty((len(rows), len(groups))), reporter(progress, "Neighbourhood")
            for block in row_blocks(len(rows), len(columns.members) * (self.most + 1)):
                part = _Groups.of(rows[block])
                gram[block] = part.means(against(part.members), columns)
                report(min(block.stop / max(len(rows), 1), 1))
            if column_selves is not None:
                normalize_in_place(gram, self._selves(rows, n_jobs), column_selves)
            return gram

        return compare

    def _selves(self, groups: list[list[str]], n_jobs: int | None) -> np.ndarray:
        """Unnormalised values, a few neighbourhoods at a time, since only pairs within each are wanted."""
        selves = dict(self.selves_) if self._is_kept() else {}
        new = list({group[0]: group for group in groups if group[0] not in selves}.values())
        for run in plan_runs(np.array(list(map(len, new))), _MEMBERS_FOR_SELVES):
            part = _Groups.of(new[run])
            values = part.means(self.kernel(part.members, n_jobs=n_jobs), part).diagonal()
            selves.update(zip((group[0] for group in new[run]), values.tolist(), strict=True))
        return np.array([selves[group[0]] for group in groups], float)

    def _groups(self, X: Any, n_jobs: int | None, progress: Progress | None) -> list[list[str]]:
        pool, queries = self._pool(), _proteins(X)
        neighbours = self._neighbours(queries, pool, n_jobs, progress)
        return [[query, *(pool[place] for place in neighbours[query])] for query in queries]

    def _neighbours(
        self, queries: list[str], pool: tuple[str, ...], n_jobs: int | None, progress: Progress | None
    ) -> dict[str, list[int]]:
        known = self.neighbours_ if self._is_kept() else {}
        new = tuple(sorted(set(queries).difference(known)))
        found = _shared_search(pool, self.evalue, self.most).run(new, n_jobs, progress) if new else {}
        return {query: known[query] if query in known else found[query] for query in queries}

    def _settings(self) -> tuple[Any, ...]:
        source = os.fspath(self.unlabelled) if is_path(self.unlabelled) else _proteins(self.unlabelled)
        return source, self.evalue, self.most, repr(self.kernel)

    def _is_kept(self) -> bool:
        """Whether what `fit` kept is still what the parameters ask for."""
        return getattr(self, "search_", None) == self._settings()

    def _pool(self) -> tuple[str, ...]:
        """Sorted, so that the order of the file cannot settle a tie."""
        if (kept := getattr(self, "search_", None)) and kept[0] == self._settings()[0]:
            return tuple(self.pool_)
        source = read_fasta(self.unlabelled, text=False) if is_path(self.unlabelled) else self.unlabelled
        if not (pool := sorted(set(_proteins(source)) - {""})):
            raise InputError("Neighbourhood was given no unlabelled sequences")
        return tuple(pool)


def _plain(source: Any) -> Any:
    """A path or a list of strings, which a model file can hold. `clone` needs such a one back as it came."""
    if is_path(source) or (isinstance(source, list) and all(type(item) is str for item in source)):
        return source
    return as_strings(as_items(source))


def _proteins(X: Any) -> list[str]:
    strings = PROTEIN.spell(as_items(X))
    if is_nucleotides(strings):
        raise InputError("these sequences look like nucleotides, and Neighbourhood finds neighbours of proteins only")
    return strings


class _Search:
    """Finds neighbours in one pool. It remembers its largest search, which clones of a kernel tend to repeat."""

    def __init__(self, pool: tuple[str, ...], evalue: float, most: int) -> None:
        self.pool, self.evalue, self.most = pool, evalue, most
        self.remembered: dict[str, list[int]] = {}

    def run(self, queries: tuple[str, ...], n_jobs: int | None, progress: Progress | None) -> dict[str, list[int]]:
        remembered, report = self.remembered, reporter(progress, "Finding neighbours")
        found = {query: remembered[query] for query in queries if query in remembered}
        if new := [query for query in queries if query not in found]:
            align = SmithWaterman(normalize=False, alphabet="protein").against(self.pool, n_jobs=n_jobs)
            letters = sum(map(len, self.pool))
            for block in row_blocks(len(new), 8 * len(self.pool)):
                for query, scores in zip(new[block], align(new[block]), strict=True):
                    found[query] = self._best_hits(query, scores, letters)
                report(len(found) / len(queries))
        self.remembered = max(remembered, found, key=len)
        return found

    def _best_hits(self, query: str, scores: np.ndarray, letters: int) -> list[int]:
        """E = K m n exp(−λ S), for a query of m letters and a pool of n."""
        least = np.log(BLAST_K * max(len(query), 1) * letters / self.evalue) / BLAST_LAMBDA
        hits = np.flatnonzero(scores >= max(least, 1))
        ranked = hits[np.argsort(-scores[hits], kind="stable")][: self.most + 1].tolist()
        return [place for place in ranked if self.pool[place] != query][: self.most]


_shared_search = lru_cache(maxsize=1)(_Search)
