import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from Bio.Seq import Seq
from hypothesis import given, settings
from hypothesis import strategies as st

import strkernels as sk
import svm_core
from strkernels.cli.train import summary
from strkernels.sequences.records import with_ids
from svm_core import InputError
from svm_core.gram.resuming import work_dir

SOURCE = """
from functools import cache

@cache
def pairs(text):
    return {text[i : i + 2] for i in range(len(text) - 1)}

def shared(a, b):
    return len(pairs(a) & pairs(b)) / len(pairs(a) | pairs(b) | {""})

def other(a, b):
    return shared(a, b) ** 2
"""
TRAIN = ["MKVLAAGIVGLNDW", "MKVLSAGIVALNEW", "MRVLSAGIVGLNEW", "HHPYCERTQFWDDS", "HHPYCDRSQFWEDS", "HHPFCDRTQFWEDS"]
LABELS, NEW = list("aaabbb"), ["MKVLTAGIVGLNDW", "HHPYCERSQFWEES"]


def letters(a, b):
    return len(set(a) & set(b))


def lengths(a, b):
    return abs(len(set(a)) - len(set(b)))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(SOURCE)
    for name, sequences in ("a", TRAIN[:3]), ("b", TRAIN[3:]), ("all", TRAIN), ("new", NEW):
        Path(f"{name}.fa").write_text("".join(f">{text[:9].lower()}\n{text}\n" for text in sequences))
    return tmp_path


def test_the_function_gets_plain_strings():
    def seen(items, **options):
        found = set()
        sk.Similarity(lambda a, b: found.update([(type(a), a)]) or 1, **options)(items)
        return found

    assert seen(["mkv", Seq("mkv"), sk.Record("x", "x", "MKV")]) == {(str, "MKV")}
    assert seen(["ac-gu"], alphabet="dna") == {(str, "ACGT")}
    assert seen(["two words"], alphabet="text") == {(str, "two words")}
    assert seen([(1, "a")]) == {(tuple, (1, "a"))}


def test_a_fault_names_the_records():
    records = [sk.Record("first", "", "MKV"), sk.Record("second", "", "WHY")]
    with pytest.raises(InputError, match=r"gave nan on '(first|second)' .* and '(first|second)'"):
        sk.Similarity(lambda a, b: 1 if a == b else np.nan)(records)


