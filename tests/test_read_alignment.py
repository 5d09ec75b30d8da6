import bz2
import gzip
import lzma

import pytest
from twins import assert_close

import coevo
from coevo import InputError, InputWarning, read_alignment

FASTA = ">a first\nMKE-\n>b\nMRDL\n"


@pytest.fixture
def inputs(shared):
    return shared / "inputs/alignments"


def contents(path):
    alignment = read_alignment(path)
    return alignment.names, alignment.sequences


def mi(path, a, b):
    return coevo.score(read_alignment(path), "mi", gaps="pairwise").matrix[a - 1, b - 1]


@pytest.mark.parametrize(
    "content",
    [
        FASTA,
        FASTA.replace("\n", "\r"),
        "  > a\n  MK E-\n\n  >b\n  MRDL\n\n",
        "# made by hand\n>a\nMKE-\n; a remark\n>b\nMRDL",
        gzip.compress(FASTA.encode(), mtime=0),
        bz2.compress(FASTA.encode()),
        lzma.compress(FASTA.encode()),
    ],
)
def test_forms_of_fasta(file, content):
    assert contents(file(content)) == (["a", "b"], ["MKE-", "MRDL"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(FASTA.encode(), mtime=0)[:-12], "cannot be read"),
        (FASTA.encode("utf-16"), "not UTF-8"),
        (">a\nMK\n>\nMR\n", "record 2 has no name"),
        ("family\ts1\ng1\t0\n", "FASTA"),
    ],
)
def test_bad_files(file, content, message):
    with pytest.raises(InputError, match=f"input.txt: .*{message}"):
        read_alignment(file(content))


def test_no_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.fa: cannot be read: No such file"):
        read_alignment(tmp_path / "absent.fa")


@pytest.mark.parametrize(
    "name",
    "wrapped.fasta crlf.fasta bom.fasta comment_first.fasta clean.fasta.gz descriptions.fasta "
    "lowercase.fasta mixed_case.fasta dot_gaps.fasta".split(),
)
def test_same_as_clean(inputs, name):
    assert contents(inputs / name) == contents(inputs / "clean.fasta")


@pytest.mark.parametrize(
    "name", "inserts.a2m inserts.a3m header_line.a3m annotation_rows.a3m a3m_named.fasta".split()
)
def test_insertions_are_left_out(inputs, name):
    with pytest.warns(InputWarning, match="read as A[23]M"):
        assert contents(inputs / name) == contents(inputs / "clean.fasta")


@pytest.mark.parametrize(
    ("name", "a", "b", "expected"),
    [
        ("clean.fasta", 2, 3, 1),
        ("clean.fasta", 2, 4, 0),
        ("clean.fasta", 4, 15, 0.548795),
        ("clean.fasta", 7, 8, 0.469565),
        ("ambiguous.fasta", 2, 3, 0.721928),
        ("stop_column.fasta", 2, 21, float("nan")),
        ("rna.fasta", 2, 11, 2),
        ("dna.fasta", 4, 9, 1),
    ],
)
def test_known_scores(inputs, name, a, b, expected):
    assert_close(mi(inputs / name, a, b), expected, 5e-7)


def test_repeated_names_are_kept(inputs):
    with pytest.warns(InputWarning, match="Avo_rubra"):
        assert read_alignment(inputs / "duplicate_ids.fasta").shape == (8, 20)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ragged.fasta", "'Cyl_flava' has 19 columns, not 20"),
        ("unaligned.fasta", "lengths differ.*may be unaligned"),
        ("empty_record.fasta", "'Bex_minor' is empty"),
        ("digits.fasta", "bad symbol '1' in 'Dru_longa', column 11"),
        ("empty.fasta", "no sequences"),
    ],
)
def test_refusals(inputs, name, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_alignment(inputs / name)
