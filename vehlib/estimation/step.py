"""One step of the filter: predict, then correct. `estimate` and the `Estimator` in the control loop both take it."""

import math

from vehlib.compiled import Record, kernel, large_kernel
from vehlib.compiled.maths import clip, hypot, smoothstep
from vehlib.estimation import state as at
from vehlib.estimation.kalman import correct, transform
from vehlib.estimation.model import carry, set_slip_ratios, trim_slip_ratios
from vehlib.estimation.readings import PARKING_SPEED, STALE, is_going_the_wrong_way, measured_speed, rim_speed
from vehlib.units import DEG, G

LONGEST_GAP = 1.0
"""After this many seconds without a sample, the motion is found afresh. What was learnt of tires and sensors stays."""
FIRST_ERRORS = (1.0, 0.03, 1 * DEG)
"""Of vx, vy and the yaw rate at a start in a straight line, in SI units."""
USUAL_SHAKE = 0.15
"""Noise in ay counts as vibration once it exceeds the sensor's own by this, m/s^2."""
AY_CAUTION = 1.4
"""ay gets this many times the noise that it shows from sample to sample, since vibration lasts longer than that."""
ORDINARY_MISS, MISS_PER_G, MISS_PER_SHAKE = 0.014, 0.033, 0.75
"""The side force over load that a good model misses: always, for each g, and for each m/s^2 of vibration."""
ZIGZAG_TIME, ZIGZAG_SHARE = 0.15, 0.6
"""A miss that reverses within this many seconds, both times beyond this share of the ordinary one, is a zigzag."""
ZIGZAG_SHAKE, ZIGZAG_MEMORY = 0.05, 200.0
"""Each after the first counts as this much vibration, in m/s^2, for about this many seconds."""
STRANGE_ROAD = 0.4
"""A road that is not the tire's own may change again: the grip's spread grows by this share of its logarithm."""
SLIDING_PULL = 80.0
"""How fast an alarm of 1 would draw the friction toward what the tires use, 1/s."""
LARGEST_MISS = 0.3
"""A missed side force over load counts up to this, so that the spreads that it widens stay bounded."""
USED_MEMORY = 20.0
"""Friction that the tires used counts as proved for about this long, s."""
PEAK_OVER_USED, SPARE_GRIP = 1.4, 0.03
"""A tire that is felt to slide has at most this many times the friction that it uses, plus this."""
MORE_GRIP = 0.1
"""Until the tires have used it, the grip's logarithm stays within this above its first guess."""
FACTOR_BOUNDS = ((-4.0, 2.5), (-1.5, 1.0), (-0.5, 0.5), (-0.7, 0.7))
"""The logarithms of grip, stiffness and their balances stay within these, so that the tires remain tires."""


@large_kernel
def step(f: Record, dt: float, is_sample: bool) -> None:
    """Take in the screened `f.reading`, `dt` seconds after the last. The estimate is then in `f.joint`."""
    turns_round = is_going_the_wrong_way(f, dt)
    if f.has_started and dt <= LONGEST_GAP and not turns_round:
        predict(f, dt)
    else:
        for i in range(at.MOTIONS, at.SIZE if turns_round else 0):  # all that was learnt going the wrong way is false
            restart(f, i, f.usual[i], f.spread[i])
        start_motion(f, -math.copysign(1.0, f.state[at.VX]) if turns_round else 1.0)
        dt = at.LONGEST_STEP
    carry(f, dt, f.reading[at.STEER_IN])
    speed, speed_variance = measured_speed(f)
    set_slip_ratios(f)
    transform(f)
    for index, measured, variance in (
        (at.VX, speed if is_sample else math.nan, speed_variance),
        (at.GYRO_READING, f.reading[at.GYRO_IN], f.noise[at.GYRO_IN] ** 2),
        (at.AX_READING, f.reading[at.AX_IN], f.noise[at.AX_IN] ** 2),
        (at.AY_READING, f.reading[at.AY_IN], (AY_CAUTION * f.noise[at.AY_IN]) ** 2),
    ):
        if f.has_started:  # with no speed yet, the other readings mean nothing
            correct(f.joint, f.joint_covariance, at.FY + f.wheel_count, index, measured, variance, f.gain)
    if hypot(f.joint[at.VX], f.joint[at.VY]) < PARKING_SPEED:  # slip angles are then too small to learn a tire from
        for i in range(at.STIFFNESS, at.TIRE_STATES):
            f.joint[i] = f.state[i]
    trim_slip_ratios(f)


