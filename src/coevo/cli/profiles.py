from typing import Any

import click

from coevo import Profiles, read_profiles
from coevo.cli.scoring import run_scoring, scoring_flags
from coevo.data.profiles import KINDS, MISSING_POLICIES


@click.command("profiles", params=scoring_flags(Profiles))
@click.argument("table")
@click.option("--kind", type=click.Choice(KINDS), help="[default: from the values]")
@click.option(
    "--missing",
    type=click.Choice(MISSING_POLICIES),
    help="Read a missing cell as absence, or drop its family.",
)
def command(table: str, kind: str | None, missing: str | None, **flags: Any) -> None:
    """Score pairs of gene families in a TABLE of families by species."""
    run_scoring(table, Profiles, lambda: read_profiles(table, kind, missing), **flags)
