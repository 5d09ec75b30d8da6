"""Lists of scored pairs, and their ranking."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coevo.arrays import Floats, Indices
from coevo.engine.tiles import Layers

DIGITS = 10
"""Scores rank after rounding to this many decimals, so that rounding noise breaks no ties."""


def rounded(scores: Floats) -> Floats:
    return np.round(scores, DIGITS)


class Pairs(NamedTuple):
    """The positions of each pair's characters in the data, and its scores."""

    a: Indices
    b: Indices
    layers: Layers

    @staticmethod
    def joined(parts: Sequence["Pairs"]) -> "Pairs":
        return Pairs(
            np.concatenate([part.a for part in parts]),
            np.concatenate([part.b for part in parts]),
            {name: np.concatenate([p.layers[name] for p in parts]) for name in parts[0].layers},
        )

    def take(self, which: NDArray[Any]) -> "Pairs":
        layers = {name: layer[which] for name, layer in self.layers.items()}
        return Pairs(self.a[which], self.b[which], layers)

    def positions(self) -> Indices:
        return self.a << 32 | self.b

    def ranked(self) -> "Pairs":
        """Best first, ties by position, NaN last."""
        keys = -rounded(self.layers["score"])
        keys[np.isnan(keys)] = np.inf
        # Two unstable sorts, which NumPy vectorises, are several times faster than a stable one.
        order = np.argsort(keys)
        keys = keys[order]
        levels = np.cumsum(np.concatenate([[0], keys[1:] != keys[:-1]]))[: len(keys)]
        width = int(max(self.a.max(initial=0), self.b.max(initial=0))) + 1
        if len(keys) * width**2 >= 2**63:
            return self.take(order[np.lexsort([self.positions()[order], levels])])
        return self.take(order[np.argsort((self.a * width + self.b)[order] + levels * width**2)])

    def best(self, count: int) -> "Pairs":
        """The `count` pairs that rank first, in no order. No score may be NaN."""
        if len(self.a) <= count:
            return self
        scores = rounded(self.layers["score"])
        cut = np.partition(scores, -count)[-count]
        above, tied = np.flatnonzero(scores > cut), np.flatnonzero(scores == cut)
        room = count - len(above)
        tied = tied[np.argpartition(self.positions()[tied], room - 1)[:room]]
        return self.take(np.concatenate([above, tied]))

    def best_for_each(self, count: int) -> "Pairs":
        """The `count` pairs that rank first for each character a."""
        order = np.lexsort([self.b, -rounded(self.layers["score"]), self.a])
        a = self.a[order]
        return self.take(order[np.arange(len(a)) - np.searchsorted(a, a) < count])
