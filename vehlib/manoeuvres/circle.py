"""Steady cornering at rising lateral acceleration, modelled on ISO 4138."""

import math
from dataclasses import KW_ONLY
from typing import Annotated, Any

import numpy as np

from vehlib.compiled import Record, kernel, record
from vehlib.compiled.maths import clip, hypot, smoothstep
from vehlib.errors import InputError
from vehlib.manoeuvres.cruise import WHEELSPIN, cruise, throttle_for, throttle_per_acceleration
from vehlib.manoeuvres.direction import DIRECTIONS, Amplitude, Turning, require_free_speed
from vehlib.manoeuvres.feel import STEERING_LOCK, Pose, bicycle_on, most_ay, steer_for
from vehlib.manoeuvres.rollover import load_transfer_ratio
from vehlib.manoeuvres.series import Series, has_tipped, mean_metrics, rows_of, run_quietly, warn_once
from vehlib.parameters import parameters, within
from vehlib.plots.manoeuvres import plot_steady_circle
from vehlib.simulation import Command, Driver, Plan, Run, Schedule, View
from vehlib.simulation.manoeuvre import ForwardSpeed
from vehlib.vehicle import Bicycle, Model, Vehicle

USUAL_RADIUS, LARGEST_RADIUS = 100.0, 2000.0
Radius = Annotated[float, within(3, LARGEST_RADIUS, "m")]
LARGEST_STEP, FEWEST_STEPS = 0.5, 20
"""The steps of lateral acceleration are at most this in m/s^2, and at least this many reach the road's friction."""
OVERRUN = 1.5
"""The steps go on to this multiple of the road's friction, unless the vehicle gives up first."""
STEP_TIME = 6.0
"""Half of it to reach the next step and half to settle there, s. A first step turns in, and is not measured."""
TRIM_RATE = 2.0
"""How fast the driver trims out an error in the radius, 1/s."""
LOST = 0.25
"""The run ends when the curvature or the speed is off by this share, or the rear slides by this many radians."""
STEADY = 0.02
"""The share by which a steady turn may miss its radius and ay = v r, change in a second, or speed up against ay."""
GRADIENTS = {"understeer_gradient": "understeer_angle", "sideslip_gradient": "sideslip", "roll_gradient": "roll"}
"""Each gradient is the slope of a signal against the lateral acceleration."""
LINEAR_RANGE = 0.4
"""Gradients are fitted up to this share of the highest steady lateral acceleration."""
LEVEL = 0.001
"""The lateral acceleration has stopped rising when a step adds less than this share."""
NEAR_LIMIT = 0.85
"""A vehicle is at its limit when an axle uses this share of its friction, or this share of the load has moved."""


@kernel
def _step_at(time: float) -> float:
    """0 at the start, 1 after half a `STEP_TIME`, 2 after one and a half, and so on."""
    steps = time / STEP_TIME
    return float(np.floor(steps) + smoothstep(2.0 * (steps - np.floor(steps))))


@kernel
def climb_steps(driver: Record, _: np.ndarray, view: View) -> Command:
    """Hold the speed of each step, and end the run once the vehicle slides or cannot keep that speed."""
    speed = driver.first_speed * math.sqrt(max(driver.climbs * _step_at(view.time) - 1.0, 1.0))
    throttle, memory_rate = throttle_for(driver, speed, view)
    lost = abs(view.vy - driver.rear * view.yaw_rate) > LOST * speed or view.vx < (1.0 - LOST) * speed
    return Command(0.0, throttle, 0.0, memory_rate, lost)


@kernel
def hold_radius(driver: Record, _: np.ndarray, view: View) -> Command:
    """A PI law on the yaw rate, until it is time to hold the wheel still. The memory is the integral part."""
    speed, curvature = hypot(view.vx, view.vy), driver.curvature * min(_step_at(view.time), 1.0)
    error = speed * curvature - view.yaw_rate
    active = smoothstep(driver.until - view.time)
    wish = view.memory + steer_for(driver, driver.speed, curvature, active * error)
    steer = clip(wish, -STEERING_LOCK, STEERING_LOCK)
    trim = steer_for(driver, driver.speed, error / driver.speed, error) + steer - wish
    lost = view.time > STEP_TIME and active > 0.0 and abs(error) > LOST * abs(speed * curvature)
    return Command(steer, 0.0, 0.0, active * TRIM_RATE * trim, lost)


def radius_driver(model: Model, curvature: float, speed: float, until: float = math.inf) -> Driver:
    """A driver who turns in over 3 s and holds `curvature`, with the gains for `speed`, and is still at `until`."""
    bicycle = bicycle_on(model)
    feel = {"wheelbase": bicycle.wheelbase, "understeer_gradient": bicycle.understeer_gradient}
    return Driver(hold_radius, record(**feel, curvature=curvature, speed=speed, until=until), memory_scale=0.01)


