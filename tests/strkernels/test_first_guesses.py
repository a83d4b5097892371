"""What people type before they have read the manual gives the right result, or a message that leads to it."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_curve

import strkernels as sk
from strkernels.demo import demo_folder
from strkernels.evaluation.hierarchy import hierarchy_splits
from svm_core import InputError

LABELS, SCORES = [1, 0, 1, 0, 1, 0], [0.9, 0.8, 0.7, 0.3, 0.2, 0.1]


def shared_pairs(a, b):
    return len(set(pairwise(a)) & set(pairwise(b)))


def length_gap(a, b):
    return abs(len(a) - len(b)) + (a != b)


@pytest.fixture(scope="module")
def few(families):
    return families.records[::10], families.labels[::10]


@pytest.mark.parametrize(("rest", "options"), [("neg", {}), ("0", {}), ("zzz", {"background": "zzz"})])
def test_a_negative_class_is_no_family(few, rest, options):
    labels = ["fn3" if label == "fn3" else rest for label in few[1]]
    best = sk.evaluate(few[0], labels, "Spectrum(k=1)", **options).best
    (ranking,) = best.rankings
    expected = average_precision_score(np.array(labels) == "fn3", ranking.scores)
    assert ranking.family == "fn3" and best.metrics["average_precision"] == pytest.approx(expected)
    assert len(best.predictions.places) == len(labels)


def test_results_print_as_a_table_and_list_their_families(few):
    result = sk.evaluate(*few, {"pairs": shared_pairs, "sw": sk.Method("smith-waterman", "nearest")})
    assert [line.split()[0] for line in repr(result).splitlines()[1:]] == ["Method", "pairs", "sw"]
    means = pd.DataFrame(result.families()).groupby("method").roc50.mean()
    assert means["sw"] == pytest.approx(result["sw"].metrics["roc50"]) and "normalize=False" in " ".join(result.notes)
    with pytest.raises(KeyError, match="choose from 'pairs', 'sw'"):
        result["Spectrum"]


def test_scores_come_as_arrays_dicts_or_frames():
    frame = pd.DataFrame({"label": LABELS, "mine": SCORES}, index=list("abcdef"))
    forms = (LABELS, SCORES), (frame.label, frame.mine), (LABELS, frame[["mine"]]), (frame,), (frame.to_dict("list"),)
    assert [sk.analyse_scores(*form).best.metrics["roc"] for form in forms] == pytest.approx([2 / 3] * 5)
    assert sk.analyse_scores(frame).ids == list("abcdef")
    with pytest.raises(InputError, match="one length"):
        sk.analyse_scores(LABELS, SCORES[1:])


def test_each_column_has_its_own_direction():
    chances, logs = [1e-9, None, 1e-5, 1, 0.1, None], [9, 0, 5, 0, 1, 0]
    table = {"label": LABELS, "blast_evalue": chances, "-log10(pvalue)": logs, "distance": -np.array(logs)}
    result = sk.analyse_scores(table, lower_is_better=["distance"])
    assert [method.metrics["roc"] for method in result.methods] == [1, 1, 1]
    assert "distance ranks worse than chance" in " ".join(sk.analyse_scores(table).notes)
    with pytest.raises(InputError, match="line 3: column 1 has no score"):
        sk.analyse_scores(LABELS, chances)


def test_a_roc_plot_draws_the_curve(few, tmp_path):
    (ax,) = sk.plot_roc(LABELS, {"$mine$": SCORES}, path=tmp_path / "roc.png").axes
    np.testing.assert_allclose(ax.lines[0].get_data(), roc_curve(LABELS, SCORES)[:2])
    assert (tmp_path / "roc.png").read_bytes().startswith(b"\x89PNG")
    result = sk.evaluate(*few, {"k2": "Spectrum(k=2)"})
    area = next(row["roc"] for row in result.families() if row["family"] == "fn3")
    assert sk.plot_roc(result, family="fn3", ax=ax, log=True) is ax.figure
    assert ax.get_legend().texts[0].get_text() == f"k2 (AUC {area:.3f})"
    with pytest.raises(InputError, match="no family 'fn4'"):
        sk.plot_roc(result, family="fn4")


def test_the_roc_command_writes_one_figure(command, tmp_path):
    pd.DataFrame({"label": LABELS, "mine": SCORES}).to_csv(tmp_path / "scores.csv", index=False)
    assert command("roc", tmp_path / "scores.csv", "--lower-column", "mine", "-o", tmp_path / "roc.svg")[0] == 0
    assert "mine (AUC 0.333)" in (tmp_path / "roc.svg").read_text()


def test_a_hierarchy_holds_out_whole_families():
    sizes = {"a.1.1.1": 6, "a.1.1.2": 12, "a.1.2.1": 9, **{f"b.{n}.1.1": 4 for n in range(9)}}
    labels = np.repeat(list(sizes), list(sizes.values()))
    (split,) = hierarchy_splits(labels.tolist(), [], 0)
    training, test = (set(labels[places]) for places in (split.training, split.test))
    assert split.name == "a.1.1.1" and not training & test and training | test == set(sizes) - {"a.1.2.1"}
    assert set(labels[split.classes == 1]) == {"a.1.1.1", "a.1.1.2"} and 1 < len(test) < len(training)
    assert [split.name for split in hierarchy_splits(labels.tolist(), ["a.1.1.2"], 0)] == ["a.1.1.2"]


def test_a_benchmark_from_labels_equals_one_from_its_table(command, families, tmp_path):
    records = families.records[::3]
    labels = [f"{label}/{place % 2}" for place, label in enumerate(families.labels[::3])]
    (split,) = hierarchy_splits(labels, ["fn3/0"], 0)
    codes = (2 - split.classes) + 2 * np.isin(np.arange(len(labels)), split.test)
    table = {"id": [record.id for record in records], "fn3/0": codes}
    expected = sk.benchmark(records, "Spectrum", membership=table).best.metrics
    assert sk.benchmark(records, "Spectrum", labels=labels, families="fn3/0").best.metrics == expected
    (fasta := tmp_path / "in.fa").write_text(
        "".join(f">{n}\n{r.sequence}\n" for n, r in zip(labels, records, strict=True))
    )
    options = "--label-pattern", ">(.*)", "--family", "fn3/0", "--kernel", "k3=Spectrum(k=3)"
    row = command("benchmark", fasta, *options, "-o", tmp_path / "out")[1].splitlines()[1].split()
    assert row[:3] == ["k3", f"{expected['roc']:.3f}", f"{expected['roc50']:.3f}"]
    with pytest.raises(InputError, match="superfamily and a family"):
        sk.benchmark(records, labels=families.labels[::3])


def test_a_function_serves_bare_or_wrapped(few, tmp_path):
    model = sk.SequenceClassifier(shared_pairs, calibrate=False).fit(*few)
    model.save(tmp_path / "model")
    for given in {"function": shared_pairs}, {"function": model.kernel_}, {"kernel": sk.Similarity(shared_pairs)}:
        loaded = sk.load(tmp_path / "model", **given)
        np.testing.assert_array_equal(loaded.decision_function(few[0][:3]), model.decision_function(few[0][:3]))


def test_a_distance_is_not_learned_backwards(few):
    for run in (
        sk.SequenceClassifier(length_gap).fit,
        lambda *data: sk.evaluate(*data, sk.Method(length_gap, "nearest")),
    ):
        with pytest.raises(InputError, match="looks like a distance"):
            run(*few)
    assert sk.evaluate(*few, lambda a, b: -length_gap(a, b), C=0.1).best.metrics["roc"] > 0.6


def test_dicts_and_series_keep_their_ids():
    X, y = sk.read_labelled([demo_folder() / "fn3.fasta", demo_folder() / "RRM_1.fasta"])
    model, named = sk.SequenceClassifier("Spectrum").fit(X[::4], y[::4]), {r.id: r.sequence for r in X[1:3]}
    assert model.classify(named) == model.classify(pd.Series(named)) == model.classify(X[1:3])
    both = sk.Spectrum() + sk.Mismatch()
    np.testing.assert_array_equal(both(named), both(X[1:3]))


def test_a_file_name_is_no_peptide(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "new.fa").write_text(">a\nMKV\n")
    with pytest.raises(InputError, match="read it with read_fasta"):
        sk.Spectrum()(["new.fa"])


def test_labels_come_from_a_data_frame():
    path = demo_folder() / "NIF3.fasta"
    ids = [record.id for record in sk.read_fasta(path)]
    frame = pd.DataFrame({"family": np.arange(len(ids)) % 2}, index=ids)
    assert sk.read_labelled(path, labels=frame).labels == frame.family.astype(str).tolist()


def test_hits_without_self_hits_are_no_distances(few, tmp_path):
    scores, ids = sk.SmithWaterman(normalize=False)(few[0]), [record.id for record in few[0]]
    for name, values in ("hits", scores), ("distances", 1 / scores):
        pd.DataFrame(values * (1 - np.eye(len(ids))), ids, ids).to_csv(tmp_path / f"{name}.csv")
    assert sk.evaluate(*few, sk.Method(sk.Precomputed(tmp_path / "hits.csv"), "nearest")).best.metrics["roc"] > 0.9
    with pytest.raises(InputError, match="looks like a distance"):
        sk.SequenceClassifier(sk.Precomputed(tmp_path / "distances.csv")).fit(*few)


def test_labels_by_id_are_matched_by_id(few):
    named, labels = {r.id: r.sequence for r in few[0]}, pd.Series(few[1], [r.id for r in few[0]])[::-1]
    expected = sk.evaluate(*few, (sk.Spectrum(k) for k in (2, 3)), groups=range(len(labels))).best.metrics
    groups = {"id": list(named), "group": range(len(labels))}
    assert sk.evaluate(named, labels, {2: "Spectrum(2)", 3: "Spectrum"}, groups=groups).best.metrics == expected
    assert sk.SequenceClassifier("Spectrum", calibrate=False).fit(named, labels.to_dict()).score(*few) == 1
    with pytest.raises(InputError, match="there is none for"):
        sk.evaluate(named, labels[1:])
    truth, scores = pd.Series(LABELS, list("abcdef")), pd.Series(SCORES, list("abcdef"))[::-1]
    assert sk.analyse_scores(truth, scores).best.metrics["roc"] == pytest.approx(2 / 3)


@pytest.mark.parametrize("title", ["evalue", "E-value", "ortholog_evalue", "blastEvalue", "hmmer3.1-evalue", "P val"])
def test_a_column_of_few_hits_is_read(title, tmp_path):
    (path := tmp_path / "scores.csv").write_text(f"id,label,{title}\n#1,1,1e-30\n#2,1,\n#3,0,NA\n#4,0,\n#5,0,nan\n")
    assert sk.analyse_scores(path)[title].metrics["roc"] == 0.75


def test_a_separator_within_a_cell_is_never_read_past(tmp_path):
    (fasta := tmp_path / "in.fa").write_text(">a\nMK\n>b\nGH\n")
    (labels := tmp_path / "labels.csv").write_text("id,family,length\na,ABC, type 1,2\nb,ABC, type 2,2\n")
    (scores := tmp_path / "scores.csv").write_text("label,score\n1,0,9\n0,0,1\n1,0,8\n0,0,2\n")
    for read in lambda: sk.read_labelled(fasta, labels=labels), lambda: sk.analyse_scores(scores):
        with pytest.raises(InputError, match="line 2 has more cells"):
            read()


def test_a_table_from_r_has_a_short_header(tmp_path):
    (path := tmp_path / "scores.txt").write_text('"label" "score"\n"1" 1 0.9\n"2" 0 0.8\n"3" 1 0.3\n"4" 0 0.1\n')
    assert sk.analyse_scores(path).best.metrics["roc"] == 0.75


def test_e_values_are_no_similarities(tmp_path):
    (path := tmp_path / "hits.csv").write_text("query,target,evalue\na,a,1e-50\na,b,1e-2\nb,b,1e-50\n")
    with pytest.raises(InputError, match="give bit scores"):
        sk.Precomputed(path)(["a", "b"])


def test_a_dot_may_be_part_of_a_family_name():
    labels = np.repeat(["channels/Kv1.1", "channels/HERG", "kinases/PKA", "kinases/Src"], 10)
    split = hierarchy_splits(labels.tolist(), ["channels/HERG"], 0)[0]
    assert set(labels[split.classes == 1]) == {"channels/Kv1.1", "channels/HERG"}


def test_a_report_leaves_nothing_of_an_earlier_one(few, tmp_path):
    sk.evaluate(*few, "Spectrum").write(tmp_path)
    (tmp_path / "figures" / "mine.pdf").touch()
    sk.analyse_scores(LABELS, SCORES).write(tmp_path)
    assert {file.stem for file in (tmp_path / "figures").iterdir()} == {"roc", "families-above", "mine"}
    assert not (tmp_path / "confusion.tsv").exists() and (tmp_path / "scores.tsv").exists()


def test_parallel_sequences_score_exactly_one():
    assert (sk.Spectrum(k=1)(["ACD" * count for count in range(1, 30)]) == 1).all()
