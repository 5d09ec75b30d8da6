"""The numbers in a table's cells."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from coevo.arrays import Floats
from coevo.errors import InputError

MISSING = ["", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "-", "?"]

_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?")
_SPELLINGS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
_BLOCK_CELLS = 2**18


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(_respelt(cell)) is not None


def _respelt(cell: str) -> str:
    cell = cell.strip().replace("\N{MINUS SIGN}", "-")
    return _SPELLINGS.get(cell.lower(), cell)


def parse_numbers(rows: list[str], width: int, place: Callable[[int, int], str]) -> Floats:
    """Rows of `width` cells, a cell to a line, as a matrix with NaN for missing cells.

    `place` words a row and column for an error.
    """
    if any("," in row for row in rows):
        _require_decimal_commas(rows, place)
        as_written, rows = rows, [row.replace(",", ".") for row in rows]
    else:
        as_written = rows
    values = np.empty((len(rows), width))
    step = max(1, _BLOCK_CELLS // width)
    for start in range(0, len(rows), step):
        try:
            block = _parse_column(rows[start : start + step])
        except ValueError:
            cells = "\n".join(as_written[start : start + step]).split("\n")
            for k, cell in enumerate(cells):
                if cell.strip() not in MISSING and not is_number(cell):
                    where = place(start + k // width, k % width)
                    raise InputError(f"{where}: {cell.strip()!r} is not a number") from None
            block = _parse_column([_respelt(cell).replace(",", ".") for cell in cells])
        values[start : start + step] = block.reshape(-1, width)
    return values


def _parse_column(lines: list[str]) -> Floats:
    import pyarrow as pa
    from pyarrow import csv

    text = "\n".join([*lines, ""]).encode()
    table = csv.read_csv(
        pa.py_buffer(text),
        csv.ReadOptions(column_names=["x"], use_threads=False, block_size=len(text) + 1),
        csv.ParseOptions(quote_char=False, ignore_empty_lines=False),
        csv.ConvertOptions(column_types={"x": pa.float64()}, null_values=MISSING),
    )
    # The table's own to_numpy would import pandas.
    parts = [batch.to_tensor(null_to_nan=True).to_numpy() for batch in table.to_batches()]
    return np.concatenate(parts)


def _require_decimal_commas(rows: list[str], place: Callable[[int, int], str]) -> None:
    """Refuse commas that may separate thousands."""

    def cells_with_commas() -> Iterator[tuple[int, int, str]]:
        for row, text in enumerate(rows):
            if "," in text:
                cells = enumerate(text.split("\n"))
                yield from ((row, column, cell.strip()) for column, cell in cells if "," in cell)

    row, column, cell = next(cells_with_commas())
    if not re.fullmatch(r"[-+0-9.,eE]+", cell):
        return  # text, which the parser will name
    if any("." in text for text in rows) or all(
        _THOUSANDS.fullmatch(other) for _, _, other in cells_with_commas()
    ):
        raise InputError(
            f"{place(row, column)}: the comma in {cell!r} may mark decimals or thousands; "
            "save the table with decimal points and no thousands separators"
        )
