"""The fewest changes that explain a character."""

import numpy as np
from numpy.typing import NDArray

from coevo.arrays import Indices
from coevo.phylo.characters import Characters
from coevo.phylo.layout import Layout


def count_changes(characters: Characters, layout: Layout) -> Indices:
    """Hartigan's count, which is Fitch's on a binary tree. A polytomy is taken as written."""
    tree = layout.tree
    bits = np.arange(characters.n_states, dtype=np.uint32)
    allowed = (characters.indicators @ 2.0**bits).astype(np.uint32)
    by_taxon = np.ascontiguousarray(characters.codes.T)
    changes = np.zeros(len(characters.codes), np.int64)
    sets: dict[int, NDArray[np.uint32]] = {}
    for node in layout.nodes[layout.n_tips :].tolist():
        if node < 0:
            continue
        below = [
            allowed.take(by_taxon[layout.numbers[child]]) if tree.is_tip[child] else sets.pop(child)
            for child in tree.children[node]
        ]
        if len(below) == 2:
            shared = below[0] & below[1]
            changes += shared == 0
            sets[node] = np.where(shared, shared, below[0] | below[1])
        else:
            votes = sum(states[:, None] >> bits & 1 for states in below)
            most = np.max(votes, axis=1)
            changes += len(below) - most.astype(np.int64)
            sets[node] = ((votes == most[:, None]) @ 2.0**bits).astype(np.uint32)
    return changes
