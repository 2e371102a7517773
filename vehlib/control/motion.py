"""What the sensors tell of the whole vehicle: the turn that the driver asks for, its sideslip, and its grip.

Everything is measured against the linear bicycle model. While the readings fit it, the tires have grip to spare.
"""

import math
from typing import Any

from vehlib.compiled import Record, kernel
from vehlib.compiled.maths import clip, hypot, smoothstep
from vehlib.control.speed import observe_speed, speed_fields
from vehlib.control.wheels import CRAWL, SMOOTHING, follow, observe_wheels, wheel_fields
from vehlib.simulation.hardware import Hardware
from vehlib.units import DEG, G
from vehlib.vehicle import Bicycle, Vehicle
from vehlib.vehicle.state import side_of

SLOWEST = 4.0
"""Below this speed, in m/s, or in reverse, the vehicle is taken to go where its wheels point."""
MOST_GAIN = 2.5
"""An oversteering vehicle is asked for at most this many times the yaw rate of a neutral one."""
MISFIT, MISFIT_SHARE = 0.4 * DEG, 0.3
"""Tires still count as linear while their slip angles are off by this angle plus this share of themselves."""
DRIFT = 1.0 * DEG
"""The same for the sideslip. It leaves room for a banked road, which the accelerometer takes for a slide."""
LEAK_GRIPPING, LEAK_SLIDING = 0.15, 3.0
"""How fast the integrated sideslip falls back to that of the linear model, s."""
SETTLING, GRIP_MEMORY = 0.7, 2.0
"""How long a slide, and the most acceleration that was reached, are remembered, s."""
SPARE_GRIP = 0.03
"""The friction that a sliding vehicle is credited with, beyond what it has shown."""
CLEAR_TURN = 6.0 * DEG
"""By this yaw rate, in rad/s, the wheels have shown which way the vehicle is going."""
GENTLE_TURN = 0.5
"""A lateral acceleration that needs no grip kept for it on any road, m/s^2."""
STRAIGHT = 2.0 * DEG
"""Below this yaw rate, in rad/s, the rear wheels calibrate the gyro."""
FREE_YAW, YAW_GAIN = 1.0 * DEG, 2.0
"""Beyond this unasked yaw rate, in rad/s, a wheel that adds to it loses this much friction per g of turning."""
YAW_LAG, SPARE_TURN = 0.05, 0.05
"""The yaw rate that is wanted follows the steer this late, in s, and may use this much more than the grip in use."""


def motion_fields(vehicle: Vehicle, hardware: Hardware, sample_time: float) -> dict[str, Any]:
    """The fields that `observe` works on."""
    bicycle = Bicycle(vehicle)
    toppling = vehicle.sprung_mass * G * vehicle.roll_arm
    tire, load = vehicle.axles[0].tire, vehicle.static_loads[0]
    return {
        **wheel_fields(vehicle, hardware, sample_time),
        **speed_fields(hardware),
        **{name: getattr(bicycle, name) for name in ("mass", "yaw_inertia", "c0", "c1", "c2", "s0", "s1")},
        "wheelbase": bicycle.wheelbase,
        "understeer_gradient": bicycle.understeer_gradient,
        "relaxation": float(tire.measured.relaxation_lengths(load)[1]),
        "roll_factor": 1 + toppling / (vehicle.each("roll_stiffness").sum() - toppling),
        "most_friction": max(each.mu_y for each in vehicle.tire_characteristics),
        "gyro_variance": hardware.gyro_bias**2,
        **dict.fromkeys(("yaw_rate", "gyro_bias", "smooth_yaw_rate", "felt_steer", "smooth_steer", "moment"), 0.0),
        **dict.fromkeys(("vy", "sideslip", "drift", "understeer", "saturation", "used_grip", "friction"), 0.0),
        **dict.fromkeys(("reference", "asked_yaw_rate", "wanted_yaw_rate", "yaw_acceleration", "slip_angles"), 0.0),
    }


@kernel
def beyond(value: float, band: float) -> float:
    """The part of a value that lies outside plus and minus `band`. It is exactly zero inside."""
    return float(value - clip(value, -band, band))


@kernel
def steady_yaw_rate(speed: Any, steer: Any, wheelbase: float, understeer_gradient: float) -> Any:
    """The yaw rate that a steer angle asks for, v delta/(L + K v^2)."""
    return speed * steer / clip(wheelbase + understeer_gradient * speed**2, wheelbase / MOST_GAIN, math.inf)


@kernel
def turning_share(own: Record, yaw_rate: float) -> float:
    """0 on a straight, rising to 1 where this yaw rate would take all the grip that is in use."""
    return float(smoothstep(abs(yaw_rate * own.speed) / (G * own.used_grip + GENTLE_TURN)))


@kernel
def unasked_yaw(own: Record, side: float) -> float:
    """How much harder the vehicle turns toward one side than the driver asks, in g."""
    reach = (own.used_grip + SPARE_TURN) * G / max(abs(own.speed), CRAWL)
    asked = clip(side * own.wanted_yaw_rate, 0.0, reach)
    return float(max(side * own.yaw_rate - asked - FREE_YAW, 0.0) * max(own.speed, 0.0) / G)


