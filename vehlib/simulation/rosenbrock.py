"""The default integrator: ROS34PW2, a third-order Rosenbrock W-method that chooses its own steps.

Wheel spin is far quicker than the body, and would hold an explicit method to a millisecond or two. This method is
stable at any step, and solves the load loop along with the motion. Its order does not need an exact Jacobian, so one
serves many steps. The coefficients are from Rang and Angermann, BIT 45 (2005).
"""

import math

import numpy as np

from vehlib.compiled import Record, kernel
from vehlib.compiled.linear import add_multiple, add_rows, copy
from vehlib.compiled.maths import clip, hypot
from vehlib.simulation.jacobian import differentiate_by, prepare, renew_jacobian, solve
from vehlib.simulation.schedule import is_changing, smooth_until
from vehlib.simulation.steps import BOW, END, START, TWIST, Work, interpolate
from vehlib.simulation.system import ONE_PASS, SUM_FX, SUM_FY, TIME, System, evaluate
from vehlib.vehicle.equations import BRAKE_GRAB_TIME, STOPPED_SPIN
from vehlib.vehicle.state import FIRST_WHEEL, ROLL_RATE, VX, VY, YAW_RATE

TOLERANCE = 3e-4
"""A step's estimated error in each unknown stays below this share of its size plus its scale."""
YAW_RATE_WEIGHT = 3.0
"""An error in the yaw rate counts this many times: at the limit it is the one that grows."""
USUAL_STEP, QUICK_WEIGHTS = 0.016, (0.1, 2.0)
"""The unknowns past the body's move it only through forces. So their errors count in proportion to the step's length
over the usual one, in s, within these bounds."""
LOAD_TOLERANCE = 1e-4
"""A step starts with the load loop settled to this share of the weight."""
LONGEST_STEP = 0.5
"""Longer steps would damp the slow growth of an instability while it is still below the tolerance, s."""
SHORTEST_STEP = 1e-11
SHORTEST_CHECKED_STEP, CHECKED_AT = 0.03, (0.4, 1.0)
"""A step long enough to pass over several samples, in s, has its curve checked at these shares of its length."""
MOST_UNBALANCED = 1.5e-3
"""There the tire forces match their summed unknowns within this share of their size plus 8 % of the weight. A tiny
error in a wheel's spin is a large one in its force, and this is what bounds it."""
SAFETY, MOST_SHRINK, MOST_GROWTH = 0.95, 0.2, 3.5
"""The next step aims at this share of the longest that would pass, within these factors of the last."""
CEILING, CEILING_RISE = 0.4, 1.2
"""After a failure, steps grow only up to this share of the failed one. That ceiling rises with each good step."""
KEEP_STEP = (0.9, 2.5)
"""A step that could change only by a factor in this range stays as it is, and with it the inverted matrix."""
OLD_JACOBIAN, FRESH_JACOBIAN = 25.0, 0.9
"""A Jacobian is renewed after the first number of steps, and when a step fails after the second."""
EQUAL_STEPS = 8
"""Up to this many steps before an end are made equal."""
CUT_STEP_AGE = 0.2
"""How much a step counts toward that age if it was cut short by an input or a controller."""

G = 0.435866521508459
_ALPHA = np.array([
    (0, 0, 0, 0),
    (2 * G, 0, 0, 0),
    (0.84457060015369423, -0.11299064236484185, 0, 0),
    (0, 0, 1, 0),
])  # fmt: skip
_GAMMA = np.array([
    (G, 0, 0, 0),
    (-2 * G, G, 0, 0),
    (-0.90338057013044082, 0.054180672388095326, G, 0),
    (0.24212380706095346, -1.2232505839045147, 0.54526025533510214, G),
])  # fmt: skip
_THIRD_ORDER = _ALPHA[3] + _GAMMA[3]
_SECOND_ORDER = np.array([0.37810903145369372, -0.096042292212423178, 0.5, G / 2])
_BOW = np.array([1.0564298455794094, 2.296429974281067, -1.307599564525376, -1.045260255335102]) - _THIRD_ORDER
_TWIST = -np.array([0.5721822314575016, 4.742931142090097, -4.398120075195578, -0.9169932983520199])

