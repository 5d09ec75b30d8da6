import numpy as np
import pandas as pd
import pytest
import twins
from twins import all_pairs, assert_close, awkward_rows

import coevo
from coevo import InputError, Profiles


def matrix(values, method, kind="scores", **options):
    return coevo.score(Profiles(values, kind=kind), method, **options).matrix


@pytest.mark.parametrize("n", [2, 3, 9, 70, 200])
def test_dcor_matches_the_definition(level, n):
    rows = awkward_rows(np.random.default_rng(n), n)
    assert_close(matrix(rows, "dcor"), all_pairs(twins.distance_correlation, rows))


def test_dcor_with_deep_trees(level):
    rng = np.random.default_rng(0)
    x = rng.random(900) * (rng.random(900) < 0.8)
    y = np.where(rng.random(900) < 0.2, 0, np.sin(9 * x) + 1 + rng.random(900))
    expected = twins.distance_correlation(x, y)
    assert_close(matrix([x, y], "dcor")[0, 1], expected)
    # Repeating every genome changes nothing, and noise far below the tolerance breaks the ties.
    many = np.tile([x, y], 100) * (1 + 1e-8 * rng.random((2, 90_000)))
    assert_close(matrix(many, "dcor")[0, 1], expected, 1e-8)


def test_dcor_of_presence_is_the_size_of_pearson(level):
    rows = np.random.default_rng(0).random((200, 12)) < 0.5
    pearson = np.nan_to_num(matrix(rows, "pearson"))
    assert (pearson == 0).any()
    assert_close(matrix(rows, "dcor"), np.abs(pearson), 1e-12)


def test_pearson_matches_numpy():
    rows = awkward_rows(np.random.default_rng(0), 50)
    with np.errstate(invalid="ignore"):
        expected = np.corrcoef((rows - rows[:, :1]) / np.abs(rows).max(axis=1, keepdims=True))
    assert np.isnan(expected[9]).all()
    assert_close(matrix(rows, "pearson"), expected)


@pytest.mark.parametrize("largest", [2, 500, 10**6])
def test_pearson_of_whole_numbers(largest):
    rows = np.random.default_rng(0).integers(-largest, largest, (40, 60)) + 3
    rows[5] = 7
    with np.errstate(invalid="ignore"):
        assert_close(matrix(rows, "pearson"), np.corrcoef(rows), 1e-14)


@pytest.mark.parametrize("bins", [2, 10, 64])
def test_binned_mi_matches_the_definition(level, bins):
    rows = np.random.default_rng(bins).random((20, 150))
    expected = all_pairs(twins.mutual_information, (rows * bins).astype(int).tolist())
    assert_close(matrix(rows, "mi", bins=bins, binning="fixed"), expected)


def test_small_counts_are_not_binned():
    rows = np.random.default_rng(0).integers(32, size=(4, 90))
    expected = all_pairs(twins.mutual_information, rows.tolist())
    assert_close(matrix(rows, "mi", "counts"), expected)
    assert_close(matrix(rows, "mi", "counts", transform="log"), expected)
    rows[0, 0] = 1000  # only this family needs bins
    assert_close(matrix(rows, "mi", "counts")[1:, 1:], expected[1:, 1:])
    assert_close(matrix(rows, "mi", "counts")[0, 0], twins.entropy([1] + [0] * 89))


def test_worked_example_of_evalues():
    evalues = [[1e-50, 1e-20, 1e-8, 1e-4, 0.5, np.nan], [1e-40, 1e-4, 1e-25, 1e-3, 1e-8, 10]]
    for method, expected in [("pearson", 0.592032), ("dcor", 0.619168), ("mi", np.log2(3))]:
        assert_close(matrix(evalues, method, "evalues")[0, 1], expected, 1e-6)


def test_an_evalue_of_zero_is_the_strongest_hit():
    profiles = Profiles([[0, 1e-10, 0.1, np.nan]], kind="evalues")
    assert profiles.present().tolist() == [[True, True, False, False]]
    assert_close(profiles.transformed("evalue"), [[0, 0.1, 1, 1]])


def test_transforms():
    counts = np.random.default_rng(0).poisson(1, (5, 30))
    assert_close(matrix(counts, "pearson", None, transform="log"), np.corrcoef(np.log1p(counts)))
    assert_close(matrix(counts, "pearson", None, transform="presence"), np.corrcoef(counts > 0))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"transform": "evalue"}, "does not apply to kind 'scores'"),
        ({"transform": "log"}, "family '2', species '1': -1 is negative"),
        ({"binning": "fixed"}, "from 0 to 1"),
        ({"bins": 65}, "from 2 to 64"),
        ({"bins": 2.5}, "whole number"),
    ],
)
def test_unsuitable_options(options, message):
    with pytest.raises(InputError, match=message):
        matrix([[0, 2], [-1, 1]], "mi", **options)


@pytest.mark.parametrize(
    ("table", "kind", "method", "options", "column"),
    [
        ("profiles", None, "dcor", {}, "dcor"),
        ("profiles", None, "dcor", {}, "dcor_energy"),
        ("profiles", None, "pearson", {}, "pearson"),
        ("profiles", None, "mi", {"binning": "fixed"}, "mi_fixed"),
        ("profiles", None, "mi", {}, "mi_range"),
        ("evalues", "evalues", "dcor", {}, "dcor"),
        ("evalues", "evalues", "mi", {}, "mi_fixed"),
        ("presence", None, "dcor", {}, "dcor"),
        ("presence", None, "pearson", {}, "pearson"),
        ("presence", None, "mi", {}, "mi"),
        ("counts", None, "mi", {"transform": "presence"}, "mi"),
    ],
)
def test_matches_the_peers(shared, level, table, kind, method, options, column):
    folder = shared / "data/profile-reference"
    binary = table in ("presence", "counts")
    expected = pd.read_table(folder / f"pairs_{'binary' if binary else 'continuous'}.tsv")
    scores = coevo.score(coevo.read_profiles(folder / f"{table}.tsv", kind), method, **options)
    ours = scores.matrix[np.triu_indices(20, 1)] * (np.log(2) if method == "mi" else 1)
    assert_close(ours, expected[column])
