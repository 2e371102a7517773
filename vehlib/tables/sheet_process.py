"""A program that writes out the fullest sheet of a workbook: ``sheet_process.py PATH BYTES_OF_MEMORY``.

The library lays out every cell up to the furthest, so one stray cell makes a small file take gigabytes, and it aborts
when they run out. In a process of its own that can be limited, and ends no notebook.
"""

import contextlib
import pickle
import sys
from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CellError, SheetTypeEnum, load_workbook


def filled_rows(sheet: CalamineSheet) -> dict[int, list[Any]]:
    """The rows that hold anything, by their numbers. A failed formula is the text that it shows."""
    rows = enumerate(sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True), 1)
    filled = ((number, row) for number, row in rows if row.count(None) < len(row))
    return {number: [cell.value if isinstance(cell, CellError) else cell for cell in row] for number, row in filled}


def main(path: str, memory: str) -> None:
    """Write the rows to the standard output."""
    with contextlib.suppress(ImportError, ValueError):  # Windows and macOS have no such limit, or it is lower already
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (int(memory), int(memory)))
    with Path(path).open("rb") as file:  # an Excel file may bear the ending of another of Excel's formats
        book = load_workbook(path if path.lower().endswith(".ods") else file)
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    sheets = (filled_rows(book.get_sheet_by_name(name, load_merged_cells=False)) for name in names)
    fullest = max(sheets, key=lambda rows: sum(len(row) - row.count(None) for row in rows.values()))
    pickle.dump(fullest, sys.stdout.buffer)


if __name__ == "__main__":
    main(*sys.argv[1:])
