"""Imports run one way."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = "svm_core", "strkernels"
# `kernel + kernel`, `model.save` and `evaluation.write` reach ahead when they are called.
CONVENIENCES = {
    ("svm_core.kernels.base", "svm_core.kernels.algebra"),
    ("strkernels.classifier.machine", "strkernels.classifier.saving"),
    ("strkernels.evaluation.results", "strkernels.report.folder"),
    ("strkernels.evaluation.regression", "strkernels.report.regression"),
}


def imports():
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith(PACKAGES):
                is_folder = ROOT.joinpath(*node.module.split(".")).is_dir()
                for name in node.names:
                    yield module, f"{node.module}.{name.name}" if is_folder else node.module


@pytest.mark.parametrize("depth", [1, 2, 3, None], ids=["packages", "folders", "subfolders", "modules"])
def test_imports_form_no_cycle(depth):
    graph = {}
    for pair in set(imports()) - CONVENIENCES:
        importer, imported = (tuple(name.split(".")[:depth]) for name in pair)
        if importer != imported:
            graph.setdefault(importer, set()).add(imported)
    assert list(TopologicalSorter(graph).static_order())


def test_workers_for_a_python_function_import_nothing_slow():
    code = "import sys, svm_core.gram.engine, svm_core.kernels.calls; print(*sys.modules)"
    assert {"numba", "sklearn", "scipy"}.isdisjoint(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )
