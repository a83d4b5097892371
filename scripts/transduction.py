"""When unlabelled data helps: text with few labels, each class against the rest.

Usage: python scripts/transduction.py [webkb] [labels] [multiclass] [sentiment] [thrombin]

Pages are rows of sublinear tf-idf. A draw labels some at random, and errors are counted on all the others.
"Threshold" is the inductive SVM with its threshold moved until the classes have their labelled shares, which is
where transduction starts. "True shares" tells the transductive SVM the real class sizes.
"""

from timing import data, timed  # isort: skip

import sys

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from svm_core import SVC, Linear, TransductiveSVC
from svm_core.solver.transduction import apportion

C, DRAWS = 10, 5


def pages(name):
    """The linear Gram matrix of a file with a label line and a text line for each record, and the labels."""
    lines = data(f"text/{name}.fasta").read_text(encoding="utf-8").splitlines()
    rows = TfidfVectorizer(sublinear_tf=True).fit_transform(lines[1::2])
    return Linear()(rows), np.unique(lines[::2], return_inverse=True)[1]


def draw(y, count, seed, stratified):
    """Places of `count` samples that hold every class: at random, or in the classes' own proportions."""
    rng, sizes = np.random.default_rng(seed), np.bincount(y)
    if stratified:
        wanted = np.bincount(apportion(np.zeros((count, len(sizes))), sizes))
        return np.concatenate([rng.permutation(np.flatnonzero(y == c))[:n] for c, n in enumerate(wanted)])
    while len(set(y[known := rng.permutation(len(y))[:count]])) < len(sizes):
        pass
    return known


def errors(gram, y, known):
    others, hidden = np.setdiff1d(np.arange(len(y)), known), np.full(len(y), -1)
    hidden[known] = y[known]
    inductive, block = SVC(C=C).fit(gram[np.ix_(known, known)], y[known]), gram[np.ix_(others, known)]
    scores = inductive.decision_function(block)
    guesses = [
        inductive.predict(block),
        apportion(np.c_[-scores, scores] if scores.ndim == 1 else scores, np.bincount(y[known])),
        *(
            TransductiveSVC(C=C, positive_share=shares).fit(gram, hidden).transduction_[others]
            for shares in (None, np.bincount(y[others]) / len(others))
        ),
    ]
    return [np.mean(guess != y[others]) for guess in guesses]


def show(work, gram, tasks, count, stratified=False):
    runs = [errors(gram, y, draw(y, count, seed, stratified)) for y in tasks for seed in range(DRAWS)]
    means, worse = np.mean(runs, axis=0), sum(run[2] > run[0] for run in runs)
    cells = [f"{work}, {count} {'stratified' if stratified else 'random'} labels", *(f"{e:.1%}" for e in means)]
    print("|", " | ".join([*cells, f"{means[2] / means[0]:.2f}", f"{worse} of {len(runs)}"]), "|", flush=True)


def each_against_rest(y):
    return [(y == number).astype(int) for number in np.unique(y)]


def webkb():
    gram, y = pages("webkb.train")
    for stratified in True, False:
        show("WebKB", gram, each_against_rest(y), 20, stratified)


def labels():
    gram, y = pages("webkb.train")
    for count in 100, 1000:
        show("WebKB", gram, each_against_rest(y), count, stratified=True)


def multiclass():
    gram, y = pages("webkb.train")
    show("WebKB, four classes", gram, [y], 20, stratified=True)


def sentiment():
    gram, y = pages("sentiment.test")
    show("Film reviews", gram, [y], 100, stratified=True)


def thrombin():
    """Only the shape of the KDD Cup 2001 task, with made-up bits: a check of size, which says nothing of accuracy."""
    rng, (size, known, features) = np.random.default_rng(0), (2543, 1909, 139_351)
    y = (np.arange(size) % 45 == 0).astype(int)
    bits = [np.unique(np.r_[rng.integers(features, size=950), rng.integers(300, size=60 * label)]) for label in y]
    ends = np.cumsum([0, *map(len, bits)])
    X = sparse.csr_array((np.ones(ends[-1], bool), np.concatenate(bits), ends), shape=(size, features))
    seconds, model = timed(TransductiveSVC(Linear()).fit, X, np.where(np.arange(size) < known, y, -1), repeats=1)
    print(f"\n{size} × {features} sparse rows: {model.transduction_[known:].sum()} labelled positive, {seconds:.1f} s")


if __name__ == "__main__":
    sections = {section.__name__: section for section in (webkb, labels, multiclass, sentiment, thrombin)}
    if not set(sys.argv[1:]) <= set(sections):
        sys.exit(__doc__)
    print("| Task | Inductive | Threshold | Transductive | True shares | Ratio | Worse in |\n" + "|---" * 7 + "|")
    for name in sys.argv[1:] or sections:
        sections[name]()
