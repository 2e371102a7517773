"""Runs played from above, with their cones, paths, tire forces and friction circles."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import numpy as np
from PIL import Image, ImageDraw
from traitlets import link

from vehlib.errors import InputError, naming
from vehlib.plots.style import COLORS, GUIDE, LINESTYLES, STYLE
from vehlib.simulation import Run
from vehlib.units import QUANTITIES
from vehlib.vehicle import Vehicle
from vehlib.workbook.canvas import MARKERS
from vehlib.workbook.explorer import Explorer, Slider
from vehlib.workbook.panels import Mark, Panel, drawing
from vehlib.workbook.scene import Scene, strokes, thinned

MAX_RUNS = len(COLORS)
"""As many as the style tells apart."""
TIME_STEP = 0.01
"""Of the slider, s."""
FRAME_MS = 40
"""Between two pictures, on screen and in a GIF: 25 a second."""
MAX_GIF_FRAMES = 1000
"""All are held in memory, at about half a megabyte each."""
CIRCLE_SIZE = 0.75
"""The largest force is drawn at most this many body widths long."""
WIDEST = 3.5
"""The ground is drawn for a close-up this many times as wide as it is high."""

CONE = {"color": "#E69F00", "linestyle": "", "marker": "^", "markersize": 4.5, "markeredgecolor": "black", "mew": 0.5}
LOOKS: dict[str, dict[str, Any]] = {
    "grid": {"color": STYLE["grid.color"], "linestyle": "-", "linewidth": 0.7, "antialiased": False},
    "seams": {"color": GUIDE, "linestyle": "--", "linewidth": 1.1},
    "hit": {"color": "black", "linestyle": "", "marker": "x", "markersize": 9},
    "body": {"color": GUIDE, "linestyle": "-", "linewidth": 1.5},
    "wheels": {"color": "#999999", "linestyle": "-", "linewidth": 6, "solid_capstyle": "butt"},
    "circles": {"color": "black", "linestyle": "-", "linewidth": 0.7},
    "forces": {"color": "#A50F15", "linestyle": "-", "linewidth": 2.2},
}


def _round_up(value: float) -> float:
    """The next round number."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if step * power >= value)


def _named(runs: Run | Sequence[Run] | Mapping[str, Run]) -> dict[str, Run]:
    if isinstance(runs, Mapping):
        named = {str(name): run for name, run in runs.items()}
    elif isinstance(runs, list | tuple):
        named = {f"Run {number}": run for number, run in enumerate(runs, 1)}
    else:
        named = {"Run": runs}  # type: ignore[dict-item]
    if not 0 < len(named) <= MAX_RUNS or not all(isinstance(run, Run) for run in named.values()):
        raise InputError(f"runs: give a run, or up to {MAX_RUNS} in a list or by name, as in {{'Dry': a, 'Wet': b}}.")
    return named


def _plain(name: str) -> str:
    """A name that the legend shows, though it starts with an underscore."""
    return " " * name.startswith("_") + name


