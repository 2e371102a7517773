"""What the sensors tell of each wheel: its load, its tire force, and how fast its tread slides.

Encoders have no sign, so speeds and forces here count along the direction of travel.
"""

from typing import Any

import numpy as np

from vehlib.compiled import Record, kernel
from vehlib.compiled.maths import cos, sin
from vehlib.simulation.hardware import Hardware, per_wheel
from vehlib.simulation.sensors import ENCODER_TIMEOUT
from vehlib.vehicle import Vehicle
from vehlib.vehicle.equations import rolling_resistance
from vehlib.vehicle.model import AIR_DENSITY
from vehlib.vehicle.state import side_of

LEAST_LOAD = 0.1
"""A load is never taken for less than this share of the static one, so that a force can be divided by it."""
CRAWL = 1.0
"""Below this speed, in m/s, the encoders say little, and the vehicle may be about to stop or to turn round."""
SMOOTHING = 0.03
"""Time constant with which noisy readings are smoothed, s."""


@kernel
def follow(value: float, target: float, step: float, lag: float) -> float:
    """One step of a first-order filter with the time constant `lag`."""
    return value + (target - value) * step / (step + lag)


@kernel
def across(i: int) -> int:
    """The wheel at the other end of the axle."""
    return i ^ 1


def memory(*names: str) -> dict[str, np.ndarray]:
    """Fields that start at zero for each wheel."""
    return dict.fromkeys(names, per_wheel())


def wheel_fields(vehicle: Vehicle, hardware: Hardware, sample_time: float) -> dict[str, Any]:
    """What a controller knows of the wheels beforehand, and its memory of them."""
    each, loads = vehicle.each, vehicle.static_loads
    radius, track, roll_stiffness = each("wheel_radius"), each("track"), each("roll_stiffness")
    slip_stiffness, _, mu_x, _ = np.array(vehicle.tire_characteristics).T
    of_axles = {
        "x": each("x"),
        "half_track": track / 2,
        "steer_share": each("steer"),
        "radius": radius,
        "tread_mass": each("wheel_inertia") / radius**2,
        "tooth": 2 * np.pi * radius / hardware.encoder_teeth,
        "static_load": loads,
        "load_per_ax": vehicle.mass * vehicle.pitch_shares / 2,
        "load_per_ay": vehicle.mass * vehicle.cg_height * roll_stiffness / roll_stiffness.sum() / track,
        "downforce": AIR_DENSITY / 4 * each("downforce_area"),
        "resistance": np.array([axle.tire.measured.rolling_resistance for axle in vehicle.axles]),
        "slope": slip_stiffness / loads,
        "mu_x": mu_x,
    }
    return {
        **{name: per_wheel(values.repeat(2)) for name, values in of_axles.items()},
        **memory("tread", "tread_rate", "age", "window", "impulse", "waited", "last_push", "mean_push"),
        **memory("load", "force", "smooth_force", "ground", "sliding", "engaged"),
        **dict.fromkeys(("ax", "ay"), 0.0),
        "wheels": np.int64(2 * len(vehicle.axles)),
        "step": sample_time,
        "delay": hardware.delay,
        "samples": np.int64(0),
    }


@kernel
def sense_of(own: Record, drive_torque: float) -> float:
    """-1 if a motor's torque slows its wheel, and else 1. A wheel that pulls away turns with its torque."""
    return -1.0 if own.direction * drive_torque < 0.0 and abs(own.speed) > CRAWL else 1.0


@kernel
def read_wheel(own: Record, sensors: Record, i: int) -> None:
    """The tire force from the wheel's own equation, Fx = (T - Iw domega/dt)/Re, whenever its encoder has news."""
    tread = sensors.wheel_speed[i] * own.radius[i]
    drive = sensors.drive_torque[i]
    push = (sense_of(own, drive) * abs(drive) - sensors.brake_torque[i]) / own.radius[i]
    if own.samples == 0:
        own.tread[i], own.last_push[i], own.mean_push[i], own.window[i] = tread, push, push, own.step
    own.impulse[i] += 0.5 * (push + own.last_push[i]) * own.step
    own.waited[i] += own.step
    own.age[i] += own.step
    own.last_push[i] = push
    if tread == own.tread[i] and tread > 0.0 and own.samples > 0:
        return

    # A reading is the mean speed over a window of whole teeth, so the torque is averaged over the same windows.
    tooth_time = min(own.tooth[i] / tread, ENCODER_TIMEOUT) if tread > 0.0 else own.step
    window, mean_push = max(tooth_time, own.step), own.impulse[i] / own.waited[i]
    own.tread_rate[i] = (tread - own.tread[i]) / (0.5 * (window + own.window[i]))
    rolling = rolling_resistance(own.resistance[i], tread) * own.load[i]
    own.force[i] = 0.5 * (mean_push + own.mean_push[i]) - own.tread_mass[i] * own.tread_rate[i] - rolling
    own.smooth_force[i] = follow(own.smooth_force[i], own.force[i] + rolling, window, SMOOTHING)
    own.age[i] = 0.5 * (window + min(tooth_time, own.step)) if own.samples * own.step > own.delay else 0.0
    own.tread[i], own.window[i], own.mean_push[i] = tread, window, mean_push
    own.impulse[i], own.waited[i] = 0.0, 0.0


@kernel
def observe_wheels(own: Record, sensors: Record) -> None:
    """Set each wheel's `load` and `force`."""
    own.ax = follow(own.ax, sensors.ax, own.step, own.step)  # as late as the forces are
    own.ay = follow(own.ay, sensors.ay, own.step, SMOOTHING)
    for i in range(own.wheels):
        load = own.static_load[i] + own.load_per_ax[i] * own.ax + own.downforce[i] * own.speed**2
        own.load[i] = max(load - side_of(i) * own.load_per_ay[i] * own.ay, LEAST_LOAD * own.static_load[i])
        read_wheel(own, sensors, i)


@kernel
def set_sliding(own: Record, sensors: Record) -> None:
    """Set the `ground` speed under each wheel as it was at the encoder's reading, and the tread's lead over it."""
    for i in range(own.wheels):
        forward = own.speed - own.acceleration * own.age[i] - side_of(i) * own.half_track[i] * own.yaw_rate
        if own.steer_share[i] != 0.0:
            angle = own.steer_share[i] * sensors.steer
            forward = forward * cos(angle) + (own.vy + own.x[i] * own.yaw_rate) * sin(angle)
        own.ground[i] = abs(forward)
        own.sliding[i] = own.tread[i] - own.ground[i]
