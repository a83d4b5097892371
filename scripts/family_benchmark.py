"""Compare kernel SVMs with HMMER's phmmer and a profile HMM for each family, on the same folds.

    python scripts/family_benchmark.py -o results               # the demo's Pfam families
    python scripts/family_benchmark.py -o results families/     # your own, one file each
    python scripts/family_benchmark.py -o results scop40        # whole SCOP families held out

It needs pyhmmer, which the `peers` extra installs, and uses only the public API of strkernels.
"""

import argparse
import shlex
import sys
from functools import partial

import numpy as np
import pyhmmer
from pyhmmer.easel import Alphabet, DigitalSequenceBlock, TextSequence
from pyhmmer.plan7 import Background, Builder

import strkernels as sk

AMINO = Alphabet.amino()
# Weak hits must be reported too, since they are ranked and not cut. HMMER's filters keep their defaults.
ANY_HIT = {"E": 1e9, "domE": 1e9}
ROUNDS = 3


def digital(records) -> DigitalSequenceBlock:
    """Sequences named by their place."""
    texts = (TextSequence(name=str(place), sequence=record.sequence) for place, record in enumerate(records))
    return DigitalSequenceBlock(AMINO, [text.digitize(AMINO) for text in texts])


def phmmer(training, classes, test, *, cpus):
    """Each class's best bit score among its members."""
    scores = np.full((len(test), classes.max() + 1), -np.inf)
    for row, hits in zip(scores, pyhmmer.phmmer(digital(test), digital(training), cpus=cpus, **ANY_HIT), strict=True):
        for hit in hits:
            number = classes[int(hit.name)]
            row[number] = max(row[number], hit.score)
    return scores


def profile(members: DigitalSequenceBlock):
    """Start from the member of median length, then align all members to the model and rebuild it."""
    builder, background = Builder(AMINO), Background(AMINO)
    model = builder.build(sorted(members, key=len)[len(members) // 2], background)[0]
    for _ in range(ROUNDS):
        alignment = pyhmmer.hmmalign(model, members, digitize=True)
        alignment.name = "family"
        model = builder.build_msa(alignment, background)[0]
    return model


def profile_hmm(training, classes, test, *, cpus):
    """The bit score against a model of each class's training members."""
    scores, present = np.full((len(test), classes.max() + 1), -np.inf), np.unique(classes)
    models = [profile(digital(training[place] for place in np.flatnonzero(classes == own))) for own in present]
    for number, hits in zip(present, pyhmmer.hmmsearch(models, digital(test), cpus=cpus, **ANY_HIT), strict=True):
        for hit in hits:
            scores[int(hit.name), number] = hit.score
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("inputs", nargs="*", help="protein files or folders, one file a family; or scop40")
    parser.add_argument("-o", "--output", required=True, help="the folder for the report")
    parser.add_argument("--kernel", action="append", help="an SVM's kernel; may be repeated (LocalAlignment)")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    cpus = max(options.jobs, 0)  # To pyhmmer, 0 is all cores.
    methods = [
        sk.Method(name="phmmer", function=partial(phmmer, cpus=cpus)),
        sk.Method(name="Profile HMM", function=partial(profile_hmm, cpus=cpus)),
        *map(sk.Method, options.kernel or ["LocalAlignment"]),
    ]
    if options.inputs == ["scop40"]:
        result, files = sk.benchmark("scop40", methods, n_jobs=options.jobs), []
    else:
        data = sk.read_labelled(options.inputs) if options.inputs else sk.demo_families()
        result, files = sk.evaluate(data.records, data.labels, methods, n_jobs=options.jobs), data.files
    result.write(options.output, inputs=files, command=shlex.join(["python", *sys.argv]))
    for method in result.methods:
        print(f"{method.name:30}", *(f"{name} {method.metrics[name]:.3f}" for name in ("roc", "roc50", "accuracy")))


if __name__ == "__main__":
    main()
