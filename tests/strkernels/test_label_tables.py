import gzip
import io
import sys

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import strkernels as sk
from strkernels import read_labelled
from strkernels.files.labels import look_up
from strkernels.files.output import write_table
from strkernels.files.tables import read_table
from svm_core.errors import InputError

LABELS = ["NA", "None", "007", "1.1", "1.10", "Protéase"]
ROWS = [(f"s{number}", label) for number, label in enumerate(LABELS)]
STOCKHOLM = "# STOCKHOLM 1.0\n#=GF ID {}\n#=GS a/1-8 DE first one\na/1-8 MK.v\nb/1-7 MK-L\n\na/1-8 WW\nb/1-7 W-\n//\n"


@pytest.fixture
def fasta(tmp_path):
    path = tmp_path / "all.fasta"
    path.write_text("".join(f">{name} text\nMKVL{'W' * number}\n" for number, (name, _) in enumerate(ROWS)))
    return path


def saved(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def joined(separator, rows=ROWS, end="\n"):
    return "".join(separator.join(row) + end for row in rows)


@pytest.mark.parametrize(
    "content",
    [
        joined(","),
        joined("   "),
        "id\tlabel\n" + joined("\t"),
        "Family;Sequence ID\r\n" + joined(";", [row[::-1] for row in ROWS], "\r\n\r\n"),
        "My labels, March\n\nid,label\n" + joined(",") + ",\n",
        "sep=;\nTitle;\n;\n" + joined(";"),
        "# made by a script\n#id\tlabel\n" + joined("\t"),
        ",id,note,class\n" + "".join(f'{n},"{name}","a, b", {label} \n' for n, (name, label) in enumerate(ROWS)),
        joined("\t").encode("utf-16"),
        joined(";").encode("cp1252"),
        joined(",").encode("utf-8-sig"),
        gzip.compress(joined(",").encode()),
    ],
)
@pytest.mark.filterwarnings("error")
def test_tables_as_people_save_them(fasta, content):
    assert read_labelled(fasta, labels=saved(fasta.parent, content)).labels == LABELS


def test_workbook_keeps_text_and_row_numbers(fasta):
    book = openpyxl.Workbook()
    for row in [["Title"], [], [None, "id", "label"], *([None, *row] for row in ROWS[:-1]), [None, "s5", 7]]:
        book.active.append(row)
    book.save(path := fasta.with_name("labels.xlsx"))
    assert read_labelled(fasta, labels=path).labels == [*LABELS[:-1], "7"]
    assert read_table(path).rows[0] == (3, ("id", "label"))


@given(st.lists(st.text('ab=+-@ ,;"1', min_size=1).map(str.strip).filter(bool), min_size=2, max_size=5))
def test_our_tables_read_back(tmp_path, cells):
    write_table(tmp_path / "own.tsv", ["id", "label"], enumerate(cells))
    assert [row.cells[1] for row in read_table(tmp_path / "own.tsv").rows[1:]] == cells


def test_columns_are_chosen_and_never_guessed(fasta):
    table = saved(fasta.parent, "id,family,class\n" + "".join(f"{name},{label},x\n" for name, label in ROWS))
    with pytest.raises(InputError, match="--label-column"):
        read_labelled(fasta, labels=table)
    assert read_labelled(fasta, labels=table, label_column="Family").labels == LABELS
    assert read_labelled(fasta, labels=table, id_column=1, label_column=3).labels == ["x"] * 6


def test_nothing_is_dropped_silently(fasta):
    table = saved(fasta.parent, joined(",", [("stray", "a"), *ROWS[2:]]))
    with pytest.warns(match=r"1 of 5 ids.*'stray'"), pytest.raises(InputError, match=r"no label to 2 of 6.*'s0 text'"):
        read_labelled(fasta, labels=table)
    with pytest.warns(match="stray"), pytest.warns(match=r"2 of 6.*left out"):
        assert read_labelled(fasta, labels=table, skip_unlabelled=True).labels == LABELS[2:]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (joined(",") + "s0,other\n", "line 7: 's0' has another label on line 1"),
        ("x,a\ny,b\n", "none of the 2 rows"),
        ('s0,"a\ns1,b\n', "line 1.*quote"),
        ("s0\ns1\n", "one column"),
        ("\n\n", "empty"),
        (b"PK\x03\x04junk", "workbook"),
    ],
)
def test_faulty_tables_name_the_cause(fasta, content, message):
    with pytest.raises(InputError, match=message):
        read_labelled(fasta, labels=saved(fasta.parent, content))


