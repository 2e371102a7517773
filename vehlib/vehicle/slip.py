"""The slip that a tire feels: lagged while it rolls, and held by its carcass at rest.

The textbook slip, sliding speed over rolling speed, has no value at rest. So each direction has a state, the carcass
deflection over the relaxation length, with

    length * d(deflection)/dt = sliding speed - renewal speed * deflection.

The renewal speed is the rolling speed, as in the usual relaxation equation, until the tread slides; then it rises so
that the deflection stays bounded. At rest nothing is renewed and the tire is a spring.
"""

import math
from typing import Any

import numpy as np

from vehlib.compiled import Record, kernel
from vehlib.compiled.maths import atan, clip, cos, hypot, sin
from vehlib.road import Surface, surface_under
from vehlib.vehicle.kinematics import rotate
from vehlib.vehicle.state import YAW, Car, X, Y, side_of, wheel_states

SLOWEST_SLIP_SPEED = 0.1
"""Logged slips divide by at least this speed, so that they stay finite at rest, m/s."""
LOW_SPEED = 2.5
"""Below this rolling speed, in m/s, the tire turns into a spring and a damper. It damps a car at rest critically."""
MAX_DEFLECTION = 2.0
"""The bound on the deflection, as a multiple of the slip at which a linear tire would reach the peak force."""
REST_DEFLECTION = 0.015
"""How far a tire with no relaxation length gives before it slides from rest, m."""
FASTEST_RENEWAL = 1000.0
"""Bounds the deflection's rate, in 1/s, where it is far too quick to matter and would only shorten the steps."""


@kernel
def slips(tread_speed: Any, vx: Any, vy: Any) -> tuple[Any, Any]:
    """The textbook slips of a wheel: kappa = (Re omega - Vx)/|Vx| and alpha = atan(Vy/|Vx|)."""
    per_speed = 1.0 / clip(abs(vx), SLOWEST_SLIP_SPEED, math.inf)
    return (tread_speed - vx) * per_speed, atan(vy * per_speed)


@kernel
def renewal_speed(axle: Record, road: Surface, vx: float, sliding_x: float, sliding_y: float) -> float:
    """|Vx| while the tread grips, blending into the speed that holds the deflection at its bound."""
    sliding_squared = (sliding_x * axle.per_max_slip_x) ** 2 + (sliding_y * axle.per_max_slip_y) ** 2
    sliding_squared *= (road.stiffness / road.grip) ** 2
    return math.sqrt(math.sqrt(vx**4 + sliding_squared**2))


@kernel
def felt_slip(
    sliding: float, vx: float, renewal: float, deflection: float, length: float, lags: bool
) -> tuple[float, float]:
    """The slip to give to the tire law in one direction, and the rate of that direction's deflection."""
    unsettled = sliding - renewal * deflection  # zero in the steady state
    per_speed = 1.0 / max(renewal, LOW_SPEED)
    rolling = renewal * per_speed  # 1 at speed, 0 at rest

    slip = sliding * (1.0 / max(abs(vx), LOW_SPEED)) + (1.0 - rolling) * deflection
    if lags:  # at speed this leaves the deflection, plus whatever slip lies beyond its bound
        slip -= rolling * unsettled * per_speed
    return slip, unsettled / max(length, renewal * (1 / FASTEST_RENEWAL))


@kernel
def set_slips(car: Car, state: np.ndarray, wheels: np.ndarray, rates: np.ndarray) -> None:
    """Set the road under each wheel, the slips that its tire feels, and the rates of its deflections."""
    spin, deflection_x, deflection_y, _ = wheel_states(state, len(wheels))
    _, rate_x, rate_y, _ = wheel_states(rates, len(wheels))
    cos_yaw, sin_yaw = (1.0, 0.0) if car.roads[0].is_constant else (cos(state[YAW]), sin(state[YAW]))
    for i, wheel in enumerate(wheels):
        axle, vx = car.axles[i // 2], wheel.wheel_vx
        wheel.wheel_speed = spin[i] if car.body[0].speed_is_free else vx / axle.wheel_radius
        sliding_x = axle.wheel_radius * spin[i] - vx if car.body[0].speed_is_free else 0.0
        sliding_y = wheel.wheel_vy
        wheel.sliding_speed = hypot(sliding_x, sliding_y)

        ahead, left = rotate(axle.x, side_of(i) * axle.half_track, cos_yaw, sin_yaw)
        surface = surface_under(car.roads[i // 2], state[X] + ahead, state[Y] + left, wheel.sliding_speed)
        wheel.grip, wheel.stiffness = surface

        renewal = renewal_speed(axle, surface, vx, sliding_x, sliding_y)
        wheel.felt_kappa, rate_x[i] = felt_slip(sliding_x, vx, renewal, deflection_x[i], axle.length_x, axle.lags_x)
        wheel.felt_tan_alpha, rate_y[i] = felt_slip(sliding_y, vx, renewal, deflection_y[i], axle.length_y, axle.lags_y)
