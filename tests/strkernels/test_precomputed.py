import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.datasets import load_svmlight_file

import strkernels as sk
from strkernels.files.matrices import write_matrix
from svm_core import InputError

IDS, GRAM = ["a", "b", "c"], np.array([[9, 1.5, 0], [1.5, 8, 2], [0, 2, 7]])
TABLE = "id\ta\tb\tc\na\t9\t1.5\t0\nb\t1.5\t8\t2\nc\t0\t2\t7\n"
PAIRS = [("a", "a", 9), ("a", "b", 1.5), ("a", "b", 0.5), ("b", "a", 1), ("b", "b", 8), ("c", "b", 2), ("c", "c", 7)]
LIBSVM = "1 0:1 1:9 2:1.5 3:0\n-1 0:3 1:0 2:2 3:7\n1 0:2 1:1.5 2:8 3:2\n"


def hits(pairs):
    return "".join(f"{a}\t{b}\t55.5\t80\t30\t2\t1\t80\t3\t82\t1e-9\t{score}\n" for a, b, score in pairs)


@pytest.fixture(scope="module")
def kernel_of(tmp_path_factory):
    def write(content, ids=None, **options):
        path = tmp_path_factory.mktemp("matrix") / "values"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if ids:
            path.with_name("values.ids").write_text(ids)
        return sk.Precomputed(path, **options)

    return write


@pytest.mark.parametrize("name", ["m.tsv", "m.tsv.gz", "m.npy", "m.libsvm"])
@settings(max_examples=10)
@given(arrays(float, (3, 2), elements=st.floats(allow_nan=False, allow_infinity=False)), st.booleans())
def test_what_is_written_is_read_exactly(tmp_path_factory, name, values, awkward):
    rows, columns = (["=1+1", 'q"x', "sp|é|1"], ["007", "a,b"]) if awkward else (IDS, ["x", "y"])
    write_matrix(path := tmp_path_factory.mktemp("written") / name, values, rows, columns)
    assert (sk.Precomputed(path)(rows[::-1], columns) == values[::-1]).all()
    assert (sk.Precomputed(path)(columns, rows) == values.T).all()


def test_scikit_learn_reads_our_libsvm_format(tmp_path):
    write_matrix(tmp_path / "m.libsvm", GRAM, IDS)
    assert (load_svmlight_file(tmp_path / "m.libsvm")[0].toarray() == np.column_stack([[1, 2, 3], GRAM])).all()


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE[2:],
        TABLE[3:].replace("\t", " "),
        ("Scores\n\n" + TABLE.replace("\t", ";").replace(".", ",")).replace("\n", "\r\n").encode("utf-16"),
        hits(PAIRS),
        "# BLASTP 2.12.0+\n# Query: a\n" + hits(PAIRS[:3]) + "# 4 hits found\n" + hits(PAIRS[3:]),
        hits(PAIRS).replace("\t", ","),
        "".join(f"{a} {b} {score}\n" for a, b, score in PAIRS),
        "bits\tquery\tevalue\ttarget\n" + "".join(f"{score}\t{a}\t0.1\t{b}\n" for a, b, score in PAIRS),
        "from,to,value\n" + "".join(f"{a},{b},{score}\n" for a, b, score in PAIRS),
        LIBSVM,
    ],
)
def test_every_form_gives_the_same_matrix(kernel_of, content):
    kernel = kernel_of(content, ">a first\n>b\n>c\n")
    assert (
        (kernel(IDS) == GRAM).all() and (kernel(["c"], IDS) == GRAM[2:]).all() and (kernel.diag(IDS) == [9, 8, 7]).all()
    )
    assert kernel.set_params(normalize=True)(["a"], ["b"]) == pytest.approx(1.5 / np.sqrt(72))


def test_libsvm_serial_numbers_serve_as_ids(kernel_of):
    assert (kernel_of(LIBSVM)(["1", "2", "3"]) == GRAM).all()


