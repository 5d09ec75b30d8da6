"""The one call that runs every pair method."""

from collections.abc import Iterable
from dataclasses import fields, replace
from itertools import compress
from typing import Any

import numpy as np

from coevo.analysis.significance import Significance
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
from coevo.methods.filters import Screens
from coevo.methods.registry import choose_methods
from coevo.phylo.neighbour_joining import neighbour_joining
from coevo.workers import Workers

Testing = tuple[str, int | None] | None


def score(
    data: Any,
    method: str | Method[Any] | None = None,
    tree: Any = None,
    *,
    pairs: Iterable[tuple[Label, Label]] | None = None,
    query: Label | Iterable[Label] | None = None,
    top: int | None = None,
    threshold: float | None = None,
    significance: bool = False,
    null: str = "matched",
    null_pairs: int | None = None,
    confirm: str | Method[Any] | None = None,
    apc: bool | None = None,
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
        A name from ``coevo methods``, or a Method. The default is ``mip`` for sites. For profiles
        it is ``residual`` with a tree, and ``whitened`` without.
    tree
        A Tree or a Biopython tree. Its tips are matched to the data by name. ``nj`` builds one.
    pairs
        Score only these (a, b) labels: 1-based sites, or family names.
    query
        Score only these characters, against all.
    top, threshold
        Keep the best `top` pairs (for each query, if any), or those above `threshold`, or both.
        The matrix is never held.
    significance
        Whether to add p and q, which allow for shared ancestry. It needs a tree.
    null, null_pairs
        ``matched`` simulates characters like the observed ones, and ``comap`` is CoMap's own null.
        More null pairs make small p-values more exact.
    confirm
        A slower method, such as ``pagel``, for only the pairs that `top` or `threshold` keeps.
    apc
        Whether to apply the average product correction. By default, only ``mip`` and ``dca`` do.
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
        The method's own, and the filters that the manual lists, such as `min_separation`.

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
    screens = Screens(**{f.name: options.pop(f.name) for f in fields(Screens) if f.name in options})
    family = Alignment if isinstance(data, Alignment) else Profiles
    chosen, confirming = choose_methods(family, method, confirm, options, tree is not None)
    seed = require_count("seed", seed, least=0)
    _require_pairs_to_score(data)
    if significance and tree is None:
        raise InputError("significance needs a tree; give one, or have one built with tree 'nj'")
    if not significance and (null, null_pairs) != ("matched", None):
        raise InputError("null and null_pairs need significance")
    if isinstance(tree, str) and tree == "nj":
        tree = neighbour_joining(data)
    data, tree = _with_tree(data, tree, [chosen, confirming], root, common_taxa)
    screens.check(data, tree)
    selection = Selection.checked(data.labels, pairs, query, top, threshold)
    if confirming and not selection.cuts:
        raise InputError("confirm needs top or threshold, to say which pairs")
    require_room(len(data.labels), selection)
    gpus = choose_devices(backend, devices)

    data, tree = screens.taxa(data, tree)
    job: Job[Any] = Job(data, Workers(threads, progress), seed, None, tree)
    job = replace(job, filters=screens.filters(job))
    testing = (null, null_pairs) if significance else None
    if not confirming:
        return _run_method(chosen, job, selection, apc, gpus, testing)
    screen = _run_method(chosen, job, selection, apc, gpus, None)
    return _confirmed(screen, selection, confirming, job, testing)


def _run_method(
    method: Method[Any],
    job: Job[Any],
    selection: Selection,
    apc: bool | None,
    gpus: list[Any],
    testing: Testing,
) -> Scores:
    apc = method.apc if apc is None else bool(apc)
    if apc and not method.symmetric:
        raise InputError(f"apc needs a symmetric score, which {method.name!r} is not")
    fit = method.fit(job)
    kernel = method.prepare(job, fit)
    if gpus and not kernel.gpu_arrays:
        raise InputError(
            f"method {method.name!r} has no GPU kernel for these options; choose backend 'cpu'"
        )

    tests = testing and Significance(method, job, fit, kernel, apc, gpus, *testing)

    def run_with(backend: Backend) -> Any:
        surveys: list[Survey] = [AverageProduct(kernel.size)] if apc else []
        scorer = Scorer(backend, method.formula, job.filters)
        return run(scorer, selection, surveys + method.surveys(kernel), tests)

    kept, moments = run_on(gpus, kernel, job.workers, run_with)
    info: dict[str, Any] = {
        "method": method.name,
        "options": dict(vars(method)),
        "apc": apc,
        "kind": job.data.kind,
    }
    info["backend"] = "gpu" if gpus else "cpu"
    if gpus:
        info["devices"] = {gpu.number: gpu.name for gpu in gpus}
    if job.tree is not None:
        info |= {"tree": job.tree, "root": describe_root(job.tree)}
    labels = job.data.labels
    info["left_out"] = list(compress(labels, ~job.kept))
    rows = labels if selection.query is None else [labels[k] for k in selection.query]
    scores = Scores(
        kept, moments, labels, rows, info | method.report(fit), kernel.traits, method.derived
    )
    if tests:
        scores.significance, scores.info["significance"] = tests, tests.report()
    return scores


def _confirmed(
    screen: Scores, screened: Selection, method: Method[Any], job: Job[Any], testing: Testing
) -> Scores:
    a, b, layers = screen.ranked()
    if not len(a):
        return screen
    scores = _run_method(
        method, job, Selection(np.column_stack([a, b]), None, None, None), None, [], testing
    )
    scores.add_column("screen_score", layers["score"])
    scores.info["screen"] = screen.info
    if scores.significance:
        scores.significance.count_screened(screened)
        scores.info["significance"] = scores.significance.report()
    return scores


def _with_tree(
    data: Data, tree: Any, methods: list[Method[Any] | None], root: Root, common_taxa: bool
) -> tuple[Data, Tree | None]:
    needing = [method for method in methods if method and method.needs_tree]
    if tree is None:
        if needing or root is not None or common_taxa:
            user = f"method {needing[0].name!r}" if needing else "root or common_taxa"
            raise InputError(f"{user} needs a tree")
        return data, None
    data, tree = match(data, as_tree(tree), root, common_taxa)
    for method in needing:
        if method.needs_root:
            note_if_unrooted(tree, method.name)
    return data, tree


def _require_pairs_to_score(data: Data) -> None:
    words = ("sequences", "sites") if isinstance(data, Alignment) else ("species", "families")
    for word, count in zip(words, (len(data.taxa), len(data.labels)), strict=True):
        if count < 2:
            raise InputError(f"too few {word}: scoring pairs needs at least 2, and there is 1")
