"""Flags that several commands share."""

from collections.abc import Iterable
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

import click

from coevo.io.files import require_distinct, require_writable
from coevo.io.trees import read_tree
from coevo.methods.registry import methods_for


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


def keyword_flags(group: Any, data_type: type) -> list[click.Parameter]:
    """A flag for each field of `Screens` or `Labelling` that suits this data."""
    suited = [each for each in fields(group) if each.name not in group.unsuited(data_type)]
    return [_flag([("", each)]) for each in suited]


def method_flags(data_type: type) -> list[click.Parameter]:
    users: dict[str, list[tuple[str, Field[Any]]]] = {}
    for name, method in methods_for(data_type).items():
        for declared in fields(method):
            users.setdefault(declared.name, []).append((name, declared))
    return list(map(_flag, users.values()))


def flag_name(declared: Field[Any]) -> str:
    return f"--{declared.name.replace('_', '-')}"


def _flag(users: list[tuple[str, Field[Any]]]) -> click.Parameter:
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


def read_tree_flags(flags: dict[str, Any], can_build: bool = False) -> dict[str, Any]:
    """The flags as keywords: with the tree read, and an outgroup as a list."""
    tree, root = flags.get("tree"), flags.get("root")
    if tree is not None and not (can_build and tree == "nj"):
        flags = flags | {"tree": read_tree(tree)}
    if root is not None and "," in root and root not in getattr(flags.get("tree"), "tips", ()):
        flags = flags | {"root": [name.strip() for name in root.split(",")]}
    return flags


def require_outputs(outputs: Iterable[str | None], inputs: Iterable[Any]) -> None:
    """Refuse, before any work, a file that cannot be written or that would replace another."""
    wanted = [output for output in outputs if output and output != "-"]
    for output in wanted:
        require_writable(output)
    names = [name for name in inputs if isinstance(name, str) and len(name) < 255]
    require_distinct(wanted, [name for name in names if Path(name).is_file()])
