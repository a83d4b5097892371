"""How well `scan` finds domains strung between unrelated ones, beside phmmer and profile HMMs.

Usage: python scripts/domain_scan.py [demo] [remote] [shuffled] [speed]
"""

from timing import data, row, run, sequences, timed  # isort: skip

import os

import numpy as np
import pyfamsa
import pyhmmer
from protein_tasks import Task, digital, unseen_families

import strkernels as sk

# The scanner was designed on the splits of seeds 0 and 1.
SEED = int(os.environ.get("SEED", 2))
# SCOP folds that hold a demo family or its relatives.
DEMO_FOLDS = ("a.74", "b.1", "b.49", "c.1", "c.37", "c.82", "c.135", "d.58", "d.144", "f.35", "f.41")


def strung(task, rng):
    """Proteins of one to three held-out domains between outsiders, and each domain's (protein, start, end, label)."""
    order, proteins, truth = rng.permutation(len(task.members)).tolist(), [], []
    while order:
        protein = str(rng.choice(task.outsiders))
        for place in [order.pop() for _ in range(min(rng.integers(1, 4), len(order)))]:
            truth.append((len(proteins), len(protein) + 1, len(protein) + len(task.members[place]), task.truth[place]))
            protein += task.members[place] + str(rng.choice(task.outsiders))[: rng.integers(5, 200)]
        proteins.append(protein)
    return proteins, truth


def marked(hits, truth):
    """Whether each of the ranked hits, given as (E-value, protein, start, end, label), finds a new domain.

    A hit that mostly overlaps a better one is dropped first, for every method alike.
    """
    kept, missing, marks = {}, set(truth), []
    for _, protein, start, end, label in sorted(hits):
        others = kept.setdefault(protein, [])
        if any(min(end, b) - max(start, a) > 0.3 * min(end - start, b - a) for a, b in others):
            continue
        others.append((start, end))
        own = [t for t in missing if (t[0], t[3]) == (protein, label)]
        found = [t for t in own if 2 * (min(end, t[2]) - max(start, t[1]) + 1) >= max(end, t[2]) - min(start, t[1]) + 1]
        missing -= set(found[:1])
        marks.append(bool(found))
    return np.array(marks)


def ours(model, proteins, **options):
    annotations = enumerate(sk.scan(model, proteins, **options))
    return [(d.e_value, place, d.start, d.end, d.label) for place, each in annotations for d in each.domains]


def by_phmmer(task, proteins):
    results = enumerate(pyhmmer.hmmer.phmmer(digital(proteins), digital(task.training)))
    return [
        (d.i_evalue, place, d.alignment.hmm_from, d.alignment.hmm_to, task.labels[int(hit.name)])
        for place, hits in results
        for hit in hits
        for d in hit.domains
    ]


def profile(name, members):
    alphabet = pyhmmer.easel.Alphabet.amino()
    aligned = pyfamsa.Aligner(threads=1).align(
        [pyfamsa.Sequence(str(i).encode(), s.encode()) for i, s in enumerate(members)]
    )
    rows = [pyhmmer.easel.TextSequence(name=s.id.decode(), sequence=s.sequence.decode()) for s in aligned]
    msa = pyhmmer.easel.TextMSA(name=name, sequences=rows).digitize(alphabet)
    return pyhmmer.plan7.Builder(alphabet).build_msa(msa, pyhmmer.plan7.Background(alphabet))[0]


def by_profiles(task, proteins):
    names = sorted(set(task.labels))
    profiles = [
        profile(n, [s for s, label in zip(task.training, task.labels, strict=True) if label == n]) for n in names
    ]
    results = zip(names, pyhmmer.hmmer.hmmsearch(profiles, digital(proteins)), strict=True)
    return [
        (d.i_evalue, int(hit.name), d.env_from, d.env_to, n) for n, hits in results for hit in hits for d in hit.domains
    ]


def contest(name, task):
    proteins, truth = strung(task, np.random.default_rng(SEED))
    model = sk.SequenceClassifier(n_jobs=-1).fit(task.training, task.labels)
    marks = marked(ours(model, proteins), truth)
    print(f"| {name}, defaults: recall; precision | {marks.sum() / len(truth):.3f}; {marks.mean():.3f} | | |")
    rankings = [
        marked(hits, truth)
        for hits in (ours(model, proteins, e_value=1), by_phmmer(task, proteins), by_profiles(task, proteins))
    ]
    for false in 5, 20, 50:
        found = [int(ranking[np.cumsum(~ranking) <= false].sum()) for ranking in rankings]
        peers = f"phmmer {found[1]}; profile HMMs {found[2]}"
        row(f"{name}: found of {len(truth)}, at {false} false", found[0], peers, found[0] / max(*found[1:], 1))


def demo():
    families, rng = sk.demo_families(), np.random.default_rng(SEED)
    domains, labels = np.array([record.sequence for record in families.records]), np.array(families.labels)
    held = rng.random(len(labels)) < 0.25
    scop = sk.read_fasta(data("scop40/scop40_scopid.fa"))
    unrelated = [r.sequence for r in scop if r.id.split("/")[1].rsplit(".", 2)[0] not in DEMO_FOLDS]
    parts = domains[~held], labels[~held], domains[held], labels[held]
    contest("Demo families", Task(*(part.tolist() for part in parts), rng.permutation(unrelated)[:1000].tolist()))


def remote():
    contest("Unseen SCOP40 families", unseen_families(SEED, 40))


def demo_model(n_jobs):
    families = sk.demo_families()
    return sk.SequenceClassifier(n_jobs=-1).fit(families.records, families.labels).set_params(n_jobs=n_jobs)


def shuffled():
    rng = np.random.default_rng(SEED)
    proteins = ["".join(rng.permutation(list(p))) for p in sequences("uniprot/proteins.fasta.gz", 1500, SEED)]
    print(f"| Domains in {len(proteins)} shuffled proteins | {len(ours(demo_model(-1), proteins))} | | |")


def speed():
    model, proteins = demo_model(1), sequences("uniprot/proteins.fasta.gz", 1000, SEED)
    sk.scan(model, proteins[:5])
    scanning, classifying = timed(sk.scan, model, proteins, repeats=1)[0], timed(model.classify, proteins, repeats=1)[0]
    row(
        f"`scan` of {len(proteins)} proteins",
        f"{scanning:.3g} s",
        f"`classify` {classifying:.3g} s",
        scanning / classifying,
    )


if __name__ == "__main__":
    run([demo, remote, shuffled, speed])
