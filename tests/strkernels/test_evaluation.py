import base64
import csv
import hashlib
import json
import re
import shlex
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.svm import SVC

import strkernels as sk
from strkernels.evaluation import downloads
from strkernels.evaluation.results import Predictions, Ranking
from strkernels.evaluation.score_analysis import analyse_scores
from strkernels.evaluation.statistics import agreement, weighted_metrics
from strkernels.report.curves import families_above, mean_curve
from svm_core.errors import InputError

LETTERS = np.array(list("ACDEFGHIKLMNPQRSTVWY"))


def mutated(rng, parent, share):
    return np.where(rng.random(len(parent)) < share, rng.choice(LETTERS, len(parent)), parent)


def toy(names="abc", size=10, share=0.6, seed=0):
    rng = np.random.default_rng(seed)
    parents = {name: rng.choice(LETTERS, 60) for name in names}
    labels = [name for name in names for _ in range(size)]
    texts = ["".join(mutated(rng, parents[name], share)) for name in labels]
    return [sk.Record(f"s{place}", f"s{place}", text) for place, text in enumerate(texts)], labels


def saved(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def saved_fasta(path, records):
    return saved(path, (f">{record.id}\n{record.sequence}" for record in records))


def table(path):
    with path.open() as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def test_scores_match_scikit_learn_on_the_same_folds():
    records, labels = toy()
    result = sk.evaluate(records, labels, ["Spectrum(k=2)", sk.Method("Spectrum(k=2)", "nearest")])
    gram, folds, positive = sk.Spectrum(k=2)(records), np.array(result.folds), np.array(labels) == "b"
    for fold in set(folds):
        test, train = folds == fold, folds != fold
        peer = SVC(kernel="precomputed", C=10, class_weight="balanced").fit(gram[train][:, train], positive[train])
        svm, nearest = (method.rankings[1].scores[test] for method in result.methods)
        assert svm == pytest.approx(peer.decision_function(gram[test][:, train]), abs=0.01)
        assert nearest == pytest.approx(gram[test][:, train & positive].max(axis=1))


def test_relatives_share_a_fold_so_that_random_labels_score_as_chance():
    records, clans = toy(range(30), size=3, share=0.05)
    labels = [clan % 2 for clan in clans]
    grouped, loose = (sk.evaluate(records, labels, "Spectrum", threshold=value) for value in (0.35, 1))
    assert len(set(zip(clans, grouped.folds, strict=True))) == 30
    assert grouped.best.metrics["roc"] < 0.75 < 0.95 < loose.best.metrics["roc"]
    assert grouped.likeness.closest.max() < 0.35 < np.median(loose.likeness.closest)


def test_awkward_classes_are_named_and_never_score_zero():
    records, labels = toy("ab")
    texts = [record.sequence for record in records + toy("c", 4, 0.05, 1)[0] + toy("d", 1, seed=2)[0]]
    result = sk.evaluate([*texts, texts[0].lower()], [*labels, *"ccccdb"], "Spectrum")
    assert [ranking.family for ranking in result.best.rankings] == list("abc")
    assert result.folds[0] == result.folds[-1]
    assert result.conflicts == [[("0", "a"), ("25", "b")]]
    assert re.search("split within.*'c'.*no training member.*'d'.*conflicting", " ".join(result.notes))


def test_two_positives_and_five_folds():
    records, labels = toy("ab", share=0.5)
    assert sk.evaluate(records[8:], labels[8:], "Spectrum(k=2)").best.rankings[0].positives == 2
    with pytest.raises(InputError, match="no sequence of 'a'"):
        sk.evaluate(records[9:], labels[9:], "Spectrum")


def test_group_and_fold_tables(tmp_path):
    records, labels = toy()
    clusters = saved(tmp_path / "clusters.tsv", (f"s{place // 2 * 2}\ts{place}" for place in range(30)))
    folds = sk.evaluate(records, labels, "Spectrum", groups=clusters).folds
    assert folds[::2] == folds[1::2]
    fixed = saved(tmp_path / "folds.csv", ["id,fold", *(f"s{place},{place % 3}" for place in range(30))])
    assert sk.evaluate(records, labels, "Spectrum", folds=fixed).folds == list("012") * 10
    with pytest.raises(InputError, match="no fold to 1 of 31"):
        sk.evaluate([*records, "MKVL"], [*labels, "a"], "Spectrum", folds=fixed)


def test_tuning_never_sees_test_labels():
    records, labels = toy(size=12)
    run = partial(sk.evaluate, records[::2], labels[::2], "Spectrum(k=9)", tune={"k": [9, 2], "C": [1, 10]})
    first, second = (run(test=(records[1::2], truth)).best for truth in (labels[1::2], labels[::-2]))
    assert first.settings["chosen"] == second.settings["chosen"]
    assert "k=2" in first.settings["chosen"][0]["kernel"]
    assert np.array_equal(first.rankings[0].scores, second.rankings[0].scores)


def test_a_grid_serves_the_methods_that_have_its_parameters():
    run = partial(sk.evaluate, *toy(), ["SmithWaterman", "Spectrum"])
    assert "k=2" in run(tune={"k": [2]})["SVM Spectrum"].settings["chosen"][0]["kernel"]
    with pytest.raises(InputError, match="cannot tune 'beta'"):
        run(tune={"beta": [0.5]})


def test_base_matrices_are_computed_once_and_kernels_learn_from_training_only():
    computed, fitted = [], []

    class Counted(sk.Spectrum):
        def __call__(self, X, Y=None, **options):
            computed.append(self.k)
            return super().__call__(X, Y, **options)

    class Learning(sk.Spectrum):
        def fit(self, X, y=None, *, n_jobs=None):
            fitted.append(set(X))
            return self

    records, labels = toy()
    methods = [sk.Method(Counted(2), tune=True), sk.Method(Counted(2), "nearest"), Counted(2) + Counted(3), Learning(2)]
    folds = sk.evaluate(records, labels, methods).folds
    assert sorted(computed) == [1, 2, 3]
    assert fitted == [{r.sequence for r, own in zip(records, folds, strict=True) if own != fold} for fold in "12345"]


def test_outside_scores_join_the_comparison(tmp_path):
    records, labels = toy()
    rows = (f"s{place},{label},1e-{place + 1}" for place, label in enumerate(labels[:-1]))
    result = sk.evaluate(
        records, labels, "Spectrum(k=9)", scores=saved(tmp_path / "x.csv", ["id,family,E-value", *rows])
    )
    assert result["x"].metrics["accuracy"] == pytest.approx(29 / 30)
    assert [ranking.metrics["roc"] for ranking in result["x"].rankings] == [1, 1, 0.95]
    assert result["x"].rankings[0].scores[1] > result["x"].rankings[0].scores[0]
    assert result.comparisons[0].first == "x"
    assert result.comparisons[0].p < 0.01


def test_two_classes_are_ranked_by_one_score(command, tmp_path):
    records = toy("ab")[0]
    inputs = [saved_fasta(tmp_path / "a.fa", records[:10]), saved_fasta(tmp_path / "b.fa", records[10:])]
    other = saved(tmp_path / "x.csv", ["id,family,score", *(f"s{place},b,{place}" for place in range(20))])
    options = "--nearest", "Spectrum(2)", "--grid", "k=1,2", "--scores", other, "--folds", 3, "-o", tmp_path / "out"
    assert command("evaluate", *inputs, *options)[0] == 0
    areas = [float(row["roc"]) for row in table(tmp_path / "out" / "families.tsv")]
    assert areas == [areas[0], areas[0], 1, 1]
    assert {row["fold"] for row in table(tmp_path / "out" / "test-folds.tsv")} == set("123")


def test_reverse_complements_share_a_fold():
    texts = ["".join(row) for row in np.random.default_rng(0).choice(list("ACGT"), (20, 50))]
    opposite = [text[::-1].translate(str.maketrans("ACGT", "TGCA")) for text in texts]
    folds = sk.evaluate(texts + opposite, list("ab") * 20, "Spectrum").folds
    assert folds[:20] == folds[20:]


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5), st.integers(0, 30)), max_size=20))
def test_weighted_metrics_are_those_of_repeated_rows(rows):
    positive, scores, weights = map(np.array, zip((True, 2, 1), (False, 3, 1), *rows, strict=True))
    found = weighted_metrics(Ranking("", np.arange(len(scores)), positive, 1.0 * scores), 1.0 * weights[None])
    repeated = Ranking("", np.empty(0), positive.repeat(weights), scores.repeat(weights))
    assert {name: values[0] for name, values in found.items()} == pytest.approx(repeated.metrics)


