from typing import Any

import click

from coevo import Alignment, read_alignment
from coevo.cli.scoring import run_scoring, scoring_flags
from coevo.data.alignment import KINDS


@click.command("sites", params=scoring_flags(Alignment))
@click.argument("alignment")
@click.option("--kind", type=click.Choice(KINDS), help="[default: from the letters]")
def command(alignment: str, kind: str | None, **flags: Any) -> None:
    """Score pairs of sites in an ALIGNMENT. Sites are numbered from 1."""
    run_scoring(alignment, Alignment, lambda: read_alignment(alignment, kind), **flags)
