"""Remote-homology benchmarks: can a method find a family that it has never seen, from the rest of its superfamily?"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from strkernels.evaluation import downloads
from strkernels.evaluation.cross_validation import evaluate, with_labels
from strkernels.evaluation.hierarchy import hierarchy_splits
from strkernels.evaluation.membership import read_membership
from strkernels.evaluation.methods import Method, Methods, as_methods, baseline
from strkernels.evaluation.overlap import checksum, repeated_in_training
from strkernels.evaluation.results import Evaluation, Ranking
from strkernels.evaluation.runner import Preview, Runner, choose_alphabet
from strkernels.evaluation.score_tables import finite, read_outside
from strkernels.evaluation.splits import Split
from strkernels.evaluation.statistics import add_statistics
from strkernels.files.fasta import read_fasta
from strkernels.files.tables import TableSource
from strkernels.files.text import is_path, source_name
from strkernels.messages import examples
from strkernels.sequences.alphabets import PROTEIN, Alphabet, is_text
from strkernels.sequences.records import Record, as_items
from svm_core.errors import InputError, check_whole
from svm_core.gram.batch import distinct
from svm_core.memory import Memory
from svm_core.parallel import Progress

_LEAST_MEMBERS = 20


def classic_methods(alphabet: Alphabet = PROTEIN) -> list[Method]:
    """Nearest-neighbour Smith-Waterman and three SVMs; for other alphabets, a baseline and the default SVM."""
    if alphabet != PROTEIN:
        return [baseline(alphabet), Method()]
    return [
        baseline(alphabet),
        Method("SmithWaterman", name="SVM Smith-Waterman"),
        Method("Mismatch(k=5, m=1)", name="SVM mismatch"),
        Method("LocalAlignment", name="SVM local alignment"),
    ]


def benchmark(
    dataset: Any = "scop-1.53",
    methods: Methods | None = None,
    *,
    labels: Any = None,
    membership: TableSource | None = None,
    families: str | Sequence[str] | None = None,
    scores: TableSource | Sequence[TableSource] = (),
    alphabet: str | None = None,
    seed: int = 0,
    memory: Memory = None,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    preview: Preview | None = None,
    **defaults: Any,
) -> Evaluation:
    """Run a benchmark. Only a transductive method sees test sequences in training.

    Parameters
    ----------
    dataset : "scop-1.53", "scop40", path or sequences
        A named benchmark, which is downloaded once or read from the folder `STRKERNELS_DATA`; or your own.
    methods : list of Method, Kernel or str, optional
        Left out: nearest-neighbour Smith-Waterman, and SVMs on the Smith-Waterman, mismatch and
        local-alignment kernels.
    labels : list of str, optional
        For your own sequences, each one's family, such as "c.47.1.10" or "kinases/PKA". Each family of 5 or more is
        held out in turn, if the rest of its superfamily has 10 or more.
    membership : path or data frame, optional
        In place of `labels`, a table with a row for each id and a column for each family: 1 positive training,
        2 negative training, 3 positive test, 4 negative test, 0 unused.
    families : str or list of str
        Run only these.
    scores, alphabet, seed, memory, n_jobs, progress, preview, **defaults
        As in `evaluate`.

    Examples
    --------
    >>> benchmark("scop-1.53", ["Mismatch(k=5, m=1)"], C=1).write("results")  # doctest: +SKIP
    """
    check_whole("seed", seed, least=0)
    chosen, wanted = (
        as_methods(methods or []),
        [families] if isinstance(families, str) else list(map(str, families or ())),
    )
    if labels is not None and membership is not None:
        raise InputError("give labels or a membership table, not both")
    title = f"Benchmark on {source_name(dataset)}" if is_path(dataset) else "Remote-homology benchmark"
    if labels is None and membership is None:
        if _name(dataset, wanted) == "scop40":
            return _scop40(
                chosen or classic_methods(),
                scores=scores,
                alphabet=alphabet,
                seed=seed,
                memory=memory,
                n_jobs=n_jobs,
                progress=progress,
                preview=preview,
                **defaults,
            )
        title = "The SCOP 1.53 remote-homology benchmark"
        dataset, membership = map(downloads.fetch, (downloads.SCOP_SEQUENCES, downloads.SCOP_MEMBERSHIP))
    records = read_fasta(dataset, text=is_text(alphabet)) if is_path(dataset) else as_items(dataset)
    if membership is None:
        splits = hierarchy_splits(with_labels(records, labels)[1], wanted, seed)
    else:
        splits = read_membership(membership, records)
    splits, letters = _only(splits, wanted), choose_alphabet(alphabet, chosen, records)
    chosen = [replace(method, **defaults) for method in chosen or classic_methods(letters)]
    runner = Runner(records, chosen, letters, seed=seed, memory=memory, n_jobs=n_jobs, progress=progress)
    runner.preview(preview, likeness=False)
    return _run_families(title, runner, splits, scores, [dataset, membership])


def _name(dataset: Any, wanted: list[str]) -> str:
    if (name := source_name(dataset).lower()) not in ("scop-1.53", "scop40"):
        raise InputError(
            "choose the benchmark scop-1.53 or scop40, or give your own sequences with their families "
            "(--label-pattern or --labels) or with --membership"
        )
    if name == "scop40" and wanted:
        raise InputError("scop40 is a cross-validation of all its classes, so no family can be chosen")
    return name


def _only(splits: list[Split], wanted: list[str]) -> list[Split]:
    names = [split.name for split in splits]
    if unknown := [name for name in wanted if name not in names]:
        raise InputError(f"these families are absent, or cannot be held out: {examples(unknown)}")
    return [split for split in splits if not wanted or split.name in wanted]


def _run_families(
    title: str, runner: Runner, splits: list[Split], scores: TableSource | Sequence[TableSource], files: list[Any]
) -> Evaluation:
    families, notes = [split.name for split in splits], _repeat_notes(runner.strings, splits) + runner.notes
    outside = read_outside(scores, runner.items, families, [method.title for method in runner.methods])
    templates = [Ranking(split.name, split.test, split.classes[split.test] == 1, np.empty(0)) for split in splits]
    tested_in = {place: own.family for own in templates for place in own.places[own.positive].tolist()}
    results = [
        run.result([replace(own, scores=finite(found[:, 1])) for own, found in zip(templates, run.scores, strict=True)])
        for run in runner.run(splits, None, [tested_in.get(place, "") for place in range(len(runner.ids))])
    ]
    evaluation = Evaluation(
        title,
        f"Each of {len(splits):,} families has its own training and test sets, from {len(runner.ids):,} sequences.",
        runner.ids,
        results + [table.result(templates, notes) for table in outside],
        {"alphabet": runner.alphabet.name, "seed": runner.seed, "data_sha256": checksum(runner.ids, runner.strings)},
        notes,
        files=list(filter(is_path, [*files, *(table.source for table in outside)])),
        heat_map=runner.heat_map,
    )
    return add_statistics(evaluation, distinct(runner.strings)[1], runner.seed)


def _repeat_notes(strings: list[str], splits: list[Split]) -> list[str]:
    notes, repeats = [], repeated_in_training(strings, splits)
    for number, side in enumerate(("negative", "positive")):
        shares = [own[split.classes[split.test] == number].mean() for own, split in zip(repeats, splits, strict=True)]
        if max(shares) > 0:
            notes.append(
                f"From {min(shares):.0%} to {max(shares):.0%} of a family's {side} test sequences also occur in its "
                "training set. They are kept, as in published SCOP figures."
            )
    return notes


def scop40_superfamilies() -> tuple[list[Record], list[str], list[str]]:
    """SCOP40's domains, superfamilies and families, for superfamilies of 20 or more in two families or more."""
    records = read_fasta(downloads.fetch(downloads.SCOP40))
    families = [record.id.rpartition("/")[2] for record in records]
    parents = [family.rpartition(".")[0] for family in families]
    sizes, children = Counter(parents), defaultdict(set)
    for parent, family in zip(parents, families, strict=True):
        children[parent].add(family)
    kept = [place for place, own in enumerate(parents) if sizes[own] >= _LEAST_MEMBERS and len(children[own]) > 1]
    return [records[p] for p in kept], [parents[p] for p in kept], [families[p] for p in kept]


def _scop40(methods: list[Method], **options: Any) -> Evaluation:
    records, superfamilies, families = scop40_superfamilies()
    evaluation = evaluate(records, superfamilies, methods, groups=families, **options)
    evaluation.title = f"SCOP40: {len(records):,} domains in {len(set(superfamilies))} superfamilies"
    evaluation.design = "Cross-validation in 5 folds, with whole SCOP families held out. Each superfamily is a class."
    evaluation.files.append(downloads.fetch(downloads.SCOP40))
    return evaluation
