"""From the cells of a file to a table: which row is the header, and which cells are numbers."""

import itertools
import re
import reprlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from vehlib.errors import InputError
from vehlib.tables.headers import BRACKETS, bare_name, si_unit, split_name

HEAD_ROWS = 200
"""The header lies within this many rows of a file's start."""
NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_FAILED_FORMULAS = ("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!", "#SPILL!", "#CALC!")
"""What a spreadsheet shows in place of a result."""
_MISSING = ["", "-", "nan", "na", "n/a", "null", "none", *map(str.lower, _FAILED_FORMULAS)]
_ONLY_A_UNIT = re.compile(r"/|deg|rad|°|度")
Typed: TypeAlias = Mapping[str, str] | None
"""For a table that a person typed, the columns that it may have and their kinds. None for a measurement."""


class Cells(NamedTuple):
    """What a file holds. The index of `body` is each row's number in the file."""

    body: pd.DataFrame
    headers: Sequence[str]
    units: Sequence[str]
    decimal: str = "."
    """The decimal mark, or none if each column has to show its own."""
    notes: tuple[str, ...] = ()


def decimal_mark(cells: Iterable[str], is_plain: bool = False) -> str:
    """The mark in these numbers, or none if they have none. ``1,200`` may be thousands, unless `is_plain`."""
    cells = [cell for cell in map(str.strip, cells) if NUMBER.fullmatch(cell)]
    if any("." in cell for cell in cells):
        return "."
    commas = (cell for cell in cells if "," in cell)
    return "," * any(is_plain or not re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell) for cell in commas)


def find_header(rows: Sequence[Sequence[str]], typed: Typed) -> tuple[Sequence[str], Sequence[str], int]:
    """The names, the units row if there is one, and where the data start.

    The header has most of the names in `typed`, and failing that most words above data.
    """
    filled = {index: cells for index, row in enumerate(rows) if (cells := [c.strip() for c in row if c.strip()])}
    words = {index: [cell for cell in cells if not NUMBER.fullmatch(cell)] for index, cells in filled.items()}
    following = dict(itertools.pairwise(filled))
    data = (rows[index] for index in filled if 2 * len(words[index]) < len(filled[index]))
    places = {place for row in data for place, cell in enumerate(row) if cell.strip()}
    numeric = {place for row in rows for place, cell in enumerate(row) if NUMBER.fullmatch(cell.strip())}

    def is_units(index: int) -> bool:
        """A dash or ``none`` may as well be a value, so some other unit must stand above numbers."""
        cells = filled[index]
        if index == min(filled) or not set(words[index]) >= set(cells) - {"1"}:
            return False
        units = [cell for cell in cells if si_unit(cell) or (cell[0] in "[(" and cell[-1] in "])")]
        is_likely = 2 * len(units) >= len(cells) or any(_ONLY_A_UNIT.search(unit.lower()) for unit in units)
        above_numbers = (cell.strip() for place, cell in enumerate(rows[index]) if place in numeric)
        return is_likely and any(cell in units and cell.lower() not in _MISSING for cell in above_numbers)

    def rank(index: int) -> tuple[int, int, bool]:
        above = {cell.strip() for place, cell in enumerate(rows[index]) if place in places or not places}
        leads = index in following and (not words[following[index]] or is_units(following[index]))
        return len(_places(typed or (), words[index])), len(above.intersection(words[index])), leads

    if not any(words.values()):
        raise InputError("has no row of column names. Put one above the data." if filled else "is empty.")
    header = max((index for index in filled if not is_units(index)), key=rank)
    if header in following and is_units(below := following[header]):
        return rows[header], rows[below], below + 1
    return rows[header], (), header + 1


