import sys
from collections import defaultdict
from dataclasses import fields
from typing import Any

import click
import pandas as pd

from coevo import Alignment, InputError, Profiles, evaluate, read_alignment, score
from coevo.analysis.simulation import COUPLINGS
from coevo.cli.flags import read_tree_flags, require_outputs, tree_flags
from coevo.cli.scoring import show
from coevo.data import Data, alignment, profiles
from coevo.io.data import read_data
from coevo.io.labels import read_records
from coevo.io.pairs import read_labelled_pairs
from coevo.io.results import as_columns, write_delimited, write_table
from coevo.methods.filters import Screens
from coevo.methods.registry import methods_for

_OUTPUT = click.option(
    "--output", "-o", default="-", metavar="FILE", help="A .tsv, .csv or .parquet."
)
_SET = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="OPTION=VALUE",
    help="A method's option, or a filter.",
)
_SEED = click.option("--seed", default=0)


@click.group("evaluate", context_settings={"show_default": True})
def command() -> None:
    """Judge scores as the papers do."""


@command.command(params=tree_flags())
@click.argument("path", metavar="ALIGNMENT")
@click.option("--method", "-m", default="mi")
@click.option("--max-separation", default=20)
@click.option("--permutations", default=1000)
@click.option("--precision", is_flag=True, help="Give precision, recall and F at 3 and 4 instead.")
@click.option("--shuffle", is_flag=True, help="Shuffle the columns first, as a control.")
@_SET
@_SEED
@_OUTPUT
def helix(
    path: str,
    max_separation: int,
    permutations: int,
    precision: bool,
    shuffle: bool,
    settings: list[str],
    seed: int,
    output: str,
    **flags: Any,
) -> None:
    """Test whether sites a fixed distance apart score high (Caporaso)."""
    require_outputs([output], [path, flags["tree"]])
    data = evaluate.shuffled(read_alignment(path), seed) if shuffle else read_alignment(path)
    scores = score(data, **read_tree_flags(flags, can_build=True), **dict(map(_setting, settings)))
    if precision:
        return _emit(evaluate.precision_recall(scores), output)
    distances = range(1, max_separation + 1)
    return _emit(
        evaluate.separations(
            scores, distances, wilcoxon=True, permutations=permutations, seed=seed
        ),
        output,
    )


@command.command(params=tree_flags())
@click.argument("path", metavar="ALIGNMENT")
@click.option("--method", "-m", "methods", multiple=True, default=["mi"], help="Repeatable.")
@click.option(
    "--vary",
    multiple=True,
    metavar="OPTION=VALUE",
    help="Repeat for each value.  [default: all alphabets]",
)
@click.option("--table", type=click.Choice(["runs", "methods", "alphabets"]), default="runs")
@click.option("--shuffle", is_flag=True, help="Shuffle the columns first, as a control.")
@_SEED
@_OUTPUT
def sweep(
    path: str,
    methods: list[str],
    vary: list[str],
    table: str,
    shuffle: bool,
    seed: int,
    output: str,
    **flags: Any,
) -> None:
    """Run that test for several methods, alphabets and options; or compare them (Caporaso)."""
    require_outputs([output], [path, flags["tree"]])
    data, grid = read_alignment(path), defaultdict(list)
    for name, value in map(_setting, vary):
        grid[name].append(value)
    data = evaluate.shuffled(data, seed) if shuffle else data
    swept = evaluate.sweep(
        data, methods, grid=grid or None, **read_tree_flags(flags, can_build=True)
    )
    summaries: dict[str, Any] = {
        "methods": evaluate.compare_methods,
        "alphabets": evaluate.alphabet_trends,
    }
    _emit(summaries[table](swept) if table in summaries else swept, output)


@command.command()
@click.option("--replicates", default=10)
@click.option("--coupling", type=click.Choice(COUPLINGS[1:]), default="codoner")
@_SET
@_SEED
@_OUTPUT
def grid(settings: list[str], output: str, **flags: Any) -> None:
    """The sensitivity and PPV of filtered-mi on simulations (Codoñer)."""
    require_outputs([output], [])
    _emit(evaluate.simulation_grid(**flags, **dict(map(_setting, settings))), output)


