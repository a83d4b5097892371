import pytest

from svm_core import InputError, memory


@pytest.mark.parametrize(
    ("given", "size"), [("2GB", 2e9), ("2g", 2e9), (" .5 MiB ", 2**19), ("100", 100), ("7 B", 7), (3e9, 3e9)]
)
def test_sizes(given, size):
    assert memory.budget(given) == size


@pytest.mark.parametrize("given", ["", "lots", "2 GBs", "-1GB", "1,5GB", 0, -5, True, float("inf"), [1]])
def test_bad_sizes(given):
    with pytest.raises(InputError, match="2GB"):
        memory.budget(given)


@pytest.mark.parametrize(
    ("membership", "file"), [("0::/job/step", "job/memory.max"), ("4:memory:/job", "memory/memory.limit_in_bytes")]
)
def test_the_default_respects_a_control_group(tmp_path, monkeypatch, membership, file):
    limit = memory.psutil.Process().memory_info().rss + 10**8
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text(f"{limit}\n")
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / "cgroup").write_text(membership + "\n")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "cgroup")
    assert memory.budget() == pytest.approx(5e7, rel=0.2)
