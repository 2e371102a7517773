"""The system's unknowns at the start, and how closely each must be followed."""

import numpy as np

from vehlib.simulation.manoeuvre import Plan
from vehlib.vehicle import Model
from vehlib.vehicle.state import BODY_STATES

SCALES = {
    "x": 1.0,
    "y": 1.0,
    "yaw": 0.1,
    "vx": 0.1,
    "vy": 0.1,
    "yaw_rate": 0.001,
    "roll": 0.02,
    "roll_rate": 0.3,
    "wheel_speed": 5.0,
    "blend_weight": 5.0,
    "deflection": 3.0,
    "steer": 0.5,
    "idle_deflection": 10.0,  # of a tire with no relaxation, where it matters only at rest
    "force": 0.7,  # in weights
    "torque": 3.0,  # in weights times the wheel radius
}
"""A small but telling size of each unknown, in SI units. Errors in smaller values are judged against it."""


def first_unknowns(model: Model, plan: Plan, has_actuators: bool) -> tuple[np.ndarray, np.ndarray, int, int]:
    """The unknowns, their scales, where the left-right pairs among them end, and where the drivers' memories start."""
    axles, wheels, weight = model.car.axles, model.wheel_count, model.vehicle.mass * model.normal_gravity
    scales = [SCALES[name] for name in BODY_STATES] + [SCALES["wheel_speed"]] * wheels
    for lags in (*axles["lags_x"], *axles["lags_y"]):
        scales += [SCALES["deflection" if lags else "idle_deflection"]] * 2
    scales += [SCALES["blend_weight"]] * wheels * model.has_memory
    scales += [SCALES["torque"] * weight * axles["wheel_radius"][0]] * 2 * wheels * has_actuators
    end_of_pairs = len(scales)
    scales += [SCALES["steer"]] * has_actuators
    first_memory = len(scales)
    scales += [driver.memory_scale for driver in plan.drivers] + [SCALES["force"] * weight] * 2 + [1.0]

    unknowns = np.zeros(len(scales))
    unknowns[: model.size] = plan.start
    unknowns[first_memory:][: len(plan.drivers)] = [driver.memory for driver in plan.drivers]
    return unknowns, np.array(scales), end_of_pairs, first_memory
