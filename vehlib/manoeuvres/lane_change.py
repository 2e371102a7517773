"""The lane changes of ISO 3888, and the search for the highest clean speed."""

import math
from typing import Any

import numpy as np

from vehlib.errors import InputError
from vehlib.manoeuvres.cruise import PEDAL_TIME, cruise, speed_driver
from vehlib.manoeuvres.direction import Direction, Turning
from vehlib.manoeuvres.lanes import Lane, cone_positions, cones_hit
from vehlib.manoeuvres.line import line_through
from vehlib.manoeuvres.preview import TIME_ALLOWED, mirrored, preview_driver
from vehlib.manoeuvres.series import Series, has_tipped, run_quietly, warn_once
from vehlib.parameters import parameters
from vehlib.plots.manoeuvres import plot_clean_speed
from vehlib.simulation import Plan, Run, Schedule
from vehlib.simulation.manoeuvre import ForwardSpeed
from vehlib.simulation.path import PATH_X, PATH_Y, STATION
from vehlib.units import KPH, QUANTITIES, in_kph
from vehlib.vehicle import Model, Vehicle
from vehlib.vehicle.state import X, Y

RELEASE_X = 2.0
"""Part 2 releases the throttle here, m."""
SLOWEST_COAST = 20 * KPH
"""Slower than this, rolling resistance and the tires' scrub could stop a vehicle, so the driver holds the speed."""
COARSE_SPEEDS = 5 * KPH * 1.25 ** np.arange(21)
"""The search climbs these until a clean run is followed by two that are not, from 5 to 434 km/h."""
SPEED_RESOLUTION = 0.5 * KPH

QUANTITIES.update(
    speed=in_kph("Speed"), exit_speed=in_kph("Exit speed"), highest_clean_speed=in_kph("Highest clean speed")
)


@parameters
class DoubleLaneChange(Turning):
    """Through the three lanes of ISO 3888-1 (1999) with a steady throttle, steered by a driver.

    The entry lane starts at x = 0, with its right edge at y = 0. Its metrics are `cones_hit`, which is zero for a
    clean run, `final_offset` from the middle of the exit lane, and the `exit_speed` at that lane's end.

    Parameters
    ----------
    speed
        Entry speed, m/s. Below 20 km/h the driver holds it, so that the vehicle does not roll to a stop.
    direction
        Of the first change: ``"left"``, or ``"right"`` for the course's mirror image in y = 0.
    """

    speed: ForwardSpeed

    def layout(self, width: float) -> tuple[Lane, ...]:
        """Entry, side and exit lane of the course to the left. The 3.5 m run from right edge to right edge."""
        lanes = ((0, 15, 0.0, 1.1), (45, 70, 3.5, 1.2), (95, 125, 0.0, 1.3))
        return tuple(Lane(start, end, y, y + widths * width + 0.25) for start, end, y, widths in lanes)

    def lanes(self, vehicle: Vehicle) -> tuple[Lane, ...]:
        """The lanes for this vehicle and direction."""
        return tuple(lane.mirrored(self.sign) for lane in self.layout(vehicle.width))

    def cones(self, vehicle: Vehicle) -> np.ndarray:
        """One row (x, y) for each cone, m."""
        return cone_positions(self.lanes(vehicle))

    def plan(self, model: Model) -> Plan:
        """Find the line, and give it to the driver."""
        line = line_through(self.layout(model.vehicle.width), model, self.speed)
        steering, path = preview_driver(model, self.speed, mirrored(line, self.sign))
        start, throttle = cruise(model, self.speed)
        start[X], start[Y] = path[0, PATH_X], path[0, PATH_Y]
        duration = TIME_ALLOWED * path[-1, STATION] / self.speed
        if self.speed < SLOWEST_COAST:
            drivers = steering, speed_driver(model, self.speed, throttle)
            return Plan(start, duration, Schedule.of(model.wheel_count), drivers, path)
        return Plan(start, duration, self._throttle(model, throttle, start[X]), (steering,), path)

    def _throttle(self, model: Model, throttle: float, start_x: float) -> Schedule:
        return Schedule.of(model.wheel_count, throttle=throttle)

    def metrics(self, run: Run) -> dict[str, float]:
        """How clean the run was."""
        lanes = self.lanes(run.vehicle)
        beyond = run.speed[run["x"] >= lanes[-1].end]
        return {
            "cones_hit": int(cones_hit(run, lanes).sum()),
            "final_offset": float(run["y"][-1] - lanes[-1].centre),
            "exit_speed": float(beyond[0]) if len(beyond) else math.nan,
        }

    def faults(self, run: Run) -> list[str]:
        """Say so if the vehicle did not get to the end."""
        if math.isnan(run.metrics["exit_speed"]):
            return [f"The vehicle got no further than x = {run['x'].max():.0f} m, so it did not finish the course."]
        return []


