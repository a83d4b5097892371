"""Matrices on disk, in a work folder, and through landmarks."""

import errno
import shutil
from collections import namedtuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import AMINO_ACIDS, random_sequences
from sklearn.kernel_approximation import Nystroem

import strkernels as sk
import svm_core
from svm_core import InputError, Landmarks, work_dir
from svm_core.gram import resuming
from svm_core.gram.disk import DiskMatrix
from svm_core.gram.tiles import Tiling
from svm_core.gram_cache import GramCache
from svm_core.solver.rows import CachedRows, submatrix

PROTEINS = random_sequences(AMINO_ACIDS, range(5, 105))


@pytest.fixture
def tiles(monkeypatch):
    """Makes Smith-Waterman use small tiles, and lists those that it computes."""
    computed, compute = [], sk.SmithWaterman._tile
    monkeypatch.setattr(sk.SmithWaterman, "_tiling", lambda self: Tiling(5e5, 16, "more"))
    monkeypatch.setattr(sk.SmithWaterman, "_tile", lambda self, *tile: computed.append(tile) or compute(self, *tile))
    return computed


@given(places=st.lists(st.integers(0, 99), min_size=1, max_size=120))
def test_a_matrix_on_disk_reads_like_one_in_memory(tiles, monkeypatch, places):
    monkeypatch.setattr("svm_core.gram.disk._BAND_BYTES", 60 * (1 + places[0]))
    X, kernel = [PROTEINS[place] for place in places], sk.SmithWaterman(normalize=False)
    disk, expected, some = kernel.on_disk(X), kernel(X), np.arange(len(X))[::-3]
    for index in slice(None), some, np.ix_(some, some[:4]):
        np.testing.assert_array_equal(disk[index], expected[index])
    np.testing.assert_array_equal(disk.diagonal(), expected.diagonal())


def test_a_small_budget_gives_the_same_rows():
    kernel, every = sk.SmithWaterman() + 0.5 * sk.Spectrum(2), np.arange(100)
    cache = GramCache(PROTEINS, memory="150kB")
    rows = cache.rows(kernel)
    assert isinstance(rows, CachedRows) and isinstance(cache.raw(kernel.left), DiskMatrix)
    np.testing.assert_allclose(submatrix(rows, every, every), kernel(PROTEINS), rtol=1e-6)


def test_what_cannot_fit_is_refused_with_its_size(monkeypatch):
    with pytest.raises(InputError, match="needs 2 TB"):
        sk.Spectrum()(["MKV"] * 500_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: namedtuple("Usage", "free")(100))
    with pytest.raises(InputError, match="needs 60 kB, and 100 B is free"):
        sk.Spectrum().on_disk(PROTEINS)


def test_an_interrupted_run_does_only_the_rest(tiles, tmp_path):
    def interrupt(stage, share):
        if share > 0.5:
            raise KeyboardInterrupt

    expected, total = sk.SmithWaterman()(PROTEINS), len(tiles)
    tiles.clear()
    with work_dir(tmp_path):
        with pytest.raises(KeyboardInterrupt):
            sk.SmithWaterman()(PROTEINS, progress=interrupt)
        assert 0 < len(tiles) < total
        np.testing.assert_array_equal(sk.SmithWaterman()(PROTEINS, n_jobs=2), expected)
        sk.SmithWaterman(normalize=False)(PROTEINS)
    assert len(tiles) == total


def test_torn_and_foreign_tiles_are_never_used(tiles, tmp_path, monkeypatch):
    with work_dir(tmp_path / "other"):
        sk.SmithWaterman(gap_open=1)(PROTEINS)
    with work_dir(tmp_path / "own"):
        expected = sk.SmithWaterman()(PROTEINS)
        files = sorted(path for path in (tmp_path / "own").glob("*/*") if path.name != "plan")
        files[0].write_bytes(files[0].read_bytes()[:-30])
        files[1].write_bytes((content := files[1].read_bytes())[:300] + b"\x7f" + content[301:])
        shutil.copy(next((tmp_path / "other").glob(f"*/{files[2].name}")), files[2])
        shutil.copy(files[4], files[3])
        tiles.clear()
        np.testing.assert_array_equal(sk.SmithWaterman()(PROTEINS), expected)
        assert len(tiles) == 4
        sk.SmithWaterman()([*PROTEINS[:-1], "W" * 104])
        monkeypatch.setattr(resuming, "_code_version", lambda package: "newer")
        sk.SmithWaterman()(PROTEINS)
    assert len(tiles) == 4 + 2 * len(files)


def test_a_changed_function_gets_no_old_tiles(tmp_path):
    scores = {}
    kernel = svm_core.Similarity(lambda a, b: scores.get(a + b, 0))
    with work_dir(tmp_path):
        assert kernel(range(40))[39, 38] == 0
        scores[77] = 5
        assert kernel(range(40))[39, 38] == 5


def test_a_full_disk_is_named_and_leaves_no_part(tmp_path, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "savez", full)
    with work_dir(tmp_path), pytest.raises(InputError, match=r"work folder .* No space left"):
        sk.Spectrum()(PROTEINS)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_landmarks_agree_with_scikit_learn():
    points = np.random.default_rng(0).normal(size=(80, 5))
    kernel = Landmarks(svm_core.RBF(0.2), 20).fit(points[:60])
    features = Nystroem(gamma=0.2, n_components=20).fit(kernel.items_).transform(points)
    np.testing.assert_allclose(kernel(points), features @ features.T, atol=1e-5)
    np.testing.assert_allclose(kernel.diag(points), (features**2).sum(axis=1), atol=1e-5)
    weights = points[:, :2]
    np.testing.assert_allclose(
        kernel.expansion(points, weights)(points[:9]), kernel(points[:9], points) @ weights, atol=1e-4
    )


def test_a_landmark_classifier_aligns_only_with_its_landmarks(families, tiles, tmp_path):
    X, y, kernel = families.records[::4], families.labels[::4], Landmarks(sk.SmithWaterman(), 40)
    expected = svm_core.SVC(kernel, C=10, class_weight="balanced").fit(X, y).decision_function(X[::9])
    tiles.clear()
    sk.SequenceClassifier(kernel, calibrate=False).fit(X, y).save(tmp_path / "model")
    assert sum(len(rows) * len(columns) for rows, columns, _ in tiles) <= (len(X) + 40) * 40
    tiles.clear()
    np.testing.assert_allclose(sk.load(tmp_path / "model").decision_function(X[::9]), expected, atol=0.01)
    assert sum(len(rows) * len(columns) for rows, columns, _ in tiles) == len(X[::9]) * 40


def test_an_estimate_counts_the_disk_that_a_budget_needs():
    roomy, tight = (svm_core.estimate(sk.Spectrum(), PROTEINS, memory=memory) for memory in (None, "100kB"))
    assert (roomy.disk, tight.disk) == (0, 6 * 100**2) and roomy.memory > 0
