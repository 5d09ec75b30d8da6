"""Reading phylogenetic profiles."""

from coevo.data import Profiles
from coevo.io.files import FilePath, naming, read_text
from coevo.io.table import parse_table


def read_profiles(path: FilePath, kind: str | None = None, missing: str | None = None) -> Profiles:
    """Read a table with a header of species and a row for each family, compressed or not.

    `kind` and `missing` are those of `Profiles`.
    """
    with naming(path):
        return Profiles(*parse_table(read_text(path)), kind, missing)
