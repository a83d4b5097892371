"""The k-mer kernels. Each only says how its masks are weighted."""

from math import comb

from strkernels.kernels.kmers.base import LONGEST_KMER, KmerKernel
from strkernels.kernels.kmers.features import Features, Mask
from strkernels.kernels.kmers.weights import shared_neighbours, weights_by_hidden
from strkernels.sequences.alphabets import TEXT
from strkernels.sequences.reduced import letter_groups
from svm_core.errors import InputError, check_choice, check_number, check_whole

_MOST_MISMATCHES = 16


def _check_mismatches(k: int, m: int) -> None:
    check_whole("k", k, least=1, most=LONGEST_KMER)
    check_whole("m", m, least=0, most=_MOST_MISMATCHES)
    if m >= k:
        raise InputError(f"m ({m}) must be less than k ({k}), or every k-mer matches every other")


class Spectrum(KmerKernel):
    """Σ over k-mers of the product of their counts (Leslie, Eskin and Noble 2002).

    Parameters
    ----------
    k : int
        The length of a k-mer. One that holds a letter outside the alphabet counts for nothing.
    blend : bool
        Sum the spectra of every length from 1 to k.
    presence : bool
        Count a k-mer once in a sequence, however often it occurs.
    both_strands : bool
        For DNA: add the value with the reverse complement.
    groups : str, optional
        A reduced alphabet: "hp2", "dayhoff6", "murphy8", "murphy10", "murphy15", or groups such as "AG,CT".
    normalize : bool
        Divide K(x, y) by √(K(x, x) K(y, y)).
    alphabet : {"protein", "dna", "text"} or str, optional
        Or the letters themselves. Left out, it is protein, and plain nucleotides are refused.

    Examples
    --------
    >>> Spectrum(k=2, normalize=False)(["MKMK", "KMW"])
    array([[5., 1.],
           [1., 2.]])
    """

    def __init__(
        self,
        k: int = 3,
        *,
        blend: bool = False,
        presence: bool = False,
        both_strands: bool = False,
        groups: str | None = None,
        normalize: bool = True,
        alphabet: str | None = None,
    ) -> None:
        self.k = k
        self.blend = blend
        self.presence = presence
        self.both_strands = both_strands
        self.groups = groups
        self.normalize = normalize
        self.alphabet = alphabet

    def _check_shape(self) -> None:
        check_whole("k", self.k, least=1, most=LONGEST_KMER)
        check_choice("blend", self.blend, (True, False))

    def features(self) -> Features:
        return self._from_masks([Mask(k, tuple(range(k)), 1) for k in range(1 if self.blend else self.k, self.k + 1)])


class Mismatch(KmerKernel):
    """The spectrum kernel, each k-mer counting for all within m substitutions of it (Leslie et al. 2004).

    Parameters
    ----------
    k, m : int
        The length of a k-mer, and the substitutions allowed.
    both_strands, groups, normalize, alphabet
        As in `Spectrum`. Text needs its letters listed, since the value depends on their number.

    Examples
    --------
    >>> Mismatch(k=3, m=1, normalize=False)(["MKV"], ["MKV", "MKW", "MWW"])
    array([[58., 20.,  2.]])
    """

    def __init__(
        self,
        k: int = 5,
        m: int = 1,
        *,
        both_strands: bool = False,
        groups: str | None = None,
        normalize: bool = True,
        alphabet: str | None = None,
    ) -> None:
        self.k = k
        self.m = m
        self.both_strands = both_strands
        self.groups = groups
        self.normalize = normalize
        self.alphabet = alphabet

    def _check_shape(self) -> None:
        _check_mismatches(self.k, self.m)
        if self._alphabet == TEXT:
            raise InputError(
                "Mismatch depends on the number of letters: list them as alphabet, or use Wildcard for text"
            )

    def features(self) -> Features:
        k, m, letters = int(self.k), int(self.m), len(letter_groups(self._alphabet, self.groups))
        by_distance = [shared_neighbours(k, m, letters, distance) for distance in range(min(2 * m, k) + 1)]
        return self._from_hidden(k, weights_by_hidden(k, by_distance))


