import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn import svm
from sklearn.datasets import make_blobs, make_moons
from sklearn.model_selection import LeaveOneOut, cross_val_score

from svm_core import RBF, SVC, InputError, Linear, Polynomial, bounds, srm

MOONS = make_moons(200, noise=0.2, random_state=0)
INDEFINITE = np.tanh(3 * MOONS[0] @ MOONS[0].T)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([Linear(), RBF(0.3), Polynomial(2, 0.2)]))
def test_the_sphere_agrees_with_a_general_solver(seed, kernel):
    rng = np.random.default_rng(seed)
    gram = kernel(rng.normal(size=(size := rng.integers(1, 20), 3)))
    reference = minimize(
        lambda b: (b @ gram @ b - b @ gram.diagonal(), 2 * gram @ b - gram.diagonal()),
        np.full(size, 1 / size),
        jac=True,
        bounds=[(0, 1)] * size,
        constraints={"type": "eq", "fun": lambda b: b.sum() - 1},
        tol=1e-12,
    )
    assert bounds.enclosing_sphere(gram).radius ** 2 == pytest.approx(-reference.fun, rel=1e-5, abs=1e-9)
    assert bounds.enclosing_sphere(gram + 1e8).radius ** 2 == pytest.approx(-reference.fun, abs=1e-4)


@given(
    st.integers(0, 10**6),
    st.floats(0, 6),
    st.sampled_from([(0.01, "hinge"), (5, "hinge"), (0.05, "squared_hinge"), (20, "squared_hinge"), (np.inf, "hinge")]),
    st.sampled_from([None, "balanced"]),
)
def test_no_bound_is_below_the_leave_one_out_error(seed, distance, formulation, class_weight):
    (C, loss), rng = formulation, np.random.default_rng(seed)
    y = np.arange(size := rng.integers(3, 40)) < rng.integers(1, size)
    X = rng.normal(size=(size, 4)) + distance * y[:, None]
    model = SVC(RBF(0.2), C, class_weight, loss=loss, tol=1e-6).fit(X, y)
    (found,), exact = bounds.summarize(model, X), bounds.leave_one_out_error(model, X)
    assert exact <= found.support_vector_bound
    assert found.radius_margin_bound is None if loss == "hinge" and np.inf > C else exact <= found.radius_margin_bound


@pytest.mark.parametrize("classes", [2, 3])
def test_leave_one_out_matches_retraining_with_scikit_learn(classes):
    X, y = make_blobs(45, centers=classes, cluster_std=2, random_state=0)
    model = SVC(RBF(0.3), C=3, multiclass="ovo", tol=1e-6).fit(X, y)
    scores = cross_val_score(svm.SVC(gamma=0.3, C=3, tol=1e-6, break_ties=True), X, y, cv=LeaveOneOut())
    assert 0 < bounds.leave_one_out_error(model, X) == pytest.approx(1 - scores.mean())


def test_the_summary_follows_the_formulas():
    X, y = make_blobs(3000, centers=[[-4, 0], [4, 0]], cluster_std=0.5, random_state=0)
    model = SVC(Linear(), C=np.inf, tol=1e-6).fit(X, y)
    (found,), radius = bounds.summarize(model, X, eta=0.1), bounds.enclosing_sphere(Linear()(X)).radius
    assert radius * 0.9999 <= found.radius < 1.005 * radius and found.capacity == 3
    assert found.risk == pytest.approx(math.sqrt((3 * (math.log(2000) + 1) - math.log(0.025)) / 3000))
    assert found.radius_margin_bound == pytest.approx(4 * (found.radius / model.margin_[0]) ** 2 / 3000)
    assert "vacuous" not in str(found) and "risk at 90% confidence: at most" in str(found)


def test_rows_on_demand_give_the_same_summary():
    whole, lazy = (bounds.summarize(SVC(RBF(), memory=m).fit(*MOONS), MOONS[0])[0] for m in ("1GB", "60kB"))
    assert lazy.capacity == pytest.approx(whole.capacity, rel=0.01) and lazy.training_error == whole.training_error


def test_vacuous_bounds_and_indefinite_kernels_are_called_so():
    assert "vacuous" in str(bounds.summarize(SVC(RBF(100)).fit(*MOONS), MOONS[0])[0])
    (found,) = bounds.summarize(SVC().fit(INDEFINITE, MOONS[1]), INDEFINITE)
    assert found.risk is None and "indefinite" in str(found)
    gram = Linear()(MOONS[0])
    assert not any(map(bounds.is_indefinite, [gram, gram.astype(np.float32), gram + 1e8, gram - 1e3, 0 * gram]))


@given(st.floats(1, 1e9), st.floats(1, 100))
def test_the_risk_bound_never_falls_as_capacity_grows(capacity, factor):
    assert bounds.risk_bound(0, capacity, 100) <= bounds.risk_bound(0, capacity * factor, 100) + 1e-12


def test_selection_avoids_both_extremes():
    selection = srm.select([RBF(1e-3), RBF(2), RBF(1e3)], *MOONS, C=[0.1, 1, 10])
    assert len(selection.candidates) == 9 and selection.model.kernel.gamma == 2
    assert selection.model.score(*make_moons(500, noise=0.2, random_state=1)) > 0.94
    (alone,) = bounds.summarize(selection.model, MOONS[0])
    assert selection.best.bound == pytest.approx(alone.radius_margin_bound, rel=1e-2)
    bound_line = selection.plot().axes[0].lines[0]
    assert list(bound_line.get_ydata()) == [candidate.bound for candidate in selection.candidates]


def test_selection_passes_over_a_hard_margin_that_does_not_exist():
    selection = srm.select(Linear(), *MOONS, C=[np.inf, 1], bound="risk")
    assert selection.best.C == 1 and selection.candidates[0].bound == np.inf


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: srm.select("precomputed", INDEFINITE, MOONS[1]), "indefinite"),
        (lambda: srm.select(RBF(), *MOONS, loss="hinge"), "squared_hinge"),
        (lambda: srm.select([], *MOONS), "nothing to choose"),
        (lambda: bounds.summarize(SVC(RBF()).fit(*MOONS), MOONS[0][:9]), "200 training samples"),
    ],
)
def test_faults_are_named(call, words):
    with pytest.raises(InputError, match=words):
        call()
