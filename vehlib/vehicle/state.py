"""What the equations work on: the packed vehicle, its state, and a record for each wheel."""

from typing import NamedTuple

import numpy as np

from vehlib.compiled import kernel

BODY_STATES = ("x", "y", "yaw", "vx", "vy", "yaw_rate", "roll", "roll_rate")
"""The state starts with these. Position and velocity are those of the whole vehicle's CG."""
X, Y, YAW, VX, VY, YAW_RATE, ROLL, ROLL_RATE, FIRST_WHEEL = range(len(BODY_STATES) + 1)
WHEEL_STATES = ("wheel_speed", "deflection_x", "deflection_y", "blend_weight")
"""Then comes each of these for every wheel, left before right, front to rear. The last only if a tire has a memory."""

WHEEL_SIGNALS = (
    *("drive_torque", "brake_torque"),  # the inputs
    *("wheel_steer", "wheel_speed", "wheel_vx", "wheel_vy", "kappa", "alpha", "grip", "blend_weight"),
    *("fx", "fy", "fz", "mz"),  # in tire axes
)
_WORKINGS = (
    *("wheelspin", "cos_steer", "sin_steer", "camber"),
    *("felt_kappa", "felt_tan_alpha", "sliding_speed", "stiffness", "memory_rate"),
)
WHEEL = np.dtype([(name, float) for name in (*WHEEL_SIGNALS, *_WORKINGS)])
"""What goes into one wheel, and what each step of the equations finds there."""


class Car(NamedTuple):
    """A vehicle on a road, packed for compiled code by `Model`."""

    body: np.ndarray
    axles: np.ndarray
    roads: np.ndarray
    """The road as each axle's tire feels it."""


@kernel
def wheel_states(state: np.ndarray, wheels: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The parts of a state, or of its rates, in the order of `WHEEL_STATES`. Each starts at its first wheel."""
    rest = state[FIRST_WHEEL:]
    return rest, rest[wheels:], rest[2 * wheels :], rest[3 * wheels :]


@kernel
def side_of(wheel: int) -> float:
    """1 for a wheel on the left, and -1 for one on the right."""
    return 1.0 - 2.0 * (wheel & 1)
