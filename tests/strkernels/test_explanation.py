import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import AMINO_ACIDS, BLOSUM62, random_sequences, reverse_complement

import strkernels as sk
from strkernels.kernels.alignment.traceback import Aligner
from svm_core import InputError

MOTIFS = {"ACGT": "TGACTCATTC", AMINO_ACIDS: "WCHMFYWDCH", "abcdefg   ": " zebra yak "}


def planted(letters, kernel):
    X = random_sequences(letters, [50] * 61)
    X[:31] = [x[:20] + MOTIFS[letters] + x[30:] for x in X[:31]]
    alphabet = "text" if " " in letters else None
    return sk.SequenceClassifier(kernel, alphabet=alphabet).fit(X[1:], ["pos"] * 30 + ["neg"] * 30), X[0]


@pytest.mark.parametrize(
    ("letters", "kernel"),
    [
        ("ACGT", "auto"),
        ("ACGT", "Spectrum(5, presence=True, both_strands=True)"),
        (AMINO_ACIDS, "auto"),
        (AMINO_ACIDS, "Mismatch(4, 1) + 0.5*GappyPair(1, 3) + SmithWaterman"),
        (AMINO_ACIDS, "Subsequence"),
        ("abcdefg   ", "auto"),
    ],
    ids=range(6),
)
def test_contributions_sum_to_the_score_and_lie_on_the_motif(letters, kernel):
    model, query = planted(letters, kernel)
    found, against, empty = *sk.explain(model, [query]), *sk.explain(model, [query, ""], "neg")
    assert found.label == "pos" and empty.note and against.svm_score == -found.svm_score
    for each in found, against:
        assert each.contributions.sum() + each.bias == pytest.approx(each.svm_score, abs=1e-5)
    assert (found.svm_score + found.hit_bonus - against.svm_score - against.hit_bonus) / 2 == pytest.approx(
        model.decision_function([query])[0], rel=1e-5
    )
    start = found.sequence.index(MOTIFS[letters].strip())
    assert start <= found.contributions.argmax() < start + 10


def test_the_heaviest_kmers_and_changes_find_the_motif():
    model, query = planted("ACGT", "Spectrum(6, both_strands=True)")
    motif = MOTIFS["ACGT"]
    assert all(kmer in motif or reverse_complement(kmer) in motif for kmer, _ in sk.top_kmers(model, "pos", 3))
    changes = sk.explain(model, [query])[0].changes
    place, base = np.unravel_index(changes.argmin(), changes.shape)
    effect = sk.score_variants(model, [query], [query[:place] + "ACGT"[base] + query[place + 1 :], "NN"])
    assert 20 <= place < 30 and effect[0].change == pytest.approx(changes.min()) and effect[1].change is None
    assert changes[np.arange(50), ["ACGT".index(letter) for letter in query]] == pytest.approx(0)
    with pytest.raises(InputError, match="cannot pair 3 variants with 2"):
        sk.score_variants(model, [query] * 2, [query] * 3)


@given(*[st.text("WCAGK", max_size=25)] * 2, st.sampled_from([0, 2, 11]), st.sampled_from([0, 0.5, 1]))
def test_a_traced_alignment_has_the_best_score(x, y, gap_open, gap_extend):
    kernel = sk.SmithWaterman(gap_open=gap_open, gap_extend=gap_extend, normalize=False)
    alignment = Aligner(kernel)(x, y)
    steps = np.diff(alignment.pairs, axis=0) - 1
    score = (
        sum(BLOSUM62[x[i]][y[j]] for i, j in alignment.pairs) - gap_open * (steps > 0).sum() - gap_extend * steps.sum()
    )
    assert score == alignment.score == kernel([x], [y])[0, 0]
    upper, lower = alignment.rows(x, y)
    assert len(upper) == len(lower) and upper.replace("-", "") in x and lower.replace("-", "") in y


def test_the_command_writes_tables_and_a_plot(command, tmp_path):
    model, query = planted("ACGT", "auto")
    model.save(tmp_path / "model")
    (fasta := tmp_path / "query.fa").write_text(f">=$\\bad$\n{query}\n>short\nACG\n")
    assert command("explain", tmp_path / "model", fasta, "-o", tmp_path / "out")[0] == 0
    tables = {
        path.stem: list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))
        for path in (tmp_path / "out").glob("*.tsv")
    }
    assert {name: len(rows) for name, rows in tables.items()} == {
        "scores": 2,
        "residues": 50,
        "changes": 50,
        "training": 10,
        "kmers": 50,
    }
    total = sum(float(row["contribution"]) for row in tables["residues"]) + float(tables["scores"][0]["bias"])
    assert total == pytest.approx(float(tables["scores"][0]["svm_score"]), abs=1e-4)
    assert (tmp_path / "out" / "residues.pdf").read_bytes().startswith(b"%PDF")
    assert command("explain", tmp_path / "model", fasta, "--variants", fasta, "-o", tmp_path / "out")[0] == 0
    assert (tmp_path / "out" / "variants.tsv").read_text().splitlines()[1].endswith("\t0")
