"""A table from a file of any format, or from a DataFrame."""

import os
import pickle
import re
import reprlib
import subprocess
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from vehlib.errors import InputError, naming
from vehlib.paths import is_file, user_path
from vehlib.tables.cells import HEAD_ROWS, Cells, Typed, find_header, tidy
from vehlib.tables.delimited import read_text
from vehlib.tables.limits import check_size
from vehlib.tables.matlab import read_mat

SHEET_MEMORY = 500_000_000, 20
"""A workbook may take so many bytes to read, and so many more for each that it unpacks to. A full one takes half."""


def read_table(source: str | os.PathLike[str] | pd.DataFrame, typed: Typed = None) -> pd.DataFrame:
    """Read delimited UTF-8 text, Excel, ``.mat`` or Parquet, or tidy a DataFrame in the same way.

    Parameters
    ----------
    source
        A path or a DataFrame.
    typed
        For a table that a person typed, the columns that it may have. In one whose kind is ``"str"``, 007 is no number.
        Any other table is a measurement: words such as ``none`` are gaps, and a last line that breaks off is left out.

    Returns
    -------
    DataFrame
        Without title rows, empty rows and empty columns. A column of numbers has floats; any other keeps its text.
        The index is the row's number in the file. ``attrs["units"]`` has each column's stated unit, or ``""``: from
        brackets (which leave the name), a units row, or a suffix such as ``_kph`` (which stays). Nothing is converted.
        ``attrs["failed"]`` says where each column's first failed formula is, and ``attrs["notes"]`` what was left out.
    """
    if isinstance(source, pd.DataFrame):
        return tidy(_frame_cells(source), typed)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a table is given by a path or a DataFrame, but got {reprlib.repr(source)}.")
    with naming(path := user_path(source)):
        if not is_file(path):
            raise InputError("no such file.")
        check_size(path.stat().st_size)
        try:
            return tidy(_file_cells(path, typed), typed)
        except (InputError, ImportError, MemoryError):
            raise
        except Exception as error:  # each library has its own errors for a damaged file
            reason = " ".join(str(error).split())[:200]
            raise InputError(
                f"cannot be read as a {path.suffix or 'text'} table ({reason}). Export it again."
            ) from None


def _file_cells(path: Path, typed: Typed) -> Cells:
    match path.suffix.lower():
        case ".xlsx" | ".xlsm" | ".xlsb" | ".xls" | ".ods":
            return _sheet_cells(path, typed)
        case ".mat":
            return _frame_cells(read_mat(path))
        case ".parquet" | ".pq":
            return _frame_cells(_read_parquet(path))
    return read_text(path, typed)


def _frame_cells(frame: pd.DataFrame) -> Cells:
    stated = frame.attrs.get("units")
    frame = frame.reset_index(drop=frame.index.name in (None, *frame.columns))
    units = [str(stated.get(column, "")) for column in frame.columns] if isinstance(stated, Mapping) else []
    return Cells(frame.set_axis(frame.index + 1), [str(column) for column in frame.columns], units)


def _sheet_cells(path: Path, typed: Typed) -> Cells:
    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_size(size := sum(member.file_size for member in archive.infolist()))
    program, memory = Path(__file__).with_name("sheet_process.py"), SHEET_MEMORY[0] + SHEET_MEMORY[1] * size
    done = subprocess.run([sys.executable, "-P", program, path, str(memory)], capture_output=True)
    if done.returncode and re.search(rb"MemoryError|memory allocation|limit exceeded", done.stderr):
        raise InputError("a sheet reaches over too many cells. Delete any stray cells far from the table.")
    if done.returncode:
        raise ValueError(done.stderr.decode(errors="replace").rpartition("Error: ")[2])
    by_number = pickle.loads(done.stdout)
    rows = list(by_number.values())
    head = [[f"{cell:g}" if isinstance(cell, float) else str(cell or "") for cell in row] for row in rows[:HEAD_ROWS]]
    headers, units, first = find_header(head, typed)
    return Cells(pd.DataFrame(rows[first:], list(by_number)[first:]), headers, units, decimal="")


def _read_parquet(path: Path) -> pd.DataFrame:
    """The columns of plain values. A text that repeats is stored once, so it is measured before it is spelt out."""
    import pyarrow as pa  # slow to import
    import pyarrow.compute as pc
    from pyarrow.parquet import ParquetFile, read_schema

    plain = [field.name for field in read_schema(path) if not pa.types.is_nested(field.type)]
    with ParquetFile(path, read_dictionary=plain) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        chunks = ((group.column(index), column) for group in groups for index, column in enumerate(file.schema))
        check_size(sum(max(max(8, c.length) * chunk.num_values, chunk.total_uncompressed_size) for chunk, c in chunks))
        table = file.read(plain)
    texts = (chunk for column in table.columns if pa.types.is_dictionary(column.type) for chunk in column.chunks)
    lengths = (pc.binary_length(text.dictionary).take(text.indices) for text in texts)
    check_size(sum(pc.sum(each, min_count=0).as_py() for each in lengths))
    return table.to_pandas()
