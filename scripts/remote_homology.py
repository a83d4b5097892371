"""The accuracy figures of docs/sensitivity.md. Name the sections to run, or none for all.

python scripts/remote_homology.py scop_fast scop_default scop_neighbourhood scop_sensitive
"""

from timing import compare, row, run, timed  # isort: skip

import os
import tempfile
from collections import defaultdict
from unittest.mock import patch

import numpy as np

import strkernels as sk
from strkernels.evaluation import downloads
from svm_core import SVC, LearnedSum
from svm_core.gram_cache import GramCache

# The SCOP40 superfamilies that share a domain id, or eight 8-mers, with a positive of SCOP 1.53's 23 superfamilies.
TESTED = """a.4.1 a.26.1 a.35.1 a.39.1 a.43.1 a.140.3 b.1.1 b.1.18 b.6.1 b.29.1 b.40.4 b.47.1 b.55.1 b.60.1 b.121.4
b.121.5 b.121.6 b.121.7 c.1.8 c.2.1 c.3.1 c.23.12 c.37.1 c.47.1 g.3.6 g.3.7 g.3.11 g.39.1 g.41.5"""


def compare_top(work, ours, alignment):
    row(work, f"top-1 {ours:.3f}", f"local alignment {alignment:.3f}", ours / alignment)


def development_set():
    """Domains, superfamilies and three folds of whole families, from superfamilies that SCOP 1.53 does not test."""
    tree, rows = defaultdict(lambda: defaultdict(list)), []
    for record in sk.read_fasta(downloads.fetch(downloads.SCOP40)):
        family = record.id.partition("/")[2]
        if (parent := family.rpartition(".")[0]) not in TESTED.split() and len(record.sequence) <= 250:
            tree[parent][family].append(record.sequence)
    chosen = [[tree[parent][family][:4] for family in sorted(tree[parent])[:6]] for parent in sorted(tree)]
    for label, families in enumerate(own for own in chosen if len(own) >= 3 and sum(map(len, own)) >= 8):
        rows += [(text, label, (label + number) % 3) for number, family in enumerate(families) for text in family]
    sequences, labels, folds = zip(*rows, strict=True)
    return list(sequences), np.array(labels), np.array(folds)


def development():
    sequences, labels, folds = development_set()
    cache, alignment = GramCache(sequences, n_jobs=-1), sk.LocalAlignment()
    kernels = {
        "Mismatch": sk.Mismatch(),
        "fast": sk.parse_kernel("fast"),
        "LocalAlignment + Neighbourhood": alignment + sk.Neighbourhood(alignment, sequences),
        "sensitive": sk.parse_kernel("sensitive"),
        "four kernels, equal weights": (four := alignment + sk.Embedding() + sk.Mismatch() + sk.Spectrum()),
        "four kernels, LearnedSum": LearnedSum(four),
    }

    def top_one(kernel):
        right, fixed = 0, None if kernel.learns else cache.matrix(kernel)
        for fold in range(3):
            train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            gram = (cache.matrix(kernel, train, labels[train]) if fixed is None else fixed)[:, train]
            machine = SVC(C=10, class_weight="balanced").fit(gram[train], labels[train])
            right += (machine.predict(gram[test]) == labels[test]).sum()
        return right / len(labels)

    baseline = top_one(alignment)
    for name, kernel in kernels.items():
        compare_top(f"Development set, {name}", top_one(kernel), baseline)


def scop(kernel, name=None):
    seconds, result = timed(sk.benchmark, "scop-1.53", [sk.Method(kernel, name=name)], n_jobs=-1, repeats=1)
    found = result.methods[0].metrics
    ours = f"ROC {found['roc']:.3f}, ROC50 {found['roc50']:.3f}, {seconds:.0f} s"
    row(f"SCOP 1.53, {name or kernel}", ours, "published local alignment 0.925, 0.649", found["roc50"] / 0.649)


def scop_fast():
    scop("fast")


def scop_default():
    scop("LocalAlignment")


def scop_neighbourhood():
    pool = downloads.fetch(downloads.SCOP_SEQUENCES)
    scop(sk.LocalAlignment() + sk.Neighbourhood(sk.LocalAlignment(), pool), "LocalAlignment + Neighbourhood")


def scop_sensitive():
    scop("sensitive")


def scop40_sensitive():
    results = sk.benchmark("scop40", ["sensitive", "LocalAlignment"], n_jobs=-1).methods
    compare_top("SCOP40, unseen families, sensitive", *(result.metrics["accuracy"] for result in results))


def cold_and_warm():
    """The `sensitive` benchmark with an empty cache of embeddings, and then again."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, STRKERNELS_CACHE=folder):
        cold, warm = (timed(scop_sensitive, repeats=1)[0] for _ in range(2))
    compare("SCOP 1.53, sensitive, cached embeddings", warm, "from cold", cold)


if __name__ == "__main__":
    run([development, scop_fast, scop_default, scop_neighbourhood, scop_sensitive, scop40_sensitive, cold_and_warm])
