"""Sliders that repaint a figure. One explorer serves every chapter."""

import base64
import contextlib
import html
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import ipywidgets as widgets
from matplotlib.figure import Figure
from numba.core.event import install_timer

from vehlib.errors import InputError, ValidityWarning, naming
from vehlib.parameters import suggest
from vehlib.workbook.canvas import Canvas, Frame, Layers
from vehlib.workbook.controls import Choice, Slider, Toggle
from vehlib.workbook.panels import Panel, circle, guide, hline, points, vline

__all__ = ["Choice", "Explorer", "Panel", "Slider", "Toggle", "circle", "guide", "hline", "points", "vline"]

SLOW = 0.25
"""A function that takes longer than this cannot follow a hand. It runs on release, and shows that it is busy, s."""
AMBER, RED = "#B45309", "#D32F2F"
ONE_PLACE = {"grid_area": "1 / 1", "margin": "0", "align_self": "flex-start"}
"""The layout of widgets that lie on top of each other."""


class Explorer:
    """A figure that follows its sliders. Leave it on the last line of a cell to show it.

    Parameters
    ----------
    function
        Takes each control's value by name. Returns a dict of curves by legend label for each panel, or one dict for
        all panels, and may add a string as the read-out. A curve is ``(x, y)`` (a line for arrays, a marker for
        numbers), a ``Run`` (the panel picks its two signals), or a `points`, `guide`, `circle`, `hline` or `vline`.
        A label looks the same in every panel, and one that starts with ``_`` stays out of the legend. Labels that
        change make a repaint slow, so put changing numbers in the read-out.
    *panels
        The axes, row by row.
    columns, size
        Panels in a row, and the figure's width and height in inches.
    live
        False makes the first drag wait for its release. Otherwise, and from then on, the explorer times the function:
        a quick one follows the drag, and a slow one runs on release.
    **controls
        A `Slider`, a `Choice` or a `Toggle` for each argument of ``function``.

    Attributes
    ----------
    controls
        The widgets by name: ``explorer.controls["mu"].value = 0.5`` moves a slider.
    image, overlay, busy
        The widgets that hold the axes; the curves with the text under them; and the notice that new ones are coming.
    is_slow
        Whether the sliders now wait for their release.
    readout, notes, error
        The text under the picture: the function's own, validity warnings, and why there are no curves.

    Examples
    --------
    >>> import numpy as np
    >>> alpha = np.radians(np.linspace(0, 15, 151))
    >>> def side_force(stiffness, mu):
    ...     fy = mu * 4000 * np.tanh(stiffness * 1000 * alpha / (mu * 4000))
    ...     curves = {"Tire": (alpha, fy), "At 2 deg": (alpha[20], fy[20]), "Friction limit": hline(mu * 4000)}
    ...     return curves, f"{fy[20]:.0f} N at 2 deg"
    >>> Explorer(
    ...     side_force,
    ...     Panel("alpha", "Side force [N]", xlim=(0, 15), ylim=(0, 5000)),
    ...     stiffness=Slider("Stiffness [kN/rad]", 20, 120, 60),
    ...     mu=Choice("Road", {"dry": 1.0, "wet": 0.6}),
    ... )
    Stiffness [kN/rad]: 60; Road: dry
    1922 N at 2 deg

    A function that returns ``{law: vl.simulate(car, manoeuvre, tire=law) for law in laws}`` overlays its runs in
    ``Panel("x", "y"), Panel("time", "yaw_rate")``.
    """

    _start: Mapping[str, Any] = {}
    """Values that a subclass's user gave, in place of the controls' own."""

    def __init__(
        self,
        function: Callable[..., Any],
        *panels: Panel,
        columns: int | None = None,
        size: tuple[float, float] | None = None,
        live: bool = True,
        **controls: Slider | Choice | Toggle,
    ) -> None:
        self.function = function
        self.canvas = Canvas(panels, columns, size)
        self._kinds = controls
        self.controls = {name: control.widget() for name, control in controls.items()}
        self._is_held = False
        self._move(self._start)
        self.image = widgets.Image(format="url", layout={**ONE_PLACE, "max_width": "100%"})
        self.overlay = widgets.HTML(layout={**ONE_PLACE, "width": "100%"})
        picture = widgets.GridBox([self.image, self.overlay], layout={"grid_template_columns": "100%"})
        self.busy = widgets.HTML(layout={"height": "20px", "margin": "0 2px"})
        self.row = widgets.HBox(list(self.controls.values()), layout={"flex_flow": "row wrap"})
        self.widget = widgets.VBox([self.row, self.busy, picture])
        self._paint()
        self._pace(self.is_slow or not live)
        for control in self.controls.values():
            control.observe(self._on_change, "value")

    @property
    def values(self) -> dict[str, Any]:
        """What each control is set to."""
        return {name: control.value for name, control in self.controls.items()}

    @property
    def figure(self) -> Figure:
        """The figure on screen, for `save_figure`."""
        if self.error:
            raise InputError(f"the explorer shows no curves: {self.error}")
        return self.canvas.figure

    def set(self, **values: Any) -> None:
        """Move several controls, and repaint once."""
        self._move(values)
        self._on_change()

    def _move(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            if name not in self.controls:
                raise InputError(f"no control is called {name!r}. {suggest(name, self.controls)}")
            with naming(name):
                self._kinds[name].check(value)
        self._is_held = True
        try:
            for name, value in values.items():
                self.controls[name].value = value
        finally:
            self._is_held = False

    def frame(self, result: Any) -> tuple[Frame, str]:
        """The marks of each panel and the read-out, from what the function returned."""
        parts: list[Any] = [result] if isinstance(result, Mapping) else list(result)
        readout = parts.pop() if isinstance(parts[-1], str) else ""
        panels = self.canvas.panels
        if len(parts) not in (1, len(panels)):
            raise TypeError(f"The function returned {len(parts)} dicts of curves for {len(panels)} panels.")
        return [panel.marks(curves) for panel, curves in zip(panels, parts * len(panels), strict=False)], readout

    def _pace(self, is_slow: bool) -> None:
        """Choose between following a drag and waiting for its release.

        Either way no frames queue up: the browser sends a slider's next value only once the last is dealt with.
        """
        self.is_slow = is_slow
        for control in self.controls.values():
            if isinstance(control, widgets.FloatSlider):
                control.continuous_update = not is_slow

    @contextlib.contextmanager
    def _working(self) -> Iterator[None]:
        """Show that the picture is out of date: at once if the work is known to be slow, else when it turns out so."""

        def show() -> None:
            self.busy.value = f'<div style="line-height: 20px; color: {AMBER}"><b>Working…</b></div>'

        timer = threading.Timer(SLOW, show)
        timer.start()
        if self.is_slow:
            show()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
            self.busy.value = ""

    def _paint(self) -> None:
        compiling: list[float] = []  # happens once, so it says nothing of the next call
        start = time.perf_counter()
        with warnings.catch_warnings(record=True) as caught, install_timer("numba:compiler_lock", compiling.append):
            warnings.simplefilter("always", ValidityWarning)
            result = self.function(**self.values)
        self._pace(time.perf_counter() - start - sum(compiling) > SLOW)
        frame, self.readout = self.frame(result)
        self.canvas.update(frame)
        self.error = ""
        self.notes = list(dict.fromkeys(str(warning.message) for warning in caught))
        if self.canvas.is_widened:
            self.notes.append("The axes have widened to keep the curves in view.")
        self._show(self.canvas.layers())

    def _on_change(self, _change: object = None) -> None:
        if self._is_held:
            return
        try:
            with self._working():
                self._paint()
        except Exception as error:
            # A browser shows no traceback from a slider, and the old curves would pass for new ones.
            is_input = isinstance(error, InputError)
            self.readout, self.notes, self.error = "", [], str(error) if is_input else repr(error)
            self._show(self.canvas.blank())
            if not is_input:
                raise

    def _show(self, layers: Layers) -> None:
        """Send what has changed. While the axes stay put, that is one small message."""
        self.image.value = b"data:image/jpeg;base64," + base64.b64encode(layers.jpeg)  # loads sooner than a blob
        self.overlay.value = layers.svg + self._under_picture()

    def _under_picture(self) -> str:
        lines = [(self.readout, "inherit"), *((note, AMBER) for note in self.notes), (self.error, RED)]
        return "".join(
            f'<div style="color: {color}; line-height: 1.5; white-space: pre-wrap">{html.escape(line)}</div>'
            for line, color in lines
            if line
        )

    def __repr__(self) -> str:
        used = ((self._kinds[name], control) for name, control in self.controls.items() if not control.disabled)
        settings = "; ".join(f"{kind.label}: {kind.setting(control)}" for kind, control in used)
        return "\n".join(filter(None, [settings, self.readout, *self.notes, self.error]))

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, Any]:
        """The live widget, with a captioned still for readers who have no kernel."""
        still = base64.b64encode(self.canvas.still(repr(self).splitlines())).decode()
        return {**self.widget._repr_mimebundle_(**kwargs), "text/plain": repr(self), "image/png": still}