# In the variables of Hairer and Wanner's (IV.7.4), which need no product with the Jacobian.
_PER_GAMMA = np.linalg.inv(_GAMMA)
A, C, TIME_WEIGHTS = _ALPHA @ _PER_GAMMA, -_PER_GAMMA, _GAMMA.sum(axis=1)
STAGE_TIMES = _ALPHA.sum(axis=1)
ERROR = (_THIRD_ORDER - _SECOND_ORDER) @ _PER_GAMMA
CURVE = np.array([_THIRD_ORDER, _BOW, _TWIST]) @ _PER_GAMMA


def rosenbrock_step(_: Record, system: System, work: Work, y: np.ndarray, until: float) -> bool:
    """Advance `y` by one step, not past `until`, and leave its curve in `work`. False if no step is accurate."""
    control = work.control[0]
    evaluate(system, y, LOAD_TOLERANCE * control.weight, work.wheels, work.rates)
    if is_changing(system.schedule, y[TIME], system.schedule_row[0]):
        differentiate_by(system, work, y, len(y) + TIME)
    else:
        work.jacobian[TIME] = 0.0
    if _spin_lags(work, y):
        control.jacobian_age = math.inf

    longest, growth = min(LONGEST_STEP, control.longest_travel / hypot(y[VX], y[VY])), MOST_GROWTH
    while control.step > SHORTEST_STEP:
        if control.jacobian_age >= OLD_JACOBIAN:
            renew_jacobian(system, work, y)
        length = min(control.step, longest)
        pieces = np.ceil((until - y[TIME]) / length - 1e-6)
        # Equal steps up to a controller's next tick can all use one inverted matrix.
        wish = y[TIME] + ((until - y[TIME]) / pieces if 1 < pieces <= EQUAL_STEPS else length)
        end = smooth_until(system.schedule, y[TIME], min(wish, until), system.schedule_row[0])
        h = end - y[TIME]
        error = _attempt(system, work, y, h)
        if error <= 1.0:
            control.ceiling *= CEILING_RISE
            factor = min(SAFETY * error ** (-1 / 3), growth, max(control.ceiling / h, 1.0))
            factor = 1.0 if KEEP_STEP[0] < factor < KEEP_STEP[1] else factor
            control.step = h * factor if end == wish else max(h * factor, control.step)
            control.jacobian_age += 1.0 if end == wish else CUT_STEP_AGE
            _accept(work, y, end)
            return True
        control.jacobian_age = math.inf if control.jacobian_age > FRESH_JACOBIAN else control.jacobian_age
        # A step fails mostly at a corner, where its error falls more slowly with its length.
        control.step, control.ceiling, growth = h * max(SAFETY * error**-0.45, MOST_SHRINK), CEILING * h, 1.0
    return False


@kernel
def _spin_lags(work: Work, y: np.ndarray) -> bool:
    """Whether the last step's curve ends at another slope than a wheel's equation gives.

    A Jacobian from when a wheel was held keeps holding it back once it is free, and hides that error from the estimate.
    """
    curve, lags = work.curve, False
    h = curve[END, TIME] - curve[START, TIME]
    for i in range(FIRST_WHEEL, FIRST_WHEEL + len(work.wheels)):
        slope = curve[END, i] - curve[START, i] - (curve[BOW, i] + curve[TWIST, i])
        lags |= abs(h * work.rates[i] - slope) > TOLERANCE * (work.scales[i] + abs(y[i]))
    return lags


