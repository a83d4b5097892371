"""A named sequence, and the plain strings behind whatever a user passes as sequences."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from strkernels.messages import examples
from svm_core.errors import InputError


@dataclass(frozen=True, slots=True)
class Record:
    """One entry of a sequence file.

    Attributes
    ----------
    id : str
        The header up to its first space.
    description : str
        The whole header without the ``>``, as in Biopython.
    sequence : str
        Residues in upper case without gaps, or a text as it was written.
    origin : str
        The file and line of the header, for messages.
    """

    id: str
    description: str
    sequence: str
    origin: str = field(default="", compare=False, repr=False)


class Named(str):
    """A sequence that is a plain string to everything except kernels that look items up by `id`."""

    id: str


def with_ids(strings: list[str], ids: list[str]) -> list[str]:
    named = list(map(Named, strings))
    for text, name in zip(named, ids, strict=True):
        text.id = name
    return list(named)


def as_items(sequences: Any) -> list[Any]:
    """`sequences` as a list. The keys of a dict, or the text index of a series, become ids."""
    if isinstance(sequences, Mapping) or (getattr(sequences, "ndim", 0) == 1 and len(labelled_index(sequences))):
        return [_with_id(str(key), item) for key, item in sequences.items()]
    if isinstance(sequences, str | bytes | os.PathLike | Record) or _is_biopython(sequences):
        raise InputError(
            f"expected a list of sequences, not one {type(sequences).__name__}: "
            "read a file with read_fasta, or put a single sequence in a list"
        )
    if getattr(sequences, "ndim", 1) != 1 or not hasattr(sequences, "__iter__"):
        shape = f" of shape {sequences.shape}" if hasattr(sequences, "shape") else ""
        raise InputError(f"expected a flat list of sequences, not {type(sequences).__name__}{shape}")
    return sequences.tolist() if hasattr(sequences, "tolist") else list(sequences)


def _with_id(name: str, item: Any) -> Any:
    is_bare = (isinstance(item, str) or _is_biopython(item)) and not hasattr(item, "id")
    return Record(name, name, str(item)) if is_bare else item


def in_order_of(ids: list[str], values: Any) -> Any:
    """`values` as they are, unless they are a dict or a series by id: then those of `ids`, in their order."""
    keys = list(map(str, values)) if isinstance(values, Mapping) else list(labelled_index(values))
    # A series whose index has nothing to do with these ids goes by position, as in scikit-learn.
    if not isinstance(values, Mapping) and (keys == ids or set(keys).isdisjoint(ids)):
        return values
    by_id = {str(key): value for key, value in values.items()}
    if len(by_id) < len(keys):
        raise InputError("these values go by id, and some id has several")
    if missing := [name for name in ids if name not in by_id]:
        raise InputError(f"these values go by id, and there is none for {examples(missing)}")
    return [by_id[name] for name in ids]


def labelled_index(table: Any) -> Any:
    """The index of a data frame or series if it holds names, and otherwise nothing."""
    index = getattr(table, "index", None)
    return index if getattr(index, "inferred_type", None) == "string" else ()


def as_strings(items: list[Any]) -> list[str]:
    """The letters of strings, records, and Biopython's `Seq` and `SeqRecord`."""
    return [item if type(item) is str else _as_string(item, place) for place, item in enumerate(items)]


def as_ids(items: list[Any]) -> list[str]:
    """Each item's id; a bare string is known by its place, from 0."""
    return [str(getattr(item, "id", place)) for place, item in enumerate(items)]


def describe(item: Any, place: int) -> str:
    """How a message names one of the user's sequences."""
    name = f"sequence {item.id!r}" if hasattr(item, "id") else f"sequence {place}"
    return f"{item.origin}: {name}" if getattr(item, "origin", "") else name


def _as_string(item: Any, place: int) -> str:
    if isinstance(item, Record):
        return item.sequence
    if isinstance(item, str) or _is_biopython(item):
        return str(getattr(item, "seq", item))
    raise InputError(
        f"sequence {place} is {type(item).__name__} {item!r:.40}, not a string or record. "
        "Are the sequences and labels swapped?"
    )


def _is_biopython(item: Any) -> bool:
    return any(kind.__module__ in ("Bio.Seq", "Bio.SeqRecord") for kind in type(item).__mro__)
