"""Lines for run records wait in a report's draft, so that a report that fails leaves none."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from vehlib.paths import user_path
from vehlib.tables import check_record

if TYPE_CHECKING:
    import pandas as pd

FOR_RECORDS = ".for_records.jsonl"


def record_later(rows: "pd.DataFrame", path: str | os.PathLike[str], draft: Path) -> None:
    """Have `publishing` add these lines to a run record, after the files of `draft` are in place."""
    check_record(path)
    with (draft / FOR_RECORDS).open("a", encoding="utf-8") as file:
        print(json.dumps([rows.to_dict("list"), str(user_path(path).absolute())]), file=file)


def take_lines(draft: Path) -> Iterator[tuple["pd.DataFrame", str]]:
    """Remove the waiting lines from a draft, and give each with the path of its record."""
    for file in sorted(draft.rglob(FOR_RECORDS)):
        import pandas as pd  # slow to import

        for rows, path in map(json.loads, file.read_bytes().splitlines()):
            yield pd.DataFrame(rows), path
        file.unlink()
