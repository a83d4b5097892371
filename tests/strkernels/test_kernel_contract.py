"""What every sequence kernel promises."""

import pickle

import numpy as np
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from naive import AMINO_ACIDS, random_sequences
from scipy.sparse import csr_array
from sklearn.base import clone

import strkernels as sk
import svm_core
from strkernels.kernels.base import SequenceKernel
from svm_core import InputError

DNA = {"alphabet": "dna"}
KERNELS = [
    sk.Spectrum(),
    sk.Spectrum(4, blend=True, presence=True, groups="murphy10"),
    sk.Spectrum(3, alphabet="text"),
    sk.Mismatch(),
    sk.Mismatch(6, 1, both_strands=True, **DNA),
    sk.GappedKmer(8, 5, 2, both_strands=True, **DNA),
    sk.GappedKmer(6, 4, presence=True, both_strands=True, **DNA),
    sk.Wildcard(4, 1, 0.5, normalize=False),
    sk.GappyPair(1, 5),
    sk.Words(2, blend=True),
    sk.SmithWaterman(),
    sk.SmithWaterman(normalize=False, **DNA),
    sk.LocalAlignment(),
    sk.Subsequence(),
    sk.WeightedDegree(5, 2, **DNA),
    sk.LocalAlignment() + 0.3 * sk.Mismatch(),
    2 * (sk.Spectrum(1) + sk.Spectrum(2)) * sk.SmithWaterman(),
    svm_core.RBF(0.5, kernel=sk.Spectrum(2)),
    svm_core.Polynomial(2, kernel=sk.Mismatch(3, 1)),
]
pytestmark = pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: repr(kernel)[:60])


def sample(kernel, count=90):
    letters = {"dna": "ACGT" * 8 + "N", "text": "abc "}.get(kernel.leaves()[0].alphabet, AMINO_ACIDS + "X")
    lengths = [30] * count if isinstance(kernel, sk.WeightedDegree) else np.random.default_rng(1).integers(1, 90, count)
    X = random_sequences(letters, lengths)
    return [*X, "", X[3], X[0]]


def assert_same(kernel, actual, expected):
    single = any(isinstance(leaf, sk.LocalAlignment) for leaf in kernel.leaves())
    np.testing.assert_allclose(actual, expected, rtol=2e-6 if single else 1e-11, atol=1e-11)


def test_square_matrices_are_symmetric_finite_and_double(kernel):
    gram = kernel(X := sample(kernel))
    assert gram.dtype == np.float64 and gram.shape == (len(X), len(X)) and np.isfinite(gram).all()
    np.testing.assert_array_equal(gram, gram.T)
    assert_same(kernel, kernel.diag(X), gram.diagonal())


def test_a_pair_does_not_depend_on_its_batch(kernel):
    gram = kernel(X := sample(kernel))
    order = np.random.default_rng(0).permutation(len(X))
    assert_same(kernel, kernel([X[i] for i in order]), gram[np.ix_(order, order)])
    for rows, columns in (
        (slice(1), slice(None)),
        (slice(None), slice(5, 6)),
        (slice(60), slice(20, None)),
        (slice(4, 5),) * 2,
    ):
        assert_same(kernel, kernel(X[rows], X[columns]), gram[rows, columns])
    assert_same(kernel, kernel.against(X[:9])(X), gram[:, :9])
    assert kernel([], X).shape == (0, len(X)) and kernel([]).shape == (0, 0) and kernel.diag([]).shape == (0,)
    assert_same(kernel, kernel([""], [""]), gram[-3, -3])


def test_workers_change_nothing(kernel):
    X = sample(kernel, 560)
    assert_same(kernel, kernel(X, n_jobs=2), kernel(X))


def test_normalising_is_the_cosine(kernel):
    if not isinstance(kernel, SequenceKernel):
        pytest.skip("only base kernels normalise")
    raw = clone(kernel).set_params(normalize=False)(X := sample(kernel))
    scale = np.sqrt(np.outer(raw.diagonal(), raw.diagonal()))
    assert_same(kernel, clone(kernel).set_params(normalize=True)(X), raw / np.where(scale > 0, scale, np.inf))


def test_an_expansion_is_the_matrix_times_the_coefficients(kernel):
    X, coefficients = sample(kernel), np.random.default_rng(0).normal(size=(43, 3))
    for given in coefficients, csr_array(coefficients[:, :1]):
        np.testing.assert_allclose(kernel.expansion(X[50:], given)(X), kernel(X, X[50:]) @ given, rtol=1e-5, atol=1e-5)


def test_every_kind_of_input_is_the_same(kernel):
    expected = kernel(X := sample(kernel, 6))
    for kind in str.lower, Seq, lambda x: SeqRecord(Seq(x)), lambda x: sk.Record("id", "id", x):
        np.testing.assert_array_equal(kernel(list(map(kind, X))), expected)
    for collection in tuple(X), np.array(X), iter(X):
        np.testing.assert_array_equal(kernel(collection), expected)
    for wrong in "MKVL", [1, 2], np.eye(2):
        with pytest.raises(InputError, match="sequence"):
            kernel(wrong)


def test_copies_are_the_same_kernel(kernel):
    expected, names = kernel(X := sample(kernel, 6)), {name: getattr(sk, name) for name in sk.__all__}
    names = {"RBF": svm_core.RBF, "Polynomial": svm_core.Polynomial, **names}
    for copy in (
        clone(kernel),
        pickle.loads(pickle.dumps(kernel)),
        eval(repr(kernel), names),
        sk.parse_kernel(repr(kernel)),
    ):
        assert repr(copy) == repr(kernel)
        np.testing.assert_array_equal(copy(X), expected)
