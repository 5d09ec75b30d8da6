"""A quick tree for data that comes without one."""

import numpy as np

from coevo import _core
from coevo.arrays import Flags, Floats, packed
from coevo.data import Alignment, Data, Tree
from coevo.errors import InputError
from coevo.phylo.characters import characters_of

MOST_TAXA = 5000


def neighbour_joining(data: Data) -> Tree:
    """From Poisson-corrected distances between the taxa, rooted at its midpoint."""
    if not 4 <= len(data.taxa) <= MOST_TAXA:
        raise InputError(
            f"neighbour joining takes from 4 to {MOST_TAXA:,} taxa, not {len(data.taxa):,}; "
            "give a tree, such as one from FastTree"
        )
    from biotite.sequence.phylo import neighbor_joining

    distances = _distances(data)
    nodes, parents = [neighbor_joining(distances).root], [-1]
    for number, node in enumerate(nodes):  # the list grows as it is walked
        nodes += node.children or ()
        parents += [number] * len(node.children or ())
    least = max(1e-3 * distances.mean(), 1e-6)
    lengths = [max(node.distance or 0, least) for node in nodes]
    names = ["" if node.index is None else data.taxa[node.index] for node in nodes]
    return Tree(parents, lengths, names).rooted()


def _distances(data: Data) -> Floats:
    characters = characters_of(data)
    codes, n_states = characters.codes.T, characters.n_states
    equal = sum(_shared(codes == state) for state in range(n_states))
    compared = _shared(codes < n_states)
    differing = np.where(compared > 0, 1 - equal / np.maximum(compared, 1), 1)
    np.fill_diagonal(differing, 0)
    ceiling = 1 - 1 / n_states if isinstance(data, Alignment) else 1
    return -ceiling * np.log(np.maximum(1 - differing / ceiling, 0.01)) + 0.0


def _shared(flags: Flags) -> Floats:
    rows, out = packed(flags), np.empty((len(flags), len(flags)))
    _core.bits.count_shared(rows, rows, out)
    return out
