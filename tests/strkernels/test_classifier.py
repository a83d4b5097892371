import numpy as np
import pytest
from naive import AMINO_ACIDS, random_sequences
from scipy.stats import kstest
from sklearn import svm
from sklearn.model_selection import GridSearchCV

import strkernels as sk
import svm_core
from strkernels.classifier.calibration import survival
from strkernels.classifier.defaults import positive_class
from svm_core import InputError


def split(families, names, training):
    """Up to `training` members of each named family, and the rest."""
    by_family = [[r for r, label in zip(families.records, families.labels, strict=True) if label == n] for n in names]
    parts = [
        [(r, name) for name, own in zip(names, by_family, strict=True) for r in own[part]]
        for part in (slice(training), slice(training, None))
    ]
    return [list(side) for part in parts for side in zip(*part, strict=True)]


def share_right(rows, truth):
    return np.mean([row.label == label for row, label in zip(rows, truth, strict=True)])


def planted_dna(count, seed):
    rng, dna = np.random.default_rng(seed), random_sequences("ACGT", [60] * count, seed)
    labels = rng.integers(2, size=count)
    # A fifth of the labels are wrong, so that probabilities have something to be right about.
    planted = labels ^ (rng.random(count) < 0.2)
    return [x[:20] + "TGACTCATTCGG" + x[32:] if has else x for x, has in zip(dna, planted, strict=True)], labels


@pytest.fixture(scope="module")
def five(families):
    X, y, members, truth = split(families, ["fn3", "RRM_1", "Cyclin_N", "NIF3", "Pkinase"], 25)
    outsiders = [r for r, label in zip(families.records, families.labels, strict=True) if label not in y][::3]
    return sk.SequenceClassifier().fit(X, y), members[::3], truth[::3], outsiders


def test_members_and_fragments_are_assigned_and_outsiders_are_not(five):
    model, members, truth, outsiders = five
    assert share_right(model.classify(members), truth) > 0.95
    assert share_right(model.classify([r.sequence[15:65] for r in members]), truth) > 0.7
    assert share_right(model.classify(outsiders), [None] * len(outsiders)) > 0.9
    assert model.validation_.accuracy > 0.95 and model.validation_.held_out == 125


def test_a_domain_in_a_long_protein_is_assigned(five):
    model, members, truth, outsiders = five
    long = [3 * outsiders[i].sequence + r.sequence + 3 * outsiders[-i].sequence for i, r in enumerate(members[::3])]
    assert share_right(model.classify(long), truth[::3]) > 0.85


def test_a_row_agrees_with_predict_and_not_with_its_company(five):
    model, members, _, outsiders = five
    queries = members[:3] + outsiders[:3]
    rows, scores = model.classify(queries, top=2), model.decision_function(queries)
    assert [row.best for row in rows] == model.predict(queries).tolist() == [row.ranking[0][0] for row in rows]
    np.testing.assert_allclose([[score for _, score in row.ranking] for row in rows], -np.sort(-scores)[:, :2])
    alone = model.classify(queries[4:5])[0]
    assert (alone.id, alone.nearest) == (queries[4].id, rows[4].nearest)
    assert (alone.score, alone.probability) == pytest.approx((rows[4].score, rows[4].probability), rel=1e-3)
    assert model.classify(model.training_.sequences[7:8])[0].nearest == model.training_.ids[7]


def test_the_outsider_rate_and_fdr_are_obeyed(five):
    model, members, _, _ = five
    noise = random_sequences(AMINO_ACIDS, [90] * 300)
    loose = sk.Tally(rows := model.classify(members[:20] + noise, outsider_rate=0.5))
    false = sum(row.status == "assigned" for row in rows[20:])
    assert 30 < false < 200 and 0.5 < loose.expected_false / false < 2.5
    bounded = model.classify(members[:20] + noise, outsider_rate=0.5, fdr=0.1)
    assert (
        sum(row.label is not None for row in bounded[:20]) >= 18
        and sum(row.label is not None for row in bounded[20:]) <= 4
    )


@pytest.mark.parametrize(
    ("names", "training"), [(["fn3", "RRM_1"], 1), (["NIF3", "RRM_1", "Cyclin_N"], 2), (["fn3", "RRM_1"], 40)]
)
def test_few_classes_and_members_still_reject_outsiders(families, names, training):
    X, y, members, truth = split(families, names, training)
    model = sk.SequenceClassifier().fit(X, y)
    rows = model.classify(
        [r for r, label in zip(families.records, families.labels, strict=True) if label not in y][::4]
    )
    assert np.mean([row.status == "assigned" for row in rows]) < 0.08 and max(row.probability for row in rows) < 0.9
    assert share_right(model.classify(members), truth) > 0.6


