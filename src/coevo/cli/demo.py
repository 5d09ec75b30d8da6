from pathlib import Path

import click

from coevo import read_alignment, read_profiles, score
from coevo.cli.scoring import show
from coevo.data import Data
from coevo.io.pairs import read_pairs
from coevo.io.results import Named

EXAMPLES = Path(__file__).parents[1] / "examples"


@click.command("demo")
def command() -> None:
    """Find the pairs planted in a simulated protein and in simulated genomes."""
    _run("sites", "protein.fasta", read_alignment(EXAMPLES / "protein.fasta"), "mip")
    click.echo()
    _run("profiles", "genomes.tsv", read_profiles(EXAMPLES / "genomes.tsv"), "dcor")


def _run(subcommand: str, name: str, data: Data, method: str) -> None:
    path = EXAMPLES / name
    planted = set(read_pairs(path.with_suffix(".planted.tsv"), data.labels))
    table = score(data, method, top=len(planted)).table()
    ends = [
        [column.names[k] for k in column.codes] if isinstance(column, Named) else map(str, column)
        for column in (table["a"], table["b"])
    ]
    found = planted.intersection(zip(*ends, strict=True))
    click.echo(f"$ coevo {subcommand} {path} --method {method} --top {len(planted)}")
    show(table)
    click.echo(f"Found {len(found)} of the {len(planted)} planted pairs in {repr(data)[1:-1]}.")
