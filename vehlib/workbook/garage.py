"""One explorer for vehicle, tire, road, manoeuvre and controllers. It runs the very code that it prints."""

import html
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import ipywidgets as widgets
import numpy as np

from vehlib.errors import InputError
from vehlib.parameters import find_file
from vehlib.paths import DATA
from vehlib.plots import USUAL_SIGNALS
from vehlib.road import SURFACES
from vehlib.simulation import Run
from vehlib.units import QUANTITIES, in_si
from vehlib.vehicle.model import MODELS
from vehlib.workbook.canvas import Layers
from vehlib.workbook.explorer import Choice, Explorer, Panel, Slider, Toggle, points
from vehlib.workbook.top_view import CONE, TopView

File = str | os.PathLike[str]

_SPEED, _STEER = "{speed_kph} * vl.KPH", "{steer_deg} * vl.DEG"
MANOEUVRES = {
    "Double lane change": f"vl.DoubleLaneChange({_SPEED})",
    "Obstacle avoidance": f"vl.ObstacleAvoidance({_SPEED})",
    "Step steer": f"vl.StepSteer({_SPEED}, {_STEER}, duration=6)",
    "Sine with dwell": f"vl.SineWithDwell({_SPEED}, {_STEER})",
    "Fishhook": f"vl.Fishhook({_SPEED}, {_STEER})",
    "Slowly increasing steer": f"vl.SlowlyIncreasingSteer({_SPEED})",
    "Sine sweep": f"vl.SineSweep({_SPEED}, {_STEER})",
    "Steady circle": f"vl.SteadyCircle(speed={_SPEED})",
    "Straight braking": f"vl.StraightBraking({_SPEED})",
    "Braking in a turn": "vl.BrakingInTurn()",
    "Launch": "vl.Launch()",
}
"""The code behind each option. A name in braces is a slider."""
ROADS = {
    "Uniform": "vl.Road(mu={mu})",
    "Split": "vl.Road(mu=({mu}, {mu_right}))",
    "As the tire was measured": "vl.Road()",
    **{name.capitalize(): f"vl.Road.named({name!r})" for name in SURFACES},
}
LAWS = {"Magic Formula": "magic", "Dugoff": "dugoff", "Blend": "blend", "Linear": "linear"}
CONTROLLERS = {
    "abs": ("ABS", "vl.ABS()"),
    "traction_control": ("Traction control", "vl.TractionControl()"),
    "esc": ("Stability control (ESC)", "vl.ESC()"),
    "torque_vectoring": ("Torque vectoring", "vl.TorqueVectoring()"),
}
SLIDERS = {
    "cg_height_percent": Slider("CG height [%]", 70, 150, 100, 5),
    "front_roll_percent": Slider("Front roll stiffness [%]", 50, 300, 100, 10),
    "mu": Slider("Friction mu", 0.1, 1.5, 0.9, 0.05),
    "mu_right": Slider("Friction on the right", 0.1, 1.5, 0.2, 0.05),
    "speed_kph": Slider("Speed [km/h]", 10, 200, 80, 1),
    "steer_deg": Slider("Road-wheel angle [deg]", 0.1, 15, 2, 0.1),
}
SIGNALS = list(USUAL_SIGNALS)


class Trial(NamedTuple):
    """A run, and the settings that gave it."""

    settings: Mapping[str, Any]
    run: Run


def run_code(settings: Mapping[str, Any], name: str) -> str:
    """The lines that simulate the garage's settings into a variable. A file's name enters only as a literal."""
    numbers = {key: f"{settings[key]:.10g}" for key in SLIDERS}
    lines = [f"car = vl.load_vehicle({settings['vehicle']!r})"]
    if (factor := settings["cg_height_percent"] / 100) != 1:
        lines.append(f"car = car.replace(cg_height={factor:.10g} * car.cg_height)")
    if (factor := settings["front_roll_percent"] / 100) != 1:
        lines.append("stiffness = car.each('roll_stiffness')")
        lines.append(f"car = car.with_axles(roll_stiffness=[{factor:.10g} * stiffness[0], *stiffness[1:]])")
    lines.append(f"manoeuvre = {MANOEUVRES[settings['manoeuvre']].format(**numbers)}")
    lines.append(f"road = {ROADS[settings['road']].format(**numbers)}")
    arguments = f"car, manoeuvre, model={settings['model']!r}, road=road"
    if tire := settings["tire"]:
        arguments += f", tire={tire!r}" if tire in LAWS.values() else f", tire=vl.load_tire({tire!r})"
    if controllers := [code for key, (_, code) in CONTROLLERS.items() if settings[key]]:
        arguments += f", controllers=[{', '.join(controllers)}]"
    return "\n".join([*lines, f"{name} = vl.simulate({arguments})"])


