"""A figure that repaints quickly. Axes, ticks and legend are drawn once, as pixels; the curves go over them as SVG."""

import contextlib
import io
import itertools
import math
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from numpy.typing import NDArray
from PIL import Image

from vehlib.plots.curves import fit_legend
from vehlib.plots.style import GUIDE, STYLE, styled
from vehlib.workbook.panels import Mark, Panel
from vehlib.workbook.svg import as_svg

Frame = Sequence[dict[str, Mark]]
"""The marks of each panel, by label."""
Limits = tuple[float, float]

MARGIN = 0.08
"""Room round the first picture's data, as a share of its range, where a panel gives no limits."""
HEADROOM = 0.25
"""Room past data that has left a panel, so that the next few slider steps need no new axes."""
SLACK = 0.005
"""Data this share of the range outside a panel is still under the axis line, and counts as inside."""
WIDE_HEIGHT = 0.55
"""The height of a wide panel, as a share of the others'."""
DENSE_LINE, DENSE_MARKERS = 2300, 200
"""Past these, pixels show sooner than SVG: a line's visible corners times its width in points, and markers."""
LONG_LOG = 10_000
"""A dense line of more samples than this is drawn to the nearest pixel, which takes under half the time."""
MARKERS = "osD^vP"
GUIDE_DASHES = ("--", ":", "-.", "-")


class Layers(NamedTuple):
    """A picture for the screen."""

    jpeg: bytes
    """The axes, with any dense marks."""
    svg: str
    """The other marks, to lay over them."""


@contextlib.contextmanager
def _lettering() -> Iterator[None]:
    """Text made in here has the style, and is never maths. A letter that no font has is a silent box."""
    with styled(), mpl.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def _is_dense(line: Line2D) -> bool:
    path = line.get_path()
    if line.get_marker() != "None":
        return len(path) > DENSE_MARKERS
    if len(path) * line.get_linewidth() <= DENSE_LINE:
        return False
    panel: Any = line.axes.bbox.extents  # type: ignore[union-attr]
    corners = path.cleaned(line.get_transform(), remove_nans=True, clip=panel, simplify=True)
    return len(corners) * line.get_linewidth() > DENSE_LINE


def _extent(marks: Iterable[Mark], axis: str) -> Limits:
    values = np.concatenate([[], *(getattr(mark, axis) for mark in marks if not mark.clip)])
    values = values[np.isfinite(values)]
    return float(values.min(initial=np.inf)), float(values.max(initial=-np.inf))


def _around(extent: Limits) -> Limits:
    low, high = extent if extent[0] <= extent[1] else (0.0, 0.0)
    room = MARGIN * (high - low) or max(MARGIN * abs(high), 1.0)
    return low - room, high + room


def _widened(limits: Limits, extent: Limits) -> Limits:
    """The limits themselves if they hold the extent, or else wider ones. A reversed axis stays reversed."""
    low, high = sorted(limits)
    span = max(high, extent[1]) - min(low, extent[0])
    if extent[0] < low - SLACK * span:
        low = extent[0] - HEADROOM * span
    if extent[1] > high + SLACK * span:
        high = extent[1] + HEADROOM * span
    return (low, high) if limits[0] < limits[1] else (high, low)


