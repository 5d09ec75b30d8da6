"""From prepared characters to the scores that were asked for."""

import math
from typing import Protocol

from coevo.engine.pairs import Pairs
from coevo.engine.reducers import Best, Matrix, Moments, Reducer, require_room_for_table
from coevo.engine.scorer import Scorer
from coevo.engine.selection import Selection
from coevo.engine.surveys import AverageProduct, Survey
from coevo.engine.tiles import against_all, all_pairs

# Under top or threshold, a two-pass score saves this much of its first pass: 2,800 characters.
_SAVED_BYTES = 2**25


class Tests(Reducer, Protocol):
    """Sees every pair that is scored, for the sake of q."""

    def compare_bulk(self, scorer: Scorer) -> None: ...
    def count_pairs(self, pairs: Pairs) -> None: ...


def require_room(size: int, selection: Selection) -> None:
    """Refuse a result that cannot fit in memory, before any work is spent on it."""
    rows = size if selection.query is None else len(selection.query)
    if selection.pairs is not None or selection.threshold is not None:
        return
    if selection.top is None:
        Matrix.require_room(rows, size)
    elif selection.query is None:
        require_room_for_table(min(selection.top, size * (size - 1) // 2))
    else:
        require_room_for_table(rows * min(selection.top, size))


def run(
    scorer: Scorer, selection: Selection, surveys: list[Survey], tests: Tests | None = None
) -> tuple[Matrix | Pairs, Moments | None]:
    """The scores kept, and the moments of all pairs if they were seen but not kept."""
    kernel, query = scorer.kernel, selection.query
    whole = selection.pairs is None and query is None
    if whole or surveys:
        triangle = all_pairs(kernel, scorer.workers, scorer.filters.kept)
    for survey in surveys:
        saved = 0 if not whole else _SAVED_BYTES if selection.cuts else math.inf
        scorer.survey(survey, triangle, saved)
    counters: list[Reducer] = [] if tests is None else [tests]
    if tests is not None:
        tests.compare_bulk(scorer)
    best = Best(kernel.size, selection.top, selection.threshold, by_row=query is not None)

    if selection.pairs is not None:
        a, b = selection.pairs.T
        pairs = Pairs(a, b, scorer.score_pairs(a, b))
        if tests is not None:
            tests.count_pairs(pairs)
        return best.select(pairs) if selection.cuts else pairs, None

    blocks = triangle if query is None else against_all(kernel, query)
    if selection.cuts:
        moments = Moments() if whole else None
        reducers: list[Reducer] = [best] if moments is None else [best, moments]
        scorer.reduce(blocks, reducers + counters)
        return best.pairs(), moments

    matrix = Matrix(scorer.filters, query)
    scorer.reduce(blocks, [matrix, *counters])
    if any(isinstance(survey, AverageProduct) for survey in surveys):
        matrix.clear_diagonal()
    return matrix, None
