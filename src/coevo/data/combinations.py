"""The pairs of states behind a score."""

from typing import NamedTuple

import numpy as np

from coevo.data import Data, Profiles
from coevo.data.alphabets import letters_of, state_table, states_of


class Combination(NamedTuple):
    state_a: str
    state_b: str
    taxa: int
    expected: float
    """The number of taxa if the two characters were independent."""


def count_combinations(data: Data, a: int, b: int) -> list[Combination]:
    """For two characters by position, commonest first. Taxa that lack a residue are left out."""
    if isinstance(data, Profiles):
        letters, codes = "01", data.present(np.array([a, b])).view(np.uint8)
    else:
        letters, codes = (
            letters_of(data.kind),
            state_table(states_of(data.kind))[data.columns[[a, b]]],
        )
    width = len(letters) + 1
    counts = np.bincount(width * codes[0].astype(np.int64) + codes[1], minlength=width**2)
    table = counts.reshape(width, width)[:-1, :-1]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / max(table.sum(), 1)
    found = [
        Combination(letters[i], letters[j], int(table[i, j]), float(expected[i, j]))
        for i, j in np.argwhere(table).tolist()
    ]
    return sorted(found, key=lambda each: -each.taxa)


def describe_combinations(data: Data, a: int, b: int) -> str:
    """The three that most exceed what independence expects, as ``KD 40%, ER 35%``."""
    found = count_combinations(data, a, b)
    total = sum(each.taxa for each in found)
    excess = sorted(found, key=lambda each: each.expected - each.taxa)[:3]
    shown = [each for each in found if each in excess and each.taxa >= each.expected]
    shares = [100 * each.taxa / total for each in shown]
    return ", ".join(
        f"{each.state_a}{each.state_b} {share:.{1 if share < 1 else 0}f}%"
        for each, share in zip(shown, shares, strict=True)
    )
