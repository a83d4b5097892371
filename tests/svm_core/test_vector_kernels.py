import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone

from svm_core import RBF, SVC, Exponential, InputError, Linear, Polynomial
from svm_core.gram_cache import GramCache
from svm_core.kernels.curves import decay

RNG = np.random.default_rng(0)
X, Y = (RNG.normal(size=(n, 6)) * (RNG.random((n, 6)) < 0.6) for n in (40, 23))
DEFINITIONS = [
    (Linear(), lambda a, b: a @ b.T),
    (Polynomial(5, 0.3, 2), lambda a, b: (0.3 * a @ b.T + 2) ** 5),
    (RBF(0.2), lambda a, b: np.exp(-0.2 * cdist(a, b) ** 2)),
    (Exponential(2, 0.7), lambda a, b: np.exp(-((cdist(a, b) / 2) ** 0.7))),
]


@pytest.mark.parametrize(("kernel", "definition"), DEFINITIONS)
@pytest.mark.parametrize("first", [np.ndarray.tolist, sparse.csr_matrix, sparse.coo_array])
@pytest.mark.parametrize("second", [np.asfortranarray, sparse.csc_array])
def test_values_match_the_definition(kernel, definition, first, second):
    np.testing.assert_allclose(kernel(first(X), second(Y)), definition(X, Y), atol=1e-10)
    np.testing.assert_allclose(kernel.against(second(Y))(first(X)), definition(X, Y), atol=1e-10)
    np.testing.assert_allclose(kernel(first(X)), definition(X, X), atol=1e-10)
    np.testing.assert_allclose(kernel.diag(first(X)), definition(X, X).diagonal())


@pytest.mark.parametrize(("kernel", "definition"), DEFINITIONS)
def test_many_tiles_on_two_workers_give_doubles_from_singles(kernel, definition):
    many = np.random.default_rng(1).normal(size=(1100, 3)).astype(np.float32)
    gram = pickle.loads(pickle.dumps(clone(eval(repr(kernel)))))(many, n_jobs=2)
    assert gram.dtype == np.float64 and (gram == gram.T).all()
    np.testing.assert_allclose(gram, definition(many.astype(float), many.astype(float)), atol=1e-10)


@given(st.floats(0, 12), st.floats(0.1, 2), st.booleans())
def test_distances_survive_clusters_far_from_the_origin(power, q, is_sparse):
    points = np.vstack([X + 10**power, Y - 10**power, X[:3] + 10**power])
    gram = Exponential(1, q)(sparse.csr_array(points) if is_sparse else points)
    np.testing.assert_allclose(gram, np.exp(-(cdist(points, points) ** q)), atol=1e-9)


def test_repeated_sparse_entries_add_up_and_the_input_is_untouched():
    rows = sparse.csr_array(([1.0, 2.0], [0, 0], [0, 2]), shape=(1, 2))
    assert Linear().diag(rows) == 9 and rows.nnz == 2


@pytest.mark.parametrize(("kernel", "definition"), DEFINITIONS[1:])
def test_on_top_of_another_kernel(kernel, definition):
    wrapper = clone(kernel).set_params(kernel=4 * Linear())
    assert list(wrapper.parts()) == ["kernel"]
    for gram in wrapper(X, Y), wrapper.against(Y)(X):
        np.testing.assert_allclose(gram, definition(2 * X, 2 * Y), atol=1e-9)
    for gram in wrapper(X), GramCache(X).matrix(wrapper), GramCache(X).train(wrapper)[0](X):
        np.testing.assert_allclose(gram, definition(2 * X, 2 * X), atol=1e-9)
    np.testing.assert_allclose(wrapper.diag(X), wrapper(X).diagonal())


def test_a_distance_of_ones_own():
    kernel = Exponential(3, 1.5, distance=lambda a, b: abs(a - b).sum())
    np.testing.assert_allclose(kernel(X, Y), np.exp(-((cdist(X, Y, "cityblock") / 3) ** 1.5)))
    np.testing.assert_allclose(kernel(sparse.csr_array(X[:5])), kernel(X[:5]))
    assert (kernel.diag(X) == 1).all()
    by_length = SVC(Exponential(distance=lambda a, b: abs(len(a) - len(b)))).fit(["a", "bb", "cccccc"], [0, 0, 1])
    assert by_length.predict(["z"]) == 0


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: RBF(-1)(X), "gamma"),
        (lambda: Polynomial(2.5)(X), "degree"),
        (lambda: Polynomial(900)(100 * X), "overflows"),
        (lambda: Exponential(q=2.5)(X), "q must"),
        (lambda: Exponential(distance=lambda a, b: -1.0)(X), "negative"),
        (lambda: RBF(kernel="linear")(X), "must be a Kernel"),
        (lambda: Linear()(X, Y[:, :2]), "6 features"),
        (lambda: Linear()([[np.nan]]), "NaN"),
        (lambda: RBF()(["ACGT", "GGCA"]), "kernel="),
    ],
)
def test_faults_are_named(call, words):
    with pytest.raises(InputError, match=words):
        call()


@given(st.lists(st.floats(0, 707) | st.sampled_from([0, 1e3, np.inf]), max_size=21))
def test_the_exponential_in_lanes_equals_numpys(values):
    values = np.array(values, float)
    np.testing.assert_allclose(decay(values.copy(), 1.0), np.exp(-values), rtol=1e-15)
