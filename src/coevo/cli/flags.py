"""Flags that several commands share."""

from pathlib import Path
from typing import Any

import click

from coevo import InputError, read_tree


def tree_flags(required: bool = False) -> list[click.Parameter]:
    return [
        click.Option(["--tree", "-t"], required=required, metavar="FILE", help="Newick or NEXUS."),
        click.Option(
            ["--root"],
            metavar="midpoint|TIP,...",
            help="Root at the midpoint, or on this outgroup.  [default: as written]",
        ),
        click.Option(["--common-taxa"], is_flag=True, help="Leave out taxa that the tree lacks."),
    ]


def work_flags() -> list[click.Parameter]:
    return [
        click.Option(["--threads"], type=int, help="[default: all CPUs]"),
        click.Option(["--progress/--no-progress"], default=None, help="[default: on a terminal]"),
    ]


def read_tree_flags(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags as keywords: with the tree read, and an outgroup as a list."""
    if flags.get("tree") is None:
        return flags
    tree, root = read_tree(flags["tree"]), flags.get("root")
    if root is not None and "," in root and root not in tree.tips:
        root = [name.strip() for name in root.split(",")]
    return flags | {"tree": tree, "root": root}


def require_distinct(output: str, inputs: list[str | None]) -> None:
    target = Path(output)
    for path in filter(None, inputs):
        if target.is_file() and Path(path).exists() and target.samefile(path):
            raise InputError(f"{output} is an input, and would be overwritten")
