import inspect
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import strkernels as sk
from strkernels.kernels.expressions import kernel_classes
from strkernels.kernels.presets import PRESETS
from svm_core import InputError, Kernel


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my-dir").mkdir()
    Path("my-dir/2f.py").write_text("def f(a, b): return 1")
    Path("broken.py").write_text("raise SystemExit('no')")
    Path("m.tsv").touch()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("my-dir/2f.py:f", "Similarity(my-dir/2f.py:f)"),
        (
            "1.5e+1*CLIPPED(my-dir/2f.py:f)+spectrum",
            "15.0 * Clipped(kernel=Similarity(my-dir/2f.py:f)) + Spectrum(k=3)",
        ),
        ("similarity(function='my-dir/2f.py:f', NORMALIZE=true)", "Similarity(my-dir/2f.py:f, normalize=True)"),
        ("m.tsv", "Precomputed(path='m.tsv')"),
        ("Shifted(m.tsv)*.5", "0.5 * Shifted(kernel=Precomputed(path='m.tsv'))"),
        ("precomputed(m.tsv, normalize=True)", "Precomputed(path='m.tsv', normalize=True)"),
    ],
)
def test_files_stand_for_kernels(files, expression, expected):
    assert repr(sk.parse_kernel(expression)) == expected == repr(sk.parse_kernel(expected))


def test_any_kernel_can_take_a_function(files):
    assert sk.parse_kernel("Exponential(distance=my-dir/2f.py:f)").distance("a", "b") == 1


@pytest.mark.parametrize("name", PRESETS)
def test_presets_expand(name):
    assert repr(sk.parse_kernel(name.upper())) == repr(sk.parse_kernel(PRESETS[name]))
    assert repr(sk.parse_kernel(f"2*{name} + Shifted({name})")) == repr(
        sk.parse_kernel(f"2*({PRESETS[name]}) + Shifted({PRESETS[name]})")
    )


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("Spectum", "did you mean Spectrum"),
        ("fats", "did you mean fast"),
        ("fast(k=3)", "takes no parameters"),
        ("my-dir/2f.py", "name the function too"),
        ("absent.py:f", "cannot read absent.py"),
        ("absent.tsv", "no such file"),
        ("broken.py:f", "failed as it was loaded: SystemExit"),
        ("Similarity(len)", "path/to/file.py:function"),
        ("Clipped(3)", "must be a kernel"),
        ("Spectrum(k=3, K=4)", "twice"),
        ("__import__('os').getcwd()", "cannot read"),
        ("+".join(["fast"] * 200), "at most 100"),
    ],
)
def test_faults_are_explained(files, expression, message):
    with pytest.raises(InputError, match=message):
        sk.parse_kernel(expression)


def test_parsing_imports_only_the_kernels_named():
    code = "import sys, strkernels; strkernels.parse_kernel('Spectrum'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "kernels.kmers" in modules and "embedding" not in modules and "strkernels.evaluation" not in modules


def parses_or_is_refused(expression):
    try:
        kernel = sk.parse_kernel(expression)
    except InputError as error:
        assert str(error)
    else:
        assert isinstance(kernel, Kernel) and repr(kernel)


VALUES = ["0", "-1", "3", "0.5", "1e999", "9" * 400, "none", "true", "dna", "''", "'\\0'", "[]", "(1, [2])", "Spectrum"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*VALUES, *"()+*,='\\/:~", "Clipped", "fast", "k=", "x.py:f"]) | st.text(max_size=2)))
def test_any_text_gives_a_kernel_or_an_input_error(pieces):
    parses_or_is_refused("".join(pieces))


def test_any_parameter_gives_a_kernel_or_an_input_error():
    for name, kind in kernel_classes().items():
        parameters = inspect.signature(kind).parameters
        required = {key: "Spectrum" for key, parameter in parameters.items() if parameter.default is parameter.empty}
        for key in parameters:
            for value in VALUES:
                parses_or_is_refused(f"{name}({', '.join(map('='.join, {**required, key: value}.items()))})")