@parameters
class ObstacleAvoidance(DoubleLaneChange):
    """The shorter, sharper course of ISO 3888-2, known as the moose test. The throttle is released 2 m into it.

    Its parameters and metrics are those of `DoubleLaneChange`.
    """

    def layout(self, width: float) -> tuple[Lane, ...]:
        """Entry, side and exit lane of the course to the left. The side lane starts 1 m beyond the entry lane."""
        entry = 1.1 * width + 0.25
        side = Lane(25.5, 36.5, entry + 1, entry + width + 2)
        return Lane(0, 12, 0, entry), side, Lane(49, 61, 0, max(1.3 * width + 0.25, 3))

    def _throttle(self, model: Model, throttle: float, start_x: float) -> Schedule:
        release = (RELEASE_X - start_x) / self.speed
        return Schedule.of(model.wheel_count, (release, release + PEDAL_TIME), throttle=(throttle, 0.0))


def highest_clean_speed(
    vehicle: Vehicle,
    course: type[DoubleLaneChange] = DoubleLaneChange,
    *,
    direction: Direction = "left",
    **simulate_arguments: Any,
) -> Series:
    """Search, to 0.5 km/h, for the highest entry speed at which the driver hits no cone and does not tip over.

    Parameters
    ----------
    vehicle
        From `load_vehicle`.
    course
        The class `DoubleLaneChange` or `ObstacleAvoidance`.
    direction
        Of the first change.
    **simulate_arguments
        Passed to `simulate`, such as ``road=Road.named("wet")``.

    Returns
    -------
    Series
        Its metrics are `highest_clean_speed` and that run's own. Its runs are those tried, slowest first. If no speed
        is clean, or every one is, the speed is NaN and a note says so.
    """
    if not (isinstance(course, type) and issubclass(course, DoubleLaneChange)):
        raise InputError("course: give the class vl.DoubleLaneChange or vl.ObstacleAvoidance itself, with no speed.")
    tried: dict[float, Run] = {}
    low, high = math.nan, math.inf

    def attempt(speed: float) -> None:
        nonlocal low, high
        tried[speed] = run_quietly(vehicle, course(speed, direction=direction), **simulate_arguments)
        low, high = (speed, high if high > speed else math.inf) if _is_clean(tried[speed]) else (low, min(high, speed))

    for speed in COARSE_SPEEDS.tolist():
        failed_before = high > low and high < speed
        attempt(speed)
        if failed_before and high < speed:
            break
    while SPEED_RESOLUTION < high - low < math.inf:
        attempt((low + high) / 2)

    runs = [tried[speed] for speed in sorted(tried)]
    rows = [
        {"speed": speed, "clean": _is_clean(run), **run.metrics} for speed, run in zip(sorted(tried), runs, strict=True)
    ]
    title = f"{course.__name__} to the {direction}, {vehicle.name}"
    if not high - low < math.inf:
        note = "No speed was clean." if math.isnan(low) else f"Every speed was clean, up to {low / KPH:.0f} km/h."
        return Series(title, {"highest_clean_speed": math.nan}, runs, rows, plot_clean_speed, (note,))
    warn_once([tried[low]])
    return Series(title, {"highest_clean_speed": low, **tried[low].metrics}, runs, rows, plot_clean_speed)


def _is_clean(run: Run) -> bool:
    return run.metrics["cones_hit"] == 0 and not has_tipped(run)
