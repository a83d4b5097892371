import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.preprocessing import KernelCenterer

from svm_core import RBF, SVC, LearnedSum, Linear, Similarity
from svm_core.errors import InputError
from svm_core.gram_cache import GramCache
from svm_core.kernels import learned_sum


def column(number, scale=1.0):
    return Similarity(lambda a, b: scale * a[number] * b[number])


@pytest.fixture
def points():
    """The first column tells the classes well, the second a little, and the third not at all."""
    y = np.arange(60) % 2
    return np.random.default_rng(0).normal(size=(60, 3)) + np.outer(y, [4, 1.5, 0]), y


def test_weights_maximise_the_centred_alignment(points):
    X, y = points
    terms, apart = [column(0), column(1), column(2)], ~np.eye(len(y), dtype=bool)
    grams = np.array([KernelCenterer().fit_transform(term(X))[apart] for term in terms])
    ideal = np.outer(2 * y - 1, 2 * y - 1)[apart]

    def loss(weights):
        return -(weights @ grams @ ideal) / np.linalg.norm(weights @ grams)

    best = minimize(loss, np.ones(3), bounds=[(0, None)] * 3).x
    kernel = LearnedSum(terms[0] + terms[1] + terms[2]).fit(X, y)
    np.testing.assert_allclose(kernel.weights_ / kernel.weights_.sum(), best / best.sum(), atol=1e-3)
    np.testing.assert_allclose(kernel(X[:5], X), sum(factor * term(X[:5], X) for factor, term in kernel.terms()))
    np.testing.assert_allclose(kernel.diag(X), kernel(X).diagonal())


def test_loud_noise_is_silenced(points):
    X, y = points
    kernel = column(0) + column(2, scale=1e4)
    weights = LearnedSum(kernel).fit(X, y).weights_
    assert weights[0] > 20 * 1e4 * weights[1]
    assert SVC(LearnedSum(kernel), C=0.01).fit(X[:40], y[:40]).score(X[40:], y[40:]) > 0.9


def test_a_cache_learns_from_the_training_places_alone(points):
    X, y = points
    kernel, cache = LearnedSum(Linear() + RBF(gamma=0.5)), GramCache(X)
    cached, whole = cache.matrix(kernel, np.arange(30), y[:30]), cache.train(kernel, y=y)[0]
    np.testing.assert_allclose(cached, kernel.fit(X[:30], y[:30])(X))
    np.testing.assert_allclose(whole(X), kernel.fit(X, y)(X))


def test_kernels_that_say_nothing_keep_their_written_weights():
    constant = Similarity(lambda a, b: 1.0)
    assert LearnedSum(constant + 3 * constant).fit([1, 2, 3, 4], [0, 0, 1, 1]).weights_.tolist() == [1, 3]


def test_the_sample_keeps_a_rare_class_whole():
    classes = (np.arange(9000) % 1000 == 7).astype(int)
    places = learned_sum._sample(classes)
    assert (len(set(places)), classes[places].sum()) == (1500, 9)


def test_it_needs_labels_and_a_fit(points):
    with pytest.raises(InputError, match="class labels"):
        LearnedSum(Linear() + RBF()).fit(points[0])
    with pytest.raises(InputError, match="call fit"):
        LearnedSum(Linear() + RBF())(points[0])
