"""Random trees, and characters that evolve on them."""

import numpy as np

import coevo
from coevo.data.alphabets import AMINO_ACIDS
from coevo.phylo.chain import Chain
from coevo.phylo.models import gamma_rates, protein_table


def random_tree(rng, n_tips, mean_length=0.1):
    parents, unjoined = [-1] * (2 * n_tips - 1), list(range(n_tips))
    for node in range(n_tips, len(parents)):
        for _ in range(2):
            parents[unjoined.pop(rng.integers(len(unjoined)))] = node
        unjoined.append(node)
    names = [f"t{k}" if k < n_tips else "" for k in range(len(parents))]
    return coevo.Tree(parents, mean_length * (0.01 + rng.exponential(size=len(parents))), names)


def evolve(rng, tree, chain, count):
    """Characters by tips, at four gamma rates."""
    rates, classes = gamma_rates(1, 4), rng.integers(4, size=count)
    states = np.empty((len(tree.names), count), np.uint8)
    states[-1] = rng.choice(len(chain.rates), count, p=chain.frequencies)
    for node in reversed(range(len(tree.names) - 1)):
        sums = chain.transitions(rates * tree.lengths[node]).cumsum(axis=2)
        thresholds = sums[classes, states[tree.parents[node]], :-1]
        states[node] = (rng.random((count, 1)) > thresholds).sum(axis=1)
    return states[tree.is_tip].T


def protein(rng, tree, n_sites):
    states = evolve(rng, tree, Chain.reversible(*protein_table("LG")), n_sites)
    return coevo.Alignment(tree.tips, np.array(list(AMINO_ACIDS))[states.T])


def presence(rng, tree, n_families):
    chain = Chain.reversible(1 - np.eye(2), np.array([0.6, 0.4]))
    return coevo.Profiles(evolve(rng, tree, chain, n_families), species=tree.tips)
