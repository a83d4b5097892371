"""Scanning lists of proteins, and files of any size, with a count of the false domains to expect."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from strkernels.classifier.classifier import SequenceClassifier
from strkernels.domains.formats import annotation_writer
from strkernels.domains.page import Page
from strkernels.domains.scanner import E_VALUE, Annotation, Scanner
from strkernels.files.batches import in_batches, spooled
from strkernels.files.folders import sequence_files
from strkernels.files.output import new_file, refuse_overwriting
from strkernels.files.text import Source
from svm_core.errors import InputError, check_number
from svm_core.parallel import Progress


class DomainTally:
    """Counts over a run of proteins, and how many of their domains are likely to be false."""

    def __init__(self, annotations: Iterable[Annotation] = ()) -> None:
        self.proteins = self.without_domain = 0
        self.notes: Counter[str] = Counter()
        self._e_values = array("d")
        self.add(annotations)

    def add(self, annotations: Iterable[Annotation]) -> None:
        for annotation in annotations:
            self.proteins += 1
            self.without_domain += not annotation.domains
            self.notes.update([annotation.note] if annotation.note else [])
            self._e_values.extend(domain.e_value for domain in annotation.domains)

    @property
    def domains(self) -> int:
        return len(self._e_values)

    @property
    def expected_false(self) -> float:
        """Every protein is taken to risk as many false domains as the weakest one reported stands for."""
        return min(self.proteins * max(self._e_values, default=0), self.domains)

    def bound(self, fdr: float) -> Callable[[Annotation], Annotation]:
        """A function that drops the weakest of these domains, until the expected false share is at most `fdr`."""
        check_number("fdr", fdr, most=1)
        e_values = np.sort(self._e_values)
        weakest = e_values[self.proteins * e_values <= fdr * np.arange(1, len(e_values) + 1)].max(initial=-1)
        return lambda each: replace(each, domains=tuple(d for d in each.domains if d.e_value <= weakest))


def scan(model: SequenceClassifier, X: Any, *, e_value: float = E_VALUE, fdr: float | None = None) -> list[Annotation]:
    """Find every domain of each protein.

    Parameters
    ----------
    model : SequenceClassifier
        Trained on domains of protein families.
    X : sequences
    e_value : float
        The false domains to allow for each protein, whatever its length.
    fdr : float, optional
        Also hold the expected share of false domains among these to this.

    Examples
    --------
    >>> import strkernels as sk
    >>> demo = sk.demo_families()
    >>> model = sk.SequenceClassifier().fit(demo.records[1::12], demo.labels[1::12])
    >>> protein = demo.records[0].sequence + "GSAKDEPT" + demo.records[-1].sequence
    >>> [domain.label for domain in scan(model, [protein])[0].domains]
    ['Cyclin_N', 'fn3']
    """
    annotations = Scanner(model)(X, e_value=e_value)
    return annotations if fdr is None else list(map(DomainTally(annotations).bound(fdr), annotations))


def scan_files(
    model: SequenceClassifier,
    inputs: Source | Sequence[Source],
    output: Source | None = None,
    *,
    gff: bool | None = None,
    html: Source | None = None,
    e_value: float = E_VALUE,
    fdr: float | None = None,
    progress: Progress | None = None,
) -> DomainTally:
    """Write the result of the `scan` command to `output`, or to standard output, a batch at a time.

    `gff` chooses GFF3 over a table; left out, the name of `output` decides. `html` names a page to draw.
    """
    if fdr is not None:
        check_number("fdr", fdr, most=1)
    files, tally, page = sequence_files(inputs), DomainTally(), Page()
    if output and html and Path(output).resolve() == Path(html).resolve():
        raise InputError("the page and the table need different names")
    for path in output, html:
        refuse_overwriting(path, files)
    with ExitStack() as stack:
        write = stack.enter_context(annotation_writer(output, gff))
        draft, scanner = html and stack.enter_context(new_file(html)), Scanner(model)
        records = in_batches(
            files, text=False, against=int(model.training_.lengths.sum()), stage="Scanning", progress=progress
        )
        batches: Iterable[list[Annotation]] = (scanner(batch, e_value=e_value) for batch in records)
        if fdr is not None:
            whole = DomainTally()
            batches = stack.enter_context(spooled(batches, whole.add))
            hold = whole.bound(fdr)
            batches = (list(map(hold, batch)) for batch in batches)
        for batch in batches:
            write(batch)
            tally.add(batch)
            if draft:
                page.add(batch)
        if draft:
            page.write(draft)
    return tally
