"""FASTA, and its relatives A2M and A3M, in which lower case marks insertions."""

import re
from string import ascii_lowercase

from coevo.errors import InputError, note

# HH-suite writes these as records among the sequences.
_ANNOTATIONS = {"ss_pred", "ss_conf", "ss_dssp", "sa_dssp"}
_INSERTS = f"{ascii_lowercase}.".encode()
_AS_INSERT_MARKS = bytes(ord(".") if code in _INSERTS else ord("M") for code in range(256))


def parse_fasta(text: str) -> tuple[list[str], list[str]]:
    """Names, each its header's first word, and sequences without insertions."""
    if ";" in text or "#" in text:
        text = re.sub(r"(?m)^[;#].*", "", text)
    before, *records = f"\n{text}".split("\n>")
    if before.strip() or any(map(_has_indented_header, records)):
        before, *records = re.split(r"(?m)^[^\S\n]*>", text)
    if before.strip():
        raise InputError(f"not FASTA: expected '>' and a name before {before.strip()[:30]!r}")
    names, rows = [], []
    for number, record in enumerate(records, 1):
        header, _, body = record.partition("\n")
        words = header.split(None, 1)
        if not words:
            raise InputError(f"record {number} has no name")
        if words[0] not in _ANNOTATIONS:
            names.append(words[0])
            rows.append("".join(body.split()))
    return names, _without_inserts(rows)


def _has_indented_header(record: str) -> bool:
    return ">" in record and ">" in record.partition("\n")[2]


def _without_inserts(rows: list[str]) -> list[str]:
    ragged = len(set(map(len, rows))) > 1
    if not ragged and not any("." in row for row in rows):
        return rows
    encoded = [row.encode() for row in rows]
    if not ragged:
        # In A2M a column is an insertion in every row. Otherwise '.' is a gap, and case is style.
        marks = encoded[0].translate(_AS_INSERT_MARKS)
        if any(row.translate(_AS_INSERT_MARKS) != marks for row in encoded):
            return rows
    matched = [row.translate(None, _INSERTS).decode() for row in encoded]
    if not matched[0] or len(set(map(len, matched))) > 1:
        return rows
    if not ragged and not any(re.search("[a-z]", row) for row in rows):
        return rows
    note(f"read as {'A3M' if ragged else 'A2M'}: lower-case insertions are left out")
    return matched
