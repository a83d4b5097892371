from copy import copy

import numpy as np
import pytest
from scipy import sparse
from sklearn import neighbors, svm
from sklearn.datasets import make_blobs, make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils.estimator_checks import check_estimator

from svm_core import RBF, SVC, SVR, InputError, KNeighborsClassifier, Linear, OneClassSVM, TransductiveSVC, VirtualSVC

X, Y = make_classification(160, 6, n_informative=4, n_classes=4, random_state=0)
GRAM, TWO = RBF(0.2)(X), np.where(Y == 0, "yes", "no")
WEIGHTS = np.random.default_rng(0).uniform(0.2, 3, len(Y))
TIGHT = {"tol": 1e-8}


def same_fit(ours, theirs, *names):
    for name in "support_", "n_support_", "dual_coef_", "intercept_", *names:
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-3, err_msg=name)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "model",
    [
        SVC(tol=1e-10),
        SVC(RBF(), multiclass="ovo", loss="squared_hinge", tol=1e-10),
        SVR(Linear(), tol=1e-10),
        OneClassSVM(RBF(), tol=1e-10),
        KNeighborsClassifier(RBF()),
        # One check labels its classes −1 and 1.
        TransductiveSVC(RBF(), unlabelled=-99, tol=1e-10),
        VirtualSVC(RBF(), copy, tol=1e-10),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_estimator_protocol(model):
    results = check_estimator(model, on_fail=None)
    assert {found["check_name"]: found["exception"] for found in results if found["status"] == "failed"} == {}


@pytest.mark.parametrize("class_weight", [None, "balanced", {"yes": 4}])
def test_binary_agrees_with_scikit_learn(class_weight):
    weights = None if class_weight == "balanced" else WEIGHTS
    ours, theirs = (
        kind(kernel="precomputed", C=3, class_weight=class_weight, **TIGHT).fit(GRAM, TWO, weights)
        for kind in (SVC, svm.SVC)
    )
    same_fit(ours, theirs)
    b = theirs.dual_coef_[0]
    squared_norm = b @ GRAM[np.ix_(theirs.support_, theirs.support_)] @ b
    assert ours.objective_[0] == pytest.approx(squared_norm / 2 - abs(b).sum())
    assert ours.margin_[0] == pytest.approx(squared_norm**-0.5, rel=1e-4) and ours.duality_gap_[0] < 1e-5
    slacks = np.maximum(1 - np.where(TWO == "yes", 1, -1) * theirs.decision_function(GRAM), 0)
    np.testing.assert_allclose(ours.slacks_[:, 0], slacks, atol=1e-4)


def test_many_classes_agree_with_scikit_learn():
    ours, theirs = SVC(RBF(0.2), multiclass="ovo", **TIGHT).fit(X, Y), svm.SVC(gamma=0.2, **TIGHT).fit(X, Y)
    same_fit(ours, theirs, "support_vectors_")
    np.testing.assert_allclose(ours.decision_function(X + 0.3), theirs.decision_function(X + 0.3), atol=1e-4)
    ours = SVC(RBF(0.2), class_weight="balanced", n_jobs=2, **TIGHT).fit(sparse.csr_array(X), Y)
    theirs = OneVsRestClassifier(svm.SVC(gamma=0.2, class_weight="balanced", **TIGHT)).fit(X, Y)
    np.testing.assert_allclose(ours.decision_function(X + 0.3), theirs.decision_function(X + 0.3), atol=1e-4)


def test_the_squared_hinge_agrees_with_liblinear():
    ours = SVC(Linear(), 0.5, None, "ovr", "squared_hinge", 1e-8).fit(X, TWO)
    theirs = svm.LinearSVC(C=0.5, intercept_scaling=100, dual=False, tol=1e-12).fit(X, TWO)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-3)


