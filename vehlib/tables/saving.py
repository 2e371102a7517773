"""Write a file whole or not at all, and add lines to a run record."""

import csv
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vehlib.errors import InputError
from vehlib.paths import user_path

if TYPE_CHECKING:
    import pandas as pd

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
"""A spreadsheet computes a cell that starts with one of these."""
RECORD_COLUMNS = {"version", "test", "conclusion"}
"""A file that lacks any of these is not a run record."""
HEADER_BYTES = 65_536
"""The names of a record's columns lie within this much of its start."""


@contextmanager
def _writing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """The file behind `path`, with its folder made. A full disk or a closed folder becomes an `InputError`."""
    try:
        target = Path(os.path.realpath(user_path(path)))
        target.parent.mkdir(parents=True, exist_ok=True)
        yield target
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}.") from None


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A draft to write to, which takes the place of `path` only once it is whole. A link and permissions stay."""
    with _writing(path) as target, tempfile.TemporaryDirectory(prefix=".vehlib-", dir=target.parent) as folder:
        yield (draft := Path(folder, Path(path).name))
        if target.is_file():
            shutil.copymode(target, draft)
        draft.replace(target)


def write_text(text: str, path: str | os.PathLike[str]) -> None:
    """Write a file as UTF-8, whole or not at all."""
    with replacing(path) as draft:
        draft.write_text(text, "utf-8")


def write_table(frame: "pd.DataFrame", path: str | os.PathLike[str]) -> None:
    """Write a table as CSV, in which text that a spreadsheet would compute gets an apostrophe in front."""
    write_text(_csv_text(frame), path)


def _csv_text(frame: "pd.DataFrame", **options: Any) -> str:
    def as_text(value: Any) -> Any:
        if isinstance(value, str):  # a bare carriage return would go unquoted, and start a row
            return "'" * (len(value) > 1 and value.startswith(FORMULA_STARTS)) + re.sub("\r\n?", "\n", value)
        return value

    safe = frame.apply(lambda cells: cells if cells.dtype.kind in "fiub" else cells.map(as_text))
    return str(safe.rename(columns=as_text).to_csv(index=False, float_format="%.15g", lineterminator="\n", **options))


def add_to_record(rows: "pd.DataFrame", path: str | os.PathLike[str]) -> None:
    """Add lines to a run record, whole or not at all. Several processes may do so at once."""
    from filelock import lock_descriptor  # slow to import

    with _writing(path) as target, target.open("a+b", buffering=0) as file:
        lock_descriptor(file.fileno())  # until the file is closed
        file.seek(0)
        start, size = file.read(HEADER_BYTES), file.seek(0, os.SEEK_END)
        text = _csv_text(rows)
        if start.strip():
            names, separator = _record_layout(start, path)
            text = _csv_text(rows.reindex(columns=names), header=False, sep=separator, decimal=".,"[separator == ";"])
        file.seek(max(size - 1, 0))
        rest = b"\n" * (file.read(1) not in b"\r\n") + text.encode()
        try:
            while rest:
                rest = rest[file.write(rest) :]
        except BaseException:
            file.truncate(size)
            raise


def check_record(path: str | os.PathLike[str]) -> None:
    """Refuse now a file that `add_to_record` would refuse."""
    if os.path.lexists(user_path(path)):
        with _writing(path) as target, target.open("r+b") as file:
            if (start := file.read(HEADER_BYTES)).strip():
                _record_layout(start, path)


def _record_layout(start: bytes, path: str | os.PathLike[str]) -> tuple[list[str], str]:
    """Its names and separator. A spreadsheet may have saved it, and its owner moved, dropped or added columns."""
    header = start.lstrip().splitlines()[0].decode("utf-8-sig", "replace")
    separator = max(",;\t", key=header.count)
    names = [name.strip().lower() for name in next(csv.reader([header], delimiter=separator))]
    if not set(names) >= RECORD_COLUMNS:
        raise InputError(f"{path}: is not a run record, so it is left alone. Name another file.")
    return names, separator
