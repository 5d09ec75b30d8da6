"""What is kept of the tiles."""

from threading import Lock
from typing import Any, Protocol

import numpy as np

from coevo.arrays import Floats, Indices, beside, to_host
from coevo.engine.pairs import DIGITS, Pairs, rounded
from coevo.engine.selection import Filters
from coevo.engine.tiles import Layers, Tile, mirrored
from coevo.machine import require_memory

TABLE_BYTES_PER_PAIR = 80
"""The most that listing and ranking a pair takes."""


class Reducer(Protocol):
    def reduce(self, tile: Tile) -> Any:
        """Summarise a tile, on a worker thread."""

    def merge(self, partial: Any) -> None:
        """Take in a summary, on the calling thread and in grid order."""


class Matrix:
    """Every score: of all characters against all, or of the `query` characters against all."""

    def __init__(self, filters: Filters, query: Indices | None) -> None:
        self.filters, size = filters, len(filters.kept)
        self.symmetric = query is None
        self.rows = np.arange(size) if query is None else query
        self.shape = (len(self.rows), size)
        self.layers: Layers = {}
        self._row_of = np.zeros(size, np.int64)
        self._row_of[self.rows] = np.arange(len(self.rows))
        self._lock = Lock()

    @staticmethod
    def require_room(rows: int, columns: int, layers: int = 1) -> None:
        require_memory(
            8 * layers * rows * columns,
            f"the matrix of {rows:,} x {columns:,} scores",
            "keep only the best pairs with top or threshold",
        )

    def reduce(self, tile: Tile) -> None:
        with self._lock:
            if not self.layers:
                self.require_room(*self.shape, len(tile.layers))
                self.layers = {
                    name: self._blank(layer.dtype) for name, layer in tile.layers.items()
                }
        rows = self._row_of[tile.rows]
        cells, mirrors = _cells(rows, tile.columns), []
        if self.symmetric and tile.rows is not tile.columns:
            strips = [
                slice(start, start + 128) for start in range(0, len(rows), 128)
            ]  # for the cache
            mirrors = [(strip, _cells(tile.columns, rows[strip])) for strip in strips]
        for name, scores in tile.layers.items():
            self.layers[name][cells] = layer = to_host(scores)
            for strip, mirror in mirrors:
                self.layers[mirrored(name)][mirror] = layer[strip].T

    def merge(self, partial: None) -> None:
        pass

    def _blank(self, dtype: Any) -> Floats:
        if self.filters.kept.all():  # then every cell gets written
            return np.empty(self.shape, dtype)
        return np.full(self.shape, np.nan if dtype.kind == "f" else 0, dtype)

    def clear_diagonal(self) -> None:
        self.layers["score"][np.arange(len(self.rows)), self.rows] = np.nan

    def count_pairs(self) -> int:
        return self.filters.count_pairs(self.rows) // (2 if self.symmetric else 1)

    def pairs(self) -> Pairs:
        require_room_for_table(self.count_pairs())
        rows, columns = self.rows[:, None], np.arange(self.shape[1])
        listed = rows < columns if self.symmetric else rows != columns
        if self.filters.active:
            listed &= self.filters.allow(rows, columns)
        a, b = np.nonzero(listed)
        return Pairs(self.rows[a], b, {name: layer[listed] for name, layer in self.layers.items()})


def require_room_for_table(pairs: int) -> None:
    require_memory(
        TABLE_BYTES_PER_PAIR * pairs,
        f"a table of {pairs:,} pairs",
        "keep fewer, with top or a higher threshold",
    )


def _cells(rows: Indices, columns: Indices) -> tuple[Any, Any]:
    """An index for these rows by these columns: slices, if possible, for speed."""
    across: Any = columns
    if (np.diff(columns) == 1).all():
        across = slice(columns[0], columns[-1] + 1)
    if (np.diff(rows) == 1).all():
        return slice(rows[0], rows[-1] + 1), across
    return rows if isinstance(across, slice) else rows[:, None], across


def _just_below(scores: Floats) -> Floats:
    """Lower than anything that rounds to these scores."""
    return scores - 10.0 ** (1 - DIGITS) * np.maximum(np.abs(scores), 1)