def test_queries_without_hits_score_nothing_and_accessions_match(kernel_of):
    assert kernel_of(hits(PAIRS))(["new", "sp|b|NAME_HUMAN"], IDS).tolist() == [[0, 0, 0], [1.5, 8, 2]]


def test_only_sequences_with_hits_are_scorable(kernel_of):
    assert kernel_of(hits(PAIRS)).scorable(["new", "b"]).tolist() == [False, True]


def test_a_query_is_not_the_training_sequence_whose_id_it_shares(kernel_of):
    queries = [sk.Record("1", "", "MKV"), sk.Record("2", "", "MKL")]
    training = [sk.Record("1", "", "WHY"), sk.Record("2", "", "WHW")]
    assert kernel_of(hits([(1, 2, 50)]))(queries, training).tolist() == [[0, 50], [0, 0]]


def test_asymmetry_is_refused_or_averaged(kernel_of):
    skewed = TABLE.replace("9\t1.5", "9\t2.5")
    with pytest.raises(InputError, match=r"not symmetric: it has 2\.5 for 'a' and 'b'"):
        kernel_of(skewed)(IDS)
    assert kernel_of(skewed, symmetrize=True)(IDS)[0, 1] == 2


@pytest.mark.parametrize(
    ("content", "items", "message"),
    [
        (TABLE, ["a", "z"], r"no row for 1 of 2 ids, such as \['z'\]"),
        (hits(PAIRS), ["x", "y", "a"], "no hit for 2 of 3 ids"),
        (TABLE.replace("c", "b"), ["b"], "'b' more than once"),
        (TABLE.replace("8", "nan"), IDS, "nan for 'b' and 'b'"),
        (TABLE.replace("8", "NA"), IDS, "line 3: column 3 is 'NA'"),
        (TABLE, [sk.Record("a", "", "MKV"), sk.Record("a", "", "WHY")], "different sequences have the id 'a'"),
        (LIBSVM.replace(" 2:2", ""), IDS, "line 2: not a row of LIBSVM"),
        (hits(PAIRS).replace("\n", "\t80\n"), IDS, "13 columns and not the standard 12"),
        (b"\x93NUMPY\x01", IDS, "damaged"),
        ("a b NA\nb b 2\na a 1\n", IDS, "line 1: column 3 is 'NA'"),
        ("", IDS, "empty"),
    ],
)
def test_faults_are_named(kernel_of, content, items, message):
    with pytest.raises(InputError, match=message):
        kernel_of(content)(items)


def test_a_rewritten_file_is_read_again_and_needs_its_ids(tmp_path):
    kernel = sk.Precomputed(path := tmp_path / "m.npy")
    for ids in IDS, IDS[::-1]:
        write_matrix(path, GRAM, ids)
        assert (kernel(ids) == GRAM).all()
    (tmp_path / "m.npy.ids").unlink()
    with pytest.raises(InputError, match="needs its ids"):
        kernel(IDS)


@settings(max_examples=300)
@given(
    st.sampled_from([TABLE, TABLE.replace("\t", ","), hits(PAIRS), "a b 1\nb c 2\n", LIBSVM, "npy", ""]),
    st.lists(
        st.tuples(st.integers(0, 300), st.integers(0, 30), st.text('\t\n ,:#"-.0e9ab\x00', max_size=4)), max_size=3
    ),
)
def test_any_file_gives_a_matrix_or_an_input_error(kernel_of, tmp_path_factory, sample, edits):
    content = sample.encode()
    if sample == "npy":
        np.save(path := tmp_path_factory.mktemp("npy") / "m.npy", GRAM)
        content = path.read_bytes()
    for place, removed, insert in edits:
        place %= len(content) + 1
        content = content[:place] + insert.encode() + content[place + removed :]
    try:
        with warnings.catch_warnings(action="ignore"):
            gram = kernel_of(content, "a\nb\nc\n")(IDS)
    except InputError as error:
        assert "values" in str(error)
    else:
        assert gram.shape == (3, 3) and np.isfinite(gram).all()
