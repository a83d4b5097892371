"""An HTML page that draws proteins with their domains, and counts families and architectures."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from strkernels.domains.scanner import Annotation
from strkernels.files.text import Source

MOST_DRAWN = 2000
_MOST_ARCHITECTURES = 200
# Paul Tol's light scheme, which suits colour-blind readers and dark text. Every domain is named too.
_COLOURS = ("#77AADD", "#EE8866", "#EEDD88", "#FFAABB", "#99DDFF", "#44BB99", "#BBCC33", "#AAAA00", "#DDDDDD")


class Page:
    """Counts cover every protein; only the first `MOST_DRAWN` with a domain are kept to be drawn."""

    def __init__(self) -> None:
        self._drawn: list[Annotation] = []
        self._domains, self._carriers = Counter[Any](), Counter[Any]()
        self._architectures = Counter[tuple[Any, ...]]()

    def add(self, annotations: Iterable[Annotation]) -> None:
        for annotation in annotations:
            labels = tuple(domain.label for domain in annotation.domains)
            self._architectures[labels] += 1
            self._domains.update(labels)
            self._carriers.update(set(labels))
            if labels and len(self._drawn) < MOST_DRAWN:
                self._drawn.append(annotation)

    def write(self, path: Source) -> None:
        from jinja2 import Environment, PackageLoader

        template = Environment(loader=PackageLoader("strkernels.domains", "."), autoescape=True).get_template(
            "page.html"
        )
        families = self._domains.most_common()
        text = template.render(
            proteins=self._architectures.total(),
            bare=self._architectures[()],
            families=[(label, count, self._carriers[label]) for label, count in families],
            colours={label: _COLOURS[rank % len(_COLOURS)] for rank, (label, _) in enumerate(families)},
            architectures=[pair for pair in self._architectures.most_common(_MOST_ARCHITECTURES) if pair[0]],
            drawn=self._drawn,
            longest=max((annotation.length for annotation in self._drawn), default=1),
        )
        Path(path).write_text(text, encoding="utf-8")
