"""A multiple sequence alignment."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress

import numpy as np

from coevo.arrays import Bytes, Flags
from coevo.data.alphabets import NUCLEOTIDE_CODES, SYMBOLS
from coevo.errors import InputError, note, repeated, require_choice, some

KINDS = ("protein", "dna", "rna")

_SPELLINGS = {symbol.lower(): symbol for symbol in SYMBOLS} | {".": "-", "~": "-"}
_NORMAL_FORM = bytes(
    code if chr(code) in SYMBOLS else ord(_SPELLINGS.get(chr(code), "\0")) for code in range(256)
)


class Alignment:
    """Aligned protein, DNA or RNA sequences.

    Parameters
    ----------
    names, sequences
        One name per sequence. Case is ignored, and ``-``, ``.`` and ``~`` are gaps.
    kind
        ``protein``, ``dna`` or ``rna``. By default, sequences are nucleotides if all their letters
        are nucleotide codes and nine in ten, N and X aside, are A, C, G, T or U.

    Attributes
    ----------
    columns : (sites, sequences) ndarray of uint8
        The upper-case ASCII symbols, read-only.

    Examples
    --------
    >>> alignment = Alignment(["a", "b"], ["MKE.", "mrdl"])
    >>> alignment.shape, alignment.kind, alignment.sequences
    ((2, 4), 'protein', ['MKE-', 'MRDL'])
    """

    def __init__(
        self, names: Iterable[str], sequences: Iterable[str], kind: str | None = None
    ) -> None:
        self.names = [str(name) for name in names]
        rows = [row if isinstance(row, str) else "".join(row) for row in sequences]
        _check_shape(self.names, rows)
        text = "".join(rows).encode("latin-1", "backslashreplace").translate(_NORMAL_FORM)
        if b"\0" in text:
            raise _bad_symbol(self.names, rows)
        self.kind = _guess_kind(text) if kind is None else kind
        require_choice("kind", self.kind, KINDS)
        if self.kind != "protein" and (foreign := _not_nucleotides(text)):
            row, column = divmod(text.index(foreign[0]), len(rows[0]))
            raise InputError(
                f"{self.names[row]!r}, column {column + 1}: {chr(foreign[0])!r} is not a nucleotide"
            )
        self.columns = _transposed(np.frombuffer(text, np.uint8).reshape(len(rows), -1))
        if len(set(self.names)) < len(self.names):
            note(f"repeated sequence names, all kept: {some(repeated(self.names))}")

    @property
    def shape(self) -> tuple[int, int]:
        """(sequences, sites)."""
        return len(self.names), len(self.columns)

    @cached_property
    def sequences(self) -> list[str]:
        return [row.tobytes().decode() for row in _transposed(self.columns)]

    @property
    def taxa(self) -> list[str]:
        return self.names

    @property
    def labels(self) -> list[int]:
        """The sites, numbered from 1."""
        return list(range(1, len(self.columns) + 1))

    def with_columns(self, columns: Bytes) -> "Alignment":
        """The same sequences' names over other columns of valid symbols."""
        other = object.__new__(Alignment)
        other.names, other.kind, other.columns = (
            self.names,
            self.kind,
            np.ascontiguousarray(columns),
        )
        return other

    def only_taxa(self, kept: Flags) -> "Alignment":
        return Alignment(compress(self.names, kept), compress(self.sequences, kept), self.kind)

    def __repr__(self) -> str:
        return f"<Alignment of {self.shape[0]:,} {self.kind} sequences x {self.shape[1]:,} sites>"


def _check_shape(names: Sequence[str], rows: Sequence[str]) -> None:
    if len(names) != len(rows):
        raise InputError(f"{len(names)} names for {len(rows)} sequences")
    if not rows:
        raise InputError("no sequences")
    lengths = Counter(map(len, rows))
    if 0 in lengths:
        raise InputError(f"sequence {names[rows.index('')]!r} is empty")
    if len(lengths) > 1:
        usual = lengths.most_common(1)[0][0]
        odd = next(k for k, row in enumerate(rows) if len(row) != usual)
        hint = "" if any("-" in row for row in rows) else "; the sequences may be unaligned"
        raise InputError(
            f"sequence lengths differ: {names[odd]!r} has {len(rows[odd])} columns, "
            f"not {usual}{hint}"
        )


def _bad_symbol(names: Sequence[str], rows: Sequence[str]) -> InputError:
    allowed = set(SYMBOLS) | set(_SPELLINGS)
    name, row = next(pair for pair in zip(names, rows, strict=True) if set(pair[1]) - allowed)
    column = next(k for k, symbol in enumerate(row) if symbol not in allowed)
    return InputError(f"bad symbol {row[column]!r} in {name!r}, column {column + 1}")


def _not_nucleotides(text: bytes) -> bytes:
    return text.translate(None, f"{NUCLEOTIDE_CODES}-?*".encode())


def _guess_kind(text: bytes) -> str:
    if _not_nucleotides(text[:4096]) or _not_nucleotides(text):
        return "protein"
    letters = text.translate(None, b"NX-?*")
    if 10 * len(letters.translate(None, b"ACGTU")) > len(letters):
        return "protein"
    return "rna" if letters.count(b"U") > letters.count(b"T") else "dna"


def _transposed(matrix: Bytes) -> Bytes:
    result = np.empty(matrix.shape[::-1], np.uint8)
    for start in range(0, len(matrix), 256):  # in strips that stay in the cache
        result[:, start : start + 256] = matrix[start : start + 256].T
    result.flags.writeable = False
    return result
