import os
import subprocess
import sys
from dataclasses import replace

import naive
import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from hypothesis import given
from hypothesis import strategies as st
from naive import AMINO_ACIDS, BLOSUM62, random_sequences
from scipy.special import logsumexp

import strkernels as sk
from strkernels.kernels.alignment.ladder import score_pairs, score_tile
from svm_core import InputError

peptides = st.text("WCAGK", max_size=5)
costs = st.sampled_from([0, 0.5, 1, 3, 11, 1 / 3, 200])


def biopython(X, Y, matrix, gap_open, gap_extend):
    aligner = PairwiseAligner(mode="local", open_gap_score=-gap_open - gap_extend, extend_gap_score=-gap_extend)
    aligner.substitution_matrix = matrix
    return naive.gram(lambda x, y: aligner.score(x, y) if x and y else 0, X, Y)


def related(count=70):
    """Random proteins of uneven length, and relatives with long gaps whose scores pass 8 bits and float32."""
    X = random_sequences(AMINO_ACIDS, np.random.default_rng(0).integers(0, 70, count))
    long, other = random_sequences(AMINO_ACIDS, [420, 60], seed=1)
    return [*X, long, long[:150] + other + long[150:], long[:90] + long[200:], long[200:] + long[:200]]


@given(peptides, peptides, costs, costs, st.sampled_from([0.1, 0.4, 2]))
def test_short_peptides_against_every_alignment(x, y, gap_open, gap_extend, beta):
    scores = np.array([0, *naive.alignments(x, y, BLOSUM62, gap_open, gap_extend)])
    options = {"gap_open": gap_open, "gap_extend": gap_extend, "normalize": False}
    assert sk.SmithWaterman(**options)([x], [y])[0, 0] == pytest.approx(scores.max(), abs=1e-9)
    expected = logsumexp(beta * scores) / beta
    assert sk.LocalAlignment(beta, **options)([x], [y])[0, 0] == pytest.approx(expected, abs=1e-5)
    assert naive.local_alignment(x, y, beta, BLOSUM62, gap_open, gap_extend) == pytest.approx(expected)


def every_way(kernel, X):
    """The matrix from each tier by blocks and by lone pairs, with NaN where a tier alone overflows."""
    packed, tiers = kernel.pack(X), kernel._tiers()
    pairs = np.indices((len(X), len(X))).reshape(2, -1)[::-1].copy()
    for first in range(len(tiers)):
        yield score_tile(tiers[first:], packed, packed, False)
        yield score_pairs(tiers[first:], packed, packed, pairs).reshape(len(X), len(X))


def test_every_integer_tier_agrees_with_biopython():
    X, kernel = sorted(related(), key=len), sk.SmithWaterman(normalize=False)
    assert [tier.table.itemsize for tier in kernel._tiers()] == [1, 2, 4, 8]
    expected = biopython(X, X, BLOSUM62, 11, 1)
    for gram in every_way(kernel, X):
        np.testing.assert_array_equal(gram, expected)


def test_every_summing_tier_agrees_with_log_space():
    X, kernel = sorted(related(34), key=len), sk.LocalAlignment(normalize=False)
    rows = [0, 5, 20, -4, -1]
    expected = naive.gram(naive.local_alignment, [X[i] for i in rows], X)
    assert expected.max() * 0.4 > np.log(np.finfo(float).max)
    for gram in every_way(kernel, X):
        np.testing.assert_allclose(gram[rows], expected, rtol=2e-6)


def test_long_rows_are_swept_in_bands():
    X = random_sequences(AMINO_ACIDS, [700, 1500])
    Y = [X[i % 2][at : at + 12] + X[i % 2][at + 15 : at + 28] for i, at in enumerate(range(0, 660, 10))]
    np.testing.assert_array_equal(sk.SmithWaterman(normalize=False)(X, Y), biopython(X, Y, BLOSUM62, 11, 1))
    expected = naive.gram(naive.local_alignment, Y, X[:1]).T
    np.testing.assert_allclose(sk.LocalAlignment(normalize=False)(X[:1], Y), expected, rtol=2e-6)


