"""The rest of the learning machine on sequences, against `svm_core`'s estimators and scikit-learn's."""

import json
from math import inf

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn import svm
from sklearn.base import clone

import strkernels as sk
from svm_core import SVC, TransductiveSVC, bounds, srm
from svm_core.errors import InputError
from svm_core.estimators.virtual import VirtualSVC

KERNEL = sk.Spectrum(k=4, alphabet="dna")
MOTIFS = "ACGGTCATTG", "TTAGACCGAT", "GGCATCTAAC"


def dna(count, classes=2, seed=0):
    """Random bases around one motif for each class."""
    rng, labels = np.random.default_rng(seed), np.arange(count) % classes
    flanks = ["".join(rng.choice(list("ACGT"), 20)) for _ in range(2 * count)]
    return [flanks[2 * i] + MOTIFS[label] + flanks[2 * i + 1] for i, label in enumerate(labels)], labels


def backwards(sequence):
    return sequence[::-1]


def fasta(path, sequences, labels):
    path.write_text(
        "".join(f">s{i} y={y}\n{text}\n" for i, (text, y) in enumerate(zip(sequences, labels, strict=True)))
    )
    return path


def reloaded(model, folder):
    model.save(folder / "saved")
    return sk.load(folder / "saved")


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A folder with train.fa of three classes, new.fa, and gc.fa whose labels count G and C."""
    monkeypatch.chdir(tmp_path)
    fasta(tmp_path / "train.fa", *dna(45, 3))
    fasta(tmp_path / "new.fa", *dna(30, 3, seed=1))
    sequences = dna(60, 3)[0]
    fasta(tmp_path / "gc.fa", sequences, [text.count("G") + text.count("C") for text in sequences])
    (tmp_path / "moves.py").write_text("def back(s):\n    return s[::-1]\n\ndef bad(s):\n    return 1\n")
    return tmp_path


PATTERN = "--label-pattern", r"y=(\S+)"
SPECTRUM = "--kernel", "Spectrum(k=4)"


@pytest.mark.parametrize(("C", "loss"), [(inf, "hinge"), (0.5, "squared_hinge")])
def test_formulations_are_those_of_the_core(C, loss, tmp_path):
    (X, y), new = dna(40), dna(10, seed=1)[0]
    model = reloaded(sk.SequenceClassifier(KERNEL, C, loss=loss).fit(X, y), tmp_path)
    core = SVC(KERNEL, C, "balanced", loss=loss).fit(X, y)
    assert model.decision_function(new) == pytest.approx(core.decision_function(new), abs=1e-6)
    found = sk.guarantees(model, leave_one_out=True)
    assert found.leave_one_out == bounds.leave_one_out_error(core, X) <= found.machines[0].radius_margin_bound
    assert found.machines[0].capacity == pytest.approx(bounds.summarize(core, X)[0].capacity, rel=1e-2)


@pytest.mark.parametrize("classes", [2, 3])
def test_transduction_is_that_of_the_core(classes, tmp_path):
    (X, y), more, new = dna(12, classes), dna(30, classes, seed=1)[0], dna(9, classes, seed=2)[0]
    with pytest.warns(UserWarning, match="left out of the unlabelled"):
        model = sk.SequenceClassifier(KERNEL).fit(X, y, unlabelled=["", *more])
    model = reloaded(model, tmp_path)
    core = TransductiveSVC(KERNEL, 10, class_weight="balanced").fit(X + more, [*y, *[-1] * 30])
    assert model.transduction_ == [None, *core.transduction_[12:]]
    assert model.decision_function(new) == pytest.approx(core.decision_function(new), abs=1e-6)
    assert model.validation_.held_out == 12
    with pytest.raises(InputError, match="chose some of its own labels"):
        sk.guarantees(model)


def test_guessed_labels_carry_no_held_out_label_into_the_accuracy():
    """Each unlabelled sequence is a twin of a labelled one, whose label is random."""
    X, y = dna(120, 1)[0], np.random.default_rng(0).permutation(120) % 2
    model = sk.SequenceClassifier(KERNEL).fit(X, y, unlabelled=X)
    assert np.mean(model.transduction_ == y) > 0.9
    assert model.validation_.accuracy < 0.7


def test_an_unlabelled_sequence_is_never_a_hit_or_the_nearest(families):
    known, labels, more = families.records[::25], families.labels[::25], families.records[1::50]
    model = sk.SequenceClassifier().fit(known, labels, unlabelled=more)
    assert model.training_.added and {row.nearest for row in model.classify(more)} <= {own.id for own in known}


@pytest.mark.parametrize("classes", [2, 3])
def test_virtual_support_vectors_are_those_of_the_core(classes, tmp_path):
    (X, y), (new, truth) = dna(45, classes), dna(30, classes, seed=1)
    turned = list(map(backwards, new))
    model = reloaded(sk.SequenceClassifier(KERNEL, virtual=backwards).fit(X, y), tmp_path)
    core = VirtualSVC(KERNEL, backwards, 10, class_weight="balanced").fit(X, y)
    assert model.decision_function(turned) == pytest.approx(core.decision_function(turned), abs=1e-6)
    assert model.score(turned, truth) > 0.8 > sk.SequenceClassifier(KERNEL).fit(X, y).score(turned, truth)


def test_the_choice_by_bound_is_that_of_the_core(tmp_path):
    (X, y), kernels = dna(60), [sk.Spectrum(k=k, alphabet="dna") for k in (1, 6, 2)]
    model = reloaded(sk.SequenceClassifier(kernels, [0.1, 10]).fit(X, y), tmp_path)
    core = srm.select(kernels, X, y, [0.1, 10], class_weight="balanced")
    assert [own.bound for own in model.candidates_] == pytest.approx([own.bound for own in core.candidates])
    assert (repr(model.kernel_), model.C_, model.loss_) == (repr(core.best.kernel), core.best.C, "squared_hinge")
    assert model.decision_function(X) == pytest.approx(core.model.decision_function(X), abs=1e-6)


@pytest.mark.parametrize("kernel", [KERNEL, sk.WeightedDegree(alphabet="dna")])
def test_regression_is_scikit_learns_on_standardised_targets(kernel, tmp_path):
    X, new = dna(50, 3)[0], dna(9, seed=1)[0]
    y = np.array([1000.0 * text.count("G") for text in X])
    model = reloaded(clone(sk.SequenceRegressor(kernel)).fit(X, y), tmp_path)
    theirs = svm.SVR(kernel="precomputed", C=10).fit(kernel(X), (y - y.mean()) / y.std())
    assert (model.predict(new) - y.mean()) / y.std() == pytest.approx(theirs.predict(kernel(new, X)), abs=5e-3)


def test_regression_expects_nothing_of_random_targets():
    X = dna(100, 1)[0]
    assert sk.SequenceRegressor(KERNEL).fit(X, np.random.default_rng(0).normal(size=100)).validation_.r2 < 0.1


def test_one_class_keeps_the_share_of_new_members_that_it_promises(tmp_path):
    kernel, (new, labels) = sk.Spectrum(k=6, alphabet="dna"), dna(600, seed=1)
    model = reloaded(sk.SequenceOneClass(kernel, nu=0.2).fit(dna(200, 1)[0]), tmp_path)
    accepted = model.predict(new) == 1
    assert accepted[labels == 0].mean() == pytest.approx(0.8, abs=0.1) and accepted[labels == 1].mean() < 0.05


def test_transductive_scores_do_not_depend_on_test_labels():
    (X, y), (new, truth) = dna(12), dna(40, seed=1)
    methods = [sk.Method(KERNEL), sk.Method(KERNEL, "transductive", name="mine")]
    fair, skewed = (sk.evaluate(X, y, methods, test=(new, labels)) for labels in (truth, np.arange(40) // 35))
    scores = [result["mine (transductive)"].rankings[0].scores for result in (fair, skewed)]
    core = TransductiveSVC(KERNEL, 10, class_weight="balanced").fit(X + new, [*y, *[-1] * 40])
    assert scores[0].tolist() == scores[1].tolist() == pytest.approx(core.decision_function(new), abs=1e-2)


def test_the_order_of_test_sequences_gives_no_label_away():
    """The sequences share no 20-mer, so all tie."""
    X, method = dna(220, 1)[0], sk.Method("Spectrum(k=20)", "transductive", name="Transductive")
    result = sk.evaluate(X[:20], np.arange(20) // 10, method, test=(X[20:], np.arange(200) // 100))
    assert result["Transductive"].metrics["roc"] == pytest.approx(0.5, abs=0.15)


def test_evaluate_marks_transduction_and_keeps_to_its_memory(command, here, monkeypatch):
    from strkernels.evaluation import runner

    budgets, cache = [], runner.GramCache
    monkeypatch.setattr(runner, "GramCache", lambda *a, **k: budgets.append(k["memory"]) or cache(*a, **k))
    monkeypatch.setattr("strkernels.cli.comparing.announce", lambda kernels, *_, **__: budgets.append(len(kernels)))
    options = "--transductive", "Spectrum(k=4)", "--memory", "1GB", "--loss", "squared-hinge"
    status, table, notes = command("evaluate", "train.fa", *PATTERN, *options, "-o", "out")
    assert status == 0 and "Transductive SVM" in table and "without their labels" in notes and budgets == ["1GB", 3]
    methods = json.loads((here / "out/summary.json").read_text())["methods"]
    assert [(own["transductive"], own["settings"]["loss"]) for own in methods] == [
        (False, "squared_hinge"),
        (True, "squared_hinge"),
    ]
    assert "Transductive: " in (here / "out/report.html").read_text()


def test_regression_from_the_command(command, here):
    options = "gc.fa", *PATTERN, "--regression", "--kernel", "Spectrum(k=1)"
    status, _, notes = command("train", *options, "-o", "model")
    assert status == 0 and "R² 0.9" in notes and "for regression" in command("info", "model")[1]
    (here / "query.fa").write_text(f">a\n{'ACGT' * 12}AC\n>b\nNNNN\n")
    header, first, second = (line.split("\t") for line in command("classify", "model", "query.fa")[1].splitlines())
    assert header == ["id", "status", "prediction"] and second == ["b", "unscorable", ""]
    assert float(first[2]) == pytest.approx(25, abs=1)
    for refused in ("scan",), ("explain", "-o", "why"), ("classify", "--fdr", "0.1"):
        assert command(refused[0], "model", "query.fa", *refused[1:])[0] == 2
    assert command("evaluate", *options, "--nearest", "Spectrum(k=1)", "-o", "out")[0] == 0
    rows = [line.split("\t") for line in (here / "out/predictions.tsv").read_text().splitlines()]
    truth, found = np.array([row[3:] for row in rows if row[0].startswith("SVM")], float).T
    figures = json.loads((here / "out/summary.json").read_text())["methods"][1]
    assert len(truth) == 60 and figures["rmse"] == pytest.approx(np.sqrt(np.mean((truth - found) ** 2)))
    assert figures["spearman"] == pytest.approx(spearmanr(truth, found).statistic)
    assert "Spearman" in (here / "out/report.html").read_text()


def test_one_class_from_the_command(command, here):
    fasta(here / "family.fa", *dna(60, 1))
    assert command("train", "family.fa", "--one-class", "-o", "model")[0] == 0
    status, table, notes = command("classify", "model", "new.fa")
    rows = [line.split("\t") for line in table.splitlines()[1:]]
    assert status == 0 and {row[1] for row in rows[1::3]} == {"outlier"} and "member" in notes


def test_train_chooses_by_a_bound_and_info_states_the_bounds(command, here):
    options = *SPECTRUM, "--kernel", "Spectrum(k=1)", "--C", "1", "--C", "inf", "--plot", "choice.svg"
    status, table, _ = command("train", "train.fa", *PATTERN, *options, "-o", "model")
    assert status == 0 and len(table.splitlines()) == 5 and table.count("*") == 1 and "none holds" in table
    assert "<svg" in (here / "choice.svg").read_text()
    text = command("info", "model", "--leave-one-out")[1]
    assert "vacuous for 3 of 3 classes" in text and "exact leave-one-out" in text and "duality gap" in text


def test_info_says_that_a_kernel_is_indefinite(command, here):
    (here / "far.py").write_text("def far(a, b):\n    return 1 + sum(x != y for x, y in zip(a, b))\n")
    X, y = dna(20)
    model = sk.SequenceClassifier("far.py:far", C=0.01, calibrate=False)
    model.fit(X, y).save("model")
    assert "--bounds" in command("info", "model")[1]
    assert (
        "none holds, since the kernel is indefinite"
        in command("info", "model", "--bounds", "--kernel", "far.py:far")[1]
    )


def test_info_stays_short_with_many_classes(command, here):
    sk.SequenceClassifier(KERNEL, calibrate=False).fit(dna(100)[0], [f"c{i // 2}" for i in range(100)]).save("model")
    brief, whole = (command("info", "model", *more)[1] for more in ((), ("--all",)))
    assert "the other 20 classes" in brief and len(whole.splitlines()) == len(brief.splitlines()) + 19


def test_unlabelled_and_virtual_together_from_the_command(command, here):
    options = *SPECTRUM, "--unlabelled", "new.fa", "--virtual", "moves.py:back"
    assert command("train", "train.fa", *PATTERN, *options, "-o", "model")[0] == 0
    (here / "moves.py").unlink()
    text = command("info", "model")[1]
    assert "Trained on 45 sequences" in text and "30 unlabelled" in text and "No bound applies" in text
    assert command("classify", "model", "new.fa", "--nearest")[0] == 0
    assert command("explain", "model", fasta(here / "one.fa", *dna(1)), "-o", "why")[0] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("train train.fa --regression", "sequence 's0' has the target 'train'"),
        ("train train.fa --epsilon 0", "--epsilon does not apply without --regression"),
        ("train train.fa --one-class --regression", "--regression does not apply"),
        ("train train.fa --one-class --unlabelled new.fa", "--unlabelled does not apply"),
        ("train train.fa new.fa --plot a.svg", "--plot does not apply"),
        ("train train.fa new.fa --C 1 --C 2 --plot a.doc", "format of the plot"),
        ("train train.fa new.fa --C inf --kernel Spectrum(k=1)", "cannot be separated"),
        ("train train.fa new.fa --C inf --unlabelled gc.fa", "finite C"),
        ("train train.fa new.fa --virtual moves.py:bad", "must return a string"),
        ("evaluate train.fa new.fa --C 1 --C 2", "give one --C"),
        ("evaluate train.fa --regression --tune", "--tune does not apply"),
    ],
)
def test_faults_are_named_and_nothing_is_written(command, here, options, message):
    status, _, notes = command(*options.split(), "-o", "out")
    assert status == 2 and message in notes and not (here / "out").exists()
