"""A simulation's result or a measured log: named signals, their units, and the figures that follow from them."""

import functools
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from vehlib import plots
from vehlib.errors import InputError
from vehlib.parameters import suggest
from vehlib.road import Road
from vehlib.simulation.manoeuvre import Manoeuvre
from vehlib.units import QUANTITIES
from vehlib.vehicle import Vehicle
from vehlib.vehicle.model import wheel_names

if TYPE_CHECKING:
    import pandas as pd

SLOWEST_SIDESLIP_SPEED = 1.0
"""Below this speed, in m/s, sideslip is the direction of a negligible motion, and does not count toward its peak."""


class UnknownSignalError(InputError, KeyError):
    """A run was asked for a signal that it does not have."""

    __str__ = InputError.__str__


class Run:
    """Signals against time, in SI units and ISO 8855 signs.

    ``run["yaw_rate"]`` is an array with one value for each sample. A wheel signal such as ``run["fz"]`` has one column
    for each wheel: left before right, front to rear. Iterating gives the names.

    Attributes
    ----------
    vehicle, manoeuvre, road, model
        What was run. The vehicle carries the tires that were used. A log has None for each.
    controllers
        What acted on the vehicle.
    source
        The file that a log came from.
    warnings
        Where the run left its model's range, or a log contradicts itself.
    notes
        What was done to a log as it was read or replayed.
    anchors
        The times at which a replay was put back on its log, s.
    """

    def __init__(
        self,
        signals: dict[str, np.ndarray],
        vehicle: Vehicle | None = None,
        manoeuvre: Manoeuvre | None = None,
        road: Road | None = None,
        model: str | None = None,
    ) -> None:
        self.signals = signals
        # Typed as those of a simulation, which is what nearly all code is given.
        self.vehicle, self.manoeuvre = cast(Vehicle, vehicle), cast(Manoeuvre, manoeuvre)
        self.road, self.model = cast(Road, road), cast(str, model)
        self.controllers: tuple[Any, ...] = ()
        self.source = ""
        self.warnings: tuple[str, ...] = ()
        self.notes: tuple[str, ...] = ()
        self.anchors: tuple[float, ...] = ()

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.signals:
            raise UnknownSignalError(f"this run has no signal {name!r}. {suggest(name, self.signals)}")
        return self.signals[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.signals)

    def __contains__(self, name: object) -> bool:
        return name in self.signals

    def __repr__(self) -> str:
        parts = self.vehicle and self.vehicle.name, self.manoeuvre, self.model
        what = ", ".join(str(part) for part in (*parts, self.source) if part) or "log"
        return f"<Run: {what}, {len(self['time'])} samples, {len(self.warnings)} warnings>"

    @property
    def units(self) -> dict[str, str]:
        """The unit of each signal and metric."""
        return {name: QUANTITIES[name].unit for name in (*self.signals, *self.metrics) if name in QUANTITIES}

    @property
    def speed(self) -> np.ndarray:
        """Speed over the ground, m/s."""
        return np.sqrt(self["vx"] ** 2 + self.signals.get("vy", 0.0) ** 2)

    @functools.cached_property
    def metrics(self) -> dict[str, float]:
        """Key figures, in SI units. Peaks are sizes, with no sign. NaN marks one that this run does not define."""
        metrics = dict(self.manoeuvre.metrics(self)) if self.manoeuvre else {}
        for name in ("yaw_rate", "sideslip", "ay", "roll"):
            if name in self:
                counts = self.speed > SLOWEST_SIDESLIP_SPEED if name == "sideslip" and "vx" in self else True
                metrics[f"peak_{name}"] = float(np.fmax.reduce(np.abs(self[name]), where=counts, initial=0))
        if "fz" in self:
            lifted = self["fz"][1:] == 0
            metrics["wheel_lift_time"] = float(np.diff(self["time"]) @ lifted.any(axis=1)) if lifted.any() else 0.0
        return metrics

    def between(self, start: float, end: float = np.inf) -> "Run":
        """The signals from `start` to `end`, in s, as a log on the same road."""
        rows = slice(np.searchsorted(self["time"], start), np.searchsorted(self["time"], end, "right"))
        if rows.stop - rows.start < 2:
            raise InputError(
                f"between: give a stretch of this run, from {self['time'][0]:g} to {self['time'][-1]:g} s."
            )
        part = Run({name: values[rows] for name, values in self.signals.items()}, road=self.road)
        part.source = self.source and f"{self.source} ({part['time'][0]:g} to {part['time'][-1]:g} s)"
        return part

    def to_pandas(self) -> "pd.DataFrame":
        """One row for each sample, in SI units. A wheel signal becomes columns such as ``fz_1L`` and ``fz_2R``."""
        import pandas as pd  # slow to import

        columns: dict[str, np.ndarray] = {}
        units = {}
        for name, values in self.signals.items():
            names = [name] if values.ndim == 1 else [f"{name}_{wheel}" for wheel in wheel_names(values.shape[1])]
            columns.update(zip(names, np.atleast_2d(values.T), strict=True))
            units.update(dict.fromkeys(names, QUANTITIES[name].unit if name in QUANTITIES else ""))
        table = pd.DataFrame(columns)
        table.attrs["units"] = units
        return table

    def plot(self, signals: Sequence[str] | str | None = None, axes: Any = None, label: str | None = None) -> Any:
        """Draw signals against time, in km/h and degrees. Pass the returned axes to another run to overlay it."""
        if signals is None:
            signals = [name for name in plots.USUAL_SIGNALS if name in self] or [n for n in self if n != "time"]
        return plots.plot_signals(self, [signals] if isinstance(signals, str) else signals, axes, label)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the signals and all that was run to one ``.npz`` file, for `load_run`. It holds data, never code.

        An input that is a function of time is kept as a table, and any other function by its name alone.
        """
        from vehlib.simulation.archive import write_run  # slow to import

        write_run(self, path)
