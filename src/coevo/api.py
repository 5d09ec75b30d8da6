"""The one call that runs every pair method."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from coevo.data import Alignment, Data, Profiles, Tree
from coevo.data.convert import as_data, as_tree
from coevo.data.matching import Root, describe_root, match, note_if_unrooted
from coevo.engine.backends import Backend, choose_devices, run_on
from coevo.engine.result import Scores
from coevo.engine.run import require_room, run
from coevo.engine.scorer import Scorer
from coevo.engine.selection import Label, Selection
from coevo.engine.surveys import AverageProduct, Survey
from coevo.errors import InputError, require_count
from coevo.methods import Job, Method
from coevo.methods.filters import site_filters, without_gappy_sequences
from coevo.methods.registry import choose_method
from coevo.workers import Workers


def score(
    data: Any,
    method: str | Method[Any] | None = None,
    tree: Any = None,
    *,
    pairs: Iterable[tuple[Label, Label]] | None = None,
    query: Label | Iterable[Label] | None = None,
    top: int | None = None,
    threshold: float | None = None,
    apc: bool | None = None,
    min_separation: int | None = None,
    max_site_gaps: float | None = None,
    max_sequence_gaps: float | None = None,
    root: Root = None,
    common_taxa: bool = False,
    backend: str = "auto",
    devices: int | Iterable[int] | None = None,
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
    tree
        A Tree or a Biopython tree. Its tips are matched to the data by name.
    pairs
        Score only these (a, b) labels: 1-based sites, or family names.
    query
        Score only these characters, against all.
    top, threshold
        Keep the best `top` pairs (for each query, if any), or those above `threshold`, or both.
        The matrix is never held.
    apc
        Whether to apply the average product correction. By default, only ``mip`` and ``dca`` do.
    min_separation, max_site_gaps, max_sequence_gaps
        For alignments: leave out pairs of sites closer than this, and sites or sequences with more
        than this share of gaps. Sites keep their numbers.
    root
        ``midpoint``, or the name or names of an outgroup. By default the root stays as written.
    common_taxa
        Whether to leave out taxa that the tree lacks, instead of refusing them.
    backend
        ``cpu``, ``gpu`` or ``auto``, which is the CPU for now.
    devices
        The GPUs to use, by number. By default, all.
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
    seed = require_count("seed", seed, least=0)
    _require_pairs_to_score(data)
    data, tree = _with_tree(data, tree, chosen, root, common_taxa)
    data, tree = _without_gappy_sequences(data, tree, max_sequence_gaps)
    filters, labels = site_filters(data, max_site_gaps, min_separation), data.labels
    apc = chosen.apc if apc is None else bool(apc)
    if apc and not chosen.symmetric:
        raise InputError(f"apc needs a symmetric score, which {chosen.name!r} is not")
    selection = Selection.checked(labels, pairs, query, top, threshold)
    require_room(len(labels), selection)
    gpus = choose_devices(backend, devices)

    job: Job[Any] = Job(data, Workers(threads, progress), seed, filters, tree)
    fit = chosen.fit(job)
    kernel = chosen.prepare(job, fit)
    if gpus and not kernel.gpu_arrays:
        raise InputError(
            f"method {chosen.name!r} has no GPU kernel for these options; choose backend 'cpu'"
        )

    def run_with(backend: Backend) -> Any:
        surveys: list[Survey] = [AverageProduct(kernel.size)] if apc else []
        scorer = Scorer(backend, chosen.formula, filters)
        return run(scorer, selection, surveys + chosen.surveys(kernel))

    kept, moments = run_on(gpus, kernel, job.workers, run_with)

    info: dict[str, Any] = {
        "method": chosen.name,
        "options": {declared.name: getattr(chosen, declared.name) for declared in fields(chosen)},
        "apc": apc,
        "kind": data.kind,
        "backend": "gpu" if gpus else "cpu",
    }
    if gpus:
        info["devices"] = {gpu.number: gpu.name for gpu in gpus}
    if tree is not None:
        info |= {"tree": tree, "root": describe_root(tree)}
    info |= chosen.report(fit)
    rows = labels if selection.query is None else [labels[k] for k in selection.query]
    return Scores(kept, moments, labels, rows, info, kernel.traits)


def _with_tree(
    data: Data, tree: Any, method: Method[Any], root: Root, common_taxa: bool
) -> tuple[Data, Tree | None]:
    if tree is None:
        if method.needs_tree or root is not None or common_taxa:
            user = f"method {method.name!r}" if method.needs_tree else "root or common_taxa"
            raise InputError(f"{user} needs a tree")
        return data, None
    data, tree = match(data, as_tree(tree), root, common_taxa)
    if method.needs_root:
        note_if_unrooted(tree, method.name)
    return data, tree


def _without_gappy_sequences(
    data: Data, tree: Tree | None, most: float | None
) -> tuple[Data, Tree | None]:
    kept = without_gappy_sequences(data, most)
    return kept, tree.pruned(kept.taxa) if tree and len(kept.taxa) < len(data.taxa) else tree


def _require_pairs_to_score(data: Data) -> None:
    words = ("sequences", "sites") if isinstance(data, Alignment) else ("species", "families")
    for word, count in zip(words, (len(data.taxa), len(data.labels)), strict=True):
        if count < 2:
            raise InputError(f"too few {word}: scoring pairs needs at least 2, and there is 1")
