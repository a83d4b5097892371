"""Time a user's similarity beside a plain loop and on two cores, and the writing of a large matrix.

Usage: python scripts/speed_similarity.py [python] [jitted] [files]
"""

from timing import compare, run, sequences, timed  # isort: skip

import tempfile
from pathlib import Path

import numba
import numpy as np

import strkernels as sk
from strkernels.files.matrices import write_matrix
from strkernels.files.similarities import read_similarities

SCOP = "scop-1.53/scop.1.53.1e-25.fasta"


def shared_triples(a, b):
    return len({a[i : i + 3] for i in range(len(a) - 2)} & {b[i : i + 3] for i in range(len(b) - 2)})


@numba.njit
def dot(a, b):
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@numba.njit
def same_places(a, b):
    total = 0
    for i in range(min(len(a), len(b))):
        total += a[i] == b[i]
    return total


def plain_loop(function, items):
    gram = np.empty((len(items), len(items)))
    for i, item in enumerate(items):
        gram[i, : i + 1] = gram[: i + 1, i] = [function(item, other) for other in items[: i + 1]]
    return gram


def on_one_and_two_cores(name, function, items):
    kernel = sk.Similarity(function)
    loop, expected = timed(plain_loop, function, items)
    one, gram = timed(kernel, items, n_jobs=1)
    first, _ = timed(kernel, items, n_jobs=2, repeats=1)
    two, on_two = timed(kernel, items, n_jobs=2)
    assert np.allclose(gram, expected) and (gram == on_two).all()
    compare(f"{name}, one core", one, "a loop over one triangle", loop)
    compare("The same on two cores, first call", first, "one core", one)
    compare("The same on two cores", two, "one core", one)


def python(count=600):
    """The first call on two cores includes starting the workers."""
    on_one_and_two_cores(f"A Python function, {count:,} domains", shared_triples, sequences(SCOP, count))


def jitted(count=4000):
    vectors = np.random.default_rng(0).normal(size=(count, 64))
    on_one_and_two_cores(f"A numba function, {count:,} vectors", dot, vectors)
    on_one_and_two_cores(f"A numba function, {count // 5:,} domains", same_places, sequences(SCOP, count // 5))


def files(count=2000):
    gram, ids = np.random.default_rng(0).random((count, count)), [f"s{number}" for number in range(count)]
    with tempfile.TemporaryDirectory() as folder:
        peer, _ = timed(np.savetxt, Path(folder, "peer.tsv"), gram, fmt="%.17g")
        for name in "gram.tsv", "gram.libsvm":
            seconds, _ = timed(write_matrix, Path(folder, name), gram, ids)
            assert (read_similarities(Path(folder, name)).values == gram).all()
            compare(f"Writing {name}, {count:,} sequences", seconds, "numpy.savetxt", peer)


if __name__ == "__main__":
    run([python, jitted, files])