class Best:
    """The pairs above `threshold`; of those, the `top` best, overall or for each query row."""

    def __init__(self, size: int, top: int | None, threshold: float | None, by_row: bool) -> None:
        self.top, self.threshold, self.by_row = top, threshold, by_row
        # A score below its row's floor cannot be kept. Workers may read an older, lower floor.
        self._floors = np.full(size if by_row else 1, -np.inf if threshold is None else threshold)
        self._parts: list[Pairs] = []
        self._held = 0
        self._next_review = 0

    def reduce(self, tile: Tile) -> Pairs:
        scores = tile.layers["score"]
        places = self._candidates(tile)
        rows, columns = np.divmod(to_host(places), scores.shape[1])
        layers = {name: to_host(layer.ravel()[places]) for name, layer in tile.layers.items()}
        a, b = tile.rows[rows], tile.columns[columns]
        distinct = rows < columns if tile.rows is tile.columns else a != b
        if not self.by_row:
            layers = {
                name: np.where(a < b, layers[name], layers[mirrored(name)]) for name in layers
            }
            a, b = np.minimum(a, b), np.maximum(a, b)
        return self.select(Pairs(a, b, layers).take(distinct))

    def _candidates(self, tile: Tile) -> Indices:
        """The flat places of a few more pairs than can be kept. Only these leave a GPU."""
        scores, top = tile.layers["score"], self.top
        known = self._floors[tile.rows, None] if self.by_row else self._floors[:1]
        floors = beside(scores, known)
        if self.by_row and top and top < scores.shape[1] and np.isinf(known).any():
            # One more than top, since the row's own cell may be among them.
            ordered = np.partition(np.fmax(scores, -np.inf), scores.shape[1] - top - 1, axis=1)
            floors = np.maximum(floors, ordered[:, -top - 1, None])
        places = np.flatnonzero(scores >= _just_below(floors))
        if top and not self.by_row:
            spare = len(places) - (2 * top + len(scores) if tile.rows is tile.columns else top)
            if spare > 0:
                values = scores.ravel()[places]
                places = places[values >= _just_below(np.partition(values, spare)[spare])]
        return places

    def merge(self, partial: Pairs) -> None:
        if len(partial.a) or not self._parts:
            self._parts.append(partial)
            self._held += len(partial.a)
        if self._held >= self._next_review:
            require_room_for_table(self._held)
            if self.top is not None:
                self._raise_floors(self.pairs(), self.top)
            self._next_review = 2 * self._held + 1

    def pairs(self) -> Pairs:
        return self.select(Pairs.joined(self._parts))

    def select(self, pairs: Pairs) -> Pairs:
        """Those of a list of pairs that would be kept."""
        scores = pairs.layers["score"]
        if self.threshold is None:
            pairs = pairs.take(~np.isnan(scores))
        else:
            pairs = pairs.take(rounded(scores) > rounded(np.array(self.threshold)))
        if self.top is None:
            return pairs
        return pairs.best_for_each(self.top) if self.by_row else pairs.best(self.top)

    def _raise_floors(self, kept: Pairs, top: int) -> None:
        self._parts, self._held = [kept], len(kept.a)
        rows = kept.a if self.by_row else np.zeros_like(kept.a)
        lowest = np.full(len(self._floors), np.inf)
        np.minimum.at(lowest, rows, kept.layers["score"])
        full = np.bincount(rows, minlength=len(lowest)) >= top
        self._floors = np.where(full, lowest, self._floors)


class Moments:
    """The count, mean and spread of the defined scores of all distinct pairs."""

    def __init__(self) -> None:
        self.count, self.mean, self.squares = 0, 0.0, 0.0

    @staticmethod
    def summarise(scores: Floats) -> tuple[int, float, float]:
        total = float(scores.sum())
        if np.isnan(total):
            scores = scores[~np.isnan(scores)]
            total = float(scores.sum())
        mean = total / max(scores.size, 1)
        deviations = scores - mean
        deviations *= deviations
        return scores.size, mean, float(deviations.sum())

    def reduce(self, tile: Tile) -> tuple[int, float, float]:
        return self.summarise(tile.distinct("score"))

    def merge(self, partial: tuple[int, float, float]) -> None:
        count, mean, squares = partial
        if count:
            shift, share = mean - self.mean, count / (self.count + count)
            self.squares += squares + shift**2 * self.count * share
            self.mean += shift * share
            self.count += count

    def z(self, scores: Floats) -> Floats:
        """Caporaso's one-observation t statistic; NaN where the scores differ only by rounding."""
        spread = np.sqrt(self.squares / max(self.count - 1, 1))
        if spread <= 1e-13 * max(abs(self.mean), 1):
            return np.full_like(scores, np.nan)
        return np.asarray((scores - self.mean) / (spread * np.sqrt(1 + 1 / self.count)))
