"""Lane keeping: a linear-quadratic regulator (LQR) on the bicycle model, with feedforward for the bend."""

import functools
from dataclasses import KW_ONLY
from typing import Annotated, ClassVar

import numpy as np

from vehlib.compiled import Record, kernel, record
from vehlib.compiled.maths import clip
from vehlib.control.motion import motion_fields, observe
from vehlib.control.wheels import follow
from vehlib.errors import InputError
from vehlib.parameters import parameters, within
from vehlib.simulation import Controller, Hardware
from vehlib.simulation.actuators import MOST_ADDED_STEER
from vehlib.units import QUANTITIES, in_degrees, in_si
from vehlib.vehicle import Bicycle, Vehicle

SPEEDS = np.geomspace(2.0, 100.0, 12)
"""The gains are found at these speeds, in m/s, and joined by straight lines. Below the first it does not steer."""
INTEGRAL_TIME = 1.0
"""An offset that lasts this long costs as much again, s."""
FURTHEST = 2.0
"""A larger offset than this many tolerances counts as no more, so that a far lane is joined gently."""
NEAREST_TURN = 8.0
"""Slower than this, in m/s, the cost of steering stays as it is here, or the wheels would swing to their stops."""
LOOK_AHEAD = 0.4
"""The feedforward is for a curvature this share of the way to the one that the camera sees ahead."""
INTEGRAL, OFFSET, HEADING, VY, YAW_RATE, STEER, STATES = range(7)

QUANTITIES.update({
    "lane.offset": in_si("Offset seen by the camera", "m"),
    "lane.feedforward": in_degrees("Feedforward steer"),
    "lane.feedback": in_degrees("Feedback steer"),
})  # fmt: skip


@kernel
def keep_lane(own: Record, sensors: Record, action: Record) -> None:
    """One sample: the steer of the steady turn, less the gains times each state's distance from that turn."""
    observe(own, sensors)
    speed, own.offset = own.speed, sensors.lane_offset
    if speed < SPEEDS[0]:
        own.integral, own.feedforward, own.feedback, action.steer = 0.0, 0.0, 0.0, 0.0
        return
    curvature = sensors.lane_curvature
    steer_per_curvature = own.wheelbase + own.understeer_gradient * speed**2
    sideslip = (own.s0 * steer_per_curvature - own.c1 - own.mass * speed**2) * curvature / own.c0
    own.feedforward = steer_per_curvature * (curvature + LOOK_AHEAD * (sensors.lane_curvature_ahead - curvature))

    # The model's own lateral speed, driven by the measured steer and yaw rate. An implicit step suits any speed.
    balance = (speed * own.s0 * sensors.steer - (own.c1 + own.mass * speed**2) * own.yaw_rate) / own.c0
    own.model_vy = follow(own.model_vy, balance, own.step, own.mass * speed / own.c0)
    offset = clip(sensors.lane_offset, -own.reach, own.reach)
    if abs(offset) < own.reach and abs(action.steer) < MOST_ADDED_STEER:
        own.integral += own.step * offset
    errors = (
        own.integral,
        offset,
        sensors.lane_heading + sideslip,
        own.model_vy - speed * sideslip,
        own.yaw_rate - speed * curvature,
        sensors.steer - steer_per_curvature * curvature,
    )

    row = 0
    while row < len(SPEEDS) - 2 and speed > SPEEDS[row + 1]:
        row += 1
    along = min((speed - SPEEDS[row]) / (SPEEDS[row + 1] - SPEEDS[row]), 1.0)
    own.feedback = 0.0
    for state in range(len(errors)):
        own.feedback -= ((1.0 - along) * own.gains[row, state] + along * own.gains[row + 1, state]) * errors[state]
    action.steer = own.feedforward + own.feedback


@parameters
class LaneKeeping(Controller):
    """Steers along the manoeuvre's path, or along the x axis if it has none, on top of the driver's steer.

    It logs ``lane.offset``, ``lane.feedforward`` and ``lane.feedback``.

    Parameters
    ----------
    tolerance, effort
        LQR counts this offset, in m, as just as bad as the steer for this lateral acceleration, in m/s^2.
    sample_time
        In s.
    """

    label: ClassVar[str] = "lane"
    law = keep_lane
    signals: ClassVar[tuple[str, ...]] = ("offset", "feedforward", "feedback")
    needs_wheels: ClassVar[bool] = False

    _: KW_ONLY
    tolerance: Annotated[float, within(0.01, 10, "m")] = 0.2
    effort: Annotated[float, within(0.05, 20, "m/s^2")] = 1.0

    def gains(self, vehicle: Vehicle, speed: float, lag: float = 0.065) -> np.ndarray:
        """The gains on the offset's integral, offset, heading, vy, yaw rate and steer, which follows with `lag` (s)."""
        from scipy.linalg import solve_continuous_are  # slow to import

        if not speed > 0:
            raise InputError(f"speed: {speed:g} m/s is not forward. Give a positive speed.")
        bicycle, a, b = Bicycle(vehicle), np.zeros((STATES, STATES)), np.zeros((STATES, 1))
        a[INTEGRAL, OFFSET], a[OFFSET, HEADING], a[OFFSET, VY], a[HEADING, YAW_RATE] = 1, speed, 1, 1
        a[VY:STEER, VY:STEER], a[VY:STEER, STEER] = bicycle.matrices(speed)
        a[STEER, STEER], b[STEER] = -1 / lag, 1 / lag
        drift = a[OFFSET] * 0.5 * INTEGRAL_TIME  # the offset's rate is weighed too, which damps the approach
        q = (np.diag([INTEGRAL_TIME**-2, 1, 0, 0, 0, 0]) + np.outer(drift, drift)) / self.tolerance**2
        per_ay = bicycle.wheelbase / max(speed, NEAREST_TURN) ** 2 + max(bicycle.understeer_gradient, 0)
        r = (self.effort * per_ay) ** -2
        return np.asarray(b.T @ solve_continuous_are(a, b, q / r, [[1.0]]))[0]

    def start(self, vehicle: Vehicle, hardware: Hardware) -> np.ndarray:
        """Solve for the gains."""
        return record(
            **motion_fields(vehicle, hardware, self.sample_time),
            **dict.fromkeys(("offset", "integral", "model_vy", "feedforward", "feedback"), 0.0),
            gains=_schedule(self, vehicle, hardware.steer_lag + hardware.delay + self.sample_time / 2),
            reach=FURTHEST * self.tolerance,
        )


@functools.lru_cache(maxsize=32)
def _schedule(controller: LaneKeeping, vehicle: Vehicle, lag: float) -> np.ndarray:
    return np.array([controller.gains(vehicle, speed, lag) for speed in SPEEDS])
