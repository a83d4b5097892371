import shutil
import sqlite3
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone

import strkernels as sk
from strkernels.kernels.embedding import checkpoint, store
from svm_core.errors import InputError

SMALL = "facebook/esm2_t6_8M_UR50D"
PROTEINS = ["MKVLAAGIVGLNDW", "MKVLSAGIVALNEWHHT", "HHPYCERTQFWDDS", "HHPYCDRSQFWEDSMKLIVAGTE", "MK", "MKUGOJ*X"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STRKERNELS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def network():
    pytest.importorskip("torch")
    pytest.importorskip("transformers")
    from strkernels.kernels.embedding import network

    return network


@pytest.fixture(scope="module")
def small(network):
    try:
        return checkpoint.find_checkpoint(SMALL).folder
    except InputError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def tiny(small, tmp_path_factory):
    """A checkpoint of random weights, quick enough for long sequences and for calibration."""
    import torch
    from transformers import EsmConfig, EsmModel

    folder = tmp_path_factory.mktemp("tiny")
    shape = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 1}
    torch.manual_seed(0)
    EsmModel(EsmConfig.from_pretrained(small, **shape), add_pooling_layer=False).save_pretrained(folder)
    shutil.copy(small / "vocab.txt", folder)
    return folder


@pytest.fixture
def embedded(network, monkeypatch):
    """The sequences that reach the network."""
    seen, embed = [], network.embed_residues

    def spy(found, sequences, *rest):
        seen.extend(sequences)
        return embed(found, sequences, *rest)

    monkeypatch.setattr(network, "embed_residues", spy)
    return seen


@pytest.mark.parametrize(("layers", "numbers"), [(None, [2, 5]), (-1, [6])])
def test_vectors_match_transformers_run_on_each_sequence_alone(small, layers, numbers):
    import torch
    from transformers import AutoTokenizer, EsmModel

    tokenizer, model = AutoTokenizer.from_pretrained(small), EsmModel.from_pretrained(small, add_pooling_layer=False)
    kernel = sk.Embedding(SMALL, layers=layers, pooling=("mean", "max")).fit(PROTEINS[:4])
    for sequence, vector in zip(PROTEINS[:4], kernel.vectors_, strict=True):
        with torch.no_grad():
            states = model(**tokenizer(sequence, return_tensors="pt"), output_hidden_states=True).hidden_states
        thirds = [np.array_split(states[number][0, 1:-1].numpy(), 3) for number in numbers]
        expected = [pool(part, axis=0) for parts in thirds for pool in (np.mean, np.max) for part in parts]
        np.testing.assert_allclose(vector, np.concatenate(expected), atol=2e-4, rtol=1e-4)


def test_a_pair_does_not_depend_on_the_batch_and_nothing_is_printed(small, cache, capfd):
    kernel = sk.Embedding(SMALL).fit(PROTEINS[:2])
    gram = kernel([*PROTEINS, ""], n_jobs=2)
    shutil.rmtree(cache)
    alone = [kernel([sequence.lower()], PROTEINS[:1])[0, 0] for sequence in PROTEINS]
    np.testing.assert_allclose(gram[:-1, 0], alone, atol=1e-5)
    np.testing.assert_allclose(gram.diagonal(), [1] * len(PROTEINS) + [0], atol=1e-5)
    np.testing.assert_allclose(kernel.diag([*PROTEINS, ""]), gram.diagonal(), atol=1e-5)
    assert not gram[-1].any()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("length", [1, 1022, 1023, 1788, 1789, 5000, 35213])
def test_windows_keep_each_residue_once_and_away_from_cuts(network, length):
    places, windows = np.arange(length), network.windows(length)
    np.testing.assert_array_equal(np.concatenate([places[window][kept] for window, kept in windows]), places)
    assert all(len(places[window]) == min(length, 1022) for window, _ in windows)
    assert all(kept.start >= 127 for _, kept in windows[1:])


