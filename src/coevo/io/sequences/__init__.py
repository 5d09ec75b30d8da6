"""A parser for each alignment format."""

from typing import NamedTuple

from coevo.data.rows import Rows


class Records(NamedTuple):
    names: list[str]
    rows: Rows
    descriptions: list[str] | None = None
    with_inserts: Rows | None = None
    """The rows as A3M spells them, if `rows` leaves insertions out."""

    kind: str | None = None
