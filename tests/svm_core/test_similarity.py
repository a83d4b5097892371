import os
import threading
import time

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn import svm
from sklearn.base import clone

from svm_core import SVC, InputError, Similarity
from svm_core.gram.batch import Batch
from svm_core.gram.engine import fill
from svm_core.gram.spot_checks import SpotChecks
from svm_core.gram.stores import MatrixStore
from svm_core.gram.tiles import Tiling
from svm_core.gram_cache import GramCache
from svm_core.kernels import calls

POINTS = np.random.default_rng(0).normal(size=(60, 3))


def shared(a, b):
    return len(set(a) & set(b))


def naive(function, X, Y):
    return np.array([[function(a, b) for b in Y] for a in X], float).reshape(len(X), len(Y))


def batch_of(function):
    return lambda X, Y: naive(function, X, Y)


words = st.lists(st.text("abcdé", max_size=5), max_size=25)


@given(words, words, st.booleans(), st.booleans())
def test_equals_the_naive_loop(X, Y, batched, normalize):
    def cosine(a, b):
        return shared(a, b) / np.sqrt(shared(a, a) * shared(b, b)) if a and b else 0

    kernel = Similarity(batch_of(shared) if batched else shared, normalize, batched=batched)
    expected = cosine if normalize else shared
    assert np.allclose(kernel(X), naive(expected, X, X))
    assert np.allclose(kernel(X, Y), naive(expected, X, Y))
    assert np.allclose(kernel.against(Y)(X), naive(expected, X, Y))
    assert np.allclose(kernel.diag(X), naive(expected, X, X).diagonal())


def test_objects_arrive_as_they_are():
    items, seen = [{"x": 1}, [2], 1, 1.0, True, None], set()
    Similarity(lambda a, b: seen.update((id(a), id(b))) or 0)(items)
    assert seen == set(map(id, items))


def test_rows_of_dense_and_sparse_matrices():
    rows, expected = np.vstack([POINTS[:5], POINTS[:2]]), POINTS[[0, 1, 2, 3, 4, 0, 1]] @ POINTS[:3].T
    assert np.allclose(Similarity(np.dot)(rows, rows[:3]), expected)
    assert np.allclose(Similarity(lambda a, b: a.multiply(b).sum())(csr_array(rows), csr_array(rows[:3])), expected)
    assert np.allclose(Similarity(lambda A, B: A @ B.T, batched=True)(csr_array(rows), csr_array(rows[:3])), expected)


def test_duplicates_and_mirror_images_are_not_computed():
    made = []
    Similarity(lambda a, b: made.append(1) or a * b)(list(range(100)) * 3)
    assert 5050 <= len(made) < 5050 * 1.1


def test_slow_closures_run_in_other_processes_and_quick_ones_do_not():
    here, shares = os.getpid(), []
    slow = Similarity(lambda a, b: time.sleep(0.002) or os.getpid())
    workers = slow(range(20), range(20), n_jobs=2, progress=lambda _, share: shares.append(share))
    assert here not in workers and len(shares) > 4 and shares[-1] == 1
    assert (Similarity(lambda a, b: os.getpid())(range(3), n_jobs=2) == here).all()


def test_a_failure_in_a_worker_names_the_pair():
    kernel = Similarity(lambda a, b: time.sleep(0.002) or 1 / (a * b - 35))
    with pytest.raises(InputError, match=r"item [57] \([57]\) and item [57] \([57]\): ZeroDivisionError"):
        kernel(range(25), n_jobs=2)


def test_a_function_that_cannot_be_pickled_still_runs():
    lock = threading.Lock()
    with pytest.warns(UserWarning, match="one core"):
        gram = Similarity(lambda a, b: time.sleep(0.002) or a * b + lock.locked())(range(20), n_jobs=2)
    assert (gram == np.outer(range(20), range(20))).all()


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("fault", [lambda: np.nan, lambda: np.inf, lambda: {}["key"]])
def test_a_fault_names_the_pair(fault, batched):
    def function(a, b):
        return fault() if {a, b} == {"c", "q"} else 1

    with pytest.raises(InputError, match=r"item (2|16) \('[cq]'\) and item (2|16) \('[cq]'\)"):
        Similarity(batch_of(function) if batched else function, batched=batched)(list("abcdefghijklmnopqrst"))


