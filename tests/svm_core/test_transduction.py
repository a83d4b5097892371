import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.feature_extraction.text import TfidfVectorizer

from svm_core import RBF, SVC, InputError, Linear, TransductiveSVC
from svm_core.solver.machines import Labelled
from svm_core.solver.transduction import _losses, apportion, exchange


def bands(classes=2):
    """Long parallel clusters, each with one label, placed so as to tilt the inductive boundary."""
    rng, truth = np.random.default_rng(0), np.arange(100 * classes) % classes
    points = np.c_[
        rng.uniform(-2, 2, len(truth)), 2 * np.eye(classes)[truth] + rng.normal(0, 0.1, (len(truth), classes))
    ]
    points[:classes, 0] = np.linspace(-1.5, 1.5, classes)
    return points, truth, np.where(np.arange(len(truth)) < classes, truth, -1)


@pytest.mark.parametrize(
    ("classes", "options"),
    [(2, {}), (2, {"loss": "squared_hinge", "class_weight": "balanced"}), (3, {}), (3, {"memory": "100kB"})],
)
def test_the_boundary_moves_into_the_gap(classes, options):
    points, truth, hidden = bands(classes)
    model = TransductiveSVC(Linear(), **options).fit(points, hidden)
    assert SVC(Linear()).fit(points[:classes], truth[:classes]).score(points, truth) < 0.9
    assert (model.transduction_ == truth).all() and model.score(points, truth) == 1


def test_the_result_is_the_machine_of_its_own_labels_with_the_share_asked_for():
    points, _, hidden = bands()
    model = TransductiveSVC(RBF(0.3), 2, positive_share=0.3, tol=1e-6).fit(points, hidden)
    assert model.transduction_[2:].sum() == round(0.3 * 198) and model.transduction_[:2].tolist() == [0, 1]
    assert model.objective_ == pytest.approx(SVC(RBF(0.3), 2, tol=1e-6).fit(points, model.transduction_).objective_)


@pytest.mark.parametrize(("names", "mark"), [("ab", -1), ("ab", None), ("ab", "?"), ((-1, 1), 0), ((0, 1), np.nan)])
@pytest.mark.parametrize("form", [list, lambda labels: np.array(labels, object)])
def test_marks_of_any_kind(names, mark, form):
    points, truth, hidden = bands()
    labels = form([mark if number < 0 else names[number] for number in hidden])
    model = TransductiveSVC(unlabelled=mark).fit(points @ points.T, labels)
    assert model.transduction_.tolist() == [names[number] for number in truth]


def test_unlabelled_samples_of_no_weight_are_only_predicted():
    points, truth, hidden = bands()
    model = TransductiveSVC(Linear()).fit(points, hidden, hidden >= 0)
    assert (model.transduction_ == SVC(Linear()).fit(points[:2], truth[:2]).predict(points)).all()


def test_wide_sparse_bits_with_few_positives():
    rng, truth = np.random.default_rng(0), (np.arange(400) % 40 == 0).astype(int)
    columns = np.c_[rng.integers(139_351, size=(400, 100)), np.arange(30) + 30 * truth[:, None]]
    bits = sparse.csr_array((np.ones(columns.size, bool), columns.ravel(), 130 * np.arange(401)), shape=(400, 139_351))
    model = TransductiveSVC(Linear()).fit(bits, np.where(np.arange(400) < 200, truth, -1))
    assert (model.transduction_ == truth).all()


@given(st.integers(0, 10**6), st.integers(2, 5))
def test_exchanges_keep_sizes_and_are_exact_for_two_classes(seed, count):
    rng = np.random.default_rng(seed)
    losses, before = rng.integers(50, size=(30, count)).astype(float), rng.integers(count, size=30)
    after, rows = before.copy(), np.arange(30)
    exchange(losses, after)
    best = losses[:, before][linear_sum_assignment(losses[:, before])].sum()
    assert sorted(after) == sorted(before)
    assert losses[rows, after].sum() <= (best if count == 2 else losses[rows, before].sum())
    shares = rng.random(count)
    assert abs(np.bincount(apportion(losses, shares), minlength=count) - 30 * shares / shares.sum()).max() < 1


@given(st.integers(0, 10**6), st.sampled_from(["hinge", "squared_hinge"]), st.booleans())
def test_exchanges_are_judged_by_the_loss_that_the_machines_minimise(seed, loss, balanced):
    rng, classes = np.random.default_rng(seed), np.array([0, 0, 0, 1, 1, 2])
    scores, weights, primals, judged = rng.normal(size=(6, 3)), rng.uniform(1, 2, 3), [], []
    for labels in classes, rng.permutation(classes):
        labelled = Labelled(np.arange(6), labels, weights[labels], 1, balanced, loss)
        primals.append(0)
        for number in range(3):
            problem = labelled.against_rest(number)
            slacks = np.maximum(1 - problem.target * scores[:, number], 0)
            primals[-1] += (problem.high - problem.low) @ slacks if loss == "hinge" else 0.5 / problem.ridge @ slacks**2
        judged.append(_losses(scores, labelled, weights)[np.arange(6), labels].sum())
    assert judged[1] / judged[0] == pytest.approx(primals[1] / primals[0])


def test_it_helps_on_web_pages(data):
    lines = (data / "text/webkb.test.fasta").read_text().splitlines()
    rows, truth = (
        TfidfVectorizer(sublinear_tf=True).fit_transform(lines[1::2]),
        np.unique(lines[::2], return_inverse=True)[1],
    )
    hidden = np.full(len(truth), -1)
    hidden[:: len(truth) // 20] = truth[:: len(truth) // 20]
    inductive = SVC(Linear(), 10).fit(rows[hidden >= 0], truth[hidden >= 0]).predict(rows)
    assert (TransductiveSVC(Linear(), 10).fit(rows, hidden).transduction_ != truth).sum() < (inductive != truth).sum()


@pytest.mark.parametrize(
    ("options", "labels", "words"),
    [
        ({}, [-1, 1, -1, 1], "unlabelled=-1"),
        ({}, [-1, -1, -1, -1], "unlabelled=-1"),
        ({"C": np.inf}, [0, 1, -1, -1], "finite C"),
        ({"positive_share": 2}, [0, 1, -1, -1], "positive_share"),
        ({"positive_share": 0.5}, [0, 1, 2, -1], "3 shares"),
    ],
)
def test_faults_are_named(options, labels, words):
    with pytest.raises(InputError, match=words):
        TransductiveSVC(**options).fit(np.eye(4), labels)
