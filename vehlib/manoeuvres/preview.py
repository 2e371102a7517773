"""A driver who plans the steering for a whole path on the bicycle model, and corrects it on the way."""

import numpy as np

from vehlib.compiled import Record, kernel, record
from vehlib.compiled.maths import clip, cos, hypot, sin, smoothstep
from vehlib.manoeuvres.feel import STEERING_LOCK, Pose, bicycle_on, most_ay, steer_for
from vehlib.simulation import Command, Driver, View
from vehlib.simulation.path import CURVATURE, HEADING, PATH_Y, STATION, from_path, path_at
from vehlib.units import DEG
from vehlib.vehicle import Bicycle, Model
from vehlib.vehicle.kinematics import rotate

PLANNED_CURVATURE, PLANNED_TURNING, PLANNED_STEER = range(5, 8)
"""The columns that the driver adds to a path: the curvature to aim for, the yaw angle for each metre, and the steer."""

CORRECTION_TIME = 0.3
"""The driver steers back to the path, critically damped, over this time in s plus half the vehicle's own lag."""
FASTEST_STEERING = 2.0
"""The plan leaves out wiggles of the path above about this frequency in Hz, or shorter than half a wheelbase."""
FADED = 6.0
"""At this many times that frequency nothing is left of them: less than a part in ten million."""
GRIP_USED = 0.95
"""The driver asks for no more than this share of the road's friction."""
SOFTENING = 0.4
"""Force over slip angle falls by this share at the limit, and with the square of the grip used below it."""
LARGEST_SLIP = 8 * DEG
"""The driver steers into any rear slip beyond this, or beyond that which the road's friction can use."""
COUNTERSTEER_SPEED = 10.0
"""Countersteer fades out below this speed, where a tight turn looks like a slide, m/s."""
MEMORY_TIME = 3.0
"""A vehicle forgets its past steering within this time in s, plus `MEMORY_LENGTH` wheelbases."""
MEMORY_LENGTH = 5.0
STATION_RATE = 5.0
"""How fast the driver's place on the path catches up with the vehicle, 1/s."""
SLOWEST = 1.0
"""The course of a slower vehicle is judged as if it had this speed, m/s."""
TIME_ALLOWED = 2.0
"""A run gives up after this multiple of the time that its path takes at the entry speed."""
SAME_POINT = 1e-6
"""Points closer than this are one, m."""


def path_through(x: np.ndarray, y: np.ndarray, spacing: float = 0.1) -> np.ndarray:
    """The table of a smooth path through the points (x, y), with a row every `spacing` metres."""
    from scipy.interpolate import CubicSpline  # slow to import

    points = x + 1j * y
    chords = _lengths(points)
    distinct = np.diff(chords, prepend=-np.inf) > SAME_POINT
    spline = CubicSpline(chords[distinct], points[distinct], bc_type="natural")
    return path_along(spline(np.linspace(0, chords[-1], max(int(chords[-1] / spacing), 1) + 2)))


def path_along(points: np.ndarray) -> np.ndarray:
    """The table of a curve that is already smooth and finely sampled, as x + iy."""
    arc, tangent = _lengths(points), np.gradient(points, edge_order=2)
    heading = np.unwrap(np.angle(tangent))
    curvature = np.gradient(heading, edge_order=2) / np.maximum(abs(tangent), SAME_POINT)
    station = np.linspace(0, arc[-1], len(arc))
    columns = (np.interp(station, arc, column) for column in (points.real, points.imag, heading, curvature))
    return np.column_stack([station, *columns])


def _lengths(points: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], abs(np.diff(points)).cumsum()])


def mirrored(path: np.ndarray, sign: float) -> np.ndarray:
    """The path itself for a `sign` of 1, and its mirror image in y = 0 for -1."""
    return path * np.where(np.arange(path.shape[1]) < PATH_Y, 1.0, sign)


