"""The result of a run."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from coevo.arrays import Floats
from coevo.engine.pairs import Pairs
from coevo.engine.reducers import Matrix, Moments
from coevo.engine.selection import Label
from coevo.engine.tiles import Layers
from coevo.errors import InputError
from coevo.io.files import format_suffix
from coevo.io.results import Columns, Named, as_frame, holds_matrix, write_matrix, write_table

if TYPE_CHECKING:
    import pandas as pd


class Scores:
    """Scores of pairs of sites or families. A higher score is more evidence of coevolution.

    Attributes
    ----------
    rows, columns : list
        The labels along `matrix`: 1-based sites, or family names.
    info : dict
        What ran: the method, its options, the back end, and what was fitted.
    traits : dict
        The method's values for each of `columns`, if it has any.
    """

    def __init__(
        self,
        kept: Matrix | Pairs,
        moments: Moments | None,
        labels: Sequence[Label],
        rows: Sequence[Label],
        info: dict[str, Any],
        traits: Mapping[str, NDArray[Any]],
        derived: Callable[[Layers], Layers],
    ) -> None:
        self.rows, self.columns, self.info = list(rows), list(labels), info
        self._kept, self._moments, self.traits = kept, moments, traits
        self._derived = derived
        self.significance: Any = None

    @property
    def has_matrix(self) -> bool:
        return isinstance(self._kept, Matrix)

    @property
    def matrix(self) -> Floats:
        """`rows` by `columns`, NaN where undefined. If asymmetric, the row acts on the column."""
        if not isinstance(self._kept, Matrix):
            raise InputError("no matrix is kept under top, threshold or pairs; use to_frame()")
        return self._kept.layers.get("score_ab", self._kept.layers["score"])

    def ranked(self) -> Pairs:
        """The pairs, best first, by their characters' positions in `columns`."""
        return (self._kept.pairs() if isinstance(self._kept, Matrix) else self._kept).ranked()

    def add_column(self, name: str, values: Floats) -> None:
        """Add a value for each of a list of pairs, in the order that they were asked for."""
        assert isinstance(self._kept, Pairs)
        self._kept.layers[name] = values

    def table(self) -> Columns:
        """The columns of `to_frame`, without pandas."""
        (a, b, layers), moments = self.ranked(), self._moments
        if isinstance(self._kept, Matrix) and self._kept.symmetric:
            moments = Moments()
            moments.merge(Moments.summarise(layers["score"]))
        table: Columns = {"a": self._labelled(a), "b": self._labelled(b), "score": layers["score"]}
        if moments is not None:
            table["z"] = moments.z(layers["score"])
        if self.significance is not None:
            table |= self.significance.columns(Pairs(a, b, layers))
        for name, values in self.traits.items():
            layers |= {f"{name}_a": values[a], f"{name}_b": values[b]}
        return table | self._derived(layers) | layers

    def to_frame(self) -> "pd.DataFrame":
        """A row per pair, best first: a, b, score, z, p, q, then the method's own columns."""
        return as_frame(self.table())

    def write(self, path: str | PathLike[str]) -> None:
        """Save the table (.tsv, .csv, .parquet), the matrix (.npy) or the network (.graphml)."""
        if format_suffix(path) == ".graphml":
            from coevo.analysis.network import write_graphml

            write_graphml(self, path)
        elif holds_matrix(path):
            write_matrix(self.matrix, path)
        else:
            write_table(self.table(), path)

    def __len__(self) -> int:
        """The number of pairs kept."""
        return self._kept.count_pairs() if isinstance(self._kept, Matrix) else len(self._kept.a)

    def __repr__(self) -> str:
        return f"<Scores of {len(self):,} pairs by {self.info['method']}>"

    def _labelled(self, positions: Any) -> Any:
        if isinstance(self.columns[0], str):
            return Named(positions, [str(name) for name in self.columns])
        return np.array(self.columns)[positions]