def test_the_end_of_a_long_protein_counts(tiny):
    start = "MKVLAAGIVG" * 200
    vectors = sk.Embedding(tiny, segments=1).fit([start + "W" * 200, start + "D" * 200, "MKV"]).vectors_
    assert np.abs(vectors[0] - vectors[1]).max() > 1e-3


def test_a_run_that_is_stopped_keeps_what_it_finished(tiny, embedded):
    def stop(stage, share):
        if share > 0:
            raise KeyboardInterrupt

    sequences = ["MKVLE" * 120, "GHWE" * 200, "PYCE" * 210]
    with pytest.raises(KeyboardInterrupt):
        sk.Embedding(tiny).fit(sequences, progress=stop)
    embedded.clear()
    sk.Embedding(tiny).fit(sequences)
    sk.Embedding(tiny).fit(sequences)
    assert embedded == sequences[1:]


@pytest.mark.parametrize("fault", ["unwritable", "damaged"])
def test_a_cache_that_cannot_be_used_costs_one_warning(cache, fault):
    vectors = store.VectorStore("name")
    blocker = cache if fault == "unwritable" else vectors.file
    blocker.parent.mkdir(parents=True, exist_ok=True)
    blocker.write_text("no folder, and no database" * 10)
    with pytest.warns(UserWarning, match="STRKERNELS_CACHE") as caught:
        vectors.write({"MK": np.ones(2)})
        vectors.write({"GH": np.zeros(2)})
    assert len(caught) == 1
    assert {key: list(value) for key, value in vectors.read(["MK", "GH", "W"]).items()} == {"MK": [1, 1], "GH": [0, 0]}


