"""Time and peak memory of the command on large inputs, on all cores.

Usage: python scripts/scale.py [scop40] [streaming] [dna] [dask] [landmarks]
"""

from timing import compare, data, row, run, sequences, timed  # isort: skip

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import joblib
import numpy as np
from protein_tasks import unseen_families

import strkernels as sk
from svm_core import Landmarks


def command(*arguments):
    """The seconds and peak resident bytes of one run."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "strkernels", *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss * 1024


def report(work, seconds, peak):
    print(f"| {work} | {seconds:.0f} s, {peak / 1e9:.2f} GB | | |", flush=True)


def write_sites(path, count, seed=0):
    """Binding sites and their labels: the 12,000 real ones, then copies with a tenth of their bases redrawn."""
    files = sorted(data("encode-tf").glob("*.fasta"))
    records, rng = [record for file in files for record in sk.read_fasta(file)], np.random.default_rng(seed)
    with path.open("w") as file:
        for number in range(count):
            record = records[number % len(records)]
            bases = np.frombuffer(record.sequence.encode(), "S1")
            redrawn = (rng.random(len(bases)) < 0.1) & (number >= len(records))
            bases = np.where(redrawn, np.array(list("ACGT"), "S1")[rng.integers(4, size=len(bases))], bases)
            file.write(f">{record.id}\n{bases.tobytes().decode()}\n")


def dna():
    import gkmsvm

    with tempfile.TemporaryDirectory() as folder:
        write_sites(fasta := Path(folder, "sites.fasta"), 40_000)
        options = "--label-pattern", "(.+)", "--memory", "2GB", "-o", Path(folder, "model")
        seconds, peak = command("train", fasta, *options)
        report("Train on 40,000 × 100 bases, `--memory 2GB`", seconds, peak)
        classes = [[r.sequence for r in sk.read_fasta(fasta) if r.id == label] for label in "10"]
    options = {"kernel_type": "direct", "l": 11, "k": 7, "d": 3, "C": 10, "allow_other_bases": True}
    gkmsvm.train_gkmsvm(classes[0][:50], classes[1][:50], **options)
    peer = timed(gkmsvm.train_gkmsvm, *classes, repeats=1, **options)[0]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    compare("The same", seconds, f"gkmsvm-lite, with no budget ({peak / 1e9:.1f} GB),", peer)


def scop40():
    with tempfile.TemporaryDirectory() as folder:
        options = "--label-pattern", r"/(\w\.\d+\.\d+)", "-o", Path(folder, "model")
        report("Train on all of SCOP40", *command("train", data("scop40/scop40_scopid.fa"), *options))


def streaming():
    with tempfile.TemporaryDirectory() as folder:
        model, queries = Path(folder, "model"), Path(folder, "queries.fasta")
        command("train", data("encode-tf/EP300.train.fasta"), "--label-pattern", "(.+)", "-o", model)
        for count in 100_000, 1_000_000:
            write_sites(queries, count)
            report(f"Classify {count:,} × 100 bases", *command("classify", model, queries, "-o", os.devnull))


def dask():
    from distributed import Client, LocalCluster

    proteins, kernel = sequences("scop-1.53/scop.1.53.1e-25.fasta", 3000), sk.LocalAlignment()
    local, expected = timed(kernel, proteins, n_jobs=2, repeats=2)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        kernel(proteins[:800], n_jobs=-1)
        remote, gram = timed(kernel, proteins, n_jobs=-1, repeats=2)
    np.testing.assert_array_equal(gram, expected)
    compare("Local alignment of 3,000 domains on two Dask workers", remote, "two threads", local)


def landmarks():
    task, exact = unseen_families(1), None
    for count in None, 1000, 300:
        kernel = Landmarks(sk.LocalAlignment(), count) if count else sk.LocalAlignment()
        seconds, model = timed(
            sk.SequenceClassifier(kernel, calibrate=False, n_jobs=-1).fit, task.training, task.labels, repeats=1
        )
        exact, name = exact or seconds, f"{count or 'No'} landmarks among {len(task.training)} domains"
        row(
            name,
            f"{seconds:.1f} s, top-1 {model.score(task.members, task.truth):.3f}",
            "the exact kernel",
            exact / seconds,
        )


if __name__ == "__main__":
    # A child's peak starts at its parent's, so sections that report memory come before those that take much here.
    run([scop40, streaming, dna, dask, landmarks])
