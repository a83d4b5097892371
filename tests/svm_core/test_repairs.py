import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import svm_core
from svm_core import SVC, Clipped, EmpiricalMap, InputError, Shifted, Similarity, check_mercer
from svm_core.gram_cache import GramCache

BASE = Similarity(lambda a, b: float(abs(a - b) < 3))
TRAIN, NEW = [0, 1, 2, 3, 4, 5, 7, 8, 2], [0.5, 6, 20]
REPAIRS = [Clipped(BASE), Shifted(BASE), EmpiricalMap(BASE), EmpiricalMap(BASE, normalize=True)]


def test_mercer_reports_both_conditions():
    result = check_mercer(BASE, TRAIN)
    assert result.symmetric and not result and "Not positive semi-definite" in str(result)
    assert result.smallest_eigenvalue == pytest.approx(np.linalg.eigvalsh(BASE(TRAIN))[0])
    assert check_mercer(min, range(1, 30)) and check_mercer(np.ones((40, 40)))
    skewed = check_mercer(lambda a, b: 9 * (a == b) + (a == 3 and b == 17), range(30))
    assert not skewed and skewed.positive_semidefinite and (skewed.least_symmetric, skewed.asymmetry) == ((3, 17), 1)


@pytest.mark.parametrize("matrix", [np.ones((2, 3)), [[np.nan]], np.ones((0, 0)), min])
def test_mercer_refuses_what_it_cannot_check(matrix):
    with pytest.raises(InputError):
        check_mercer(matrix)


def test_repairs_match_their_definitions():
    gram, cross = BASE(TRAIN), BASE(NEW, TRAIN)
    values, vectors = np.linalg.eigh(gram)
    kept = vectors[:, values > 1e-9]
    clipped, shifted, mapped = (clone(repair).fit(TRAIN) for repair in REPAIRS[:3])
    assert np.allclose(clipped(TRAIN), vectors * np.maximum(values, 0) @ vectors.T)
    assert np.allclose(clipped(NEW, TRAIN), cross @ kept @ kept.T)
    assert np.allclose(shifted(TRAIN), gram - np.linalg.eigvalsh(gram[:-1, :-1])[0] * np.equal.outer(TRAIN, TRAIN))
    assert (shifted(NEW, TRAIN) == cross).all()
    assert np.allclose(mapped(NEW, TRAIN), cross @ gram)


@pytest.mark.parametrize("repair", REPAIRS, ids=repr)
@given(st.lists(st.integers(0, 12), min_size=1, max_size=12))
def test_repaired_training_matrices_are_kernels_and_batches_do_not_matter(repair, train):
    kernel, items = clone(repair).fit(train), [*NEW, *train]
    assert check_mercer(kernel, train)
    whole = kernel(items)
    assert np.allclose(kernel(items[::-1], train), whole[::-1, 3:]) and np.allclose(
        kernel.diag(items), whole.diagonal()
    )


@pytest.mark.parametrize("repair", REPAIRS, ids=repr)
def test_a_cache_gives_what_a_direct_fit_does(repair):
    items, kernel = TRAIN + NEW, repair + 0.5 * BASE
    cache = GramCache(items)
    assert np.allclose(cache.matrix(kernel, np.arange(len(TRAIN))), clone(kernel).fit(TRAIN)(items))
    assert np.allclose(cache.train(kernel)[0]([1.5, 2], items), clone(kernel).fit(items)([1.5, 2], items))


@pytest.mark.parametrize("repair", REPAIRS, ids=repr)
def test_estimators_fit_them_and_nothing_else_does(repair):
    assert SVC(repair, C=10).fit([0, 1, 2, 10, 11, 12], list("aaabbb")).predict([0.5, 11.5]).tolist() == ["a", "b"]
    with pytest.raises(InputError, match="call its fit first"):
        repair(TRAIN)


@pytest.mark.parametrize("repair", [svm_core.Clipped, svm_core.EmpiricalMap])
def test_a_repair_keeps_its_own_copy_of_the_training_items(repair):
    points = np.random.default_rng(0).normal(size=(20, 3))
    kernel = repair(svm_core.RBF()).fit(given := points.copy())
    expected, given[:] = kernel(points + 1), 0
    np.testing.assert_array_equal(kernel(points + 1), expected)
