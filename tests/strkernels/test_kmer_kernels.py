from collections import Counter

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import AMINO_ACIDS, random_sequences
from sklearn.feature_extraction.text import CountVectorizer

import strkernels as sk
from strkernels.kernels.kmers.counting import count_selves, count_tile
from strkernels.kernels.kmers.seeding import places_to_hide, seed_tile
from strkernels.kernels.kmers.sliding import slide_selves, slide_tile
from svm_core import InputError

RAW_DNA = {"alphabet": "dna", "normalize": False}
dna_lists = st.lists(st.text("ACGTAN", max_size=14), min_size=1, max_size=5)
FEATURES = [
    (sk.Spectrum(2), lambda x: naive.spectrum(x, "ACGT", 2)),
    (sk.Spectrum(3, blend=True), lambda x: sum((naive.spectrum(x, "ACGT", k) for k in (1, 2, 3)), Counter())),
    (sk.Mismatch(3, 1), lambda x: naive.mismatch(x, "ACGT", 3, 1)),
    (sk.Mismatch(3, 2), lambda x: naive.mismatch(x, "ACGT", 3, 2)),
    (sk.GappedKmer(5, 3), lambda x: naive.patterns(x, "ACGT", 5, 2)),
    (sk.Wildcard(4, 2, 0.5), lambda x: naive.wildcard(x, "ACGT", 4, 2, 0.5)),
    (sk.GappyPair(2, 2), lambda x: naive.gappy_pair(x, "ACGT", 2, 2)),
]


@pytest.mark.parametrize(("kernel", "features"), FEATURES, ids=lambda value: type(value).__name__)
@given(X=dna_lists, both=st.booleans())
def test_equals_the_product_of_explicit_features(kernel, features, X, both):
    def pair(x, y):
        return naive.dot(features(x), features(y)) + both * naive.dot(
            features(x), features(naive.reverse_complement(y))
        )

    expected = naive.gram(pair, X)
    kernel.set_params(both_strands=both, **RAW_DNA)
    np.testing.assert_allclose(kernel(X), expected, rtol=1e-14)
    np.testing.assert_allclose(kernel.diag(X), expected.diagonal(), rtol=1e-14)


@pytest.mark.parametrize(
    ("kernel", "features"), [FEATURES[i] for i in (0, 1, 4, 6)], ids=lambda value: type(value).__name__
)
@given(X=dna_lists, both=st.booleans())
def test_presence_counts_shared_features_once(kernel, features, X, both):
    def present(x):
        return set(features(x + "N" + naive.reverse_complement(x) if both else x))

    kernel = type(kernel)(**{**kernel.get_params(), **RAW_DNA, "both_strands": both, "presence": True})
    expected = naive.gram(lambda x, y: len(present(x) & present(y)) / (1 + both), X)
    np.testing.assert_array_equal(kernel(X), expected)
    np.testing.assert_array_equal(kernel.diag(X), expected.diagonal())


@pytest.mark.parametrize(("k", "length"), [(1, 50), (2, 30), (2, 300), (3, 200), (4, 200), (5, 200), (9, 60), (40, 90)])
def test_every_density_agrees_with_scikit_learn(k, length):
    X = random_sequences(AMINO_ACIDS, np.random.default_rng(k).integers(k, length, 300))
    X[:4] = ["A" * 400, "AC" * 100, X[7][:60] + "W" + X[7][:60], X[9] + X[7]]
    X[200:203] = ["A" * 200, "A" * 199, "AC" * 90]
    counts = CountVectorizer(analyzer="char", ngram_range=(k, k), lowercase=False).fit_transform(X)
    expected, kernel = (counts @ counts.T).toarray(), sk.Spectrum(k, normalize=False)
    np.testing.assert_array_equal(kernel(X), expected)
    np.testing.assert_array_equal(kernel(X[:150], X[4:]), expected[:150, 4:])


