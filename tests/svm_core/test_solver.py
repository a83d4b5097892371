import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import make_classification

from svm_core import RBF, SVC, SVR, InputError, Linear, OneClassSVM, Polynomial, PrecomputedRows, Problem, solve
from svm_core.solver.dual import feasible_start
from svm_core.solver.machines import Labelled, solve_all
from svm_core.solver.rows import CachedRows
from svm_core.solver.sources import rows_for

X, Y = make_classification(600, 8, n_informative=5, n_classes=3, random_state=0)
GRAM, ALL, ONES = RBF(0.1)(X), np.arange(600), np.ones(600)
seeds = st.integers(0, 10**6)


def cached(gram, capacity, batch=8):
    return CachedRows(lambda rows: gram[rows], gram.diagonal(), capacity, batch, np.float64)


def small_problem(seed, C, loss="hinge"):
    rng = np.random.default_rng(seed)
    rows = rng.permutation(600)[: rng.integers(2, 90)]
    return Problem.classification(rows, np.arange(len(rows)) % 2 == 0, C * rng.uniform(0.5, 2, len(rows)), loss)


@given(seeds, st.floats(0.01, 100), st.sampled_from(["hinge", "squared_hinge"]), st.sampled_from([1e-6, 0.5]))
def test_the_gap_is_the_primal_less_the_dual(seed, C, loss, tolerance):
    problem = small_problem(seed, C, loss)
    found = solve(PrecomputedRows(GRAM), problem, tolerance=tolerance)
    b, block = found.values, GRAM[np.ix_(problem.rows, problem.rows)]
    slacks = np.maximum(1 - problem.target * (block @ b + found.bias), 0)
    penalty = (problem.high - problem.low) @ slacks if loss == "hinge" else (0.5 / problem.ridge) @ slacks**2
    assert abs(b.sum()) < 1e-9 and (problem.low <= b).all() and (b <= problem.high).all()
    np.testing.assert_allclose(found.slacks, slacks, atol=1e-8)
    assert found.gap == pytest.approx(b @ block @ b / 2 + penalty + found.objective, abs=1e-7)
    assert tolerance > 0.1 or found.gap < 1e-4 * abs(found.objective)


@given(seeds, st.integers(16, 100), st.sampled_from([0.1, 10, np.inf]), st.sampled_from(["hinge", "squared_hinge"]))
def test_rows_on_demand_reach_the_same_optimum(seed, capacity, C, loss):
    problem = small_problem(seed, C, loss)
    whole, lazy = (solve(rows, problem, tolerance=1e-6) for rows in (PrecomputedRows(GRAM), cached(GRAM, capacity)))
    assert lazy.converged and lazy.objective == pytest.approx(whole.objective, rel=1e-7)
    np.testing.assert_allclose(lazy.scores, whole.scores, atol=1e-3)


@given(seeds)
def test_it_ends_at_a_local_optimum_of_an_indefinite_matrix(seed):
    noise = np.random.default_rng(seed).normal(size=(40, 40))
    problem = Problem.classification(np.arange(40), np.arange(40) < 15, np.full(40, 10.0))
    for rows in PrecomputedRows(noise + noise.T), cached(noise + noise.T, 16):
        found = solve(rows, problem)
        slopes = problem.target - (noise + noise.T) @ found.values
        assert slopes[found.values < problem.high].max() - slopes[found.values > problem.low].min() < 1.001e-3
        assert found.objective < 0


@given(seeds, st.floats(0.01, 1))
def test_a_warm_start_is_feasible(seed, nu):
    rng = np.random.default_rng(seed)
    for problem in small_problem(seed, 1), Problem.one_class(ALL[:30], rng.uniform(0.1, 2, 30), nu):
        start = feasible_start(problem, rng.normal(size=len(problem.rows)))
        assert (problem.low <= start).all() and (start <= problem.high).all()
        assert start.sum() == pytest.approx(problem.total, abs=1e-9)


