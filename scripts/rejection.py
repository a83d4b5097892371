"""How well the default classifier assigns members and rejects outsiders, and how fast beside phmmer.

Usage: python scripts/rejection.py [scop40] [gene_names] [speed]
"""

from timing import compare, row, run, timed  # isort: skip

import numpy as np
import pyhmmer
from protein_tasks import digital, fragments, genes, unseen_families

import strkernels as sk

# The calibration was designed on the splits of seed 0.
SEED = 1


def figure(name, value):
    print(f"| {name} | {value} | | |", flush=True)


def assess(name, task, **more_members):
    model = sk.SequenceClassifier(n_jobs=-1).fit(task.training, task.labels)
    members, outsiders = model.classify(task.members), model.classify(task.outsiders)
    for kind, rows in {"members": members, **{k: model.classify(v) for k, v in more_members.items()}}.items():
        best, labels = (np.array([getattr(r, field) for r in rows]) == task.truth for field in ("best", "label"))
        figure(f"{name}, {len(rows)} {kind}: top-1; assigned and right", f"{best.mean():.3f}; {labels.mean():.3f}")
    figure(f"{name}: outsiders accepted", f"{np.mean([r.status == 'assigned' for r in outsiders]):.3f}")
    truth = np.array([*task.truth, *[None] * len(outsiders)])
    for kind, places in ("members and outsiders", slice(None)), ("members alone", slice(len(members))):
        rows = (members + outsiders)[places]
        chances, right = np.array([r.probability for r in rows]), np.array([r.best for r in rows]) == truth[places]
        error = np.abs(np.bincount((chances * 10).astype(int), chances - right)).sum() / len(rows)
        figure(f"{name}, {kind}: calibration error in ten bins", f"{error:.3f}")
    rows, truth = members[::10] + outsiders, [*task.truth[::10], *[None] * len(outsiders)]
    for kind, kept in ("default", rows), ("fdr 0.1", list(map(sk.Tally(rows).bound(0.1), rows))):
        tally, false = sk.Tally(kept), sum(r.label not in (None, label) for r, label in zip(kept, truth, strict=True))
        counts = f"{tally.statuses['assigned']}; {tally.expected_false:.1f}; {false}"
        figure(f"{name}, mostly outsiders, {kind}: labels; expected false; false", counts)


def scop40():
    assess("SCOP40", unseen_families(SEED))


def gene_names():
    task = genes(SEED)
    assess("Genes", task, fragments=fragments(task.members, SEED))


def phmmer(queries, targets):
    return [hits[0].name if hits else None for hits in pyhmmer.hmmer.phmmer(queries, targets, cpus=1)]


def speed():
    demo, whole = sk.demo_families(), genes(SEED)
    domains = unseen_families(SEED, 50)
    for name, training, labels, queries in (
        ("demo families", [record.sequence for record in demo.records], demo.labels, whole.outsiders[:150]),
        ("50 superfamilies", domains.training, domains.labels, domains.members[:100] + domains.outsiders[:100]),
        ("genes", whole.training, whole.labels, whole.members[:50] + whole.outsiders[:50]),
    ):
        sk.SequenceClassifier().fit(training[::20], labels[::20])
        bare = timed(sk.SequenceClassifier(calibrate=False).fit, training, labels, repeats=1)[0]
        seconds, model = timed(sk.SequenceClassifier().fit, training, labels, repeats=1)
        row(f"Training with calibration, {name}", f"{seconds:.3g} s", f"without {bare:.3g} s", seconds / bare)
        peer = timed(phmmer, digital(queries), digital(training), repeats=1)[0]
        compare(
            f"`classify`, {len(queries)} queries, {name}", timed(model.classify, queries, repeats=1)[0], "phmmer", peer
        )


if __name__ == "__main__":
    run([scop40, gene_names, speed])