@pytest.mark.parametrize("both", [False, True])
@pytest.mark.parametrize("shape", [(10, 6, 4), (11, 7, 3), (15, 12, 2), (4, 1, 3), (1, 1, 0)])
def test_every_dna_engine_gives_the_definition(shape, both):
    X = random_sequences("ACGT" * 10 + "N", [0, 3, 10, 11, 15, *range(20, 80, 2), 256, 257, 300])
    X += ["A" * 300, "AC" * 30, X[-1][40:200], *random_sequences("ACGT", [256, 266, 530])]
    kernel = sk.GappedKmer(*shape, both_strands=both, **RAW_DNA)
    X = sorted(X, key=len)
    expected = naive.gram(
        lambda x, y: naive.gapped_kmer(x, y + both * ("N" + naive.reverse_complement(y)), *shape), X[::3], X
    )
    packed, features = kernel.pack(X), kernel.features()
    for tile, selves in (slide_tile, slide_selves), (count_tile, count_selves):
        full = tile(features, packed, packed, False)
        np.testing.assert_array_equal(full[::3], expected)
        np.testing.assert_array_equal(np.tril(tile(features, packed, packed, True)), np.tril(full))
        np.testing.assert_array_equal(selves(features, packed), full.diagonal())
    for hidden in range(max(shape[2], shape[0] - 9, 1), min(shape[0], 7)):
        np.testing.assert_array_equal(seed_tile(features, packed, packed, False, hidden), full)
        np.testing.assert_array_equal(np.tril(seed_tile(features, packed, packed, True, hidden)), np.tril(full))


def test_seeds_serve_large_tiles_but_not_repeats():
    kernel = sk.GappedKmer(11, 7, 3, both_strands=True, **RAW_DNA)
    features, X = kernel.features(), random_sequences("ACGT", [100] * 1500)
    varied, repeats = kernel.pack(X), kernel.pack(["A" * 60 + x[:40] for x in X])
    assert places_to_hide(features, varied, varied, False, 0.7) and not places_to_hide(
        features, repeats, repeats, False, 0.7
    )
    np.testing.assert_array_equal(kernel(X)[::50], slide_tile(features, kernel.pack(X[::50]), varied, False))


def test_seeded_sums_pass_32_bits():
    kernel = sk.GappedKmer(11, 7, 3, **RAW_DNA)
    packed = kernel.pack(["A" * 3010])
    assert seed_tile(kernel.features(), packed, packed, True, 4) == 330 * 3000**2


def test_protein_mismatch_counts_neighbours_among_twenty_letters():
    X = random_sequences("ACDX", [0, 2, 6, 9, 9])
    features = {x: naive.mismatch(x, AMINO_ACIDS, 3, 1) for x in X}
    expected = naive.gram(lambda x, y: naive.dot(features[x], features[y]), X)
    np.testing.assert_array_equal(sk.Mismatch(3, 1, normalize=False)(X), expected)


def test_long_repeats_pass_32_bits():
    X = ["A" * 100_000, "A" * 70_000 + "C"]
    assert sk.Spectrum(3, normalize=False)(X).tolist() == [
        [99_998**2, 99_998 * 69_998],
        [99_998 * 69_998, 69_998**2 + 1],
    ]
    assert sk.Mismatch(5, 1, normalize=False)(X[:1])[0, 0] == 96 * 99_996**2


def test_groups_equal_a_translation():
    X = random_sequences(AMINO_ACIDS + "X", [40] * 6)
    translated = [x.translate(str.maketrans("AGPSTCDENQFWYHKRILMV", "AAAAACDDDDFFFHHHIIII")) for x in X]
    np.testing.assert_array_equal(
        sk.Mismatch(4, 1, groups="dayhoff6")(X), sk.Mismatch(4, 1, alphabet="ACDFHI")(translated)
    )


@given(st.lists(st.text("aé語я\U0001f600", max_size=12), min_size=1, max_size=4), st.integers(1, 3))
def test_text_in_any_script(X, k):
    expected = naive.gram(lambda x, y: naive.dot(naive.spectrum(x, "", k), naive.spectrum(y, "", k)), X)
    kernel = sk.Spectrum(k, alphabet="text", normalize=False)
    np.testing.assert_array_equal(kernel(X), expected)
    np.testing.assert_array_equal(kernel(X, X[:1]), expected[:, :1])