def _data(mark: Mark) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Line data. Lines across a panel run from 0 to 1 in its own coordinates, with a gap between one and the next."""
    if mark.kind == "hline":
        return np.tile([0, 1, np.nan], mark.y.size), np.repeat(mark.y, 3)
    if mark.kind == "vline":
        return np.repeat(mark.x, 3), np.tile([0, 1, np.nan], mark.x.size)
    return mark.x, mark.y


def _add_line(ax: Axes, mark: Mark, style: dict[str, Any]) -> Line2D:
    across = {"hline": ax.get_yaxis_transform(), "vline": ax.get_xaxis_transform()}
    line = Line2D(*_data(mark), transform=across.get(mark.kind, ax.transData), **style)
    ax.add_artist(line)  # unlike add_line, this leaves the limits alone
    return line


def _set_limits(ax: Axes, panel: Panel, xlim: Limits, ylim: Limits) -> None:
    if panel.equal and (panel.bare or panel.wide):  # a picture fills its place, and shows at least the limits
        ax.update_datalim(np.transpose([xlim, ylim]))
        ax.margins(0)
        ax.set_aspect("equal", adjustable="datalim")
    else:
        ax.set(xlim=xlim, ylim=ylim, aspect="equal" if panel.equal else "auto")


def _styles(backgrounds: Frame, frame: Frame) -> dict[str, dict[str, Any]]:
    """One look for each label, the same in every panel."""
    looks, markers, dashes = STYLE["axes.prop_cycle"](), itertools.cycle(MARKERS), itertools.cycle(GUIDE_DASHES)
    styles: dict[str, dict[str, Any]] = {}
    for is_live, panels in ((True, frame), (False, backgrounds)):
        for label, mark in itertools.chain.from_iterable(marks.items() for marks in panels):
            if label in styles:
                continue
            if mark.look is not None:
                styles[label] = dict(mark.look)
            elif mark.kind == "points":
                color, size = (next(looks)["color"], 7) if is_live else (GUIDE, 3.5)
                styles[label] = {"color": color, "linestyle": "", "marker": next(markers), "markersize": size}
            elif mark.kind == "line" and is_live:
                styles[label] = next(looks)
            else:
                styles[label] = {"color": GUIDE, "linestyle": next(dashes), "linewidth": 1.1}
    return styles


def _encoded(pixels: NDArray[np.uint8], kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).convert("RGB").save(file, kind, **options)
    return file.getvalue()


def _jpeg(pixels: NDArray[np.uint8]) -> bytes:
    """For the screen alone. It takes a third of PNG's time, and at this quality looks the same."""
    return _encoded(pixels, "jpeg", quality=95, subsampling=0)