@pytest.mark.parametrize("kernel", ["auto", "Mismatch(5, 1)"])
def test_unscorable_sequences_keep_their_rows(families, kernel):
    X, y, _, _ = split(families, ["fn3", "RRM_1"], 8)
    model = sk.SequenceClassifier(kernel).fit(X, y)
    rows = model.classify(["", "XXXXXXXX", "ACGTTGCAAC" * 6, "ACG", X[0]])
    assert [row.status for row in rows[:3]] == ["unscorable"] * 3 and "nucleotides" in rows[2].note
    assert (rows[3].status == "unscorable") == (kernel != "auto") and rows[4].label == "fn3"
    assert (rows[4].nearest is None) == (kernel != "auto") and model.classify(X[:1], nearest=True)[0].nearest == X[0].id
    assert np.isfinite(model.decision_function(["", "XXXX"])).all() and model.classify([]) == []
    with pytest.warns(UserWarning, match="nucleotides"):
        model.predict(["ACGTTGCAAC" * 6])


def test_dna_gets_a_calibrated_label_for_every_sequence():
    model, (dna, truth) = sk.SequenceClassifier().fit(*planted_dna(600, 0)), planted_dna(2000, 1)
    assert isinstance(model.kernel_, sk.GappedKmer) and model.kernel_.both_strands
    rows = model.classify(dna)
    assert {row.status for row in rows} == {"assigned"}
    assert np.mean([row.probability for row in rows]) == pytest.approx(share_right(rows, truth), abs=0.05)
    assert sk.Tally(rows).expected_false == pytest.approx(2000 * (1 - share_right(rows, truth)), rel=0.25)
    assert "protein" in model.classify(["MKVLEEHHWPLLIQRS"])[0].note


def test_text_is_told_from_its_words():
    model = sk.SequenceClassifier().fit(
        ["a fine, moving film", "fine acting all round", "a dull mess of it", "so dull to watch"], list("ggbb")
    )
    assert model.alphabet_ == "text" and model.predict(["Fine!", "DULL stuff"]).tolist() == ["g", "b"]


@pytest.mark.parametrize(("labels", "background"), [(("pos", "neg"), None), ((1, 0), None), (("fn3", "misc"), "misc")])
def test_a_background_class_leaves_nothing_unassigned(families, labels, background):
    X, _, _, _ = split(families, ["fn3", "RRM_1"], 8)
    model = sk.SequenceClassifier(background=background).fit(X, np.repeat(labels, 8))
    assert {row.status for row in model.classify(random_sequences(AMINO_ACIDS, [80] * 10))} == {"assigned"}
    assert model.positive_class == labels[0]


def test_scores_are_scikit_learns_with_the_same_weights():
    X, y = random_sequences(AMINO_ACIDS, [40] * 50), [1] * 5 + [0] * 45
    kernel, queries = sk.Spectrum(1), random_sequences(AMINO_ACIDS, [40] * 9, seed=1)
    expected = svm.SVC(kernel="precomputed", C=10, class_weight="balanced", tol=1e-6).fit(kernel(X), y)
    ours = sk.SequenceClassifier(kernel).fit(X, y).decision_function(queries)
    np.testing.assert_allclose(ours, expected.decision_function(kernel(queries, X)), atol=5e-3)


def test_it_works_in_a_grid_search(families):
    X, y, _, _ = split(families, ["fn3", "RRM_1"], 12)
    search = GridSearchCV(sk.SequenceClassifier(sk.Spectrum(), calibrate=False), {"kernel__k": [2, 12]}, cv=3).fit(X, y)
    assert search.best_params_ == {"kernel__k": 2}


def test_a_model_keeps_its_matrix_file(families, tmp_path):
    X, y, members, _ = split(families, ["fn3", "RRM_1"], 5)
    (matrix := tmp_path / "matrix").write_text(sk.SmithWaterman("PAM250").substitution_matrix.to_text())
    model = sk.SequenceClassifier(sk.SmithWaterman(matrix)).fit(X, y)
    model.save(tmp_path / "model")
    expected = model.classify(members[:5])
    matrix.unlink()
    assert sk.load(tmp_path / "model").classify(members[:5]) == expected


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        (["MKV"] * 6, list("aabbb"), {}, "6 samples but 5 labels"),
        ([0, 1], ["MKV", "WHY"], {}, "swapped"),
        (["MKV", "WHY"], ["a", "a"], {}, "one class"),
        (["MKV", "WHY"], ["a", "b"], {"C": 0}, "C must be"),
        (["MKV", "WHY"], ["a", "b"], {"background": "c"}, "not among the classes"),
        (["MKV", "WHY"], ["a", "b"], {"kernel": "Mismatch"}, "no training sequence can be used"),
        (["kinase", "kinase", "globin"], ["MKVLAAGIVG", "MKVLSAGIVG", "HHPYCERTQF"], {}, "swapped"),
        (["MKV", "WHY", "XXX"], ["a", "b", "c"], {}, "class 'c' has no usable sequence"),
        (["MKV", "WHY"], ["a", "b"], {"random_state": -1}, "the seed must be"),
        ([], [], {}, "no training sequences"),
    ],
)
def test_bad_training_input_is_named(X, y, options, message):
    with pytest.raises(InputError, match=message):
        sk.SequenceClassifier(**options).fit(X, y)


