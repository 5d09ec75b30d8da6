"""The flags and the output that `sites` and `profiles` share."""

import sys
from collections.abc import Callable
from dataclasses import Field, fields
from typing import Any

import click

from coevo.analysis.groups import GROUPINGS, group_table
from coevo.analysis.significance import NULLS
from coevo.api import score
from coevo.cli import tell
from coevo.cli.flags import read_tree_flags, require_outputs, tree_flags, work_flags
from coevo.data import Data
from coevo.engine.backends import BACKENDS
from coevo.engine.reducers import require_room_for_table
from coevo.errors import InputError
from coevo.io.files import format_suffix
from coevo.io.pairs import read_pairs
from coevo.io.results import Columns, Named, holds_matrix, write_delimited, write_table
from coevo.methods.filters import Screens
from coevo.methods.registry import choose_methods, describe_defaults, methods_for

PREVIEW_ROWS = 20


def scoring_flags(data_type: type) -> list[click.Parameter]:
    methods = methods_for(data_type)
    shared = [
        click.Option(
            ["--method", "-m"],
            help=f"{', '.join(methods)}.  [default: {describe_defaults(data_type)}]",
        ),
        *tree_flags(),
        click.Option(["--top"], type=int, help="Keep the best K pairs (per query).", metavar="K"),
        click.Option(["--threshold"], type=float, help="Keep the pairs that score above this."),
        click.Option(["--pairs"], metavar="FILE", help="Score only the pairs in two columns."),
        click.Option(
            ["--query"], multiple=True, metavar="LABEL", help="Score this against all. Repeatable."
        ),
        click.Option(
            ["--output", "-o"],
            metavar="FILE",
            help="A .tsv or .csv (compressed too), .parquet, .npy for the matrix, or .graphml.",
        ),
        click.Option(
            ["--confirm"],
            metavar="METHOD",
            help="Score the pairs kept again by this, such as pagel.",
        ),
        click.Option(["--significance"], is_flag=True, help="Add p and q. Needs --tree."),
        click.Option(["--null"], type=click.Choice(NULLS), help="[default: matched]"),
        click.Option(["--null-pairs"], type=int, help="How many pairs to simulate."),
        click.Option(["--apc/--no-apc"], default=None, help="The average product correction."),
        click.Option(
            ["--groups"], metavar="FILE", help="Also save groups of coevolving characters."
        ),
        click.Option(["--grouping"], type=click.Choice(GROUPINGS), help="[default: cliques]"),
        click.Option(["--backend"], type=click.Choice(BACKENDS), help="Where to compute."),
        click.Option(["--devices"], type=_numbers, metavar="0,1,...", help="[default: all GPUs]"),
        click.Option(["--seed"], type=int, help="For methods that draw random numbers."),
        *work_flags(),
    ]
    users: dict[str, list[tuple[str, Field[Any]]]] = {}
    for name, method in methods.items():
        for declared in fields(method):
            users.setdefault(declared.name, []).append((name, declared))
    screens = [
        [("", each)] for each in fields(Screens) if each.name not in Screens.unsuited(data_type)
    ]
    return [*shared, *map(_method_flag, [*screens, *users.values()])]


def _numbers(text: str) -> list[int]:
    return [int(number) for number in text.split(",")]


def flag_name(declared: Field[Any]) -> str:
    return f"--{declared.name.replace('_', '-')}"


def _method_flag(users: list[tuple[str, Field[Any]]]) -> click.Option:
    declared = users[0][1]
    flag, about = flag_name(declared), declared.metadata
    by_help: dict[str, list[str]] = {}
    for name, each in users:
        by_help.setdefault(each.metadata.get("help", ""), []).append(name)
    text = " ".join(
        f"For {', '.join(names)}: {words}" for words, names in by_help.items()
    ).removeprefix("For : ")
    value_type = about.get("type", type(declared.default))
    if value_type is bool:
        return click.Option([f"{flag}/--no-{flag[2:]}"], default=None, help=text)
    choices = dict.fromkeys(c for _, each in users for c in each.metadata.get("choices", ()))
    metavar = f"[{'|'.join(choices)}]" if 0 < len(choices) < 6 else None
    if len(choices) >= 6:
        text += f" One of {', '.join(choices)}."
    return click.Option([flag], type=value_type, metavar=metavar, help=text)


def run_scoring(path: str, data_type: type, read: Callable[[], Data], **flags: Any) -> None:
    flags = {name: value for name, value in flags.items() if value not in (None, ())}
    output = flags.pop("output", "-")
    whole = not {"top", "threshold", "pairs"} & set(flags)
    groups, grouping = flags.pop("groups", None), flags.pop("grouping", None)
    if grouping and not groups:
        raise InputError("--grouping needs --groups FILE")
    require_outputs(
        [output, groups], [path, *(value for value in flags.values() if isinstance(value, str))]
    )
    if (
        (format_suffix(output) == ".graphml" or (groups and grouping != "clusters"))
        and whole
        and "query" not in flags
        and flags.get("method") != "filtered-mi"
    ):
        raise InputError("a network needs a choice of pairs; set --top or --threshold")
    if holds_matrix(output) and not whole:
        raise InputError(".npy holds the matrix, which --top, --threshold and --pairs skip")
    own = {f.name for method in methods_for(data_type).values() for f in fields(method)}
    options = {name: flags.pop(name) for name in own & set(flags)}
    method, confirm = choose_methods(
        data_type, flags.pop("method", None), flags.pop("confirm", None), options, "tree" in flags
    )

    data = read()
    if "pairs" in flags:
        flags["pairs"] = read_pairs(flags["pairs"], data.labels)
    preview = output == "-" and sys.stdout.isatty() and "top" not in flags and not groups
    if preview:
        flags["top"] = PREVIEW_ROWS
    elif whole and "query" not in flags and not holds_matrix(output):
        require_room_for_table(len(data.labels) * (len(data.labels) - 1) // 2)
    scores = score(data, method, confirm=confirm, **read_tree_flags(flags, can_build=True))
    for key in ["model", "root"] if method.needs_root else ["model"]:
        if key in scores.info:
            tell(f"{key.title()}: {scores.info[key]}")

    if tested := scores.info.get("significance"):
        tell("{tests:,} tests; inflation {inflation:.2f}, shift {shift:.2f}.".format(**tested))
        tell(f"Note: {tested['meaning']}.")
    if groups:
        write_table(group_table(scores, grouping or "cliques"), groups)
    if output != "-":
        scores.write(output)
    elif sys.stdout.isatty():
        show(scores.table(), flags.get("top", PREVIEW_ROWS) if groups else None)
    else:
        write_delimited(scores.table(), sys.stdout.buffer)
        sys.stdout.buffer.flush()
    if preview and len(scores) >= PREVIEW_ROWS:
        tell("\nThese are the best pairs. Use --top K for more, or -o FILE to save all.")


def show(table: Columns, most: int | None = None) -> None:
    """Print a table in aligned columns, for people."""
    columns = []
    for heading, column in table.items():
        if isinstance(column, Named):
            cells = [repr(column.names[code])[1:-1] for code in column.codes[:most]]
        else:
            style = ".3g" if heading.split("_")[0] in ("p", "q", "direction") else ".4f"
            cells = [
                format(value, style if column.dtype.kind == "f" else "") for value in column[:most]
            ]
        width = max(map(len, [heading, *cells]))
        align = str.ljust if isinstance(column, Named) else str.rjust
        columns.append([align(cell, width) for cell in [heading, *cells]])
    click.echo("\n".join("  ".join(row) for row in zip(*columns, strict=True)))
