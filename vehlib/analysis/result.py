"""What every analysis returns: named curves and key figures, with their units."""

import math
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from vehlib.analysis.balance import Balances
from vehlib.errors import InputError, ValidityWarning
from vehlib.parameters import suggest
from vehlib.simulation import Run
from vehlib.simulation.validity import range_faults
from vehlib.units import QUANTITIES, in_si
from vehlib.vehicle import Model

if TYPE_CHECKING:
    import pandas as pd

QUANTITIES.update(curvature=in_si("Path curvature", "1/m"))


class Result:
    """Curves and key figures in SI units. ``result[name]`` gives either, and printing shows km/h and degrees.

    Attributes
    ----------
    model
        The equations that were analysed.
    signals
        Arrays, by name.
    metrics
        Key figures, by name. NaN marks one that this vehicle does not have.
    notes
        What the numbers alone do not say, such as why one is NaN.
    warnings
        Where the result left its model's range, if it did.
    """

    def __init__(self, title: str, model: Model, signals: dict[str, Any], metrics: dict[str, Any]) -> None:
        self.title, self.model, self.signals = title, model, signals
        self.metrics = {name: float(value) for name, value in metrics.items()}
        self.notes: list[str] = []
        self.warnings: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Any:
        values = self.signals | self.metrics
        if name not in values:
            raise InputError(f"this result has no {name!r}. {suggest(name, values)}")
        return values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.signals | self.metrics)

    @property
    def units(self) -> dict[str, str]:
        """The SI unit of each signal and metric."""
        return {name: QUANTITIES[name].unit for name in self}

    def shown(self, name: str) -> Any:
        """A signal or a metric in the unit of plots and tables."""
        return self[name] / QUANTITIES[name].scale

    def text(self, name: str) -> str:
        """A metric to three digits, with its unit."""
        value, unit = self.shown(name), QUANTITIES[name].shown_unit
        if not math.isfinite(value):
            return "none"
        digits = np.format_float_positional(round(value, 5) + 0.0, 3, fractional=False, trim="-")
        return digits if unit == "-" else f"{digits} {unit}"

    def __repr__(self) -> str:
        width = max((len(QUANTITIES[name].label) for name in self.metrics), default=0)
        lines = [f"{QUANTITIES[name].label:{width}}  {self.text(name)}" for name in self.metrics]
        heading = f"{self.title}: {self.model.vehicle.name}, {self.model.name}"
        return "\n  ".join([heading, *lines, *self.notes, *self.warnings])

    def to_pandas(self) -> "pd.DataFrame":
        """The signals in SI units, one row for each point. A wheel signal becomes columns such as ``fz_1L``."""
        point_axes = min(map(np.ndim, self.signals.values()))
        flat = {name: np.reshape(values, (-1, *np.shape(values)[point_axes:])) for name, values in self.signals.items()}
        return Run(flat).to_pandas()

    def check_range(self, found: Balances) -> None:
        """Hold steady states to the checks that a run must pass, and warn of each that they fail."""
        model, signals = self.model, {"time": np.zeros(len(found.points)), **found.signals}
        faults = range_faults(Run(signals, model.vehicle, None, model.road, model.name))
        self.warnings = tuple(f"In a steady state, {fault.partition(', ')[2]}" for fault in faults)
        for text in self.warnings:
            warnings.warn(text, ValidityWarning, stacklevel=3)