@kernel
def predict(f: Record, dt: float) -> None:
    """Move the state `dt` seconds on: the motion by Euler's rule, and the rest toward their usual values."""
    keep, cross = f.keep, f.cross
    for i in range(at.SIZE):
        keep[i] = 1.0 / (1.0 + dt / f.memory[i])
        f.state[i] = f.usual[i] + keep[i] * (f.joint[i] - f.usual[i])
        for k in range(at.JOINT):
            cross[i, k] = keep[i] * f.joint_covariance[i, k]
    for i in range(at.MOTIONS):
        f.state[i] += dt * f.joint[at.RATES + i]
        for k in range(at.JOINT):
            cross[i, k] += dt * f.joint_covariance[at.RATES + i, k]
    for i in range(at.SIZE):
        for k in range(at.SIZE):
            f.covariance[i, k] = keep[k] * cross[i, k]
        for k in range(at.MOTIONS):
            f.covariance[i, k] += dt * cross[i, at.RATES + k]
    adapt(f, dt)


@kernel
def adapt(f: Record, dt: float) -> None:
    """Add the process noise Q, which is small while the model fits and large once it misses.

    A filter that is always free to change the friction does so in any long bend, on noise alone, and takes the
    sideslip with it. So the road is held until the missed side force raises an alarm.
    """
    x = f.joint
    lateral = abs(x[at.AY]) / G
    shake = max(f.noise[at.AY_IN] - f.least_noise[at.AY_IN] - USUAL_SHAKE, ZIGZAG_SHAKE * (f.zigzags - 1.0), 0.0)
    ordinary = ORDINARY_MISS + MISS_PER_G * lateral + MISS_PER_SHAKE * shake
    count_zigzags(f, dt, ordinary)
    missed = min(abs(x[at.FRONT_ERROR]) + abs(x[at.REAR_ERROR]), LARGEST_MISS)
    alarm = max(missed - ordinary, 0.0)
    alarm *= smoothstep(2.0 * hypot(x[at.VX], x[at.VY]) / PARKING_SPEED - 1.0)  # in parking, tires scrub on any road
    for i in range(at.SIZE):
        spread = f.spread[i] + f.per_g[i] * lateral + f.per_shake[i] * shake + f.per_alarm[i] * alarm
        if i == at.GRIP:
            spread += STRANGE_ROAD * abs(x[at.GRIP])
        if i == at.FRONT_ERROR and f.age[at.STEER_IN] > STALE:
            spread += LARGEST_MISS
        f.covariance[i, i] += spread**2 * (dt if i < at.MOTIONS else 1.0 - f.keep[i] ** 2)

    # Well below its limit a tire has no slope against friction to follow. One that gives too little force is sliding,
    # so the friction is drawn toward what it uses.
    used = hypot(x[at.AX] if f.seen[at.AX_IN] > 0 else 0.0, x[at.AY]) / G
    f.used_friction = max(used, f.used_friction * (1.0 - dt / USED_MEMORY))
    if alarm > 0.0 and (x[at.FRONT_ERROR] + x[at.REAR_ERROR]) * x[at.AY] < 0.0:
        f.state[at.GRIP] -= min(SLIDING_PULL * alarm * dt, 1.0) * max(f.state[at.GRIP] - most_grip(f, used), 0.0)
    f.state[at.GRIP] = min(f.state[at.GRIP], max(most_grip(f, f.used_friction), f.usual[at.GRIP] + MORE_GRIP))
    for i, (low, high) in enumerate(FACTOR_BOUNDS):
        f.state[at.GRIP + i] = clip(f.state[at.GRIP + i], low, high)