def test_regression_agrees_with_scikit_learn():
    targets = np.sin(X[:, 0]) + X[:, 1]
    ours = SVR(RBF(0.2), 3, 0.2, **TIGHT).fit(X, targets, WEIGHTS)
    theirs = svm.SVR(gamma=0.2, C=3, epsilon=0.2, **TIGHT).fit(X, targets, WEIGHTS)
    same_fit(ours, theirs)
    np.testing.assert_allclose(ours.predict(X + 0.3), theirs.predict(X + 0.3), atol=1e-4)
    np.testing.assert_allclose(ours.slacks_[:, 0], np.maximum(abs(targets - theirs.predict(X)) - 0.2, 0), atol=1e-4)


@pytest.mark.parametrize("nu", [0.05, 0.5, 0.9])
def test_one_class_agrees_with_scikit_learn(nu):
    ours = OneClassSVM(nu=nu, **TIGHT).fit(GRAM, sample_weight=WEIGHTS)
    theirs = svm.OneClassSVM(kernel="precomputed", nu=nu, **TIGHT).fit(GRAM, sample_weight=WEIGHTS)
    same_fit(ours, theirs, "offset_")
    assert np.mean(OneClassSVM(nu=nu).fit_predict(GRAM) < 0) <= nu
    np.testing.assert_allclose(ours.score_samples(GRAM), theirs.score_samples(GRAM), atol=1e-4)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_a_hard_margin_leaves_no_slack(scale):
    ours = SVC(C=np.inf, **TIGHT).fit(scale * GRAM, TWO)
    theirs = svm.SVC(kernel="precomputed", C=1e9, **TIGHT).fit(GRAM, TWO)
    np.testing.assert_allclose(ours.decision_function(scale * GRAM), theirs.decision_function(GRAM), atol=1e-3)
    assert ours.slacks_.max() < 1e-7 and ours.duality_gap_ < 1e-5 * -ours.objective_


def test_a_narrow_hard_margin_is_found():
    points = np.random.default_rng(0).uniform(-1, 1, (300, 3))
    points[:, 0] += 1e-4 * np.sign(points[:, 0])
    assert SVC(Linear(), C=np.inf).fit(points, points[:, 0] > 0).slacks_.max() < 1e-3


@pytest.mark.parametrize(
    ("gram", "labels"),
    [
        (X @ X.T, TWO),
        ((X @ X.T).astype(np.float32), TWO),
        (X @ X.T + 1e8, TWO),
        (GRAM[np.ix_([*range(50), 0], [*range(50), 0])], [*(Y[:50] == Y[0]), False]),
        (Linear()([[0, 0], [1, 1], [0, 1], [1, 0]]), [0, 0, 1, 1]),
        (np.zeros((4, 4)), [0, 0, 1, 1]),
        (-GRAM, TWO),
    ],
)
def test_classes_that_overlap_have_no_hard_margin(gram, labels):
    with pytest.raises(InputError, match=r"cannot be separated.*finite C"):
        SVC(C=np.inf).fit(gram, labels)


def test_adding_a_constant_changes_nothing():
    plain, shifted = (SVC(C=10).fit(GRAM + shift, Y).decision_function(GRAM + shift) for shift in (0, 1e8))
    np.testing.assert_allclose(shifted, plain, atol=5e-3)


def test_a_warm_start_saves_steps_and_reaches_the_same_optimum():
    warm, cold = SVC(C=10, warm_start=True).fit(GRAM, Y), SVC(C=9).fit(GRAM, Y)
    assert warm.fit(GRAM, Y).n_iter_.sum() == 0
    assert warm.set_params(C=9).fit(GRAM, Y).n_iter_.sum() < cold.n_iter_.sum()
    np.testing.assert_allclose(warm.objective_, cold.objective_, rtol=1e-5)
    assert warm.fit(GRAM[:50, :50], TWO[:50]).dual_coef_.shape[0] == 1


def test_searches_reach_kernel_parameters_and_cut_precomputed_matrices():
    nested = GridSearchCV(SVC(RBF()), {"kernel__gamma": [1e3, 0.2]}).fit(X, Y)
    assert nested.best_score_ == GridSearchCV(SVC(), {"C": [1]}).fit(GRAM, Y).best_score_


