"""Follow a balance of the vehicle's equations as some of its values change, in compiled code.

A *point* is a state followed by the `EXTRAS`. Some entries are held, and Newton's method finds the free ones.
The held ones move to their goal in small steps. So the answer is always the one that the vehicle reaches from the
start, and where the steps cannot go on, there is its limit.
"""

import functools
from typing import NamedTuple

import numpy as np

from vehlib.compiled import Record, call, compile_callback, compiled_on_first_call, kernel, large_kernel
from vehlib.compiled.linear import add_multiple, copy, invert
from vehlib.compiled.maths import hypot
from vehlib.simulation.manoeuvre import MAX_STEER
from vehlib.vehicle.equations import motion
from vehlib.vehicle.loads import is_tipping
from vehlib.vehicle.pedals import SPINNING, add_pedal_torques, grip_share, set_wheelspin
from vehlib.vehicle.state import FIRST_WHEEL, VX, VY, WHEEL, YAW_RATE, Car, wheel_states

EXTRAS = ("sum_fx", "sum_fy", "ay", "curvature", "steer", "pedal", "growth")
"""`pedal` is the throttle, or if negative the brake. `growth` is the rate of the speed over the speed, 1/s."""
SUM_FX, SUM_FY, AY, CURVATURE, STEER, PEDAL, GROWTH = range(-len(EXTRAS), 0)

# Sizes are in units of `Problem.scales`.
NUDGE = 1e-6
"""The step of a finite difference."""
TOLERANCE = 1e-8
"""Newton's method has converged when it moves no further than this."""
MAX_ITERATIONS = 12
SLOW_CONVERGENCE = 0.1
"""An iteration that leaves more than this share of the last one's move calls for new slopes."""
SMALLEST_STEP = 1e-5
"""A balance that cannot be moved by this much has reached its limit."""
MAX_STEPS = 3000
"""Bounds the work on one goal. The longest walks, to a limit, take about 200 steps."""
LIGHT_LOAD = 0.05
IDLE_RATE = 100.0
"""A wheel in the air is in balance at any spin. So an unbraked one with less than `LIGHT_LOAD` of its static load is
drawn, at up to this rate in 1/s, toward rolling, or if it is driven toward the slip at which the throttle leaves it."""
WAY, TANGENT, TRIAL, OFFSET, ERRORS, NUDGED, RATES, MOVE, VECTORS = range(9)


class Problem(NamedTuple):
    """Which entries of a point are found from which equations, and room to work."""

    imbalance: int
    car: Car
    free: np.ndarray
    equations: np.ndarray
    """Indices into the errors of `imbalance`, as many as are free."""
    scales: np.ndarray
    """A change in each entry over which the equations are still close to linear."""
    must_be_drivable: bool
    most_wheelspin: float
    """The slip ratio of a driven wheel at which it no longer is."""
    wheels: np.ndarray
    slopes: np.ndarray
    pivots: np.ndarray
    vectors: np.ndarray


