"""Rows of cells, as programs and spreadsheets save them."""

import csv
import re
from collections.abc import Callable
from typing import NamedTuple

from coevo.errors import InputError

_DELIMITERS = "\t;,| "
_CONTENT = re.compile(r'[^\s;,|"]')


class Line(NamedTuple):
    number: int
    text: str

    @property
    def is_comment(self) -> bool:
        return self.text.startswith(("#", '"#'))

    def cells(self, delimiter: str) -> list[str]:
        text = self.text.strip() if delimiter == " " else self.text
        if '"' not in text:
            cells = text.split(None if delimiter == " " else delimiter)
        else:
            try:
                cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
            except csv.Error as error:
                raise InputError(f"line {self.number}: {error}") from None
        return [cell.strip() for cell in cells]


def filled_lines(text: str) -> list[Line]:
    """The lines that hold more than delimiters."""
    lines = enumerate(text.split("\n"), 1)
    return [Line(number, line) for number, line in lines if _CONTENT.search(line)]


def sample_rows(lines: list[Line]) -> list[Line]:
    """A few lines from the later half, well below any title and header."""
    rows = [line for line in lines if not line.is_comment] or lines
    rows = rows[len(rows) // 2 :]
    return rows[:: max(1, len(rows) // 5)]


def choose_delimiter(sample: list[Line], sense: Callable[[list[str]], float]) -> str:
    """The delimiter under which the rows make most `sense`; the likelier one in a tie."""
    present = [mark for mark in _DELIMITERS if any(mark in line.text for line in sample)]
    return max(
        present, key=lambda mark: sum(sense(line.cells(mark)) for line in sample), default="\t"
    )