class GappedKmer(KmerKernel):
    """Windows that agree in any k of their places: the kernel of gkm-SVM (Ghandi et al. 2014).

    Two windows at Hamming distance d count C(length − d, k).

    Parameters
    ----------
    length, k : int
        The length of a window, and how many of its places must agree.
    max_mismatches : int, optional
        Pairs of windows farther apart than this count for nothing.
    presence, both_strands, groups, normalize, alphabet
        As in `Spectrum`.

    Examples
    --------
    >>> GappedKmer(length=4, k=2, alphabet="dna", normalize=False)(["ACGT"], ["ACGT", "ACGA", "TCGA"])
    array([[6., 3., 1.]])
    """

    def __init__(
        self,
        length: int = 10,
        k: int = 6,
        max_mismatches: int | None = None,
        *,
        presence: bool = False,
        both_strands: bool = False,
        groups: str | None = None,
        normalize: bool = True,
        alphabet: str | None = None,
    ) -> None:
        self.length = length
        self.k = k
        self.max_mismatches = max_mismatches
        self.presence = presence
        self.both_strands = both_strands
        self.groups = groups
        self.normalize = normalize
        self.alphabet = alphabet

    def _check_shape(self) -> None:
        check_whole("length", self.length, least=1, most=LONGEST_KMER)
        check_whole("k", self.k, least=1)
        if self.k > self.length:
            raise InputError(f"k ({self.k}) must be at most length ({self.length}), being the places kept of it")
        if self.max_mismatches is not None:
            check_whole("max_mismatches", self.max_mismatches, least=0)
            if self.presence and self.max_mismatches < self.length - self.k:
                raise InputError("presence counts gapped k-mers, and max_mismatches counts windows: leave one out")

    def features(self) -> Features:
        length, k = int(self.length), int(self.k)
        farthest = length - k if self.max_mismatches is None else min(length - k, self.max_mismatches)
        return self._from_hidden(length, weights_by_hidden(length, [comb(length - d, k) for d in range(farthest + 1)]))


class Wildcard(KmerKernel):
    """k-mers in which up to m places match any letter (Leslie and Kuang 2004).

    Parameters
    ----------
    k, m : int
        The length of a k-mer, and the most wildcards.
    decay : float
        An occurrence of a pattern with j wildcards counts decay^j, from above 0 to 1.
    presence, both_strands, groups, normalize, alphabet
        As in `Spectrum`.

    Examples
    --------
    >>> Wildcard(k=3, m=1, decay=0.5, normalize=False)(["MKV"], ["MKV", "MKW"])
    array([[1.75, 0.25]])
    """

    def __init__(
        self,
        k: int = 5,
        m: int = 1,
        decay: float = 1,
        *,
        presence: bool = False,
        both_strands: bool = False,
        groups: str | None = None,
        normalize: bool = True,
        alphabet: str | None = None,
    ) -> None:
        self.k = k
        self.m = m
        self.decay = decay
        self.presence = presence
        self.both_strands = both_strands
        self.groups = groups
        self.normalize = normalize
        self.alphabet = alphabet

    def _check_shape(self) -> None:
        _check_mismatches(self.k, self.m)
        check_number("decay", self.decay, most=1)

    def features(self) -> Features:
        decay = 1 if self.decay == 1 else float(self.decay)
        return self._from_hidden(int(self.k), [decay ** (2 * hidden) for hidden in range(self.m + 1)])


class GappyPair(KmerKernel):
    """Pairs of k-mers with 0 to m letters between them, each distance a feature of its own (as in KeBABS).

    Parameters
    ----------
    k, m : int
        The length of each k-mer, and the widest gap. The letters in a gap must belong to the alphabet too.
    presence, both_strands, groups, normalize, alphabet
        As in `Spectrum`.

    Examples
    --------
    >>> GappyPair(k=1, m=1, normalize=False)(["MKV"], ["MKV", "MWV"])
    array([[3., 1.]])
    """

    def __init__(
        self,
        k: int = 1,
        m: int = 1,
        *,
        presence: bool = False,
        both_strands: bool = False,
        groups: str | None = None,
        normalize: bool = True,
        alphabet: str | None = None,
    ) -> None:
        self.k = k
        self.m = m
        self.presence = presence
        self.both_strands = both_strands
        self.groups = groups
        self.normalize = normalize
        self.alphabet = alphabet

    def _check_shape(self) -> None:
        check_whole("k", self.k, least=1, most=LONGEST_KMER // 2)
        check_whole("m", self.m, least=0, most=LONGEST_KMER - 2 * self.k)

    def features(self) -> Features:
        k = int(self.k)
        spans = range(2 * k, 2 * k + self.m + 1)
        return self._from_masks([Mask(span, (*range(k), *range(span - k, span)), 1) for span in spans])
