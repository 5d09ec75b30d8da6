"""Other libraries' objects as coevo's own."""

from math import nan
from typing import Any

from coevo.data import Alignment, Data, Profiles, Tree
from coevo.errors import InputError


def as_data(data: Any) -> Data:
    if isinstance(data, Data):
        return data
    if hasattr(data, "iloc"):
        return Profiles(data)
    if hasattr(data, "get_alignment_length"):  # Bio.Align.MultipleSeqAlignment
        return Alignment([record.id for record in data], [str(record.seq) for record in data])
    if hasattr(data, "coordinates") and hasattr(data, "sequences"):  # Bio.Align.Alignment
        names = [getattr(row, "id", str(k)) for k, row in enumerate(data.sequences, 1)]
        return Alignment(names, list(data))
    raise InputError(
        f"expected an Alignment, Profiles, a Biopython alignment or a DataFrame, not "
        f"{type(data).__name__}; read a file with read_alignment or read_profiles"
    )


def as_tree(tree: Any) -> Tree:
    if isinstance(tree, Tree):
        return tree
    if not hasattr(getattr(tree, "root", None), "clades"):
        raise InputError(
            f"expected a Tree or a Biopython tree, not {type(tree).__name__}; "
            "read a file with read_tree"
        )
    clades, parents = [tree.root], [-1]
    for number, clade in enumerate(clades):  # the list grows as it is walked
        clades += clade.clades
        parents += [number] * len(clade.clades)
    lengths = [nan if clade.branch_length is None else clade.branch_length for clade in clades]
    return Tree(parents, lengths, [str(clade.name or "") for clade in clades])
