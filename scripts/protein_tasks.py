"""Splits of the benchmark data into training sequences, held-out members and outsiders."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from timing import data

import strkernels as sk


@dataclass
class Task:
    training: list[str]
    labels: list[str]
    members: list[str]
    truth: list[str]
    outsiders: list[str]


def unseen_families(seed, superfamilies=None):
    """SCOP40 superfamilies of 20 or more, with up to 30% of each held out as whole families.

    Outsiders come from folds with no trained superfamily.
    """
    rng, tree = np.random.default_rng(seed), defaultdict(lambda: defaultdict(list))
    for record in sk.read_fasta(data("scop40/scop40_scopid.fa")):
        superfamily, family = record.id.split("/")[1].rsplit(".", 1)
        tree[superfamily][family].append(record.sequence)
    sizes = {name: sum(map(len, families.values())) for name, families in tree.items()}
    large = sorted(name for name in tree if sizes[name] >= 20)
    chosen = large if superfamilies is None else rng.permutation(large)[:superfamilies].tolist()
    task = Task([], [], [], [], [])
    for name in chosen:
        room = 0.3 * sizes[name]
        for family in rng.permutation(sorted(tree[name])):
            domains = tree[name][family]
            held = len(domains) <= room
            room -= held * len(domains)
            (task.members if held else task.training).extend(domains)
            (task.truth if held else task.labels).extend([name] * len(domains))
    folds = {name.rsplit(".", 1)[0] for name in chosen}
    others = [
        d for name in tree if name.rsplit(".", 1)[0] not in folds for family in tree[name].values() for d in family
    ]
    task.outsiders = rng.permutation(others)[:1000].tolist()
    return task


def genes(seed):
    """Full-length proteins of genes with ten or more, a quarter held out. Outsiders have other gene names."""
    rng, records = np.random.default_rng(seed), sk.read_fasta(data("uniprot/proteins.fasta.gz"))
    named = [(r.sequence, match[1]) for r in records if (match := re.search(r"GN=(\S+)", r.description))]
    named = [named[i] for i in rng.permutation(len(named))]
    common = {gene for gene, count in Counter(gene for _, gene in named).items() if count >= 10}
    inside, spellings = [pair for pair in named if pair[1] in common], {gene.lower() for gene in common}
    held, kept = inside[: len(inside) // 4], inside[len(inside) // 4 :]
    outsiders = [sequence for sequence, gene in named if gene.lower() not in spellings][:600]
    return Task(*map(list, zip(*kept, strict=True)), *map(list, zip(*held, strict=True)), outsiders)


def fragments(proteins, seed, length=50):
    starts = np.random.default_rng(seed).integers([max(len(protein) - length, 0) + 1 for protein in proteins])
    return [protein[start : start + length] for protein, start in zip(proteins, starts, strict=True)]


def digital(proteins):
    """Sequences for pyhmmer, named by their place."""
    from pyhmmer import easel

    alphabet = easel.Alphabet.amino()
    named = (easel.TextSequence(name=str(place), sequence=protein) for place, protein in enumerate(proteins))
    return easel.DigitalSequenceBlock(alphabet, [sequence.digitize(alphabet) for sequence in named])