class TopView(Explorer):
    """A map of the whole path, and below it a close-up that follows each vehicle. All close-ups share one scale.

    An arrow is the road's force on a tire. The circle round it is the most that the tire can give at its present load
    on that road: an ellipse, where the lengthwise and sideways peaks differ.

    Parameters
    ----------
    runs
        A simulation, a replay or a log; or up to six, in a list or by name. They start together.
    vehicle
        The outline and tires of any run that has none, such as a log.
    time
        Where the slider starts, in s since the start.

    Examples
    --------
    >>> view = TopView({"Dry": dry_run, "Wet": wet_run}, time=2.5)  # doctest: +SKIP
    >>> view.save_gif("lane_change.gif")  # doctest: +SKIP
    """

    def __init__(
        self, runs: Run | Sequence[Run] | Mapping[str, Run], vehicle: Vehicle | None = None, time: float = 0.0
    ) -> None:
        if not isinstance(vehicle, Vehicle | None):
            raise InputError(f"vehicle: got a {type(vehicle).__name__}. Give one such as load_vehicle('sedan').")
        self.scenes = {}
        for name, run in _named(runs).items():
            with naming(name):
                self.scenes[name] = Scene(run, vehicle)
        scenes = self.scenes.values()
        self.duration = round(max(TIME_STEP, *(scene.time[-1] for scene in scenes)), 2)
        if not 0 <= time <= self.duration:
            raise InputError(f"time: give one from 0 to {self.duration:g} s, not {time}.")

        longest = CIRCLE_SIZE * max(scene.vehicle.width for scene in scenes)
        self._reach = max(max(abs(scene.outline).max(), abs(scene.hubs).max() + longest) for scene in scenes) * 1.08
        self.square = _round_up(self._reach / 4)
        """The side of a grid square, m."""
        force = max(scene.largest_force for scene in scenes) or 1.0
        self.metres_per_newton = self.square / _round_up(force * self.square / longest)

        columns = 2 if len(scenes) == 4 else min(len(scenes), 3)
        limits = -self._reach, self._reach
        window: dict[str, Any] = {"xlim": limits, "ylim": limits, "equal": True, "bare": True}
        close_ups = [Panel("x", "y", title=name * (len(scenes) > 1), **window) for name in self.scenes]
        height = 2.5 + math.ceil(len(scenes) / columns) * (3.5 if len(scenes) < 3 else 3.0)
        slider = Slider("Time [s]", 0, self.duration, time, TIME_STEP)
        super().__init__(self._at, self._map(), *close_ups, columns=columns, size=(9, height), time=slider)

        self.play = widgets.Play(round(1000 * time), max=round(1000 * self.duration), step=FRAME_MS, interval=FRAME_MS)
        link((self.controls["time"], "value"), (self.play, "value"), (lambda s: round(1000 * s), lambda ms: ms / 1000))
        self.controls["time"].layout.width, self.controls["time"].style.description_width = "660px", "70px"
        self.row.children = (self.play, *self.row.children)

    def _path_look(self, index: int) -> dict[str, Any]:
        return {"color": COLORS[index], "linestyle": LINESTYLES[index], "linewidth": 1.4}

    def _path_label(self, name: str) -> str:
        return _plain(name) if len(self.scenes) > 1 else "Path"

    def _map(self) -> Panel:
        """Every path. It is true to scale, unless that would squeeze a lane of cones into a line."""
        paths = [thinned(scene.place) for scene in self.scenes.values()]
        cones = np.concatenate([scene.cones for scene in self.scenes.values()])
        background = {"_cones": drawing(cones, **CONE)}
        for index, (name, path) in enumerate(zip(self.scenes, paths, strict=True)):
            background[self._path_label(name)] = drawing(path, **self._path_look(index))
        places = np.concatenate([*paths, cones])
        both = np.array([places.real, places.imag])
        middle, half = (both.max(axis=1) + both.min(axis=1)) / 2, np.ptp(both, axis=1) * [0.52, 0.6] + 0.5
        xlim, ylim = zip(middle - half, middle + half, strict=True)
        return Panel("x", "y", xlim=xlim, ylim=ylim, background=background, equal=not cones.size, wide=True)

    def _at(self, time: float) -> tuple[Any, ...]:
        dots, close_ups, lines = {}, [], []
        for index, (name, scene) in enumerate(self.scenes.items()):
            row = scene.sample(time)
            dot = {"color": COLORS[index], "marker": MARKERS[index], "markersize": 8, "mfc": "none", "mew": 2}
            dots[f"_dot {index}"] = drawing(scene.place[row], **dot)
            close_ups.append(self._close_up(index, name, row))
            shown = [(QUANTITIES[key], scene.run[key][row]) for key in ("vx", "sideslip", "ay") if key in scene.run]
            values = [
                f"{what.label.lower()} {value / what.scale:z.1f} {what.shown_unit}"
                for what, value in shown
                if np.isfinite(value)
            ]
            ended = " (ended)" * bool(time > scene.time[-1] + TIME_STEP)
            lines.append(" ".join([f"{name}{ended}: {', '.join(values) or 'no readings'}.", *scene.notes]))
        return dots, *close_ups, "\n".join(lines)

    def _close_up(self, index: int, name: str, row: int) -> dict[str, Mark]:
        scene, far = self.scenes[name], WIDEST * self._reach
        here, parts = scene.place[row], scene.parts(row, self.metres_per_newton)
        steps = self.square * np.arange(-math.ceil(far / self.square), far / self.square + 1)[:, None]
        across = np.array([-far, far])
        grid = [steps - here.real % self.square + 1j * across, across + 1j * (steps - here.imag % self.square)]
        marks = {f"Grid of {self.square:g} m": drawing(strokes(np.vstack(grid)), **LOOKS["grid"])}
        if (seams := scene.seams(row, far)).size:
            marks["Change of surface"] = drawing(seams, **LOOKS["seams"])
        marks[self._path_label(name)] = drawing(scene.path_near(row, 1.5 * far), **self._path_look(index))
        marks |= {f"_{part}": drawing(parts[part], **LOOKS[part]) for part in ("body", "wheels")}
        if scene.cones.size:
            marks["Cone"] = drawing(scene.cones - here, **CONE | {"markersize": 8})
        if scene.hit.any():
            marks["Counts as hit"] = drawing(scene.cones[scene.hit] - here, **LOOKS["hit"])
        if scene.has_limits:
            marks["Friction circle"] = drawing(parts["circles"], **LOOKS["circles"])
        if scene.has_forces:
            per_square = self.square / self.metres_per_newton / 1000
            marks[f"Tire force, {per_square:g} kN a square"] = drawing(parts["forces"], **LOOKS["forces"])
        return marks

    def save_gif(
        self, path: str | os.PathLike[str], start: float = 0.0, end: float | None = None, speed: float = 1.0
    ) -> None:
        """Save the play from `start` to `end` (s) as a looping GIF. A `speed` of 0.5 is slow motion."""
        from vehlib.tables import replacing  # slow to import

        end = self.duration if end is None else min(end, self.duration)
        if Path(path).suffix.lower() != ".gif":
            raise InputError(f"{path}: end the name in .gif. For one picture, use save_figure.")
        if not (0 <= start < end and 0 < speed < math.inf):
            raise InputError(f"give a start before the end, within 0 to {self.duration:g} s, and a speed above 0.")
        step = speed * FRAME_MS / 1000
        if (count := math.floor(round((end - start) / step, 6)) + 1) > MAX_GIF_FRAMES:
            raise InputError(
                f"{path}: that is {count} pictures, and the most is {MAX_GIF_FRAMES}. Give a nearer start and end, "
                f"or speed={_round_up(speed * count / (MAX_GIF_FRAMES - 1)):g}."
            )

        def pictures() -> Iterator[Image.Image]:
            palette = None
            for time in start + step * np.arange(count):
                self.canvas.update(self.frame(self._at(time))[0])
                picture = Image.fromarray(self.canvas.pixels()).convert("RGB")
                ImageDraw.Draw(picture).text((8, 8), f"{time:.2f} s", "black", font_size=14)
                palette = palette or picture.quantize(method=Image.Quantize.MAXCOVERAGE)  # the legend has every colour
                yield picture.quantize(palette=palette, dither=Image.Dither.NONE)

        try:
            with replacing(path) as draft:
                frames = pictures()
                next(frames).save(draft, save_all=True, append_images=frames, duration=FRAME_MS, loop=0)
        finally:
            self._paint()
