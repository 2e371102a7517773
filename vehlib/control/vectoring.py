"""Torque vectoring by model predictive control (MPC), with a motor at every wheel.

At each sample it plans every wheel's force over the next third of a second, as a quadratic program, and applies the
first step of the plan.
"""

import math
from dataclasses import KW_ONLY
from typing import Annotated, ClassVar, NamedTuple

import numpy as np

from vehlib.compiled import Record, compiled_on_first_call, record
from vehlib.compiled.maths import clip, smoothstep
from vehlib.control import slip
from vehlib.control.motion import SETTLING, SLOWEST, SPARE_GRIP, beyond, observe, steady_yaw_rate
from vehlib.control.wheels import SMOOTHING, follow, memory
from vehlib.parameters import parameters, within
from vehlib.simulation import Action, Controller, Hardware, Sensors
from vehlib.simulation.actuators import pack_actuators
from vehlib.simulation.controller import SampleTime
from vehlib.units import DEG, QUANTITIES, G, in_degrees, in_si
from vehlib.vehicle import Bicycle, Model, Vehicle
from vehlib.vehicle.pedals import available_torque

STEPS = np.array([0.04, 0.04, 0.08, 0.16])
"""The plan holds each set of forces for this long, s."""
STEER_PREVIEW = 0.08
"""The steer is expected to keep its rate for this long, s."""
YAW_RATE_SCALE, SIDESLIP_SCALE, PULL_SCALE = 1.0 * DEG, 1.0 * DEG, 0.01
"""These cost the same: a yaw-rate error, a sideslip beyond its limit, and a shortfall of drive over the weight."""
SIDESLIP_PER_FRICTION = 4.0 * DEG
"""The limit on the sideslip of the rear axle, for each unit of friction."""
RELIEF = 5.0
"""The yaw rate that is given up for each radian of sideslip beyond that of linear tires, 1/s."""
GRIP_USED, LEAST_GRIP = 0.8, 0.35
"""The most of a tire's friction that is planned with, and what is left to a motor however hard the turn."""
UNPROVEN_GRIP, UNPROVEN_TURN = 0.2, 0.45
"""The motors, and the yaw rate that is allowed, count on this much more friction than the vehicle has lately used."""
FADE, FADE_SHARE = 0.3 * DEG, 0.1
"""The yaw rate loses that credit once the slip angles stray from linear by this angle plus this share of themselves."""
SLIDE = 2.0 * DEG
"""With the tail out by this much more than on linear tires, the driver's wish for speed no longer counts."""
SPEED_STEP = 1.03
"""The prediction model is built for speeds this factor apart."""
VY, YAW_RATE, STEER, STEER_RATE, ODD_VY, ODD_YAW_RATE, MOTORS = range(7)
"""Its states. Two are the rates that the bicycle does not explain, and the last is the motors' yaw acceleration."""

QUANTITIES.update({
    "vectoring.reference": in_degrees("Reference yaw rate", "/s"),
    "vectoring.yaw_moment": in_si("Yaw moment asked for", "N m"),
    "vectoring.torque": in_si("Planned torque", "N m"),
    "vectoring.lowest": in_si("Lowest torque allowed", "N m"),
    "vectoring.highest": in_si("Highest torque allowed", "N m"),
    "vectoring.failed": in_si("The solve failed"),
})  # fmt: skip


