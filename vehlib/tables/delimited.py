"""Text with a separator between its cells, such as CSV."""

import csv
import itertools
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from vehlib.errors import InputError
from vehlib.tables.cells import HEAD_ROWS, NUMBER, Cells, Typed, decimal_mark, find_header, text_places
from vehlib.tables.limits import check_cells

PIECE = 2_000_000
"""So many characters are read at once. The header lies within the first."""
SEPARATORS = "\t;|, "
"""Where two split the lines equally well the first wins, since a comma may be a decimal mark and a space padding."""
HABIT_ROWS = 10
"""It takes this many rows to tell how a column's numbers are written."""
CUT_JUMP = 3.0
"""A number that lost its end is further from the one above than this many times the column's largest step."""
_COMMENT_MARK = re.compile(r"^[# ]*(%+(?![\t;|,]))? *")
_BEFORE_UNIT = re.compile(r"(?<=[^\s\])]) +(?=[\[(])")


def read_text(path: Path, typed: Typed) -> Cells:
    """The cells of a file."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        end = file.read(PIECE)
        head, line_count = end.split("\n")[:HEAD_ROWS], end.count("\n")
        if "\0" in head[0]:
            raise InputError("is not UTF-8 text. Save it as 'CSV UTF-8', or as .xlsx, .mat or .parquet.")
        while piece := file.read(PIECE):
            end, line_count = end[-PIECE:] + piece, line_count + piece.count("\n")
        separator = max(SEPARATORS, key=lambda separator: _even_rows(head, separator))
        rows = _split(head, separator)
        headers, units, first = find_header(rows, typed)
        decimal = decimal_mark(itertools.chain(*rows[first:]), separator == ";")
        width = max(len(headers), *(len(row) for row in rows[first:]), 0)
        check_cells(line_count, width)
        file.seek(0)
        for _ in itertools.islice(file, first):
            pass
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):  # text among numbers
            body = pd.read_csv(
                file, sep=r"\s+" if separator == " " else separator, decimal=decimal.strip(separator) or ".",
                names=range(width), dtype=dict.fromkeys(text_places(typed, headers), str),
                skipinitialspace=True, skip_blank_lines=False, keep_default_na=False,
                na_values=["", "NaN", "nan"] if typed is None else [""],
            )  # fmt: skip
    body.index = np.arange(len(body)) + first + 1
    if typed is None and _is_cut_short(_split(end.rsplit("\n", HEAD_ROWS)[1:][first - line_count - 1 :], separator)):
        note = f"The file ends in the middle of row {line_count + 1}, which was left out."
        return Cells(body.iloc[:-1], headers, units, decimal, (note,))
    return Cells(body, headers, units, decimal)


def _split(lines: Sequence[str], separator: str) -> list[list[str]]:
    lines = [_COMMENT_MARK.sub("", line).rstrip(" ") for line in lines]
    if separator == " ":
        lines = [_BEFORE_UNIT.sub("", line) for line in lines]
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]


def _even_rows(lines: Sequence[str], separator: str) -> int:
    """How many lines a separator splits alike. None, where it stands inside the names or numbers of one column."""
    rows = [row for row in _split(lines, separator) if row]
    width, count = max(Counter(len(row) for row in rows if len(row) > 1).items(), key=lambda n: n[1], default=(0, 0))
    if separator == "," and all(NUMBER.fullmatch(",".join(row)) for row in rows if len(row) > 1):
        return 0
    if separator == " " and count:
        has_numbers = any(sum(bool(NUMBER.fullmatch(cell)) for cell in row) > 1 for row in rows)
        return count if count > 1 and (has_numbers or len(rows[0]) == width) else 0
    return count


def _is_cut_short(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the last of these rows, which has no line end, breaks off: as when a logger loses its power.

    A whole line may lack its line end too. So it must be short of cells, or end unlike the rows above it.
    """
    earlier = [row for row in rows[:-1] if row]
    if not earlier or not any(rows[-1]):
        return False
    if len(rows[-1]) < min(map(len, earlier)):
        return True
    cell, *above = (row[-1].strip().replace(",", ".").replace("−", "-") for row in (rows[-1], *earlier))
    if len(above) < HABIT_ROWS or not all(map(NUMBER.fullmatch, above)):
        return False
    if not NUMBER.fullmatch(cell):
        return bool(re.fullmatch(r"[-+]?[\d.]*[eE]?[-+]?", cell))
    decimals = {len(each.partition(".")[2]) for each in above}
    if len(decimals) == 1 and len(cell.partition(".")[2]) < decimals.pop():
        return True
    steps = np.abs(np.diff(np.array([*above, cell], float)))
    return len(cell) < len(above[-1]) and bool(steps[-1] > CUT_JUMP * steps[:-1].max())
