"""Inputs that are known in advance, as a table against time that compiled code can read."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vehlib.compiled import kernel

STEER, THROTTLE, BRAKE, FIRST_TORQUE = range(4)
"""The columns of a schedule. Then come each wheel's drive torque, and each wheel's brake torque."""

FUNCTION_RATE = 200
"""A function of time is first read this often, Hz. It is read more closely wherever it bends or jumps."""
FUNCTION_TOLERANCE = 2e-4
"""Straight lines between the readings follow a function within about this share of its range."""
HALVINGS = 13
"""Locates a jump within a microsecond."""
MOST_EXTRA_READINGS = 10
"""For each first reading. Noise never looks straight, however closely it is read."""
FEATURE_SIZE = 1e-3
"""No step passes over a corner or a pulse larger than this share of its input's range."""


class Schedule(NamedTuple):
    """Inputs at rising times, joined by straight lines and held beyond both ends."""

    times: np.ndarray
    values: np.ndarray
    feature_size: np.ndarray

    @classmethod
    def of(
        cls,
        wheels: int,
        times: ArrayLike = (0.0,),
        steer: ArrayLike = 0.0,
        throttle: ArrayLike = 0.0,
        brake: ArrayLike = 0.0,
        drive_torque: ArrayLike = 0.0,
        brake_torque: ArrayLike = 0.0,
    ) -> "Schedule":
        """Steer in rad and pedals from 0 to 1 broadcast to (times,), and torques in N m to (times, wheels)."""
        times = np.array(times, float)
        values = np.empty((len(times), FIRST_TORQUE + 2 * wheels), order="F")  # by columns, their ranges come quickly
        values[:, STEER], values[:, THROTTLE], values[:, BRAKE] = steer, throttle, brake
        values[:, FIRST_TORQUE:-wheels], values[:, -wheels:] = drive_torque, brake_torque
        return cls(times, np.ascontiguousarray(values), FEATURE_SIZE * (values.max(0) - values.min(0)))


def tabulate(read: Callable[[np.ndarray], np.ndarray], duration: float) -> tuple[np.ndarray, np.ndarray]:
    """Times and values whose straight lines follow `read`, which gives one row of values for each time."""
    times = np.arange(int(np.ceil(duration * FUNCTION_RATE)) + 1) / FUNCTION_RATE
    times[-1] = duration
    values = read(times)
    tolerance = FUNCTION_TOLERANCE * np.ptp(values, axis=0) + 1e-14 * np.abs(values).max(axis=0)
    # A parabola leaves its chord by an eighth of its second difference. Half of that still catches corners.
    bends = np.pad((np.abs(np.diff(values, 2, axis=0)) > 4 * tolerance).any(axis=1), 1)
    starts = np.flatnonzero(bends[:-1] | bends[1:])
    table = np.column_stack([times, values])
    readings, before, after = [table], table[starts], table[starts + 1]
    for _ in range(HALVINGS):
        if not 0 < len(before) < MOST_EXTRA_READINGS * len(times) - sum(map(len, readings)):
            break
        chord = (before + after) / 2
        middle = np.column_stack([chord[:, 0], read(chord[:, 0])])
        off = (np.abs(middle - chord)[:, 1:] > tolerance).any(axis=1)
        readings.append(middle[off])
        before, after = np.vstack([before[off], middle[off]]), np.vstack([middle[off], after[off]])
    table = np.vstack(readings)
    table = table[np.argsort(table[:, 0])]
    return table[:, 0], table[:, 1:]


@kernel
def locate(schedule: Schedule, time: float, row: int) -> tuple[int, int, float]:
    """The rows on either side of `time`, searching from `row`, and how far it lies from one to the other."""
    times, last = schedule.times, len(schedule.times) - 1
    while row < last and times[row + 1] <= time:
        row += 1
    while row > 0 and times[row] > time:
        row -= 1
    if row == last or time < times[0]:
        return row, row, 0.0
    return row, row + 1, (time - times[row]) / (times[row + 1] - times[row])


@kernel
def value_at(schedule: Schedule, place: tuple[int, int, float], column: int) -> float:
    """One input at a place from `locate`."""
    before, after = schedule.values[place[0], column], schedule.values[place[1], column]
    return float(before + place[2] * (after - before))


@kernel
def is_changing(schedule: Schedule, time: float, row: int) -> bool:
    """Whether any input changes just after `time`."""
    before, after, _ = locate(schedule, time, row)
    changes = False
    for column in range(schedule.values.shape[1]):
        changes |= schedule.values[before, column] != schedule.values[after, column]
    return changes


@kernel
def smooth_until(schedule: Schedule, start: float, end: float, row: int) -> float:
    """A time up to `end` before which every input is close to a cubic, so that a step's few samples see all of it."""
    column = 0
    while column < len(schedule.feature_size):
        corner = _corner(schedule, start, end, row, column) if schedule.feature_size[column] > 0.0 else end
        end, column = corner, column + 1 if corner == end else 0
    return end


@kernel
def _corner(schedule: Schedule, start: float, end: float, row: int, column: int) -> float:
    """`end` if this input is close to a cubic, and else the time at which it lies furthest from its chord."""
    span = end - start
    first = locate(schedule, start, row)
    v0, v3 = value_at(schedule, first, column), value_at(schedule, locate(schedule, end, row), column)
    v1 = value_at(schedule, locate(schedule, start + span / 3, row), column)
    v2 = value_at(schedule, locate(schedule, end - span / 3, row), column)
    is_smooth, furthest, corner = True, -1.0, end
    for knot in range(first[0] + 1, len(schedule.times)):
        time, value = schedule.times[knot], schedule.values[knot, column]
        if time >= end:
            break
        u = 3.0 * (time - start) / span
        cubic = v0 + u * (v1 - v0 + (u - 1) / 2 * (v2 - 2 * v1 + v0 + (u - 2) / 3 * (v3 - 3 * v2 + 3 * v1 - v0)))
        overshoot = max(value - max(v0, v3), min(v0, v3) - value)  # a brake may let go at the very bottom of a dip
        is_smooth &= max(abs(value - cubic), overshoot) <= schedule.feature_size[column]
        distance = abs(value - v0 - u / 3 * (v3 - v0))
        if distance > furthest:
            furthest, corner = distance, time
    return end if is_smooth else corner