class Canvas:
    """The persistent figure of an explorer.

    Parameters
    ----------
    panels
        The axes, row by row.
    columns
        Panels in a row; by default up to three, and two rows of two for four.
    size
        Width and height in inches; by default from the number of panels.
    """

    def __init__(
        self, panels: Sequence[Panel], columns: int | None = None, size: tuple[float, float] | None = None
    ) -> None:
        self.panels = panels
        wide = sum(panel.wide for panel in panels)
        count = len(panels) - wide
        columns = columns or (2 if count == 4 else min(count, 3) or 1)
        self._heights = wide * [WIDE_HEIGHT] + math.ceil(count / columns) * [1.0]
        self._places: list[Any] = [np.s_[row, :] for row in range(wide)]
        self._places += [divmod(wide * columns + i, columns) for i in range(count)]
        self._columns, rows = columns, len(self._heights)
        self._backgrounds = [panel.marks(panel.background) for panel in panels]
        self._home: list[Limits] = []
        self._limits: list[Limits] = []
        self._legend: list[list[tuple[str, str]]] = []
        self._in_jpeg: list[Any] = []
        with styled():
            self.figure = Figure(size or (7.0 if columns == 1 else 9.0, 3.7 if rows == 1 else 0.5 + 2.4 * rows))
        self._agg = FigureCanvasAgg(self.figure)

    @property
    def is_widened(self) -> bool:
        """Whether an axis has left its usual limits to keep the data in view."""
        return self._limits != self._home

    def refit(self) -> None:
        """Let the next frame set the usual limits, as the first did."""
        self._home = []

    def update(self, frame: Frame) -> None:
        """Take a new frame. The axes are drawn anew only if the limits or the legend must change."""
        limits = self._limits_for(frame)
        legend = [[(label, str(mark.kind)) for label, mark in marks.items()] for marks in frame]
        if (limits, legend) != (self._limits, self._legend):
            self._draw_axes(frame, limits)
            self._limits, self._legend = limits, legend
        for line, mark in zip(self._lines, (mark for marks in frame for mark in marks.values()), strict=True):
            line.set_data(*_data(mark))

    def layers(self) -> Layers:
        """The frame, for the screen."""
        dense = list(filter(_is_dense, self._lines))
        content = [self._empty, *((line, np.asarray(line.get_xydata()).tobytes()) for line in dense)]
        if content != self._in_jpeg:
            is_long = any(len(line.get_path()) > LONG_LOG for line in dense)
            with mpl.rc_context({"path.simplify_threshold": 1.0} if is_long else {}):
                self._in_jpeg, self._jpeg = content, _jpeg(self._over_axes(dense))
        return Layers(self._jpeg, as_svg(self.figure, (line for line in self._lines if line not in dense)))

    def blank(self) -> Layers:
        """The axes with no curves on them."""
        return Layers(_jpeg(self._over_axes(())), as_svg(self.figure, ()))

    def pixels(self) -> NDArray[np.uint8]:
        """The frame, as rows of RGBA."""
        return self._over_axes(self._lines)

    def _over_axes(self, lines: Iterable[Line2D]) -> NDArray[np.uint8]:
        self._agg.restore_region(self._empty)
        for line in lines:
            self.figure.draw_artist(line)
        return np.asarray(self._agg.buffer_rgba())

    def still(self, caption: Sequence[str]) -> bytes:
        """The frame with lines of text under it, as PNG."""
        width = self.figure.get_figwidth()
        lines = [part for line in caption for part in textwrap.wrap(line, int(14 * width))]
        strip = FigureCanvasAgg(Figure((width, 0.1 + 0.17 * len(lines)), dpi=self.figure.dpi))
        with _lettering():
            strip.figure.text(0.01, 0.5, "\n".join(lines), va="center", size=9, color=GUIDE)
            strip.draw()
        return _encoded(np.vstack([self.pixels(), strip.buffer_rgba()]), "png", compress_level=1)

    def _limits_for(self, frame: Frame) -> list[Limits]:
        """Limits of every x and y axis: the usual ones if the data fits, else the present ones, else wider ones."""
        extents = [
            _extent([*marks.values(), *background.values()], axis)
            for marks, background in zip(frame, self._backgrounds, strict=True)
            for axis in "xy"
        ]
        if not self._home:
            given = [limits for panel in self.panels for limits in (panel.xlim, panel.ylim)]
            self._home = [_widened(limits or _around(e), e) for limits, e in zip(given, extents, strict=True)]
        return [
            home if _widened(home, extent) == home else _widened(present, extent)
            for home, present, extent in zip(self._home, self._limits or self._home, extents, strict=True)
        ]

    def _draw_axes(self, frame: Frame, limits: list[Limits]) -> None:
        styles = _styles(self._backgrounds, frame)
        self._lines, self._legend = [], []
        with _lettering():
            self.figure.clear()
            grid = self.figure.add_gridspec(len(self._heights), self._columns, height_ratios=self._heights)
            for i, panel in enumerate(self.panels):
                ax = self.figure.add_subplot(grid[self._places[i]])
                _set_limits(ax, panel, limits[2 * i], limits[2 * i + 1])
                ax.set_title(panel.title)
                ax.set_xlabel(panel.labels[0], parse_math=True)  # these two are an author's, and never a file's
                ax.set_ylabel(panel.labels[1], parse_math=True)
                if panel.bare:
                    ax.set(xticks=[], yticks=[], xlabel="", ylabel="")
                    ax.spines[:].set(visible=True, color=GUIDE)
                for label, mark in self._backgrounds[i].items():
                    _add_line(ax, mark, styles[label])
                for label, mark in frame[i].items():
                    self._lines.append(_add_line(ax, mark, {**styles[label], "animated": True}))
            listed = [label for label in styles if label[:1] != "_"]
            handles = [Line2D([], [], **styles[label]) for label in listed]
            fit_legend(self.figure, handles, [Text(text=label) for label in listed])
            self._agg.draw()
        self._empty = self._agg.copy_from_bbox(self.figure.bbox)