def tidy(cells: Cells, typed: Typed) -> pd.DataFrame:
    """The table that `read_table` returns."""
    body, headers, units, decimal, notes = cells
    headers = [" ".join(header.lstrip("# ").split()) for header in headers]
    names = [match[1] if (match := BRACKETS.fullmatch(header)) and match[1] else header for header in headers]
    repeats, texts = Counter(names), text_places(typed, headers)
    gaps = _MISSING if typed is None else []
    columns: dict[str, pd.Series] = {}
    stated, failed = {}, []
    for place, (_, given) in enumerate(body.items()):
        if (values := _stripped(given) if place in texts else _as_numbers(given, decimal, gaps)).isna().all():
            continue
        if place >= len(headers):
            raise InputError(
                f"row {values.first_valid_index()} has more values than the header has names. "
                "With decimal commas, separate the columns by semicolons."
            )
        name = (names[place] if repeats[names[place]] == 1 else headers[place]) or f"column {place + 1}"
        if name in columns and not values.equals(columns[name]):
            raise InputError(f"two columns are called {name!r}. Rename one.")
        below = units[place].strip().strip("[]()（）【】") if place < len(units) else ""  # noqa: RUF001
        columns[name], stated[name] = values, (below if below != "-" else "") or split_name(headers[place])[1] or below
        if given.dtype.kind == "O" and len(errors := given[given.isin(_FAILED_FORMULAS)]):
            failed.append((name, f"row {errors.index[0]}, column {name!r}: the cell reads {errors.iloc[0]}."))
    table = pd.DataFrame(columns).dropna(how="all")
    if table.empty:
        raise InputError("has no rows of data.")
    table.attrs = {"units": stated, "notes": notes, "failed": dict(failed)}
    return table


def text_places(typed: Typed, headers: Sequence[str]) -> list[int]:
    """Where the columns stand that `typed` says hold text."""
    return _places([name for name, kind in (typed or {}).items() if kind == "str"], headers)


def _places(names: Iterable[str], headers: Sequence[str]) -> list[int]:
    bare = set(map(bare_name, names))
    return [place for place, header in enumerate(headers) if bare and bare_name(header) in bare]


def _stripped(cells: pd.Series) -> pd.Series:
    return cells.map(lambda cell: cell.strip() or None if isinstance(cell, str) else cell)


def _as_numbers(cells: pd.Series, decimal: str, gaps: Collection[str]) -> pd.Series:
    """Floats if every cell is a number, empty or one of `gaps`. Otherwise the numbers stand among the text."""
    if cells.dtype.kind in "fiub":
        return cells.astype(float)
    if cells.dtype.kind in "mM":
        return cells
    cells = cells.astype(object)
    is_float = cells.map(type).isin([float])  # from a spreadsheet, or from a stretch of a file that had no text
    text = cells.mask(is_float).astype("string").str.strip()
    decimal = decimal or decimal_mark(text.dropna())  # a spreadsheet's text, or whole numbers in the first rows
    marks = {"−": "-", ",": ".", ".": "?"} if decimal == "," else {"−": "-"}
    plain = text.str.translate(str.maketrans(marks)).astype(object).mask(is_float, cells)
    values = pd.to_numeric(plain, errors="coerce").astype(float)
    is_text = values.isna() & text.notna() & (text != "")
    if text[is_text].str.lower().isin(gaps).all() and values.notna().any():
        return values
    return values.astype(object).where(~is_text, text.astype(object))


def numbers(table: pd.DataFrame, column: str) -> np.ndarray:
    """One column as floats, with NaN for what is empty or infinite. Any other text is refused with its row."""
    values = pd.to_numeric(table[column], errors="coerce").astype(float)
    text = table[column][values.isna()].dropna().astype(str)
    if (is_text := ~text.str.lower().isin(_MISSING)).any():
        row = is_text.idxmax()
        raise InputError(
            f"row {row}, column {column!r}: {reprlib.repr(table[column][row])} is not a number. Write plain numbers "
            "with one kind of decimal mark, no thousands separator, and the unit in the header."
        )
    return np.where(np.isfinite(values), values, np.nan)


def notes_on(table: pd.DataFrame, used: Iterable[str]) -> list[str]:
    """What was left out of a table of measurements, of which these columns are used."""
    failed = (table.attrs["failed"][column] for column in used if column in table.attrs.get("failed", ()))
    return [*table.attrs.get("notes", ()), *(f"In {first} Each failed formula counts as a gap." for first in failed)]