@pytest.mark.parametrize("lane_bytes", [16, 32, 64])
def test_every_register_width(lane_bytes):
    """The width is fixed at import, so each gets a process of its own."""
    chosen = "every_integer_tier or every_summing_tier or in_bands or (dna_engines and shape1) or density and 3-200"
    chosen += " or published_example or weighted_degree_is"
    files = [f"{os.path.dirname(__file__)}/test_{name}_kernels.py" for name in ("alignment", "kmer", "order")]  # noqa: PTH120
    arguments = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", chosen, *files]
    run = subprocess.run(
        arguments, env={**os.environ, "SVM_CORE_LANE_BYTES": str(lane_bytes)}, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout


@pytest.mark.parametrize(
    ("name", "gap_open", "gap_extend"),
    [("PAM30", 9, 1), ("GONNET1992", 10, 0.5), ("BLOSUM62", np.pi, 0), ("BLOSUM62", 40_000, 300), ("blosum45", 0, 2)],
)
def test_any_matrix_and_gap_costs(name, gap_open, gap_extend):
    X, matrix = related(40), substitution_matrices.load(name.upper())
    gram = sk.SmithWaterman(name, gap_open, gap_extend, normalize=False)(X)
    np.testing.assert_allclose(gram, biopython(X, X, matrix, gap_open, gap_extend), rtol=1e-9)


def test_a_large_beta_tends_to_smith_waterman():
    X = related(10)
    np.testing.assert_allclose(
        sk.LocalAlignment(70, normalize=False)(X), sk.SmithWaterman(normalize=False)(X), atol=0.2
    )


@pytest.mark.parametrize(
    ("x", "y", "score"),
    [
        ("wwaww", "wwaww", 48),
        ("WWWWAWWWW", "WWWWWWWW", 76),
        ("W" * 3000, "W" * 3000, 33_000),
        ("W" * 7000, "W" * 7001, 77_000),
        ("MKUGOJ", "MKCGKL", 30),
        ("MK-V.L*", "mkvl", 18),
    ],
    ids=range(6),
)
def test_values_that_other_tools_get_wrong(x, y, score):
    assert sk.SmithWaterman(normalize=False)([x], [y])[0, 0] == score


def test_dna_gets_a_dna_matrix():
    X = random_sequences("ACGTN", [30, 40, 50])
    expected = biopython(X, X, substitution_matrices.load("NUC.4.4"), 11, 1)
    np.testing.assert_array_equal(
        sk.SmithWaterman(alphabet="dna", normalize=False)([x.replace("T", "u") for x in X]), expected
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_matrix_file_equals_its_name(tmp_path, encoding):
    path, X = tmp_path / "matrix.txt", related(5)
    path.write_text("My matrix\n\n" + format(BLOSUM62).lower(), encoding, newline="\r\n")
    np.testing.assert_array_equal(sk.SmithWaterman(path)(X), sk.SmithWaterman()(X))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A C\nA 1 2\nC 3 1", "not symmetric"),
        ("A C\nA 1 2\nC 2", "line 3"),
        ("A C\nA 1 x\nC 2 1", "line 2"),
        ("A C\nA 1 0\nC 0 1", "no scores for D"),
        ("BLOSUM63", "neither a file nor"),
        ("SCHNEIDER", "single letters"),
    ],
)
def test_bad_matrices_are_named(text, message):
    with pytest.raises(InputError, match=message):
        sk.SmithWaterman(text)(["MKV"])


def test_a_chromosome_is_refused():
    with pytest.raises(InputError, match="sequence 1 has 200,000 letters"):
        sk.LocalAlignment()(["MKV", "W" * 200_000])


def test_reference_values(data):
    gram = sk.SmithWaterman(gap_open=10, normalize=False)(
        sk.read_fasta(data / "scop-1.53/scop.1.53.1e-25.fasta")[:1000]
    )
    assert (gram.sum(), gram.trace(), gram[0, 1]) == (26103796, 617362, 80)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ("W" * 700 + "C" * 900, "C" * 900 + "W" * 700),
        ("W" * 500 + "C" * 300, "C" * 300 + "W" * 500),
        (long := random_sequences(AMINO_ACIDS, [1500])[0], long),
        (long, long[:400] + long[430:900] + long[:50] + long[950:]),
    ],
    ids=["a later better one", "a later worse one", "itself", "with gaps"],
)
def test_scaled_sums_are_exact_or_passed_on(x, y):
    kernel, expected = sk.LocalAlignment(normalize=False), naive.local_alignment(x, y)
    np.testing.assert_allclose([kernel([x], [y])[0, 0], kernel([y], [x])[0, 0]], expected, rtol=1e-7)


def test_close_relatives_never_need_the_slowest_tier():
    kernel = sk.LocalAlignment(normalize=False)
    packed, pairs = kernel.pack([long, long[:400] + long[430:]]), np.array([[0, 1], [0, 0]])
    *quick, slowest = kernel._tiers()
    found = score_pairs([*quick, replace(slowest, decode=None)], packed, packed, pairs)
    np.testing.assert_allclose(found, score_pairs([slowest], packed, packed, pairs), rtol=1e-7)


@pytest.mark.parametrize("kernel", [sk.SmithWaterman(normalize=False), sk.LocalAlignment(normalize=False)], ids=repr)
@pytest.mark.parametrize("length", [150, 400])
def test_a_family_that_overflows_together_equals_its_pairs(kernel, length):
    parent, *noise = random_sequences(AMINO_ACIDS, [length, *range(1, 71)])
    X = [text[:20] + parent[len(text) // 3 :] + text[20:] for text in noise] + noise[::7]
    rows, columns = np.indices((len(X), len(X))).reshape(2, -1)
    expected = kernel.paired([X[i] for i in rows], [X[j] for j in columns]).reshape(len(X), -1)
    np.testing.assert_allclose(kernel(X), expected, rtol=1e-5)
    np.testing.assert_allclose(kernel(X[5:], X[:60]), expected[5:, :60], rtol=1e-5)
