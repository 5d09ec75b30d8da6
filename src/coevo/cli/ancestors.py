from functools import partial
from typing import IO, Any

import click
import numpy as np

from coevo import Ancestors, AncestralSizes, Profiles, ancestors, ancestral_sizes
from coevo.cli import tell
from coevo.cli.flags import read_tree_flags, require_outputs, tree_flags, work_flags
from coevo.cli.inputs import input_flags, read_input, take_reading
from coevo.io.columns import Columns, Named
from coevo.io.files import write_together
from coevo.io.results import write_delimited
from coevo.phylo.fitting import LENGTH_POLICIES

_BATCH_ROWS = 2**16


@click.command("ancestors", params=[*tree_flags(required=True), *input_flags(None), *work_flags()])
@click.argument("data")
@click.option(
    "--output", "-o", required=True, metavar="PREFIX", help="The start of the files' names."
)
@click.option("--model", help="As IQ-TREE spells it.  [default: LG+G4, GTR+F+G4 or GTR2+FO+G4]")
@click.option("--lengths", type=click.Choice(LENGTH_POLICIES), default="scaled", show_default=True)
@click.option("--joint", is_flag=True, help="The best assignment to all nodes together.")
@click.option("--mu", default=2.5, show_default=True, help="For sizes: a duplication's cost.")
@click.option("--dollo", is_flag=True, help="For sizes: presence only.")
@click.option("--gene-trees", metavar="PATH", help="For sizes: gene trees to reconcile.")
@click.option("--gene-species", metavar="FILE", help="A table of each gene's species.")
def command(data: str, output: str, **flags: Any) -> None:
    """Reconstruct the ancestors of an alignment, or of a table of gene families.

    Writes PREFIX.ancestors.fasta (or .tsv), PREFIX.posteriors.tsv and PREFIX.ancestors.nwk.
    For a table it also writes PREFIX.sizes.tsv, PREFIX.changes.tsv and PREFIX.branches.tsv.
    """
    given, reading = [data, *flags.values()], take_reading(flags, None)
    flags = read_tree_flags(flags)
    read = read_input(data, None, reading, flags["tree"])
    writers = {
        "ancestors.tsv" if isinstance(read, Profiles) else "ancestors.fasta": _write_states,
        "posteriors.tsv": _write_posteriors,
        "ancestors.nwk": _write_tree,
    }
    size_tables = _SIZE_TABLES if isinstance(read, Profiles) else {}
    paths = [f"{output}.{suffix}" for suffix in [*writers, *size_tables]]
    require_outputs(paths, given)
    sizing = {name: flags.pop(name) for name in ["mu", "dollo", "gene_trees", "gene_species"]}
    found = ancestors(read, **flags)
    contents: list[Any] = [partial(write, found) for write in writers.values()]
    if size_tables:
        shared = {name: flags[name] for name in ["tree", "root", "common_taxa", "threads"]}
        sizes = ancestral_sizes(read, **shared, **sizing)
        contents += [partial(write_delimited, table(sizes)) for table in size_tables.values()]
    write_together(dict(zip(paths, contents, strict=True)))
    tell(f"Model: {found.model}\nLog-likelihood: {found.log_likelihood:.4f}\nRoot: {found.root}")
    tell(f"Wrote {', '.join(paths)}")


def _write_tree(found: Ancestors, stream: IO[bytes]) -> None:
    stream.write(f"{found.tree.to_newick()}\n".encode())


def _write_states(found: Ancestors, stream: IO[bytes]) -> None:
    if isinstance(found.labels[0], int):
        stream.writelines(f">{node}\n{row}\n".encode() for node, row in found.sequences.items())
        return
    families = Named.of(map(str, found.labels))
    write_delimited(
        {"family": families} | dict(zip(found.nodes, found.states, strict=True)), stream
    )


def _write_posteriors(found: Ancestors, stream: IO[bytes]) -> None:
    width = len(found.labels)
    names, step = list(map(str, found.labels)), max(1, _BATCH_ROWS // width)
    for start in range(0, len(found.nodes), step):
        states = found.states[start : start + step].ravel().astype(np.int64)
        nodes, labels = np.divmod(np.arange(len(states)), width)
        table: Columns = {
            "node": Named(nodes, found.nodes[start : start + step]),
            "site" if isinstance(found.labels[0], int) else "family": Named(labels, names),
            "state": Named(states, list(found.symbols)),
        }
        for k, symbol in enumerate(found.symbols):
            table[f"p_{symbol}"] = found.posteriors[start : start + step, :, k].ravel().round(6)
        write_delimited(table, stream, header=start == 0)


def _sizes_table(found: AncestralSizes) -> Columns:
    return {"family": Named.of(found.families)} | dict(
        zip(found.tree.names, found.sizes.T, strict=True)
    )


def _changes_table(found: AncestralSizes) -> Columns:
    changes = found.changes[:, :-1]
    families, nodes = np.nonzero(changes)
    return {
        "family": Named(families, found.families),
        "node": Named(nodes, found.tree.names),
        "size": found.sizes[families, nodes],
        "gains": changes[families, nodes].clip(0),
        "losses": (-changes[families, nodes]).clip(0),
    }


def _branches_table(found: AncestralSizes) -> Columns:
    changes = found.changes
    changes[:, -1] = 0
    return {
        "node": Named.of(found.tree.names),
        "size": found.sizes.sum(axis=0),
        "gains": changes.clip(0).sum(axis=0),
        "losses": (-changes).clip(0).sum(axis=0),
    }


_SIZE_TABLES = {
    "sizes.tsv": _sizes_table,
    "changes.tsv": _changes_table,
    "branches.tsv": _branches_table,
}
