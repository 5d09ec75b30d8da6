"""Reading a file that may hold an alignment or profiles."""

import re

from coevo.data import Alignment, Data, Profiles
from coevo.io.fasta import parse_fasta
from coevo.io.files import FilePath, naming, read_text
from coevo.io.table import parse_table


def read_data(path: FilePath, kind: str | None = None, missing: str | None = None) -> Data:
    with naming(path):
        text = read_text(path)
        if re.match(r"(?:\s|[;#].*\n)*>", text):
            return Alignment(*parse_fasta(text), kind)
        return Profiles(*parse_table(text), kind, missing)
