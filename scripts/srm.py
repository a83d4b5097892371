"""Choose an RBF width and C by each bound and by five-fold cross-validation, and compare the choices.

Usage: python scripts/srm.py [FIGURE.png]

The data come with scikit-learn. Each of three seeds splits a set in half; errors are on the half that no method
saw. Cross-validation also computes each kernel's matrix only once. The figure follows the first split of the digits.
"""

from timing import timed  # isort: skip

import sys
from functools import partial

import numpy as np
from sklearn import datasets
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.preprocessing import StandardScaler

from svm_core import RBF, SVC, srm


def tasks():
    digits, labels = datasets.load_digits(return_X_y=True)
    yield "Digits, odd against even", digits, labels % 2
    yield "Breast cancer", *datasets.load_breast_cancer(return_X_y=True)
    yield "Wine, three classes", *datasets.load_wine(return_X_y=True)


def by_bound(bound, kernels, X, y):
    return srm.select(kernels, X, y, bound=bound).model


def by_cross_validation(kernels, X, y):
    searches = [GridSearchCV(SVC(), {"C": srm.COSTS}, refit=False).fit(kernel(X), y) for kernel in kernels]
    best = np.argmax([search.best_score_ for search in searches])
    return SVC(kernels[best], **searches[best].best_params_).fit(X, y)


def splits(X, y):
    for seed in range(3):
        train, test, labels, truth = train_test_split(X, y, test_size=0.5, stratify=y, random_state=seed)
        scaler = StandardScaler().fit(train)
        kernels = [RBF(round(4.0**power / X.shape[1], 5)) for power in range(-3, 3)]
        yield kernels, scaler.transform(train), labels, scaler.transform(test), truth


def trial(method, kernels, X, y, test, truth):
    seconds, model = timed(method, kernels, X, y, repeats=1)
    return 1 - model.score(test, truth), seconds


if __name__ == "__main__":
    methods = {bound: partial(by_bound, bound) for bound in ("radius_margin", "support_vectors", "risk")}
    methods["cross-validation"] = by_cross_validation
    figure = srm.select(*next(splits(*next(tasks())[1:]))[:3]).plot()
    if sys.argv[1:]:
        figure.savefig(sys.argv[1])
    print("| Task |", " | ".join(methods), "|\n" + "|---" * 5 + "|")
    for name, X, y in tasks():
        means = [np.mean([trial(method, *split) for split in splits(X, y)], axis=0) for method in methods.values()]
        print(f"| {name} |", " | ".join(f"{error:.1%} in {seconds:.2f} s" for error, seconds in means), "|", flush=True)
