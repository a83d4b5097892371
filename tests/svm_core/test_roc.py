import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from svm_core import InputError, roc

scores = st.lists(st.integers(-5, 5), min_size=1, max_size=80).map(np.array)


@given(scores, scores, st.integers(1, 60))
def test_figures_equal_their_definitions(positive, negative, n):
    y, values = np.repeat([1, 0], [len(positive), len(negative)]), np.append(positive, negative)
    fpr, tpr, _ = metrics.roc_curve(y, values, drop_intermediate=False)
    middles = (np.arange(min(n, len(negative))) + 0.5) / len(negative)
    assert roc.auc_n(y, values, n) == pytest.approx(np.interp(middles, fpr, tpr).mean())
    assert roc.median_rfp(2 * y - 1, values) == (negative >= np.median(positive)).mean()
    assert roc.auc(y == 1, values) == pytest.approx(metrics.roc_auc_score(y, values))
    assert roc.average_precision(y, values) == pytest.approx(metrics.average_precision_score(y, values))
    np.testing.assert_allclose(roc.curve(y, values), metrics.roc_curve(y, values, drop_intermediate=False))


def test_roc50_gives_nothing_for_tying_what_is_not_found():
    y, found = np.arange(1010) < 10, np.arange(1010) < 2
    assert roc.auc_n(y, np.zeros(1010)) == pytest.approx(0.025)
    assert roc.auc_n(y, found) == pytest.approx(0.2 + 0.8 * 0.025)


def test_roc50_without_ties_is_a_share_of_pairs():
    positive, negative = np.random.default_rng(0).normal([[1], [0]], size=(2, 200))
    expected = (positive[:, None] > np.sort(negative)[-50:]).mean()
    assert roc.auc_n(np.arange(400) < 200, np.append(positive, negative)) == pytest.approx(expected)


def test_infinite_scores_rank_and_tie():
    assert roc.auc([1, 0, 1, 0], [np.inf, np.inf, 0, -np.inf]) == 0.625


@pytest.mark.parametrize(
    ("y", "values", "message"),
    [
        ([1, 1], [1, 2], "undefined"),
        ([1, 0], [1], "one score each"),
        ([0.3, 0.9], [0, 1], "they come first"),
        (["a", "b"], [0, 1], "labels must be"),
        ([1, 0], [1, np.nan], "score 1 is NaN"),
    ],
)
def test_bad_input_is_named(y, values, message):
    with pytest.raises(InputError, match=message):
        roc.auc(y, values)
