"""Put the files of a report in place, all or none."""

import hashlib
import itertools
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nbformat import NotebookNode

from vehlib.errors import InputError
from vehlib.tables import add_to_record
from vehlib.workbook import ReportError
from vehlib.workbook.records import take_lines
from vehlib.workbook.templates import read_notebook

NOTEBOOK = "report.ipynb"


def digest(notebook: NotebookNode) -> str:
    """A fingerprint of what a reader could edit."""
    return hashlib.sha256(repr([cell.source for cell in notebook.cells]).encode()).hexdigest()


@contextmanager
def publishing(folder: Path, inputs: Iterable[Path]) -> Iterator[Path]:
    """A draft folder, whose files go into `folder` once the block ends well. None may replace one of `inputs`."""
    blocker = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not blocker.is_dir():
        raise InputError(f"Cannot write to {folder}: {blocker} is a file. Name a folder after -o.")
    try:
        # On the folder's own disk a full one shows while drafting, and a rename is all that is left to do.
        with tempfile.TemporaryDirectory(prefix=".vehlib-", dir=blocker.absolute()) as name:
            yield Path(name)
            waiting = list(take_lines(Path(name)))
            _move(Path(name), folder, {path.resolve() for path in inputs})
            for rows, path in waiting:
                add_to_record(rows, path)
    except OSError as error:
        raise ReportError(f"Cannot write to {folder}: {error.strerror or error}.") from error


def _move(draft: Path, folder: Path, inputs: set[Path]) -> None:
    moves = {path: folder / path.relative_to(draft) for path in sorted(draft.rglob("*")) if path.is_file()}
    for source, target in list(moves.items()):
        if target.is_dir():
            raise InputError(f"Cannot write {target}: a folder has that name.")
        if target.resolve() in inputs:
            raise InputError(f"The report would overwrite its own input {target}. Name another folder after -o.")
        if target.name == NOTEBOOK and target.exists() and _is_edited(target):
            names = (f"report_edited_{count}.ipynb" for count in itertools.count(1))
            name = next(name for name in names if not target.with_name(name).exists())
            moves = {shutil.copyfile(target, source.with_name(name)): target.with_name(name), **moves}
    with _uninterrupted():
        for parent in {target.parent for target in moves.values()}:
            parent.mkdir(parents=True, exist_ok=True)
        _replace_all(moves, Path(tempfile.mkdtemp(dir=draft)))


def _replace_all(moves: dict[Path, Path], aside: Path) -> None:
    """Undo every rename if one fails, as it does on Windows for a file that is open in a spreadsheet."""
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in moves.items():
            earlier = [(target, aside / str(len(done)))] if target.exists() else []
            for start, end in (*earlier, (source, target)):
                start.replace(end)
                done.append((start, end))
    except OSError:
        for start, end in reversed(done):
            end.replace(start)
        raise


def _is_edited(path: Path) -> bool:
    try:
        notebook = read_notebook(path)
    except InputError:
        return True
    return notebook.metadata.get("vehlib", {}).get("digest") != digest(notebook)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ignore Ctrl-C, which only the main thread hears."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
