"""RMI, OMES, SCA, the property correlations, and the options that counting methods share."""

from collections import Counter
from fractions import Fraction
from functools import partial
from itertools import combinations
from math import prod

import numpy as np
import pandas as pd
import pytest
import twins
from scipy.special import gammaln, xlogy
from twins import PROTEIN, all_pairs, assert_close, below_diagonal, from_columns, random_columns

import coevo
from coevo import InputError, InputWarning
from coevo.data.alphabets import AMINO_ACIDS
from coevo.data.properties import property_values
from coevo.methods.sites.filtered_mi import informative_sites
from coevo.methods.sites.sca import BACKGROUND

SETS = {
    "tetrapod": ("myoglobin/tetrapod.fasta", "myoglobin/tetrapod_scores.npz"),
    "vertebrate": ("myoglobin/vertebrate.fasta", "myoglobin/vertebrate_scores.npz"),
    "rod": ("myosin/rod.fasta", "myosin/rod120_scores.npz"),
    "trypsin": ("contacts/trypsin.fasta.gz", "contacts/trypsin_scores.npz"),
}


def reference(shared, name):
    alignment = coevo.read_alignment(shared / "data" / SETS[name][0])
    if name == "rod":
        alignment = coevo.Alignment(alignment.names, [row[:120] for row in alignment.sequences])
    return alignment, np.load(shared / "data" / SETS[name][1])


def complete(x, y):
    return [(a, b) for a, b in zip(x, y, strict=True) if a in PROTEIN and b in PROTEIN]


def exact_rmi(x, y):
    """Tries every change, comparing exp(n MI) in rational numbers."""

    def information(pairs):
        joint, first, second = (
            prod(n**n for n in Counter(items).values())
            for items in (pairs, *zip(*pairs, strict=True))
        )
        return Fraction(joint, first * second)

    def lowering(pairs):
        counts, before = Counter(a for a, _ in pairs), information(pairs)
        return sum(
            counts[new] / (len(pairs) - counts[a])
            for k, (a, b) in enumerate(pairs)
            for new in counts
            if new != a and information([*pairs[:k], (new, b), *pairs[k + 1 :]]) < before
        )

    pairs = complete(x, y)
    return (lowering(pairs) + lowering(complete(y, x))) / (2 * len(pairs)) if pairs else np.nan


def table_of(x, y, weights):
    table = np.zeros((20, 20))
    for a, b, weight in zip(x, y, weights, strict=True):
        if a in PROTEIN and b in PROTEIN:
            table[PROTEIN.index(a), PROTEIN.index(b)] += weight
    return table


def table_scores(x, y, weights, pseudocount):
    """MI, NMI and chi-squared."""
    table = table_of(x, y, weights)
    if not table.any():
        return [np.nan] * 3
    p = (table + pseudocount) / (table + pseudocount).sum()
    expected = np.outer(p.sum(axis=1), p.sum(axis=0))
    mi, entropy = (xlogy(p, p) - xlogy(p, expected)).sum(), -xlogy(p, p).sum()
    chi = (table + pseudocount).sum() * (
        (p - expected)[expected > 0] ** 2 / expected[expected > 0]
    ).sum()
    return [mi / np.log(2), mi / entropy if entropy > 1e-12 else np.nan, chi]


def mantel(x, y, name):
    values = dict(zip(AMINO_ACIDS, property_values(name, "protein"), strict=True))
    differences = np.array(
        [
            [abs(values[a] - values[c]), abs(values[b] - values[d])]
            for (a, b), (c, d) in combinations(complete(x, y), 2)
        ]
    )
    if len(differences) < 2 or np.ptp(differences, axis=0).min() < 1e-9:
        return np.nan
    return np.corrcoef(differences.T)[0, 1]


def plain_sca(columns, cutoff):
    hot = np.array([list(column) for column in columns])[:, :, None] == np.array(list(AMINO_ACIDS))

    def energies(subset):
        def binomial(f):
            return (
                -gammaln(100 * f + 1)
                - gammaln(101 - 100 * f)
                + 100 * f * np.log(BACKGROUND / (1 - BACKGROUND))
            )

        frequencies = hot[:, subset].mean(axis=1)
        return binomial(frequencies) - binomial(frequencies.mean(axis=0))

    result = np.full((len(columns), len(columns)), np.nan)
    for i, a in zip(*np.nonzero(hot.mean(axis=1) >= cutoff - 1e-12), strict=True):
        shift = np.linalg.norm(energies(slice(None)) - energies(hot[i, :, a]), axis=1)
        result[i] = np.fmax(result[i], np.e / 100 * shift)
    return result


