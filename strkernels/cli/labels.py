"""The options that say where labels come from."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from strkernels.sequences.alphabets import is_text

if TYPE_CHECKING:
    from strkernels.files.training import LabelledRecords


@Parameter(name="*", group="Labels")
@dataclass(frozen=True, kw_only=True)
class Labels:
    """
    Parameters
    ----------
    labels
        A CSV, TSV or xlsx table of ids and labels, with or without a header. Without a label option, a file's
        name is the label of its sequences.
    id_column
        The table's column of ids, by heading or by number from 1.
    label_column
        The table's column of labels, by heading or by number from 1.
    label_pattern
        A regular expression whose first group, in a header, is the label: "family=(\\S+)", or "(.+)" for all of it.
    skip_unlabelled
        Leave out sequences that get no label, and say how many. Otherwise they are an error.
    """

    labels: Annotated[Path | None, Parameter(allow_leading_hyphen=True)] = None
    id_column: str | None = None
    label_column: str | None = None
    label_pattern: str | None = None
    skip_unlabelled: bool = False

    def read(self, inputs: tuple[Path, ...], alphabet: str | None) -> "LabelledRecords":
        return self.read_sets([inputs], alphabet)[0]

    def read_sets(self, sets: list[tuple[Path, ...]], alphabet: str | None) -> list["LabelledRecords"]:
        from strkernels.files.training import Labelling, read_sets

        labelling = Labelling(self.label_pattern, self.labels, self.id_column, self.label_column, self.skip_unlabelled)
        return read_sets(sets, labelling, is_text(alphabet))