def _files(kind: str, own: Sequence[File] | File, chosen: File | None) -> list[str]:
    """The bundled names, and after them the user's own files."""
    bundled = sorted(path.stem for path in (DATA / f"{kind}s").glob("*") if path.suffix in (".yaml", ".tir"))
    given: list[File] = [*([own] if isinstance(own, str | os.PathLike) else own), *([] if chosen is None else [chosen])]
    for file in given:
        find_file(file, kind)
    return list(dict.fromkeys([*bundled, *(os.fspath(file) for file in given)]))


def _reading(name: str, run: Run) -> str:
    quantity, value = QUANTITIES.get(name, in_si(name)), run.metrics[name]
    if np.isnan(value):
        return "none"
    shown = np.format_float_positional(round(value / quantity.scale, 3) + 0.0, 3, fractional=False, trim="-")
    return shown if quantity.shown_unit == "-" else f"{shown} {quantity.shown_unit}"


class Garage(Explorer):
    """Change anything, compare with a baseline, and take away the code.

    Parameters
    ----------
    vehicle
        A bundled name, or the path of a vehicle file.
    tire
        None for the vehicle's own, a law such as ``"dugoff"``, a bundled name, or the path of a tire file.
    vehicles, tires
        Further files for the two lists.
    **settings
        Where any other control starts, by its name in `values`: ``manoeuvre="Step steer", mu=0.5, esc=True``.

    Attributes
    ----------
    run, baseline
        The runs on screen. Either may be None.
    """

    def __init__(
        self,
        vehicle: File = "sedan",
        tire: File | None = None,
        *,
        vehicles: Sequence[File] = (),
        tires: Sequence[File] = (),
        **settings: Any,
    ) -> None:
        tire_files = _files("tire", tires, None if tire in LAWS.values() else tire)
        tire_options = {"The vehicle's own": "", **LAWS, **{f"File: {file}": file for file in tire_files}}
        controls: dict[str, Any] = {
            "vehicle": Choice("Vehicle", _files("vehicle", vehicles, vehicle), os.fspath(vehicle)),
            "model": Choice("Model", MODELS, "8dof"),
            **{name: SLIDERS[name] for name in ("cg_height_percent", "front_roll_percent")},
            "tire": Choice("Tire", tire_options, os.fspath(tire or "")),
            "road": Choice("Road", list(ROADS)),
            **{name: SLIDERS[name] for name in ("mu", "mu_right")},
            "manoeuvre": Choice("Manoeuvre", list(MANOEUVRES)),
            **{name: SLIDERS[name] for name in ("speed_kph", "steer_deg")},
            **{name: Toggle(label) for name, (label, _) in CONTROLLERS.items()},
        }
        self._now: Trial | None = None
        self._kept: Trial | None = None
        self._fitted: object = None
        self.buttons = [widgets.Button(description=text) for text in ("Keep as baseline", "Clear baseline")]
        self.buttons[0].on_click(lambda _: self.keep_baseline())
        self.buttons[1].on_click(lambda _: self.clear_baseline())
        panels = Panel("x", "y", wide=True), *(Panel("time", name) for name in SIGNALS)
        self._start = settings
        super().__init__(self._simulate, *panels, size=(9, 6.4), **controls)

        toggles = [self.controls[name] for name in CONTROLLERS]
        self.row.children = [control for control in self.row.children if control not in toggles]
        switches = widgets.HBox([*toggles, *self.buttons], layout={"flex_flow": "row wrap"})
        self.widget.children = (self.row, switches, *self.widget.children[1:])

    @property
    def run(self) -> Run | None:
        """The run of the present settings, unless they were refused."""
        return self._now.run if self._now else None

    @property
    def baseline(self) -> Run | None:
        """The run that was kept."""
        return self._kept.run if self._kept else None

    @property
    def code(self) -> str:
        """A script that makes `run` and `baseline`, and draws their paths and signals."""
        trials = {"run": ("Now", self.values)} | ({"baseline": ("Baseline", self._kept.settings)} if self._kept else {})
        plots = [f"signals = {SIGNALS}"]
        for name, (label, _) in trials.items():
            path, axes = ("", "") if name == "run" else (", path", ", axes")
            plots.append(f"path = vl.plots.plot_path({name}{path}, label={label!r})")
            plots.append(f"axes = {name}.plot(signals{axes}, label={label!r})")
        runs = [run_code(settings, name) for name, (_, settings) in trials.items()]
        return "\n\n".join(["import vehlib as vl", *runs, "\n".join(plots)])

    def set(self, **values: Any) -> None:
        """Move several controls, and run once. ``tire=None`` is the vehicle's own."""
        files = {name: os.fspath(values[name] or "") for name in ("vehicle", "tire") if name in values}
        super().set(**values | files)

    def keep_baseline(self) -> None:
        """Keep the run on screen, to compare the next ones with."""
        if self._now is None:
            raise InputError(f"there is no run to keep: {self.error}")
        self._kept = self._now
        self._on_change()

    def clear_baseline(self) -> None:
        """Show the present run alone."""
        self._kept = None
        self._on_change()

    def top_view(self, time: float = 0.0) -> TopView:
        """Play the runs on screen side by side, starting at `time` (s)."""
        if not self._runs:
            raise InputError(f"there is no run to play: {self.error}")
        return TopView(self._runs, time=time)

    @property
    def _runs(self) -> dict[str, Run]:
        return {label: trial.run for label, trial in (("Now", self._now), ("Baseline", self._kept)) if trial}

    def _simulate(self, **settings: Any) -> tuple[Any, ...]:
        self._now = None
        names: dict[str, Any] = {}
        exec(f"import vehlib as vl\n{run_code(settings, 'run')}", names)
        self._now = Trial(settings, run := names["run"])

        # Another vehicle, road or manoeuvre calls for other axes. Under a slider they stay put.
        kind = [value for name, value in settings.items() if name not in SLIDERS], id(self._kept)
        if kind != self._fitted:
            self._fitted = kind
            self.canvas.refit()
        cones = getattr(run.manoeuvre, "cones", None)
        path = self._runs | ({"Cones": replace(points(*cones(run.vehicle).T), look=CONE)} if cones else {})
        return path, *[self._runs] * len(SIGNALS), self._readout(run)

    def _readout(self, run: Run) -> str:
        readings, kept = [], self.baseline
        for name in run.metrics:
            before = f" (baseline {_reading(name, kept)})" if kept and name in kept.metrics else ""
            readings.append(f"{QUANTITIES.get(name, in_si(name)).label}: {_reading(name, run)}{before}")
        return "\n".join([*readings, *(f"Baseline: {text}" for text in (kept.warnings if kept else ()))])

    def _show(self, layers: Layers) -> None:
        super()._show(layers)
        used = MANOEUVRES[self.values["manoeuvre"]] + ROADS[self.values["road"]]
        for name in ("mu", "mu_right", "speed_kph", "steer_deg"):
            self.controls[name].disabled = f"{{{name}}}" not in used
        self.buttons[0].disabled, self.buttons[1].disabled = self._now is None, self._kept is None

    def _under_picture(self) -> str:
        style = "line-height: 1.35; padding: 8px; border: 1px solid #BBBBBB; white-space: pre-wrap; user-select: all"
        return super()._under_picture() + f'<pre style="{style}">{html.escape(self.code)}</pre>'
