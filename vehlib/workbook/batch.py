"""One report for each row of a table, side by side on every core."""

import re
import shutil
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import loky
import pandas as pd

from vehlib.errors import InputError, naming
from vehlib.parameters import suggest
from vehlib.paths import is_file
from vehlib.tables import find_column, read_table, si_factor, si_unit, split_name
from vehlib.workbook import ReportError
from vehlib.workbook.batch_index import Row, results, write_index
from vehlib.workbook.execute import kill_kernels
from vehlib.workbook.publish import publishing
from vehlib.workbook.report import draft_report, input_files, run_again
from vehlib.workbook.templates import Template, load_template

MAX_ROWS = 1000
"""Over an hour's work, and some gigabytes. More cases than this are a job for `vehlib.sweep`."""
MAX_BYTES = 5_000_000
FOLDER_CHARACTERS = 40
"""Of a row's name, so that paths stay within what Windows allows."""
POLL_SECONDS = 0.1
"""On Windows a wait with no time limit does not hear Ctrl-C."""
NO_UNIT = ("", "-")
REMARKS = re.compile(r"(comment|note|remark|description)s?", re.IGNORECASE)
"""Columns that are for the table's readers alone."""


def write_batch(
    template: str,
    table: Path,
    parameters: Mapping[str, str],
    folder: Path,
    pdf: bool = False,
    jobs: int | None = None,
    on_done: Callable[[Row], object] = lambda row: None,
) -> list[Row]:
    """Write a report for each row into a folder of its own, and ``index.html``, which compares them.

    Parameters
    ----------
    template, folder, pdf
        As for `write_report`. Nothing in the folder changes until every row has ended.
    table
        A column for each parameter that varies, and optionally one called ``name``.
    parameters
        Values for every row that has none of its own.
    jobs
        How many reports run at once. By default, one on each core.
    on_done
        Called with each row as it ends.

    Returns
    -------
    list of Row
        In the table's order. A row that failed has its `error`.
    """
    source = load_template(template)
    source.values(parameters)  # a fault here would fail every row
    rows = read_batch(table, source, parameters)
    record = run_again(source, parameters, [table], "--batch", str(table))
    pdf = pdf or (folder / "index.pdf").exists()
    inputs = [table, source.path, *input_files(text for row in rows for text in row.parameters.values())]

    def run(row: Row) -> Row:
        (draft / row.folder).mkdir()
        try:
            with_pdf = pdf or (folder / row.folder / "report.pdf").exists()
            row.results = results(draft_report(source, row.parameters, draft / row.folder, with_pdf))
        except (InputError, ReportError) as error:
            row.error = " ".join(str(error).split())
            shutil.rmtree(draft / row.folder)
        return row

    # Each report has a kernel process of its own, so a thread is enough to wait for it.
    with publishing(folder, inputs) as draft, ThreadPoolExecutor(jobs or loky.cpu_count()) as pool:
        pending = {pool.submit(run, row) for row in rows}
        try:
            while pending:
                done, pending = wait(pending, POLL_SECONDS, FIRST_COMPLETED)
                for future in done:
                    on_done(future.result())
        finally:
            running = [future for future in pending if not future.cancel()]
            while wait(running, POLL_SECONDS).not_done:
                kill_kernels()
        write_index(f"Batch of {source.path.stem} reports: {table.name}", rows, record, draft, pdf)
    return rows


def read_batch(path: Path, template: Template, shared: Mapping[str, str]) -> list[Row]:
    """The rows of a table, with each value as it would be typed after ``-p``."""
    if is_file(path) and path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: is larger than {MAX_BYTES / 1e6:g} MB, so it is not a table of reports.")
    known = {"name": "str"} | {name: each.kind for name, each in template.parameters.items()}
    table = read_table(path, known)
    with naming(path):
        if len(table) > MAX_ROWS:
            raise InputError(f"has {len(table)} rows, and a batch takes {MAX_ROWS}. Split it, or use vehlib.sweep.")
        used = [column for column in table.columns if column in known or not REMARKS.fullmatch(column)]
        for column in table.attrs["failed"].keys() & used:  # as a gap it would run with the default
            raise InputError(f"{table.attrs['failed'][column]} Repair its formula, or empty it.")
        columns = {_parameter(table, column, known): column for column in used}
        about, units = {name: each.help for name, each in template.parameters.items()}, table.attrs["units"]
        factors = {name: _factor(name, about.get(name, ""), column, units[column]) for name, column in columns.items()}
    rows = []
    for count, (_, cells) in enumerate(table.iterrows(), 1):
        filled = {name: cells[column] for name, column in columns.items() if pd.notna(cells[column])}
        texts = {name: _text(cell, factors[name]) for name, cell in filled.items() if cell != "-"}
        label = texts.get("name", "")
        own = {name: _beside(text, path) for name, text in texts.items() if name in template.parameters}
        words = re.findall(r"\w+", label)
        folder = "_".join([f"{count:03}", *words])[:FOLDER_CHARACTERS]
        rows.append(Row(count, label, folder, {**shared, **own}))
    return rows


def _parameter(table: pd.DataFrame, column: str, known: Collection[str]) -> str:
    names = [column] if column in known else [name for name in known if find_column(table, name) == column]
    if len(names) != 1:
        raise InputError(f"the column {column!r} is not a parameter. {suggest(column, names or known)}")
    return names[0]


def _factor(name: str, about: str, column: str, stated: str) -> float:
    """What turns a column into the unit in the parameter's name, as from ``Speed [m/s]`` to ``speed_kph``.

    With no unit in its name, a column may state the one that ends the parameter's description, `about`.
    """
    wanted = split_name(name)[1]
    with naming(f"column {column!r}"):
        if wanted and stated in NO_UNIT:
            raise InputError(f"has no unit. Call it {name!r}.")
        if not wanted and stated.lower() not in (*NO_UNIT, "none", "1") and not about.endswith(f", {stated}"):
            raise InputError(f"its unit reads {stated!r}, but {name} takes none. Remove the unit.")
        si = si_unit(wanted) or ""
        return si_factor(stated, si) / si_factor(wanted, si) if wanted else 1.0


def _text(cell: Any, factor: float) -> str:
    return f"{cell * factor:.15g}" if isinstance(cell, float) else str(cell)


def _beside(text: str, table: Path) -> str:
    """A file that a table names is looked for beside it, and then in the working directory."""
    path = table.parent / text
    return str(path) if is_file(path) else text