def test_words_agree_with_scikit_learn():
    X = ["The cat sat, the cat ran.", "A cat; THE CAT!", "Der Fluß, der Fluss", "sat the dog"]
    counts = CountVectorizer(token_pattern=r"\w+", ngram_range=(1, 2), preprocessor=str.casefold).fit_transform(X)
    np.testing.assert_array_equal(sk.Words(2, blend=True, normalize=False)(X), (counts @ counts.T).toarray())


def test_words_keep_vowel_signs_and_split_unspaced_scripts():
    assert sk.Words(normalize=False).diag(["हिन्दी भाषा", "日本語"]).tolist() == [2, 3]


@pytest.mark.parametrize(
    ("kernel", "x", "y", "value"),
    [
        (sk.Spectrum(3, **RAW_DNA), "CCCT", "GGGT", 0),
        (sk.Spectrum(3, alphabet="dna"), "AAAAAC", "GTTTTT", 0),
        (sk.Spectrum(3, alphabet="dna", both_strands=True), "AAAAAC", "GTTTTT", 1),
        (sk.Spectrum(3, alphabet="dna"), "acguacgu", "ACGTACGT", 1),
        (sk.Spectrum(4, **RAW_DNA), "A" * 3000 + "CGCGCG", "CGCGCG", 5),
        (sk.Spectrum(5), "ACG", "ACG", 0),
    ],
    ids=range(6),
)
def test_values_that_other_tools_get_wrong(kernel, x, y, value):
    assert kernel([x], [y])[0, 0] == kernel([x, y, "TTTTTT"])[0, 1] == value


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (sk.Spectrum(0), "k must be a whole number"),
        (sk.Spectrum(2.5), "not 2.5"),
        (sk.Mismatch(3, 3), "m .3. must be less than k"),
        (sk.Mismatch(30, 5), "over the limit"),
        (sk.Mismatch(alphabet="text"), "number of letters"),
        (sk.GappedKmer(5, 6), "at most length"),
        (sk.GappedKmer(max_mismatches=2, presence=True), "leave one out"),
        (sk.Spectrum(both_strands=True), "alphabet='dna'"),
        (sk.Spectrum(groups="murphy11"), "murphy10"),
        (sk.Spectrum(alphabet="protien"), "alphabet must be"),
        (sk.Wildcard(decay=2), "at most 1"),
    ],
    ids=repr,
)
def test_bad_parameters_are_named(kernel, message):
    with pytest.raises(InputError, match=message):
        kernel(["MKVLAAGIVG"])


def test_reference_values(data):
    scop = sk.read_fasta(data / "scop-1.53/scop.1.53.1e-25.fasta")
    for k, total, trace in (3, 63532476, 583960), (5, 2160720, 540652):
        gram = sk.Spectrum(k, normalize=False)(scop)
        assert (gram.sum(), gram.trace()) == (total, trace)
    assert sk.Mismatch(normalize=False)(scop[:2])[0].tolist() == [13668, 264]
    sites = sk.read_fasta(data / "encode-tf/EP300.train.fasta")[:2]
    assert sk.GappedKmer(alphabet="dna")(sites)[0, 1] == pytest.approx(0.02670267708824, abs=1e-14)


@given(st.lists(st.text("abcdé", max_size=7), min_size=2, max_size=2))
def test_a_hidden_place_may_hold_a_letter_that_the_other_text_lacks(X):
    kernel, (x, y) = sk.Wildcard(3, 1, alphabet="text", normalize=False), X
    expected = naive.dot(naive.wildcard(x, "", 3, 1, 1), naive.wildcard(y, "", 3, 1, 1))
    assert kernel([x], [y]) == kernel(X)[0, 1] == kernel.expansion([y], np.ones((1, 1)))([x]) == expected
