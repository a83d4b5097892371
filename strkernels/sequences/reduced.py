"""Reduced alphabets, in which a group of alike letters counts as one."""

import re
from collections import Counter

from strkernels.sequences.alphabets import PROTEIN, Alphabet
from svm_core.errors import InputError

# Hydrophobic and polar; Dayhoff's six; and Murphy, Wallqvist and Levy (2000).
REDUCED = {
    "hp2": "ACFGILMPVWY,DEHKNQRST",
    "dayhoff6": "AGPST,C,DENQ,FWY,HKR,ILMV",
    "murphy8": "LVIMC,AG,ST,P,FYW,EDNQ,KR,H",
    "murphy10": "LVIM,C,A,G,ST,P,FYW,EDNQ,KR,H",
    "murphy15": "LVIM,C,A,G,S,T,P,FY,W,E,D,N,Q,KR,H",
}


def letter_groups(alphabet: Alphabet, groups: object) -> list[str]:
    """The letters that share each code. A letter that `groups` leaves out stands alone."""
    if groups is None:
        return list(alphabet.letters)
    text = REDUCED.get(str(groups).lower(), groups) if alphabet == PROTEIN else groups
    listed = re.findall(r"[^,;\s]+", text.upper()) if isinstance(text, str) else []
    counts = Counter("".join(listed))
    if not listed or any(count > 1 or letter not in alphabet.letters for letter, count in counts.items()):
        raise InputError(
            f"groups must be one of {', '.join(REDUCED)} (for proteins), or groups of the alphabet's letters such as "
            f"'ILV,DE' with none twice; not {groups!r}"
        )
    found = listed + [letter for letter in alphabet.letters if letter not in counts]
    if len(found) < 2:
        raise InputError("groups must leave two groups or more")
    return found
