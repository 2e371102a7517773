"""Any figure as a file for a thesis: the width of the page's text, with lettering that is readable at that width."""

import os
import pickle
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vehlib.errors import InputError
from vehlib.plots.curves import fit_legend
from vehlib.tables import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TEXT_WIDTH_CM = 15.0
"""An A4 page less margins of 3 cm."""
SIZES_CM = (4.0, 120.0)
"""From the least that holds a labelled axis, to a poster."""
CM_PER_INCH = 2.54
PRINT_SCALE = 0.9
"""Lettering of 10 pt on screen becomes 9 pt, a little under a thesis's own."""
FORMATS: dict[str, dict[str, None]] = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}, ".png": {}}
"""Each with the metadata to leave out, so that the same figure gives the same file."""
_FILE_SETTINGS: dict[Any, Any] = {"pdf.fonttype": 42, "svg.hashsalt": "vehlib"}  # many archives refuse Type 3 fonts


def save_figure(
    figure: Any, path: str | os.PathLike[str], width_cm: float = TEXT_WIDTH_CM, height_cm: float | None = None
) -> None:
    """Save a figure at the size at which it will be printed. The one on screen stays as it is.

    Parameters
    ----------
    figure
        A matplotlib figure, the axes that a plot returned, or an explorer as it now stands.
    path
        Ends in ``.pdf`` or ``.svg``, or in ``.png`` for 300 dots an inch.
    width_cm, height_cm
        Put the file in the document at this width, unscaled. By default the height leaves each label its room.
    """
    import cloudpickle
    import matplotlib as mpl
    import matplotlib.pyplot as plt
    from matplotlib.transforms import Bbox

    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise InputError(f"{path}: end the name in one of {', '.join(FORMATS)}.")
    for name, size in (("width_cm", width_cm), ("height_cm", width_cm if height_cm is None else height_cm)):
        if not SIZES_CM[0] <= size <= SIZES_CM[1]:
            raise InputError(f"{name}: give {SIZES_CM[0]:g} to {SIZES_CM[1]:g} centimetres, not {size}.")
    page = pickle.loads(cloudpickle.dumps(_figure_of(figure)))  # deepcopy would leave it tied to the original
    plt.close(page)  # pyplot adopts the copy of a figure that it manages, and would show it
    _lay_out(page, width_cm / CM_PER_INCH, height_cm and height_cm / CM_PER_INCH)
    box = page.bbox_inches
    if height_cm is None:  # panels of a fixed shape leave blank bands above and below
        ink = page.get_tightbbox().padded(0.04)
        box = Bbox.from_extents(box.x0, ink.y0, box.x1, ink.y1)
    with mpl.rc_context(_FILE_SETTINGS), replacing(path) as draft:
        page.savefig(draft, dpi=300, bbox_inches=box, metadata=FORMATS[suffix])


def _figure_of(thing: Any) -> "Figure":
    from matplotlib.figure import Figure

    first = np.ravel(thing)[0] if isinstance(thing, np.ndarray | list | tuple) and len(thing) else thing
    figure = getattr(getattr(first, "figure", None), "figure", None)  # the second step leaves a subfigure
    if not isinstance(figure, Figure):
        raise InputError(f"figure: got a {type(thing).__name__}. Give a figure, an explorer, or what .plot() returns.")
    return figure


def _lay_out(page: "Figure", width: float, height: float | None) -> None:
    """Resize to inches, and arrange the text anew."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.text import Text

    FigureCanvasAgg(page)
    for text in set(page.findobj(Text)):
        text.set_fontsize(PRINT_SCALE * float(text.get_fontsize()))
    page.set_size_inches(width, height or page.get_figheight() * max(PRINT_SCALE, width / page.get_figwidth()))
    if page.get_layout_engine() is None:
        page.set_layout_engine("tight")
    for legend in list(page.legends):
        if legend.get_window_extent().width > page.bbox.width:
            legend.remove()
            fit_legend(page, legend.legend_handles, legend.get_texts())
    page.draw_without_rendering()