def _prepare(own: Record, sensors: Record) -> None:
    """Estimate the state, and the range of force that each motor and tire allows."""
    last_steer = own.last_steer if own.samples > 0 else sensors.steer
    observe(own, sensors)
    own.last_steer = sensors.steer
    own.steer_rate = follow(own.steer_rate, (sensors.steer - last_steer) / own.step, own.step, 2.0 * SMOOTHING)
    own.trusted = min(own.friction, own.used_grip + UNPROVEN_GRIP)
    for i in range(own.wheels):
        motor = available_torque(own.max_drive[i], own.max_power[i], sensors.wheel_speed[i]) / own.radius[i]
        # The friction ellipse: what the turn leaves for driving and braking.
        spare = max((GRIP_USED * own.trusted) ** 2 - (own.ay / G) ** 2, (LEAST_GRIP * own.trusted) ** 2)
        tire, asked = math.sqrt(spare) * own.load[i], sensors.drive_demand[i] / own.radius[i]
        own.lowest[i] = max(-motor, min(sensors.brake_torque[i] / own.radius[i] - tire, 0.0), min(asked, -tire))
        own.highest[i] = min(motor, tire)
        if own.saturation == 0.0:  # the driver may try for more than the road has yet shown
            own.lowest[i], own.highest[i] = (
                min(own.lowest[i], max(asked, -motor)),
                max(own.highest[i], min(asked, motor)),
            )

        sense = math.copysign(1.0, own.sliding[i])
        slip.set_target(own, i, sense)
        own.engaged[i] = slip.HOLD if slip.is_slipping(own, i, sense) else max(own.engaged[i] - own.step, 0.0)
        if own.engaged[i]:
            most = slip.slip_torque(own, i, sense, 1.0) / own.radius[i]
            if sense > 0.0:
                own.highest[i] = min(own.highest[i], most)
            else:
                own.lowest[i] = max(own.lowest[i], -most)

    # In a slide, ask for no more yaw rate than the path has, and for less as the tail comes out.
    misfit = max(abs(own.understeer), abs(own.drift)) / (FADE + FADE_SHARE * own.slip_angles)
    unproven = UNPROVEN_TURN + (SPARE_GRIP - UNPROVEN_TURN) * clip(misfit - 1.0, 0.0, 1.0)
    most = min(own.friction, own.used_grip + unproven) * G / max(own.speed, SLOWEST)
    own.most = most = most - own.saturation * max(most - abs(own.ay) / own.roll_factor / max(own.speed, SLOWEST), 0.0)
    own.at_limit = own.saturation > 0.0 or abs(own.asked_yaw_rate) > most
    own.slide = own.saturation * smoothstep(-math.copysign(1.0, own.yaw_rate) * own.drift / SLIDE)
    # A slow slide escapes the estimate of sideslip, but not the gyro: the body turns faster than any path could.
    own.slide = max(own.slide, smoothstep((abs(own.smooth_yaw_rate) - most) * SETTLING / SLIDE))
    own.relief = RELIEF * beyond(own.drift, 0.3 * SIDESLIP_SCALE)
    own.reference = clip(own.asked_yaw_rate, -most, most) + own.relief
    own.authority = smoothstep(own.speed / SLOWEST - 1.0)


_compiled_prepare = compiled_on_first_call(_prepare, "the estimates of torque vectoring")


class Prediction(NamedTuple):
    """The yaw rate and rear sideslip at the end of each step, as linear maps, and the fixed parts of the program."""

    rates: np.ndarray
    """d(vy, r)/dt now, of (vy, r, steer)."""
    yaw_rate: np.ndarray
    sideslip: np.ndarray
    """Both of the present states, up to `MOTORS`."""
    forced_yaw_rate: np.ndarray
    """Of the plan: the forces over the weight, step by step, and one slack."""
    hessian: np.ndarray
    constraints: np.ndarray


