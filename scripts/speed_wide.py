"""Time every kernel, estimator and command on inputs of many shapes, and list them worst first.

Usage: python scripts/speed_wide.py [proteins] [dna] [text] [vectors] [estimators] [reading] [commands]

Each is set beside its fastest installable peer, on one core unless the row says otherwise. Where there is no peer,
it is set beside the rate at which its inner loop runs on uniform input. No setting was tuned on these inputs.
"""

import os

os.environ["NUMBA_NUM_THREADS"] = "1"

from timing import data, sequences, timed  # isort: skip

import re
import subprocess
import sys
import tempfile
from itertools import combinations
from pathlib import Path

import gkmsvm
import numpy as np
import pyopal
from Bio import SeqIO
from Bio.SeqIO.FastaIO import SimpleFastaParser
from gkmsvm.gram import compute_gram
from gkmsvm.kernels.direct import DirectGkmKernel
from scipy.sparse import csr_array
from sklearn import metrics, neighbors, svm
from sklearn.feature_extraction.text import CountVectorizer
from speed_core import opal_scores, sparse_spectrum
from speed_kernels import sites

import strkernels as sk
import svm_core
from strkernels.demo import demo_folder

RNG, ROWS = np.random.default_rng(9), []
AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


def seconds(function, *arguments, **options):
    """The best of two calls and up to a second of further ones. A long call is timed once."""
    first = timed(function, *arguments, repeats=1, **options)[0]
    if first > 8:
        return first
    second = timed(function, *arguments, repeats=1, **options)[0]
    more = min(int(1 / second), 200)
    return min(first, second, timed(function, *arguments, repeats=more, **options)[0] if more else second)


def record(work, ours, peer_name, peer):
    ROWS.append(
        (peer / ours, f"| {work} | {1000 * ours:.3g} ms | {peer_name} {1000 * peer:.3g} ms | {peer / ours:.2f}x |")
    )
    print(ROWS[-1][1], file=sys.stderr, flush=True)


