"""The options that say where labels come from."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import Parameter

from strkernels.cli.options import is_text

if TYPE_CHECKING:
    from strkernels.files.training import LabelledRecords


@Parameter(name="*", group="Labels")
@dataclass(frozen=True, kw_only=True)
class Labels:
    """
    Parameters
    ----------
    label_pattern
        A regular expression whose first group, in a header, is the label. Without a label option, a file's
        name is the label of its sequences.
    """

    label_pattern: str | None = None

    def read(self, inputs: tuple[Path, ...], alphabet: str | None) -> "LabelledRecords":
        from strkernels.files.training import read_labelled

        return read_labelled(inputs, pattern=self.label_pattern, text=is_text(alphabet))
