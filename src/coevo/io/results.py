"""Writing tables of results."""

import re
from collections.abc import Iterable
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coevo.arrays import Floats, Indices
from coevo.errors import InputError
from coevo.io.files import format_suffix, require_writable, writing
from coevo.io.tables.numbers import is_number
from coevo.io.text import FilePath

if TYPE_CHECKING:
    import pandas as pd

_BATCH_ROWS = 2**16
_SPREADSHEETS = (".xls", ".xlsx", ".ods")


class Named(NamedTuple):
    """A column of text: ``names[code]`` for each code."""

    codes: Indices
    names: list[str]

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Named":
        names = list(texts)
        return cls(np.arange(len(names)), names)


Columns = dict[str, NDArray[Any] | Named]


def as_frame(table: Columns) -> "pd.DataFrame":
    import pandas as pd

    columns = {
        name: pd.Index(column.names, dtype=str).take(column.codes)
        if isinstance(column, Named)
        else column
        for name, column in table.items()
    }
    return pd.DataFrame(columns, copy=False)


def as_columns(frame: "pd.DataFrame") -> Columns:
    return {
        str(name): column.to_numpy()
        if column.dtype.kind in "biuf"
        else Named.of(map(str, column.fillna("")))
        for name, column in frame.items()
    }


def holds_matrix(path: FilePath) -> bool:
    return format_suffix(path) == ".npy"


def require_output(path: FilePath) -> None:
    if format_suffix(path) in (*_SPREADSHEETS, ".npz", ".json", ".zip"):
        raise InputError(f"{path}: cannot write that format; use .tsv, .csv, .parquet or .npy")
    require_writable(path)


def write_matrix(matrix: Floats, path: FilePath) -> None:
    with writing(path) as stream:
        np.lib.format.write_array_header_1_0(
            stream, np.lib.format.header_data_from_array_1_0(matrix)
        )
        for row in matrix:
            stream.write(row.data)


def write_table(table: Columns, path: FilePath) -> None:
    """Parquet or CSV if the name says so, and otherwise TSV."""
    require_output(path)
    with writing(path) as stream:
        if format_suffix(path) == ".parquet":
            from pyarrow import parquet

            # Without Arrow's own schema, names read back as text and not as categories.
            parquet.write_table(_as_arrow(table), stream, store_schema=False)
        elif format_suffix(path) == ".csv":
            write_delimited({name: _inert(column) for name, column in table.items()}, stream, ",")
        else:
            write_delimited(table, stream)


def write_delimited(
    table: Columns, stream: IO[bytes], delimiter: str = "\t", header: bool = True
) -> None:
    from pyarrow import csv

    special = re.compile(f'[{delimiter}"\r\n]')
    texts = [column.names for column in table.values() if isinstance(column, Named)]
    quoting = "needed" if any(special.search("".join(names)) for names in texts) else "none"
    options = csv.WriteOptions(include_header=False, delimiter=delimiter, quoting_style=quoting)
    if header:
        cells = ['"' + x.replace('"', '""') + '"' if special.search(x) else x for x in table]
        stream.write(f"{delimiter.join(cells)}\n".encode())
    for batch in _as_arrow(table).to_batches(_BATCH_ROWS):
        csv.write_csv(batch, stream, options)


def _inert(column: NDArray[Any] | Named) -> NDArray[Any] | Named:
    """An apostrophe before a name that a spreadsheet would run as a formula."""
    if not isinstance(column, Named):
        return column
    names = [
        f"'{name}" if name.lstrip().startswith(tuple("=+-@")) and not is_number(name) else name
        for name in column.names
    ]
    return Named(column.codes, names)


def _as_arrow(table: Columns) -> Any:
    # Arrays are built from buffers because pyarrow.array would import pandas.
    import pyarrow as pa

    def numbers(values: NDArray[Any]) -> Any:
        data = np.packbits(values, bitorder="little") if values.dtype == bool else values
        buffers = [None, pa.py_buffer(np.ascontiguousarray(data))]
        return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)

    def text(column: Named) -> Any:
        encoded = [name.encode() for name in column.names]
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
        names = pa.Array.from_buffers(pa.string(), len(encoded), buffers)
        return pa.DictionaryArray.from_arrays(numbers(column.codes), names)

    arrays = [text(c) if isinstance(c, Named) else numbers(c) for c in table.values()]
    return pa.Table.from_arrays(arrays, list(table))
