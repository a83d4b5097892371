"""Time the protein kernels and the solver beside their peers, on one core, checking that results agree.

Usage: python scripts/speed_core.py [alignment] [kmers] [solver] [cores] [memory]
"""

from timing import compare, data, row, run, sequences, timed  # isort: skip

import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyopal
from sklearn import svm
from sklearn.feature_extraction.text import CountVectorizer

import strkernels as sk
import svm_core

SCOP, UNIPROT = "scop-1.53/scop.1.53.1e-25.fasta", "uniprot/proteins.fasta.gz"


def alignment():
    """Cell rates count each distinct pair once, so symmetry and duplicates earn nothing."""
    for name, proteins in ("domains", sequences(SCOP, 3500)), ("full-length", sequences(UNIPROT, 1500, seed=1)):
        proteins = sorted((re.sub("[UOJ]", "X", protein) for protein in proteins), key=len)
        letters, queries = sum(map(len, proteins)), proteins[10::20]
        database, aligner = pyopal.Database(proteins), pyopal.Aligner("BLOSUM62", 12, 1)
        seconds, theirs = timed(opal_scores, aligner, queries, database)
        peer = sum(map(len, queries)) * letters / seconds / 1e9
        for kernel in sk.SmithWaterman(normalize=False), sk.LocalAlignment(normalize=False):
            kernel(proteins[::20])
            seconds, gram = timed(kernel, proteins)
            assert isinstance(kernel, sk.LocalAlignment) or (gram[10::20] == theirs).all()
            rate = (letters**2 + sum(len(protein) ** 2 for protein in proteins)) / 2 / seconds / 1e9
            row(f"{type(kernel).__name__} Gram, {name}", f"{rate:.1f} GCUPS", f"pyopal {peer:.1f}", rate / peer)
            seconds, _ = timed(one_by_one, kernel, queries, proteins)
            rate = sum(map(len, queries)) * letters / seconds / 1e9
            row("The same, one query a call", f"{rate:.1f} GCUPS", f"pyopal {peer:.1f}", rate / peer)


def opal_scores(aligner, queries, database):
    return [[hit.score for hit in aligner.align(query, database)] for query in queries]


def one_by_one(kernel, queries, targets):
    return [kernel([query], targets) for query in queries]


def sparse_spectrum(proteins, k):
    counts = CountVectorizer(analyzer="char", ngram_range=(k, k), lowercase=False).fit_transform(proteins)
    return (counts @ counts.T).toarray()


def kmers():
    for name, proteins in ("domains", sequences(SCOP)), ("full-length", sequences(UNIPROT, 3000, seed=1)):
        plain = np.flatnonzero([not re.search("[BJOUXZ]", protein) for protein in proteins])
        peers = {}
        for k in 3, 5:
            (peers[k], theirs), (ours, gram) = (
                timed(sparse_spectrum, proteins, k),
                timed(sk.Spectrum(k, normalize=False), proteins),
            )
            assert (gram == theirs)[np.ix_(plain, plain)].all()
            compare(f"Spectrum k={k}, {name}", ours, "CountVectorizer", peers[k])
        one, two = (timed(sk.Mismatch(5, m, normalize=False), proteins)[0] for m in (1, 2))
        compare(f"Mismatch (5,1), {name}", one, "CountVectorizer k=3", peers[3])
        compare(f"Mismatch (5,2), {name}", two, "our (5,1)", one)


def solver():
    """Both get each family's own block, already cut out, and both check their input."""
    records = {record.id: record for record in sk.read_fasta(data(SCOP))}
    table = [line.split() for line in data("scop-1.53/all_seq_fam_membership.txt").read_text().splitlines()[1:]]
    roles = np.array([cells[1:] for cells in table], int)
    for kernel in sk.Mismatch(), sk.LocalAlignment():
        gram, seconds, worst = kernel([records[cells[0]] for cells in table], n_jobs=-1), np.zeros(3), 0
        whole = svm_core.PrecomputedRows(gram)
        for role in roles.T:
            rows = np.flatnonzero((role == 1) | (role == 2))
            block, y = gram[np.ix_(rows, rows)], role[rows] == 1
            peer, theirs = timed(svm.SVC(kernel="precomputed", C=10).fit, block, y, repeats=2)
            own, ours = timed(svm_core.SVC(C=10).fit, block, y, repeats=2)
            problem = svm_core.Problem.classification(rows, y, np.full(len(y), 10.0))
            seconds += peer, own, timed(svm_core.solve, whole, problem, repeats=1)[0]
            b = theirs.dual_coef_[0]
            objective = b @ block[np.ix_(theirs.support_, theirs.support_)] @ b / 2 - np.abs(b).sum()
            worst = max(worst, abs(ours.objective_[0] / objective - 1))
        assert worst < 1e-4
        name = type(kernel).__name__
        compare(f"54 `SVC` fits, {name}; objectives within {worst:.0e}", seconds[1], "scikit-learn", seconds[0])
        compare("The same as index sets of one matrix", seconds[2], "scikit-learn", seconds[0])


def cores():
    for name, proteins in ("domains", sequences(SCOP, 2000)), ("full-length", sequences(UNIPROT, 600, seed=1)):
        for kernel in sk.SmithWaterman(), sk.LocalAlignment():
            one, two = (timed(kernel, proteins, n_jobs=jobs)[0] for jobs in (1, 2))
            compare(f"{type(kernel).__name__} on two cores, {name}", two, "one core", one)


def resident(field):
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def peak_growth(kernel, proteins):
    """Bytes that one call adds to the peak of a process that has already loaded the compiled code. Linux only."""
    kernel([*proteins[:150], "W" * 3100, "W" * 700 + "C" * 900, "C" * 900 + "W" * 700])
    Path("/proc/self/clear_refs").write_text("5")
    before = resident("VmRSS")
    kernel(proteins)
    return resident("VmHWM") - before


def memory():
    for name, proteins in ("domains", sequences(SCOP)), ("full-length", sequences(UNIPROT, 3000, seed=1)):
        for kernel in sk.Spectrum(5), sk.Mismatch(5, 1), sk.Mismatch(5, 2), sk.SmithWaterman(), sk.LocalAlignment():
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                peak, result = fresh.submit(peak_growth, kernel, proteins).result(), 8 * len(proteins) ** 2
            row(
                f"Peak memory, {repr(kernel).split('(m')[0].split('(b')[0]}, {name}",
                f"{peak / 1e6:.0f} MB",
                f"the result {result / 1e6:.0f} MB",
                peak / result,
            )


if __name__ == "__main__":
    run([alignment, kmers, solver, cores, memory])