def test_misuse_is_explained():
    with pytest.raises(InputError, match="must take two items and give a number"):
        Similarity(lambda a, b: None)([1, 2])
    with pytest.raises(InputError, match="a row for each"):
        Similarity(lambda A, B: 1, batched=True)([1, 2])
    with pytest.raises(InputError, match="needs a function"):
        Similarity("dot")([1])
    with pytest.raises(InputError, match="list of items"):
        Similarity(shared)("abc")


@pytest.mark.parametrize("function", [lambda a, b: a - b, lambda a, b: 5 * (a == b) + (a // 2 == b // 2 == 7) * a])
def test_asymmetry_is_refused_or_averaged(function):
    with pytest.raises(InputError, match=r"not symmetric.*symmetrize=True"):
        Similarity(function)(range(80))
    both = naive(function, range(80), range(80))
    assert (Similarity(function, symmetrize=True)(range(80)) == (both + both.T) / 2).all()
    assert (Similarity(function)(range(80), range(9)) == both[:, :9]).all()


@numba.njit
def matches(a, b):
    count = 0
    for i in range(min(len(a), len(b))):
        count += a[i] == b[i]
    return 1 / (7 - count)


@pytest.mark.parametrize("items", [np.round(POINTS), [f"{n * n:o}é" for n in range(60)]])
def test_numba_functions_are_called_from_compiled_code(items, monkeypatch):
    from_python, original = [], calls.Caller._values

    def counted(self, rows, columns, *bounds):
        from_python.append(len(rows) * len(columns))
        return original(self, rows, columns, *bounds)

    monkeypatch.setattr(calls.Caller, "_values", counted)
    assert (Similarity(matches)(items, n_jobs=2) == naive(matches, items, items)).all()
    assert sum(from_python) < 3 * len(items)


def test_a_numba_failure_names_the_pair():
    with pytest.raises(InputError, match=r"item 1 \('abcdefg'\) and item 1.*ZeroDivisionError"):
        Similarity(matches)(["a", "abcdefg", "b", "c"], ["d", "abcdefg", "e"])


def test_numba_gets_mixed_numbers_uncast():
    assert Similarity(numba.njit(lambda a, b: a * b))([1, 2.5])[1, 1] == 6.25


def test_a_matrix_on_disk_is_the_same_and_as_well_checked():
    assert np.allclose(Similarity(np.dot).on_disk(POINTS)[np.arange(60)], POINTS @ POINTS.T)
    with pytest.raises(InputError, match="not symmetric"):
        Similarity(lambda a, b: (a, b) == (50, 13)).on_disk(range(60))


def test_spot_checks_see_each_rows_largest_entry_across_tiles():
    gram, batch = POINTS @ POINTS.T, Batch(POINTS, np.ones(60), np.arange(60))
    checks = SpotChecks(MatrixStore(batch, None), 60)
    fill(checks, lambda a, b, _: a @ b.T, Tiling(40, 8), batch, None, n_jobs=1, report=lambda share: None)
    rows, columns, values = checks.entries()
    assert np.allclose(gram[rows, columns], values) and (rows > columns).all() and len(rows) > 100
    assert {(i, gram[i, :i].argmax()) for i in range(1, 60)} <= set(zip(rows, columns, strict=True))


def test_clones_share_one_cached_matrix():
    class Counting:
        calls = 0

        def __call__(self, a, b):
            Counting.calls += 1
            return a * b

    cache, kernel = GramCache([1, 2, 3]), Similarity(Counting())
    cache.matrix(kernel)
    before = Counting.calls
    assert cache.matrix(clone(kernel) + kernel)[2, 2] == 18 and Counting.calls == before
    assert cache.matrix(Similarity(lambda a, b: 1))[0, 0] != cache.matrix(Similarity(lambda a, b: 2))[0, 0]


def test_trains_the_machine_that_scikit_learn_does():
    labels = POINTS[:, 0] + POINTS[:, 1] ** 2 > 1
    ours, theirs = SVC(Similarity(np.dot), tol=1e-6), svm.SVC(kernel="linear", tol=1e-6)
    scores = (model.fit(POINTS, labels).decision_function(POINTS) for model in (ours, theirs))
    assert np.allclose(*scores, atol=1e-3)
