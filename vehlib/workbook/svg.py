"""Matplotlib's lines as a few kilobytes of SVG, to lay over a picture of their axes.

Matplotlib's own SVG renderer does not serve: it works at 72 dots an inch, and brings a style sheet and ids that would
act on the whole page.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.transforms import Transform

COMMANDS = {Path.MOVETO: "M{:.2f} {:.2f}", Path.LINETO: "L{:.2f} {:.2f}", Path.CLOSEPOLY: "Z", Path.STOP: ""}


def _outline(vertices: Any, codes: Any) -> str:
    return "".join(map(str.format, [COMMANDS[code] for code in codes.tolist()], *vertices.T.tolist()))


class _Renderer(RendererBase):
    """Collects an element for each line and each set of markers, in the figure's pixels with y upwards."""

    def __init__(self, figure: Figure) -> None:
        super().__init__()
        self.dpi = figure.dpi
        self.edges = 0.0, 0.0, figure.bbox.width, figure.bbox.height
        self.elements: list[str] = []

    def points_to_pixels(self, points: Any) -> Any:
        return points * self.dpi / 72

    def draw_path(self, gc: Any, path: Path, transform: Transform, rgbFace: Any = None) -> None:
        width = self.points_to_pixels(gc.get_linewidth())
        options = {"simplify": path.should_simplify, "snap": gc.get_snap(), "stroke_width": width}
        path = path.cleaned(transform, remove_nans=True, clip=self.edges, **options)
        self._add(gc, _outline(path.vertices, path.codes), rgbFace)

    def draw_markers(
        self, gc: Any, marker_path: Any, marker_trans: Transform, path: Path, trans: Transform, rgbFace: Any = None
    ) -> None:
        marker, places = marker_path.cleaned(marker_trans), trans.transform(path.vertices)
        places = places[((places >= self.edges[:2]) & (places <= self.edges[2:])).all(axis=1)]
        vertices = (places[:, None] + marker.vertices).reshape(-1, 2)
        self._add(gc, _outline(vertices, np.tile(marker.codes, len(places))), rgbFace)

    def _add(self, gc: Any, outline: str, fill: Any) -> None:
        x, y, width, height = np.round(gc.get_clip_rectangle().bounds, 2)
        dashes = " ".join(f"{self.points_to_pixels(length):.2f}" for length in gc.get_dashes()[1] or ())
        self.elements.append(
            f'<svg x="{x}" y="{y}" width="{width}" height="{height}" viewBox="{x} {y} {width} {height}">'  # clips
            f'<path d="{outline}" fill="{"none" if fill is None else to_hex(fill, keep_alpha=True)}" '
            f'stroke="{to_hex(gc.get_rgb(), keep_alpha=True)}" stroke-dasharray="{dashes or "none"}" '
            f'stroke-width="{self.points_to_pixels(gc.get_linewidth()):.2f}" stroke-linejoin="{gc.get_joinstyle()}" '
            f'stroke-linecap="{gc.get_capstyle().replace("projecting", "square")}"/></svg>'
        )


def as_svg(figure: Figure, lines: Iterable[Line2D]) -> str:
    """A transparent element of the figure's size that holds these lines, and shrinks with the page as an image does."""
    renderer = _Renderer(figure)
    for line in lines:
        line.draw(renderer)
    width, height = figure.canvas.get_width_height()
    return (
        f'<svg viewBox="0 0 {width} {height}" width="{width}" style="display: block; max-width: 100%">'
        f'<g transform="matrix(1 0 0 -1 0 {height})">{"".join(renderer.elements)}</g></svg>'
    )
