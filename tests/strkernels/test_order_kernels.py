"""The subsequence and weighted-degree kernels."""

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import strkernels as sk
from svm_core import InputError


@given(
    st.lists(st.text("ACGN", max_size=9), min_size=1, max_size=19), st.integers(1, 4), st.floats(0.1, 1), st.booleans()
)
def test_subsequence_sums_every_occurrence(X, k, decay, blend):
    lengths = range(1 if blend else k, k + 1)
    features = {x: [naive.subsequence(x, "ACGT", n, decay) for n in lengths] for x in X}
    expected = naive.gram(lambda x, y: sum(map(naive.dot, features[x], features[y])), X)
    kernel = sk.Subsequence(k, decay, blend=blend, alphabet="dna", normalize=False)
    np.testing.assert_allclose(kernel(X), expected, rtol=1e-12)
    np.testing.assert_allclose(kernel.diag(X), expected.diagonal(), rtol=1e-12)


def test_subsequence_gives_the_published_example():
    assert sk.Subsequence(2, 0.5, alphabet="text")(["car", "cat"])[0, 1] == pytest.approx(1 / (2 + 0.5**2))


@given(
    st.lists(st.text("AACN", min_size=9, max_size=9), min_size=1, max_size=18), st.integers(1, 11), st.integers(0, 10)
)
def test_weighted_degree_is_its_definition(X, degree, shift):
    kernel = sk.WeightedDegree(degree, shift, alphabet="dna", normalize=False)
    gram = kernel(X)
    expected = naive.gram(lambda x, y: naive.weighted_degree(x, y, "ACGT", degree, shift), X[-2:], X)
    np.testing.assert_allclose(gram[-2:], expected, rtol=1e-12)
    np.testing.assert_allclose(kernel.diag(X), gram.diagonal(), rtol=1e-12)


@pytest.mark.parametrize("arguments", [(["ACGTA", "ACGT"],), (["ACGTA"], ["ACGT"])])
def test_weighted_degree_refuses_unequal_lengths(arguments):
    with pytest.raises(InputError, match="one length"):
        sk.WeightedDegree(alphabet="dna")(*arguments)