@kernel
def count_zigzags(f: Record, dt: float, ordinary: float) -> None:
    """Find the vibration that a smoothed or missing ay hides: no change of road makes the missed force zigzag."""
    miss, least = f.joint[at.FRONT_ERROR], ZIGZAG_SHARE * ordinary
    f.zigzags *= 1.0 - dt / ZIGZAG_MEMORY
    f.last_miss -= clip(f.last_miss, -dt, dt)  # the time that is left to reverse in, with the sign of that miss
    if abs(miss) > least:
        if miss * f.last_miss < 0.0 and abs(f.joint[at.VX]) > PARKING_SPEED:
            f.zigzags += 1.0
            if f.zigzags > 2.0:  # the alarms were false, and so is what they taught
                for i in range(at.GRIP, at.TIRE_STATES):
                    restart(f, i, f.usual[i], f.spread[i])
        f.last_miss = math.copysign(ZIGZAG_TIME, miss)


@kernel
def restart(f: Record, i: int, value: float, spread: float) -> None:
    """Give one state a new value, that owes nothing to the others or to the past."""
    for k in range(at.SIZE):
        f.covariance[i, k] = f.covariance[k, i] = 0.0
    for k in range(at.JOINT):
        f.cross[i, k] = 0.0
    f.state[i], f.covariance[i, i] = value, spread**2


@kernel
def most_grip(f: Record, used: float) -> float:
    """The largest grip state that this much used friction speaks for."""
    return math.log((PEAK_OVER_USED * used + SPARE_GRIP) / f.own_friction)


@large_kernel
def start_motion(f: Record, direction: float) -> None:
    """Guess the motion from one reading, as a steady turn on linear rear tires."""
    total, count = 0.0, 0
    for i in range(f.wheel_count):
        if not math.isnan(rim_speed(f, i)):
            total, count = total + rim_speed(f, i), count + 1
    vx = direction * total / count if math.isnan(f.reading[at.VX_IN]) else f.reading[at.VX_IN]
    f.has_started = not math.isnan(vx)
    vx, yaw_rate, ay = (vx, f.reading[at.GYRO_IN], f.reading[at.AY_IN]) if f.has_started else (0.0, 0.0, 0.0)
    if math.isnan(yaw_rate):
        yaw_rate = 0.0 if math.isnan(ay) else ay * vx / (vx**2 + f.slowest**2)
    ay = clip(vx * yaw_rate if math.isnan(ay) else ay, -G * f.own_friction, G * f.own_friction)
    sliding = -abs(vx) * ay * f.rear_compliance

    for i in range(at.SIZE):
        if i < at.MOTIONS or at.FRONT_ERROR <= i <= at.AX:
            restart(f, i, 0.0, FIRST_ERRORS[i] if i < at.MOTIONS else f.spread[i])
        for k in range(at.JOINT):
            f.cross[i, k] = 0.0  # the smoother carries nothing back across a start
    f.state[at.VX], f.state[at.VY], f.state[at.YAW_RATE] = vx, sliding - f.rear_x * yaw_rate, yaw_rate
    f.covariance[at.VY, at.VY] += sliding**2 + (vx * vx * yaw_rate * f.rear_compliance) ** 2

    body = f.body[0]
    f.roll, f.roll_rate = body.sway * body.mass * ay / (body.roll_stiffness - body.toppling), 0.0
    f.steer, f.wrong_way, f.joint[at.AY] = f.reading[at.STEER_IN], 0.0, ay
    for i in range(at.SIZE):
        f.joint[i] = f.state[i]
    for i in range(f.wheel_count):
        f.lag[i] = f.kappa_trim[i] = 0.0
