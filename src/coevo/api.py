"""The one call that runs every pair method."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from coevo.data import Alignment, Data, Profiles
from coevo.data.convert import as_data
from coevo.engine.result import Scores
from coevo.engine.run import require_room, run
from coevo.engine.scorer import Scorer
from coevo.engine.selection import Label, Selection
from coevo.errors import InputError, require_choice
from coevo.methods import Job, Method
from coevo.methods.registry import choose_method
from coevo.workers import Workers

BACKENDS = ("auto", "cpu")


def score(
    data: Any,
    method: str | Method[Any] | None = None,
    *,
    pairs: Iterable[tuple[Label, Label]] | None = None,
    query: Label | Iterable[Label] | None = None,
    top: int | None = None,
    threshold: float | None = None,
    backend: str = "auto",
    threads: int | None = None,
    progress: bool | None = None,
    seed: int = 0,
    **options: Any,
) -> Scores:
    """Score pairs of alignment sites, or of gene families, for coevolution.

    Parameters
    ----------
    data
        An Alignment or Profiles; also a Biopython alignment, or a DataFrame of families by species.
    method
        A name from ``coevo methods``, or a Method. The default is ``mip`` for sites and
        ``pearson`` for profiles.
    pairs
        Score only these (a, b) labels: 1-based sites, or family names.
    query
        Score only these characters, against all.
    top, threshold
        Keep the best `top` pairs (for each query, if any), or those above `threshold`, or both.
        The matrix is never held.
    backend
        ``auto`` or ``cpu``.
    threads
        By default, every CPU that the process may use. The scores do not depend on it.
    progress
        Whether long work shows a bar. By default it does on a terminal and in a notebook.
    seed
        For methods that draw random numbers.
    **options
        The method's own options.

    Raises
    ------
    InputError
        For any input, option or size that is refused.

    Examples
    --------
    >>> alignment = Alignment("abcd", ["AKD", "AKE", "CRD", "CRE"])
    >>> score(alignment, "mi", top=1).to_frame()
       a  b  score    z
    0  1  2    1.0  1.0
    """
    data = as_data(data)
    chosen = choose_method(Alignment if isinstance(data, Alignment) else Profiles, method, options)
    require_choice("backend", backend, BACKENDS)
    _require_pairs_to_score(data)
    labels = data.labels
    selection = Selection.checked(labels, pairs, query, top, threshold)
    require_room(len(labels), selection)

    job: Job[Any] = Job(data, Workers(threads, progress), seed)
    kernel = chosen.prepare(job, chosen.fit(job))
    kept, moments = run(Scorer(kernel, chosen.formula, job.workers), selection, chosen.apc)

    info = {
        "method": chosen.name,
        "options": {declared.name: getattr(chosen, declared.name) for declared in fields(chosen)},
        "kind": data.kind,
        "backend": "cpu",
    }
    rows = labels if selection.query is None else [labels[k] for k in selection.query]
    return Scores(kept, moments, labels, rows, info)


def _require_pairs_to_score(data: Data) -> None:
    words = ("sequences", "sites") if isinstance(data, Alignment) else ("species", "families")
    for word, count in zip(words, (len(data.taxa), len(data.labels)), strict=True):
        if count < 2:
            raise InputError(f"too few {word}: scoring pairs needs at least 2, and there is 1")