def test_p_values_are_uniform_and_go_on_past_the_sample():
    rng = np.random.default_rng(0)
    sample = np.sort(rng.exponential(size=2000))
    assert kstest(survival(sample, rng.exponential(size=500)), "uniform").pvalue > 0.01
    assert np.log(survival(sample, np.array([15.0]))[0]) == pytest.approx(-15, abs=3)


@pytest.mark.parametrize(
    ("classes", "positive"),
    [
        (["AMP", "non-AMP"], "AMP"),
        (["train_neg", "train_pos"], "train_pos"),
        (["Control", "x"], "x"),
        (["Cell_cycle_control", "fn3"], None),
        (["Non-specific_LTP", "fn3"], None),
    ],
)
def test_a_familys_name_is_not_taken_for_a_negative(classes, positive):
    assert positive_class(classes, None) == positive


def test_repeats_and_short_peptides_get_no_labels(families):
    model = sk.SequenceClassifier().fit(*split(families, ["SMC_N", "SecY", "fn3"], 8)[:2])
    assert [row.label for row in model.classify(["Q" * 200, "KE" * 30, "L" * 30])] == [None] * 3
    model = sk.SequenceClassifier().fit(*split(families, ["NIF3", "RRM_1", "fn3"], 1)[:2])
    others = split(families, ["SecY", "Cyclin_N"], 1)[2]
    peptides = [r.sequence[20 : 28 + i % 8] for i, r in enumerate(others)]
    assert np.mean([row.status == "assigned" for row in model.classify(peptides)]) < 0.1


def test_a_family_of_repeats_keeps_its_own_members(families):
    X, y, _, _ = split(families, ["fn3", "RRM_1"], 15)
    collagens = ["".join("GP" + letter for letter in x) for x in random_sequences("PPPPAEK", [40] * 20)]
    model = sk.SequenceClassifier().fit(X + collagens[:15], y + ["collagen"] * 15)
    assert [row.label for row in model.classify(collagens[15:])] == ["collagen"] * 5


def test_unscorable_and_conflicting_training_sequences_are_set_apart(families):
    X, y, members, _ = split(families, ["fn3", "RRM_1"], 8)
    plain, padded = (
        sk.SequenceClassifier("Mismatch").fit(X + extra, y + y[: len(extra)]) for extra in ([], ["", "XXXXXX"])
    )
    np.testing.assert_allclose(padded.decision_function(members[:5]), plain.decision_function(members[:5]), atol=1e-3)
    with pytest.warns(UserWarning, match=f"2 sequences equal one of another class, such as {X[-1].id}"):
        assert sk.SequenceClassifier().fit([*X, X[-1]], [*y, "fn3"]).validation_.held_out == 15


def test_a_kernel_that_learns_never_sees_the_held_out_sequences(families, monkeypatch):
    (X, y, _, _), sizes, fit = split(families, ["fn3", "RRM_1"], 10), [], svm_core.EmpiricalMap.fit
    monkeypatch.setattr(
        svm_core.EmpiricalMap, "fit", lambda self, X, *a, **o: sizes.append(len(X)) or fit(self, X, *a, **o)
    )
    assert sk.SequenceClassifier("EmpiricalMap(Spectrum)").fit(X, y).validation_.held_out == 20
    assert sizes[0] == 20 and sum(20 - size for size in sizes[1:]) == 20
    assert sk.SequenceClassifier("Landmarks(Spectrum, 8)").fit(X, y).validation_.held_out == 12


@pytest.mark.parametrize("letters", ["ACGT", AMINO_ACIDS])
def test_a_site_of_another_length_is_unscorable(letters):
    X = random_sequences(letters, [60] * 20)
    model = sk.SequenceClassifier("WeightedDegree").fit(X, ["a", "b"] * 10)
    rows = model.classify([X[0], X[0][:30]])
    assert rows[0].best == "a" and rows[1].note == "does not have the model's 60 letters"