@kernel
def _attempt(system: System, work: Work, y: np.ndarray, h: float) -> float:
    """Put a step of length h into `work.curve`, and return its error over the allowed one."""
    control, u, trial, v = work.control[0], work.stages, work.trial, work.spare
    if abs(h - control.inverted_for) > 1e-6 * h:
        prepare(work, 1.0 / (G * h))
        control.inverted_for = h

    copy(work.rates, v)
    for stage in range(4):
        if stage > 0:
            copy(y, trial)
            add_rows(trial, A[stage, :stage], u)
            trial[TIME] = y[TIME] + STAGE_TIMES[stage] * h
            evaluate(system, trial, ONE_PASS, work.wheels, v)
        add_multiple(v, TIME_WEIGHTS[stage] * h, work.jacobian[TIME])
        for earlier in range(stage):
            add_multiple(v[:SUM_FX], C[stage, earlier] / h, u[earlier])
        solve(work, v, u[stage])

    curve = work.curve
    curve[:] = 0.0
    copy(y, curve[START])
    copy(y, curve[END])
    for row in range(len(CURVE)):
        add_rows(curve[END + row], CURVE[row], u)
    curve[END, TIME] = y[TIME] + h
    v[:] = 0.0
    add_rows(v, ERROR, u)
    error = max(_relative(work, v), (_brake_switching(work) * h / BRAKE_GRAB_TIME) ** 1.5)

    # The samples are read off the curve, so see how well it obeys the equations on the way.
    for gone in CHECKED_AT:
        if error <= 1.0 and h > SHORTEST_CHECKED_STEP:
            interpolate(curve, y[TIME] + gone * h, trial)
            evaluate(system, trial, ONE_PASS, work.wheels, v)
            for i in range(len(y) + SUM_FX):
                bend = (1 - 2 * gone) * curve[BOW, i] + gone * (2 - 3 * gone) * curve[TWIST, i]
                v[i] -= (curve[END, i] - curve[START, i] + bend) / h
            unbalanced = abs(v[SUM_FX]) + abs(v[SUM_FY])
            allowed = MOST_UNBALANCED * (0.08 * control.weight + hypot(trial[SUM_FX], trial[SUM_FY]))
            solve(work, v, u[0])
            error = max(error, _relative(work, u[0]), unbalanced / allowed)
    return error


@kernel
def _brake_switching(work: Work) -> float:
    """1 if a braked wheel stops or starts within the step, and 2 if it reverses.

    Its friction jumps there, which the error estimate can miss, so such a step is kept as short as the brake's grab.
    """
    most = 0.0
    for i, wheel in enumerate(work.wheels):
        before = clip(work.curve[START, FIRST_WHEEL + i] * (1 / STOPPED_SPIN), -1.0, 1.0)
        after = clip(work.curve[END, FIRST_WHEEL + i] * (1 / STOPPED_SPIN), -1.0, 1.0)
        most = max(most, abs(after - before)) if wheel.brake_torque > 0.0 else most
    return most


@kernel
def _relative(work: Work, errors: np.ndarray) -> float:
    """The worst of the errors, over what is allowed."""
    worst, h = 0.0, work.curve[END, TIME] - work.curve[START, TIME]
    quick_weight = clip(h / USUAL_STEP, *QUICK_WEIGHTS)
    for i in range(len(work.scales)):
        size = max(abs(work.curve[START, i]), abs(work.curve[END, i]))
        weight = YAW_RATE_WEIGHT if i == YAW_RATE else 1.0 if i < FIRST_WHEEL else quick_weight
        error = weight * abs(errors[i]) / (TOLERANCE * (work.scales[i] + size))
        worst = max(worst, error) if error < math.inf else math.inf
    return worst


@kernel
def _accept(work: Work, y: np.ndarray, end: float) -> None:
    work.curve[END, TIME] = end
    copy(work.curve[END], y)
    for i in range(VY, ROLL_RATE + 1):  # a swinging signal is judged against its peak, also as it crosses zero
        work.scales[i] = max(work.scales[i], 0.5 * abs(y[i]))