def test_neighbours_agree_with_scikit_learn():
    ours, theirs = KNeighborsClassifier(Linear(), 3, "distance"), neighbors.KNeighborsClassifier(3)
    assert (ours.fit(X, TWO).neighbors(X + 0.3) == theirs.fit(X, TWO).kneighbors(X + 0.3)[1]).all()
    assert (ours.predict(X + 0.3) == theirs.predict(X + 0.3)).all()
    assert (KNeighborsClassifier().fit(X @ X.T, Y).predict(X @ X.T) == Y[(X @ X.T).argmax(axis=1)]).all()
    assert KNeighborsClassifier(n_neighbors=2).fit(np.eye(2), ["a", "b"]).predict([[0.1, 0.9]]) == "b"


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csr_matrix])
@pytest.mark.parametrize("centres", [2, 12])
def test_virtual_support_vectors_match_training_on_the_copies(form, centres):
    points, labels = make_blobs(120, centers=centres, center_box=(-30, 30), random_state=1)
    kernel, options = RBF(0.02), {"C": 5, "multiclass": "ovo", **TIGHT}
    model = VirtualSVC(kernel, [lambda row: row * 1.05, lambda row: row * 0.9], **options).fit(form(points), labels)
    pair = labels < 2
    support = SVC(kernel, **options).fit(points[pair], labels[pair]).support_
    copies = np.vstack([factor * points[pair][support] for factor in (1, 1.05, 0.9)])
    expected = SVC(kernel, **options).fit(copies, np.tile(labels[pair][support], 3))
    assert model.objective_[0] == pytest.approx(expected.objective_[0])
    assert model.score(points, labels) > 0.9 and (model.origins_[:120] == np.arange(120)).all()


def test_a_transformation_cannot_harm_the_training_data():
    points = X.copy()
    VirtualSVC(RBF(), lambda row: np.negative(row, out=row)).fit(points, Y)
    assert (points == X).all()


@pytest.mark.parametrize(
    ("model", "inputs", "words"),
    [
        (SVC(), (GRAM[:6, :6], Y[:5]), "6 samples but 5 labels"),
        (SVC(), (Y, GRAM), "2D array"),
        (SVC(), (GRAM[:, :9], Y), "must be square"),
        (SVC(), (np.where(np.eye(160, k=3), np.nan, GRAM), Y), "NaN at row 0, column 3"),
        (SVC(), (np.triu(GRAM), Y), "not symmetric"),
        (SVC(), (GRAM, 0 * Y), "one class"),
        (SVC(), (GRAM, Y, -WEIGHTS), "sample_weight"),
        (SVC("rbf"), (X, Y), "'precomputed' or a Kernel"),
        (SVC(C=0), (GRAM, Y), "C must"),
        (SVC(C=np.nan), (GRAM, Y), "C must"),
        (SVC(loss="log"), (GRAM, Y), "squared_hinge"),
        (SVC(loss="squared_hinge"), (np.tanh(X @ X.T), Y), "indefinite: use loss='hinge'"),
        (SVC(loss="squared_hinge", C=100), (-GRAM, Y), "indefinite: use loss='hinge'"),
        (SVC(memory="much"), (GRAM, Y), "memory must"),
        (SVC(class_weight={"maybe": 2}), (GRAM, TWO), "'maybe'"),
        (SVR(), (GRAM, TWO), "a number for each sample"),
        (SVR(), (GRAM, ["nan"] * 160), "finite"),
        (SVR(epsilon=-1), (GRAM, Y), "epsilon"),
        (OneClassSVM(nu=1.5), (GRAM,), "nu must"),
        (KNeighborsClassifier(n_neighbors=161), (GRAM, Y), "n_neighbors"),
        (VirtualSVC("precomputed", abs), (GRAM, Y), "need a Kernel"),
        (VirtualSVC(RBF(), []), (X, Y), "transformations must"),
        (VirtualSVC(RBF(), lambda row: row[1:]), (X, Y), r"shape \(5,\)"),
    ],
)
def test_faults_are_named(model, inputs, words):
    with pytest.raises(ValueError, match=words):
        model.fit(*inputs)