def test_repeated_ids_are_an_error_only_with_a_table(tmp_path):
    fasta = saved(tmp_path, ">1\nMKVL\n>1\nWWWW\n>0\nAAAA\n", "a.fa")
    assert read_labelled(fasta, label_pattern=r"(\d)").labels == ["1", "1", "0"]
    with pytest.raises(InputError, match="ambiguous"):
        read_labelled(fasta, labels=saved(tmp_path, "1,a\n0,b\n"))


def test_decimal_commas_are_read_unless_ambiguous(tmp_path):
    table = read_table(saved(tmp_path, "a;0,5;1,234\nb;-2;5\n"))
    assert table.numbers(table.rows, 1) == [0.5, -2]
    with pytest.raises(InputError, match=r"line 1.*decimals or thousands"):
        table.numbers(table.rows, 2)


def test_stockholm(tmp_path):
    data = read_labelled(saved(tmp_path, STOCKHOLM.format("x"), "kinase.sto"))
    assert [(r.description, r.sequence) for r in data.records] == [("a/1-8 first one", "MKVWW"), ("b/1-7", "MKLW")]
    assert data.labels == ["kinase"] * 2
    both = STOCKHOLM.format("x") + STOCKHOLM.format("y")
    assert read_labelled(saved(tmp_path, gzip.compress(both.encode()), "Pfam.seed.gz")).labels == list("xxyy")
    with pytest.raises(InputError, match=r"line 10.*cut short"):
        read_labelled(saved(tmp_path, both[:-3], "cut.sto"))


@pytest.mark.parametrize("content", [">a\nMK\n>b\nMW\n", STOCKHOLM.format("x")])
def test_standard_input(monkeypatch, tmp_path, content):
    with saved(tmp_path, content).open("rb") as stream:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
        assert read_labelled("-", label_pattern="^(.)").labels == ["a", "b"]


def test_a_folder_names_what_it_skips(tmp_path):
    for name in "1.10", "b.FA", "c.txt", "b.FA.bak", ".hidden.fa":
        saved(tmp_path, ">a\nMKVL\n", name)
    saved(tmp_path, "Notes on the data\n", "README.txt")
    (tmp_path / "more").mkdir()
    with pytest.warns(match="'README.txt', 'b.FA.bak', 'more/'"):
        assert read_labelled(tmp_path).labels == ["1.10", "b", "c"]
    with pytest.raises(InputError, match="twice"):
        read_labelled([tmp_path / "b.FA", tmp_path / "b.FA"])


NUMBERED = [sk.Record(str(number), str(number), "MKV" + "A" * number) for number in range(4)]


def test_row_numbers_are_not_taken_for_ids(tmp_path):
    (table := tmp_path / "labels.csv").write_text(",id,label\n0,3,b\n1,2,b\n2,1,a\n3,9,a\n")
    with pytest.warns(UserWarning, match="match no sequence"):
        assert look_up(table, NUMBERED) == ["", "a", "b", "b"]
    table.write_text("No.,Seq no,label\n0,3,b\n1,2,b\n2,1,a\n3,0,a\n")
    with pytest.raises(InputError, match="could both hold the ids"):
        look_up(table, NUMBERED)


@pytest.mark.parametrize("text", ["id,label\n0,Kinase\n1,Kinase, tyr\n2,a\n", "id label\n0 Zinc\n1 Zinc finger\n2 a\n"])
def test_a_label_is_never_cut_at_its_separator(tmp_path, text):
    (table := tmp_path / "labels.txt").write_text(text)
    with pytest.raises(InputError, match="line 3 has more cells"):
        look_up(table, NUMBERED)
