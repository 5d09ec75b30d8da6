"""Likelihoods by brute force with expm, random trees, and simulation."""

from itertools import product

import numpy as np
from scipy.linalg import expm

import coevo
from coevo.io.newick import parse_newick


def random_tree(rng, n_tips, mean_length=0.1, polytomies=False):
    clades = [f"t{k}" for k in range(n_tips)]
    while len(clades) > 1:
        size = min(len(clades), rng.integers(2, 5) if polytomies else 2)
        joined = [clades.pop(rng.integers(len(clades))) for _ in range(size)]
        lengths = mean_length * (0.01 + rng.exponential(size=size))
        clades.append("(" + ",".join(map("{}:{}".format, joined, lengths)) + ")")
    return parse_newick(clades[0])


def ladder(levels):
    return parse_newick(
        "(" * levels + "t0:0.01" + "".join(f",t{k + 1}:0.01):0.01" for k in range(levels))
    )


def path_lengths(tree):
    def above(node):
        return {node} | above(tree.parents[node]) if node >= 0 else set()

    paths = {name: above(tree.names.index(name)) for name in tree.tips}
    return {
        (a, b): round(sum(tree.lengths[node] for node in paths[a] ^ paths[b]), 9)
        for a, b in product(paths, repeat=2)
    }


def root_partials(tree, rates, tips):
    """`tips` maps each tip's name to its likelihood vector."""

    def partials(node):
        if tree.is_tip[node]:
            return np.asarray(tips[tree.names[node]], float)
        children = tree.children[node]
        return np.prod([expm(rates * tree.lengths[k]) @ partials(k) for k in children], axis=0)

    return partials(len(tree.names) - 1)


def assignments(tree, rates, root, tips):
    """The probability of the data together with each assignment of states to the inner nodes."""
    inner = np.flatnonzero(~tree.is_tip).tolist()
    transitions = [expm(rates * length) for length in tree.lengths]
    table = np.empty([len(root)] * len(inner))
    for states in np.ndindex(table.shape):
        state = dict(zip(inner, states, strict=True))
        table[states] = root[states[-1]]
        for node, parent in enumerate(tree.parents[:-1]):
            row = transitions[node][state[parent]]
            table[states] *= row @ tips[tree.names[node]] if tree.is_tip[node] else row[state[node]]
    return table


def simulate(rng, tree, rates, root, count):
    """States of `count` characters by tips."""
    states = {len(tree.names) - 1: rng.choice(len(root), count, p=root / root.sum())}
    for node in reversed(range(len(tree.names) - 1)):
        sums = expm(rates * tree.lengths[node]).cumsum(axis=1)[states[tree.parents[node]]]
        states[node] = (rng.random((count, 1)) > sums[:, :-1]).sum(axis=1)
    return np.array([states[node] for node in np.flatnonzero(tree.is_tip)]).T


def as_alignment(tree, states, symbols):
    rows = ["".join(row) for row in np.array(list(symbols))[states.T]]
    return coevo.Alignment(tree.tips, rows, "dna" if set(symbols) <= set("ACGTRN-") else "protein")


def with_diagonal(rates):
    return rates - np.diag(rates.sum(axis=1))


def pagel_rates(q12, q13, q21, q24, q31, q34, q42, q43):
    rates = [[0, q12, q13, 0], [q21, 0, 0, q24], [q31, 0, 0, q34], [0, q42, q43, 0]]
    return with_diagonal(np.array(rates, float))


def lnlcorr_rates(rate_x, rate_y, w):
    def move(rate, start, end):
        return rate * w[end] / (w[start] + w[end])

    moves = [(rate_y, 0, 1), (rate_x, 0, 2), (rate_y, 1, 0), (rate_x, 1, 3)]
    moves += [(rate_x, 2, 0), (rate_y, 2, 3), (rate_x, 3, 1), (rate_y, 3, 2)]
    return pagel_rates(*(move(*each) for each in moves))
