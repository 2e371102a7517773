"""The result of a test that takes several runs."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from vehlib.errors import ValidityWarning
from vehlib.parameters import suggest
from vehlib.simulation import Manoeuvre, Run, simulate
from vehlib.simulation.run import UnknownSignalError
from vehlib.units import QUANTITIES, Quantity, in_si
from vehlib.vehicle import Vehicle
from vehlib.vehicle.loads import is_tipping

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Series:
    """The runs of a test, a table of figures, and what follows from it, in SI units.

    ``series["name"]`` is one column. `table` shows them all in km/h and degrees.

    Attributes
    ----------
    title
        What was tested.
    metrics
        The figures of the whole series. NaN marks one that it does not define.
    runs
        Every run that was made.
    rows
        The table: a row for each run, steady turn or frequency.
    notes
        Why a figure is NaN, or why a test was failed.
    """

    title: str
    metrics: dict[str, Any]
    runs: Sequence[Run]
    rows: Sequence[Mapping[str, Any]]
    draw: Callable[["Series", Any, str | None], Any]
    notes: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> np.ndarray:
        if self.rows and name not in self.rows[0]:
            raise UnknownSignalError(f"this series has no column {name!r}. {suggest(name, self.rows[0])}")
        return np.array([row[name] for row in self.rows])

    def __repr__(self) -> str:
        figures = (_shown(name, value) for name, value in self.metrics.items())
        return "\n  ".join([self.title, *figures, *self.notes, f"{len(self.rows)} rows: see .table() and .plot()"])

    @property
    def units(self) -> dict[str, str]:
        """The unit of each metric and column."""
        names = *self.metrics, *(self.rows[0] if self.rows else ())
        return {name: QUANTITIES[name].unit for name in names if name in QUANTITIES}

    def to_pandas(self) -> "pd.DataFrame":
        """The table in SI units."""
        import pandas as pd  # slow to import

        table = pd.DataFrame(self.rows)
        table.attrs["units"] = self.units
        return table

    def table(self) -> "pd.DataFrame":
        """The table in km/h and degrees, with the units in the headings."""
        table = self.to_pandas()
        for name in table.select_dtypes(float):
            table[name] /= _quantity(name).scale
        return table.rename(columns=lambda name: _quantity(name).axis_label)

    def plot(self, axes: Any = None, label: str | None = None) -> Any:
        """Draw the test's usual figure. Pass the returned axes to another series to overlay it."""
        return self.draw(self, axes, label)


class Verdict(Series):
    """A series that is passed or failed."""

    @property
    def passed(self) -> bool:
        """Whether every run met every limit."""
        return bool(self.metrics["passed"])


def _quantity(name: str) -> Quantity:
    return QUANTITIES.get(name, in_si(name.replace("_", " ").capitalize()))


def _shown(name: str, value: Any) -> str:
    label, _, unit, scale = _quantity(name)
    if not isinstance(value, float):
        return f"{label}: {value}"
    return f"{label}: not defined" if np.isnan(value) else f"{label}: {value / scale:.3g} {unit}".removesuffix(" -")


def rows_of(columns: Mapping[str, np.ndarray]) -> list[dict[str, float]]:
    """Equally long columns as rows."""
    return [dict(zip(columns, row, strict=True)) for row in np.column_stack(list(columns.values())).tolist()]


def mean_metrics(runs: Sequence[Run], names: Sequence[str]) -> dict[str, float]:
    """The mean of each of these metrics over the runs."""
    return {name: float(np.mean([run.metrics[name] for run in runs])) for name in names}


def run_quietly(vehicle: Vehicle, manoeuvre: Manoeuvre, **simulate_arguments: Any) -> Run:
    """One run of a series. A series goes past the limit on purpose, so its warnings stay in `Run.warnings`."""
    with warnings.catch_warnings(action="ignore", category=ValidityWarning):
        return simulate(vehicle, manoeuvre, **simulate_arguments)


def has_tipped(run: Run) -> bool:
    """Whether the run ended because a whole side or axle left the road."""
    return bool(is_tipping(np.rec.fromarrays([run["fz"][-1]], dtype=[("fz", float)])))


def warn_once(runs: Sequence[Run]) -> None:
    """One warning for all the runs behind a result that left their model's range."""
    if doubtful := [run for run in runs if run.warnings]:
        count = f"{len(doubtful)} of {len(runs)} runs have warnings. The first: " if len(runs) > 1 else ""
        text = count + doubtful[0].warnings[0]
        warnings.warn(text, ValidityWarning, stacklevel=3)
