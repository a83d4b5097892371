"""A model saved by any release opens, whole, in every later one.

`saved_models/format-N/` holds samples of each format, and what they gave when they were saved. Never write those
again. A new format gets a new folder, by running this file.
"""

import json
from contextlib import chdir
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy as np
import pytest
from naive import random_sequences

import strkernels as sk
from strkernels.classifier.model_file import FORMAT
from svm_core import InputError

FOLDER = Path(__file__).parent / "saved_models"


def shared_letters(a, b):
    return len(set(a) & set(b))


def results(model, queries):
    return [
        {name: value for name, value in asdict(row).items() if name != "ranking"} for row in model.classify(queries)
    ]


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*/*.model")), ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_model_gives_what_it_gave(path, command):
    recorded = json.loads(path.with_suffix(".json").read_text())
    model = sk.load(path, shared_letters if path.stem == "function" else None)
    for row, expected in zip(results(model, recorded["queries"]), recorded["rows"], strict=True):
        close = {k: pytest.approx(v, rel=1e-3, abs=1e-5) for k, v in expected.items() if isinstance(v, float)}
        assert row == expected | close
    assert command("info", path)[0] == 0


def test_every_format_has_samples():
    assert {path.parent.name for path in FOLDER.glob("*/*.model")} == {f"format-{n}" for n in range(1, FORMAT + 1)}


@pytest.mark.parametrize(
    ("name", "part", "value"),
    [
        ("learned", "left", 1),
        ("learned", "weights_", 0.5),
        ("neighbours", "pool_", None),
        ("proteins", "landmarks_", 8),
    ],
)
def test_an_edited_part_is_refused_on_loading(name, part, value, tmp_path):
    with ZipFile(FOLDER / "format-1" / f"{name}.model") as sample, ZipFile(tmp_path / "model", "w") as edited:
        for member in set(sample.namelist()) - {"model.json"}:
            edited.writestr(member, sample.read(member))
        contents = json.loads(
            sample.read("model.json"), object_hook=lambda own: own | {part: value} if part in own else own
        )
        edited.writestr("model.json", json.dumps(contents))
    with pytest.raises(InputError, match="is damaged"):
        sk.load(tmp_path / "model")


def samples():
    demo, dna = sk.demo_families(), random_sequences("ACGT", [40] * 33)
    pairs = [
        (r.sequence, label) for r, label in zip(demo.records, demo.labels, strict=True) if label in ("fn3", "RRM_1")
    ]
    (X, y), new = map(list, zip(*pairs[::9], strict=True)), [pairs[1][0], pairs[-2][0], demo.records[0].sequence, ""]
    texts = ["a fine, moving film", "fine acting all round", "a dull mess of it", "so dull to watch"]
    learned = (
        "LearnedSum(Mismatch + Subsequence) + Shifted(Wildcard) * RBF(kernel=GappyPair) + 2*Clipped(SmithWaterman)"
    )
    yield "proteins", sk.SequenceClassifier().fit(X, y), new
    yield "learned", sk.SequenceClassifier(f"{learned} + EmpiricalMap(Spectrum)").fit(X, y), new
    yield "neighbours", sk.SequenceClassifier(sk.Neighbourhood(sk.Spectrum(), X[:6])).fit(X, y), new
    yield "landmarks", sk.SequenceClassifier("Landmarks(LocalAlignment, 8)").fit(X, y), new
    yield "chosen", sk.SequenceClassifier(["Spectrum(2)", "Mismatch"], C=[1, 10]).fit(X, y), new
    yield "transductive", sk.SequenceClassifier("Spectrum(2)").fit(X[::2], y[::2], unlabelled=X[1::2]), new
    yield "dna", sk.SequenceClassifier().fit(dna[:30], [0, 1] * 15), dna[30:]
    yield "text", sk.SequenceClassifier().fit(texts, ["good", "good", "bad", "bad"]), ["fine film", "dull"]
    yield "regression", sk.SequenceRegressor("WeightedDegree").fit(dna[:30], [x.count("A") for x in dna[:30]]), dna[30:]
    yield "one-class", sk.SequenceOneClass().fit(X[:8]), new
    mixed = sk.Spectrum(2) + sk.Similarity(shared_letters, normalize=True)
    yield "function", sk.SequenceClassifier(mixed, virtual=lambda text: text[3:]).fit(X, y), new
    Path("scores.txt").write_text(sk.SmithWaterman("PAM250").substitution_matrix.to_text())
    yield "matrix-file", sk.SequenceClassifier(sk.SmithWaterman("scores.txt")).fit(X, y), new
    named = {f"s{place}": text for place, text in enumerate(X)}
    np.savez("own.npz", **{name: [text.count(letter) for letter in "AFGKPT"] for name, text in named.items()})
    yield "embedding", sk.SequenceClassifier(sk.Embedding("own.npz")).fit(named, y), {"s0": X[0], "s15": X[15]}


if __name__ == "__main__":
    (folder := FOLDER.resolve() / f"format-{FORMAT}").mkdir()
    with TemporaryDirectory() as scratch, chdir(scratch):
        for name, model, queries in samples():
            model.save(folder / f"{name}.model")
            (folder / f"{name}.json").write_text(
                json.dumps({"queries": queries, "rows": results(model, queries)}) + "\n"
            )
