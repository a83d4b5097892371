"""What the speed benchmarks share: data, a stopwatch and a table. Import it first: it holds BLAS to one thread."""

import os
import sys
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

import strkernels as sk


def data(name):
    if "STRKERNELS_DATA" not in os.environ:
        sys.exit("Set STRKERNELS_DATA to the folder of benchmark data; docs/performance.md lists its files.")
    return Path(os.environ["STRKERNELS_DATA"], name)


def sequences(name, count=None, seed=0):
    """The sequences of a data file, or `count` distinct ones drawn from it."""
    found = [record.sequence for record in sk.read_fasta(data(name))]
    if count is None:
        return found
    found = sorted(set(found))
    return [found[i] for i in np.random.default_rng(seed).permutation(len(found))[:count]]


def timed(function, *arguments, repeats=3, **options):
    """The least wall time of up to `repeats` calls, and the result. Calls stop once ten seconds have gone."""
    times = []
    while len(times) < repeats and sum(times) < 10:
        start = time.perf_counter()
        result = function(*arguments, **options)
        times.append(time.perf_counter() - start)
    return min(times), result


def row(work, ours, peer, ratio):
    print(f"| {work} | {ours} | {peer} | {ratio:.2f}x |", flush=True)


def compare(work, ours, peer_name, peer):
    """A row for two times in seconds."""
    row(work, f"{ours:.3g} s", f"{peer_name} {peer:.3g} s", peer / ours)


def run(sections):
    """Run the sections named on the command line, or all of them."""
    by_name = {section.__name__: section for section in sections}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"There is no section {', '.join(unknown)}; choose from {', '.join(by_name)}.")
    print("| Work | strkernels | Beside | Ratio |\n|---|---|---|---|")
    for name in sys.argv[1:] or by_name:
        by_name[name]()