@pytest.mark.parametrize(
    ("x", "y", "rmi", "omes"),
    [
        ("AAAACCCC", "DDDDEEEE", 1, 8),
        ("AAAACCCC", "DDDEEEEE", 0.875, 4.8),
        ("AAAAAC", "DDDDED", 1 / 6, 0.24),
        ("AACC", "DEDE", 0, 0),
        ("AAAA", "DDDD", 0, 0),
    ],
)
def test_worked_examples(x, y, rmi, omes):
    assert_close(
        [coevo.score(from_columns(x, y), name).matrix[0, 1] for name in ("rmi", "omes")],
        [rmi, omes],
    )


def test_rmi_matches_rational_arithmetic(level):
    columns = random_columns(np.random.default_rng(0), 14, 12, "ACDEFG-")
    assert_close(coevo.score(from_columns(*columns), "rmi").matrix, all_pairs(exact_rmi, columns))


@pytest.mark.parametrize(("identity", "pseudocount"), [(None, 0), (None, 0.05), (0.5, 0), (0.5, 1)])
def test_weights_and_pseudocounts(level, identity, pseudocount):
    columns = random_columns(np.random.default_rng(1), 40, 20)
    alignment = from_columns(*columns)
    weights = coevo.sequence_weights(alignment, identity) if identity else np.ones(40)
    assert len(set(weights)) > 3 or not identity
    expected = all_pairs(partial(table_scores, weights=weights, pseudocount=pseudocount), columns)
    options = {"weights": identity, "pseudocount": pseudocount}
    for k, name in enumerate(["mi", "nmi", "omes"]):
        assert_close(
            coevo.score(alignment, name, gaps="pairwise", **options).matrix, expected[..., k]
        )
    shares = all_pairs(lambda x, y: table_of(x, y, weights).sum() / weights.sum(), columns)
    assert_close(coevo.score(alignment, "mi", **options).matrix, shares * expected[..., 0])


@pytest.mark.parametrize("n_sites", [10, 64, 300])
def test_sequence_weights(level, n_sites):
    rng = np.random.default_rng(n_sites)
    rows = np.where(
        rng.random((700, n_sites)) < 0.85, "A", rng.choice(list("CDE-"), (700, n_sites))
    )
    matches = (rows[:, None] == rows).sum(axis=2)
    expected = 1 / (10 * matches > 7 * n_sites).sum(axis=1)
    assert_close(coevo.sequence_weights(from_columns(*rows.T), 0.7), expected)


def test_an_alphabet_is_a_recoding():
    columns = random_columns(np.random.default_rng(2), 30, 9)
    recoding = str.maketrans("KRDEACFGHILMNPQSTVWY", "KKDD" + "A" * 16)
    recoded = from_columns(*(column.translate(recoding) for column in columns))
    for name in ["mi", "mip", "rmi", "omes"]:
        for alphabet in ["charge_3", ["RK", "DE", "ACFGHILMNPQSTVWY"]]:
            ours = coevo.score(from_columns(*columns), name, alphabet=alphabet).matrix
            assert_close(ours, coevo.score(recoded, name).matrix)


@pytest.mark.parametrize("cutoff", [0.1, 0.8])
def test_sca_matches_the_definition(level, small_tiles, cutoff):
    columns = random_columns(np.random.default_rng(3), 40, 20)
    columns += columns[:12]
    alignment, expected = from_columns(*columns), plain_sca(columns, cutoff)
    score = partial(coevo.score, alignment, "sca", cutoff=cutoff)
    assert_close(score().matrix, expected)
    assert_close(score(query=[3, 7]).matrix, expected[[2, 6]])
    for table in (score().to_frame(), score(top=200).to_frame(), score(pairs=[(9, 2)]).to_frame()):
        assert_close(table.score_ab, expected[table.a - 1, table.b - 1])
        assert_close(table.score_ba, expected[table.b - 1, table.a - 1])
        assert_close(table.score, np.fmax(table.score_ab, table.score_ba))


