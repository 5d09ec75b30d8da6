"""The definitions, written slowly and plainly, and random inputs to compare them on."""

from collections import Counter
from math import log2, nan

import numpy as np
import pandas as pd

import coevo

PROTEIN = "ACDEFGHIKLMNPQRSTVWY"


def assert_close(actual, expected, tolerance=1e-9):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def below_diagonal(matrix):
    return np.asarray(matrix)[np.tril_indices(len(matrix), -1)]


def all_pairs(function, characters):
    return np.array([[function(x, y) for y in characters] for x in characters])


def from_columns(*columns, kind="protein"):
    rows = ["".join(row) for row in zip(*columns, strict=True)]
    return coevo.Alignment([f"t{k}" for k in range(len(rows))], rows, kind)


def random_columns(rng, n_sequences, n_sites, symbols=PROTEIN + "-X"):
    """Columns from constant to uniform, with and without gaps."""
    columns = []
    for _ in range(n_sites):
        states = rng.permutation(list(symbols))[: rng.integers(1, len(symbols) + 1)]
        shares = rng.dirichlet(np.full(len(states), rng.choice([0.1, 1, 10])))
        columns.append("".join(rng.choice(states, n_sequences, p=shares)))
    return columns


def entropy(items):
    return -sum(count / len(items) * log2(count / len(items)) for count in Counter(items).values())


def mutual_information(x, y):
    return entropy(x) + entropy(y) - entropy(list(zip(x, y, strict=True)))


def site_information(x, y, gaps, normalised=False):
    kept = list(zip(x, y, strict=True))
    if gaps in ("weighted", "pairwise"):
        kept = [(a, b) for a, b in kept if a in PROTEIN and b in PROTEIN]
    if not kept or (gaps == "null" and set("-?") & set(x + y)):
        return nan
    value = mutual_information(*zip(*kept, strict=True))
    if normalised:
        value = value / entropy(kept) if len(set(kept)) > 1 else nan
    return value * len(kept) / len(x) if gaps == "weighted" else value


def average_product_corrected(matrix):
    others = np.ma.masked_invalid(matrix + np.diag([nan] * len(matrix)))
    means = others.mean(axis=1)
    return (others - np.outer(means, means) / others.mean()).filled(nan)


def distance_correlation(x, y):
    def centred(values):
        d = np.abs(np.subtract.outer(*[np.asarray(values, np.longdouble)] * 2))
        return d - d.mean(axis=0) - d.mean(axis=1, keepdims=True) + d.mean()

    a, b = centred(x), centred(y)
    scale = np.sqrt((a * a).mean() * (b * b).mean())
    return float(np.sqrt(max((a * b).mean(), 0) / scale)) if scale else 0.0


def awkward_rows(rng, n):
    """One profile for each route through the kernels, and each way to lose precision."""
    present = rng.random(n) < 0.5
    return np.array(
        [
            rng.normal(size=n),
            rng.random(n),
            rng.random(n) * present,
            -rng.random(n) * (rng.random(n) < 0.9),
            present,
            ~present,
            rng.poisson(1, n),
            rng.poisson(30, n),
            rng.integers(12, size=n) * 0.1,
            np.full(n, 0.1),
            np.arange(n) == 0,
            1e6 + rng.random(n),
            rng.random(n) * 1e-200,
            rng.random(n) * 1e200,
            np.concatenate([[-1e5, 1e5], rng.random(n - 2)]),
        ]
    )


def contact_precision(shared, method=None):
    """The share of contacts among trypsin's top L pairs, at least five sites apart."""
    alignment = coevo.read_alignment(shared / "data/contacts/trypsin.fasta.gz")
    pairs = coevo.score(alignment, method).to_frame()
    atoms = pd.read_table(shared / "data/contacts/trypsin_cb.tsv", index_col=0)[["x", "y", "z"]]
    mapped = pairs.a.isin(atoms.index) & pairs.b.isin(atoms.index)
    best = pairs[mapped & (pairs.b - pairs.a >= 5)].head(222)
    distances = np.linalg.norm(atoms.loc[best.a].to_numpy() - atoms.loc[best.b].to_numpy(), axis=1)
    return (distances < 8).mean()
