"""What a driver knows of a vehicle on a road. Every gain follows from this, so that no driver is tuned by hand."""

import math
from typing import Any, NamedTuple

from vehlib.compiled import Record, kernel
from vehlib.units import DEG
from vehlib.vehicle import Bicycle, Model, Vehicle

STEERING_LOCK = 35 * DEG
YAW_RATE_GAIN = 3.0
"""Steer for a yaw-rate error, in units of the steer that a neutral vehicle needs for that yaw rate."""
FULL_GAIN_SPEED = 15.0
"""Below this speed, in m/s, the vehicle follows its steering at once, and that gain grows no further."""
LEAST_LOAD = 0.5
"""However much lift there is, the driver counts on this share of the weight, so that the limit stays positive."""


def most_ay(model: Model, speed: float) -> float:
    """The lateral acceleration in m/s^2 at which the tires would slide, with the downforce at `speed`."""
    downforce = model.car.axles["downforce"].sum() * speed**2 / model.vehicle.mass
    return model.friction * float(max(model.normal_gravity + downforce, LEAST_LOAD * model.normal_gravity))


def least_radius(vehicle: Vehicle) -> float:
    """The radius of the CG's path at full lock and walking pace, m."""
    bicycle = Bicycle(vehicle)
    return math.hypot(bicycle.wheelbase / math.tan(STEERING_LOCK), Pose.of(bicycle, 0.0).rear)


def bicycle_on(model: Model, softening: float = 1.0) -> Bicycle:
    """The bicycle model with the cornering stiffness that the softest part of the road leaves, times `softening`."""
    road = model.car.roads[0]
    return Bicycle(model.vehicle, softening * road["stretches"]["stiffness"][: road["count"]].min())


@kernel
def steer_for(driver: Record, speed: float, curvature: float, yaw_rate_error: float) -> float:
    """(L + K v^2) times the curvature, and more for a yaw rate that falls short. Oversteer takes a firmer hand."""
    oversteer = max(-driver.understeer_gradient / driver.wheelbase, 0.0)
    gain = driver.wheelbase * (YAW_RATE_GAIN / max(speed, FULL_GAIN_SPEED) + 2.0 * oversteer * speed)
    return float((driver.wheelbase + driver.understeer_gradient * speed**2) * curvature + gain * yaw_rate_error)


class Pose(NamedTuple):
    """The bicycle model, solved for the yaw angle and the steer that keep the CG on a line y(x).

    With a prime for d/dx, its two equations become

        yaw + rear yaw' + swing yaw'' = y' + drift y''
        steer = L yaw' + twist yaw'' + K v^2 y''

    For two axles and front steering, `rear` is b, and `drift` times the curvature is the rear slip angle.
    """

    rear: Any
    swing: Any
    drift: Any
    twist: Any

    @classmethod
    def of(cls, bicycle: Bicycle, speed_squared: Any) -> "Pose":
        """The four coefficients at one speed."""
        c0, c1, c2, s0, s1 = bicycle.c0, bicycle.c1, bicycle.c2, bicycle.s0, bicycle.s1
        turning = c0 * s1 - c1 * s0
        mass, inertia = bicycle.mass * speed_squared / turning, bicycle.yaw_inertia * speed_squared / turning
        return cls((c2 * s0 - c1 * s1) / turning, inertia * s0, mass * s1, inertia * c0)