@pytest.mark.parametrize("name", ["hydropathy", "weight"])
def test_property_correlation_matches_the_definition(level, name):
    columns = [
        *random_columns(np.random.default_rng(4), 14, 25),
        "DENQDENQDENQDW",
        "ILILILILILILI-",
    ]
    ours = coevo.score(from_columns(*columns), "property-correlation", property=name).matrix
    assert_close(ours, all_pairs(partial(mantel, name=name), columns))


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        ("AAAAKKKDDW", "LLLVEEERRR", [0.363484, 0.867613, 0.504327]),
        ("AAAAAKKKKK", "DLDLDLDLDL", [0.006721, -0.08, -0.08]),
        ("IIVVDDKK", "DDKKIIVV", [0.462756, 0.995242, 0.996923]),
    ],
)
def test_worked_examples_of_filtered_mi(x, y, expected):
    table = coevo.score(from_columns(x, y), "filtered-mi").to_frame()
    assert_close(table[["score", "rho_hydropathy", "rho_weight"]].iloc[0], expected, 1e-6)


def test_parsimony_rules():
    tallies = np.array([[4, 0, 0], [3, 1, 0], [2, 2, 1], [2, 2, 0], [2, 2, 2]])
    passing = [
        informative_sites(tallies, rule).nonzero()[0].tolist()
        for rule in ["standard", "no-singletons", "three-states"]
    ]
    assert passing == [[2, 3, 4], [3, 4], [4]]


def test_the_default_rule_allows_a_deep_alignment_its_singletons():
    tallies = np.array([[50, 50, 0], [50, 49, 1], [500, 500, 1], [1000, 1, 1]])
    assert informative_sites(tallies, "few-singletons").tolist() == [True, False, True, False]


def test_the_filters_follow_all_pairs(small_tiles):
    alignment = from_columns(*random_columns(np.random.default_rng(5), 40, 60, "ADKW-"))
    score = partial(
        coevo.score, alignment, "filtered-mi", level=0.05, require="weight", parsimony="standard"
    )
    table = score().to_frame()
    assert table.passes_mi.equals(
        table.score > table.score.mean() + 1.6448536 * table.score.std(ddof=0)
    )
    sizes = table.rho_weight.abs().round(10)
    assert table.passes_weight.equals(
        sizes.rank(ascending=False, method="max") <= 0.05 * sizes.count()
    )
    assert table.kept.equals(table.passes_mi & table.passes_parsimony & table.passes_weight)
    assert table.kept.any()
    pd.testing.assert_frame_equal(score(top=30).to_frame(), table.head(30))
    pd.testing.assert_frame_equal(
        score(pairs=table.head(30)).to_frame(), table.head(30).drop(columns="z")
    )
    assert score(only_kept=True, top=999).to_frame().a.tolist() == table.a[table.kept].tolist()


def test_filtered_mi_on_hsp90(shared):
    whole = coevo.read_alignment(shared / "data/fastcov/hsp90_all_align_prep.aligned.fas")
    with pytest.warns(InputWarning, match="max_site_gaps leaves out"):
        tables = [
            coevo.score(whole, "filtered-mi", max_site_gaps=0, parsimony=rule).to_frame()
            for rule in ["standard", "no-singletons", "three-states"]
        ]
    assert len(tables[0]) == 141_778
    assert [table.kept.sum() for table in tables] == [1371, 4, 4]


@pytest.mark.parametrize("name", ["tetrapod", "vertebrate", "rod"])
def test_matches_the_peers(shared, level, name):
    alignment, expected = reference(shared, name)
    assert_close(
        below_diagonal(coevo.score(alignment, "rmi").matrix), below_diagonal(expected["exact_rmi"])
    )
    if name != "vertebrate":
        ours = coevo.score(alignment, "omes", gaps="state").matrix
        assert_close(below_diagonal(ours), below_diagonal(expected["prody_omes"]))
    for key in [key for key in expected if "sca" in key]:
        cutoff, *alphabet = key.split("_", 3)[2:]
        ours = coevo.score(
            alignment, "sca", cutoff=float(cutoff), alphabet=next(iter(alphabet), None)
        )
        assert_close(ours.matrix, expected[key])


