"""What the filter estimates, how sure it is beforehand, and the one record that holds all its memory."""

from typing import NamedTuple

import numpy as np

from vehlib.compiled import record
from vehlib.errors import InputError
from vehlib.parameters import suggest
from vehlib.simulation.hardware import MAX_WHEELS, Hardware, per_wheel
from vehlib.units import DEG, G
from vehlib.vehicle import Model
from vehlib.vehicle.state import FIRST_WHEEL, WHEEL, WHEEL_STATES

METHODS = ("ekf", "ukf")
LONGEST_STEP = 0.0125
"""The filter crosses a longer time between samples in several steps, s."""

STATES = (
    *("vx", "vy", "yaw_rate"),
    *("grip", "stiffness", "grip_balance", "stiffness_balance"),  # logarithms of factors; a balance favours the front
    *("front_error", "rear_error"),  # side force that the tire model misses, over the load
    "ax",
    "bank",  # sideways pull of gravity on a banked road, m/s^2
    "lean",  # 1 if the accelerometer rolls with the body and feels gravity, 0 if that was taken out
    *("gyro_bias", "ax_bias", "ay_bias"),
)
VX, VY, YAW_RATE, GRIP, STIFFNESS, GRIP_BALANCE, STIFFNESS_BALANCE = range(7)
FRONT_ERROR, REAR_ERROR, AX, BANK, LEAN, GYRO_BIAS, AX_BIAS, AY_BIAS, SIZE = range(7, len(STATES) + 1)
MOTIONS, TIRE_STATES = GRIP, FRONT_ERROR
"""The first states follow Newton's laws, and the rest wander. Only the first `TIRE_STATES` reach the tire law."""

RATES = SIZE
GYRO_READING, AX_READING, AY_READING, AY, FY = range(RATES + MOTIONS, RATES + MOTIONS + 5)
JOINT = FY + MAX_WHEELS + 2  # padded to a multiple of the processor's vectors
"""The joint vector: the state, its first rates, what three sensors should read, ay, and each wheel's side force."""

CHANNELS = ("steer", "vx", "yaw_rate", "ax", "ay")
STEER_IN, VX_IN, GYRO_IN, AX_IN, AY_IN, WHEELS_IN = range(len(CHANNELS) + 1)
"""A row of readings holds these, and then the wheel speeds. NaN is a missing sample."""


class Wander(NamedTuple):
    """How far a state strays from what the model says, as one standard deviation, and for how long."""

    spread: float
    memory: float
    """The time in which it forgets, s."""
    per_g: float = 0.0
    """The spread grows by this for each g of lateral acceleration..."""
    per_shake: float = 0.0
    """...for each m/s^2 of vibration, the sign of a rough road and a real car..."""
    per_alarm: float = 0.0
    """...and for each unit of missed side force that is too large to be ordinary."""


WANDER = {
    # The motion never forgets. Its spread is what one second adds.
    "vx": Wander(0.03, np.inf),
    "vy": Wander(0.019, np.inf, per_g=0.024, per_shake=0.2),
    "yaw_rate": Wander(0.0, np.inf),
    "grip": Wander(0.007, 200.0, per_alarm=460.0),
    "stiffness": Wander(0.022, 200.0, per_alarm=5.5),
    "grip_balance": Wander(0.003, 50.0, per_alarm=0.2),
    "stiffness_balance": Wander(0.005, 100.0),
    "front_error": Wander(0.014, 0.1, per_g=0.03, per_shake=0.5, per_alarm=0.3),
    "rear_error": Wander(0.006, 0.6, per_g=0.006, per_shake=0.08, per_alarm=0.3),
    "ax": Wander(3.0, 2.0),
    "bank": Wander(0.035, 5.0, per_shake=0.6),
    "lean": Wander(0.5, 3000.0),
    "gyro_bias": Wander(0.35 * DEG, 3000.0),
    "ax_bias": Wander(0.4, 100.0),
    "ay_bias": Wander(0.12, 1000.0),
}
"""Tuned on simulations, the Chrono runs and one piece of a race car's log; see ``docs/estimation.md``."""
LEAST_NOISE = (0.0, 0.03, 0.02 * DEG, 0.02, 0.02)
"""No channel is credited with less noise than this, in SI units: the model's own step has as much."""