class Planner:
    """The memory of one run of `TorqueVectoring`."""

    def __init__(self, settings: "TorqueVectoring", vehicle: Vehicle, hardware: Hardware) -> None:
        import daqp

        self.solve, self.settings, self.bicycle = daqp.solve, settings, Bicycle(vehicle)
        motors = pack_actuators(Model(vehicle), hardware, motor_at_every_wheel=True)[0]
        self.fields = record(
            **slip.slip_fields(vehicle, hardware, settings.sample_time),
            **memory("lowest", "highest"),
            **dict.fromkeys(
                ("last_steer", "steer_rate", "trusted", "authority", "relief", "slide", "most", "at_limit"), 0.0
            ),
            max_drive=motors["max_drive"],
            max_power=motors["max_power"],
        )
        self.wheels, self.weight = 2 * len(vehicle.axles), vehicle.mass * G
        self.radius, self.rear = vehicle.each("wheel_radius").repeat(2), vehicle.axles[-1].x
        self.arms = np.outer(vehicle.each("track") / 2, [-1, 1]).ravel()
        self.effort = settings.effort / (vehicle.static_loads.repeat(2) / self.weight) ** 2 / self.wheels
        self.turning = self.arms * self.weight / vehicle.yaw_inertia
        self.last_turning = 0.0
        self.predictions: dict[int, Prediction] = {}

    def prediction(self, speed: float) -> Prediction:
        """Step the bicycle model through the plan, and gather the quadratic cost."""
        from scipy.linalg import expm  # slow to import

        count, wheels = len(STEPS), self.wheels
        a, motion = np.zeros((MOTORS + 1, MOTORS + 1)), slice(VY, STEER)
        a[motion, motion], a[motion, STEER] = self.bicycle.matrices(speed)
        a[VY, ODD_VY] = a[YAW_RATE, ODD_YAW_RATE] = a[YAW_RATE, MOTORS] = 1
        # Each state as a linear map of the present states, the plan's forces step by step, and the slack.
        state, ends = np.eye(len(a), MOTORS + count * wheels + 1), []
        for k, (step, end) in enumerate(zip(STEPS, STEPS.cumsum(), strict=True)):
            a[STEER, STEER_RATE], state[MOTORS] = end <= STEER_PREVIEW, 0
            state[MOTORS, MOTORS + k * wheels :][:wheels] = self.turning
            state = expm(a * step) @ state
            ends.append(state[motion].copy())
        vy, yaw_rate = np.transpose(ends, (1, 0, 2))
        free_yaw_rate, forced_yaw_rate = np.hsplit(yaw_rate, [MOTORS])
        free_sideslip, forced_sideslip = np.hsplit((vy + self.rear * yaw_rate) / speed, [MOTORS])

        forced = forced_yaw_rate / YAW_RATE_SCALE
        pull = np.kron(np.eye(count), np.ones((wheels, wheels))) / PULL_SCALE**2
        hessian = forced.T @ forced + np.diag([*np.tile(self.effort, count), SIDESLIP_SCALE**-2])
        changes = np.kron(np.eye(count) - np.eye(count, k=-1), self.turning) / np.sqrt(STEPS / STEPS[0])[:, None]
        hessian[:-1, :-1] += pull + self.settings.smoothness * changes.T @ changes
        slack = np.eye(1, len(hessian), len(hessian) - 1)
        moments = np.pad(np.kron(np.eye(count), self.turning), ((0, 0), (0, 1)))
        constraints = np.vstack([forced_sideslip - slack, -forced_sideslip - slack, moments])
        rates = np.column_stack(self.bicycle.matrices(speed))
        return Prediction(rates, free_yaw_rate, free_sideslip, forced, hessian, constraints)

    def __call__(self, sensors: Sensors) -> Action:
        """Plan, and take the first step. If the solver fails, the driver's torque passes as it is."""
        own, wheels, count = self.fields[0], self.wheels, len(STEPS)
        _compiled_prepare(own, sensors)
        demand, failed = sensors.drive_demand, False
        torque, lowest, highest = demand, own["lowest"][:wheels], own["highest"][:wheels]
        if own["authority"] > 0:
            speed = float(own["speed"])
            if (key := round(math.log(speed, SPEED_STEP))) not in self.predictions:
                self.predictions[key] = self.prediction(SPEED_STEP**key)
            model = self.predictions[key]

            # Whatever the linear model does not explain of the present accelerations is expected to last.
            smooth = own["vy"], own["smooth_yaw_rate"], own["smooth_steer"]
            turning = own["yaw_acceleration"] - own["moment"] / own["yaw_inertia"]
            unexplained = (own["ay"] / own["roll_factor"] - speed * smooth[YAW_RATE], turning) - model.rates @ smooth
            now = np.array([own["vy"], own["yaw_rate"], own["felt_steer"], own["steer_rate"], *unexplained])
            steers = sensors.steer + own["steer_rate"] * np.minimum(STEPS.cumsum(), STEER_PREVIEW)
            most = own["most"]
            asked = steady_yaw_rate(speed, steers, own["wheelbase"], own["understeer_gradient"])
            errors = model.yaw_rate @ now - asked.clip(-most, most) - own["relief"]

            forces = (1 - own["slide"]) * demand / (self.radius * self.weight)
            gradient = errors @ model.forced_yaw_rate / YAW_RATE_SCALE
            gradient[:-1].reshape(count, wheels)[:] -= forces.sum() / PULL_SCALE**2 + self.effort * forces
            gradient[:wheels] -= self.settings.smoothness * self.last_turning * self.turning
            sideslip, limit = model.sideslip @ now, SIDESLIP_PER_FRICTION * own["trusted"] + SIDESLIP_SCALE
            # At the limit of grip, the motors may turn the vehicle out of the bend, but never further in.
            left, right = ([0.0 if own["at_limit"] * side * own["yaw_rate"] > 0 else side * np.inf] for side in (1, -1))
            most_forces, least_forces = [highest / self.weight] * count, [lowest / self.weight] * count
            upper = np.concatenate([*most_forces, [np.inf], limit - sideslip, limit + sideslip, left * count])
            lower = np.concatenate([*least_forces, [0.0], np.full(2 * count, -np.inf), right * count])
            plan, _, flag, _ = self.solve(
                model.hessian, gradient, model.constraints, upper, lower, iter_limit=self.settings.max_iterations
            )
            failed = flag < 1 or not math.isfinite(plan.sum())
            if not failed:
                torque = demand + own["authority"] * (plan[:wheels] * self.weight * self.radius - demand)

        self.last_turning = self.turning @ (torque / self.radius) / self.weight
        # Less than the driver's torque is asked for as a limit, so that it does not add to traction control's cut.
        kept = torque.clip(np.minimum(demand, 0), np.maximum(demand, 0))
        log = {"reference": own["reference"], "yaw_moment": self.arms @ (torque / self.radius), "failed": failed}
        log |= {"torque": torque, "lowest": lowest * self.radius, "highest": highest * self.radius}
        return Action(drive=torque - kept, drive_limit=np.where(torque is demand, np.inf, np.abs(kept)), log=log)