def test_a_kill_in_the_middle_of_a_write_loses_only_that_write():
    vectors = store.VectorStore("name")
    vectors.write({"MK": np.ones(2)})
    code = """
import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.execute("UPDATE vectors SET vector = zeroblob(8000000)")
os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", code, vectors.file], check=False).returncode == 9
    assert list(vectors.read(["MK"])["MK"]) == [1, 1]
    assert sqlite3.connect(vectors.file).execute("PRAGMA integrity_check").fetchone() == ("ok",)


def test_a_saved_model_embeds_only_queries_and_refuses_another_checkpoint(tiny, tmp_path, cache, embedded):
    folder = shutil.copytree(tiny, tmp_path / "checkpoint")
    sequences = PROTEINS[:4]
    kernel = sk.LocalAlignment() + 0.5 * sk.Embedding(folder)
    model = sk.SequenceClassifier(kernel).fit(sequences, list("aabb"))
    queries = ["MKVLTAGIVGLNDW", "GSGSGSGSGSGSGS", "XXXXXXXX"]
    expected = model.decision_function(queries)
    model.save(tmp_path / "model")
    shutil.rmtree(cache)
    embedded.clear()
    loaded = sk.load(tmp_path / "model")
    np.testing.assert_allclose(loaded.decision_function(queries), expected, atol=1e-5)
    assert embedded == queries
    assert [row.status for row in loaded.classify(queries)] == ["assigned", "unassigned", "unscorable"]
    weights = bytearray((folder / "model.safetensors").read_bytes())
    weights[-2] ^= 1
    (folder / "model.safetensors").write_bytes(weights)
    with pytest.raises(InputError, match="not the checkpoint that this model was trained with"):
        sk.load(tmp_path / "model").classify(queries)


def test_pickled_or_partial_weights_are_refused(tiny, tmp_path):
    from safetensors.numpy import load_file, save_file

    folder = shutil.copytree(tiny, tmp_path / "checkpoint")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="safetensors format only"):
        sk.Embedding(folder).fit(PROTEINS)
    weights = {name: array for name, array in load_file(tiny / "model.safetensors").items() if "query" not in name}
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    with pytest.raises(InputError, match="lacks 4 weights"):
        sk.Embedding(folder).fit(PROTEINS)
    with pytest.raises(InputError, match="no layer 3"):
        sk.Embedding(tiny, layers=3).fit(PROTEINS)


def test_without_the_extra_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r'pip install "\.\[plm\]"'):
        sk.Embedding().fit(PROTEINS)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: sk.Embedding()(PROTEINS), "call fit"),
        (lambda: sk.Embedding().fit(["ACGT" * 30, "GATTACA"]), "nucleotides"),
        (lambda: sk.Embedding(alphabet="dna").check(), "embeds proteins"),
        (lambda: sk.Embedding(pooling="sum").check(), "pooling must be"),
        (lambda: sk.Embedding().fit(["MKW" * 40_000]), "at most 100,000"),
    ],
)
def test_bad_use_is_named(use, message):
    with pytest.raises(InputError, match=message):
        use()


def records(ids):
    return [sk.Record(name, name, "MKVLAAGIVG") for name in ids]


@pytest.fixture
def own(tmp_path):
    """Three clusters of twelve, under ids whose first letter is the cluster."""
    rng = np.random.default_rng(0)
    centres = dict(zip("abc", 3 * rng.normal(size=(3, 8)), strict=True))
    vectors = {f"{name}{i}": (centres[name] + rng.normal(size=8)).astype("f4") for name in centres for i in range(12)}
    np.savez(tmp_path / "own.npz", **vectors)
    return tmp_path / "own.npz", vectors


def test_own_embeddings_follow_the_definition(own):
    path, vectors = own
    training, table = records(list(vectors)[::2]), np.array(list(vectors.values()), float)
    variances = table[::2].var(axis=0)
    scaled = (table - table[::2].mean(axis=0)) / np.sqrt(variances + np.median(variances) * 2 / len(training))
    unit = scaled / np.linalg.norm(scaled, axis=1, keepdims=True)
    kernel = sk.Embedding(path, gamma=2).fit(training)
    np.testing.assert_allclose(kernel(records(vectors)), np.exp(2 * (unit @ unit.T - 1)), atol=1e-5)
    np.testing.assert_allclose(
        kernel.against(training)(records(vectors)), np.exp(2 * (unit @ unit[::2].T - 1)), atol=1e-5
    )
    assert repr(sk.parse_kernel(repr(kernel))) == repr(clone(kernel))


def test_own_embeddings_classify_without_torch_or_the_training_vectors(own, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    path, vectors = own
    ids = [name for name in vectors if name[1:] != "0"]
    sk.SequenceClassifier(sk.Embedding(path)).fit(records(ids), [name[0] for name in ids]).save(tmp_path / "model")
    np.savez(path, x=vectors["c0"], y=vectors["a0"])
    assert [row.best for row in sk.load(tmp_path / "model").classify(records("xy"))] == ["c", "a"]


def test_hdf5_as_uniprot_ships_it(own, tmp_path):
    h5py = pytest.importorskip("h5py")
    path, vectors = own
    with h5py.File(tmp_path / "per-residue.h5", "w") as file:
        for name, vector in vectors.items():
            file[name] = np.stack([vector - 1, vector + 1])
    named, plain = records(f"sp|{name}|NAME_HUMAN" for name in vectors), records(vectors)
    gram = sk.Embedding(tmp_path / "per-residue.h5").fit(named)(named)
    np.testing.assert_allclose(gram, sk.Embedding(path).fit(plain)(plain), atol=1e-5)


@pytest.mark.parametrize(
    ("arrays", "items", "message"),
    [
        ({"a": [1]}, records("ab"), "no embedding for 1 of 2 ids, such as 'b'"),
        ({"a": [1], "b": [1, 2]}, records("ab"), "1 and 2 numbers"),
        ({"a": [1], "b": [np.nan]}, records("ab"), "'b' must be a vector of finite numbers"),
        ({"a": [1], "b": np.array([None])}, records("ab"), "does not hold an array of numbers"),
        ({"a": [1]}, ["MKV", "GHW"], "has no id"),
        ({"a": [1]}, [*records("a"), sk.Record("a", "a", "GHW")], "shares its id"),
    ],
)
def test_faults_in_own_embeddings_are_named(tmp_path, arrays, items, message):
    np.savez(tmp_path / "own.npz", **arrays)
    with pytest.raises(InputError, match=message):
        sk.Embedding(tmp_path / "own.npz").fit(items)
