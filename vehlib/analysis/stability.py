"""Poles and gains against speed, with the characteristic and the critical speed."""

import math
import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vehlib.analysis import plots
from vehlib.analysis.balance import NoTrimError
from vehlib.analysis.inputs import SLOWEST, rising
from vehlib.analysis.linear import Linear, linearise
from vehlib.analysis.result import Result
from vehlib.errors import ValidityWarning
from vehlib.road import Road
from vehlib.simulation.manoeuvre import MAX_SPEED
from vehlib.tires import Tire
from vehlib.units import KPH, QUANTITIES, in_kph
from vehlib.vehicle import Vehicle
from vehlib.vehicle.model import FLAT

USUAL_SPEEDS = np.arange(10, 251, 10) * KPH
SPEED_TOLERANCE = 1e-3
"""How closely the two speeds are located between those of the list, m/s."""

QUANTITIES.update(characteristic_speed=in_kph("Characteristic speed"), critical_speed=in_kph("Critical speed"))


class PolesAgainstSpeed(Result):
    """The metrics of `Linear` as signals against ``vx``, at the speeds that have a trim.

    ``characteristic_speed`` is where the steady yaw-rate gain peaks, and ``critical_speed`` is where a pole crosses
    into the right half-plane. Each is NaN unless it lies among those speeds.

    Attributes
    ----------
    poles
        One array for each speed, in 1/s.
    """

    poles: list[np.ndarray]

    def plot(self, axes: Any = None, label: str | None = None) -> Any:
        """The slow poles, and the yaw motion's gain, frequency and damping. Pass the axes to overlay another."""
        return plots.poles(self, axes, label)


def poles_against_speed(
    vehicle: Vehicle,
    speeds: ArrayLike = USUAL_SPEEDS,
    ay: float = 0.0,
    *,
    model: str = "8dof",
    tire: Tire | str | None = None,
    road: Road = FLAT,
) -> PolesAgainstSpeed:
    """Linearise at each of the `speeds` (m/s; by default 10 to 250 km/h) and one lateral acceleration (m/s^2)."""
    from scipy.optimize import brentq, minimize_scalar  # slow to import

    def at(speed: float) -> Linear:
        return linearise(vehicle, speed, ay, model=model, tire=tire, road=road)

    asked = rising("speeds", speeds, SLOWEST, MAX_SPEED, "m/s", "For km/h, multiply them by vl.KPH.")
    found, refusals = {}, []
    for speed in asked:
        try:
            found[speed] = at(speed)
        except NoTrimError as error:
            refusals.append(error)
    if not found:
        raise refusals[0]
    first, vx = next(iter(found.values())), np.array(list(found))
    signals = {"vx": vx, **{name: np.array([each[name] for each in found.values()]) for name in first.metrics}}

    characteristic = critical = math.nan
    gain, stable = np.abs(signals["yaw_rate_gain"]), signals["largest_real_part"] < 0
    with warnings.catch_warnings(action="ignore", category=ValidityWarning):
        if len(peaks := np.flatnonzero((gain[1:-1] > gain[:-2]) & (gain[1:-1] >= gain[2:]))):
            around = {"bounds": vx[[peaks[0], peaks[0] + 2]], "options": {"xatol": SPEED_TOLERANCE}}
            characteristic = minimize_scalar(lambda speed: -abs(at(speed)["yaw_rate_gain"]), **around).x
        if len(losses := np.flatnonzero(stable[:-1] & ~stable[1:])):
            critical = brentq(lambda speed: at(speed).poles[0].real, *vx[losses[0] :][:2], xtol=SPEED_TOLERANCE)

    metrics = {"characteristic_speed": characteristic, "critical_speed": critical}
    result = PolesAgainstSpeed(f"Poles against speed at {ay:g} m/s²", first.model, signals, metrics)
    result.poles = [each.poles for each in found.values()]
    result.warnings = tuple(dict.fromkeys(text for each in found.values() for text in each.warnings))
    result.notes.append(f"Searched from {vx[0] / KPH:.4g} to {vx[-1] / KPH:.4g} km/h.")
    if refusals:
        result.notes.append(f"There is no such trim at {len(refusals)} of the {len(asked)} speeds.")
    if not stable[0]:
        result.notes.append("The vehicle is already unstable at the lowest of them.")
    return result
