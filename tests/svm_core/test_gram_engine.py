import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from svm_core import InputError, TiledKernel
from svm_core.gram.batch import Batch, distinct
from svm_core.gram.tiles import Tiling, plan_tiles
from svm_core.gram_cache import GramCache


class Minimum(TiledKernel):
    """min(x, y) on numbers, in small tiles, counting the pairs that it computes."""

    pairs = 0

    def __init__(self, columns="more", *, normalize=False):
        self.columns = columns
        self.normalize = normalize

    def _batch(self, X):
        items, inverse = distinct(list(X))
        return Batch(np.array(items, float), np.ones(len(items)), inverse)

    def _tiling(self):
        return Tiling(work=200, width=8, columns=self.columns)

    def _tile(self, rows, columns, triangular):
        Minimum.pairs += len(rows) * len(columns)
        tile = np.minimum.outer(rows, columns)
        return np.where(np.tri(*tile.shape, dtype=bool), tile, np.nan) if triangular else tile

    def _selves(self, items):
        return items


numbers = st.lists(st.integers(0, 60), max_size=70)
sizes = st.lists(st.integers(0, 300), min_size=1, max_size=60).map(np.array)


@given(numbers, numbers, st.sampled_from(["second", "more", "fewer"]), st.sampled_from([1, 2]))
def test_tiles_assemble_into_the_matrix(X, Y, columns, n_jobs):
    np.testing.assert_array_equal(Minimum(columns)(X, n_jobs=n_jobs), np.minimum.outer(X, X))
    np.testing.assert_array_equal(Minimum(columns)(X, Y, n_jobs=n_jobs), np.minimum.outer(X, Y))


@given(sizes, st.none() | sizes, st.floats(1, 1e6), st.integers(1, 20), st.integers(1, 4))
def test_a_plan_covers_each_entry_once_within_its_work(rows, columns, work, width, workers):
    across = rows if columns is None else columns
    covered = np.zeros((len(rows), len(across)), int)
    for tile in plan_tiles(rows, columns, Tiling(work, width), workers):
        covered[tile.rows, tile.columns] += 1
        assert tile.work <= max(8 * work, max(rows.max(), 1) * max(across.max(), 1)) * (1 + 1e-9)
    assert (covered[np.tri(len(rows), dtype=bool)] if columns is None else covered).ravel().tolist().count(1) == (
        len(rows) * (len(rows) + 1) // 2 if columns is None else covered.size
    )


def test_symmetry_and_duplicates_save_work():
    Minimum.pairs = 0
    Minimum()([*range(200)] * 3)
    assert 200 * 201 / 2 <= Minimum.pairs < 0.55 * 200**2


@pytest.mark.parametrize("backend", ["threading", "loky", "multiprocessing", "sequential"])
def test_any_back_end_works(backend):
    import strkernels as sk

    X = [record.sequence for record in sk.demo_families().records[::5]]
    with joblib.parallel_config(backend=backend, n_jobs=2):
        gram = sk.SmithWaterman()(X)
    np.testing.assert_array_equal(gram, sk.SmithWaterman()(X))


def test_progress_rises_to_one():
    calls = []
    Minimum()(range(100), n_jobs=2, progress=lambda stage, share: calls.append((stage, share)))
    stages, shares = zip(*calls, strict=True)
    assert set(stages) == {"Minimum"} and len(shares) > 10
    assert list(shares) == sorted(shares) and shares[0] == 0 and shares[-1] == pytest.approx(1)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_an_interrupt_leaves_the_other_tiles_undone(n_jobs):
    def interrupt(stage, share):
        if share > 0:
            raise KeyboardInterrupt

    Minimum.pairs = 0
    with pytest.raises(KeyboardInterrupt):
        Minimum()(range(2000), n_jobs=n_jobs, progress=interrupt)
    assert Minimum.pairs < 2000**2 / 4


def test_a_negative_own_value_cannot_be_normalised():
    with pytest.raises(InputError, match="item 1 scores -2"):
        Minimum(normalize=True)([1, -2])


@pytest.mark.parametrize("factor", [0, -1, np.nan])
def test_a_factor_must_be_positive(factor):
    with pytest.raises(InputError, match="factor"):
        factor * Minimum()


def test_a_cache_computes_each_base_matrix_once():
    X, kernel = list(range(1, 40)), Minimum(normalize=True) * Minimum() + np.float64(2) * Minimum()
    expected, Minimum.pairs = kernel(X), 0
    Minimum()(X)
    once, Minimum.pairs, cache = Minimum.pairs, 0, GramCache(X)
    np.testing.assert_allclose(cache.matrix(kernel), expected)
    np.testing.assert_array_equal(cache.matrix(Minimum(normalize=True)).diagonal(), 1)
    assert Minimum.pairs == once