@pytest.mark.parametrize(
    "kernel",
    [
        sk.Similarity(letters, normalize=True),
        svm_core.Similarity(letters),
        svm_core.Clipped(sk.Similarity(letters)) + sk.Spectrum(),
        svm_core.Shifted(sk.Similarity(letters)) * svm_core.Exponential(distance=lengths),
        svm_core.EmpiricalMap(sk.Similarity(letters), normalize=True),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_model_needs_its_own_function_again(kernel, tmp_path):
    model, path = sk.SequenceClassifier(kernel).fit(TRAIN, LABELS), tmp_path / "model"
    model.save(path)
    loaded = sk.load(path, function=[lengths, lambda a, b: letters(b, a)])
    assert loaded.predict(NEW).tolist() == ["a", "b"] and loaded.classify(NEW) == model.classify(NEW)
    assert (loaded.fit(TRAIN, LABELS).intercept_ == model.intercept_).all()
    with pytest.raises(InputError, match=r"^this model was trained with the function letters.*give it again"):
        sk.load(path).predict(NEW)
    with pytest.raises(InputError, match="<lambda> is not the function letters"):
        sk.load(path, function=lambda a, b: letters(a, b) + 0.01)


def test_the_command_takes_a_file(folder, command):
    assert command("train", "a.fa", "b.fa", "-o", "model", "--kernel", "clipped(mine.py:shared) + Spectrum")[0] == 0
    status, table, _ = command("classify", "model", "new.fa", "--kernel", "mine.py:shared")
    assert status == 0 and [line.split("\t")[3] for line in table.splitlines()] == ["best", "a", "b"]
    for given_again, message in (
        ((), "give it again"),
        (("--kernel", "mine.py:other"), "is not the function mine.py:shared"),
        (("--kernel", "mine.py:absent"), "it defines pairs, shared, other"),
        (("--kernel", "Spectrum"), "give only a function"),
        (("--kernel", "mine.py:shared", "-o", "mine.py"), "also an input"),
    ):
        status, table, notes = command("classify", "model", "new.fa", *given_again)
        assert (status, table) == (2, "") and message in notes
    Path("mine.py").write_text("open('ran', 'w')")
    status, text, _ = command("info", "model")
    assert status == 0 and "Similarity(mine.py:shared" in text and not Path("ran").exists()
    with pytest.raises(InputError, match="give it again"):
        sk.load("model").fit(TRAIN, LABELS)
    assert not Path("ran").exists()


def test_a_files_function_reaches_other_processes(folder):
    Path("my file.py").write_text(SOURCE + "import os, time\ndef pid(a, b): time.sleep(0.003); return os.getpid()")
    kernel = sk.parse_kernel("my file.py:pid")
    assert kernel(["A"], ["C"])[0, 0] not in kernel(list("ACDEFGHIKLMN"), list("ACDEFGHIKLMN"), n_jobs=2)
    assert sk.parse_kernel(repr(kernel)).function is kernel.function


def test_a_repair_ignores_ids_that_its_kernel_does():
    kernel = svm_core.Shifted(sk.Similarity(lengths)).fit(with_ids(TRAIN, list("uvwxyz")))
    assert kernel.shift_ > 0 and (kernel(with_ids(TRAIN, list("abcdef")), TRAIN) == kernel(TRAIN)).all()


def test_a_work_folder_never_serves_another_functions_values(tmp_path):
    with work_dir(tmp_path):
        assert [sk.Similarity(lambda a, b, n=n: n)(TRAIN)[0, 1] for n in (1, 2)] == [1, 2]


def test_gram_reports_mercers_condition(folder, command):
    Path("skew.py").write_text("def f(a, b): return (a == b) + (a < b)")
    assert "Symmetric. Positive semi-definite" in command("gram", "all.fa", "--kernel", "Spectrum", "--check")[2]
    assert (
        "Not symmetric: the two orders of items 'mkvl"
        in command("gram", "all.fa", "--kernel", "skew.py:f", "--check")[2]
    )
    assert command("gram", "all.fa", "--kernel", "skew.py:f")[0] == 2


@pytest.mark.parametrize(("name", "wrapper"), [("m.tsv", "{}"), ("m.npy", "Clipped({})"), ("m.libsvm", "Shifted({})")])
def test_a_written_matrix_trains_the_same_machines(folder, command, name, wrapper):
    assert command("gram", "all.fa", "--kernel", "Spectrum(2)", "-o", name)[0] == 0
    assert command("gram", "new.fa", "all.fa", "--kernel", "Spectrum(2)", "-o", f"new-{name}")[0] == 0
    assert command("train", "a.fa", "b.fa", "-o", "model", "--kernel", wrapper.format(name))[0] == 0
    status, table, _ = command("classify", "model", "new.fa", "--kernel", f"new-{name}")
    expected = sk.SequenceClassifier("Spectrum(2)").fit(TRAIN, LABELS).decision_function(NEW)
    assert status == 0
    assert np.allclose([float(line.split("\t")[4]) for line in table.splitlines()[1:]], abs(expected), atol=1e-3)
    assert "give --kernel MATRIX" in command("classify", "model", "new.fa")[2]
    assert "has no row for 2 of 2 ids" in command("classify", "model", "new.fa", "--kernel", name)[2]


def test_the_tutorial_runs(folder):
    page, names = (Path(__file__).parents[2] / "docs/own-similarity.md").read_text(), {}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    assert names["again"].classify(names["new"]) == names["model"].classify(names["new"])


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model"
    kernel = sk.SmithWaterman() + svm_core.Clipped(sk.Similarity(letters))
    sk.SequenceClassifier(kernel).fit(TRAIN, LABELS).save(path)
    return path


def edited(path, change):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(path.with_name("edited"), "w") as new:
        document = json.loads(old.read("model.json"))
        change(document)
        for name in old.namelist():
            new.writestr(name, json.dumps(document) if name == "model.json" else old.read(name))
    return path.with_name("edited")


def state(document):
    return document["model"]["dict"][0][1]["state"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(format=99, written_by="9.0"), "newer version 9.0, so upgrade"),
        (lambda d: [d.update(written_by="9.0"), state(d)["kernel_"].update(type="Novel")], "needs version 9.0.*Novel"),
        (lambda d: state(d)["kernel_"].update(type="os.system"), "unknown type"),
        (lambda d: state(d)["training_"]["parameters"]["sequences"].pop(), "damaged.*sequences do not fit"),
        (lambda d: state(d).update(intercept_=state(d)["classes_"]), "damaged.*intercepts do not fit"),
    ],
)
def test_a_damaged_or_newer_model_says_so(saved, change, message):
    with pytest.raises(InputError, match=message):
        sk.load(edited(saved, change))


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def use(path):
    try:
        model = sk.load(path, function=letters)
        assert summary(model) and len(model.classify(NEW)) == 2
    except InputError as error:
        assert str(error)


@settings(max_examples=100)
@given(st.integers(0, 10**6), st.integers(0, 10**6), st.sampled_from(["drop", "copy", None, -1, 1e308, "x", [], {}]))
def test_any_edited_model_works_or_is_refused(saved, target, source, how):
    def change(document):
        found = list(places(document))
        (node, key), (other, other_key) = found[target % len(found)], found[source % len(found)]
        if how == "drop":
            del node[key]
        else:
            node[key] = json.loads(json.dumps(other[other_key])) if how == "copy" else how

    use(edited(saved, change))


@given(st.floats(0, 1), st.binary(max_size=4), st.sampled_from([1, 4, 10**9]))
def test_any_corrupted_model_works_or_is_refused(saved, where, insert, removed):
    content = saved.read_bytes()
    place = int(where * len(content))
    saved.with_name("corrupt").write_bytes(content[:place] + insert + content[place + removed :])
    use(saved.with_name("corrupt"))


@pytest.mark.parametrize("n_jobs", [0, "2", 1.5, np.arange(2)], ids=repr)
def test_a_senseless_number_of_jobs_is_refused(n_jobs):
    with pytest.raises(InputError, match="number of jobs"):
        sk.Spectrum()(["ACDE", "ACDF"], n_jobs=n_jobs)


@pytest.mark.parametrize("name", sorted(sk.SequenceClassifier().get_params()))
@pytest.mark.parametrize("kind", ["text", "array"])
def test_a_model_with_a_senseless_setting_works_or_is_refused(saved, name, kind):
    def change(document):
        classifier = dict(document["model"]["dict"])["classifier"]
        classifier["parameters"][name] = "x" if kind == "text" else classifier["state"]["classes_"]

    use(edited(saved, change))
