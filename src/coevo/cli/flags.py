"""Flags that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from coevo import InputError, read_tree
from coevo.io.results import require_output


def tree_flags(required: bool = False) -> list[click.Parameter]:
    return [
        click.Option(
            ["--tree", "-t"],
            required=required,
            metavar="FILE",
            help="Newick or NEXUS." if required else "Newick or NEXUS, or nj to build one.",
        ),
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


def read_tree_flags(flags: dict[str, Any], can_build: bool = False) -> dict[str, Any]:
    """The flags as keywords: with the tree read, and an outgroup as a list."""
    if flags.get("tree") is None:
        return flags
    builds = can_build and flags["tree"] == "nj"
    tree, root = "nj" if builds else read_tree(flags["tree"]), flags.get("root")
    if root is not None and "," in root and root not in getattr(tree, "tips", ()):
        root = [name.strip() for name in root.split(",")]
    return flags | {"tree": tree, "root": root}


def require_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuse, before any work, a file that cannot be written or that would replace another."""
    taken = [Path(path).resolve() for path in inputs if path and Path(path).is_file()]
    for output in outputs:
        if output and output != "-":
            require_output(output)
            if Path(output).resolve() in taken:
                raise InputError(
                    f"{output} is an input or another output, and would be overwritten"
                )
            taken.append(Path(output).resolve())
