"""The flags that say how to read a file."""

from collections.abc import Callable
from typing import Any

import click

from coevo.data import Alignment, Data, Profiles, alignment, profiles
from coevo.io import alignments as alignment_files
from coevo.io import profiles as profile_files
from coevo.io.data import read_data

READERS: dict[type | None, Callable[..., Data]] = {
    Alignment: alignment_files.read_alignment,
    Profiles: profile_files.read_profiles,
    None: read_data,
}


def input_flags(data_type: type | None) -> list[click.Parameter]:
    """For one type of data, or with None for either."""
    kinds, formats, own = list[str](), list[str](), list[click.Parameter]()
    if data_type is not Profiles:
        kinds += alignment.KINDS
        formats += alignment_files.FORMATS
        own += [
            click.Option(["--translate"], is_flag=True, help="Read codons as protein."),
            click.Option(["--genetic-code"], type=int, help="NCBI's number.  [default: 1]"),
        ]
    if data_type is not Alignment:
        kinds += profiles.KINDS
        formats += profile_files.FORMATS
        own += [
            click.Option(
                ["--missing"],
                type=click.Choice(profiles.MISSING_POLICIES),
                help="Read a missing cell as absence, or drop its family.",
            ),
            click.Option(
                ["--transpose/--no-transpose"],
                default=None,
                help="The rows are genomes.  [default: if they match the tree]",
            ),
            click.Option(["--species-map"], metavar="FILE", help="Each hit protein's species."),
            click.Option(["--hit-columns"], metavar="'qseqid ...'", help="Unless the usual 12."),
        ]
    return [
        click.Option(["--kind"], type=click.Choice(kinds), help="[default: from the content]"),
        click.Option(["--format"], type=click.Choice(formats), help="[default: from the content]"),
        *own,
        click.Option(["--keep-taxa"], metavar="FILE|A,B", help="Use only these."),
        click.Option(["--drop-taxa"], metavar="FILE|A,B", help="Leave these out."),
    ]


def take_reading(flags: dict[str, Any], data_type: type | None) -> dict[str, Any]:
    """Remove the reader's options from the flags."""
    return {str(flag.name): flags.pop(str(flag.name)) for flag in input_flags(data_type)}


def read_input(path: str, data_type: type | None, reading: dict[str, Any], tree: Any = None) -> Any:
    is_turned = data_type is not Alignment and tree is not None and tree != "nj"
    return READERS[data_type](path, **reading, **({"tree": tree} if is_turned else {}))