def protein_sets(letters):
    """Inputs of about so many `letters` in all, but for the tiny one and that of ten times the pairs."""
    whole = [re.sub("[^" + AMINO_ACIDS + "]", "A", p) for p in sequences("uniprot/proteins.fasta.gz", 9000, seed=9)]
    domains = [re.sub("[^" + AMINO_ACIDS + "]", "A", p) for p in sequences("scop40/scop40_scopid.fa", 11000, seed=9)]

    def first(pool, size):
        return pool[: np.searchsorted(np.cumsum(list(map(len, pool))), size)]

    def mutated(protein):
        return "".join(
            np.where(RNG.random(len(protein)) < 0.2, RNG.choice(list(AMINO_ACIDS), len(protein)), list(protein))
        )

    by_length, parent = sorted(whole, key=len), next(p for p in whole if 550 < len(p) < 650)
    return {
        "10 domains": domains[:10],
        "domains": first(domains, letters),
        "ten times the pairs": first(domains, 3.2 * letters),
        "peptides": [p[5 : 5 + RNG.integers(8, 16)] for p in whole[: min(letters // 40, 3000)]],
        "full-length": first(whole, letters),
        "very uneven": first(by_length[::-4], letters / 2) + first(by_length[::4], letters / 2),
        "repeats": first([mutated(p[5 : 5 + RNG.integers(1, 4)] * 100) for p in whole[: letters // 100]], letters),
        "one family": [mutated(parent) for _ in range(letters // 1200)],
    }


def opal_gram(proteins):
    """pyopal on a sample of queries, scaled to half of all pairs."""
    ordered = sorted(proteins, key=len)
    queries, aligner = ordered[len(ordered) // 40 :: len(ordered) // 20 + 1], pyopal.Aligner("BLOSUM62", 12, 1)
    return (
        seconds(opal_scores, aligner, queries, pyopal.Database(ordered))
        * sum(map(len, ordered))
        / sum(map(len, queries))
        / 2
    )


def masked_counts(proteins, span, masks):
    """Sparse counts of masked k-mers, built by NumPy: quicker than any installable package for these kernels."""
    codes = np.searchsorted(list(AMINO_ACIDS.encode()), np.frombuffer("".join(proteins).encode(), np.uint8))
    owners = np.repeat(np.arange(len(proteins)), list(map(len, proteins)))
    starts, gram = np.flatnonzero(owners[: 1 - span] == owners[span - 1 :]), 0
    for kept in masks:
        keys = sum(codes[starts + place] * 20**digit for digit, place in enumerate(kept))
        counts = csr_array(
            (np.ones(len(keys), np.int32), (owners[starts], keys)), shape=(len(proteins), 20 ** len(kept))
        )
        gram = gram + (counts @ counts.T).toarray()
    return gram


def hiding(k, most):
    return [kept for hidden in range(most + 1) for kept in combinations(range(k), k - hidden)]


def proteins():
    for name, X in protein_sets(60_000).items():
        peer = opal_gram(X)
        record(f"SmithWaterman, {name}", seconds(sk.SmithWaterman(normalize=False), X), "pyopal", peer)
        record(f"LocalAlignment, {name}", seconds(sk.LocalAlignment(), X), "pyopal's Smith-Waterman", peer)
    uniform = ["".join(RNG.choice(list(AMINO_ACIDS), 100)) for _ in range(128)]
    per_cell = seconds(sk.Subsequence(normalize=False), uniform[:64], uniform[64:]) / 6400**2
    for name, X in protein_sets(15_000).items():
        record(
            f"Subsequence, {name}", seconds(sk.Subsequence(), X), "its inner loop", per_cell * sum(map(len, X)) ** 2 / 2
        )
    for name, X in protein_sets(200_000).items():
        record(f"Spectrum, {name}", seconds(sk.Spectrum(), X), "CountVectorizer", seconds(sparse_spectrum, X, 3))
        record(f"Mismatch, {name}", seconds(sk.Mismatch(), X), "SciPy", seconds(masked_counts, X, 5, hiding(5, 2)))
    X = protein_sets(200_000)["domains"]
    record("Wildcard, domains", seconds(sk.Wildcard(), X), "SciPy", seconds(masked_counts, X, 5, hiding(5, 1)))
    pairs = [(0, gap) for gap in range(1, 7)]
    record("GappyPair(1, 5), domains", seconds(sk.GappyPair(1, 5), X), "SciPy", seconds(masked_counts, X, 7, pairs))
    database, aligner = pyopal.Database(sorted(X, key=len)), pyopal.Aligner("BLOSUM62", 12, 1)
    against = sk.SmithWaterman(normalize=False).against(X)
    record(
        "SmithWaterman, one against many",
        seconds(against, X[:1]),
        "pyopal",
        seconds(opal_scores, aligner, X[:1], database),
    )
    vectorizer = CountVectorizer(analyzer="char", ngram_range=(3, 3), lowercase=False)
    peer = seconds(lambda: (counts := vectorizer.fit_transform(X)) @ counts[:1].T)
    record("Spectrum, one against many", seconds(sk.Spectrum(), X[:1], X), "CountVectorizer", peer)
    for kernel in sk.SmithWaterman(), sk.Mismatch():
        record(f"{type(kernel).__name__}, two cores", seconds(kernel, X, n_jobs=2), "one core", seconds(kernel, X))


def dna():
    ours, theirs = sk.GappedKmer(11, 7, 3, both_strands=True, alphabet="dna"), DirectGkmKernel(11, 7, d=3)
    repeats = [
        "".join(np.where(RNG.random(100) < 0.1, RNG.choice(list("ACGT"), 100), list(s[:2] * 50)))
        for s in sites(300, seed=9)
    ]
    for name, X in {
        "10 sites": sites(10, seed=9),
        "500 × 200": sites(500, 200, 9),
        "1,500 × 30": sites(1500, 30, 9),
        "20 × 5,000": sites(20, 5000, 9),
        "repeats": repeats,
    }.items():
        encoded = np.stack(list(map(gkmsvm.one_hot_encode, X)))
        record(f"GappedKmer, {name}", seconds(ours, X), "gkmsvm-lite", seconds(compute_gram, theirs, encoded))
    X = sites(3000, seed=9)
    encoded = np.stack(list(map(gkmsvm.one_hot_encode, X)))
    record(
        "GappedKmer, one against many",
        seconds(ours, X[:1], X),
        "gkmsvm-lite",
        seconds(compute_gram, theirs, encoded[:1], encoded),
    )


def text():
    pages = sequences("text/webkb.train.fasta")
    for name, X in ("10 pages", pages[:10]), ("2,803 pages", pages):
        peer = seconds(lambda X=X: metrics.pairwise.cosine_similarity(CountVectorizer().fit_transform(X)))
        record(f"Words, {name}", seconds(sk.Words(), X), "CountVectorizer", peer)


def vectors():
    for rows, width in (10, 10), (3000, 20), (3000, 500):
        X = RNG.normal(size=(rows, width))
        for kernel, peer in (
            (svm_core.Linear(), metrics.pairwise.linear_kernel),
            (svm_core.Polynomial(), metrics.pairwise.polynomial_kernel),
            (svm_core.RBF(1 / width), metrics.pairwise.rbf_kernel),
        ):
            record(f"{type(kernel).__name__}, {rows} × {width}", seconds(kernel, X), "scikit-learn", seconds(peer, X))


def estimators():
    for size in 30, 1000, 10_000:
        X = RNG.normal(size=(size, 30))
        target, rbf = X[:, 0] * X[:, 1] + X[:, 2] + RNG.normal(size=size) / 2, svm_core.RBF(1 / 30)
        for name, ours, theirs, y in (
            ("SVC", svm_core.SVC(rbf, C=10), svm.SVC(C=10, gamma=1 / 30), target > 0),
            ("SVR", svm_core.SVR(rbf), svm.SVR(gamma=1 / 30), target),
            ("OneClassSVM", svm_core.OneClassSVM(rbf), svm.OneClassSVM(gamma=1 / 30), None),
            (
                "KNeighborsClassifier",
                svm_core.KNeighborsClassifier(svm_core.Linear(), 3, "distance"),
                neighbors.KNeighborsClassifier(3),
                target > 0,
            ),
        ):
            times = [seconds(lambda model=model, X=X, y=y: model.fit(X, y).predict(X)) for model in (ours, theirs)]
            record(f"{name}, fit and predict {size:,}", times[0], "scikit-learn", times[1])
    y, scores = RNG.random(10**6) < 0.1, RNG.random(10**6)
    record(
        "ROC of a million scores",
        seconds(svm_core.roc.auc, y, scores),
        "scikit-learn",
        seconds(metrics.roc_auc_score, y, scores),
    )


def reading():
    path = data("scop40/scop40_scopid.fa")
    with path.open() as file:
        peer = seconds(lambda: file.seek(0) or list(SimpleFastaParser(file)))
    ours = seconds(sk.read_fasta, path)
    record("read_fasta, SCOP40", ours, "SimpleFastaParser", peer)
    record("read_fasta, SCOP40", ours, "SeqIO.parse", seconds(lambda: list(SeqIO.parse(path, "fasta"))))


def commands():
    """A command that does little is set beside the import of numba and scikit-learn's estimator protocol."""

    def python(*arguments):
        subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)

    imports, families = (
        seconds(python, "-c", "import numba, sklearn.base"),
        [demo_folder() / f"{name}.fasta" for name in ("fn3", "RRM_1")],
    )
    with tempfile.TemporaryDirectory() as folder:
        model, one, out = (Path(folder, name) for name in ("model", "one.fasta", "out"))
        one.write_text(">one\n" + sk.read_fasta(families[0])[0].sequence)
        for name, arguments in {
            "--help": [],
            "train": [*families, "-o", model],
            "classify": [model, one],
            "scan": [model, one],
            "info": [model],
            "gram": [one],
            "explain": [model, one, "-o", out],
            "evaluate": [*families, "-o", out],
            "roc": [out / "scores.tsv", "-o", Path(folder, "roc")],
        }.items():
            python("-m", "strkernels", name, *arguments)
            record(
                f"`strkernels {name}`, tiny input",
                seconds(python, "-m", "strkernels", name, *arguments),
                "the imports",
                imports,
            )


if __name__ == "__main__":
    for section in proteins, dna, text, vectors, estimators, reading, commands:
        if section.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            section()
    print("| Work | strkernels | Beside | Ratio |\n|---|---|---|---|", *(line for _, line in sorted(ROWS)), sep="\n")
