import gzip

import numpy as np
import pytest

from coevo import InputError, InputWarning, read_profiles
from coevo.io.labels import read_descriptions
from coevo.io.names import listed_taxa
from coevo.io.pairs import read_pairs

TABLE = "family\tsp 1\tsp2\t007\nNA\t0\t1.5\t2\n007\t3\t0\t0.25\n1e3\t1\t1\t0\n"


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        gzip.compress(TABLE.encode(), mtime=0),
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace("\t", ","),
        TABLE.replace("\t", ", "),
        TABLE.replace("\t", ";").replace(".", ","),
        TABLE.replace("\t", "  ").replace("sp 1", '"sp 1"'),
        '"' + TABLE.replace(".", ",").replace("\t", '","').replace("\n", '"\n"')[:-1],
        TABLE.replace("family", ""),
        TABLE.replace("family\t", ""),
        "#" + TABLE,
        "# a remark, with commas\n" + TABLE.replace("\n007", "\n# another\n007"),
        "My profiles\t\t\t\n\t\t\t\n" + TABLE + "\t\t\t\n",
        "sep=;\n" + TABLE.replace("\t", ";"),
        TABLE.replace("\n", "\t\t\n"),
        "\t" + TABLE.replace("\n", "\n\t"),
        TABLE.replace("\t3", "\t\N{NO-BREAK SPACE}3.0E+00"),
    ],
)
def test_forms_of_table(file, content):
    profiles = read_profiles(file(content))
    assert profiles.families == ["NA", "007", "1e3"]
    assert profiles.species == ["sp 1", "sp2", "007"]
    assert profiles.values.tolist() == [[0, 1.5, 2], [3, 0, 0.25], [1, 1, 0]]


def test_numbers_are_read_exactly(file):
    values = np.random.default_rng(0).normal(size=(700, 400)) * 1e-5
    lines = [",".join([f"g{k}", *map(repr, row)]) for k, row in enumerate(values.tolist())]
    header = ",".join(["family", *map(str, range(400))])
    np.testing.assert_array_equal(read_profiles(file("\n".join([header, *lines]))).values, values)


def test_short_numbers_are_read_exactly(file):
    rng = np.random.default_rng(0)
    digits = [str(rng.integers(10 ** rng.integers(1, 19))) for _ in range(5000)]
    cells = [f"{'-' * (k % 2)}{x[: k % 17]}.{x[k % 17 :]}" for k, x in enumerate(digits)] + digits
    text = "family\ta\n" + "".join(f"g{k}\t{cell}\n" for k, cell in enumerate(cells))
    assert read_profiles(file(text), "scores").values[:, 0].tolist() == list(map(float, cells))


def test_true_and_false(file):
    assert read_profiles(file("g,a,b\nx,TRUE,False\n")).values.tolist() == [[1, 0]]


def test_totals_are_not_data(file):
    with pytest.warns(InputWarning, match="sum of the others"):
        profiles = read_profiles(file("g,a,b,Total\nx,1,2,3\ny,0,1,1\nTotal,1,3,4\n"))
    assert profiles.values.tolist() == [[1, 2], [0, 1]]


def test_missing_cells(file):
    path = file("g,a,b,c\nx,,NA,1\ny,1,2,\n")
    assert read_profiles(path, missing="absent").values.tolist() == [[0, 0, 1], [1, 2, 0]]
    with pytest.raises(InputError, match="family 'x', species 'a': the value is missing"):
        read_profiles(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no table"),
        ("g,a,b\n", "no table"),
        ("g,a,b\nx,1,2\ny,1\nz,1,2\n", "line 3: 'y' has 1 values, but the header names 2"),
        ("g,a,b\nx,1,2,3\ny,1,2\nz,1,2\n", "line 2: 'x' has 3 values"),
        ("g,a,b\nx,1,2\ny,1,many\n", "line 3, family 'y', species 'b': 'many' is not a number"),
        ("g,a,b\nx,1,2\nx,1,2\n", "repeated family names: 'x'"),
        ("g,a,,c\nx,1,2,3\n", "column 3 has no species name"),
        ("g,a,b\n,1,2\ny,1,2\n", "line 2: expected a family name"),
        ("x,1,0,1\ny,0,1,1\nz,0,0,1\n", "first row holds numbers"),
        ("x,0.5,0.2\ny,0.1,0.3\n", "first row holds numbers"),
        ("a,b,c\n0.5,1,1\n0.2,1,0\n", "first column holds numbers"),
        ("g\ta\tb\nx\t1,234\t2\n", "'1,234' may mark decimals or thousands"),
        ("g;a;b\nx;1,5;1.200\n", "may mark decimals or thousands"),
        (">a\nMKE\n>b\nMRD\n", "no tab, comma or semicolon"),
    ],
)
def test_refusals(file, content, message):
    with pytest.raises(InputError, match=f"input.txt: .*{message}"):
        read_profiles(file(content))


def test_real_evalues_must_be_declared(shared):
    path = shared / "data/profiles-ecoli-bitscores/evalues.tsv.gz"
    with pytest.raises(InputError, match="look like E-values"):
        read_profiles(path)
    assert read_profiles(path, "evalues").present().sum() == 64_466


def test_real_counts(shared):
    profiles = read_profiles(shared / "data/profiles-archaea-ko/counts.tsv.gz")
    assert (profiles.shape, profiles.kind) == ((6297, 1002), "counts")
    assert profiles.values.sum() == 1_338_291


@pytest.mark.parametrize(
    "content", ["x\ty z\n007\tx\n", "a,b,label\nx,y z,1\n\n007,x,0\n", '# mine\nx "y z"\n007 x']
)
def test_forms_of_pair_list(file, content):
    assert read_pairs(file(content), ["x", "y z", "007"]) == [("x", "y z"), ("007", "x")]


def test_lists_as_r_writes_them(file):
    assert read_pairs(file('"a" "b" "score"\n"1" 4 3 0.5\n"2" 2 4 0.4'), range(5)) == [
        ("4", "3"),
        ("2", "4"),
    ]
    assert read_descriptions(file('"name"\t"description"\n"x"\t"abc"\t"kinase"'), ["x"]) == {
        "x": "kinase"
    }
    with pytest.warns(InputWarning):
        kept = listed_taxa(list("12345"), None, file('"","x"\n"1","4"\n"2","5"\n'))
    assert kept.tolist() == [True, True, True, False, False]


def test_our_own_csv_serves_as_a_pair_list(file):
    assert read_pairs(file("a,b,score\n'-x,y,1\n"), ["-x", "y"]) == [("-x", "y")]


def test_pair_lists_lose_no_row_silently(file):
    with pytest.warns(InputWarning, match="line 1 .* heading"):
        assert read_pairs(file("first;second\n1;2\n"), [1, 2]) == [("1", "2")]
    with pytest.raises(InputError, match="line 1: '8' is not in the data"):
        read_pairs(file("8 9\n1 2\n"), [1, 2])


@pytest.mark.filterwarnings("ignore:.*heading")
@pytest.mark.parametrize("header", [",a,b", "row,a,b", '"","site1","site2"'])
def test_a_row_index_is_not_a_site(file, header):
    assert read_pairs(file(f"{header}\n1,2,3\n"), [1, 2, 3]) == [("2", "3")]
