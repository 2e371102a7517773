"""From each wheel's slips and load to its tire's forces."""

import numpy as np

from vehlib.compiled import Record, call, kernel
from vehlib.compiled.maths import clip
from vehlib.tires.contact import Contact
from vehlib.vehicle.state import Car, wheel_states

CREEP_SPEED = 1.0
"""The tire's sense of direction passes from backward to forward within this speed, m/s."""


@kernel
def contact_of(wheel: Record, mirror: float) -> Contact:
    """What a wheel's tire is given. `mirror` is -1 on the other side from the one it was measured on."""
    creep = clip(wheel.wheel_vx * (1 / CREEP_SPEED), -1.0, 1.0)
    return Contact(
        kappa=wheel.felt_kappa,
        tan_alpha=mirror * wheel.felt_tan_alpha,
        fz=wheel.fz,
        camber=mirror * wheel.camber,
        direction=creep * (1.5 - 0.5 * creep**2),
        sliding_speed=wheel.sliding_speed,
        grip=wheel.grip,
        stiffness=wheel.stiffness,
        memory=wheel.blend_weight,
    )


@kernel
def set_tire_forces(car: Car, state: np.ndarray, wheels: np.ndarray, rates: np.ndarray) -> None:
    """Set each wheel's `fx`, `fy` and `mz`, and the rate of its tire's memory."""
    body, memory, memory_rates = car.body[0], wheel_states(state, len(wheels))[3], wheel_states(rates, len(wheels))[3]
    for i, wheel in enumerate(wheels):
        wheel.blend_weight = memory[i] if body.has_memory else 0.0
    for index, axle in enumerate(car.axles):
        if axle.tire_wheels > 0:  # the tire's law, on each wheel's `contact_of`: see tire_sets.py
            call(0, axle.tire_law, axle.tire_parameters, wheels[2 * index :][: axle.tire_wheels])
    for i, wheel in enumerate(wheels):
        wheel.fx = wheel.fx if body.speed_is_free else 0.0
        if body.has_memory:
            memory_rates[i] = wheel.memory_rate