def start_filter(model: Model, method: str, hardware: Hardware, friction: float | None = None) -> np.ndarray:
    """The record of a filter that has seen nothing yet. It holds addresses in the model's tires."""
    if method not in METHODS:
        raise InputError(f"method: there is none called {method!r}. {suggest(method, METHODS)}")
    if model.wheel_count > MAX_WHEELS:
        raise InputError(f"vehicle: the estimator serves at most {MAX_WHEELS // 2} axles.")
    vehicle, each = model.vehicle, model.vehicle.each
    slip_stiffness, cornering_stiffness, mu_x, mu_y = np.array(vehicle.tire_characteristics).T
    own_friction = vehicle.weight_shares @ mu_y
    wander = dict(zip(Wander._fields, np.array([WANDER[name] for name in STATES]).T, strict=True))
    stated = hardware.steer_noise, 0.0, hardware.gyro_noise, *[hardware.accelerometer_noise] * 2
    usual = np.zeros(SIZE)
    usual[LEAN], usual[GRIP] = 0.5, np.log((friction or own_friction) / own_friction)
    rear = each("x") < 0
    # At the speed v, the tires damp the motion at up to this over v, in 1/s.
    fastest = 2 * cornering_stiffness @ (1 / vehicle.mass + each("x") ** 2 / vehicle.yaw_inertia)

    return record(
        unscented=method == "ukf",
        # The vehicle, in a form that is the same for any number of axles.
        body=model.car.body,
        axles=np.resize(model.car.axles, MAX_WHEELS // 2),
        wheel_count=np.int64(model.wheel_count),
        slip_stiffness=per_wheel(slip_stiffness.repeat(2)),
        peak_kappa=per_wheel((mu_x * vehicle.static_loads / slip_stiffness).repeat(2)),
        own_friction=own_friction,
        rear_x=each("x")[rear].mean(),
        rear_compliance=vehicle.static_loads[rear].sum() / cornering_stiffness[rear].sum() / G,
        turn_per_steer=(each("steer")[0] - each("steer")[-1]) / vehicle.wheelbase,
        slowest=fastest * LONGEST_STEP,
        # The belief, and how it wanders.
        usual=usual,
        **wander,
        state=usual,
        covariance=np.diag(wander["spread"] ** 2),
        joint=np.zeros(JOINT),
        joint_covariance=np.zeros((JOINT, JOINT)),
        cross=np.zeros((SIZE, JOINT)),
        # What is carried along with the mean, and has no uncertainty of its own.
        **dict.fromkeys(("steer", "roll", "roll_rate", "used_friction", "wrong_way", "last_miss", "zigzags"), 0.0),
        **dict.fromkeys(("has_started", "is_signed"), False),
        **dict.fromkeys(("kappa", "kappa_trim", "lag", "tire_fy"), per_wheel()),
        # Each channel's screen.
        least_noise=np.maximum(stated, LEAST_NOISE),
        **dict.fromkeys(("last", "slope", "age", "roughness", "seen", "refused"), np.zeros(len(CHANNELS))),
        **dict.fromkeys(("reading", "screened"), np.zeros(WHEELS_IN + MAX_WHEELS)),
        noise=np.zeros(len(CHANNELS)),
        # Room to work in.
        wheels=np.zeros(MAX_WHEELS, WHEEL),
        car_state=np.where(np.arange(FIRST_WHEEL + len(WHEEL_STATES) * MAX_WHEELS) < FIRST_WHEEL, 0.0, np.nan),
        car_rates=np.zeros(FIRST_WHEEL + len(WHEEL_STATES) * MAX_WHEELS),
        tangents=np.zeros((MAX_WHEELS, 4, 3)),
        directions=np.zeros((SIZE, JOINT)),
        **dict.fromkeys(("ahead", "behind", "centre", "bend", "gain"), np.zeros(JOINT)),
        keep=np.zeros(SIZE),
        # For the control loop.
        delay=hardware.delay,
        **dict.fromkeys(("sample_time", "speed", "sideslip", "friction"), 0.0),
    )
