"""Measure transduction and the one-class model on the demo's Pfam families.

Usage: python scripts/beyond_classification.py
"""

import numpy as np

import strkernels as sk

DRAWS, LABELS, NU = 5, 20, 0.1
data = sk.demo_families()
records, labels = np.array(data.records, object), np.array(data.labels)


def few_labels(seed, *, proportional):
    """About `LABELS` places, with each family represented equally or by its size."""
    rng, (names, sizes) = np.random.default_rng(seed), np.unique(labels, return_counts=True)
    shares = sizes / sizes.sum() if proportional else np.full(len(names), 1 / len(names))
    counts = np.maximum(np.round(LABELS * shares), 1).astype(int)
    return np.concatenate(
        [rng.permutation(np.flatnonzero(labels == n))[:c] for n, c in zip(names, counts, strict=True)]
    )


def accuracies(known):
    rest, model = np.setdiff1d(np.arange(len(labels)), known), sk.SequenceClassifier("Spectrum(k=3)", calibrate=False)
    return [
        model.fit(records[known], labels[known], unlabelled=extra).score(records[rest], labels[rest])
        for extra in (None, records[rest])
    ]


def one_class(family):
    """The shares accepted of the family's other half, and of every fifth sequence of the other families."""
    own = records[labels == family]
    model = sk.SequenceOneClass(nu=NU).fit(own[::2])
    return [np.mean(model.predict(part) == 1) for part in (own[1::2], records[labels != family][::5])]


if __name__ == "__main__":
    for proportional in True, False:
        found = np.mean([accuracies(few_labels(seed, proportional=proportional)) for seed in range(DRAWS)], axis=0)
        print(
            "In proportion:" if proportional else "Two a family:",
            "inductive {:.1%}, transductive {:.1%}".format(*found),
        )
    large = [name for name, size in zip(*np.unique(labels, return_counts=True), strict=True) if size >= 50]
    found = np.mean([one_class(family) for family in large], axis=0)
    print(f"One class, mean of {len(large)} families:", "members {:.1%}, outsiders {:.1%}".format(*found))