@command.command(params=tree_flags())
@click.argument("path", metavar="DATA")
@click.option(
    "--gold", metavar="FILE", help="Linked pairs; with a column 'label', 1 or 0, unlinked too."
)
@click.option("--gold-groups", metavar="FILE", help="Rows of a member and its group.")
@click.option(
    "--negatives",
    type=click.Choice(["weighted", "unweighted", "distant"]),
    help="[default: the file's, else weighted]",
)
@click.option("--count", default=200_000, help="Of negatives to draw.")
@click.option("--method", "-m", "methods", multiple=True, help="Repeatable.")
@click.option("--thin", "quotas", multiple=True, help="A reference set to compare. Repeatable.")
@click.option("--table", type=click.Choice(["summary", "folds", "curves"]), default="summary")
@click.option("--kind", type=click.Choice(alignment.KINDS + profiles.KINDS))
@click.option("--missing", type=click.Choice(profiles.MISSING_POLICIES))
@_SET
@_SEED
@_OUTPUT
def links(
    path: str,
    methods: list[str],
    quotas: list[str],
    table: str,
    settings: list[str],
    output: str,
    **flags: Any,
) -> None:
    """How well scores find known links (Ruano-Rubio; Sferra)."""
    require_outputs([output], [path, flags["tree"], flags["gold"], flags["gold_groups"]])
    data = read_data(path, kind=flags.pop("kind"), missing=flags.pop("missing"))
    sources = [flags.pop(name) for name in ["gold", "gold_groups", "negatives", "count"]]
    positives, negatives, prior = _gold(data, *sources, seed=flags["seed"])  # type: ignore[misc]
    options = read_tree_flags(flags, can_build=True) | dict(map(_setting, settings))
    report: Any = {"summary": evaluate.links, "folds": evaluate.by_fold, "curves": evaluate.curves}[
        table
    ]
    parts = {}
    for method in methods or [None]:  # type: ignore[list-item]
        for quota in [None, *quotas]:
            scored = evaluate.labelled(
                data, positives, negatives, method, **({"thin": quota} | options)
            )
            parts[method or "default", quota or "all"] = report(scored, prior=prior)
    _emit(pd.concat(parts, names=["method", "taxa"]).reset_index(["method", "taxa"]), output)


def _gold(
    data: Data,
    pair_file: str | None,
    group_file: str | None,
    source: str | None,
    count: int,
    seed: int,
) -> tuple[list[Any], list[Any], float | None]:
    """The linked and unlinked pairs, and the share of all pairs that are linked."""
    names, negatives = list(map(str, data.labels)), list[Any]()
    groups: dict[Any, Any] = defaultdict(list)
    if bool(pair_file) == bool(group_file):
        raise InputError("give --gold or --gold-groups")
    if pair_file:
        positives, negatives = read_labelled_pairs(pair_file, names)
        groups = dict(enumerate(positives))
    else:
        for member, row in read_records(str(group_file), names):
            groups[row.get("group") or next(iter(row.values()), member)].append(member)
        positives = evaluate.pairs_within(groups)
    if source == "distant":
        return positives, evaluate.distant_pairs(groups, count=count, seed=seed), None
    if negatives and not source:
        return positives, negatives, None
    negatives, prior = evaluate.random_pairs(names, positives, count, seed=seed)
    if source != "unweighted" and isinstance(data, Profiles):
        genes = (data.values if data.kind == "counts" else data.present()).sum(axis=1)
        negatives, _ = evaluate.random_pairs(names, positives, count, genes, seed)
    return positives, negatives, prior or None


def _setting(text: str) -> tuple[str, Any]:
    """OPTION=VALUE, with the value in the type that the option has as a flag."""
    name, _, value = text.partition("=")
    name = name.strip().replace("-", "_")
    owners: list[Any] = [Screens, *methods_for(Alignment).values(), *methods_for(Profiles).values()]
    types = {each.name: each.metadata["type"] for owner in owners for each in fields(owner)}
    if name not in types | {"apc": bool} or not value:
        raise InputError(
            f"expected an option of a method and its value, like gaps=null, not {text!r}"
        )
    return name, click.types.convert_type(types.get(name, bool)).convert(value, None, None)


def _emit(frame: pd.DataFrame, output: str) -> None:
    if output != "-":
        write_table(as_columns(frame), output)
    elif sys.stdout.isatty():
        show(as_columns(frame))
    else:
        write_delimited(as_columns(frame), sys.stdout.buffer)
