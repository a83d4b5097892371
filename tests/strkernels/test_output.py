import gzip

import pytest

from strkernels.files.output import as_cell, new_folder, new_text, write_table
from strkernels.files.text import decode
from svm_core import InputError


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "out.tsv").write_text("old")
    with pytest.raises(KeyboardInterrupt), new_text(tmp_path / "out.tsv") as stream:
        stream.write("new")
        raise KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt), new_folder(tmp_path) as folder:
        (folder / "out.tsv").write_text("new")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.tsv", "old")]


def test_links_and_permissions_survive(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to(tmp_path / "real")
    write_table(tmp_path / "link", ["a"], [[1.5]])
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_text() == "a\n1.5\n"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_a_name_asks_for_compression(tmp_path):
    write_table(tmp_path / "out.tsv.gz", ["a", "b"], [["x\ty", None]])
    assert gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()) == b'a\tb\n"x\ty"\t\n'


@pytest.mark.parametrize(("name", "message"), [("missing/out.tsv", "No such file"), (".", "it is a folder")])
def test_unwritable_places_are_named(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        write_table(tmp_path / name, ["a"], [])


def test_formulas_become_text_and_numbers_stay():
    assert [as_cell(text) for text in ("=1+1", "@x", "-a", " =A1", "+1+1")] == ["'=1+1", "'@x", "'-a", "' =A1", "'+1+1"]
    assert [as_cell(text) for text in ("-1", "+1", "-", "007", "1.10", "NA")] == ["-1", "+1", "-", "007", "1.10", "NA"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("text", ["id\tlabel\na\tcafé\nb\tMüller\n", "id,score\na,–0.15\nb,0.3\n", "a\tb\n"])
def test_text_is_read_in_the_encodings_that_spreadsheets_write(encoding, text):
    assert decode(text.encode(encoding), "table") == text
