"""`train`, `classify`, `gram` and `info`, as a user meets them."""

import csv
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import strkernels as sk
import svm_core
from strkernels.cli import main
from strkernels.demo import demo_folder

LABELS = {"NA": "fn3", "007": "RRM_1", "1.10": "Cyclin_N", "=1+1": "NIF3"}
COMMAND = [sys.executable, "-m", "strkernels"]


def table(text):
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Training files, queries, and a model."""
    folder = tmp_path_factory.mktemp("commands")
    (folder / "families").mkdir()
    queries = ">empty\n>dna\n" + "ACGTTGCAAC" * 5 + "\n"
    for label, family in LABELS.items():
        entries = [f">{r.id}\n{r.sequence}\n" for r in sk.read_fasta(demo_folder() / f"{family}.fasta")]
        (folder / "families" / f"{label}.fasta").write_text("".join(entries[:20]))
        queries += entries[25]
    (folder / "queries.fa").write_text(queries + ">other\n" + sk.read_fasta(demo_folder() / "LuxC.fasta")[0].sequence)
    assert main(["train", str(folder / "families"), "-o", str(folder / "model")]) == 0
    return folder


def test_classify_writes_a_row_for_each_record(command, folder):
    status, output, notes = command("classify", folder / "model", folder / "queries.fa")
    rows = table(output)
    assert status == 0 and list(rows[0]) == ["id", "label", "status", "best", "score", "probability", "nearest"]
    assert [row["label"] for row in rows] == ["", "", "NA", "007", "1.10", "'=1+1", ""]
    assert [row["status"] for row in rows] == ["unscorable"] * 2 + ["assigned"] * 4 + ["unassigned"]
    assert all(row[column] for row in rows[2:] for column in ("best", "score", "probability", "nearest"))
    assert "4 assigned, 1 unassigned, 2 unscorable" in notes and "nucleotides" in notes and "to be false" in notes


def test_top_classes_and_one_file_a_class(command, folder, tmp_path):
    arguments = "classify", folder / "model", folder / "queries.fa", "--top", 9, "--fdr", 0.2, "--by-class"
    for _ in range(2):
        status, output, _ = command(*arguments, tmp_path / "sorted")
        assert status == 0 and {table(output)[2][f"best{rank}"] for rank in ("", "_2", "_3", "_4")} == {
            "NA",
            "007",
            "1.10",
            "'=1+1",
        }
    counts = {path.stem: path.read_text().count(">") for path in (tmp_path / "sorted").iterdir()}
    assert counts == {"NA": 1, "007": 1, "1.10": 1, "_1+1": 1, "unassigned": 1, "unscorable": 2}
    status, _, notes = command(*arguments, folder / "families")
    assert status == 2 and "choose another folder" in notes and len(sk.read_fasta(folder / "families/NA.fasta")) == 20


def test_info_and_train_say_what_was_chosen(command, folder):
    status, output, _ = command("info", folder / "model")
    assert status == 0 and all(text in output for text in ("LocalAlignment", "protein", "Expected accuracy", "1.10"))


def test_a_budget_and_a_work_folder_change_no_result(command, folder, tmp_path):
    for C in 1, 10:
        options = "--memory", "60kB", "--work-dir", tmp_path / "work", "--C", C
        assert command("train", folder / "families", "-o", tmp_path / "model", *options)[0] == 0
    small, whole = (
        table(command("classify", path / "model", folder / "queries.fa")[1])[2:] for path in (tmp_path, folder)
    )
    assert [row["label"] for row in small] == [row["label"] for row in whole]
    np.testing.assert_allclose(*([float(row["score"]) for row in rows] for rows in (small, whole)), atol=0.005)


def test_gram_writes_the_librarys_matrix(command, folder, tmp_path):
    rows, columns = folder / "families/NA.fasta", folder / "families/007.fasta"
    assert command("gram", rows, columns, "--kernel", "mismatch(4,1)", "-o", tmp_path / "gram.npy")[0] == 0
    np.testing.assert_array_equal(
        np.load(tmp_path / "gram.npy"), sk.Mismatch(4, 1)(sk.read_fasta(rows), sk.read_fasta(columns))
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train families/NA.fasta -o out", "two classes or more"),
        ("train families -o out --kernel Mismatch(3,3)", "must be less than k"),
        ("train families -o out --kernel Mismach", "did you mean Mismatch"),
        ("train families -o out --C -1", "C must be"),
        ("train families -o out --jobs 0", "jobs cannot be 0"),
        ("train families -o out --memory lots", "memory must be"),
        ("train families -o out --label-pattern GN=(.+)", "finds no label"),
        ("train families -o missing/out", "cannot write"),
        ("train families -o families/NA.fasta", "also an input"),
        ("gram queries.fa -o out --memory 100", "needs 392 B"),
        ("classify model queries.fa absent.fa -o out", "absent.fa"),
        ("classify queries.fa model -o out", "name the model first"),
        ("classify model queries.fa -o out.xlsx", "name it .csv or .tsv"),
        ("gram queries.fa -o out.xlsx", "name it .csv or .tsv"),
        ("train families -o out --kernel mine:score", "as in mine.py:score"),
        ("train families -o out --kernel mine.py:score(k=2)", "takes no parameters"),
        ("evaluate families -o results --folds loo", "must be a number, or a table"),
        ("evaluate families -o out.png", "would be a folder"),
        ("classify model model -o out", "not FASTA"),
        ("classify model queries.fa -o model", "also an input"),
        ("classify model queries.fa -o out --fdr 5", "fdr must be"),
        ("classify model queries.fa --colour", "--colour"),
    ],
)
def test_bad_input_gets_status_2_and_damages_nothing(command, folder, monkeypatch, arguments, message):
    monkeypatch.chdir(folder)
    (folder / "out").write_text("old")
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    status, output, notes = command(*arguments.split())
    assert (status, output) == (2, "") and message in notes
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before


def test_it_behaves_in_a_pipe(folder):
    queries = (folder / "queries.fa").read_bytes() + b"\n>short\nMKVLAAGIW" * 30_000
    with subprocess.Popen([*COMMAND, "classify", folder / "model", "-"], stdin=-1, stdout=-1, stderr=-1) as process:
        feeder = threading.Thread(target=lambda: (process.stdin.write(queries), process.stdin.close()))
        feeder.start()
        assert process.stdout.readline().startswith(b"id\tlabel") and process.stdout.readline().startswith(b"empty")
        process.stdout.close()
        assert b"Traceback" not in process.stderr.read() and process.wait() == 141
        feeder.join()


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_stopped_run_resumes_to_the_same_matrix(command, tmp_path, stop, status):
    fasta, work = demo_folder() / "SecY.fasta", tmp_path / "work"
    arguments = ["gram", fasta, "-o", tmp_path / "gram.npy", "--work-dir", work]
    # A suite that runs in the background would hand down an ignored SIGINT.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.DEVNULL, preexec_fn=listen) as process:
        while len(list(work.glob("*/[0-9]*"))) < 2 and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(stop)
    assert process.returncode == status and not (tmp_path / "gram.npy").exists()
    finished = {path: path.stat().st_mtime_ns for path in work.glob("*/[0-9]*")}
    assert command(*arguments)[0] == 0 and all(path.stat().st_mtime_ns == stamp for path, stamp in finished.items())
    np.testing.assert_allclose(np.load(tmp_path / "gram.npy"), sk.LocalAlignment()(sk.read_fasta(fasta)), rtol=1e-6)


def test_help_imports_nothing_heavy():
    code = "import sys; from strkernels.cli import main; main(['--help']); print(*sys.modules, file=sys.stderr)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "classify" in run.stdout and not {"numpy", "numba", "sklearn"} & set(run.stderr.split())


def test_it_runs_where_no_cache_can_be_written(tmp_path):
    """Files stand where the cache folders would be, which stops root as well."""
    for package in sk, svm_core:
        source = Path(package.__file__).parent
        shutil.copytree(source, tmp_path / source.name, ignore=shutil.ignore_patterns("__pycache__"))
    for place in [path for path in tmp_path.rglob("*") if path.is_dir()]:
        (place / "__pycache__").touch()
    home = str(tmp_path / "svm_core" / "__pycache__")
    environment = {**os.environ, "HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": "", "PYTHONPATH": ""}
    code = "import svm_core; print(svm_core.__file__, svm_core.Similarity(min)([1, 2]).sum())"
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.stdout.split() == [str(tmp_path / "svm_core" / "__init__.py"), "5.0"], run.stderr


def test_a_table_named_csv_has_commas(command, folder, tmp_path):
    for name, *inputs in (
        ("classify", "model", "queries.fa"),
        ("scan", "model", "queries.fa"),
        ("gram", "families/NA.fasta"),
    ):
        paths = [folder / path for path in inputs]
        assert command(name, *paths, "-o", tmp_path / "out.csv")[0] == 0
        assert list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines())) == table(command(name, *paths)[1])
