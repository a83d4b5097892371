"""Each kernel written straight from its definition, with no thought for speed."""

from collections import Counter
from itertools import combinations, product
from math import comb

import numpy as np
from Bio.Align import substitution_matrices

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
BLOSUM62 = substitution_matrices.load("BLOSUM62")


def gram(pair, X, Y=None):
    return np.array([[pair(x, y) for y in (X if Y is None else Y)] for x in X], float)


def random_sequences(letters, lengths, seed=0):
    rng = np.random.default_rng(seed)
    return ["".join(rng.choice(list(letters), length)) for length in lengths]


def reverse_complement(x):
    return x[::-1].translate(str.maketrans("ACGT", "TGCA"))


def windows(x, k, letters):
    return [x[i : i + k] for i in range(len(x) - k + 1) if not letters or set(x[i : i + k]) <= set(letters)]


def distance(u, v):
    return sum(a != b for a, b in zip(u, v, strict=True))


def dot(a, b):
    return sum(a[feature] * b[feature] for feature in a)


def spectrum(x, letters, k):
    return Counter(windows(x, k, letters))


def mismatch(x, letters, k, m):
    every = list(map("".join, product(letters, repeat=k)))
    return Counter(v for u in windows(x, k, letters) for v in every if distance(u, v) <= m)


def patterns(x, letters, k, hidden):
    places = list(combinations(range(k), hidden))
    return Counter((p, *(a for i, a in enumerate(u) if i not in p)) for u in windows(x, k, letters) for p in places)


def wildcard(x, letters, k, m, decay):
    return Counter({key: n * decay**j for j in range(m + 1) for key, n in patterns(x, letters, k, j).items()})


def gappy_pair(x, letters, k, m):
    return Counter((u[:k], gap, u[-k:]) for gap in range(m + 1) for u in windows(x, 2 * k + gap, letters))


def subsequence(x, letters, k, decay):
    features = Counter()
    for places in combinations(range(len(x)), k):
        if not letters or all(x[i] in letters for i in places):
            features["".join(x[i] for i in places)] += decay ** (places[-1] - places[0] + 1)
    return features


def gapped_kmer(x, y, length, k, most):
    a, b = (np.array([list(u) for u in windows(s, length, "ACGT")]).reshape(-1, length) for s in (x, y))
    distances = np.bincount((a[:, None] != b[None]).sum(axis=2).ravel(), minlength=length + 1)
    return sum(int(distances[d]) * comb(length - d, k) for d in range(min(most, length) + 1))


def weighted_degree(x, y, letters, degree, shift):
    def same(i, j, k):
        return max(i, j) + k <= len(x) and x[i : i + k] == y[j : j + k] and set(x[i : i + k]) <= set(letters)

    return sum(
        2 * (degree - k + 1) / (degree * (degree + 1)) / (2 * (s + 1)) * (same(i + s, i, k) + same(i, i + s, k))
        for k in range(1, degree + 1)
        for i in range(len(x))
        for s in range(shift + 1)
    )


def alignments(x, y, matrix, gap_open, gap_extend):
    """The score of every local alignment: any choice of equally many letters of each, in order."""

    def gaps(places):
        return sum(gap_open + gap_extend * (step - 1) for step in np.diff(places) if step > 1)

    return [
        sum(matrix[x[i]][y[j]] for i, j in zip(rows, columns, strict=True)) - gaps(rows) - gaps(columns)
        for size in range(1, min(len(x), len(y)) + 1)
        for rows in combinations(range(len(x)), size)
        for columns in combinations(range(len(y)), size)
    ]


def local_alignment(x, y, beta=0.4, matrix=BLOSUM62, gap_open=11, gap_extend=1):
    """The usual recursion in log space, a row at a time; tests check it against `alignments`."""
    first, extend, ramp = beta * (gap_open + gap_extend), beta * gap_extend, np.arange(len(y)) * beta * gap_extend
    scores = {a: beta * np.array([matrix[a][b] for b in y]) for a in set(x)}
    match = down = across = np.full(len(y), -np.inf)
    total = 0.0
    for letter in x if y else "":
        above = np.logaddexp(np.logaddexp(match, down), across)
        down = np.logaddexp(match - first, down - extend)
        match = scores[letter] + np.logaddexp(0, np.append(-np.inf, above[:-1]))
        across = np.append(-np.inf, (np.logaddexp.accumulate(np.logaddexp(match, down) - first + ramp) - ramp)[:-1])
        total = np.logaddexp(total, np.logaddexp.reduce(match))
    return total / beta