@pytest.mark.filterwarnings("ignore:y_pred contains")
def test_agreement_matches_scikit_learn():
    rng = np.random.default_rng(0)
    true, weights = rng.integers(3, size=60), rng.integers(4, size=60)
    predicted = np.where(rng.random(60) < 0.5, true, rng.integers(4, size=60))
    found = agreement(Predictions(list("abc"), np.arange(60), true, predicted), 1.0 * weights[None])
    peers = metrics.accuracy_score, metrics.balanced_accuracy_score, metrics.matthews_corrcoef
    assert np.ravel(list(found.values())) == pytest.approx(
        [peer(true, predicted, sample_weight=weights) for peer in peers]
    )


def test_interval_has_the_width_that_theory_gives(tmp_path):
    rng = np.random.default_rng(0)
    lines = (f"{place % 2},{score},{score}" for place, score in enumerate(rng.random(400)))
    result = analyse_scores(saved(tmp_path / "s.csv", ["label,first,copy", *lines]))
    assert np.ptp(result["first"].intervals["roc"]) == pytest.approx(3.92 * (401 / 12 / 200**2) ** 0.5, rel=0.15)
    assert [test.p for test in result.comparisons] == [1, 1]


@pytest.mark.parametrize(
    ("lines", "options"),
    [
        (["1 0.9", "0 0.8", "1 0.3", "0 0.1"], {}),
        (["0,9;positive", "0,8;negative", "0,3;positive", "0,1;negative"], {}),
        (["Run 3", "id,evalue,truth", "a,1e-9,TRUE", "b,1e-8,FALSE", "c,1e-3,TRUE", "d,1,FALSE"], {}),
        (["kind,cost", "x,1", "z,2", "x,3", "z,4"], {"positive": "x", "lower_is_better": True}),
    ],
)
def test_score_tables(tmp_path, lines, options):
    best = analyse_scores(saved(tmp_path / "s.txt", lines), **options).best
    assert best.metrics["roc"] == 0.75
    rates, heights = mean_curve(best)
    assert (heights[1:] == np.where(rates[1:] < 0.5, 0.5, 1)).all()
    assert np.array_equal(families_above(best, "roc"), [[0, 0.75, 1], [1, 1, 0]])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["label,score", "1,0.9", "0,NaN"], "line 3.*has no score"),
        (["label,score", "1,0.9", "1,0.1"], "undefined"),
        (["label,score", "1,0.9", "2,0.1"], "--positive"),
        (["1,", "0,0.2", "1,0.3"], "line 1"),
    ],
)
def test_faulty_score_tables(tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        analyse_scores(saved(tmp_path / "s.csv", lines))


def test_the_command_writes_what_it_promises(command, tmp_path):
    names = ["<b>x</b>", "=1+1", r"$\bad{$"]
    records, labels = toy(names)
    fasta, out = saved_fasta(tmp_path / "my seqs.fa", records), tmp_path / "out"
    sheet = saved(tmp_path / "labels.tsv", (f"s{place}\t{label}" for place, label in enumerate(labels)))
    status, printed, _ = command("evaluate", fasta, "--labels", sheet, "--kernel", "Spectrum(k=2)", "-o", out)
    assert status == 0
    summary, scores, page = (
        json.loads((out / "summary.json").read_text()),
        table(out / "scores.tsv"),
        (out / "report.html").read_text(),
    )
    by_family = [[row for row in scores if row["family"] == own["family"]] for own in table(out / "families.tsv")]
    areas = [
        metrics.roc_auc_score([int(r["positive"]) for r in rows], [float(r["score"]) for r in rows])
        for rows in by_family
    ]
    assert summary["methods"][0]["roc"] == pytest.approx(np.mean(areas))
    assert f"{np.mean(areas):.3f}" in printed
    assert summary["inputs"][0]["sha256"] == hashlib.sha256(fasta.read_bytes()).hexdigest()
    assert shlex.split(summary["command"])[:3] == ["strkernels", "evaluate", str(fasta)]
    assert {row["family"] for row in scores} == {names[0], "'=1+1", names[2]}
    assert "<b>" not in page
    assert "&lt;b&gt;x" in page
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert any(b">=1+1</text>" in base64.b64decode(image) for image in re.findall('base64,([^"]+)', page))
    assert (out / "figures" / "gram.pdf").read_bytes().startswith(b"%PDF")

    again = analyse_scores(out / "scores.tsv").best
    assert [ranking.family for ranking in again.rankings] == sorted(names)
    assert again.metrics["roc50"] == summary["methods"][0]["roc50"]
    status, _, notes = command("roc", out / "scores.tsv", "-o", out)
    assert (status, "also an input" in notes) == (2, True)


def test_membership_benchmark(command, tmp_path):
    records, labels = toy()
    codes = np.array(
        [[(1 if label == own else 2) + 2 * (place % 2) for own in "ab"] for place, label in enumerate(labels)]
    )
    lines = ["ID a b", *(f"s{place} {first} {second}" for place, (first, second) in enumerate(codes))]
    fasta, members = saved_fasta(tmp_path / "s.fa", records), saved(tmp_path / "m.txt", lines)
    assert command("benchmark", fasta, "--membership", members, "--nearest", "Spectrum", "-o", tmp_path / "out")[0] == 0
    scores = [float(row["score"]) for row in table(tmp_path / "out" / "scores.tsv") if row["family"] == "b"]
    assert scores == pytest.approx(sk.Spectrum()(records[1::2], records[10:20:2]).max(axis=1))
    for fault, message in [
        ("s29 4 7", "line 31.*'7'"),
        ("", "no row for 1 of 30"),
        ("s29 4", "line 31: column 3 is ''"),
    ]:
        with pytest.raises(InputError, match=message):
            sk.benchmark(fasta, "Spectrum", membership=saved(members, [*lines[:-1], fault]))


def test_download_is_checked_and_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("STRKERNELS_DATA", str(tmp_path / "data"))
    content = saved(tmp_path / "file.fa", [">a", "MKVL"]).read_bytes()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/file.fa"
        remote = downloads.Remote("set/file.fa", address, hashlib.sha256(content).hexdigest())
        for faulty, message in (
            (remote._replace(sha256="0" * 64), "checksum"),
            (remote._replace(address=address + "x"), "STRKERNELS_DATA"),
        ):
            with pytest.raises(InputError, match=message):
                downloads.fetch(faulty)
        assert downloads.fetch(remote).read_bytes() == content
        (tmp_path / "file.fa").unlink()
        assert downloads.fetch(remote).read_bytes() == content
        server.shutdown()
    (tmp_path / "data" / "set").mkdir(parents=True)
    saved(tmp_path / "data" / "set" / "file.fa", ["changed"])
    with pytest.raises(InputError, match="not the published file"):
        downloads.fetch(remote)


def test_scop_mismatch_reaches_the_published_figures(data):
    best = sk.benchmark("scop-1.53", "Mismatch(k=5, m=1)").best
    family = next(ranking for ranking in best.rankings if ranking.family == "1.27.1.1")
    assert (len(best.rankings), family.positives, family.negatives) == (54, 6, 1444)
    assert best.metrics["roc"] >= 0.865
    assert best.metrics["roc50"] >= 0.39