def test_sca_matches_the_published_values(shared):
    alignment = coevo.read_alignment(shared / "data/contacts/gpcr.fasta.gz")
    (row,) = coevo.score(alignment, "sca", cutoff=0.32, query=296).matrix
    assert_close(row, np.load(shared / "data/contacts/gpcr_scores.npz")["pycogent_sca_0.32_row295"])
    assert_close(row[[18, 124, 304]], [0.12, 1.86, 0.3], 0.015)


# ProDy shrinks its alphabet on the rod, which has no Y.
@pytest.mark.parametrize("name", ["tetrapod", "vertebrate", "trypsin"])
def test_dca_matches_prody(shared, name):
    alignment, expected = reference(shared, name)
    assert_close(coevo.sequence_weights(alignment), expected["prody_weights"])
    scores = coevo.score(alignment, "dca", statistic="di", apc=False)
    assert_close(scores.matrix, expected["prody_di"])
    assert_close(scores.info["effective_sequences"], expected["prody_meff"], 1e-7)


def test_dca_finds_contacts(shared):
    assert twins.contact_precision(shared, "dca") >= 0.66


def test_dca_norm_matches_a_plain_inverse(level, monkeypatch):
    monkeypatch.setattr("coevo.kernels.couplings._BLOCK", 7)
    columns = [*random_columns(np.random.default_rng(6), 60, 8, "ACGT"), "-" * 50 + "A" * 10]
    alignment = from_columns(*columns, kind="dna")
    hot = (
        np.array([list(column) for column in columns[:8]]).T[:, :, None] == list("-ACG")
    ).reshape(60, -1)
    weights = coevo.sequence_weights(alignment) / coevo.sequence_weights(alignment).sum()
    single = 0.5 * weights @ hot + 0.5 / 5
    double = 0.5 * hot.T * weights @ hot + 0.5 / 25
    double = np.where(np.kron(np.eye(8), np.ones((4, 4))), np.diag(single), double)
    couplings = -np.linalg.inv(double - np.outer(single, single)).reshape(8, 4, 8, 4)
    couplings = np.pad(couplings, [(0, 0), (0, 1)] * 2)
    for axis in (1, 3):
        couplings -= couplings.mean(axis=axis, keepdims=True)
    norms = np.sqrt((couplings[:, 1:, :, 1:] ** 2).sum(axis=(1, 3)))
    with pytest.warns(InputWarning, match="1 sites: 9"):
        ours = coevo.score(alignment, "dca", max_site_gaps=0.5).matrix
    assert_close(ours[:8, :8], twins.average_product_corrected(norms))
    assert np.isnan(ours[8]).all()


@pytest.mark.filterwarnings("ignore:.* leaves out")
@pytest.mark.parametrize("method", ["mip", "omes"])
def test_filters_keep_the_numbering(small_tiles, method):
    columns = random_columns(np.random.default_rng(7), 30, 25, "ADKW")
    columns += columns[:15]
    gappy = ["-" * 20 + "A" * 10 + "C", *(f"{column}-" for column in columns)]
    expected = coevo.score(from_columns(*columns), method, apc=True).to_frame()
    expected = expected.assign(a=expected.a + 1, b=expected.b + 1).query("b - a >= 5")
    filters = {"max_site_gaps": 0.5, "max_sequence_gaps": 0.9, "min_separation": 5, "apc": True}
    score = partial(coevo.score, from_columns(*gappy), method, **filters)
    assert len(score()) == len(expected)
    for table in (score().to_frame(), score(top=10**4).to_frame()):
        assert_close(table[["a", "b", "score"]], expected[["a", "b", "score"]])
    assert_close(score(query=9).matrix, score().matrix[8:9])
    assert score(pairs=[(1, 9), (8, 9), (2, 9)]).to_frame().score.isna().tolist() == [
        False,
        True,
        True,
    ]


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("sca", {"apc": True}, "symmetric"),
        ("sca", {"cutoff": 80}, "from 0 to 1"),
        ("mi", {"weights": 80}, "from 0 to 1"),
        ("mi", {"weights": True}, "must be a number"),
        ("mi", {"pseudocount": -1}, "0 or more"),
        ("rmi", {"weights": 0.8}, "no option 'weights'"),
        ("dca", {"pseudocount": 0}, "from 0.001"),
        ("mi", {"max_site_gaps": 0}, "leaves 1"),
    ],
)
def test_bad_options(method, options, message):
    with pytest.raises(InputError, match=message):
        coevo.score(from_columns("AD", "E-"), method, **options)
