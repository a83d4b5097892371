"""A real Dask scheduler on loopback, with worker processes."""

import os
import signal

import joblib
import numpy as np
import pytest

import strkernels as sk
from strkernels.demo import demo_folder
from svm_core.gram.tiles import Tiling

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


def test_the_command_gives_the_same_matrix(client, command, tmp_path):
    fasta = demo_folder() / "SecY.fasta"
    with distributed.get_task_stream(client) as stream:
        arguments = "--kernel", "SmithWaterman", "--scheduler", client.scheduler.address
        assert command("gram", fasta, "-o", tmp_path / "gram.npy", *arguments)[0] == 0
    np.testing.assert_array_equal(np.load(tmp_path / "gram.npy"), sk.SmithWaterman()(sk.read_fasta(fasta)))
    keys = [str(task["key"]) for task in stream.data]
    assert len(keys) > 3 and sum(key.startswith("loads") for key in keys) == 1


def test_a_worker_may_die_mid_run(client, families, monkeypatch):
    monkeypatch.setattr(sk.SmithWaterman, "_tiling", lambda self: Tiling(2e8, 64))
    living = client.run(os.getpid)

    def kill_the_holder_of_the_sequences(stage, share):
        if share > 0.2 and len(living) == 2:
            holder = next(workers[0] for key, workers in client.who_has().items() if key.startswith("loads"))
            os.kill(living.pop(holder), signal.SIGKILL)

    with client.as_current(), joblib.parallel_config(backend="dask", client=client):
        gram = sk.SmithWaterman()(families.records, n_jobs=-1, progress=kill_the_holder_of_the_sequences)
    assert len(living) == 1
    np.testing.assert_array_equal(gram, sk.SmithWaterman()(families.records))


@pytest.mark.parametrize("address", ["", "nonsense://127.0.0.1:1"])
def test_a_bad_address_is_named(command, tmp_path, address):
    status, _, notes = command(
        "gram", demo_folder() / "LuxC.fasta", "-o", tmp_path / "gram.npy", "--scheduler", address
    )
    assert status == 2 and "scheduler" in notes
