import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from hypothesis import given
from hypothesis import strategies as st

import strkernels as sk
from strkernels.kernels import neighbourhood
from strkernels.sequences.alphabets import AMINO_ACIDS
from svm_core.errors import InputError
from svm_core.gram_cache import GramCache


def relatives(count, seed):
    """Mutants of three ancestors, in turn."""
    letters, rng = np.array(list(AMINO_ACIDS)), np.random.default_rng(seed)
    ancestors = np.random.default_rng(0).choice(letters, (3, 50))
    mutants = (np.where(rng.random(50) < 0.35, rng.choice(letters, 50), ancestors[i % 3]) for i in range(count))
    return ["".join(mutant) for mutant in mutants]


POOL = relatives(18, 1)
QUERIES = [*relatives(9, 2), POOL[0], "WWWW"]


def naive_group(query, most):
    matrix = substitution_matrices.load("BLOSUM62")
    aligner = PairwiseAligner(mode="local", substitution_matrix=matrix, open_gap_score=-12, extend_gap_score=-1)
    ranked = sorted((-aligner.score(query, other), other) for other in POOL if other != query)
    space = len(query) * sum(map(len, POOL))
    return [query, *[other for loss, other in ranked if 0.041 * space * np.exp(0.267 * loss) <= 0.05][:most]]


@pytest.mark.parametrize("most", [2, 10])
def test_values_follow_the_definition(most):
    base, groups = sk.Spectrum(2), [naive_group(query, most) for query in QUERIES]
    assert len(groups[-1]) == 1 < len(groups[0])
    expected = np.array([[base(first, second).mean() for second in groups] for first in groups])
    kernel = sk.Neighbourhood(base, POOL, most=most, normalize=False)
    np.testing.assert_allclose(kernel(QUERIES), expected)
    np.testing.assert_allclose(kernel.diag(QUERIES), expected.diagonal())
    selves = np.sqrt(expected.diagonal())
    np.testing.assert_allclose(kernel.set_params(normalize=True)(QUERIES), expected / np.outer(selves, selves))


@given(*[st.lists(st.integers(0, len(QUERIES)), max_size=5)] * 2)
def test_a_pair_does_not_depend_on_the_batch(rows, columns):
    queries, kernel = [*QUERIES, ""], sk.Neighbourhood(sk.Spectrum(2), POOL)
    part = kernel([queries[i] for i in rows], [queries[i] for i in columns])
    np.testing.assert_allclose(part, kernel(queries)[rows][:, columns])


def test_a_large_square_is_filled_in_blocks(monkeypatch):
    kernel = sk.Neighbourhood(sk.Spectrum(2), POOL)
    whole = kernel(QUERIES)
    monkeypatch.setattr(neighbourhood, "_LARGEST_SQUARE", 1)
    monkeypatch.setattr("svm_core.kernels.expansions._BLOCK_ENTRIES", 1000)
    np.testing.assert_allclose(kernel(QUERIES), whole)


def test_it_works_within_a_cached_sum():
    kernel = sk.Spectrum(2) + sk.Neighbourhood(sk.Spectrum(2), POOL)
    np.testing.assert_allclose(GramCache(QUERIES).matrix(kernel), kernel(QUERIES))


def test_changed_parameters_outdate_what_fit_kept():
    kernel = sk.Neighbourhood(sk.Spectrum(2), POOL).fit(QUERIES).set_params(most=1)
    np.testing.assert_allclose(kernel(QUERIES), sk.Neighbourhood(sk.Spectrum(2), POOL, most=1)(QUERIES))


def test_a_saved_model_needs_no_file(tmp_path):
    pool = tmp_path / "pool.fasta"
    pool.write_text("".join(f">{i}\n{sequence.lower()}\n" for i, sequence in enumerate(POOL)))
    model = sk.SequenceClassifier(f"Neighbourhood(LocalAlignment, unlabelled={str(pool)!r})")
    model.fit(relatives(12, 3), list("abc") * 4).save(tmp_path / "model")
    expected = model.decision_function(QUERIES)
    pool.unlink()
    loaded = sk.load(tmp_path / "model")
    np.testing.assert_allclose(loaded.decision_function(QUERIES), expected)
    assert [row.label for row in loaded.classify([*QUERIES[:3], "GSGSGSGSGSGSGSGS"])] == ["a", "b", "c", None]


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (sk.Neighbourhood("Spectrum", POOL), "Neighbourhood needs a kernel"),
        (sk.Neighbourhood(sk.Spectrum(), []), "no unlabelled sequences"),
        (sk.Neighbourhood(sk.Spectrum(), ["ACGT" * 40]), "nucleotides"),
        (sk.Neighbourhood(sk.Spectrum(alphabet="dna"), POOL), "protein sequences"),
        (sk.Neighbourhood(sk.Spectrum(), "absent.fasta"), "absent.fasta"),
    ],
)
def test_bad_parameters_are_named(kernel, message):
    with pytest.raises(InputError, match=message):
        kernel(QUERIES)


def test_a_pool_of_records_can_be_saved(tmp_path):
    kernel = sk.Neighbourhood(sk.Spectrum(2), [sk.Record("a", "a", sequence) for sequence in POOL])
    sk.SequenceClassifier(kernel, calibrate=False).fit(QUERIES[:9], list("abc") * 3).save(tmp_path / "model")
    np.testing.assert_allclose(sk.load(tmp_path / "model").kernel_(QUERIES[3:], QUERIES), kernel(QUERIES)[3:])