@parameters
class TorqueVectoring(Controller):
    """Shares the drive between a motor at every wheel, so that the yaw rate follows the steer without lag.

    The reference is the bicycle model's steady yaw rate, within what friction allows. The plan keeps to each motor's
    torque and power and each tire's friction ellipse, and is solved by DAQP. It fades in from 14 to 29 km/h. At the
    limit of grip it only ever turns the vehicle out of the bend, and in a slide it ignores the throttle.
    It logs ``vectoring.reference``, ``.yaw_moment``, ``.failed``, and each wheel's ``.torque``, ``.lowest`` and
    ``.highest``.

    Parameters
    ----------
    effort
        The cost of forces as large as the wheels' loads, where 1 deg/s of yaw-rate error costs 1.
    smoothness
        The cost of changing the motors' yaw acceleration by 1 rad/s^2 from one step to the next. With too little, a
        driver who steers against the yaw rate and the motors shake each other.
    max_iterations
        A solve that needs more has failed.
    sample_time
        In s.
    """

    label: ClassVar[str] = "vectoring"
    motor_at_every_wheel: ClassVar[bool] = True

    _: KW_ONLY
    effort: Annotated[float, within(0.01, 1e6)] = 5.0
    smoothness: Annotated[float, within(0, 1e6)] = 60.0
    max_iterations: Annotated[int, within(1, 100_000)] = 200
    sample_time: SampleTime = 0.02

    def start(self, vehicle: Vehicle, hardware: Hardware) -> Planner:
        """A new planner."""
        return Planner(self, vehicle, hardware)
