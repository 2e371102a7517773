"""Time each chapter, executed without a browser, against a notebook that draws one trivial figure.

Each side has a fresh kernel. The times are CPU seconds of the kernel and of papermill. Windows does not count a child's
CPU time, so there they are wall time.
"""

import contextlib
import os
import statistics
import sys
import time
from collections.abc import Iterator

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from vehlib.paths import NOTEBOOKS
from vehlib.workbook.chapters import chapters
from vehlib.workbook.execute import execute

TRIVIAL = new_notebook(cells=[new_code_cell("import matplotlib.pyplot as plt; plt.plot([0, 1]); plt.show()")])
TARGET = 7
"""A chapter should take under about 6 s where the trivial notebook takes 0.9 s."""
TRIVIAL_EVERY = 4
"""The trivial notebook runs again after this many chapters, so that both meet the same load on the machine."""


def _seconds(notebook: nbformat.NotebookNode) -> float:
    def clock() -> float:
        return time.perf_counter() if sys.platform == "win32" else sum(os.times()[:4])

    start = clock()
    with contextlib.chdir(NOTEBOOKS):
        execute(notebook)
    return clock() - start


def rows(yardstick: float) -> Iterator[tuple[str, float, str]]:
    """Each chapter over the trivial notebook. A slow one runs twice, in case it had to compile."""
    trivial = [_seconds(TRIVIAL) for _ in range(2)]
    for number, path in enumerate(chapters()):
        if number % TRIVIAL_EVERY == 0:
            trivial.append(_seconds(TRIVIAL))
        chapter, unit = nbformat.read(path, as_version=4), statistics.median(trivial[-3:])
        if (seconds := _seconds(chapter)) > TARGET * unit:
            seconds = _seconds(chapter)
        yield f"Execute {path.stem}, warm, over a notebook of one trivial figure", seconds / unit, f"about {TARGET}"
    yield "That trivial notebook, in yardsticks", statistics.median(trivial) / yardstick, ""
