import bz2
import gzip
import lzma

import pytest
from Bio import SeqIO
from hypothesis import given
from hypothesis import strategies as st

import strkernels as sk
from strkernels.demo import demo_folder
from strkernels.files import fasta
from svm_core import InputError

CLEAN = ">a one\nMKVLAAGIVGLNDW\n>b\nGHWE\n"
EXPECTED = [sk.Record("a", "a one", "MKVLAAGIVGLNDW"), sk.Record("b", "b", "GHWE")]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("fasta") / "input.fasta"

    def run(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return sk.read_fasta(path, **options)

    return run


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \n\n").rstrip(),
        CLEAN.lower(),
        CLEAN.replace("W\n", "W*\n").replace("KV", "K--V..").replace(">b", "\ufeff> b"),
        CLEAN.replace("AAG", "A\n;comment\n# another\nAG"),
        CLEAN.replace("MKVLAAGIVGLNDW", "   1 mkvla agivg\n  11 lndw"),
        "My proteins, 2 March\n\n" + CLEAN,
        *(compress(CLEAN.encode()) for compress in (gzip.compress, bz2.compress, lzma.compress)),
    ],
    ids=range(13),
)
def test_files_as_people_save_them(read, content):
    assert read(content) == EXPECTED


def test_agrees_with_biopython():
    path = demo_folder() / "Pkinase.fasta"
    assert sk.read_fasta(path) == [sk.Record(r.id, r.description, str(r.seq)) for r in SeqIO.parse(path, "fasta")]


def test_no_record_is_dropped(read):
    records = read(b">1\nMK\n>1\n>\nGH\n>0 caf\xe9\nW")
    assert [(r.id, r.sequence) for r in records] == [("1", "MK"), ("1", ""), ("", "GH"), ("0", "W")]


def test_text_is_kept_as_written(read):
    assert read(">1\nIt is a so-so\nfilm, 2 > 1.\n")[0].sequence == "It is a so-so film, 2 > 1."
    assert read(">1\n#blessed what a day\n", text=True)[0].sequence == "#blessed what a day"
    assert read(">1\nPerez-Ruiz\n", text=True)[0].sequence == "Perez-Ruiz"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (">a\nMKVL*>b\nGHWE\n", "input.fasta, line 2: .* joined without a line break"),
        (">a one\nMKVL*>b a protein of a rat\nGHWE\n", "line 2: .* joined without a line break"),
        ("@r\nACGT\n+\n>>>>\n", "FASTQ"),
        ("id\tlabel\na\tb\n", "a table"),
        (">a\tMKVL\n>b\tGHWE\n", "a table"),
        (CLEAN + "End of file\n", "line 5: 'End of file' looks like a note"),
        (CLEAN + "end of file\n", "line 5: 'end of file' looks like a note"),
        (" \n", "is empty"),
        ("MKVLAAGIVG\n", "bare sequences"),
        ("MKVLAAGIVG\n>b\nGHWE\n", "line 1: this sequence has no '>name'"),
        (gzip.compress(CLEAN.encode())[:-9], "cannot read .*input.fasta"),
    ],
    ids=range(11),
)
def test_other_files_are_named_for_what_they_are(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_stray_character_is_traced_to_its_line(read):
    with pytest.raises(InputError, match=r"input.fasta, line 3: sequence 'b' has '\?' at position 3"):
        sk.Spectrum()(read(">a\nMKV\n>b\nGH?E\n"))


def test_a_file_that_expands_without_end_is_refused(read):
    with pytest.raises(InputError, match="over 50,000,000 letters"):
        read(gzip.compress(b">a\n") + gzip.compress(b"A" * 10**7, 1) * 200)


@given(st.lists(st.sampled_from([b">", b"\n", b"\r", b"MK", b" ", b"\xff\xfe", b"\0", b";", b"1", b"\x1f\x8b", b"@"])))
def test_any_bytes_give_records_or_a_clear_error(read, pieces):
    try:
        records = read(b"".join(pieces))
    except InputError as error:
        assert "input.fasta" in str(error)
    else:
        assert records and all("\n" not in record.sequence for record in records)


@pytest.mark.parametrize("chunk", [1, 2, 3, 7])
def test_records_and_their_lines_survive_any_cut_into_chunks(read, monkeypatch, chunk):
    monkeypatch.setattr(fasta, "_CHUNK", chunk)
    records = read("\n>empty\n" + CLEAN.replace(">b", "\n  >b"))
    assert records[1:] == EXPECTED and [record.origin.split()[-1] for record in records] == ["2", "3", "6"]
