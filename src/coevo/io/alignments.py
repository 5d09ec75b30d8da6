"""Reading alignments."""

from coevo.data import Alignment
from coevo.io.fasta import parse_fasta
from coevo.io.files import FilePath, naming, read_text


def read_alignment(path: FilePath, kind: str | None = None) -> Alignment:
    """Read aligned FASTA, A2M or A3M, compressed or not.

    `kind` is ``protein``, ``dna`` or ``rna``; by default it follows from the letters.
    """
    with naming(path):
        return Alignment(*parse_fasta(read_text(path)), kind)