def imbalance(_: Record, car: Car, point: np.ndarray, wheels: np.ndarray, rates: np.ndarray, errors: np.ndarray) -> int:
    """Fill `rates` and `wheels` from the equations of motion, and `errors` with what keeps `point` from balance."""
    vx, vy, yaw_rate = point[VX], point[VY], point[YAW_RATE]
    for wheel in wheels:
        wheel.drive_torque, wheel.brake_torque = 0.0, 0.0
    throttle = max(point[PEDAL], 0.0) * (1.0 if vx >= 0.0 else -1.0)
    add_pedal_torques(car, wheel_states(point, len(wheels))[0], throttle, -point[PEDAL], wheels)
    set_wheelspin(car, point, wheels)
    for wheel in wheels:
        wheel.drive_torque *= grip_share(wheel, vx)  # as under the driver who holds the speed in a run
    sum_fx, sum_fy = motion(car, point, point[STEER], wheels, point[SUM_FX], point[SUM_FY], rates)

    # On one circle and at one sideslip, every velocity grows in proportion. Nothing else changes.
    for i in range(len(point) - len(EXTRAS)):
        is_velocity = VX <= i <= YAW_RATE or FIRST_WHEEL <= i < FIRST_WHEEL + len(wheels)
        errors[i] = rates[i] - (point[GROWTH] * point[i] if is_velocity else 0.0)
    for i, wheel in enumerate(wheels):
        axle = car.axles[i // 2]
        lightness = max(1.0 - wheel.fz / (LIGHT_LOAD * 0.5 * axle.static_load), 0.0)
        idle = wheel.wheel_vx / axle.wheel_radius * (1.0 + 2.0 * SPINNING * (throttle * axle.drive_share != 0.0))
        if wheel.brake_torque == 0.0:
            errors[FIRST_WHEEL + i] += IDLE_RATE * lightness * (idle - wheel.wheel_speed)
    errors[SUM_FX], errors[SUM_FY] = sum_fx - point[SUM_FX], sum_fy - point[SUM_FY]
    errors[AY] = rates[VY] + vx * yaw_rate - point[AY]
    errors[CURVATURE] = yaw_rate / hypot(vx, vy) * (1.0 if vx >= 0.0 else -1.0) - point[CURVATURE]
    return 0


@functools.cache
def imbalance_address(*layouts: np.dtype) -> int:
    """Where `imbalance` is, for a `Car` of these records. Called by address, it is compiled only once."""
    car, vector = Car(*(np.zeros(1, layout) for layout in layouts)), np.zeros(1)
    example = car.body[0], car, vector, np.zeros(1, WHEEL), vector, vector
    return compile_callback(imbalance, "the balance of a steady state", 0, *example)


@kernel
def _evaluate(problem: Problem, point: np.ndarray, errors: np.ndarray) -> None:
    call(0, problem.imbalance, 0, problem.car, point, problem.wheels, problem.vectors[RATES], errors)


@large_kernel
def _find_slopes(problem: Problem, point: np.ndarray) -> bool:
    """Invert the Jacobian at `point`, whose errors are known. Returns the sign of its determinant."""
    errors, nudged = problem.vectors[ERRORS], problem.vectors[NUDGED]
    for j, entry in enumerate(problem.free):
        value, nudge = point[entry], NUDGE * problem.scales[entry]
        point[entry] = value + nudge
        _evaluate(problem, point, nudged)
        point[entry] = value
        for i, equation in enumerate(problem.equations):
            problem.slopes[j, i] = (nudged[equation] - errors[equation]) / nudge
    return invert(problem.slopes, problem.pivots)


@large_kernel
def _newton_move(problem: Problem, point: np.ndarray, errors: np.ndarray, offset_share: float) -> float:
    """Move the free entries so that `errors` become that share of the offset, and return the size of the move."""
    move = problem.vectors[MOVE, : len(problem.free)]
    move[:] = 0.0
    for i, equation in enumerate(problem.equations):
        add_multiple(move, offset_share * problem.vectors[OFFSET, equation] - errors[equation], problem.slopes[i])
    size = 0.0
    for j, entry in enumerate(problem.free):
        point[entry] += move[j]
        if not abs(move[j]) <= size * problem.scales[entry]:
            size = abs(move[j]) / problem.scales[entry] if np.isfinite(move[j]) else np.inf
    return size


@kernel
def _is_drivable(problem: Problem, point: np.ndarray) -> bool:
    rolling = True
    for wheel in problem.wheels:
        spins = wheel.drive_torque != 0.0 and abs(wheel.felt_kappa) > problem.most_wheelspin
        rolling &= wheel.wheel_speed != 0.0 and not spins
    return rolling and abs(point[STEER]) <= MAX_STEER and not is_tipping(problem.wheels)


@large_kernel
def _correct(problem: Problem, point: np.ndarray, offset_share: float, sign: bool) -> bool:
    """Newton's method. It fails if it strays, or if the determinant changes sign, as it does beyond a peak."""
    errors, last, is_slow = problem.vectors[ERRORS], 1.0, True
    for iteration in range(MAX_ITERATIONS):
        _evaluate(problem, point, errors)
        if iteration > 0 and last < TOLERANCE:
            return not problem.must_be_drivable or _is_drivable(problem, point)
        if is_slow and _find_slopes(problem, point) != sign:
            return False
        size = _newton_move(problem, point, errors, offset_share)
        if size > 1.0 or (is_slow and size > last):
            return False
        last, is_slow = size, iteration > 0 and size > SLOW_CONVERGENCE * last
    return False


@large_kernel
def _tangent(problem: Problem, point: np.ndarray, way: np.ndarray, length: float) -> float:
    """Fill the rate of `point` along the `way`, from the last slopes, and return its size."""
    tangent, trial, nudged = problem.vectors[TANGENT], problem.vectors[TRIAL], problem.vectors[NUDGED]
    nudge = NUDGE / length
    for i in range(len(point)):
        trial[i] = point[i] + nudge * way[i]
    _evaluate(problem, trial, nudged)
    for i in range(len(point)):
        nudged[i] = (nudged[i] - problem.vectors[ERRORS, i]) / nudge
    copy(way, tangent)
    return max(_newton_move(problem, tangent, nudged, -1.0), length)


@large_kernel
def follow(problem: Problem, point: np.ndarray, goal: np.ndarray, sign: bool) -> bool:
    """Move `point` until its held entries are those of `goal`, or as far as it goes. Returns whether it arrived.

    Whatever errors it starts with are removed along the way. They and their slopes must be known.
    """
    way, tangent, trial = problem.vectors[WAY], problem.vectors[TANGENT], problem.vectors[TRIAL]
    copy(problem.vectors[ERRORS], problem.vectors[OFFSET])
    length = 1.0
    for i in range(len(point)):
        way[i] = goal[i] - point[i]
    for entry in problem.free:
        way[entry] = 0.0
    for i in range(len(point)):
        length = max(length, abs(way[i]) / problem.scales[i])

    left, stride, pace = 1.0, 1.0, _tangent(problem, point, way, length)
    for _ in range(MAX_STEPS):
        if not (stride > SMALLEST_STEP and pace < np.inf):
            break
        share = min(stride / pace, left)
        for i in range(len(point)):
            trial[i] = point[i] + share * tangent[i]
        if not _correct(problem, trial, left - share, sign):
            stride = share * pace / 4
            continue
        copy(trial, point)
        left -= share
        if left == 0.0:
            return True
        stride, pace = min(2.0 * stride, 1.0), _tangent(problem, point, way, length)
    return False


def _follow_all(
    problem: Problem,
    points: np.ndarray,
    parents: np.ndarray,
    rates: np.ndarray,
    wheels: np.ndarray,
    arrived: np.ndarray,
) -> None:
    """Each row of `points` holds a goal, and becomes the balance that is reached from the row of its parent."""
    point, sign = points[-1], True
    for row in range(1, len(parents)):
        if parents[row] != row - 1 or row == 1 or not arrived[row - 1]:
            copy(points[parents[row]], point)
            _evaluate(problem, point, problem.vectors[ERRORS])
            sign = _find_slopes(problem, point)
        arrived[row] = follow(problem, point, points[row], sign)
        copy(point, points[row])
        call(0, problem.imbalance, 0, problem.car, point, wheels[row], rates[row], problem.vectors[NUDGED])


follow_all = compiled_on_first_call(_follow_all, "the search for steady states")