@kernel
def follow_path(driver: Record, path: np.ndarray, view: View) -> Command:
    """Steer as planned, corrected for the offset, the course and the yaw rate. The memory is the place on the path."""
    station = view.memory
    heading = path_at(path, station, HEADING)
    ahead, offset = from_path(path, station, view.x, view.y)
    progress, drift = rotate(view.vx, view.vy, cos(view.yaw - heading), sin(view.yaw - heading))
    turning = path_at(path, station, PLANNED_TURNING)
    # Rear steering first swings the CG the wrong way. So judge the course at the point that the vehicle turns about.
    drift -= min(driver.rear, 0.0) * (view.yaw_rate - view.vx * turning)

    # The curvature that leads back to the path, as far as the grip allows. From far off, approach at a set angle.
    speed = max(hypot(view.vx, view.vy), SLOWEST)
    reach = hypot(speed * driver.correction_time, driver.wheelbase)
    planned, most = path_at(path, station, PLANNED_CURVATURE), driver.most_ay / speed**2
    far = min(reach, 2.0 * most * reach**2)
    wish = planned - (clip(offset, -far, far) + 2.0 * reach * drift / speed) / reach**2
    correction = clip(wish, -most, most) - planned

    yaw_rate_error = view.vx * (turning + correction) - view.yaw_rate
    rear_slip = (view.vy - driver.rear * view.yaw_rate) / speed
    slide = (rear_slip - clip(rear_slip, -driver.most_slip, driver.most_slip)) * smoothstep(speed / COUNTERSTEER_SPEED)
    steer = path_at(path, station, PLANNED_STEER) + steer_for(driver, speed, correction, yaw_rate_error)
    steer = clip(steer + driver.countersteer * slide, -STEERING_LOCK, STEERING_LOCK)
    return Command(driver.hands_on * steer, 0.0, 0.0, progress + STATION_RATE * ahead, station >= path[-1, STATION])


def _planned(model: Model, bicycle: Bicycle, speed: float, curvature: np.ndarray, spacing: float) -> np.ndarray:
    """The three planned columns: the equations of `Pose`, solved for each wavelength of the curvature."""
    from scipy import fft  # slow to import

    margin = int((MEMORY_TIME * speed + MEMORY_LENGTH * model.vehicle.wheelbase) / spacing)
    size = fft.next_fast_len(len(curvature) + 2 * margin, real=True)
    shortest = np.hypot(speed / FASTEST_STEERING, model.vehicle.wheelbase / 2)
    waves = fft.rfftfreq(size, spacing)[: int(FADED * size * spacing / shortest)]
    held = curvature.take(np.arange(size) - margin, mode="clip")  # its first and last values fill the margins
    aim = fft.rfft(held)[: len(waves)] * np.exp(-((waves * shortest) ** 2) / 2)

    d_dx, axles = 2j * np.pi * waves, model.car.axles
    speed_squared = speed**2 * (1 + d_dx * (axles["length_y"] * axles["lags_y"]).mean())  # a lagging tire is softer
    pose = Pose.of(bicycle, speed_squared)
    turning = aim * (1 + pose.drift * d_dx) / (1 + (pose.rear + pose.swing * d_dx) * d_dx)
    steer = (bicycle.wheelbase + pose.twist * d_dx) * turning + bicycle.understeer_gradient * speed_squared * aim
    return np.asarray(fft.irfft([aim, turning, steer], size)[:, margin : margin + len(curvature)].T)


def preview_driver(model: Model, speed: float, path: np.ndarray, hands_off: bool = False) -> tuple[Driver, np.ndarray]:
    """A driver who follows `path` to its end at about `speed`, and the table to put in the `Plan`."""
    limit = most_ay(model, speed)
    tightest = limit / speed**2
    curvature = np.clip(path[:, CURVATURE], -GRIP_USED * tightest, GRIP_USED * tightest)
    bicycle = bicycle_on(model, 1 - SOFTENING * (np.abs(curvature).max() / tightest) ** 2)
    pose = Pose.of(bicycle_on(model), speed**2)
    settings = record(
        wheelbase=bicycle.wheelbase,
        understeer_gradient=bicycle.understeer_gradient,
        rear=pose.rear,
        correction_time=CORRECTION_TIME + abs(pose.drift) / speed / 2,
        most_ay=GRIP_USED * limit,
        most_slip=min(abs(pose.drift) * tightest / (1 - SOFTENING), LARGEST_SLIP),
        countersteer=np.sign(bicycle.wheelbase),
        hands_on=float(not hands_off),
    )
    table = np.column_stack([path, _planned(model, bicycle, speed, curvature, path[1, STATION])])
    return Driver(follow_path, settings, memory_scale=10.0), table