def test_an_index_set_needs_no_copy():
    rows, whole = ALL[::-1][:500], PrecomputedRows(GRAM)
    problem = Problem.classification(rows, Y[rows] == 0, ONES[:500])
    cut = solve(PrecomputedRows(GRAM[np.ix_(rows, rows)]), Problem.classification(ALL[:500], Y[rows] == 0, ONES[:500]))
    tracemalloc.start()
    found, peak = solve(whole, problem), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert whole.matrix is GRAM and peak < GRAM.nbytes / 10
    np.testing.assert_allclose(found.values, cut.values)
    np.testing.assert_allclose(found.scores, GRAM[:, rows] @ found.values + found.bias, atol=1e-9)


def test_classes_share_the_cache_and_skip_rows_that_do_not_matter():
    rows, problems = cached(GRAM, 600, 32), Labelled(ALL, Y, ONES, 10).one_against_rest(3)
    machines = solve_all(rows, problems, n_jobs=2)
    assert rows.computed < min(600, machines.coefficients.nnz)
    np.testing.assert_allclose(machines.objective, solve_all(PrecomputedRows(GRAM), problems).objective, rtol=1e-5)


@pytest.mark.parametrize("kernel", [RBF(0.1), Polynomial(2, 0.1), RBF(0.1) + 0.01 * Linear()])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_every_budget_gives_the_same_machines(kernel, form):
    expected, kinds = SVC(tol=1e-4).fit(kernel(X), Y), []
    for memory in "10MB", "2.5MB", "400kB":
        rows = rows_for(kernel, form(X), memory)
        kinds.append((type(rows), rows.matrix.dtype))
        model = SVC(kernel, tol=1e-4, memory=memory).fit(form(X), Y)
        np.testing.assert_allclose(model.objective_, expected.objective_, rtol=1e-5)
        np.testing.assert_allclose(model.decision_function(X), expected.decision_function(kernel(X)), atol=0.02)
    assert kinds == [(PrecomputedRows, np.float64), (PrecomputedRows, np.float32), (CachedRows, np.float32)]


@pytest.mark.parametrize("model", [SVR(RBF(0.1)), OneClassSVM(RBF(0.1), nu=0.6)])
def test_other_formulations_on_demand(model):
    whole, lazy = (model.set_params(memory=memory).fit(X, Y).objective_ for memory in ("1GB", "400kB"))
    assert lazy == pytest.approx(whole, rel=1e-5)


def test_workers_change_nothing_on_demand():
    one, two = (SVC(RBF(0.1), memory="400kB", n_jobs=jobs).fit(X[:400], Y[:400] == 0) for jobs in (1, 2))
    assert two.objective_ == pytest.approx(one.objective_, rel=1e-5)


def test_training_stays_near_its_budget():
    points = np.random.default_rng(0).normal(size=(4000, 4))
    SVC(RBF(0.1), memory="400kB").fit(X, Y)
    tracemalloc.start()
    SVC(RBF(0.1), memory="8MB").fit(points, points[:, 0] > 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


@pytest.mark.parametrize("memory", ["2.5MB", "400kB"])
def test_a_large_constant_is_not_rounded_to_single_precision(memory):
    shifted = SVC(Polynomial(1, 1, 1e8, kernel=RBF(0.1)), memory=memory).fit(X, Y)
    np.testing.assert_allclose(shifted.decision_function(X), SVC().fit(GRAM, Y).decision_function(GRAM), atol=0.01)


def test_too_small_a_budget_names_one_that_works():
    with pytest.raises(InputError, match="600 items needs at least") as refusal:
        rows_for(RBF(0.1), X, "10kB")
    assert rows_for(RBF(0.1), X, str(refusal.value).split("least ")[1].split(":")[0]).batch


def test_a_bad_row_is_named_when_it_is_computed():
    gram = GRAM.copy()
    gram[77, 5] = np.nan
    with pytest.raises(InputError, match="NaN at row 77, column 5"):
        cached(gram, 20).fetch(np.array([3, 77]))


@pytest.mark.parametrize(
    ("problem", "start", "words"),
    [
        (Problem.classification(ALL + 1, Y == 0, ONES), None, "from 0 to 599"),
        (Problem.classification(ALL[:5], Y == 0, ONES), None, "each of its 5 rows"),
        (Problem.classification(ALL, Y == 0, ONES), 2 * ONES, "outside"),
    ],
)
def test_bad_problems(problem, start, words):
    with pytest.raises(InputError, match=words):
        solve(PrecomputedRows(GRAM), problem, start=start)
