"""Time the DNA kernels beside their peers on one core, and score the default DNA and text classifiers.

Usage: python scripts/speed_kernels.py [gapped] [training] [accuracy] [order]

`order` needs the unrelated PyPI project that shares our import name: install it in an environment of its own,
and set PEER_PYTHON to that interpreter.
"""

import os

os.environ["NUMBA_NUM_THREADS"] = "1"

from timing import compare, data, run, sequences, timed  # isort: skip

import subprocess
import tempfile

import gkmsvm
import numpy as np
from gkmsvm.gram import compute_gram
from gkmsvm.kernels.direct import DirectGkmKernel

import strkernels as sk
from svm_core import roc

PEER = """
import sys, time, numpy as np, strkernels
X, kernel = np.array(sys.stdin.read().split()), eval(sys.argv[1], vars(strkernels))
start = time.perf_counter()
gram = kernel(X, X)
print(time.perf_counter() - start)
np.save(sys.argv[2], gram)
"""


def sites(count, length=100, seed=0):
    """Genomic DNA. Longer sequences are strung from binding sites, and more come from shifting them."""
    files = [f"encode-tf/{name}.{part}.fasta" for name in ("JUND", "CTCF", "EP300") for part in ("train", "test")]
    pool, rng = [site for file in files for site in sequences(file) if "N" not in site], np.random.default_rng(seed)
    joined = "".join(rng.permutation(pool))
    starts = (
        np.arange(count) * length if count * length <= len(joined) else rng.choice(len(joined) - length, count, False)
    )
    return [joined[start : start + length] for start in starts]


def gapped():
    for count, length in (2000, 100), (700, 300), (300, 1000):
        dna = sites(count, length)
        encoded = np.stack([gkmsvm.one_hot_encode(sequence) for sequence in dna])
        for window, k, most, both in (10, 6, None, False), (11, 7, 3, True):
            ours, theirs = (
                sk.GappedKmer(window, k, most, both_strands=both, alphabet="dna"),
                DirectGkmKernel(window, k, d=most, include_rc=both),
            )
            ours(dna[:70]), compute_gram(theirs, encoded[:70])
            (seconds, gram), (peer, expected) = timed(ours, dna), timed(compute_gram, theirs, encoded, repeats=1)
            np.testing.assert_allclose(gram, expected, rtol=1e-6)
            compare(
                f"({window},{k}{',3), both strands' if both else ')'}, {count} × {length}", seconds, "gkmsvm-lite", peer
            )


def labelled(name):
    records = sk.read_fasta(data(name))
    return np.array([record.sequence for record in records]), np.array([record.id for record in records])


def training():
    dna, labels = labelled("encode-tf/EP300.train.fasta")
    queries, classes = sites(100_000), (dna[labels == "1"].tolist(), dna[labels == "0"].tolist())
    options = {"kernel_type": "direct", "l": 11, "k": 7, "d": 3, "C": 10}
    gkmsvm.train_gkmsvm(classes[0][:50], classes[1][:50], **options)(queries[:3000])
    sk.SequenceClassifier().fit(dna[::10], labels[::10]).predict(queries[:3000])
    (seconds, ours), (peer, theirs) = (
        timed(sk.SequenceClassifier().fit, dna, labels),
        timed(gkmsvm.train_gkmsvm, *classes, repeats=1, **options),
    )
    compare("Train on EP300, calibration included", seconds, "gkmsvm-lite", peer)
    (seconds, scores), (peer, expected) = (
        timed(ours.decision_function, queries, repeats=1),
        timed(theirs, queries, repeats=1),
    )
    np.testing.assert_allclose(scores, expected.ravel(), atol=0.01)
    compare("Predict 100,000 sequences, first call", seconds, "gkmsvm-lite", peer)
    compare("The same, again", timed(ours.decision_function, queries)[0], "gkmsvm-lite", timed(theirs, queries)[0])


def accuracy():
    for name in "encode-tf/CTCF", "encode-tf/EP300", "encode-tf/JUND", "text/webkb":
        model, (test, truth) = (
            sk.SequenceClassifier(n_jobs=-1).fit(*labelled(f"{name}.train.fasta")),
            labelled(f"{name}.test.fasta"),
        )
        two = len(model.classes_) == 2
        value = roc.auc(truth == "1", model.decision_function(test)) if two else model.score(test, truth)
        print(f"| {name}: test {'AUC' if two else 'accuracy'} | {value:.4f} | | |")


def order():
    for kernel, expression, count in (
        (sk.Subsequence(3, 0.5, blend=True, alphabet="dna"), "SubsequenceStringKernel(maxlen=3, ssk_lambda=0.5)", 200),
        (sk.WeightedDegree(8, alphabet="dna"), "WeightedDegreeStringKernel(degree=8)", 1500),
    ):
        dna = sites(count)
        with tempfile.TemporaryDirectory() as folder:
            arguments = [os.environ["PEER_PYTHON"], "-c", PEER, expression, "gram.npy"]
            environment = {"OMP_NUM_THREADS": "1"}
            peer = subprocess.check_output(arguments, input=" ".join(dna), text=True, cwd=folder, env=environment)
            seconds, gram = timed(kernel, dna)
            np.testing.assert_allclose(gram, np.load(f"{folder}/gram.npy"), rtol=1e-6)
        compare(f"{type(kernel).__name__}, {count} × 100", seconds, "PyPI's strkernels", float(peer))


if __name__ == "__main__":
    run([gapped, training, accuracy, order])
