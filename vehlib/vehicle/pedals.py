"""From the pedals to the torque at each wheel."""

import math

import numpy as np

from vehlib.compiled import Record, kernel
from vehlib.compiled.maths import clip, hypot, smoothstep
from vehlib.units import AIR_DENSITY, G
from vehlib.vehicle.kinematics import wheel_velocity
from vehlib.vehicle.parameters import Vehicle
from vehlib.vehicle.slip import LOW_SPEED
from vehlib.vehicle.state import FIRST_WHEEL, VX, VY, YAW_RATE, Car, side_of

DRY_FRICTION = 1.3
"""Lengthwise peak friction of a road tire on the best dry road. Unstated limits are sized for at least this."""
MARGIN = 1.2
"""By this factor an unstated limit exceeds the torque that locks or spins a wheel."""
SIZING_SPEED = 50.0
"""The speed whose downforce the brakes are sized for, m/s."""
POWER_PER_MASS = 150.0
"""Unstated power, W/kg. Chosen to be ample, while it still bounds the spin of a wheel in the air."""
SPINNING = 0.15
"""A driver's throttle starts to leave a wheel at this slip, and has left it at twice that."""
TINY_SPIN = 1e-9
"""Lets the power be divided by the spin of wheels at rest, rad/s."""


def pedal_limits(vehicle: Vehicle) -> dict[str, float]:
    """Brake torque, drive torque and power at full pedal: the vehicle's own, or else sized from it."""
    weight, to_lock, to_spin = vehicle.mass * G, 0.0, 0.0
    mu = max(DRY_FRICTION, *(tire.mu_x for tire in vehicle.tire_characteristics))
    for axle, share, pitch_share in zip(
        vehicle.axles, vehicle.weight_shares.tolist(), vehicle.pitch_shares.tolist(), strict=True
    ):
        at_rest, transfer, per_load = share * weight, pitch_share * mu * weight, MARGIN * mu * axle.wheel_radius
        downforce = max(AIR_DENSITY / 2 * axle.downforce_area * SIZING_SPEED**2, 0)
        to_lock = max(to_lock, per_load * (at_rest + max(-transfer, 0) + downforce) / (axle.brake_share or math.inf))
        to_spin = max(to_spin, per_load * (at_rest + max(transfer, 0)) / (axle.drive_share or math.inf))
    return {
        "max_brake_torque": vehicle.max_brake_torque or to_lock,
        "max_drive_torque": vehicle.max_drive_torque or to_spin,
        "max_power": vehicle.max_power or POWER_PER_MASS * vehicle.mass,
    }


@kernel
def available_torque(max_torque: float, max_power: float, spin: float) -> float:
    """The torque of a motor that is limited in torque and in power."""
    return min(max_torque, max_power / (abs(spin) + TINY_SPIN))


@kernel
def set_wheelspin(car: Car, state: np.ndarray, wheels: np.ndarray) -> float:
    """Set how much faster or slower than the ground each driven wheel turns, in m/s, and return the least of them."""
    least = np.inf
    for i, wheel in enumerate(wheels):
        axle = car.axles[i // 2]
        if axle.drive_share > 0.0:
            forward, leftward = wheel_velocity(axle, side_of(i), state[VX], state[VY], state[YAW_RATE])
            tread = axle.wheel_radius * state[FIRST_WHEEL + i]
            wrong_way = min(abs(tread), abs(forward)) if tread * forward < 0.0 else 0.0
            wheel.wheelspin = abs(abs(tread) - hypot(forward, leftward)) + 2.0 * wrong_way
            least = min(least, wheel.wheelspin)
    return least


@kernel
def add_pedal_torques(car: Car, spin: np.ndarray, throttle: float, brake: float, wheels: np.ndarray) -> None:
    """Share out the pedals' torques, equally between left and right. A negative throttle drives backward."""
    body = car.body[0]
    shaft_speed = 0.0
    for index, axle in enumerate(car.axles):
        shaft_speed += 0.5 * axle.drive_share * (spin[2 * index] + spin[2 * index + 1])
    most = available_torque(body.max_drive_torque, body.max_power, shaft_speed)
    for i, wheel in enumerate(wheels):
        axle = car.axles[i // 2]
        wheel.drive_torque += 0.5 * axle.drive_share * clip(throttle * body.max_drive_torque, -most, most)
        wheel.brake_torque += 0.5 * axle.brake_share * clip(brake, 0.0, 1.0) * body.max_brake_torque


@kernel
def grip_share(wheel: Record, vx: float) -> float:
    """1 for a wheel that grips, falling to 0 for one that spins."""
    return float(smoothstep(2.0 - wheel.wheelspin * (1.0 / (SPINNING * max(abs(vx), LOW_SPEED)))))
