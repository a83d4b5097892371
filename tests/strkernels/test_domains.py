import numpy as np
import pytest
from naive import AMINO_ACIDS, random_sequences

import strkernels as sk
from strkernels.domains.low_complexity import masked
from svm_core import InputError


@pytest.fixture(scope="module")
def domains(families):
    return {
        name: [r.sequence for r, label in zip(families.records, families.labels, strict=True) if label == name]
        for name in set(families.labels)
    }


@pytest.fixture(scope="module")
def model(domains):
    labels = {"fn3": "fn3", "RRM_1": "<b>RRM;1</b>", "Cyclin_N": "=cyclin"}
    return sk.SequenceClassifier().fit(
        [x for name in labels for x in domains[name][:40]], np.repeat(list(labels.values()), 40)
    )


@pytest.fixture(scope="module")
def mosaic(domains):
    """A protein with tandem copies, and the place of each domain."""
    parts = [
        domains["SecY"][0],
        *domains["fn3"][50:54],
        domains["LuxC"][0],
        domains["RRM_1"][50],
        "Q" * 60,
        domains["Cyclin_N"][50],
    ]
    ends = np.cumsum(list(map(len, parts)))
    return "".join(parts), [(ends[i - 1] + 1, ends[i]) for i in (1, 2, 3, 4, 6, 8)]


def test_each_domain_is_found_in_its_place(model, mosaic):
    found, empty = sk.scan(model, [mosaic[0], ""])
    assert [domain.label for domain in found.domains] == ["fn3"] * 4 + ["<b>RRM;1</b>", "=cyclin"]
    np.testing.assert_allclose([(domain.start, domain.end) for domain in found.domains], mosaic[1], atol=15)
    assert all(a.end < b.start for a, b in zip(found.domains, found.domains[1:], strict=False))
    assert empty.domains == () and empty.note == "is empty"


def test_a_long_run_of_repeats_comes_out_one_by_one(model, domains):
    assert len(sk.scan(model, ["GSGT".join([domains["fn3"][3]] * 40)])[0].domains) == 40


def test_noise_and_biased_stretches_are_not_domains(model):
    proteins = (
        random_sequences(AMINO_ACIDS, [400] * 100 + [20_000])
        + random_sequences("STPGVY", [300] * 10)
        + ["EELKKQL" * 40]
        + random_sequences(AMINO_ACIDS, [10, 20] * 50)
    )
    assert sum(len(each.domains) for each in sk.scan(model, proteins)) <= 1


def test_fdr_drops_the_weak_domains(model, mosaic):
    proteins = [mosaic[0], *random_sequences(AMINO_ACIDS, [400] * 60)]
    loose, bounded = (sk.scan(model, proteins, e_value=1, fdr=fdr) for fdr in (None, 0.05))
    assert sum(len(each.domains) for each in loose[1:]) > 5 and sum(len(each.domains) for each in bounded[1:]) <= 1
    assert 5 <= len(bounded[0].domains) <= len(loose[0].domains)


def test_only_low_complexity_is_masked():
    assert masked("MKWHDECRYF" + "Q" * 12).endswith("X" * 12) and masked("MKWHDECRYFQLIV") == "MKWHDECRYFQLIV"


def test_a_model_without_outsiders_is_refused():
    with pytest.raises(InputError, match="protein families"):
        sk.scan(sk.SequenceClassifier().fit(["MKVLAW", "HHEDCY"], ["pos", "neg"]), ["MKV"])


def test_the_command_writes_a_table_gff_and_a_page(command, model, mosaic, tmp_path):
    model.save(saved := tmp_path / "model")
    (fasta := tmp_path / "proteins.fa").write_text(f">none\nMKHHEDLLA\n>a<i>\n{mosaic[0]}\n")
    status, table, notes = command("scan", saved, fasta, "--html", tmp_path / "page.html", "--fdr", 0.5)
    rows = [line.split("\t") for line in table.splitlines()]
    assert status == 0 and rows[0] == ["id", "start", "end", "label", "score", "probability", "nearest"]
    assert rows[-1][3] == "'=cyclin" and "6 domains in 2 proteins; 1 with no domain" in notes
    page = (tmp_path / "page.html").read_text()
    assert "&lt;b&gt;RRM" in page and "<b>" not in page and "<i>" not in page
    assert command("scan", saved, fasta, "-o", tmp_path / "out.gff3")[0] == 0
    header, *features = (line.split("\t") for line in (tmp_path / "out.gff3").read_text().splitlines())
    assert header == ["##gff-version 3"] and [f[3:5] for f in features] == [row[1:3] for row in rows[1:]]
    assert features[4][0] == "a%3Ci%3E" and features[4][8].startswith("Name=<b>RRM%3B1</b>;")
    assert "strkernels scan" in command("classify", saved, fasta)[2]


def test_an_insertion_seldom_splits_a_domain(model, domains):
    before, insertion, after = random_sequences("DEGKNQRS", [60, 35, 60])
    proteins = [before + domain[:42] + insertion + domain[42:] + after for domain in domains["fn3"][40:]]
    counts = [len(each.domains) for each in sk.scan(model, proteins)]
    assert counts.count(2) < 0.25 * len(counts) and counts.count(1) > 0.6 * len(counts)