@kernel
def calibrate_gyro(own: Record, sensors: Record) -> None:
    """On a straight, the last axle's two wheels give the yaw rate without a bias. A one-state Kalman filter."""
    left, right = own.wheels - 2, own.wheels - 1
    if max(abs(own.yaw_rate), abs(own.reference)) < STRAIGHT and own.used_grip < 0.1 and own.speed > SLOWEST:
        slips = (own.force[right] - own.force[left]) / (own.slope[left] * own.static_load[left])
        by_wheels = (own.tread[right] - own.tread[left] - own.speed * slips) / (2.0 * own.half_track[left])
        gain = own.gyro_variance / (own.gyro_variance + (0.5 * STRAIGHT + own.speed * abs(slips)) ** 2)
        own.gyro_bias += gain * (sensors.yaw_rate - by_wheels - own.gyro_bias)
        own.gyro_variance *= 1.0 - gain


@kernel
def observe_turn(own: Record, sensors: Record) -> None:
    """Set `sideslip`, `saturation` (0 on linear tires, 1 in a slide), `friction` and the `reference` yaw rate."""
    step, speed, ay = own.step, max(own.speed, SLOWEST), own.ay / own.roll_factor
    moment = 0.0
    for i in range(own.wheels):
        moment -= side_of(i) * own.half_track[i] * own.force[i]
    own.moment = follow(own.moment, moment, step, SMOOTHING)
    own.felt_steer = follow(own.felt_steer, sensors.steer, step, own.relaxation / speed)
    own.smooth_steer = steer = follow(own.smooth_steer, own.felt_steer, step, SMOOTHING)
    own.yaw_acceleration = (own.yaw_rate - own.smooth_yaw_rate) / (step + SMOOTHING)
    own.smooth_yaw_rate += step * own.yaw_acceleration
    curvature = own.smooth_yaw_rate / speed

    # The side force gives a linear model's sideslip. What is then left of its yaw equation is the misfit, as a steer.
    linear = (own.s0 * steer - own.c1 * curvature - own.mass * ay) / own.c0
    left_over = own.s1 * steer - own.c1 * linear - own.c2 * curvature + own.moment
    left_over -= own.yaw_inertia * own.yaw_acceleration
    own.understeer = follow(own.understeer, left_over * own.wheelbase / own.c2, step, 2.0 * SMOOTHING)
    slip_angles = (own.mass * abs(ay) + 2.0 * own.yaw_inertia * abs(own.yaw_acceleration) / own.wheelbase) / own.c0
    own.slip_angles = max(slip_angles, follow(own.slip_angles, slip_angles, step, 2.0 * SMOOTHING))
    allowed = MISFIT + MISFIT_SHARE * (own.slip_angles + abs(own.wheelbase * curvature) * 0.5)

    # dvy/dt = ay - vx r holds on any tire, but drifts. So it leaks toward the linear model while that fits.
    leak = (1.0 - own.saturation) / LEAK_GRIPPING + 1.0 / LEAK_SLIDING
    own.vy = follow(own.vy + step * (ay - speed * own.smooth_yaw_rate), speed * linear, step, 1.0 / leak)
    if math.isfinite(sensors.estimated_sideslip):
        own.vy = speed * math.tan(clip(sensors.estimated_sideslip, -1.0, 1.0))
    own.sideslip, own.drift = math.atan(own.vy / speed), own.vy / speed - linear
    misfit = max(abs(own.understeer) / allowed, abs(own.drift) / (DRIFT + MISFIT_SHARE * slip_angles))
    own.saturation = max(smoothstep(2.0 * (misfit - 1.0)), own.saturation - step / SETTLING)
    if not (own.is_sure or abs(own.yaw_rate) > CLEAR_TURN or math.isfinite(sensors.estimated_sideslip)):
        own.saturation = 0.0  # this may yet turn out to be reversing
    if own.speed < SLOWEST:
        own.vy = -own.x[own.wheels - 1] * own.yaw_rate
        own.sideslip, own.drift, own.understeer, own.saturation = 0.0, 0.0, 0.0, 0.0

    # In a slide, the acceleration that is reached is the friction. Otherwise that is only a lower bound.
    used = hypot(own.ax, ay) / G
    own.used_grip = max(used, follow(own.used_grip, used, step, GRIP_MEMORY))
    own.friction = own.used_grip + SPARE_GRIP + (1.0 - own.saturation) * max(own.most_friction - own.used_grip, 0.0)
    if math.isfinite(sensors.estimated_friction):
        own.friction = min(own.friction, max(sensors.estimated_friction, own.used_grip + SPARE_GRIP))
    own.asked_yaw_rate = steady_yaw_rate(own.speed, sensors.steer, own.wheelbase, own.understeer_gradient)
    own.wanted_yaw_rate = follow(own.wanted_yaw_rate, own.asked_yaw_rate, step, YAW_LAG)
    own.reference = clip(own.asked_yaw_rate, -own.friction * G / speed, own.friction * G / speed)


@kernel
def observe(own: Record, sensors: Record) -> None:
    """Bring every estimate up to date. Each controller starts its sample with this."""
    own.yaw_rate = sensors.yaw_rate - own.gyro_bias
    observe_wheels(own, sensors)
    observe_speed(own, sensors)
    observe_turn(own, sensors)
    calibrate_gyro(own, sensors)
    own.samples += 1