def is_steady(run: Run, curvature: float | None) -> np.ndarray:
    """Whether each sample lies in a steady turn, and on the circle of this `curvature` if one is given."""
    if len(run["time"]) < 2:
        return np.zeros(len(run["time"]), bool)
    steady = np.abs(run["ay"] - run["vx"] * run["yaw_rate"]) < STEADY * np.abs(run["ay"])
    for name, scale in (("yaw_rate", "yaw_rate"), ("vx", "ay")):
        steady &= np.abs(np.gradient(run[name], run["time"])) < STEADY * np.abs(run[scale])
    if curvature is not None:
        steady &= np.abs(run["yaw_rate"] - curvature * run.speed) < STEADY * abs(curvature) * run.speed
    return np.asarray(steady)


@parameters
class SteadyCircle(Turning):
    """Hold the radius, the steer or the speed, and raise the lateral acceleration in steps until the limit.

    Its metrics are the slopes against ay in the linear range, `understeer_gradient`, `roll_gradient` and
    `sideslip_gradient`, and `limit_ay`. That is the highest steady ay before the vehicle runs wide, spins,
    spins a wheel or tips. It is NaN if power or steering runs out first.
    The sideslip gradient depends on what is held.

    Parameters
    ----------
    radius, steer, speed
        Give the one to hold, in m, rad or m/s. With none, the radius is 100 m.
    direction
        ``"left"`` or ``"right"``.
    """

    _: KW_ONLY
    radius: Radius | None = None
    steer: Amplitude | None = None
    speed: ForwardSpeed | None = None

    def __post_init__(self) -> None:
        """Check that one thing is held."""
        if [self.radius, self.steer, self.speed].count(None) < 2:
            raise InputError("give one of radius, steer and speed. The other two change as the turn gets harder.")

    @property
    def _curvature(self) -> float | None:
        return None if self.steer or self.speed else self.sign / (self.radius or USUAL_RADIUS)

    def plan(self, model: Model) -> Plan:
        """Size the steps from the road's friction."""
        bicycle, grip = bicycle_on(model), most_ay(model, self.speed or 0.0)
        step = min(LARGEST_STEP, grip / FEWEST_STEPS)
        schedule, steering = Schedule.of(model.wheel_count), []
        if self.speed:
            first_speed, count = self.speed, math.ceil(OVERRUN * grip / step)
            schedule = self._steer_steps(model, bicycle, self.speed, step * np.r_[0, 1, 1:count])
        else:
            require_free_speed(model, "speed up on a circle")
            radius = abs(bicycle.wheelbase) / math.tan(self.steer) if self.steer else self.radius or USUAL_RADIUS
            if radius > LARGEST_RADIUS:
                raise InputError(f"steer: it turns on a radius of {radius:.0f} m. Steer more.")
            first_speed = math.sqrt(step * radius)
            count = math.ceil(OVERRUN * most_ay(model, math.sqrt(2 * grip * radius)) / step)
            if self.steer:  # understeer widens the circle, so the limit takes more speed
                count *= 2
                schedule = Schedule.of(model.wheel_count, (0, STEP_TIME / 2), (0, self.sign * self.steer))
            else:
                steering = [radius_driver(model, self.sign / radius, math.sqrt(grip * radius / 2))]
        start, throttle = cruise(model, first_speed)
        settings = record(
            first_speed=first_speed,
            climbs=float(not self.speed),
            rear=Pose.of(bicycle, 0.0).rear,
            throttle_per_acceleration=throttle_per_acceleration(model),
        )
        return Plan(start, count * STEP_TIME, schedule, (Driver(climb_steps, settings, throttle), *steering))

    def _steer_steps(self, model: Model, bicycle: Bicycle, speed: float, ay: np.ndarray) -> Schedule:
        """The linear model's steer for each `ay`, and ever more toward the limit, where the tires soften."""
        if speed >= bicycle.critical_speed:
            raise InputError(
                f"speed: above its critical speed of {bicycle.critical_speed:.1f} m/s this vehicle has no stable turn "
                "with the steer held. Go slower, or hold the radius."
            )
        grip = most_ay(model, speed)
        steer = np.abs(bicycle.steer_for(ay, speed)) + bicycle.mass * grip / bicycle.c0 * (ay / grip) ** 6
        corners = self.sign * np.sign(bicycle.wheelbase) * np.minimum(steer, STEERING_LOCK).repeat(2)[1:]
        return Schedule.of(model.wheel_count, STEP_TIME / 2 * np.arange(len(corners)), corners)

    def points(self, run: Run) -> dict[str, np.ndarray]:
        """The signals at the end of each step that settled, up to the highest, with the signs of a left turn."""
        ends = np.searchsorted(run["time"], np.arange(2 * STEP_TIME, run["time"][-1] + 1e-6, STEP_TIME), "right") - 1
        ends = ends[is_steady(run, self._curvature)[ends]]
        ends = ends[: np.argmax(np.abs(run["ay"][ends])) + 1] if len(ends) else ends
        points = {name: self.sign * run[name][ends] for name in ("ay", "steer", "sideslip", "roll", "yaw_rate")}
        kinematic = np.arctan(Bicycle(run.vehicle).wheelbase * points["yaw_rate"] / run["vx"][ends])
        speed = run.speed[ends]
        return {
            **points,
            "speed": speed,
            "radius": speed / points["yaw_rate"],
            "understeer_angle": points["steer"] - kinematic,
        }

    def metrics(self, run: Run) -> dict[str, float]:
        """The three gradients, and the limit."""
        points = self.points(run)
        linear = points["ay"] <= LINEAR_RANGE * points["ay"].max(initial=0)
        gradients = {
            name: float(np.polyfit(points["ay"][linear], points[angle][linear], 1)[0]) if linear.sum() > 1 else math.nan
            for name, angle in GRADIENTS.items()
        }
        return {**gradients, "limit_ay": self._limit(run)}

    def _limit(self, run: Run) -> float:
        steady_ay = np.where(is_steady(run, self._curvature), np.abs(run["ay"]), 0)
        top = steady_ay.argmax()
        used = [abs(load_transfer_ratio(run)[top])]
        by_axle = (run[name][top].reshape(-1, 2) for name in ("fx", "fy", "fz", "grip"))
        for axle, fx, fy, fz, grip in zip(run.vehicle.axles, *by_axle, strict=True):
            if axle.tire.saturates and fz.any():
                _, _, mu_x, mu_y = axle.tire.characteristics(fz[fz > 0])
                used.append(np.hypot(fx[fz > 0] / mu_x, fy[fz > 0] / mu_y).sum() / (fz @ grip))
        front_slip, *_, rear_slip = np.abs(run["alpha"][-1])
        spun = rear_slip > max(LOST / 2, front_slip)
        step_before = np.interp(run["time"][-1] - STEP_TIME, run["time"], np.abs(run["ay"]))
        still_rising = steady_ay[-1] > (1 + LEVEL) * step_before
        no_grip_left = max(used) > NEAR_LIMIT or run["kappa"][top].max() > WHEELSPIN
        reached = spun or has_tipped(run) or (no_grip_left and not still_rising)
        return float(steady_ay[top]) if steady_ay[top] and reached else math.nan

    def faults(self, run: Run) -> list[str]:
        """Say which figures are missing, and why."""
        missing = math.isnan(run.metrics["understeer_gradient"] + run.metrics["limit_ay"])
        if missing and np.abs(run["steer"]).max() >= STEERING_LOCK and not self.steer:
            cure = "Go faster" if self.speed else "Give a larger radius"
            return [f"The steering reached full lock before this run gave all its figures. {cure}."]
        if math.isnan(run.metrics["understeer_gradient"]):
            return ["Too few turns were steady to give gradients. They need a level road and power to speed up."]
        if math.isnan(run.metrics["limit_ay"]):
            return ["The vehicle had grip to spare in its last steady turn, so this run does not give its limit."]
        return []


def steady_circle(
    vehicle: Vehicle,
    *,
    radius: float | None = None,
    steer: float | None = None,
    speed: float | None = None,
    **simulate_arguments: Any,
) -> Series:
    """`SteadyCircle` in both directions, with a row for each steady turn and the mean of their metrics.

    Give one of `radius`, `steer` and `speed` to hold. `simulate_arguments` are passed to `simulate`.
    """
    circles = [SteadyCircle(radius=radius, steer=steer, speed=speed, direction=way) for way in DIRECTIONS]
    runs = [run_quietly(vehicle, circle, **simulate_arguments) for circle in circles]
    rows = [
        {"direction": circle.direction, **row}
        for circle, run in zip(circles, runs, strict=True)
        for row in rows_of(circle.points(run))
    ]
    warn_once(runs)
    names = ("understeer_gradient", "roll_gradient", "sideslip_gradient", "limit_ay")
    notes = tuple(dict.fromkeys(text for run in runs for text in run.warnings))
    return Series(f"Steady circle, {vehicle.name}", mean_metrics(runs, names), runs, rows, plot_steady_circle, notes)
