"""What a report template writes with. Whatever text goes in stays text: never markup, maths or a formula."""

import base64
import io
import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display
from markupsafe import Markup

from vehlib import tables
from vehlib.workbook import FOLDER_VARIABLE, markup
from vehlib.workbook.markup import number
from vehlib.workbook.records import record_later

__all__ = ["add_to_record", "bullets", "figure", "number", "paragraph", "save_csv", "table", "title"]

DPI = 150
"""A figure of 9 inches has about 200 dots an inch across a printed page."""

# A letter that the figures' font lacks shows as a box. The page's readers need no warning of it, with our paths.
warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from")


def _show(html: Markup, plain: str) -> None:
    display(markup.bundle(html, plain), raw=True)


def title(text: str) -> None:
    """Show the report's heading."""
    _show(Markup("<h1>{}</h1>").format(text), text)


def paragraph(*sentences: str) -> None:
    """Show sentences as one paragraph."""
    text = " ".join(filter(None, sentences))
    _show(Markup("<p>{}</p>").format(text), text)


def bullets(items: Iterable[str]) -> None:
    """Show a list, or nothing if it is empty."""
    if lines := list(items):
        html = Markup().join(Markup("<li>{}</li>").format(line) for line in lines)
        _show(Markup("<ul>{}</ul>").format(html), "\n".join(lines))


def table(frame: pd.DataFrame) -> None:
    """Show a table without its index, with rounded numbers."""
    rows = frame.astype(object).where(frame.notna(), np.nan).to_numpy().tolist()
    plain = "\n".join("\t".join(map(markup.cell_text, row)) for row in (frame.columns, *rows))
    _show(markup.table(frame.columns, rows), plain)


def figure(axes: Any, caption: str) -> None:
    """Show the figure that holds ``axes`` under a caption, and close it."""
    fig, file = np.ravel(axes)[0].figure, io.BytesIO()
    fig.savefig(file, format="png", dpi=DPI)
    plt.close(fig)
    _show(Markup("<h4>{}</h4>").format(caption), caption)
    metadata = {"alt": caption, "image/png": {"width": round(100 * fig.get_figwidth())}}
    display({"image/png": base64.b64encode(file.getvalue()).decode()}, metadata=metadata, raw=True)


def save_csv(name: str, frame: pd.DataFrame) -> str:
    """Write ``report_NAME.csv`` beside the report (by hand: in the working directory), and return its name."""
    path = Path(os.environ.get(FOLDER_VARIABLE, "."), f"report_{name}.csv")
    tables.write_table(frame, path)
    return path.name


def add_to_record(rows: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Add lines to a run record once the report is in place (by hand: now), so that a failed report leaves none."""
    if draft := os.environ.get(FOLDER_VARIABLE):
        record_later(rows, path, Path(draft))
    else:
        tables.add_to_record(rows, path)
