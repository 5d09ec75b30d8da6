from itertools import combinations

import numpy as np
import pytest

import coevo


@pytest.mark.parametrize("shape", ["random", "balanced", "ladder"])
def test_trees_have_the_mean_distance_asked_for(shape):
    from io import StringIO

    from Bio import Phylo

    tree = Phylo.read(StringIO(coevo.simulate_tree(11, shape, 0.7).to_newick()), "newick")
    paths = [tree.distance(*pair) for pair in combinations(tree.get_terminals(), 2)]
    assert (len(paths), np.mean(paths)) == (55, pytest.approx(0.7))


def test_two_sequences_differ_as_jukes_and_cantor_predict():
    made = coevo.simulate("dna", coevo.simulate_tree(2, distance=0.5), 50_000, model="JC")
    different = np.not_equal(*made.data.columns.T).mean()
    assert different == pytest.approx(0.75 * (1 - np.exp(-2 / 3)), abs=0.01)


@pytest.mark.parametrize(
    ("kind", "coupling"),
    [("protein", "markov"), ("rna", "markov"), ("presence", "markov"), ("protein", "codoner")],
)
def test_planted_pairs_score_best(kind, coupling):
    tree = coevo.simulate_tree(400, distance=3)
    made = coevo.simulate(kind, tree, 40, planted=1, coupling=coupling)
    best = coevo.score(made.data, "mi", top=len(made.truth)).to_frame()
    assert set(zip(best.a, best.b, strict=True)) == set(made.truth)


def test_property_correlated_sites_share_their_residues():
    made = coevo.simulate("protein", 20, 30, planted=1, coupling="codoner-property", strength=0.1)
    columns = made.data.columns[np.unique(made.truth) - 1]
    assert (columns == columns[0]).all()
    assert sorted(np.unique(columns[0], return_counts=True)[1]) == [2, 2, 8, 8]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"planted": 200}, "do not fit"),
        ({"model": "LG+G4"}, "needs a value"),
        ({"kind": "presence", "coupling": "codoner"}, "for sequences"),
        ({"size": 10**13}, "memory"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(coevo.InputError, match=message):
        coevo.simulate(**options)


@pytest.mark.parametrize(("kind", "ending"), [("protein", "fasta"), ("presence", "tsv")])
def test_the_command_is_seeded_and_its_files_can_be_scored(cli, tmp_path, kind, ending):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        cli("simulate", kind, "-o", tmp_path / name, "--planted", 3, "--seed", seed)
    a, b, c = (tmp_path / f"{name}.{ending}" for name in "abc")
    assert a.read_text() == b.read_text() != c.read_text()
    command = "sites" if kind == "protein" else "profiles"
    result = cli(command, a, "-t", tmp_path / "a.nwk", "--pairs", tmp_path / "a.truth.tsv")
    assert len(result.stdout.splitlines()) == 4
