"""Following a path that the user gives."""

import functools
from dataclasses import KW_ONLY
from typing import Annotated, Any

import numpy as np
import pydantic

from vehlib.errors import InputError
from vehlib.manoeuvres.cruise import cruise, speed_driver
from vehlib.manoeuvres.direction import Turning
from vehlib.manoeuvres.feel import least_radius
from vehlib.manoeuvres.preview import TIME_ALLOWED, mirrored, path_along, path_through, preview_driver
from vehlib.parameters import parameters, within
from vehlib.simulation import Plan, Run, Schedule
from vehlib.simulation.manoeuvre import MAX_DURATION, ForwardSpeed
from vehlib.simulation.path import CURVATURE, HEADING, PATH_X, PATH_Y, STATION
from vehlib.units import QUANTITIES, in_si
from vehlib.vehicle import Model, Vehicle
from vehlib.vehicle.state import YAW, X, Y

PATH_LENGTHS = (1.0, 100_000.0)
"""In m. The table of the longest path takes 40 MB."""
OFF_PATH = 1.75
"""A vehicle this far from the path, half a motorway lane, has left it, m."""
WIGGLE_FREQUENCY = 1.2
"""The driver takes wiggles quicker than this in Hz, or shorter than a wheelbase, for errors in the points."""
REACH = 4
"""The filter that removes them feels nothing from further than this many of their wavelengths."""

QUANTITIES.update(
    peak_lateral_error=in_si("Peak lateral error", "m"),
    rms_lateral_error=in_si("RMS lateral error", "m"),
)


def _numbers(value: Any) -> tuple[float, ...]:
    try:
        values = np.array(value, float)
    except (TypeError, ValueError):
        values = np.array(np.nan)
    if values.ndim != 1 or not np.isfinite(values).all():
        raise InputError("give a list or array of finite numbers, one for each point of the path.")
    return tuple(values.tolist())


Numbers = Annotated[Any, pydantic.PlainValidator(_numbers)]


def _smoothed(path: np.ndarray, wavelength: float) -> np.ndarray:
    """The path without its wiggles that are shorter than `wavelength`, such as rounding or a GPS receiver's noise."""
    from scipy import fft  # slow to import

    points, rows = path[:, PATH_X] + 1j * path[:, PATH_Y], max(int(wavelength / path[1, STATION]), 3)
    # The filter looks past both ends. The vehicle comes from a straight, and the last bend goes on as it is.
    margin, last = REACH * rows, points[-rows:]
    beyond = np.arange(fft.next_fast_len(len(points) + 2 * margin) - len(points) - margin)
    bend = np.polyval(np.polyfit(np.arange(-len(last), 0), last, 2), beyond)
    longer = np.concatenate([np.pad(points, (margin, 0), "reflect", reflect_type="odd"), bend])
    chord = np.linspace(longer[0], longer[-1], len(longer))
    smooth = chord + fft.ifft(fft.fft(longer - chord) / (1 + np.square(fft.fftfreq(len(longer)) * rows) ** 2))
    return path_along(smooth[margin:][: len(points)])


@parameters
class FollowPath(Turning):
    """At a held speed, a driver steers along a smooth curve through your points, from the first to the last.

    Its metrics are the CG's `peak_lateral_error`, `rms_lateral_error` and `final_offset` from the path. The driver
    cuts across wiggles too quick to steer, so the points may be rounded or measured.

    Parameters
    ----------
    speed
        In m/s.
    x, y
        The points, m.
    offset
        Start this far to the left of the path, m.
    hands_off
        The driver holds the speed but does not steer, so that a controller can.
    direction
        ``"left"`` is the path as given, and ``"right"`` its mirror image in y = 0.
    """

    speed: ForwardSpeed
    x: Numbers
    y: Numbers
    _: KW_ONLY
    offset: Annotated[float, within(-100, 100, "m")] = 0.0
    hands_off: bool = False

    def __post_init__(self) -> None:
        """Check that the points make a path."""
        if len(self.x) != len(self.y):
            raise InputError(f"x has {len(self.x)} points and y has {len(self.y)}. Give as many of each.")
        length = np.hypot(np.diff(self.x), np.diff(self.y)).sum()
        if not PATH_LENGTHS[0] <= length <= PATH_LENGTHS[1]:
            raise InputError(f"x, y: the path is {length:.3g} m long. Give one of 1 m to 100 km, in metres.")

    def __repr__(self) -> str:
        return f"FollowPath(speed={self.speed:g}, {len(self.x)} points, direction={self.direction!r})"

    @functools.cached_property
    def path(self) -> np.ndarray:
        """The table of the path, with the columns of `vehlib.simulation.path`."""
        return mirrored(path_through(np.array(self.x), np.array(self.y)), self.sign)

    def _line(self, vehicle: Vehicle) -> np.ndarray:
        wavelength = max(self.speed / WIGGLE_FREQUENCY, vehicle.wheelbase)
        return mirrored(_smoothed(mirrored(self.path, self.sign), wavelength), self.sign)  # exact mirror images

    def plan(self, model: Model) -> Plan:
        """Start on the path, and give it to the driver."""
        steering, table = preview_driver(model, self.speed, self._line(model.vehicle), self.hands_off)
        start, throttle = cruise(model, self.speed)
        first, offset = table[0], self.sign * self.offset
        start[X] = first[PATH_X] - offset * np.sin(first[HEADING])
        start[Y], start[YAW] = first[PATH_Y] + offset * np.cos(first[HEADING]), first[HEADING]
        duration = min(TIME_ALLOWED * self.path[-1, STATION] / self.speed, MAX_DURATION)
        drivers = steering, speed_driver(model, self.speed, throttle)
        return Plan(start, duration, Schedule.of(model.wheel_count), drivers, table)

    def lateral_error(self, run: Run) -> np.ndarray:
        """How far the CG is to the left of the nearest point of the path at each sample, m."""
        from scipy.spatial import KDTree  # slow to import

        points, line = np.column_stack([run["x"], run["y"]]), self.path[:, [PATH_X, PATH_Y]]
        nearest = KDTree(line).query(points)[1]
        (to_x, to_y), heading = (points - line[nearest]).T, self.path[nearest, HEADING]
        return np.asarray(to_y * np.cos(heading) - to_x * np.sin(heading))

    def metrics(self, run: Run) -> dict[str, float]:
        """How closely it followed."""
        error = self.lateral_error(run)
        return {
            "peak_lateral_error": float(np.abs(error).max()),
            "rms_lateral_error": float(np.sqrt(np.mean(error**2))),
            "final_offset": float(error[-1]),
        }

    def faults(self, run: Run) -> list[str]:
        """Say so if it left the path, or did not reach the end."""
        allowed = OFF_PATH + abs(self.offset)
        if (error := run.metrics["peak_lateral_error"]) > allowed:
            cause, radius = "It is too fast for a bend, or was not steered", least_radius(run.vehicle)
            if np.abs(self._line(run.vehicle)[:, CURVATURE]).max() * radius > 1:
                cause = f"A bend is tighter than the radius of {radius:.1f} m on which it turns at full lock"
            return [f"The vehicle strayed {error:.1f} m from the path. {cause}."]
        if np.hypot(run["x"][-1] - self.path[-1, PATH_X], run["y"][-1] - self.path[-1, PATH_Y]) > 2 * allowed:
            return ["The vehicle did not reach the end of the path."]
        return []
