"""Which pairs the user asked for, checked against the data's labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from numbers import Real
from typing import Any, Self

import numpy as np

from coevo.arrays import Flags, Indices, beside
from coevo.engine.tiles import Tile
from coevo.errors import InputError, require_count, some

Label = int | str


@dataclass(frozen=True)
class Selection:
    pairs: Indices | None
    query: Indices | None
    top: int | None
    threshold: float | None

    @classmethod
    def checked(
        cls, labels: Sequence[Label], pairs: Any, query: Any, top: Any, threshold: Any
    ) -> Self:
        if pairs is not None and query is not None:
            raise InputError("give pairs or query, not both")
        if threshold is not None and not (
            isinstance(threshold, Real) and np.isfinite(float(threshold))
        ):
            raise InputError(f"threshold must be a finite number, not {threshold!r}")
        return cls(
            None if pairs is None else _pair_positions(labels, pairs),
            None if query is None else _query_positions(labels, query),
            None if top is None else require_count("top", top),
            None if threshold is None else float(threshold),
        )

    @property
    def cuts(self) -> bool:
        """Whether only the better pairs are kept."""
        return self.top is not None or self.threshold is not None


@dataclass(frozen=True)
class Filters:
    """The characters that take part at all, and how far apart a pair's must lie."""

    kept: Flags
    min_separation: int = 0
    excluded: Indices | None = None
    """Pairs of positions, the lower first."""

    @property
    def active(self) -> bool:
        return self.removes_pairs or not self.kept.all()

    @property
    def removes_pairs(self) -> bool:
        return self.min_separation > 1 or self.excluded is not None

    def allow(self, a: Indices, b: Indices) -> Flags:
        apart = (a <= b - self.min_separation) | (a >= b + self.min_separation)
        if self.excluded is not None:
            listed = self.excluded[np.isin(self.excluded, a).any(axis=1)] @ [2**32, 1]
            apart &= ~np.isin(np.minimum(a, b) << 32 | np.maximum(a, b), listed)
        return self.kept[a] & self.kept[b] & apart

    def count_pairs(self, rows: Indices) -> int:
        """How many allowed partners these characters have in all."""
        kept, rows, reach = (
            np.flatnonzero(self.kept),
            rows[self.kept[rows]],
            max(self.min_separation, 1),
        )
        close = np.searchsorted(kept, rows + reach) - np.searchsorted(kept, rows - reach, "right")
        count = int((len(kept) - close).sum())
        if self.excluded is not None:
            count -= int(np.isin(self.excluded[self.kept[self.excluded].all(axis=1)], rows).sum())
        return count

    def without_removed_pairs(self, tile: Tile) -> Tile:
        if not self.removes_pairs:
            return tile
        close = beside(tile.layers["score"], ~self.allow(tile.rows[:, None], tile.columns))
        scores = {
            k: np.where(close, np.nan, v) for k, v in tile.layers.items() if k.startswith("score")
        }
        return tile._replace(layers=tile.layers | scores)


def _is_single(value: object) -> bool:
    return isinstance(value, str) or not isinstance(value, Iterable)


def _query_positions(labels: Sequence[Label], query: Any) -> Indices:
    positions = _positions(labels, [query] if _is_single(query) else list(query), "query")
    return np.unique(positions)


def _pair_positions(labels: Sequence[Label], pairs: Any) -> Indices:
    if hasattr(pairs, "iloc") and pairs.ndim == 2:
        pairs = (pairs[["a", "b"]] if {"a", "b"} <= set(pairs) else pairs.iloc[:, :2]).to_numpy()
    ends: list[object] = []
    for pair in [pairs] if _is_single(pairs) else pairs:
        if _is_single(pair) or len(pair := tuple(pair)) != 2:
            raise InputError(f"pairs must be a list of (a, b) labels, but has {pair!r}")
        ends += pair
    positions = _positions(labels, ends, "pairs").reshape(-1, 2)
    if (same := positions[:, 0] == positions[:, 1]).any():
        raise InputError(f"pairs has {labels[positions[same.argmax(), 0]]!r} paired with itself")
    _, first = np.unique(positions[:, 0] * len(labels) + positions[:, 1], return_index=True)
    return positions[first]


def _positions(labels: Sequence[Label], wanted: list[object], option: str) -> Indices:
    if not wanted:
        raise InputError(f"{option} is empty")
    position_of: dict[object, int] = {str(label): k for k, label in enumerate(labels)}
    position_of |= {label: k for k, label in enumerate(labels)}
    found = [
        position_of.get(key if isinstance(key, Real) and key in position_of else str(key), -1)
        for key in wanted
    ]
    if -1 not in found:
        return np.array(found)
    unknown = dict.fromkeys(str(key) for key, k in zip(wanted, found, strict=True) if k < 0)
    if isinstance(labels[0], int):
        hint = f"; sites are numbered from 1 to {len(labels)}"
    else:
        close = get_close_matches(next(iter(unknown)), map(str, labels))
        hint = f"; did you mean {some(close)}?" if close else ""
    raise InputError(f"{option} has labels that are not in the data: {some(unknown)}{hint}")
